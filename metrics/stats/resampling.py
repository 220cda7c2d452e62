"""Resampling users by matrix products, a block of resamples at a time."""

from __future__ import annotations

import numpy as np
from threadpoolctl import threadpool_limits

from metrics.kernels.arrays import Array
from metrics.kernels.threads import MAX_THREADS, parallel

RESAMPLES = 10_000
BLOCK_CELLS = 1 << 24
TILE_ROWS, TILE_USERS = 128, 4096  # coins that are multiplied at once, within the processor's cache
# From this many users up, the double-or-nothing bootstrap replaces drawing with replacement.
# Its weights, 0 or 2, have the same mean and variance, and cost one random bit each.
MANY_USERS = 2_000


def _sums_by_coins(values: Array, rng: np.random.Generator) -> Array:
    """A resamples × columns array: the column sums of the users for whom a coin falls heads."""
    users, blocks = len(values), _blocks(len(values))

    def tile(coins: Array, first: int) -> Array:
        part = values[first : first + TILE_USERS]
        heads = np.unpackbits(coins[:, first // 8 : (first + TILE_USERS) // 8], axis=1, count=len(part))
        return heads.astype(np.float32) @ part

    def rows(coins: Array) -> Array:
        return np.sum([tile(coins, first) for first in range(0, users, TILE_USERS)], axis=0, dtype=float)

    sums, step = [], -(-MAX_THREADS * TILE_ROWS // blocks[0])
    with threadpool_limits(1, "blas"):
        for start in range(0, len(blocks), step):
            drawn = [rng.integers(0, 256, (n, (users + 7) // 8), dtype=np.uint8) for n in blocks[start : start + step]]
            coins = np.concatenate(drawn)
            sums += parallel(rows, np.array_split(coins, -(-len(coins) // TILE_ROWS)))
    return np.concatenate(sums)


def _blocks(users: int) -> list[int]:
    rows = max(1, BLOCK_CELLS // users)
    return [min(rows, RESAMPLES - start) for start in range(0, RESAMPLES, rows)]


def _scaled(columns: Array) -> tuple[Array, Array]:
    """Columns within ±1, which 32-bit floats multiply twice as fast, and their scales."""
    scale = np.abs(columns).max(axis=0)
    scale[scale == 0] = 1
    return (columns / scale).astype(np.float32), scale


def sign_flip_p(differences: Array, seed: int) -> Array:
    """Per column of a users × comparisons array, the two-sided p of the paired randomisation test.

    It is exact where there are fewer ways to flip the signs than resamples.
    """
    users = len(differences)
    values, _ = _scaled(differences)
    total = values.sum(axis=0, dtype=float)
    # A flip that ties with the observed sum must count, whatever the rounding.
    least = np.abs(total) - 1e-6 * np.abs(values).sum(axis=0, dtype=float)
    if users < RESAMPLES.bit_length():
        flips = (np.arange(2**users)[:, None] >> np.arange(users)) & 1
        return (np.abs(2 * (flips @ values) - total) >= least).mean(axis=0)
    reached = (np.abs(2 * _sums_by_coins(values, np.random.default_rng(seed)) - total) >= least).sum(axis=0)
    return np.asarray(reached + 1) / (RESAMPLES + 1)


def resampled_sums(columns: Array, seed: int) -> Array:
    """A resamples × columns array: the column sums of a users × columns array under the bootstrap."""
    users, rng = len(columns), np.random.default_rng(seed)
    if users < MANY_USERS:
        draws = (
            (rng.integers(0, users, (n, users)) + users * np.arange(n)[:, None]).ravel() for n in _blocks(8 * users)
        )
        return np.concatenate([np.bincount(d, minlength=len(d)).reshape(-1, users) @ columns for d in draws])
    mean = columns.mean(axis=0)
    values, scale = _scaled(np.column_stack([columns - mean, np.ones(users)]))
    sums = _sums_by_coins(values, rng) * scale
    # The last column counts the users drawn, and so scales each resample to the true number.
    return users * (mean + sums[:, :-1] / sums[:, -1:])
