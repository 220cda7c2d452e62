"""The test and the intervals of a preference. An outcome is 1, 0 or -1: a win, a tie or a loss."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

RESAMPLES = 10_000
BATCH = 500
FEWEST_USERS = 10  # with fewer, the running interval is unreliable and is left out


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p of so uneven a split under a fair coin."""
    from scipy.special import betainc

    fewer, more = sorted((wins, losses))
    return 1.0 if fewer == more else min(1.0, 2 * float(betainc(more, fewer + 1, 0.5)))


def preference_interval(
    net: np.ndarray, impressions: np.ndarray, alpha: float, rng: np.random.Generator
) -> tuple[float, float]:
    """The percentile interval from resampling users, given each one's wins minus losses and clicked impressions."""
    if len(net) < 2:
        return np.nan, np.nan
    # Users with the same record are interchangeable, so a resample is a count for each record.
    records, counts = np.unique(np.column_stack([net, impressions]), axis=0, return_counts=True)
    sums = np.vstack(
        [rng.multinomial(len(net), counts / len(net), size=BATCH) @ records for _ in range(RESAMPLES // BATCH)]
    )
    low, high = np.quantile(sums[:, 0] / (2 * sums[:, 1]), [alpha / 2, 1 - alpha / 2])
    return float(low), float(high)


def running_preference(outcome: np.ndarray, user: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """The preference after each outcome, and the half-width of its normal interval, clustered by user."""
    seen = np.arange(1, len(outcome) + 1)
    mean = np.cumsum(outcome) / seen
    net, count = _user_totals(outcome, user), _user_totals(np.ones(len(user)), user)

    # Σ over users of (net − mean·count)², kept up to date from what each outcome adds to its user's terms.
    net_squared = np.cumsum(net**2 - (net - outcome) ** 2)
    cross = np.cumsum(net * count - (net - outcome) * (count - 1))
    count_squared = np.cumsum(2 * count - 1)
    spread = np.sqrt(np.maximum(net_squared - 2 * mean * cross + mean**2 * count_squared, 0))
    margin = NormalDist().inv_cdf(1 - alpha / 2) * spread / (2 * seen)
    return mean / 2, np.where(np.cumsum(count == 1) >= FEWEST_USERS, margin, np.nan)


def _user_totals(values: np.ndarray, user: np.ndarray) -> np.ndarray:
    """For each row, the sum of its user's values up to and including it."""
    order = np.argsort(user, kind="stable")
    running = np.cumsum(values[order], dtype=np.float64)
    start = np.searchsorted(user[order], user[order])
    totals = np.empty(len(values))
    totals[order] = running - (running - values[order])[start]
    return totals
