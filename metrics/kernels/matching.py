"""Finding given items in ranked lists, and items that a list repeats."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import BLOCK, Array, changes, find, offsets_of, ranges, spans
from metrics.kernels.ragged import Lists, Sets
from metrics.kernels.threads import parallel

CELLS_PER_SLOT = 12  # at least; with fewer, more items collide


class ListIndex:
    """A small hash table for each list of one block. An item's cell follows from its low bits, and holds its rank.

    The few items that find their cell taken are kept in a sorted array. `repeats` are the slots whose item stands
    earlier in the same list.
    """

    def __init__(self, lists: Lists, items: int) -> None:
        # Where most lists are empty, the others are numbered anew.
        filled = np.flatnonzero(lists.lengths)
        self._filled = filled if 2 * len(filled) < len(lists) else None
        self._lists = lists = (
            lists if self._filled is None else Lists(offsets_of(lists.lengths[filled]), lists.item, None)
        )
        cells = min(CELLS_PER_SLOT * lists.size // max(len(lists), 1), items)
        self._bits = max(cells - 1, 1).bit_length()
        dtype = np.min_scalar_type(int(lists.lengths.max(initial=0)))
        # Both terms may wrap around in so small a type, and their difference is still right.
        rank = np.arange(1, lists.size + 1, dtype=np.uint32).astype(dtype)
        rank -= np.repeat(lists.starts.astype(dtype), lists.lengths)
        cell, self._table = self._cells(lists), np.zeros(len(lists) << self._bits, dtype)
        self._table[cell[::-1]] = rank[::-1]  # the last write wins, and so the best rank
        lost = np.flatnonzero(self._table.take(cell) != rank)
        keys = (cell[lost] >> self._bits << 32) | lists.item[lost]
        order = np.argsort(keys, kind="stable")
        lost, self._lost_keys = lost[order], keys[order]
        self._lost_ranks = rank[lost]
        winner = lost - self._lost_ranks + self._table[cell[lost]]
        self.repeats = np.sort(lost[(lists.item[winner] == lists.item[lost]) | ~changes(self._lost_keys)])

    def _cells(self, rows: Lists | Sets) -> Array:
        cell = np.repeat(np.arange(len(rows)) << self._bits, rows.lengths)
        cell += rows.item & ((1 << self._bits) - 1)
        return cell

    def find(self, sets: Sets | Lists) -> tuple[Array, Array, Array]:
        """The indices of those items of `sets` that are in their group's list, with that group and their rank."""
        if self._filled is None:
            return self._find(sets)
        lengths = sets.lengths[self._filled]
        rows = ranges(sets.starts[self._filled], lengths)
        row, owner, rank = self._find(Sets(offsets_of(lengths), sets.item[rows]))
        return rows[row], self._filled[owner], rank

    def _find(self, sets: Sets | Lists) -> tuple[Array, Array, Array]:
        cell = self._cells(sets)
        held = self._table.take(cell)
        row = np.flatnonzero(held != 0)
        owner, rank, item = cell.take(row) >> self._bits, held.take(row), sets.item.take(row)
        other = np.flatnonzero(self._lists.item.take((self._lists.starts - 1).take(owner) + rank) != item)
        rank[other] = np.append(self._lost_ranks, 0)[find(self._lost_keys, (owner[other] << 32) | item[other])]
        kept = np.flatnonzero(rank != 0)
        return row.take(kept), owner.take(kept), rank.take(kept)


def blocks_of(*tables: Lists | Sets | None) -> list[tuple[int, int]]:
    """Ranges of groups whose rows in all the tables make a block."""
    return spans(sum(table.offsets for table in tables if table is not None), 2 * BLOCK)  # type: ignore[arg-type]


def match(lists: Lists, sets: Sets | Lists | None, items: int) -> tuple[Array, Array]:
    """The rank of each item of `sets` in its group's list (0 if absent), and the indices of repeats in `lists`.

    `items` is the number of item codes.
    """
    ranks = np.zeros(sets.size if sets else 0, np.int32)

    def block(span: tuple[int, int]) -> Array:
        index = ListIndex(lists.between(*span), items)
        if sets is not None:
            row, _, rank = index.find(sets.between(*span))
            ranks[sets.offsets[span[0]] + row] = rank
        return lists.offsets[span[0]] + index.repeats

    return ranks, np.concatenate([np.zeros(0, np.int64), *parallel(block, blocks_of(lists, sets))])


def contained(sets: Sets, others: Sets, items: int) -> Array:
    """Whether each item of `sets` is in the same group of `others`."""
    flags = np.zeros(sets.size, bool)

    def block(span: tuple[int, int]) -> None:
        own = sets.between(*span)
        _, owner, rank = ListIndex(Lists(own.offsets, own.item, None), items).find(others.between(*span))
        flags[sets.offsets[span[0] + owner] + rank - 1] = True

    parallel(block, blocks_of(sets, others))
    return flags


def holds(lists: Lists, sets: Sets, items: int) -> Array:
    """Flags the slots whose item is in their user's set. `items` is the number of item codes."""
    rank, flags = match(lists, sets, items)[0], np.zeros(lists.size, bool)
    rows = np.flatnonzero(rank)
    flags[lists.starts[sets.owner_of(rows)] + rank[rows] - 1] = True
    return flags
