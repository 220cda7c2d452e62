"""Ragged arrays: many lists stored end to end with no padding, and `offsets` to say where each begins."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from metrics.kernels.arrays import BLOCK, Array, divide, offsets_of, ranges, sort_in_halves, spans
from metrics.kernels.memo import lazy
from metrics.kernels.threads import parallel

MOST_COPIED = 50_000_000  # items of shared sets


@dataclass(eq=False)
class Ragged:
    """Consecutive groups, usually one per user. Each field of a subclass is None or has one entry per value."""

    offsets: Array

    @classmethod
    def by_owner(cls, owner: Array, count: int, *columns: Any) -> Self:
        """Build it from values that are sorted by `owner`, the number of their group."""
        return cls(offsets_of(np.bincount(owner, minlength=count)), *columns)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The groups of all parts, end to end."""
        if len(parts) == 1:
            return parts[0]
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls)[1:])
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        return cls(offsets, *(None if column[0] is None else np.concatenate(column) for column in columns))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __sizeof__(self) -> int:
        # Dask places and spills data by its size.
        return sum(getattr(column, "nbytes", 0) for column in vars(self).values())

    @property
    def size(self) -> int:
        return int(self.offsets[-1])

    @property
    def starts(self) -> Array:
        return self.offsets[:-1]

    @lazy
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @lazy
    def owner(self) -> Array:
        """The number of the group that each value is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @lazy
    def position(self) -> Array:
        """Each value's place in its group, from 0."""
        return ranges(np.zeros(len(self), np.int64), self.lengths)

    def owner_of(self, index: Array) -> Array:
        """`owner[index]` for a few values, without building `owner`."""
        return np.searchsorted(self.offsets, index, side="right") - 1

    def reduce(self, operation: np.ufunc, values: Array, empty: float) -> Array:
        # `reduceat` takes no start past the last value, and gives an empty group the next one's first value.
        result, reach = np.full(len(self), empty, float), np.searchsorted(self.offsets, self.size)
        operation.reduceat(values, self.starts[:reach], dtype=float, out=result[:reach])
        result[np.flatnonzero(self.lengths == 0)] = empty
        return result

    def sum(self, values: Array) -> Array:
        return self.reduce(np.add, values, 0.0)

    def count(self, flags: Array) -> Array:
        """How many values of each group are flagged."""
        if flags.all() or not flags.any():
            return self.lengths * flags.any()
        return self.sum(flags).astype(np.int64)

    def mean(self, values: Array) -> Array:
        """The mean of each group; NaN for an empty one."""
        return divide(self.sum(values), self.lengths, np.nan)

    def first(self, values: Array, empty: float = 0.0) -> Array:
        filled = self.lengths > 0
        result = np.full(len(self), empty, float)
        result[filled] = values[self.starts[filled]]
        return result

    def count_before(self, flags: Array) -> Array:
        """How many earlier values of the same group are flagged."""
        running = offsets_of(flags)
        return running[:-1] - np.repeat(running[self.starts], self.lengths)

    def scan(self, operation: np.ufunc, values: Array, backward: bool = False) -> Array:
        """A running sum, product or maximum within each group.

        This is a Hillis-Steele scan. Subtracting from one long running sum would lose precision beside large values.
        """
        result = values.astype(float)
        reach = self.lengths[self.owner] - 1 - self.position if backward else self.position
        step, index = 1, np.flatnonzero(reach)
        while len(index):
            result[index] = operation(result[index], result[index + step if backward else index - step])
            step *= 2
            index = index[reach[index] >= step]
        return result

    def gather(self, offsets: Array, index: Array | slice) -> Self:
        """New groups over the values at `index`."""
        return self._mapped(offsets, lambda column: column[index])

    def _mapped(self, offsets: Array, move: Callable[[Array], Array]) -> Self:
        columns = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        moved = {name: move(column) for name, column in columns.items() if column is not None}
        return replace(self, offsets=offsets, **moved)

    def where(self, keep: Array) -> Self:
        """The same groups with only the flagged values."""
        if keep.all():
            return self
        kept, short = np.flatnonzero(keep), len(keep) < 8 * len(self)  # there, counting beats a search per group
        return self.gather(offsets_of(keep).take(self.offsets) if short else np.searchsorted(kept, self.offsets), kept)

    def pick(self, starts: Array, lengths: Array) -> Self:
        return self.gather(offsets_of(lengths), ranges(starts, lengths))

    def only(self, groups: Array) -> Self:
        return self.pick(self.starts[groups], self.lengths[groups])

    def head(self, limit: Array | int | None) -> Self:
        """Each group cut after `limit` values."""
        if limit is None or (self.lengths <= limit).all():
            return self
        lengths = np.minimum(self.lengths, limit)
        if np.ptp(lengths) or np.ptp(self.lengths):
            return self.pick(self.starts, lengths)
        return self._mapped(offsets_of(lengths), lambda column: column.reshape(len(self), -1)[:, : lengths[0]].ravel())

    def spread(self, places: Array, count: int) -> Self:
        """Renumber group i to `places[i]`, out of `count`, keeping the order. -1 drops an empty group."""
        lengths = np.zeros(count, np.int64)
        lengths[places[places >= 0]] = self.lengths[places >= 0]
        return replace(self, offsets=offsets_of(lengths))

    def between(self, first: int, last: int) -> Self:
        """The groups from `first` up to, not including, `last`."""
        offsets = self.offsets[first : last + 1]
        return self.gather(offsets - offsets[0], slice(offsets[0], offsets[-1]))


@dataclass(eq=False)
class Values(Ragged):
    value: Array


@dataclass(eq=False)
class Sets(Ragged):
    """Distinct items, ascending within each group."""

    item: Array

    @classmethod
    def of(cls, owner: Array, item: Array, count: int) -> Sets:
        """Build it from (owner, item) pairs in any order, which may repeat."""
        keys = (owner.astype(np.int64) << 32) | item
        sort_in_halves(keys)
        if len(keys):
            keys = keys[np.concatenate([[True], keys[1:] != keys[:-1]])]
        return Sets.by_owner(keys >> 32, count, (keys & 0xFFFFFFFF).astype(np.int32))

    def find(self, owner: Array, item: Array) -> Array:
        """The index of each (owner, item) pair; -1 if it is absent."""
        found = np.full(len(owner), -1)

        def bisect(start: int) -> None:
            rows = slice(start, start + BLOCK // 4)
            low, end, wanted = self.offsets.take(owner[rows]), self.offsets[1:].take(owner[rows]), item[rows]
            for bit in reversed(range(int((end - low).max()).bit_length())):
                probe = np.minimum(low + (1 << bit), end)
                np.copyto(low, probe, where=self.item.take(probe - 1, mode="clip") < wanted)
            np.copyto(found[rows], low, where=(low < end) & (self.item.take(low, mode="clip") == wanted))

        parallel(bisect, range(0, len(owner) if self.size else 0, BLOCK // 4))
        return found

    def holds(self, owner: Array, item: Array) -> Array:
        return self.find(owner, item) >= 0


class SharedSets(Sets):
    """Sets of which group i is group `places[i]` of `source`. Only the part that is read is copied."""

    def __init__(self, source: Sets, places: Array) -> None:
        self.offsets, self.source, self.places = offsets_of(source.lengths[places]), source, places

    @lazy
    def item(self) -> Array:  # type: ignore[override]
        return self.source.only(self.places).item

    def between(self, first: int, last: int) -> Self:
        return type(self)(self.source, self.places[first:last])

    def only(self, groups: Array) -> Self:
        return type(self)(self.source, self.places[groups])

    def holds(self, owner: Array, item: Array) -> Array:
        return self.source.holds(self.places[owner], item)

    def _mapped(self, offsets: Array, move: Callable[[Array], Array]) -> Any:
        return Sets(offsets, move(self.item))


def shared_sets(source: Sets, places: Array) -> Sets:
    """The sets at `places`, which may repeat: a copy, unless that would take too much memory."""
    if (shared := SharedSets(source, places)).size > MOST_COPIED:
        return shared
    return Sets.joined(parallel(lambda span: source.only(places[slice(*span)]), spans(shared.offsets) or [(0, 0)]))


@dataclass(eq=False)
class Lists(Ragged):
    """Items in the order in which they are recommended."""

    item: Array
    score: Array | None

    @lazy
    def rank(self) -> Array:
        return self.position + 1
