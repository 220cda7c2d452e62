"""Charts of curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.data import with_data
from dashboard.charts.style import NEUTRAL, TIER_COLOURS, Axis, Palette, figure, guide, name, upright

MOST_MARKERS = 21
BANDS = "range of runs"  # what the legend calls the bands


def _band(points: pd.DataFrame, colour: str) -> dict[str, Any]:
    outline = {"x": [*points["x"], *points["x"][::-1]], "y": [*points["high"], *points["low"][::-1]]}
    quiet = {"mode": "none", "showlegend": False, "hoverinfo": "skip", "opacity": 0.2}
    return {"type": "scatter", "fill": "toself", "fillcolor": colour, **outline, **quiet}


def curves(
    points: pd.DataFrame,
    palette: Palette,
    x: Axis,
    y: Axis,
    *,
    diagonal: Sequence[float] = (),
    at: float | None = None,
    notes: Mapping[str, str] | None = None,
    shape: str = "linear",
) -> go.Figure:
    """A line for each system of a frame with system, x, y and perhaps n; in a band, where it has low and high.

    `diagonal` gives points of the line x = y, `at` places an upright line, and `notes` follow names in the legend.
    `shape` is Plotly's: linear, or hv and hvh for steps.
    """
    traces = [guide(list(diagonal), list(diagonal))] if len(diagonal) else []
    across = "%{x}" if points["x"].dtype.kind == "M" else f"%{{x{x.hover}}}"
    for system in sorted(points["system"].unique(), key=palette.place):
        own = points[points["system"] == system]
        counted = " (n = %{customdata:,.0f})" if "n" in own else ""
        if "low" in own and len(band := own.dropna(subset="low")):
            traces.append(_band(band, palette.colour(system)) | {"legendgroup": system})
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "legendgroup": system if "low" in own else None,
                "name": name(palette.label(system)) + (notes or {}).get(system, ""),
                "x": own["x"].tolist(),
                "y": own["y"].tolist(),
                "zorder": 0 if palette.is_muted(system) else 1,
                "line": palette.line(system) | {"shape": shape},
                "marker": palette.marker(system, 7, maxdisplayed=0 if len(own) <= MOST_MARKERS else 8),
                "customdata": own["n"].tolist() if counted else None,
                "hovertemplate": f"{escape.chart(system)}<br>%{{y{y.hover}}} at {across}{counted}<extra></extra>",
            }
        )
    if "low" in points:
        traces.append(_band(points.dropna(subset="low").head(1), NEUTRAL) | {"name": BANDS, "showlegend": True})
    chart = figure(traces, x.layout(), y.layout(), shapes=[] if at is None else [upright(at)])
    return with_data(chart, points, x=x, y=y)


def long_tail(curve: pd.DataFrame, tiers: pd.DataFrame) -> go.Figure:
    """`curve` has rank and popularity; `tiers` has each tier's items."""
    traces: list[dict[str, Any]] = []
    last = 0
    for (tier, items), colour in zip(tiers["items"].items(), TIER_COLOURS, strict=True):
        first, last = max(last, 1), last + items
        edges = [{"rank": rank, "popularity": _height(curve, rank)} for rank in (first, last)]
        band = pd.concat([curve[curve["rank"].between(first, last)], pd.DataFrame(edges)]).sort_values("rank")
        if items:
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "name": f"{str(tier).upper()}: {items:,} items",
                    "x": band["rank"].tolist(),
                    "y": band["popularity"].tolist(),
                    "fill": "tozeroy",
                    "fillcolor": colour,
                    "line": {"color": NEUTRAL, "width": 1},
                    "hovertemplate": "item no. %{x:,}: %{y:,.0f} users",
                }
            )
    x, y = Axis("Items, most popular first (log scale)", log=True), Axis("Users in the history", zero=True)
    tier = tiers.index[tiers["items"].cumsum().searchsorted(curve["rank"])]
    return with_data(figure(traces, x.layout(), y.layout()), curve.assign(tier=tier))


def _height(curve: pd.DataFrame, rank: int) -> float:
    return float(curve["popularity"].iloc[(curve["rank"] - rank).abs().argmin()])


def running_estimates(points: pd.DataFrame, palette: Palette, x: Axis, y: Axis) -> go.Figure:
    """A line in a band for each system of a frame with system, x, y, low and high."""
    traces = [guide([0, points["x"].max()], [0, 0])]
    for system, own in points.dropna(subset="y").groupby("system", sort=False):
        traces.append(_band(own.dropna(), palette.colour(system)))
        line = {
            "mode": "lines",
            "name": name(palette.label(system)),
            "line": palette.line(system),
            "hovertemplate": "%{y:+.3f}",
        }
        traces.append({"type": "scatter", "x": own["x"].tolist(), "y": own["y"].tolist(), **line})
    return with_data(figure(traces, x.layout(), y.layout()), points, x=x, y=y)
