"""Where on the long tail the lists lie."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.kernels.ragged import Lists, Sets
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Choice, choice
from metrics.measures.outcomes import Ratio
from metrics.measures.registry import family
from metrics.study.catalog import TIERS

metric = family(
    "Long tail", "Do the lists lean on bestsellers?", needs="run, history", over=Over.LIST, direction="neither"
)
PAIRS = choice(
    "consecutive all history seed",
    "From each rank to the next; from every earlier to every later item; from the history, or the seed, to the list.",
)


@metric(
    "Average popularity",
    range="0 to the number of users",
    summary="How many users have had a recommended item, on average.",
    formula=r"\operatorname{mean}_{i \in L} n_i",
    use="To spot a system that mostly repeats the charts.",
    caveat="A few blockbusters dominate it, and it grows with the size of the history.",
    source="Abdollahpouri, Burke and Mobasher 2019",
)
def average_popularity(c: Context) -> Array:
    return c.lists.mean(c.catalog.popularity[c.lists.item])


def _cells(c: Context, rows: Lists | Sets) -> Array:
    """Each row's place in a table of tiers by users. It avoids `rows.owner`, which would stay in memory."""
    return (c.tiers.astype(np.int64) * len(rows)).take(rows.item) + np.repeat(np.arange(len(rows)), rows.lengths)


def _per_tier(c: Context, rows: Lists | Sets, weights: Array | None = None) -> Array:
    """Per tier and user, the number of rows, or their summed weight."""
    cells = c.shared("tier cells", lambda: _cells(c, rows)) if rows is c.lists else _cells(c, rows)
    return np.bincount(cells, weights, len(TIERS) * len(rows)).reshape(len(TIERS), -1).astype(float, copy=False)


def _slots_by_tier(c: Context) -> Array:
    return c.shared("slots by tier", lambda: _per_tier(c, c.lists))


def _tier_share(c: Context, tier: str) -> Array:
    return divide(_slots_by_tier(c)[TIERS.index(tier)], c.lists.lengths, np.nan)


@metric(
    "Head share",
    summary="The share of the list taken by the few most popular items.",
    formula=r"\frac{|L \cap \text{HEAD}|}{|L|}",
    use="To measure popularity bias. By default the head is the top items that make up a fifth of the history.",
    caveat="Some users want bestsellers, so less is not always better.",
)
def head_share(c: Context) -> Array:
    return _tier_share(c, "head")


@metric(
    "Mid share",
    summary="The share of the list taken by items of middling popularity.",
    formula=r"\frac{|L \cap \text{MID}|}{|L|}",
    use="To see whether a system leaves the head for items that are still well understood.",
    caveat="It moves with the tier boundaries.",
)
def mid_share(c: Context) -> Array:
    return _tier_share(c, "mid")


@metric(
    "Tail share",
    summary="The share of the list taken by the many rarely chosen items.",
    formula=r"\frac{|L \cap \text{TAIL}|}{|L|}",
    use="When selling the long tail is a goal.",
    caveat="Random lists score highest, so read it beside accuracy.",
)
def tail_share(c: Context) -> Array:
    return _tier_share(c, "tail")


def transition_needs(pairs: str) -> str:
    return "run, history, item-to-item" if pairs == "seed" else "run, history"


def transition_counts(c: Context, source: int, pairs: str) -> Array:
    """Per target tier and user, the pairs that start in the tier `source`."""
    lists = c.lists
    if pairs in ("consecutive", "all"):
        starts = (c.tiers == source).take(lists.item)
        ending_here = lists.count_before(starts) if pairs == "all" else np.roll(starts, 1) & (lists.position > 0)
        return _per_tier(c, lists, ending_here)
    if pairs == "history":
        key = "history by tier", c.settings.tiers
        sources = c.configured.memo.get(key, lambda: _per_tier(c, c.configured.history))[source]
    else:
        # A seed that no table of items holds has no history, which puts it in the tail.
        sources = np.append(c.tiers, TIERS.index("tail"))[c.study.items.codes(c.study.users.ids)] == source
    return _slots_by_tier(c) * sources


@metric(
    "Tier transition",
    needs=lambda options: transition_needs(options["pairs"]),
    over=Over.POOL,
    summary="How often an item of one popularity tier leads on to an item of another.",
    formula=r"\frac{|\{(i \to j) : i \in \text{from},\ j \in \text{to}\}|}{|\{(i \to j) : i \in \text{from}\}|}",
    use="To see whether a system ever leads from the head into the tail. A large head to head means little novelty.",
    caveat="A row of the matrix can rest on very few pairs, so check its count.",
    options={
        "from": Choice(TIERS, "The tier in which the pairs start."),
        "to": Choice(TIERS, "The tier in which they end."),
        "pairs": PAIRS,
    },
    undefined="no pair starts in that tier",
    source="Celma and Cano 2008",
)
def transition(c: Context, from_: str, to: str, pairs: str) -> Ratio:
    counts = transition_counts(c, TIERS.index(from_), pairs)
    total = counts.sum(axis=0)
    return Ratio(counts[TIERS.index(to)], total, total)
