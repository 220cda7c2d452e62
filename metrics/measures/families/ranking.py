"""How near the top the relevant items stand."""

from __future__ import annotations

import math

import numpy as np

from metrics.kernels.arrays import Array, changes, divide, find, take
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Number, choice, share
from metrics.measures.outcomes import Ratio
from metrics.measures.registry import family

metric = family("Ranking", "Do the good items come first?", needs="run, truth", over=Over.REL)
ROUNDING = choice("ceil trec9 trec10", "How a recall level becomes a number of hits: up, or as trec_eval 9 or 10 does.")


def precision_at_hits(c: Context) -> Array:
    return (c.hits.position + 1) / c.hits.rank


@metric(
    "MRR",
    summary="How near the top the first liked item stands: 1 for first place, ½ for second, and so on.",
    formula=r"\frac{1}{\text{rank of the first hit}}",
    use="When the user stops at the first good item, as in search or autoplay.",
    caveat="It ignores every hit after the first.",
    source="Voorhees 1999",
)
def mrr(c: Context) -> Array:
    return c.hits.first(1 / c.hits.rank)


@metric(
    "MAP",
    name="map",
    aliases=("ap",),
    summary="Precision taken at each liked item, so finding many and finding them early both count.",
    formula=r"\frac{1}{|R|} \sum_{\text{hits}} \text{precision@}r",
    use="When relevance is yes or no, and the whole order matters.",
    caveat="Tools divide by five different things, so check the denominator before comparing with a published figure.",
    options={"denominator": choice("relevant min k hits list", "Divide by |R|, min(k, |R|), k, h, or min(|L|, |R|).")},
    source="Manning, Raghavan and Schütze 2008",
)
def average_precision(c: Context, denominator: str) -> Array:
    relevant = c.configured.relevant_count
    divisors = {
        "relevant": relevant,
        "min": c.capped(relevant),
        "k": c.depth,
        "hits": c.hits.lengths,
        "list": np.minimum(c.lengths, relevant),
    }
    return divide(c.hits.sum((c.hits.position + 1) / c.stated_rank(c.hits)), divisors[denominator])


@metric(
    "GMAP",
    summary="MAP as a geometric mean, which rises most when the worst-served users get better lists.",
    formula=r"\exp\left(\operatorname{mean}_u \ln(\text{AP}_u + \varepsilon)\right) - \varepsilon",
    use="When no user should be left with nothing.",
    caveat="Where many users have no hit, it mostly reflects their number and the choice of epsilon.",
    options={
        "epsilon": Number(0.00001, "Keeps the logarithm of 0 finite.", 0, 1, open_low=True),
        "smoothing": choice("add floor", "Add epsilon to every AP, or raise smaller ones to it."),
    },
    empty=lambda options: math.log(options["epsilon"]),
    source="Robertson 2006",
)
def gmap(c: Context, epsilon: float, smoothing: str) -> Ratio:
    ap = average_precision(c, "relevant")
    if smoothing == "add":
        return Ratio(np.log(ap + epsilon), np.ones(len(ap)), link="exp", shift=epsilon)
    return Ratio(np.log(np.maximum(ap, epsilon)), np.ones(len(ap)), link="exp")


@metric(
    "ARHR",
    range="0 or more",
    summary="Every liked item earns one over its rank, and the earnings are added up.",
    formula=r"\sum_{\text{hits}} \frac{1}{r}",
    use="Like MRR, when later hits should count too.",
    caveat="It can pass 1, and favours users with many relevant items.",
    options={"denominator": choice("users items", "Average over users, or pool over all relevant items.")},
    source="Deshpande and Karypis 2004",
)
def arhr(c: Context, denominator: str) -> Array | Ratio:
    earned = c.hits.sum(1 / c.hits.rank)
    return earned if denominator == "users" else Ratio(earned, c.configured.relevant_count)


def _auc_among_listed(c: Context, ties: float) -> Array:
    """Each hit against the other items of its list. Where scores give the order, equal ones tie."""
    lists, hits, slots = c.lists, c.hits, c.slots(c.hits)
    first, end = slots, slots + 1  # the stretch of slots that tie with each hit
    if lists.score is not None and c.configured.ordered_by(c.run) == "score":
        edges = np.append(np.flatnonzero(changes(lists.owner, np.fmax(lists.score, -np.inf))), lists.size)
        after = np.searchsorted(edges, slots, side="right")
        first, end = edges[after - 1], edges[after]

    def misses(start: Array, stop: Array) -> Array:
        return stop - start - (np.searchsorted(slots, stop) - np.searchsorted(slots, start))

    won = hits.sum(misses(end, lists.offsets[hits.owner + 1]) + ties * misses(first, end))
    return divide(won, hits.lengths * (lists.lengths - hits.lengths), np.nan)


def _uncounted_slots(c: Context) -> Array:
    """The slots of the uncut lists that are no hit and that AUC compares no hit with: history and unknown items."""
    lists, slots = c.ranking.lists, c.ranking.seen_slots
    if not c.catalog.member.all():
        slots = np.union1d(slots, np.flatnonzero(take(~c.catalog.member, lists.item)))
    return slots[find(_hit_slots(c), slots) < 0] if len(slots) else slots


def _hit_slots(c: Context) -> Array:
    return np.repeat(c.ranking.lists.starts - 1, c.hits.lengths) + c.ranking.truth_rank.take(c.hits.row)


@metric(
    "Truncated AUC",
    summary="The chance that a liked item is ranked above another item from the catalogue; 0.5 is a coin toss.",
    formula=r"P(i \text{ above } j) + \tfrac12 P(\text{tie}), \quad i \in R,\ j \in I \setminus (R \cup H)",
    use="When the lists rank most of the catalogue. For sampled candidates, take among=listed.",
    caveat="Unlisted items all tie, so on short lists it is close to 0.5 + recall/2 and adds little to recall.",
    options={
        "ties": share(0.5, "What a pair earns when neither item is listed, or with among=listed when the scores tie."),
        "among": choice(
            "catalog listed", "Compare with the whole catalogue, or only the listed items with each other."
        ),
    },
    titles={("among", "listed"): "AUC among listed items"},
    over=lambda options: Over.REL if options["among"] == "catalog" else Over.AUDIENCE,
    empty=lambda options: options["ties"],
    undefined="no user has both a relevant item and another item to compare it with",
    source="Hanley and McNeil 1982",
)
def auc(c: Context, ties: float, among: str) -> Array:
    if among == "listed":
        return _auc_among_listed(c, ties)
    configured, hits, starts = c.configured, c.hits, c.ranking.lists.starts
    others = c.catalog.size - configured.relevant_count
    if (history := c.study.history) is not None:
        others = others - history.lengths + configured.relevant_seen
    # The number of other items above a user's hits, summed over the hits; and the number that are not listed.
    above = hits.sum(c.ranking.truth_rank.take(hits.row)) - hits.lengths * (hits.lengths + 1) // 2
    unlisted = others - c.lengths + hits.lengths
    if len(skipped := _uncounted_slots(c)):
        before = np.searchsorted(skipped, starts)
        above -= hits.sum(np.searchsorted(skipped, _hit_slots(c))) - hits.lengths * before
        unlisted += np.searchsorted(skipped, starts + c.lengths) - before
    won = hits.lengths * others - above + ties * (configured.relevant_count - hits.lengths) * unlisted
    return divide(won, configured.relevant_count * others, np.nan)


def precision_at_recall(c: Context, level: float, rounding: str, interpolate: bool = True) -> Array:
    """Precision at the hit that reaches this recall; interpolated, the best from that hit on."""
    exact, hits = level * c.configured.relevant_count, c.hits
    wanted = np.ceil(exact - 1e-9) if rounding == "ceil" else np.floor(exact + (0.9 if rounding == "trec9" else 0.5))
    at = hits.starts + np.maximum(wanted - 1, 0).astype(np.int64)
    raw = c.shared("precision at hits", lambda: precision_at_hits(c))
    values = c.shared("best precision", lambda: hits.scan(np.maximum, raw, backward=True)) if interpolate else raw
    return values.take(at, mode="clip") * (at < hits.offsets[1:]) if hits.size else np.zeros(len(hits))


@metric(
    "Interpolated precision",
    summary="The best precision that a list offers once it has found a given share of the liked items.",
    formula=r"\max_{r:\ \text{recall@}r \,\ge\, x} \text{precision@}r",
    use="To draw a precision–recall curve that can be averaged over users.",
    caveat="Short lists never reach high recall, and score 0 there.",
    options={"recall": share(0.5, "The recall level x."), "rounding": ROUNDING},
    source="Manning, Raghavan and Schütze 2008",
)
def iprec(c: Context, recall: float, rounding: str) -> Array:
    return precision_at_recall(c, recall, rounding)


@metric(
    "Average interpolated precision",
    summary="The height of the precision–recall curve, averaged from recall 0 to 1.",
    formula=r"\frac{1}{n} \sum_{j=0}^{n-1} \text{iprec}\left(\frac{j}{n-1}\right)",
    use="To sum up the curve in one number, as the classic 11-point average does.",
    caveat="Interpolation flatters, so it tends to lie above MAP.",
    options={"points": Number(11, "The number of recall levels.", 2, 1001, whole=True), "rounding": ROUNDING},
    source="Manning, Raghavan and Schütze 2008",
)
def aip(c: Context, points: int, rounding: str) -> Array:
    total = np.zeros(c.configured.user_count)
    for step in range(points):
        total += precision_at_recall(c, step / (points - 1), rounding)
    return total / points
