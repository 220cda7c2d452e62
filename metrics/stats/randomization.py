"""The paired randomisation test: signs flipped by matrix products, a block of resamples at a time."""

from __future__ import annotations

import math

import numpy as np
from threadpoolctl import threadpool_limits

from metrics.kernels.arrays import Array, divide
from metrics.kernels.threads import MAX_THREADS, parallel

RESAMPLES = 10_000
BLOCK_CELLS = 1 << 24
TILE_ROWS, TILE_USERS = 128, 4096  # coins that are multiplied at once, within the processor's cache
FEWEST_REACHED = 10  # flips; fewer are too few to estimate p from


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


def sign_flip_p(differences: Array, seed: int) -> Array:
    """Per column of a users × comparisons array, the two-sided p of the paired randomisation test.

    It is exact where there are fewer ways to flip the signs than resamples. A p that is too small for the resamples
    to measure comes from `_tail_p`, so that it has no floor for a correction to raise.
    """
    users, scale = len(differences), np.abs(differences).max(axis=0)
    values = divide(differences, scale).astype(np.float32)  # which multiplies twice as fast
    total = values.sum(axis=0, dtype=float)
    # A flip that ties with the observed sum must count, whatever the rounding.
    least = np.abs(total) - 1e-6 * np.abs(values).sum(axis=0, dtype=float)
    if users < RESAMPLES.bit_length():
        flips = (np.arange(2**users)[:, None] >> np.arange(users)) & 1
        return (np.abs(2 * (flips @ values) - total) >= least).mean(axis=0)
    reached = (np.abs(2 * _sums_by_coins(values, np.random.default_rng(seed)) - total) >= least).sum(axis=0)
    p = np.asarray(reached + 1) / (RESAMPLES + 1)
    for column in np.flatnonzero(reached < FEWEST_REACHED):
        p[column] = _tail_p(differences[:, column] / scale[column])
    return p


def _tail_p(differences: Array) -> float:
    """The saddlepoint approximation of the chance that random signs give so large a sum (Robinson 1982)."""
    from scipy.special import erfcx

    sizes = np.abs(differences[differences != 0])
    # The least flip moves the sum by twice the least size. Half of that is the correction for continuity.
    target, tilt = abs(differences.sum()) - sizes.min(), 0.0
    for _ in range(100):  # Newton's method finds the tilt of the coins at which the target is the expected sum
        leaning = np.tanh(tilt * sizes)
        short, variance = target - sizes @ leaning, sizes**2 @ (1 - leaning**2)
        if short <= 1e-9 * target:
            break
        tilt += short / variance
    chernoff = math.exp((np.logaddexp(tilt * sizes, -tilt * sizes) - math.log(2)).sum() - tilt * target)
    return max(chernoff * float(erfcx(tilt * math.sqrt(variance / 2))), 2.0 ** (1 - len(sizes)))
