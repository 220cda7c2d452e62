"""How evenly the catalogue is spread over all lists together."""

from __future__ import annotations

import math

import numpy as np

from metrics.kernels.arrays import Array
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Flag, Number, Text, choice
from metrics.measures.outcomes import Tally
from metrics.measures.registry import family

metric = family(
    "Diversity between users",
    "Do different users see different things?",
    needs="run",
    over=Over.POOL,
    undefined="no catalogue item is listed",
)
GINI = {
    "items": choice("catalog listed", "Spread over the whole catalogue, or over the listed items only."),
    "correction": Flag("Divide by one item fewer, so that listing one item alone scores exactly 1."),
    "column": Text("A column of the items table, such as provider, whose values take the place of the items."),
}


def gini_index(counts: Array, correction: bool = False) -> float:
    """The Gini index of the counts; NaN if all are 0."""
    n, total = len(counts), float(counts.sum())
    if not total or n <= correction:
        return math.nan
    return float((2.0 * np.arange(1, n + 1) - n - 1) @ np.sort(counts)) / ((n - correction) * total)


def _gini(c: Context, items: str, correction: bool, column: str | None, complement: bool) -> Tally:
    def finish(tally: Tally) -> float:
        value = gini_index(tally.counts[tally.counts > 0] if items == "listed" else tally.counts, correction)
        return 1 - value if complement else value

    counts = c.exposure[c.catalog.member] if column is None else c.exposure @ c.catalog.labels(column).matrix
    return c.tally(counts, finish)


@metric(
    "Gini",
    direction="lower",
    summary="How unequally the catalogue is shown: 0 if all items equally often, near 1 if a few take everything.",
    formula=r"\frac{\sum_j (2j - |I| - 1)\, c_j}{|I| \sum_j c_j}, \quad c_1 \le c_2 \le \dots",
    use="When exposure should be shared fairly among items or their sellers.",
    caveat="Some tools report 1 minus this under the same name. With few users it is high for any system.",
    options=GINI,
    source="Shani and Gunawardana 2011",
)
def gini(c: Context, items: str, correction: bool, column: str | None) -> Tally:
    return _gini(c, items, correction, column, complement=False)


@metric(
    "Gini diversity",
    summary="How equally the catalogue is shown: 1 if all items equally often.",
    formula=r"1 - \text{Gini}",
    use="To match the texts and tools that call this one Gini.",
    caveat="It says nothing that Gini does not.",
    options=GINI,
    source="Adomavicius and Kwon 2012",
)
def gini_diversity(c: Context, items: str, correction: bool, column: str | None) -> Tally:
    return _gini(c, items, correction, column, complement=True)


@metric(
    "Aggregate diversity",
    range="0 to the number of items",
    summary="The number of different items that are recommended to anyone.",
    formula=r"\left|\bigcup_u L_u\right|",
    use="As catalogue coverage when the catalogue's size is unknown.",
    caveat="It grows with the number of users, and one showing counts as much as a million.",
    source="Adomavicius and Kwon 2012",
)
def aggregate_diversity(c: Context) -> Tally:
    return c.tally(c.exposure, lambda tally: float(np.count_nonzero(tally.counts)))


@metric(
    "Personalisation",
    aliases=("personalization",),
    summary="How different two users' lists are: 0 if everyone gets the same, 1 if no two share an item.",
    formula=r"1 - \frac{\sum_i c_i (c_i - 1)}{m (m - 1)\, k}",
    use="To check that a personalised system is one. Also called inter-user diversity.",
    caveat="Random lists score highest, and lists shorter than k look more different than they are.",
    undefined="fewer than two users have a list",
    source="Zhou et al. 2010",
)
def inter_user_diversity(c: Context) -> Tally:
    k = c.k

    def finish(tally: Tally) -> float:
        slots = tally.size * (tally.size - 1) * (k or tally.longest)
        return 1 - float(tally.counts @ (tally.counts - 1.0)) / slots if slots else math.nan

    return c.tally(c.exposure, finish)


@metric(
    "Entropy",
    range="0 to log |I|",
    summary="How hard it is to guess which item fills a random slot of a random list.",
    formula=r"-\sum_i p_i \log p_i, \quad p_i = \frac{c_i}{\sum_j c_j}",
    use="Like Gini, but with no need to know the catalogue. 2 to this power is the effective number of items.",
    caveat="Its ceiling depends on the catalogue's size.",
    options={"base": Number(2, "The base of the logarithm.", 1, open_low=True)},
    undefined="no user has a list",
    source="Shani and Gunawardana 2011",
)
def entropy(c: Context, base: float) -> Tally:
    def finish(tally: Tally) -> float:
        p = tally.counts[tally.counts > 0] / tally.counts.sum()
        return float(p @ np.log(1 / p)) / math.log(base) if len(p) else math.nan

    return c.tally(c.exposure, finish)
