"""Scatter charts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.data import with_data
from dashboard.charts.style import FEW, Axis, Palette, figure, guide, name

Point = tuple[float, float]
LABEL_WIDTH = 22
# A label's size as shares of a narrow plot: per letter across, and up.
LETTER, LINE = 0.017, 0.06
SIDES = {"top center": (0, 1), "bottom center": (0, -1), "middle right": (1, 0), "middle left": (-1, 0)}


def _padded(values: Sequence[float], room: float) -> list[float]:
    width = (max(values) - min(values)) or abs(values[0]) or 1
    return [min(values) - room * width, max(values) + room * width]


def _place_labels(spots: Mapping[str, tuple[float, float]]) -> dict[str, str]:
    """For each point, given as shares of the plot, a side on which its name covers nothing. Some get none."""
    taken = [(x, y, LETTER, LINE / 2) for x, y in spots.values()]
    sides = {}
    for system, (x, y) in spots.items():
        width = LETTER * len(system)
        for side, (right, up) in SIDES.items():
            cx, cy = x + right * (width / 2 + 1.5 * LETTER), y + up * LINE
            free = all(abs(cx - a) >= (width + w) / 2 or abs(cy - b) >= (LINE + h) / 2 for a, b, w, h in taken)
            if free and len(system) <= LABEL_WIDTH and width / 2 <= cx <= 1 - width / 2:
                sides[system] = side
                taken.append((cx, cy, width, LINE))
                break
    return sides


def trade_off(
    points: Mapping[str, Point], front: Sequence[str], palette: Palette, x: Axis, y: Axis, reach: Sequence[Point] = ()
) -> go.Figure:
    """A named point for each system, and a line through those of `front`. A legend holds names that do not fit.

    The axes take in the points of `reach` too.
    """
    shown = [*points.values(), *reach]
    across, up = _padded([p[0] for p in shown], 0.16), _padded([p[1] for p in shown], 0.14)
    shares = {s: (float(np.interp(a, across, [0, 1])), float(np.interp(b, up, [0, 1]))) for s, (a, b) in points.items()}
    sides = _place_labels(dict(sorted(shares.items(), key=lambda pair: pair[0] not in front)))
    traces = [guide([points[system][0] for system in front], [points[system][1] for system in front])]
    for system, (a, b) in sorted(points.items(), key=lambda pair: palette.place(pair[0])):
        traces.append(
            {
                "type": "scatter",
                "mode": "markers+text" if system in sides else "markers",
                "name": name(palette.label(system)),
                "x": [a],
                "y": [b],
                "text": [name(palette.label(system))],
                "textposition": sides.get(system),
                "marker": palette.marker(system, 15 if system in front else 11),
                "hovertemplate": f"{escape.chart(system)}<br>%{{x{x.hover}}}, %{{y{y.hover}}}<extra></extra>",
                "showlegend": len(sides) < len(points) or len(points) > FEW,
            }
        )
    data = pd.DataFrame([(s, *point, s in front) for s, point in points.items()], columns=["system", "x", "y", "front"])
    return with_data(figure(traces, x.layout() | {"range": across}, y.layout() | {"range": up}), data, x=x, y=y)


def with_path(chart: go.Figure, path: Mapping[float, Point], ringed: float, colour: str, x: Axis, y: Axis) -> go.Figure:
    """The chart with a line through a point for each strength, and a ring around one of them."""
    across, up = zip(*path.values(), strict=True)
    hover = f"Strength %{{customdata}}<br>%{{x{x.hover}}}, %{{y{y.hover}}}<extra></extra>"
    line = {"mode": "lines+markers", "line": {"color": colour, "width": 2}, "marker": {"size": 5}}
    chart.add_scatter(x=across, y=up, customdata=list(path), hovertemplate=hover, showlegend=False, **line)
    ring = {"symbol": "circle-open", "size": 18, "color": colour, "line": {"width": 3}}
    chart.add_scatter(x=[path[ringed][0]], y=[path[ringed][1]], marker=ring, hoverinfo="skip", showlegend=False)
    return with_data(chart, pd.DataFrame({"strength": list(path), "x": across, "y": up}), x=x, y=y)


def cloud(cells: pd.DataFrame, colours: str | Sequence[str], x: Axis, y: Axis, diagonal: bool = False) -> go.Figure:
    """A marker for each cell of a grid, sized by its count. `cells` has x, y, count and text."""
    points: dict[str, Any] = {
        "type": "scatter",
        "mode": "markers",
        "x": cells["x"].tolist(),
        "y": cells["y"].tolist(),
        "marker": {
            "color": colours,
            "size": (6 + 2 * np.log2(cells["count"])).tolist(),
            "opacity": 0.65,
            "line": {"width": 0},
        },
        "hovertext": [escape.chart(text, 120) for text in cells["text"]],
        "hoverinfo": "text",
        "showlegend": False,
    }
    ends = [float(cells[["x", "y"]].min().min()), float(cells[["x", "y"]].max().max())]
    chart = figure([guide(ends, ends), points] if diagonal else [points], x.layout(), y.layout())
    return with_data(chart, cells[["x", "y", "count", "text"]], x=x, y=y)
