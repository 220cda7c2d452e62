"""The data behind a chart, as a table."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix


def with_data(chart: go.Figure, data: pd.DataFrame, **axes: Axis) -> go.Figure:
    """The chart, carrying its data. Each keyword names a column that takes the title of that axis."""
    titles: dict[str, str] = {}
    for column, axis in axes.items():
        title = axis.title.removesuffix(" (log scale)").rstrip(" ↑↓")
        titles[column] = f"{title} ({column})" if title in (*titles.values(), *data.columns) else title
    chart._table = data.rename(columns=titles)  # Plotly refuses new attributes unless they start with an underscore
    return chart


def data_of(body: go.Figure | Sequence[Matrix]) -> pd.DataFrame:
    """A row for each point or cell. A chart that carries no data gives the coordinates of its traces."""
    if not isinstance(body, go.Figure):
        return pd.concat(map(_cells, body), ignore_index=True)
    if hasattr(body, "_table"):
        return body._table.reset_index(drop=True)
    traces = [trace for trace in body.data if trace.hoverinfo != "skip"]
    points = [(trace.name, x, y) for trace in traces for x, y in zip(trace.x, trace.y, strict=True)]
    return pd.DataFrame(points, columns=["series", "x", "y"])


def _cells(matrix: Matrix) -> pd.DataFrame:
    cells = pd.MultiIndex.from_product([matrix.rows, matrix.columns], names=["row", "column"]).to_frame(index=False)
    cells["column"] = cells["column"].str.removeprefix("→ ")
    cells["value"] = np.ravel(matrix.texts if matrix.values is None else np.asarray(matrix.values, float))
    if matrix.title:
        cells.insert(0, "system", matrix.title)
    return cells
