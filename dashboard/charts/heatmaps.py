"""Matrices as figures, for where their HTML tables cannot go."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.data import data_of, with_data
from dashboard.charts.style import NAME_WIDTH, Palette, name
from dashboard.tables.matrix import Matrix

SHADES = [[0, "#F0B161"], [0.5, "#FFFFFF"], [1, "#7EAFE7"]]  # those of the tables, on white
ROW, HEAD, LETTER, PLOT = 32, 48, 6.5, 560  # in pixels: a row, the labels above, a letter, and all columns together
LONGEST_TITLE = 26  # with a longer one, two matrices stand side by side, not three


def heatmaps(matrices: Sequence[Matrix], palette: Palette) -> go.Figure:
    """Several matrices stand in a grid. They must have the same rows and columns."""
    narrow = len(matrices) != 4 and all(len(palette.label(one.title)) <= LONGEST_TITLE for one in matrices)
    across = min(len(matrices), 3 if narrow else 2)
    down, first = math.ceil(len(matrices) / across), matrices[0]
    gap = 0.14 if first.row_notes else 0.04  # with notes, each matrix labels its own rows
    body = ROW * len(first.rows)
    height = down * body + (down - 1) * (HEAD + 16)
    rows, columns = ([palette.label(text) for text in texts] for texts in (first.rows, first.columns))
    if first.systems and rows == columns and (len(rows) > 8 or max(map(len, rows)) > 16):
        rows, columns = [f"{text}  {at}" for at, text in enumerate(rows, 1)], [str(at + 1) for at in range(len(rows))]
    longest = LETTER * min(max(map(len, [*columns, *first.column_notes])), 24)
    slanted = not first.title and longest > PLOT / len(columns)
    head = HEAD + slanted * int(longest / 2)
    bare = {"showgrid": False, "zeroline": False, "showline": False, "ticks": "", "automargin": True}
    traces, layout, titles = [], dict[str, Any](), []
    for at, matrix in enumerate(matrices):
        (row, column), axis = divmod(at, across), str(at + 1) if at else ""
        left, top = column * (1 + gap) / across, 1 - row * (body + HEAD + 16) / height
        right = min(left + (1 + gap) / across - gap, 1)
        traces.append(_cells(matrix) | {"xaxis": f"x{axis}", "yaxis": f"y{axis}"})
        x = {
            "domain": [left, right],
            "anchor": f"y{axis}",
            "side": "top",
            "tickangle": 30 * slanted,
            **_ticks(columns, first.column_notes, 24),
        }
        y = {
            "domain": [max(top - body / height, 0), top],
            "anchor": f"x{axis}",
            "showticklabels": bool(first.row_notes) or not column,
        }
        y |= {"range": [len(rows) - 0.5, -0.5], **_ticks(rows, matrix.row_notes, NAME_WIDTH)}
        layout |= {f"xaxis{axis}": bare | x, f"yaxis{axis}": bare | y}
        if matrix.title:
            place = {"x": (left + right) / 2, "y": top, "xref": "paper", "yref": "paper", "yshift": 22}
            title = f"<b>{name(palette.label(matrix.title))}</b>"
            titles.append({"text": title, "showarrow": False, "xanchor": "center", "yanchor": "bottom", **place})
    margin = {"l": 8, "r": 8, "t": head, "b": 8}
    layout |= {"template": "none", "height": height + head + 8, "margin": margin, "annotations": titles}
    return with_data(go.Figure(traces, layout), data_of(matrices))


def _ticks(texts: Sequence[str], notes: Sequence[str], width: int) -> dict[str, Any]:
    below = [f"<br><sup>{name(note)}</sup>" for note in notes] or [""] * len(texts)
    labels = [name(text, width) + note for text, note in zip(texts, below, strict=True)]
    return {"tickvals": list(range(len(texts))), "ticktext": labels, "ticklabelstandoff": 3}


def _cells(matrix: Matrix) -> dict[str, Any]:
    return {
        "type": "heatmap",
        "z": np.nan_to_num(np.asarray(matrix.shades, float)).tolist(),
        "text": [[name(text) for text in row] for row in matrix.texts],
        "texttemplate": "%{text}",
        "textfont": {
            "color": "#14192B",
            "size": 12 if len(matrix.columns) <= 8 else 10 if len(matrix.columns) <= 12 else 8,
        },
        "hovertext": [[escape.chart(f"{row}, {column}") for column in matrix.columns] for row in matrix.rows],
        "hoverinfo": "text",
        "colorscale": SHADES,
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
