"""The sums behind the account of misses: relevant items of the audience that are not in the top k."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metrics.engine.queries import aggregation, sums
from metrics.kernels.arrays import Array, sort_order
from metrics.measures.context import Context
from metrics.measures.outcomes import Mean
from metrics.measures.spec import parse_spec
from metrics.study.catalog import Catalog
from metrics.study.study import DAY

if TYPE_CHECKING:
    import pandas as pd

# What became of a liked item. Why it is unlisted depends on all users' lists, so that is settled after the merge.
FATES = ("found", "no-list", "below-cutoff", "new-item", "unlisted")
AGE_DAYS = (7, 30, 90, 365)
AGES = ("up to 7 days", "7 to 30 days", "30 to 90 days", "90 to 365 days", "over 365 days", "undated", "new")
UNKNOWN = -1


def _fates(c: Context) -> tuple[Array, Array]:
    """The audience's relevant truth rows, and for each an index into `FATES`."""
    truth, ranking = c.configured.truth, c.ranking
    rank = ranking.truth_rank
    new = np.zeros(truth.size, bool) if c.study.history is None else (c.catalog.popularity == 0).take(truth.item)
    found = (rank > 0) & (rank <= c.lengths.take(truth.owner))
    holds = [found, (ranking.lists.lengths == 0).take(truth.owner), rank > 0, new]
    rows = np.flatnonzero(c.configured.relevant & c.configured.audience.take(truth.owner))
    return rows, np.select(holds, np.arange(len(holds), dtype=np.int8), len(holds)).take(rows).astype(np.int64)


def _ages(catalog: Catalog) -> Array:
    """Per item, an index into `AGES`: the time from its first row in the history to the history's end."""
    if (log := catalog.dated_history) is None:
        return np.full(len(catalog.items), UNKNOWN)
    first = np.full(len(catalog.items), np.nan)
    np.fmin.at(first, log.item, log.time)
    dated = np.searchsorted(AGE_DAYS, (log.end - first) / DAY)
    return np.select([catalog.popularity == 0, np.isnan(first)], [AGES.index("new"), AGES.index("undated")], dated)


@aggregation("run, truth", finish=lambda frame: frame[frame[list(FATES)].any(axis=1)].reset_index(drop=True))
def liked_items(c: Context) -> pd.DataFrame:
    """Per liked item, with its age and tier: the count of each fate, and the audience's lists that hold it anywhere."""
    (rows, fate), lists, size = _fates(c), c.ranking.lists, len(c.study.items)
    cell = fate * size + c.configured.truth.item.take(rows)
    counts = dict(zip(FATES, np.bincount(cell, minlength=len(FATES) * size).reshape(len(FATES), size), strict=True))
    counts["lists"] = np.bincount(lists.head(lists.lengths * c.configured.audience).item, minlength=size)
    kept = np.flatnonzero(sum(counts.values()))
    age = c.catalog.memo.get("ages", lambda: _ages(c.catalog))[kept]
    tier = UNKNOWN if c.study.history is None else c.tiers[kept]
    return sums({"item": kept, "age": age, "tier": tier}, **{name: own[kept] for name, own in counts.items()})


@aggregation("run, truth")
def users_who_missed(c: Context, item: int) -> pd.DataFrame:
    """A row for each user who liked the item and did not get it, with its fate and its rank in their list, or 0."""
    (rows, fate), truth = _fates(c), c.configured.truth
    own = (truth.item[rows] == item) & (fate > 0)
    user, rank = c.study.first_user + truth.owner[rows[own]], c.ranking.truth_rank[rows[own]]
    return sums({"user": user, "fate": fate[own], "rank": rank}, misses=1)


@aggregation("run, truth")
def perfect_order(c: Context) -> pd.DataFrame:
    """The summed nDCG of the lists as they are, and with each list's own items in the order of their gains."""
    spec, matched = parse_spec("ndcg", c.settings).at(c.k), c.ranking.matched
    gain = c.configured.gain(str(spec.options["gains"]))[matched.row]
    earns = c.configured.earning(str(spec.options["gains"]))[matched.row]
    ideal = Context(c.configured, c.run, c.k)
    ideal.ranking = c.ranking.with_first(matched.row[sort_order(matched.owner, np.where(earns, -gain, 1.0))])
    now, best = (one.per_user if isinstance(one, Mean) else np.empty(0) for one in map(spec.compute, (c, ideal)))
    return sums({"k": [c.k or 0]}, users=np.count_nonzero(~np.isnan(now)), now=np.nansum(now), best=np.nansum(best))
