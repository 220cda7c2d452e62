"""Whether groups of items have the same chance to be shown."""

from __future__ import annotations

import math

import numpy as np

from metrics.kernels.arrays import Array
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.needs import require
from metrics.measures.options import Text
from metrics.measures.outcomes import Tally
from metrics.measures.registry import family
from metrics.study.catalog import TIERS

metric = family(
    "Parity between items",
    "Do all groups of items get their chance?",
    over=Over.POOL,
    direction="lower",
    range="0 or more",
    options={"column": Text("A column of the items table, or tier for the popularity tiers.", "tier")},
    every_slot=True,
    source="Zhu, Wang and Caverlee 2020",
)
SPREAD = r"\frac{\operatorname{sd}_g(r_g)}{\operatorname{mean}_g(r_g)}, \quad r_g = "


def _spread_of_rates(c: Context, column: str, above: Array, below: Array) -> Tally:
    """Add two counts per item up by group. The value is the standard deviation of their quotients over the mean."""
    if column.lower() == "tier" and "tier" not in map(str.lower, c.catalog.columns):
        require(c.configured, c.run, ["history"])
        membership = np.eye(len(TIERS))[c.tiers]
    else:
        membership = c.catalog.labels(column).matrix

    def finish(tally: Tally) -> float:
        shown, possible = tally.counts
        rates = shown[possible > 0] / possible[possible > 0]
        return float(rates.std() / rates.mean()) if rates.any() else math.nan

    return c.tally((np.array([above, below], float) * c.catalog.member) @ membership, finish)


@metric(
    "Exposure disparity",
    needs="run",
    summary="How much groups of items differ in the chance that one of their items is listed: 0 if they do not.",
    formula=SPREAD + r"\frac{\sum_u |L_u \cap g \setminus H_u|}{\sum_u |g \setminus H_u|}",
    use="When every group should be shown in proportion to its size. Also called ranking-based statistical parity.",
    caveat="It ignores what users like, so random lists score best. A small group weighs as much as a large one.",
    undefined="no item of any group is listed",
)
def rsp(c: Context, column: str) -> Tally:
    audience, history, size = c.configured.audience, c.study.history, len(c.study.items)
    if history is None:
        return _spread_of_rates(c, column, c.exposure, np.full(size, audience.sum()))
    seen = np.bincount(history.item[np.repeat(audience, history.lengths)], minlength=size)
    return _spread_of_rates(c, column, np.bincount(c.lists.item[~c.seen], minlength=size), audience.sum() - seen)


@metric(
    "Opportunity disparity",
    needs="run, truth",
    summary="How much groups of items differ in the chance that a liked item is listed: 0 if they do not.",
    formula=SPREAD + r"\frac{\sum_u |L_u \cap R_u \cap g \setminus H_u|}{\sum_u |R_u \cap g \setminus H_u|}",
    use="When a liked item should be found whatever its group. Also called ranking-based equal opportunity.",
    caveat="A group with few likes has a noisy rate, and weighs as much as a large one.",
    undefined="no relevant item of any group is listed",
)
def reo(c: Context, column: str) -> Tally:
    truth, size = c.configured.truth, len(c.study.items)
    wanted = c.configured.relevant & c.configured.audience[truth.owner]
    wanted = wanted if truth.seen is None else wanted & ~truth.seen
    found = c.hits.row[wanted[c.hits.row]]
    return _spread_of_rates(c, column, *(np.bincount(truth.item[rows], minlength=size) for rows in (found, wanted)))
