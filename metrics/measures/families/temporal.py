"""How the lists change from snapshot to snapshot, and how fast they follow a change of taste."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, changes, divide, sort_order
from metrics.kernels.ragged import Sets
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.needs import require
from metrics.measures.registry import family
from metrics.study.study import DAY

metric = family(
    "Over time",
    "Do the lists stay fresh and keep up?",
    needs="snapshots",
    over=Over.AUDIENCE,
    undefined="no user has two lists",
)
LEARNING = "snapshots, truth, truth times"


def freshness(c: Context, against: str) -> Array:
    """Per list, the share not in the user's "previous" list, or in any "earlier" one; NaN for their first."""
    snapshots, lists = c.timeline.snapshots, c.timeline.lists
    user = snapshots.owner[lists.owner]
    order = sort_order(user, lists.item)
    new = changes(user[order], lists.item[order])
    if against == "previous":
        new[1:] |= np.diff(lists.owner[order]) > 1
    fresh = np.empty(lists.size, bool)
    fresh[order] = new
    return np.where(snapshots.position > 0, lists.mean(fresh), np.nan)


def _mean_freshness(c: Context, against: str) -> Array:
    snapshots, fresh = c.timeline.snapshots, freshness(c, against)
    return divide(snapshots.sum(np.nan_to_num(fresh)), snapshots.count(~np.isnan(fresh)), np.nan)


@metric(
    "Temporal novelty",
    summary="The share of a list that the user has never been recommended before.",
    formula=r"\frac{|L_t \setminus \bigcup_{s<t} L_s|}{|L_t|}",
    use="To see whether returning users keep finding something new.",
    caveat="It falls as the number of snapshots grows, and random lists score highest.",
    source="Lathia et al. 2010",
)
def temporal_novelty(c: Context) -> Array:
    return _mean_freshness(c, "earlier")


@metric(
    "Temporal diversity",
    summary="The share of a list that has changed since the user's previous one.",
    formula=r"\frac{|L_t \setminus L_{t-1}|}{|L_t|}",
    use="To catch lists that go stale.",
    caveat="Swapping between two lists scores 1.",
    source="Lathia et al. 2010",
)
def temporal_diversity(c: Context) -> Array:
    return _mean_freshness(c, "previous")


def timely_hits(c: Context) -> tuple[Array, Array]:
    """Per list, its hits and the relevant truth rows, among those from its snapshot up to the user's next."""
    require(c.configured, c.run, ["one clock"])
    snapshots, lists, truth = c.timeline.snapshots, c.timeline.lists, c.configured.truth
    assert truth.time is not None
    rows = np.flatnonzero(c.configured.relevant & ~np.isnan(truth.time))
    # Sorted together, each truth row comes after the snapshot that was in force for it.
    owner = np.concatenate([snapshots.owner, truth.owner[rows]])
    order = sort_order(owner, np.concatenate([snapshots.time, truth.time[rows]]))
    is_row = order >= snapshots.size
    in_force, row = (np.cumsum(~is_row) - 1)[is_row], rows[order[is_row] - snapshots.size]
    covered = in_force >= snapshots.starts[truth.owner[row]]
    due = Sets.of(in_force[covered], truth.item[row[covered]], snapshots.size)
    return lists.sum(due.holds(lists.owner, lists.item)), due.lengths


def change_time(c: Context) -> Array:
    """Per user, `changed_at`; NaN if there is none."""
    return np.full(c.configured.user_count, np.nan) if c.study.changed_at is None else c.study.changed_at


def _first_hit(c: Context) -> tuple[Array, Array]:
    """Per user, the lists and the days to the first hit: infinite if none hits, NaN without a list to count."""
    snapshots, start = c.timeline.snapshots, change_time(c)
    start = np.where(np.isnan(start), snapshots.first(snapshots.time), start)
    counted = snapshots.time >= start[snapshots.owner]
    since, hit = snapshots.where(counted), timely_hits(c)[0][counted] > 0
    lists = since.reduce(np.minimum, np.where(hit, since.position + 1, np.inf), np.nan)
    return lists, (since.reduce(np.minimum, np.where(hit, since.time, np.inf), np.nan) - start) / DAY


@metric(
    "Learning rate",
    needs=LEARNING,
    summary="How quickly the lists hit again after a user's taste changes: 1 at once, ½ on the second list, and so on.",
    formula=r"\frac{1}{\text{lists up to the first with a hit}}",
    use="To compare how fast systems adapt to new users or new tastes.",
    caveat="A system that is more accurate overall also looks faster. Users without changed_at count from the start.",
    undefined="no user has a list from their change of taste on",
)
def learning_rate(c: Context) -> Array:
    return 1 / c.shared("first hit", lambda: _first_hit(c))[0]


@metric(
    "Days to a hit",
    needs=LEARNING,
    direction="lower",
    range="0 or more, in days",
    summary="How many days pass after a change of taste until a list holds something that the user likes.",
    formula=r"t_{\text{first list with a hit}} - t_{\text{change}}",
    use="To put the learning rate in calendar terms.",
    caveat="Users who never get a hit drop out, which flatters a weak system. The snapshots must be dates.",
    undefined="no user gets a hit",
)
def time_to_hit(c: Context) -> Array:
    require(c.configured, c.run, ["dated snapshots"])
    days = c.shared("first hit", lambda: _first_hit(c))[1]
    return np.where(np.isinf(days), np.nan, days)
