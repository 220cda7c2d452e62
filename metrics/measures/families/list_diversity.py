"""How varied each list is in itself: by the similarity of its items, and by their categories."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metrics.kernels.arrays import BLOCK, Array, changes, divide, offsets_of, sort_order, spans
from metrics.kernels.ragged import Lists, Ragged, Sets
from metrics.kernels.threads import parallel
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import SIMILARITY, Flag, Number, choice, share
from metrics.measures.outcomes import Tally
from metrics.measures.registry import family
from metrics.study.attributes import matrix
from metrics.study.similarity import Reduce, row_sums

if TYPE_CHECKING:
    from scipy.sparse import csr_array

metric = family("Diversity within lists", "Is each list varied?", needs="run, categories", over=Over.LIST)
BY_PAIRS = {"needs": "run, similarity", "undefined": "no list has two items"}
PAIRS = choice("unordered ordered", "Count each pair once, or in both directions, which doubles the value.")


@metric(
    "Intra-list diversity",
    range="0 to 1; up to 2 with embeddings",
    summary="How unlike each other the items of one list are.",
    formula=r"1 - \operatorname{mean}_{\{i, j\} \subseteq L} \text{sim}(i, j)",
    use="To catch lists made of five sequels of one film.",
    caveat="It is only as good as the similarity, and random lists score high.",
    options={"similarity": SIMILARITY},
    source="Smyth and McClave 2001",
    **BY_PAIRS,
)
def ild(c: Context, similarity: str) -> Array:
    return 1 - c.similarity_within(similarity)


@metric(
    "Intra-list similarity",
    direction="lower",
    range="0 to 1; from −1 with embeddings; twice that for ordered pairs",
    summary="How alike the items of one list are.",
    formula=r"\operatorname{mean}_{\{i, j\} \subseteq L} \text{sim}(i, j)",
    use="To match texts that report similarity and not diversity.",
    caveat="Texts differ on whether it is a mean or a sum, and over which pairs.",
    options={"pairs": PAIRS, "similarity": SIMILARITY},
    source="Ziegler et al. 2005",
    **BY_PAIRS,
)
def ils(c: Context, pairs: str, similarity: str) -> Array:
    return c.similarity_within(similarity) * (2 if pairs == "ordered" else 1)


@metric(
    "Inverse similarity",
    range="0 or more",
    summary="A sum over the pairs of a list in which very unlike items earn a great deal.",
    formula=r"\sum_{\{i, j\} \subseteq L} \frac{1}{\max(\text{sim}(i, j),\, \text{floor})}",
    use="To match texts that define diversity so.",
    caveat="Pairs with nothing in common dominate it, so it mostly reflects the floor and the list's length.",
    options={
        "floor": Number(0.01, "Smaller similarities are raised to this.", 0, 1, open_low=True),
        "pairs": PAIRS,
        "similarity": SIMILARITY,
    },
    **BY_PAIRS,
)
def inverse_similarity(c: Context, floor: float, pairs: str, similarity: str) -> Array:
    inverses = Reduce(lambda sims: row_sums(1 / np.maximum(sims, floor)), np.inf)
    earned = c.similarity(similarity).to_earlier(c.lists, inverses)
    return np.where(c.lengths > 1, c.lists.sum(earned) * (2 if pairs == "ordered" else 1), np.nan)


@metric(
    "Marginal relevance",
    needs="run, truth, similarity",
    range="−k to k",
    summary="Each hit earns a reward, and each item pays for resembling one above it.",
    formula=r"\sum_r \alpha\, [\text{hit}_r] - (1 - \alpha) \max_{m < r} \text{sim}(i_m, i_r)",
    use="To score a list by the aim of an MMR re-ranker.",
    caveat="Hits are rare, so the penalty dominates and short lists win.",
    options={"alpha": share(0.5, "The weight of relevance; similarity gets the rest."), "similarity": SIMILARITY},
    source="Carbonell and Goldstein 1998",
)
def mmr(c: Context, alpha: float, similarity: str) -> Array:
    # NumPy finds the maxima of short rows faster a column at a time.
    largest = Reduce(lambda sims: np.asfortranarray(sims).max(axis=1), -np.inf)
    nearest = c.similarity(similarity).to_earlier(c.lists, largest)
    return alpha * c.hits.lengths - (1 - alpha) * c.lists.sum(nearest)


def _by_category(items: Sets | Lists, weights: csr_array) -> csr_array:
    """Users × categories: the sum of `weights` over each user's items."""
    return matrix(Sets(items.offsets, items.item), weights.shape[0]) @ weights


def _mix(c: Context, items: Sets | Lists) -> csr_array:
    """Users × categories: the share of each category in the user's items."""
    mix = _by_category(items, c.catalog.categories.mix)
    mix.sort_indices()
    rows = Ragged(mix.indptr)
    mix.data /= np.repeat(rows.sum(mix.data), rows.lengths)
    return mix


def _relevant(c: Context) -> Sets:
    return Sets(c.configured.truth.offsets, c.configured.truth.item).where(c.configured.relevant)


def _category_count(c: Context, items: Sets | Lists) -> Array:
    return np.diff(_by_category(items, c.catalog.categories.matrix).indptr)


@metric(
    "Category coverage",
    over=Over.POOL,
    summary="The share of the categories that appear in anyone's list.",
    formula=r"\frac{|\text{categories of } \bigcup_u L_u|}{|\text{categories}|}",
    use="To find whole departments that are never shown.",
    caveat="With few categories and many users, every system scores 1.",
)
def category_coverage(c: Context) -> Tally:
    return c.tally(c.exposure @ c.catalog.categories.matrix, lambda tally: float((tally.counts > 0).mean()))


@metric(
    "Subtopic recall",
    needs=lambda options: "run, truth, categories" if options["relevant"] else "run, categories",
    over=lambda options: Over.CATEGORISED if options["relevant"] else Over.LIST,
    summary="The share of the categories that one list touches.",
    formula=r"\frac{|\text{categories of } L|}{|\text{categories}|}",
    use="When a list should offer something for every mood.",
    caveat="Items with many category labels inflate it.",
    options={"relevant": Flag("Count the categories of the hits, out of those of the user's relevant items.")},
    source="Zhai, Cohen and Lafferty 2003",
)
def subtopic_recall(c: Context, relevant: bool) -> Array:
    if not relevant:
        return _category_count(c, c.lists) / len(c.catalog.categories.names)
    hits = Sets(c.hits.offsets, c.configured.truth.item[c.hits.row])
    return divide(_category_count(c, hits), _category_count(c, _relevant(c)))


def _topics(c: Context, owner: Array, item: Array) -> tuple[Ragged, Array, Array]:
    """A row per item and category; the number of its (user, category) pair; and the earlier rows of that pair."""
    sets = c.catalog.categories.sets
    rows = sets.pick(sets.starts[item], sets.lengths[item])
    user = owner[rows.owner]
    order = sort_order(user, rows.item)
    alike = Ragged(np.append(np.flatnonzero(changes(user[order], rows.item[order])), rows.size))
    topic, earlier = np.empty(rows.size, np.int64), np.empty(rows.size, np.int64)
    topic[order], earlier[order] = alike.owner, alike.position
    return rows, topic, earlier


def _ideal(c: Context, alpha: float) -> Array:
    relevant = _relevant(c)
    blocks = spans(relevant.offsets, BLOCK // 4)
    return np.concatenate([np.zeros(0), *parallel(lambda at: _greedy_ideal(c, relevant.between(*at), alpha), blocks)])


def _greedy_ideal(c: Context, relevant: Sets, alpha: float) -> Array:
    """Take the item with the largest gain, rank by rank, for a block of users at once."""
    text_rank = c.study.items.text_rank[relevant.item]
    order = sort_order(relevant.owner, text_rank.max(initial=0) - text_rank)
    user = relevant.owner
    rows, topic, _ = _topics(c, user, relevant.item[order])
    worth, best, rank = np.ones(rows.size), np.zeros(len(relevant)), 1
    while len(user) and rank <= (c.k or np.inf):
        gain = rows.sum(worth[topic])
        candidates = Ragged(np.append(np.flatnonzero(changes(user)), len(user)))
        # Equal gains summed in another order may differ in the last digit.
        top = np.flatnonzero(gain >= candidates.reduce(np.maximum, gain, 0)[candidates.owner] * (1 - 1e-12))
        chosen = top[changes(user[top])]
        best[user[chosen]] += gain[chosen] / np.log2(rank + 1)
        left = np.ones(len(user), bool)
        left[chosen] = False
        stays = np.repeat(left, rows.lengths)
        worth[topic[~stays]] *= 1 - alpha
        rows, topic, user = Ragged(offsets_of(rows.lengths[left])), topic[stays], user[left]
        rank += 1
    return best


@metric(
    "α-nDCG",
    needs="run, truth, categories",
    over=Over.CATEGORISED,
    range="0 to 1; rarely a little more, as the ideal is greedy",
    summary="nDCG in which a hit is worth less if the hits above it already cover its categories.",
    formula=r"\frac{1}{\text{ideal}} \sum_{\text{hits}} "
    r"\frac{\sum_{c \in \text{categories}} (1-\alpha)^{\text{earlier hits in } c}}{\log_2(r+1)}",
    use="To reward lists that are accurate and varied at once.",
    caveat="With one hit per list it says nothing of diversity.",
    options={"alpha": share(0.5, "How much of a category's worth each hit uses up.")},
    source="Clarke et al. 2008",
)
def alpha_ndcg(c: Context, alpha: float) -> Array:
    rows, _, earlier = _topics(c, c.hits.owner, c.configured.truth.item[c.hits.row])
    earned = c.hits.sum(rows.sum((1 - alpha) ** earlier) / np.log2(c.hits.rank + 1))
    return divide(earned, c.configured.memo.get(("alpha ideal", alpha, c.k), lambda: _ideal(c, alpha)))


@metric(
    "Miscalibration",
    needs="run, history, categories",
    direction="lower",
    range="0 or more, in bits",
    summary="How far the list's mix of categories strays from the mix in the user's own history.",
    formula=r"\sum_c p_c \log_2 \frac{p_c}{(1-a)\, q_c + a\, p_c}, \quad p, q = \text{the category mix of } H, L",
    use="To see whether a user's smaller interests are crowded out.",
    caveat="A short list cannot mirror a broad history, and mirroring it is not always the aim.",
    options={"smoothing": Number(0.01, "The share a of the history's mix that is blended in.", 0, 1, open_low=True)},
    undefined="no user has categories in both their history and their list",
    source="Steck 2018",
)
def miscalibration(c: Context, smoothing: float) -> Array:
    past, shown = c.configured.memo.get("history mix", lambda: _mix(c, c.configured.history)), _mix(c, c.lists)
    liked, p = Ragged(past.indptr), past.data
    q = shown[liked.owner, past.indices] if past.nnz else p
    divergence = liked.sum(p * np.log2(p / ((1 - smoothing) * q + smoothing * p)))
    return np.where((liked.lengths > 0) & (np.diff(shown.indptr) > 0), np.maximum(divergence, 0), np.nan)
