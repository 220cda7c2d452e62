"""Charts of missed items."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.data import with_data
from dashboard.charts.style import Axis, Palette, figure, rows_axis, rows_height
from metrics.analysis.statements.misses import CAUSE_NAMES, count
from metrics.analysis.wording import formatter, percent

# Each part's colour, and that of the text on it. They are not the systems' colours.
PARTS = {
    "no-list": ("#4A5160", "#FFFFFF"),
    "below-cutoff": ("#3B4FA8", "#FFFFFF"),
    "new-item": ("#E8B04A", "#14192B"),
    "never-listed": ("#B8503C", "#FFFFFF"),
    "other": ("#A9B4E4", "#14192B"),
    "found": ("#C9CDD4", "#14192B"),
}
NAMES = {**CAUSE_NAMES, "found": "Found"}
LABELLED = 0.07  # the share of the longest bar from which a part has room for its label


def stacked_causes(counts: pd.DataFrame, palette: Palette, axis: Axis, each: str = "system") -> go.Figure:
    """A bar for each row, split among the columns, which are keys of `PARTS`. A label is a part's share of its bar."""
    totals, traces = counts.sum(axis=1), []
    for part in [part for part in PARTS if part in counts and counts[part].any()] or ["other"]:
        shares, (colour, ink) = (counts[part] / totals).fillna(0), PARTS[part]
        rows = list(zip(counts.index, counts[part], shares, strict=True))
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": NAMES[part],
                "x": counts[part].tolist(),
                "y": list(range(len(counts))),
                "width": 0.7,
                "marker": {"color": colour},
                "text": [percent(share) if own > LABELLED * totals.max() else "" for _, own, share in rows],
                "textposition": "inside",
                "textangle": 0,
                "insidetextanchor": "middle",
                "insidetextfont": {"color": ink},
                "hovertext": [
                    escape.chart(f"{row}, {NAMES[part].lower()}: {count(own)} ({percent(share)})", 120)
                    for row, own, share in rows
                ],
                "hoverinfo": "text",
            }
        )
    names = rows_axis([*map(palette.label, counts.index)])
    chart = figure(traces, axis.layout(), names, barmode="stack", height=rows_height(len(counts)) + 50)
    return with_data(chart, counts.reset_index(names=each))


def ceilings(table: pd.DataFrame, palette: Palette, axis: Axis) -> go.Figure:
    """For each system, a solid bar up to `now` and a pale one up to `best`."""
    write, places = formatter(table.to_numpy().ravel().tolist()), list(range(len(table)))
    colours = [palette.colour(system) for system in table.index]
    bar = {"type": "bar", "orientation": "h", "y": places, "width": 0.62, "showlegend": False}
    best = {
        "name": "Perfectly re-ranked",
        "x": table["best"].tolist(),
        "marker": {"color": colours, "opacity": 0.35},
        "text": [f"{write(now)} → {write(best)}" for now, best in table.itertuples(index=False)],
        "textposition": "outside",
        "cliponaxis": False,
    }
    now = {"name": "Now", "x": table["now"].tolist(), "marker": {"color": colours}}
    hover = {"hovertemplate": f"%{{x{axis.hover}}}"}
    chart = figure(
        [bar | best | hover, bar | now | hover],
        axis.layout() | {"range": [0, 1.4 * table["best"].max() or 1]},
        rows_axis([*map(palette.label, table.index)]),
        barmode="overlay",
        height=rows_height(len(table)),
    )
    return with_data(chart, table.reset_index(names="system"))
