"""Matrices as figures, for where their HTML tables cannot go."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dashboard.charts.data import data_of, with_data
from dashboard.charts.style import Palette, name
from dashboard.tables.matrix import Matrix

SHADES = [[0, "#F0B161"], [0.5, "#FFFFFF"], [1, "#7EAFE7"]]  # those of the tables, on white
ROW, HEAD, GAP = 32, 48, 0.04  # a row's height and that of the labels above, in pixels; the share between matrices
MOST_ACROSS = 3


def heatmaps(matrices: Sequence[Matrix], palette: Palette) -> go.Figure:
    """Several matrices stand in a grid. They must have the same rows and columns."""
    across = 2 if len(matrices) == 4 else min(len(matrices), MOST_ACROSS)
    down, first = math.ceil(len(matrices) / across), matrices[0]
    body = ROW * len(first.rows)
    height = down * body + (down - 1) * (HEAD + 16)
    rows, columns = ([palette.label(text) for text in texts] for texts in (first.rows, first.columns))
    if first.systems and rows == columns and (len(rows) > 8 or max(map(len, rows)) > 16):
        rows, columns = [f"{text}  {at}" for at, text in enumerate(rows, 1)], [str(at + 1) for at in range(len(rows))]
    notes = [f"<br>{name(note)}" for note in first.column_notes] or [""] * len(columns)
    heads = [name(text, 24) + note for text, note in zip(columns, notes, strict=True)]
    bare = {"showgrid": False, "zeroline": False, "showline": False, "ticks": "", "automargin": True}
    traces, layout, titles = [], dict[str, Any](), []
    for at, matrix in enumerate(matrices):
        (row, column), axis = divmod(at, across), str(at + 1) if at else ""
        left, top = column * (1 + GAP) / across, 1 - row * (body + HEAD + 16) / height
        right = min(left + (1 + GAP) / across - GAP, 1)
        traces.append(_cells(matrix) | {"xaxis": f"x{axis}", "yaxis": f"y{axis}"})
        x = {"domain": [left, right], "anchor": f"y{axis}", "side": "top", **_ticks(heads)}
        y = {"domain": [max(top - body / height, 0), top], "anchor": f"x{axis}", "showticklabels": not column}
        y |= {"range": [len(rows) - 0.5, -0.5], **_ticks([f"{name(text)} " for text in rows])}
        layout |= {f"xaxis{axis}": bare | x, f"yaxis{axis}": bare | y}
        if matrix.title:
            place = {"x": (left + right) / 2, "y": top, "xref": "paper", "yref": "paper", "yshift": 22}
            title = f"<b>{name(palette.label(matrix.title), 84 // across)}</b>"
            titles.append({"text": title, "showarrow": False, "xanchor": "center", "yanchor": "bottom", **place})
    margin = {"l": 8, "r": 8, "t": HEAD, "b": 8}
    layout |= {"template": "none", "height": height + HEAD + 8, "margin": margin, "annotations": titles}
    return with_data(go.Figure(traces, layout), data_of(matrices))


def _ticks(texts: Sequence[str]) -> dict[str, Any]:
    return {"tickvals": list(range(len(texts))), "ticktext": list(texts)}


def _cells(matrix: Matrix) -> dict[str, Any]:
    notes = matrix.row_notes or [""] * len(matrix.rows)
    return {
        "type": "heatmap",
        "z": np.nan_to_num(np.asarray(matrix.shades, float)).tolist(),
        "text": [[name(text) for text in row] for row in matrix.texts],
        "texttemplate": "%{text}",
        "textfont": {"color": "#14192B", "size": 12 if len(matrix.columns) <= 8 else 10},
        "hovertext": [
            [f"{name(row)}, {name(column)}<br>{name(note)}" for column in matrix.columns]
            for row, note in zip(matrix.rows, notes, strict=True)
        ],
        "hoverinfo": "text",
        "colorscale": SHADES,
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
