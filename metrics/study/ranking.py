"""A run in order, without repeats and joined to the truth: the work that all cut-offs and metrics share."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from metrics.kernels.arrays import Array, changes, offsets_of, sort_order, take
from metrics.kernels.matching import match
from metrics.kernels.memo import lazy
from metrics.kernels.ragged import Lists, Ragged, Sets, Values
from metrics.study.ordering import TieBreak, order_lists
from metrics.study.runs import Run
from metrics.study.settings import MAX_K


@dataclass(eq=False)
class MatchedTruth(Ragged):
    """The truth rows whose item is in their user's list, with its rank there. They are in order of rank."""

    rank: Array
    row: Array


@dataclass(eq=False)
class Snapshots(Ragged):
    """When each of a user's lists was made, oldest first."""

    time: Array


@dataclass(eq=False)
class Timeline:
    """Every list of a run with snapshots. List i of `lists` is value i of `snapshots`."""

    snapshots: Snapshots
    lists: Lists


@dataclass(eq=False)
class Ranking:
    lists: Lists  # each user's latest
    timeline: Timeline | None
    truth: Sets | None
    history: Sets | None
    items: int
    truth_rank: Array  # per truth row; 0 if it is not listed
    tied_users: Array
    conflicting_users: Array
    repeats: tuple[Array, Array]  # the users and items of the dropped rows
    stated_rank: Array | None  # per slot, if gaps between the file's ranks are kept

    def recoded(
        self, users: Array, items: Array, truth: Sets | None, history: Sets | None, sizes: tuple[int, int]
    ) -> Ranking:
        """The same ranking in a study with more or fewer ids, so that it need not be sorted and joined again.

        `users` and `items` map old codes to new ones, and `sizes` are the new numbers of users and items.
        """
        timeline = self.timeline and Timeline(
            self.timeline.snapshots.spread(users, sizes[0]),
            replace(self.timeline.lists, item=take(items, self.timeline.lists.item)),
        )
        lists = replace(self.lists.spread(users, sizes[0]), item=take(items, self.lists.item))
        flagged = users[self.tied_users], users[self.conflicting_users]
        repeats = users[self.repeats[0]], items[self.repeats[1]]
        return Ranking(lists, timeline, truth, history, sizes[1], self.truth_rank, *flagged, repeats, self.stated_rank)

    @lazy
    def matched(self) -> MatchedTruth:
        assert self.truth is not None
        row = np.flatnonzero(self.truth_rank)
        owner, rank = self.truth.owner[row], self.truth_rank[row]
        order = sort_order(owner, rank)
        return MatchedTruth.by_owner(owner, len(self.truth), rank[order].astype(np.int64), row[order])

    @lazy
    def may_tie_as_float32(self) -> bool:
        """Whether comparing the scores as 32-bit floats could change these lists."""
        score = (self.timeline.lists if self.timeline else self.lists).score
        if score is None:
            return False
        with np.errstate(over="ignore"):
            rounded = score.astype(np.float32)
        return bool(len(self.repeats[0]) or (rounded[1:] == rounded[:-1]).any())

    @lazy
    def digest(self) -> bytes:
        """A hash of the latest lists, by which copies of a run are found."""
        state = hashlib.sha256(np.ascontiguousarray(self.lists.offsets, np.int64).data)
        state.update(np.ascontiguousarray(self.lists.item, np.int32).data)
        return state.digest()

    @lazy
    def history_rank(self) -> Array:
        """The rank of each history row in its user's list; 0 if it is not listed."""
        ranks = match(self.lists, self.history, self.items)[0]
        return ranks.astype(np.min_scalar_type(ranks.max(initial=0)))  # it is kept for every run

    @lazy
    def truth_score(self) -> Array:
        """The run's score for each truth row; NaN if it is not listed."""
        assert self.lists.score is not None
        matched = self.matched
        score = np.full(len(self.truth_rank), np.nan)
        score[matched.row] = self.lists.score[self.lists.starts[matched.owner] + matched.rank - 1]
        return score


def rank_run(
    run: Run,
    truth: Sets | None,
    history: Sets | None,
    items: int,
    by: str,
    float32: bool,
    tie_break: TieBreak | None,
    gaps: bool = False,
) -> Ranking:
    """`tie_break` is called with users and items. With `gaps`, the ranks that the file states are kept as well."""
    snapshots = None
    if run.snapshot is not None:
        run, snapshots = _split_snapshots(run, run.snapshot)
    user = snapshots.owner if snapshots else np.arange(len(run))
    by_list = (lambda lists, item: tie_break(user[lists], item)) if tie_break else None
    ordered = order_lists(run, by, float32, by_list)
    lists = ordered.lists
    stated = Values(run.offsets, run.rank[sort_order(run.owner, run.rank)]) if gaps and run.rank is not None else None
    truth_rank, again = match(lists, None if snapshots else truth, items)
    repeats = user[lists.owner_of(again)], lists.item[again]
    if len(again):
        keep = np.ones(lists.size, bool)
        keep[again] = False
        lists, stated = lists.where(keep), stated and stated.where(keep)
    timeline = None
    if snapshots:
        timeline = Timeline(snapshots, lists)
        # Users without a list point at the list before theirs, or at the appended empty one.
        latest = snapshots.offsets[1:] - 1
        where = lists.offsets[latest], np.append(lists.lengths, 0)[latest] * (snapshots.lengths > 0)
        lists, stated = lists.pick(*where), stated and stated.pick(*where)
    if snapshots or len(again):
        truth_rank = match(lists, truth, items)[0]
    tied, conflicting = np.unique(user[ordered.tied]), np.unique(user[ordered.conflicting])
    return Ranking(
        lists,
        timeline,
        truth,
        history,
        items,
        truth_rank,
        tied,
        conflicting,
        repeats,
        _stated_ranks(stated) if stated else None,
    )


def _stated_ranks(stated: Values) -> Array:
    """Whole ranks that rise strictly from 1 or more: a blank, repeated or too small rank takes the next free one."""
    gap = np.fmax(np.floor(np.minimum(stated.value, MAX_K + 1)) - stated.position - 1, 0)
    return stated.position + 1 + stated.scan(np.maximum, gap).astype(np.int64)


def _split_snapshots(run: Run, snapshot: Array) -> tuple[Run, Snapshots]:
    """The run with a list per user and snapshot, and the time of each list."""
    owner = np.repeat(np.arange(len(run)), run.lengths)
    order = sort_order(owner, snapshot)
    time = snapshot[order]
    starts = np.flatnonzero(changes(owner, time))
    lists = run.gather(offsets_of(np.diff(starts, append=run.size)), order)
    return lists, Snapshots.by_owner(owner[starts], len(run), time[starts])
