"""Fast sorting, searching and indexing of flat arrays. Each routine is tested against a naive version."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metrics.kernels.threads import in_order, parallel

Array = NDArray[Any]

# Rows per block: the temporaries of a block stay in the processor's cache.
BLOCK = 1 << 17


def divide(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = 0.0) -> Array:
    """The quotient, and `otherwise` where the denominator is 0."""
    result = np.full(np.broadcast(numerator, denominator).shape, otherwise, dtype=float)
    return np.divide(numerator, denominator, out=result, where=np.not_equal(denominator, 0))


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Array, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, joined."""
    offsets = offsets_of(lengths)
    index = np.repeat(starts - offsets[:-1], lengths)
    index += np.arange(offsets[-1])
    return index


def changes(*columns: Array) -> Array:
    """True for each row that differs from the one before it in any column, and for the first."""
    new = np.ones(len(columns[0]), bool)
    np.not_equal(columns[0][1:], columns[0][:-1], out=new[1:])
    for column in columns[1:]:
        new[1:] |= column[1:] != column[:-1]
    return new


def take(values: Array, index: Array) -> Array:
    """`values[index]` in blocks and on threads, without widening all of `index` to 64 bits."""
    result = np.empty(len(index), values.dtype)

    def fill(start: int) -> None:
        values.take(index[start : start + BLOCK], out=result[start : start + BLOCK], mode="clip")

    parallel(fill, range(0, len(index), BLOCK))
    return result


def counts_of(codes: Array, count: int) -> Array:
    """`bincount` in blocks and on threads, without widening all of `codes` to 64 bits."""
    step = max(8 * BLOCK, 4 * count)
    parts = in_order(
        lambda start: np.bincount(codes[start : start + step], minlength=count), range(0, len(codes), step)
    )
    return sum(parts, np.zeros(count, np.int64))


def find(keys: Array, wanted: Array) -> Array:
    """The index of each wanted value in the sorted `keys`, or -1 if it is absent."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


def dense_rank(values: Array) -> Array:
    """0 for the smallest value, 1 for the next, and so on. NaN comes last."""
    if len(np.unique(values[:1024])) <= 64:
        # Ratings and ranks have few levels, and a search is faster than the argsort behind `return_inverse`.
        return np.searchsorted(np.unique(values), values)
    return np.unique(values, return_inverse=True)[1]


def sort_order(*keys: Array) -> Array:
    """The stable order by the first key, then the second, and so on.

    The keys and the row number are packed into one 64-bit integer, which sorts five times faster than `lexsort`.
    """
    size = len(keys[0])
    if size == 0:
        return np.zeros(0, np.int64)
    codes = [dense_rank(key) if key.dtype.kind == "f" or key.min() < 0 else key for key in keys]
    widths = [int(code.max()).bit_length() for code in codes]
    row_bits = size.bit_length()
    if sum(widths) + row_bits > 63:
        return np.lexsort(codes[::-1])
    packed = np.empty(size, np.int64)

    def pack(start: int) -> None:
        part = packed[rows := slice(start, start + BLOCK)]
        part[:] = codes[0][rows]
        for code, width in zip(codes[1:], widths[1:], strict=True):
            part <<= width
            part |= code[rows]
        part <<= row_bits
        part |= np.arange(start, start + len(part))

    parallel(pack, range(0, size, BLOCK))
    if len(codes) > 1 and size > BLOCK and (codes[0][1:] >= codes[0][:-1]).all():
        _sort_groups(packed, np.append(np.flatnonzero(changes(codes[0])), size))
    else:
        sort_in_halves(packed)
    packed &= (1 << row_bits) - 1
    return packed


def _sort_groups(values: Array, offsets: Array) -> None:
    """Sort in place values that are already grouped, such as by user, by sorting each group on its own."""

    def block(span: tuple[int, int]) -> None:
        edges = offsets[span[0] : span[1] + 1]
        values[edges[0] : edges[-1]] = sort_within(values[edges[0] : edges[-1]], np.diff(edges))

    parallel(block, spans(offsets))


def sort_in_halves(values: Array) -> None:
    """`values.sort()` on two threads. Splitting at the median takes a tenth of the time of sorting."""
    if len(values) < 2 * BLOCK:
        values.sort()
    elif not (values[1:] >= values[:-1]).all():
        values.partition(middle := len(values) // 2)
        parallel(np.ndarray.sort, [values[:middle], values[middle:]])


def sort_within(keys: Array, lengths: Array) -> Array:
    """Sort integers within consecutive groups of these lengths. `keys` may be overwritten.

    The groups are sorted as the rows of a padded matrix, in a third of the time of one long sort. If their lengths
    are too uneven for that, the whole array is sorted, so each group's keys must be below those of the next.
    """
    lengths = lengths[lengths > 0]
    width = int(lengths.max(initial=1))
    if width * len(lengths) == len(keys):
        keys.reshape(-1, width).sort()
    elif width * len(lengths) > 2 * len(keys):
        keys.sort()
    else:
        filled = np.arange(width) < lengths[:, None]
        matrix = np.full(filled.shape, np.iinfo(keys.dtype).max, keys.dtype)
        matrix[filled] = keys
        matrix.sort()
        keys = matrix[filled]
    return keys


def descending_within(values: Array, lengths: Array) -> Array:
    """Sort numbers, highest first, within consecutive groups of these lengths. None of them may be NaN."""
    width = int(lengths.max(initial=1))
    if width * len(lengths) > 3 * len(values):
        return values[sort_order(np.repeat(np.arange(len(lengths)), lengths), -values)]
    filled = np.arange(width) < lengths[:, None]
    matrix = np.full(filled.shape, np.inf)
    matrix[filled] = -values
    matrix.sort()
    return -matrix[filled]


def spans(offsets: Array, rows: int = BLOCK, most: int = BLOCK) -> list[tuple[int, int]]:
    """Gather the groups into blocks of about `rows` values and at most `most` groups, as (first, last) ranges."""
    count = len(offsets) - 1
    by_rows = np.searchsorted(offsets, np.arange(rows, offsets[-1], rows))
    edges = np.unique(np.concatenate([np.arange(0, count, most), by_rows, [count]]))
    return list(pairwise(edges.tolist()))
