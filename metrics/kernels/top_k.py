"""The largest entries in each row of a matrix product, without ever holding the whole product."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from metrics.kernels.arrays import Array
from metrics.kernels.threads import in_order

BLOCK_CELLS = 2**23  # of the product, for each thread
FEWEST_ROWS = 16  # in a block; with fewer, the product is slow


def top_products(left: Array, right: Array, k: int, exclude: Any, done: Callable[[float], None]) -> tuple[Array, Array]:
    """For each row of `left @ right.T`, the columns of its k largest entries and their values, largest first.

    `exclude` is None or a CSR matrix, whose stored entries count as minus infinity. `done` is told the share of the
    rows that is finished. k must not exceed the rows of `right`.
    """
    from threadpoolctl import threadpool_limits

    # This size balances the two partitions of `_largest`. The columns are padded to whole groups.
    size = max(math.isqrt(len(right) // (2 * k)), 1)
    padded = np.pad(right, ((0, -len(right) % size), (0, 0)))
    step = max(BLOCK_CELLS // len(padded), FEWEST_ROWS)
    columns, values = np.empty((len(left), k), np.int64), np.empty((len(left), k), np.result_type(left, right))

    def rank(first: int) -> int:
        rows = slice(first, first + step)
        block = left[rows] @ padded.T
        block[:, len(right) :] = -np.inf
        if exclude is not None:
            block[exclude[rows].nonzero()] = -np.inf
        columns[rows], values[rows] = _largest(block, k, size)
        return first + len(block)

    # Whole blocks run side by side, so the product's own threads would only get in their way.
    with threadpool_limits(1, "blas"):
        for finished in in_order(rank, range(0, len(left), step)):
            done(finished / len(left))
    return columns, values


def _largest(block: Array, k: int, size: int) -> tuple[Array, Array]:
    """Deal the columns into groups of `size`. The k largest entries lie in the k groups with the largest maxima.

    Taking maxima is much faster than partitioning, which is then left with few entries.
    """
    rows, groups = len(block), block.shape[1] // size
    best = np.argpartition(block.reshape(rows, size, groups).max(axis=1), -k)[:, -k:]
    columns = (best[:, None, :] + groups * np.arange(size)[:, None]).reshape(rows, -1)
    values = block.take(columns + block.shape[1] * np.arange(rows)[:, None])
    kept = np.argpartition(values, -k)[:, -k:]
    columns, values = np.take_along_axis(columns, kept, 1), np.take_along_axis(values, kept, 1)
    order = np.lexsort((columns, -values))
    return np.take_along_axis(columns, order, 1), np.take_along_axis(values, order, 1)
