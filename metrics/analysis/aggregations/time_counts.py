"""The sums behind the charts of snapshots and events."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metrics.engine.queries import aggregation, at_k, sums, uncut
from metrics.kernels.arrays import Array, changes, sort_order
from metrics.measures.context import Context
from metrics.measures.families.policy import view_counts
from metrics.measures.families.temporal import change_time, freshness, timely_hits
from metrics.measures.needs import on_one_clock
from metrics.study.runs import has_dates

if TYPE_CHECKING:
    import pandas as pd

MOST_TIMES = 60
REACH = 12  # lists before and after a change of taste


def are_dates(points: pd.DataFrame) -> bool:
    """Whether the `time` of every `system` is a date. If one counts steps, all are shown as numbers."""
    return all(has_dates(own.to_numpy()) for _, own in points.groupby("system")["time"])


def pool_times(counts: pd.DataFrame) -> pd.DataFrame:
    """Where users have their own snapshot times, equal stretches of time stand for them."""
    if len(counts) <= MOST_TIMES:
        return counts
    edges = np.linspace(counts["time"].min(), counts["time"].max(), MOST_TIMES + 1)[:-1]
    pooled = counts.assign(time=edges[np.searchsorted(edges, counts["time"], side="right") - 1])
    return pooled.groupby("time", as_index=False).sum()


def _judged_lists(c: Context) -> tuple[Array, Array]:
    """The users and times of the lists, from any run, that have a relevant truth row in their time."""
    users, times = [], []
    for run, inputs in c.study.inputs.items():
        if "snapshot" in inputs.roles and on_one_clock(c.configured, run):
            other = Context(c.configured, run, 1)
            snapshots, due = other.timeline.snapshots, timely_hits(other)[1] > 0
            users.append(snapshots.owner[due])
            times.append(snapshots.time[due])
    user, time = np.concatenate(users), np.concatenate(times)
    order = sort_order(user, time)
    distinct = order[changes(user[order], time[order])]
    return user[distinct], time[distinct]


def _own_times(counts: pd.DataFrame) -> pd.DataFrame:
    """Drop the times at which only other systems made lists, and pool the rest."""
    return pool_times(counts[counts["lists"] > 0].drop(columns="lists").reset_index(drop=True))


@aggregation("snapshots", finish=_own_times, unfinish=lambda counts: counts.assign(lists=1), joint=True, opening=at_k)
def by_snapshot(c: Context) -> pd.DataFrame:
    """Per snapshot, sum the lists' freshness and hits.

    `later` counts the lists after a user's first, and `judged` the users whom any system's list could hit then.
    """
    snapshots = c.timeline.snapshots
    novel, changed = (freshness(c.in_catalog, against) for against in ("earlier", "previous"))
    columns = {"later": ~np.isnan(novel), "novel": novel, "changed": changed}
    columns["lists"], owner, time = np.ones(snapshots.size), snapshots.owner, snapshots.time
    if c.study.truth is not None and c.configured.truth.time is not None and on_one_clock(c.configured, c.run):
        users, times = c.configured.memo.get(("judged lists", *c.study.inputs.values()), lambda: _judged_lists(c))
        columns |= {"judged": np.zeros(snapshots.size), "hit": timely_hits(c)[0] > 0}
        columns = {name: np.append(own, np.full(len(users), name == "judged")) for name, own in columns.items()}
        owner, time = np.append(owner, users), np.append(time, times)
    kept = c.configured.audience[owner]
    values = {name: np.nan_to_num(column[kept].astype(float)) for name, column in columns.items()}
    return sums({"time": time[kept]}, **values)


@aggregation("snapshots, truth, truth times", opening=at_k)
def recovery(c: Context) -> pd.DataFrame:
    """By lists since the change of taste: 1 is the first one from then on. With no change given, since the start."""
    snapshots, changed = c.timeline.snapshots, change_time(c)
    hits, due = timely_hits(c)
    step = snapshots.position + 1 - snapshots.sum(snapshots.time < changed[snapshots.owner])[snapshots.owner]
    kept = c.configured.audience[snapshots.owner] & (due > 0) & (np.abs(step) <= REACH)
    keys = {"changed": ~np.isnan(changed)[snapshots.owner][kept], "step": step[kept].astype(int)}
    return sums(keys, judged=1, hit=(hits[kept] > 0) * 1)


@aggregation("events", opening=uncut)
def views(c: Context) -> pd.DataFrame:
    counts = view_counts(c)
    return sums({"item": np.flatnonzero(counts)}, views=counts[counts > 0])
