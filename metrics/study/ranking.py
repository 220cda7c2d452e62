"""A run in order, without repeats and joined to the truth: the work that all cut-offs and metrics share."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from xxhash import xxh3_128

from metrics.kernels.arrays import Array, changes, offsets_of, sort_order, take
from metrics.kernels.matching import ListIndex, blocks_of
from metrics.kernels.memo import lazy
from metrics.kernels.ragged import Lists, Ragged, Sets, Values
from metrics.kernels.threads import parallel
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
class Joined:
    """Where the rows of the truth and the history stand in the lists. No cut-off or threshold changes it."""

    truth_rank: Array  # per truth row; 0 if it is not listed
    found: Values  # per user, the listed truth rows in order of rank, each counted from the user's first row
    seen: Values  # per user, the ranks that hold an item of their history, ascending

    def between(self, first: int, last: int, truth: Sets | None) -> Joined:
        rows = slice(truth.offsets[first], truth.offsets[last]) if truth else slice(0)
        return Joined(self.truth_rank[rows], self.found.between(first, last), self.seen.between(first, last))

    def spread(self, places: Array, count: int) -> Joined:
        return Joined(self.truth_rank, self.found.spread(places, count), self.seen.spread(places, count))


def join(lists: Lists, truth: Sets | None, history: Sets | None, items: int) -> tuple[Joined, Array]:
    """Find the truth and the history in the lists, and the slots whose item stands earlier in the same list."""
    truth_rank = np.zeros(truth.size if truth else 0, np.int32)

    def block(span: tuple[int, int]) -> tuple[Values, Values, Array]:
        (first, last), index = span, ListIndex(lists.between(*span), items)
        found = seen = Values(np.zeros(last - first + 1, np.int64), np.zeros(0, np.uint8))
        if truth is not None:
            row, owner, rank = index.find(own := truth.between(first, last))
            truth_rank[truth.offsets[first] :][row] = rank
            place = (row - own.starts.take(owner)).astype(np.min_scalar_type(int(own.lengths.max(initial=0))))
            found = Values.by_owner(owner, last - first, place.take(sort_order(owner, rank)))
        if history is not None:
            _, owner, rank = index.find(history.between(first, last))
            seen = Values.by_owner(owner, last - first, rank.take(sort_order(owner, rank)))
        return found, seen, lists.offsets[first] + index.repeats

    found, seen, repeats = zip(*parallel(block, blocks_of(lists, truth, history) or [(0, 0)]), strict=True)
    return Joined(truth_rank, Values.joined(found), Values.joined(seen)), np.concatenate(repeats)


@dataclass(eq=False)
class Ranking:
    lists: Lists  # each user's latest
    timeline: Timeline | None
    truth: Sets | None
    joined: Joined
    tied_users: Array
    conflicting_users: Array
    repeats: tuple[Array, Array]  # the users and items of the dropped rows
    stated_rank: Array | None  # per slot, if gaps between the file's ranks are kept

    borrowed = ("truth",)

    @property
    def truth_rank(self) -> Array:
        return self.joined.truth_rank

    def between(self, first: int, last: int, truth: Sets | None) -> Ranking:
        """The ranking of these users alone, whose truth is `truth`."""
        timeline = self.timeline and Timeline(
            self.timeline.snapshots.between(first, last),
            self.timeline.lists.between(*self.timeline.snapshots.offsets[[first, last]]),
        )
        tied, conflicting, repeats = (
            slice(*np.searchsorted(users, [first, last]))
            for users in (self.tied_users, self.conflicting_users, self.repeats[0])
        )
        return Ranking(
            self.lists.between(first, last),
            timeline,
            truth,
            self.joined.between(first, last, self.truth),
            self.tied_users[tied] - first,
            self.conflicting_users[conflicting] - first,
            (self.repeats[0][repeats] - first, self.repeats[1][repeats]),
            None if self.stated_rank is None else self.stated_rank[slice(*self.lists.offsets[[first, last]])],
        )

    def recoded(self, users: Array, items: Array, truth: Sets | None, user_count: int) -> Ranking:
        """The same ranking in a study with more or fewer ids, so that it need not be sorted and joined again.

        `users` and `items` map old codes to new ones.
        """
        timeline = self.timeline and Timeline(
            self.timeline.snapshots.spread(users, user_count),
            replace(self.timeline.lists, item=take(items, self.timeline.lists.item)),
        )
        lists = replace(self.lists.spread(users, user_count), item=take(items, self.lists.item))
        flagged = users[self.tied_users], users[self.conflicting_users]
        repeats = users[self.repeats[0]], items[self.repeats[1]]
        return Ranking(
            lists, timeline, truth, self.joined.spread(users, user_count), *flagged, repeats, self.stated_rank
        )

    def with_first(self, rows: Array) -> Ranking:
        """As if each list began with its user's part of `rows`, which are the listed truth rows in another order."""
        assert self.truth is not None
        found, rank = self.joined.found, np.zeros_like(self.truth_rank)
        rank[rows] = found.position + 1
        found = Values(found.offsets, rows - self.truth.starts[found.owner])
        return replace(self, joined=replace(self.joined, truth_rank=rank, found=found))

    @lazy
    def longest(self) -> int:
        return int(self.lists.lengths.max(initial=0))

    @lazy
    def matched(self) -> MatchedTruth:
        return self.match()

    def match(self) -> MatchedTruth:
        assert self.truth is not None
        found = self.joined.found
        row = np.repeat(self.truth.starts, found.lengths) + found.value
        return MatchedTruth(found.offsets, self.truth_rank.take(row).astype(np.int64), row)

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
        state = xxh3_128(np.ascontiguousarray(self.lists.offsets, np.int64).data)
        state.update(np.ascontiguousarray(self.lists.item, np.int32).data)
        return state.digest()

    @lazy
    def seen_slots(self) -> Array:
        """The slots of `lists` that hold an item of the user's history, ascending."""
        seen = self.joined.seen
        return np.repeat(self.lists.starts - 1, seen.lengths) + seen.value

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
    """Order a run's lists, drop their repeats, and join them to the truth and the history.

    `tie_break` is called with users and items. With `gaps`, the ranks that the file states are kept as well.
    """
    snapshots = None
    if run.snapshot is not None:
        run, snapshots = _split_snapshots(run, run.snapshot)
    user = snapshots.owner if snapshots else np.arange(len(run))
    by_list = (lambda lists, item: tie_break(user[lists], item)) if tie_break else None
    ordered = order_lists(run, by, float32, by_list)
    lists = ordered.lists
    stated = Values(run.offsets, run.rank[sort_order(run.owner, run.rank)]) if gaps and run.rank is not None else None
    joined, again = join(lists, *((None, None) if snapshots else (truth, history)), items)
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
        joined = join(lists, truth, history, items)[0]
    tied, conflicting = (np.flatnonzero(np.bincount(user[some])) for some in (ordered.tied, ordered.conflicting))
    return Ranking(
        lists, timeline, truth, joined, tied, conflicting, repeats, _stated_ranks(stated) if stated else None
    )


def _stated_ranks(stated: Values) -> Array:
    """Whole ranks that rise strictly from 1 or more: a blank, repeated or too small rank takes the next free one."""
    gap = np.fmax(np.floor(np.minimum(stated.value, MAX_K + 1.0)) - stated.position - 1, 0)
    return stated.position + 1 + stated.scan(np.maximum, gap).astype(np.int64)


def _split_snapshots(run: Run, snapshot: Array) -> tuple[Run, Snapshots]:
    """The run with a list per user and snapshot, and the time of each list."""
    owner = np.repeat(np.arange(len(run)), run.lengths)
    order = sort_order(owner, snapshot)
    time = snapshot[order]
    starts = np.flatnonzero(changes(owner, time))
    lists = run.gather(offsets_of(np.diff(starts, append=run.size)), order)
    return lists, Snapshots.by_owner(owner[starts], len(run), time[starts])
