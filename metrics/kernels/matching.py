"""Finding given items in ranked lists, and items that a list repeats."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import BLOCK, Array, sort_within, spans
from metrics.kernels.ragged import Lists, Sets
from metrics.kernels.threads import parallel


def match(lists: Lists, sets: Sets | None, items: int) -> tuple[Array, Array]:
    """The rank of each item of `sets` in its segment's list (0 if absent), and the indices of repeats in `lists`.

    Both come from one sort of integers that pack (list, item, position). `items` is the number of item codes.
    """
    ranks = np.zeros(sets.size if sets else 0, np.int32)
    position_bits = max(int(lists.lengths.max(initial=0)) - 1, 0).bit_length()
    item_bits = items.bit_length()
    # Keys of 32 bits sort twice as fast, if they have bits left for enough lists to fill a block.
    spare_bits = 32 - item_bits - position_bits
    narrow = spare_bits > 0 and lists.size << spare_bits >= len(lists) * BLOCK // 4
    dtype, list_bits = (np.uint32, spare_bits) if narrow else (np.int64, spare_bits + 31)

    def block(span: tuple[int, int]) -> Array:
        first, last = span
        part = lists.between(first, last)
        if not part.size:
            return np.zeros(0, np.int64)
        prefix = np.arange(last - first) << item_bits
        keys = np.repeat(((prefix << position_bits) - part.starts).astype(dtype), part.lengths)
        keys += np.arange(part.size, dtype=dtype)
        keys += np.left_shift(part.item.astype(dtype), position_bits)
        keys = sort_within(keys, part.lengths)
        pairs = keys >> position_bits
        low_bits = (1 << position_bits) - 1
        if sets is not None:
            sought = sets.between(first, last)
            wanted = (np.repeat(prefix, sought.lengths) + sought.item).astype(dtype)
            at = np.minimum(np.searchsorted(pairs, wanted), part.size - 1)
            ranks[sets.offsets[first] : sets.offsets[last]] = ((keys[at] & low_bits) + 1) * (pairs[at] == wanted)
        repeated = np.flatnonzero(pairs[1:] == pairs[:-1]) + 1
        return lists.offsets[first + (pairs[repeated] >> item_bits).astype(np.int64)] + (keys[repeated] & low_bits)

    repeats = parallel(block, spans(lists.offsets, most=min(BLOCK, 1 << list_bits)))
    return ranks, np.sort(np.concatenate([np.zeros(0, np.int64), *repeats]))
