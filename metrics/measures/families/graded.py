"""Ranking metrics in which a better rating earns more."""

from __future__ import annotations

import numpy as np

from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, changes, divide, sort_order
from metrics.kernels.ragged import Ragged, Values
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Number, choice
from metrics.measures.outcomes import Ratio
from metrics.measures.registry import Options, family
from metrics.study.ranking import MatchedTruth

metric = family("Graded ranking", "Do the best items come first?", needs="run, truth", over=Over.REL)
GAIN = choice("linear exp binary", "A rating g earns g, 2^g − 1, or 1.")
GAINS = choice("relevant all", "Only relevant items earn, or every positive rating whatever the threshold.")
DISCOUNT = choice("log2 clipped", "Divide by log2(r + 1), or by log2(max(r, 2)).")
HALF_LIFE = {
    "half_life": Number(5, "The rank that has half a chance of being seen.", 1, open_low=True),
    "neutral": Number(None, "The rating that is worth nothing: by default the mean rating, or 0 if all are equal."),
}


def _over(options: Options) -> Over:
    return Over.GAIN if options["gains"] == "all" else Over.REL


def _earning(c: Context, gains: str) -> tuple[MatchedTruth, Array]:
    """The listed items that earn a gain, and their gains."""
    found = c.hits if gains == "relevant" else c.rated.where(c.configured.earning(gains)[c.rated.row])
    return found, c.configured.gain(gains).take(found.row)


def _worth(g: Array, gain: str, top: Array | float = 0.0) -> Array:
    """Apply the `gain` option. Exponential gains are divided by 2^top, so that play counts do not overflow."""
    if gain == "binary":
        return np.ones(len(g))
    return g if gain == "linear" else np.exp2(g - top) - np.exp2(np.negative(top))


def _scaled_worth(rows: Ragged, g: Array, gain: str, top: Array) -> Array:
    """As `_worth`, with a `top` for each user."""
    return _worth(g, gain, np.repeat(top, rows.lengths) if gain == "exp" else 0.0)


def _weight(rank: Array, discount: str) -> Array:
    ranks = np.arange(rank.max(initial=0) + 1)
    return (1 / np.log2(np.maximum(ranks + (discount == "log2"), 2))).take(rank)


def _ideal_dcg(c: Context, gains: str, k: int | None, gain: str, discount: str) -> tuple[Array, Array]:
    """Each user's top gain, and the DCG of their best list."""
    order = c.configured.ideal(gains).head(k)
    top = order.first(order.value)
    return top, order.sum(_scaled_worth(order, order.value, gain, top) * _weight(order.position + 1, discount))


@metric(
    "nDCG",
    over=_over,
    summary="How close the list comes to the best possible one, with the best items counting most at the top.",
    formula=r"\frac{\text{DCG}(L)}{\text{DCG}(\text{the best } \min(k, |R|) \text{ items of } R)}",
    use="As the all-round measure of a ranking, with or without graded ratings.",
    caveat="Tools differ in the gain, the discount and the ideal, by a factor of three on the same run.",
    options={
        "gain": GAIN,
        "discount": DISCOUNT,
        "ideal": choice("min k all", "The ideal list has min(k, |R|) items, k hits (binary gain only), or all of R."),
        "gains": GAINS,
    },
    conflict=lambda options: (
        "ideal=k needs gain=binary, as items outside the truth have no rating. Add gain=binary, or ideal=min."
        if options["ideal"] == "k" and options["gain"] != "binary"
        else None
    ),
    source="Järvelin and Kekäläinen 2002",
)
def ndcg(c: Context, gain: str, discount: str, ideal: str, gains: str) -> Array:
    found, g = _earning(c, gains)
    if ideal == "k":
        best = np.cumsum(np.append(0, _weight(np.arange(1, c.depth.max(initial=0) + 1), discount)))[c.depth]
        return divide(found.sum(_weight(c.stated_rank(found), discount)), best)
    rules = gains, c.k if ideal == "min" else None, gain, discount
    top, best = c.configured.lasting(("ideal dcg", *rules), lambda: _ideal_dcg(c, *rules))
    if np.isinf(best).any():
        raise Unavailable("the ratings are too large to add up")
    return divide(found.sum(_scaled_worth(found, g, gain, top) * _weight(c.stated_rank(found), discount)), best)


@metric(
    "DCG",
    over=_over,
    range="0 or more",
    summary="The ratings of the liked items in the list, added up with less weight further down.",
    formula=r"\sum_r \frac{g_r}{\log_2(r+1)}",
    use="When users with more to gain should weigh more.",
    caveat="Its scale depends on the ratings, so it cannot be compared across data sets.",
    options={"gain": GAIN, "discount": DISCOUNT, "gains": GAINS},
    source="Järvelin and Kekäläinen 2002",
)
def dcg(c: Context, gain: str, discount: str, gains: str) -> Array:
    found, g = _earning(c, gains)
    return found.sum(_worth(g, gain) * _weight(c.stated_rank(found), discount))


@metric(
    "CG",
    over=_over,
    range="0 or more",
    summary="The ratings of the liked items in the list, added up.",
    formula=r"\sum_r g_r",
    use="When the whole list is seen at once, as in a grid.",
    caveat="It ignores the order.",
    options={"gain": GAIN, "gains": GAINS},
    source="Järvelin and Kekäläinen 2002",
)
def cg(c: Context, gain: str, gains: str) -> Array:
    found, g = _earning(c, gains)
    return found.sum(_worth(g, gain))


def _surplus(c: Context, neutral: float | None) -> Array:
    """Per truth row, the rating above neutral; 0 if unjudged."""
    return np.fmax(c.configured.truth.rating - (c.configured.neutral if neutral is None else neutral), 0)


def half_life_terms(c: Context, half_life: float, neutral: float | None) -> Array:
    """The half-life utility of each listed item that has a truth row."""
    return _surplus(c, neutral)[c.rated.row] * np.exp2((1 - c.rated.rank) / (half_life - 1))


@metric(
    "Half-life utility",
    range="0 or more",
    summary="How far the listed items' ratings lie above neutral, as attention halves every few ranks.",
    formula=r"\sum_r \frac{\max(\text{rating}_r - \text{neutral},\, 0)}{2^{(r-1)/(\text{half-life}-1)}}",
    use="When attention falls off faster than a logarithm says.",
    caveat="It ignores the threshold, and depends on two parameters that are rarely measured.",
    options=HALF_LIFE,
    source="Breese, Heckerman and Kadie 1998",
)
def hlu(c: Context, half_life: float, neutral: float | None) -> Array:
    return c.rated.sum(half_life_terms(c, half_life, neutral))


@metric(
    "Normalised half-life utility",
    summary="Half-life utility as a share of the most that the lists could have earned.",
    formula=r"\frac{\sum_u \text{HLU}_u}{\sum_u \text{HLU}_u^{\text{best}}}",
    use="To compare half-life utility across data sets.",
    caveat="It is pooled, so users with many high ratings dominate.",
    options=HALF_LIFE,
    undefined="no user with a relevant item has a rating above neutral",
    source="Breese, Heckerman and Kadie 1998",
)
def hlu_normalized(c: Context, half_life: float, neutral: float | None) -> Ratio:
    surplus = _surplus(c, neutral)
    best = c.configured.memo.get(("surplus", neutral), lambda: c.configured.descending(surplus, surplus > 0)).head(c.k)
    return Ratio(hlu(c, half_life, neutral), best.sum(best.value * np.exp2(-best.position / (half_life - 1))))


@metric(
    "RBP",
    over=_over,
    range="0 to 1; up to the top rating with the linear gain",
    summary="The share of liked items among those seen by a user who goes on to the next item with a fixed chance.",
    formula=r"(1-p) \sum_r \text{gain}_r \; p^{\,r-1}",
    use="When you know how patient users are, or the truth is too thin to know all that they like.",
    caveat="A perfect list scores below 1, and the persistence can change which system wins.",
    options={
        "p": Number(0.8, "Persistence: the chance of looking at the next item.", 0, 1, open_high=True),
        "gain": choice("binary graded linear user_graded", "1; g/g_max; g; or g over the user's own top grade."),
        "gains": GAINS,
    },
    source="Moffat and Zobel 2008",
)
def rbp(c: Context, p: float, gain: str, gains: str) -> Array:
    found, g = _earning(c, gains)
    if gain == "user_graded":
        order = c.configured.ideal(gains)
        g = divide(g, order.first(order.value)[found.owner])
    elif gain != "linear":
        g = np.ones(len(g)) if gain == "binary" else divide(g, c.configured.g_max)
    return (1 - p) * found.sum(g * p ** (found.rank - 1.0))


@metric(
    "ERR",
    summary="How soon a user who reads from the top is satisfied, when better items are likelier to satisfy.",
    formula=r"\sum_r \frac{S_r}{r} \prod_{i<r} (1 - S_i), \quad S = \frac{2^g - 1}{2^{g_{\max}}}",
    use="When one excellent item ends the search.",
    caveat="On a wide rating scale only the top grade counts at all.",
    options={
        "discount": choice("rank log", "Weigh a stop by 1/r, or by 1/log2(r + 1)."),
        "max_grade": Number(None, "The top of the rating scale: by default the highest gain in the truth.", 0),
    },
    source="Chapelle et al. 2009",
)
def err(c: Context, discount: str, max_grade: float | None) -> Array:
    if max_grade is not None and max_grade < c.configured.g_max:
        raise Unavailable(f"max_grade is below the highest gain in the truth, {c.configured.g_max:g}")
    hits, g = _earning(c, "relevant")
    satisfied = _worth(g, "exp", c.configured.g_max if max_grade is None else max_grade)
    reached = np.where(hits.position > 0, np.roll(hits.scan(np.multiply, 1 - satisfied), 1), 1)
    return hits.sum(reached * satisfied * (1 / hits.rank if discount == "rank" else _weight(hits.rank, "log2")))


@metric(
    "Q-measure",
    summary="Average precision that also rewards putting the better of the liked items first.",
    formula=r"\frac{1}{\min(k, |R|)} \sum_{\text{hits}} "
    r"\frac{\text{hits so far} + \beta\,\text{CG}(r)}{r + \beta\,\text{ideal CG}(r)}",
    use="As a graded MAP for users who want many good items.",
    caveat="The larger beta and the ratings are, the less it minds hits that come late.",
    options={"beta": Number(1, "The weight of the gains; 0 gives MAP divided by min(k, |R|).", 0, 1e6)},
    source="Sakai 2004",
)
def q_measure(c: Context, beta: float) -> Array:
    (hits, g), order = _earning(c, "relevant"), c.configured.ideal()
    # In units of the top gain, so that the running sums cannot overflow.
    unit = max(c.configured.g_max, 1)
    ideal = order.scan(np.add, order.value / unit)
    best = ideal[order.starts[hits.owner] + np.minimum(hits.rank, order.lengths[hits.owner]) - 1]
    blended = ((hits.position + 1) / unit + beta * hits.scan(np.add, g / unit)) / (hits.rank / unit + beta * best)
    return divide(hits.sum(blended), c.capped(c.configured.relevant_count))


@metric(
    "Graded AP",
    summary="Average precision over users who each draw the line of relevance at a different grade.",
    formula=r"\frac{\sum_r \frac{1}{r} \sum_{m \le r} \min(g_m, g_r)}{\sum_{i \in R} g_i}",
    use="As a graded MAP with no parameter to choose.",
    caveat="It assumes that the steps between grades are equally important.",
    source="Robertson et al. 2010",
)
def gap(c: Context) -> Array:
    (hits, g), unit = _earning(c, "relevant"), max(c.configured.g_max, 1)
    earned = hits.sum(_minima_so_far(Values(hits.offsets, g / unit)) / hits.rank)
    return divide(earned, c.configured.truth.sum(c.configured.gain() / unit))


def _minima_so_far(gains: Values) -> Array:
    """Σ over m ≤ r of min(g_m, g_r), by halving each list as merge sort does, with no pass over pairs."""
    total = gains.value.copy()
    width, index = 1, np.flatnonzero(gains.lengths[gains.owner] > 1)
    while len(index):
        block = index - gains.position[index] % (2 * width)
        order = sort_order(block, gains.value[index])
        rows = index[order]
        merged = Values(np.append(np.flatnonzero(changes(block)), len(rows)), gains.value[rows])
        early = gains.position[rows] & width == 0
        smaller = merged.scan(np.add, merged.value * early)
        larger = merged.sum(early)[merged.owner] - merged.count_before(early)
        total[rows[~early]] += (smaller + larger * merged.value)[~early]
        width *= 2
        index = index[gains.lengths[gains.owner[index]] > width]
    return total
