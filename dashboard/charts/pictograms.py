"""Counts drawn as squares, for a room."""

from __future__ import annotations

import math

import numpy as np
import plotly.graph_objects as go

from dashboard.charts.style import FAINT, Palette, figure, name
from metrics.analysis.story import Counts

MOST_SQUARES = 1600


def per_square(counts: Counts) -> int:
    """How many of the whole one square stands for: 1, 10, 100 and so on."""
    return int(10 ** max(0, math.ceil(math.log10(counts.whole / MOST_SQUARES))))


def squares(counts: Counts, palette: Palette) -> go.Figure:
    """For each system a block of squares that stands for the whole, with its count of them coloured in."""
    unit = per_square(counts)
    cells = math.ceil(counts.whole / unit)
    side, traces, labels = math.ceil(math.sqrt(cells)), [], []
    for at, (system, count) in enumerate(counts.of.items()):
        place, left = np.arange(side * side, dtype=float), at * side * 1.15
        filled = np.where(place < cells, place < math.ceil(count / unit), np.nan).reshape(side, side)
        shades = {"colorscale": [[0, FAINT], [1, palette.colour(system)]], "zmin": 0, "zmax": 1, "showscale": False}
        gaps = dict.fromkeys(("xgap", "ygap"), 3 if side <= 12 else 1)
        traces.append({"type": "heatmap", "z": filled.tolist(), "x0": left, "hoverinfo": "skip", **shades, **gaps})
        text = f"<b>{count:,}</b><br>{name(palette.label(system), 60 // len(counts.of))}"
        labels.append({"text": text, "x": left + (side - 1) / 2, "y": -0.5, "yanchor": "bottom", "showarrow": False})
    x = {"visible": False, "range": [-0.5, left + side - 0.5], "constrain": "domain"}
    y = {"visible": False, "range": [side - 0.5, -0.5], "scaleanchor": "x", "constrain": "domain"}
    return figure(traces, x, y, annotations=labels, showlegend=False, margin={"l": 8, "r": 8, "t": 64, "b": 8})
