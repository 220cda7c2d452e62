"""The difference between two arms of an A/B test, with the user as the unit."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio
from metrics.stats.replicates import linearised, present


class ArmGap(NamedTuple):
    estimate: float
    base: float
    error: float  # NaN if an arm has fewer than two users
    df: int


def arm_gap(ours: Mean | Ratio, theirs: Mean | Ratio) -> ArmGap:
    """Student's two-sample comparison. A quotient of sums is made linear by the delta method.

    The variance is pooled. With heavy-tailed revenue a small arm seldom holds a large order, so that its own variance
    is too low just when its mean is. Welch's test and the bootstrap then give far too many false alarms.
    Users who are in both arms bring their covariance; if all are, this is the paired t-test.
    """
    flags: list[Array] = [present(ours), present(theirs)]
    with np.errstate(all="ignore"):
        rows = [linearised(*pair) for pair in zip((ours, theirs), flags, strict=True)]
        score, base = (row[0] for row in rows)
        (a, b), (n, m) = (row[1:] for row in rows), (int(own.sum()) for own in flags)
        if min(n, m) < 2:
            return ArmGap(float(score - base), float(base), math.nan, 0)
        shared = int((flags[0] & flags[1]).sum())
        pooled = (n * n * (a @ a) + m * m * (b @ b)) / (n + m - 2)
        variance = pooled * (1 / n + 1 / m) - 2 * (a @ b) * (n + m) / (n + m - 2)
    return ArmGap(float(score - base), float(base), math.sqrt(max(variance, 0)), n + m - shared - (1 if shared else 2))
