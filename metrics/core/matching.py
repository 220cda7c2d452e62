"""The join of lists to sets of items, which also finds items that are listed twice."""

from __future__ import annotations

import numpy as np

from metrics.core.arrays import BLOCK, Array, spans
from metrics.core.ragged import Lists, Sets
from metrics.core.threads import parallel


def match(lists: Lists, sets: Sets | None, items: int) -> tuple[Array, Array]:
    """The rank of each item of `sets` in its segment's list (0 if absent), and the slots that repeat an item.

    One sort of packed (list, item, position) keys serves both.
    """
    ranks = np.zeros(sets.size if sets else 0, np.int32)
    position_bits = int(lists.lengths.max(initial=0)).bit_length()
    item_bits = items.bit_length()

    def block(span: tuple[int, int]) -> Array:
        first, last = span
        part = lists.between(first, last)
        if not part.size:
            return np.zeros(0, np.int64)
        prefix = np.arange(last - first) << item_bits
        keys = np.repeat((prefix << position_bits) - part.starts, part.lengths)
        keys += np.arange(part.size)
        keys += np.left_shift(part.item, position_bits, dtype=np.int64)
        keys.sort()
        pairs = keys >> position_bits
        low_bits = (1 << position_bits) - 1
        if sets is not None:
            sought = sets.between(first, last)
            wanted = np.repeat(prefix, sought.lengths) + sought.item
            at = np.minimum(np.searchsorted(pairs, wanted), part.size - 1)
            ranks[sets.offsets[first] : sets.offsets[last]] = ((keys[at] & low_bits) + 1) * (pairs[at] == wanted)
        again = np.flatnonzero(pairs[1:] == pairs[:-1]) + 1
        return lists.offsets[first + (pairs[again] >> item_bits)] + (keys[again] & low_bits)

    most = min(BLOCK, 1 << (63 - item_bits - position_bits))
    repeats = parallel(block, spans(lists.offsets, most=most))
    return ranks, np.sort(np.concatenate([np.zeros(0, np.int64), *repeats]))
