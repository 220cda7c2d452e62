"""What the viewers watch, rate and browse: a year of history, then seven fortnights that are held out."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from scipy import sparse

from demo_data._generator.viewers import VIEWERS, Taste, Viewers
from metrics.baselines.lists import best_columns

HOUR, DAY = 3600, 86_400
FORTNIGHT = 14 * DAY
SPLIT_TIME = int(datetime(2025, 1, 6, tzinfo=UTC).timestamp())
SNAPSHOTS = SPLIT_TIME + FORTNIGHT * np.arange(7)
CHANGED_AT = int(SNAPSHOTS[2])
LIKED = 4  # stars


@dataclass(frozen=True, eq=False)
class Viewing:
    """Rows whose users and items are codes from 0. `browsing[n]` holds the pages opened in fortnight n."""

    history: pd.DataFrame
    truth: pd.DataFrame
    known: pd.DataFrame
    browsing: list[sparse.csr_array]


def make_viewing(viewers: Viewers, rng: np.random.Generator) -> Viewing:
    """Browsing is drawn from the tastes, independently of the truth, so systems can learn from it with no leak."""
    appeal = viewers.before.appeal
    watched = np.zeros(appeal.shape, dtype=bool)
    counts = np.where(viewers.cold, 0, 3 + rng.poisson(28 * viewers.activity))
    history = _watch(viewers.before, counts, watched, SPLIT_TIME - 365 * DAY, 365, rng)
    in_history = watched.copy()

    user, item = _pick(appeal, rng.poisson(8, VIEWERS), in_history, rng)
    known = pd.DataFrame({"user": user, "item": item}).sort_values(["user", "item"])

    fortnights, browsing = [], []
    for start in SNAPSHOTS.tolist():
        taste = viewers.after if start >= CHANGED_AT else viewers.before
        fortnights.append(_watch(taste, 1 + rng.poisson(1.3 * viewers.activity), watched, start, 14, rng))
        pages = rng.poisson(np.where(viewers.cold, 0.4, 5.0))
        user, item = _pick(taste.appeal, pages, in_history, rng)
        browsing.append(sparse.csr_array((np.ones(len(user)), (user, item)), shape=appeal.shape))

    truth = pd.concat(fortnights).sort_values(["user", "time", "item"], ignore_index=True)
    # Everyone likes their best film, so that every user counts in every ranking metric.
    best = truth.groupby("user")["rating"].idxmax()
    truth.loc[best, "rating"] = np.maximum(truth.loc[best, "rating"], LIKED)
    return Viewing(history.sort_values(["user", "time", "item"], ignore_index=True), truth, known, browsing)


def _pick(
    appeal: np.ndarray, counts: np.ndarray, excluded: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw each viewer's count of films without replacement, with odds exp(appeal)."""
    drawn = best_columns(np.where(excluded, -np.inf, appeal + rng.gumbel(size=appeal.shape)), counts.max())
    user, place = np.nonzero(np.arange(drawn.shape[1]) < counts[:, None])
    return user, drawn[user, place]


def _watch(
    taste: Taste, counts: np.ndarray, watched: np.ndarray, start: int, days: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Rate new films on the evenings of a period, and mark them in `watched`."""
    user, item = _pick(taste.appeal, counts, watched, rng)
    watched[user, item] = True
    rating = np.clip(np.rint(taste.stars[user, item] + rng.normal(0, 0.6, len(user))), 1, 5).astype(int)
    time = start + DAY * rng.integers(days, size=len(user)) + HOUR * rng.integers(18, 24, size=len(user))
    return pd.DataFrame({"user": user, "item": item, "rating": rating, "time": time})
