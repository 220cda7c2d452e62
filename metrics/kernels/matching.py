"""The join of lists to sets of items, which also finds items that are listed twice."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import BLOCK, Array, sort_within, spans
from metrics.kernels.ragged import Lists, Sets
from metrics.kernels.threads import parallel


def match(lists: Lists, sets: Sets | None, items: int) -> tuple[Array, Array]:
    """The rank of each item of `sets` in its segment's list (0 if absent), and the slots that repeat an item.

    One sort of packed (list, item, position) keys serves both.
    """
    ranks = np.zeros(sets.size if sets else 0, np.int32)
    position_bits = max(int(lists.lengths.max(initial=0)) - 1, 0).bit_length()
    item_bits = items.bit_length()
    # Keys of 32 bits sort twice as fast, if they leave room for enough lists to fill a block.
    room = 32 - item_bits - position_bits
    narrow = room > 0 and lists.size << room >= len(lists) * BLOCK // 4
    kind, list_bits = (np.uint32, room) if narrow else (np.int64, room + 31)

    def block(span: tuple[int, int]) -> Array:
        first, last = span
        part = lists.between(first, last)
        if not part.size:
            return np.zeros(0, np.int64)
        prefix = np.arange(last - first) << item_bits
        keys = np.repeat(((prefix << position_bits) - part.starts).astype(kind), part.lengths)
        keys += np.arange(part.size, dtype=kind)
        keys += np.left_shift(part.item.astype(kind), position_bits)
        keys = sort_within(keys, part.lengths)
        pairs = keys >> position_bits
        low_bits = (1 << position_bits) - 1
        if sets is not None:
            sought = sets.between(first, last)
            wanted = (np.repeat(prefix, sought.lengths) + sought.item).astype(kind)
            at = np.minimum(np.searchsorted(pairs, wanted), part.size - 1)
            ranks[sets.offsets[first] : sets.offsets[last]] = ((keys[at] & low_bits) + 1) * (pairs[at] == wanted)
        again = np.flatnonzero(pairs[1:] == pairs[:-1]) + 1
        return lists.offsets[first + (pairs[again] >> item_bits).astype(np.int64)] + (keys[again] & low_bits)

    repeats = parallel(block, spans(lists.offsets, most=min(BLOCK, 1 << list_bits)))
    return ranks, np.sort(np.concatenate([np.zeros(0, np.int64), *repeats]))
