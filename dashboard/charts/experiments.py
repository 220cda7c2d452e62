"""Charts of sweeps and of versions."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.data import with_data
from dashboard.charts.lines import curves
from dashboard.charts.style import COLOURS, MUTED, Axis, Palette, figure, guide, name, upright

ALARM = "#D93F3F"
Point = tuple[float, float]


def _dots(points: Mapping[str, Point], label: str, marker: dict[str, Any], hover: str) -> dict[str, Any]:
    """One trace for many systems, each named when it is pointed at."""
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name(label),
        "x": [x for x, _ in points.values()],
        "y": [y for _, y in points.values()],
        "marker": marker,
        "hovertext": [escape.chart(system) for system in points],
        "hovertemplate": f"%{{hovertext}}<br>{hover}<extra></extra>",
    }


def _ring(colour: str, size: int) -> dict[str, Any]:
    return {"symbol": "circle-open", "size": size, "color": colour, "line": {"width": 2.5}}


def along_parameter(scores: Mapping[str, Mapping[str, float]], x: Axis, y: Axis) -> go.Figure:
    """A dot for each setting, and a line through the best. `scores` has the settings at each value, best first.

    The values stand evenly spaced, which suits both words and the powers of ten that sweeps often try.
    """
    best: dict[str, Point] = {}
    others: dict[str, Point] = {}
    for at, own in enumerate(scores.values()):
        for place, (system, score) in enumerate(own.items()):
            (others if place else best)[system] = at, score
    hover = f"%{{y{y.hover}}}"
    line = _dots(best, "The best setting", {"color": COLOURS[0], "size": 9}, hover)
    line |= {"mode": "lines+markers", "line": {"color": COLOURS[0]}, "showlegend": bool(others)}
    traces = [_dots(others, "Other settings", {"color": MUTED, "size": 7}, hover)] if others else []
    ticks = {"tickvals": list(range(len(scores))), "ticktext": [name(value, 16) for value in scores], "zeroline": False}
    rows = [(system, value, score) for value, own in scores.items() for system, score in own.items()]
    chart = figure([*traces, line], x.layout() | ticks, y.layout())
    return with_data(chart, pd.DataFrame(rows, columns=["system", "x", "y"]), x=x, y=y)


def front_of_settings(
    models: Mapping[str, Mapping[str, Point]],
    front: Sequence[str],
    winner: str | None,
    eligible: Collection[str],
    bound: float | None,
    x: Axis,
    y: Axis,
) -> go.Figure:
    """A colour for each model. Systems that are not `eligible` are pale, and an upright line marks the `bound`."""
    points = {system: point for own in models.values() for system, point in own.items()}
    palette, hover = Palette(list(models)), f"%{{x{x.hover}}}, %{{y{y.hover}}}"
    traces = [guide([points[system][0] for system in front], [points[system][1] for system in front])]
    for model, own in models.items():
        look = {"size": [12 if s in front else 8 for s in own], "opacity": [1 if s in eligible else 0.3 for s in own]}
        traces.append(_dots(own, model, palette.marker(model, line={"width": 0}) | look, hover))
    if winner in points:
        traces.append(_dots({winner: points[winner]}, "The best", _ring(ALARM, 22), hover))
    data = pd.DataFrame([(s, *point, s in front) for s, point in points.items()], columns=["system", "x", "y", "front"])
    chart = figure(traces, x.layout(), y.layout(), shapes=[] if bound is None else [upright(bound)])
    return with_data(chart, data, x=x, y=y)


def versions_chart(points: pd.DataFrame, palette: Palette, x: Axis, y: Axis, flag: str) -> go.Figure:
    """Curves with whiskers, from a frame with system, x, y, n, low, high and flagged. Flagged points get a ring."""
    chart = curves(points.drop(columns=["low", "high"]), palette, x, y)
    for trace, system in zip(chart.data, sorted(points["system"].unique(), key=palette.place), strict=True):
        own = points[points["system"] == system]
        if not palette.is_muted(system):
            above, below = (own["high"] - own["y"]).fillna(0), (own["y"] - own["low"]).fillna(0)
            look = {"color": palette.colour(system), "thickness": 1, "width": 3}
            trace.error_y = {"array": above.tolist(), "arrayminus": below.tolist(), **look}
    if len(flagged := points[points["flagged"]]):
        places = {"x": flagged["x"].tolist(), "y": flagged["y"].tolist()}
        chart.add_scatter(**places, mode="markers", name=flag, marker=_ring(ALARM, 17), hoverinfo="skip", zorder=2)
    return with_data(chart, points, x=x, y=y)
