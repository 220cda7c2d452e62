"""Estimate the persistence of rank-biased precision from where in their lists users click."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from metrics.errors import Unavailable
from metrics.inputs.table import Table
from metrics.interleaving.log import dense_codes
from metrics.lacks import lack_of

if TYPE_CHECKING:
    import pandas as pd

LOWEST = 1e-6


@dataclass(frozen=True, eq=False)
class Persistence:
    """An estimate of `p` for `rbp(p=...)`. Its standard error is clustered by user, and None for a single user.

    `rates` has the columns position, impressions, clicks, rate and fitted.
    """

    p: float
    standard_error: float | None
    clicks: int
    impressions: int
    rates: pd.DataFrame


def estimate_persistence(events: Table, system: str | None = None) -> Persistence:
    """Fit click rate = c·p^position to the events of one system, or of all. Raises `Unavailable` if it cannot.

    Better items at the top also draw clicks there, which lowers p. A system that lists at random is free of that.
    """
    import pandas as pd
    from scipy.optimize import brentq

    shown, clicked = _placed_events(events, system)
    positions, shown_at = np.unique(shown["position"], return_inverse=True)
    clicked = clicked[clicked["position"].isin(positions)]
    if len(positions) < 2 or clicked.empty:
        raise Unavailable("needs impressions at two or more positions, and clicks on them")
    clicked_at = np.searchsorted(positions, clicked["position"])
    impressions, clicks = (
        np.bincount(shown_at, shown["count"]),
        np.bincount(clicked_at, clicked["count"], len(positions)),
    )

    # At the Poisson maximum likelihood, the fitted clicks lie as deep on average as the real ones.
    depth = positions - positions[0]
    centred = depth - np.average(depth, weights=clicks)

    def excess_depth(p: float) -> float:
        return float(np.average(centred, weights=impressions * p**depth))

    if excess_depth(1.0) <= 1e-12:
        raise Unavailable("the click rate does not fall with position")
    if excess_depth(LOWEST) >= 0:
        raise Unavailable("needs clicks below the first position")
    p = float(brentq(excess_depth, LOWEST, 1.0))
    fitted = p**depth * clicks.sum() / (impressions * p**depth).sum()

    user, counts = (np.concatenate([clicked[column], shown[column]]) for column in ("user", "count"))
    scores = np.bincount(user, np.concatenate([centred[clicked_at], -(fitted * centred)[shown_at]]) * counts)
    error = p * float(np.linalg.norm(scores) / (impressions * fitted * centred**2).sum())
    rates = {
        "impressions": impressions.astype(int),
        "clicks": clicks.astype(int),
        "rate": clicks / impressions,
        "fitted": fitted,
    }
    table = pd.DataFrame({"position": positions, **rates})
    return Persistence(p, error if user.min() < user.max() else None, int(clicks.sum()), int(impressions.sum()), table)


def _placed_events(events: Table, system: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The impressions and the clicks. A click with no position takes that of the item's latest impression."""
    import pandas as pd

    data = events.data
    if "position" not in data.column_names:
        raise Unavailable(lack_of("event positions"))
    keys = [role for role in ("user", "item", "system", "session") if role in data.column_names]
    rows = pd.DataFrame({role: dense_codes(data[role]) for role in keys})
    rows["position"] = data["position"].to_numpy().astype(np.float64)
    rows["time"] = np.nan_to_num(data["time"].to_numpy()) if "time" in data.column_names else 0.0
    rows["count"] = data["count"].to_numpy() if "count" in data.column_names else 1.0
    rows["event"] = data["event"].to_pandas()
    if system is not None:
        rows = rows[data["system"].to_pandas() == system]
    rows = rows.sort_values("time", kind="stable")

    shown = rows[(rows["event"] == "impression") & rows["position"].notna()]
    clicked = pd.merge_asof(rows[rows["event"] == "click"], shown, on="time", by=keys, suffixes=("", "_shown"))
    return shown, clicked.assign(position=clicked["position"].fillna(clicked["position_shown"]))
