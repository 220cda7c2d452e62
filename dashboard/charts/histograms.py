"""Histograms of per-user values, from the bins of `user_scores.histogram`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.data import with_data
from dashboard.charts.style import FEW, Axis, Palette, figure, name
from metrics.analysis.wording import percent


def _bars(bins: pd.DataFrame, heights: pd.Series, **marker: Any) -> dict[str, Any]:
    texts = [
        f"{users:,} users ({percent(share)}) " + (f"at {high:.4g}" if low == high else f"above {low:g}, up to {high:g}")
        for users, share, low, high in bins[["users", "share", "low", "high"]].itertuples(index=False)
    ]
    place = {"x": bins["value"].tolist(), "y": heights.tolist()}
    return {"type": "bar", **place, "marker": marker, "hovertext": texts, "hoverinfo": "text", "showlegend": False}


def coloured(bins: pd.DataFrame, colours: Sequence[str], x: Axis, y: Axis) -> go.Figure:
    """One histogram, with a colour for each bin."""
    chart = figure([_bars(bins, bins["users"], color=list(colours))], x.layout(), y.layout(), bargap=0.08)
    return with_data(chart, bins[["value", "users", "low", "high"]], value=x)


def in_rows(bins: pd.DataFrame, palette: Palette, x: Axis, notes: Mapping[str, str], cut_zeros: bool) -> go.Figure:
    """A histogram for each system, in rows of one scale. With `cut_zeros`, the bars above 0 set that scale."""
    rows, traces, axes = list(bins.groupby("system", sort=False)), [], {}
    pale = (bins["high"] == 0) & cut_zeros
    top = bins["share"][~pale].max() if bins["share"][~pale].any() else 1
    for at, (system, own) in enumerate(rows):
        number, label = str(at + 1) if at else "", name(palette.label(str(system))) + notes.get(str(system), "")
        look = {"color": palette.colour(str(system)), "opacity": np.where(pale[own.index], 0.3, 1).tolist()}
        traces.append(_bars(own, own["share"], **look) | {"name": label, "yaxis": f"y{number}"})
        domain = [1 - (at + 1) / len(rows), 1 - (at + 0.15) / len(rows)]
        ticks = {"tickvals": [top / 2], "ticktext": [f"{label} "], "showgrid": False, "automargin": True}
        axes[f"yaxis{number}"] = {"domain": domain, "range": [0, top], "fixedrange": True, "zeroline": False, **ticks}
    look = {"dragmode": "select", "selectdirection": "h", "bargap": 0.08, "showlegend": False}
    height = max(380, 70 + 40 * len(rows)) if len(rows) > FEW else 380
    chart = figure(traces, x.layout() | {"anchor": f"y{number}"}, {}, height=height, **look, **axes)
    return with_data(chart, bins, value=x)
