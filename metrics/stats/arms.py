"""The difference between two arms of an A/B test, with the user as the unit."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio, present
from metrics.stats.replicates import linearised


class ArmGap(NamedTuple):
    estimate: float
    base: float
    tests: list[tuple[float, float]]  # a standard error and its degrees of freedom; none if an arm has only one user


def arm_gap(ours: Mean | Ratio, theirs: Mean | Ratio) -> ArmGap:
    """Compare two arms by Student's test and by Welch's. A quotient of sums is made linear by the delta method.

    Neither holds alone. Student's is too bold if the small arm varies more. Welch's is too bold with heavy tails: a
    small arm seldom holds a large order, so that its variance is too low just when its mean is.
    Users who are in both arms bring their covariance; if all are, both are the paired t-test.
    """
    flags: list[Array] = [present(ours), present(theirs)]
    with np.errstate(all="ignore"):
        rows = [linearised(*pair) for pair in zip((ours, theirs), flags, strict=True)]
        score, base = (row[0] for row in rows)
        (a, b), (n, m) = (row[1:] for row in rows), (int(own.sum()) for own in flags)
        if min(n, m) < 2 or not math.isfinite(a @ a + b @ b):
            return ArmGap(float(score - base), float(base), [])
        shared = int((flags[0] & flags[1]).sum())
        df, covariance = n + m - shared - (1 if shared else 2), (a @ b) * (n + m) / (n + m - 2)
        pooled = (n * n * (a @ a) + m * m * (b @ b)) / (n + m - 2) * (1 / n + 1 / m)
        own, other = (a @ a) * n / (n - 1), (b @ b) * m / (m - 1)
        share = own / (own + other) if own else 0.0
        variances = (pooled, df), (own + other, min(df, 1 / (share**2 / (n - 1) + (1 - share) ** 2 / (m - 1))))
    tests = [(math.sqrt(max(variance - 2 * covariance, 0)), df) for variance, df in variances]
    return ArmGap(float(score - base), float(base), tests)
