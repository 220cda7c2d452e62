"""Whether the lists hold pleasant surprises, measured against an obvious, "primitive" system."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.families.graded import HALF_LIFE, half_life_terms
from metrics.measures.options import SIMILARITY, choice
from metrics.measures.registry import family

metric = family("Serendipity", "Are there pleasant surprises?", needs="run, truth, primitive", over=Over.REL)
_SCALE_NEEDS = {
    "rank": "run, truth, primitive",
    "score": "run, truth, scores, primitive scores",
    "prediction": "run, truth, predictions, primitive predictions",
}


def _primitive_rank(c: Context) -> Array:
    """The primitive system's rank for the item in each slot; 0 if it does not list it."""
    return c.shared("primitive rank", lambda: c.primitive_rank(c.lists.owner, c.lists.item))


@metric(
    "Serendipity",
    aliases=("srdp",),
    summary="The share of the list that the user liked and that the obvious system would not have shown.",
    formula=r"\frac{|(L \setminus P) \cap R|}{|L|}",
    use="To measure what a system adds to a bestseller list.",
    caveat="It depends on the choice of the primitive system, and the truth rarely records real surprises.",
    source="Ge et al. 2010",
)
def serendipity(c: Context) -> Array:
    rank = c.primitive_rank(c.hits.owner, c.configured.truth.item.take(c.hits.row))
    return divide(c.hits.count(rank == 0), c.lengths)


@metric(
    "Unexpectedness",
    needs="run, primitive",
    over=Over.LIST,
    summary="The share of the list that the obvious system, by default a bestseller list, would not have shown.",
    formula=r"\frac{|L \setminus P|}{|L|}",
    use="To see how far a system departs from a baseline, with no truth at hand.",
    caveat="Random lists score highest, so read it beside serendipity.",
    source="Ge et al. 2010",
)
def unexpectedness(c: Context) -> Array:
    return c.lists.mean(_primitive_rank(c) == 0)


@metric(
    "Score unexpectedness",
    needs=lambda options: _SCALE_NEEDS[options["scale"]],
    range="0 or more",
    summary="How much more strongly than the obvious system this one backs the items that the user liked.",
    formula=r"\frac{1}{|L|} \sum_{i \in L} \max(s_i - s_i^P,\, 0)\, g_i, \quad s = \frac{k - r + 1}{k}",
    use="When being surer of a good item should count, and not only listing it.",
    caveat="Raw scores can be compared only if both systems use one scale.",
    options={
        "scale": choice("rank score prediction", "s is (k − r + 1)/k, the raw score, or the predicted rating."),
        "gain": choice("linear binary", "A hit earns its rating, or 1."),
    },
    source="Murakami et al. 2008",
)
def score_unexpectedness(c: Context, scale: str, gain: str) -> Array:
    hits, configured, primitive = c.hits, c.configured, c.configured.primitive or c.run
    if scale == "prediction":
        ours, theirs = (configured.predicted(name).truth_score[hits.row] for name in (c.run, primitive))
    else:
        rank = _primitive_rank(c)[c.slots(hits)]
        if scale == "score":
            ours, theirs = (configured.ranking(name).truth_score[hits.row] for name in (c.run, primitive))
        else:
            k = c.depth[hits.owner]
            ours, theirs = (k - hits.rank + 1) / k, np.maximum(k - rank + 1, 0) / k
        theirs = np.where(rank > 0, theirs, 0)
    # A blank score or prediction makes the lead NaN, which earns nothing.
    with np.errstate(invalid="ignore"):
        earned = np.fmax((ours - theirs) * (configured.gain()[hits.row] if gain == "linear" else 1), 0)
    return divide(hits.sum(earned), c.lengths)


@metric(
    "Serendipitous half-life utility",
    range="0 or more",
    summary="Half-life utility from only those items that the obvious system would not have shown.",
    formula=r"\sum_{r:\ i_r \notin P} \text{HLU}_r",
    use="For serendipity that weighs the rating and the rank.",
    caveat="It depends on the primitive system and on two parameters.",
    options=HALF_LIFE,
)
def serendipity_hlu(c: Context, half_life: float, neutral: float | None) -> Array:
    return c.rated.sum(np.where(_primitive_rank(c)[c.slots(c.rated)] == 0, half_life_terms(c, half_life, neutral), 0))


@metric(
    "Unserendipity",
    needs="run, history",
    over=Over.LIST,
    direction="lower",
    range="0 to 1; from −1 with embeddings",
    summary="How much the list resembles what the user has already had.",
    formula=r"\operatorname{mean}_{i \in L,\ j \in H} \text{sim}(i, j)",
    use="To detect a filter bubble.",
    caveat="It ignores whether the user likes the items, so random lists score best.",
    options={"similarity": SIMILARITY},
    undefined="no user with a list has a history",
    source="Zhang et al. 2012",
)
def unserendipity(c: Context, similarity: str) -> Array:
    return c.lists.mean(c.similarity_to_history(similarity))


@metric(
    "Entropy-based diversity",
    needs="run, truth, two runs",
    direction="neither",
    range="0 or more, in bits",
    summary="Credit for the hits that some of the other loaded systems miss.",
    formula=r"-\sum_{\text{hits}} p_i \log_2 p_i, \quad p_i = \text{share of systems that list } i",
    use="To find the system that would add most to an ensemble.",
    caveat="It changes with the systems that are loaded, and rises with the number of hits.",
    source="Bellogín et al. 2010",
)
def entropy_diversity(c: Context) -> Array:
    ranks = np.array([c.configured.ranking(name).truth_rank[c.hits.row] for name in c.study.peers(c.run)])
    p = ((ranks > 0) & (ranks <= (c.k or np.inf))).mean(axis=0)
    return c.hits.sum(p * np.log2(1 / p))
