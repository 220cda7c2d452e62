"""Charts that leave the dashboard: for a screen, under their heading; or for a paper, at the width of a column."""

from __future__ import annotations

import html
import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.data import data_of, with_data
from dashboard.charts.heatmaps import heatmaps
from dashboard.charts.style import FEW, Palette
from dashboard.tables.matrix import Matrix
from metrics.analysis.wording import unmarked

Style = Literal["screen", "paper"]
FONT = "Helvetica, Arial, sans-serif"
COLUMN = 336  # pixels: 3.5 inches
LETTER = 5.8  # pixels, in the paper's type of 11
DASHES = ("solid", "7px,3px", "7px,2px,2px,2px", "12px,4px", "4px,5px", "2px,2px")


class Chart(go.Figure):
    """A Plotly figure that also holds its data and its caption."""

    _caption = ""

    def to_frame(self) -> pd.DataFrame:
        """The data behind the chart, with a row for each point, bar or cell."""
        return data_of(self)

    @property
    def caption(self) -> str:
        """What the chart shows, and how to read it."""
        return self._caption


def standalone(body: go.Figure | Sequence[Matrix], palette: Palette, heading: str, reading: str, style: Style) -> Chart:
    """A card's chart on a white ground. The card's own figure is left as it is."""
    drawn = body if isinstance(body, go.Figure) else heatmaps(body, palette)
    chart = Chart(drawn)
    with_data(chart, data_of(drawn))
    chart._caption = unmarked(f"{heading.rstrip('.')}. {reading}")
    chart.update_layout(paper_bgcolor="white", plot_bgcolor="white", font={"family": FONT})
    if style == "paper":
        _use_display_names(chart, palette)
        _for_paper(chart)
    else:
        _for_screen(chart, palette.shorten(heading), palette.shorten(reading))
    return chart


def _lines(text: str, width: int) -> list[str]:
    return [escape.chart(line) for line in textwrap.wrap(unmarked(text), width)]


def _for_screen(chart: go.Figure, heading: str, reading: str) -> None:
    """The lines fit the 700 pixels that Plotly gives an image."""
    bold, small = _lines(heading, 78), _lines(reading, 112)
    lines = [f"<b>{line}</b>" for line in bold] + [f'<span style="font-size:12px">{line}</span>' for line in small]
    room = 20 * len(lines) + 18
    height = chart.layout.height + room
    chart.update_layout(
        title={"text": "<br>".join(lines), "font": {"size": 15}, "x": 0.012, "y": 1 - 22 / height, "yanchor": "top"},
        font={"size": 12, "color": "#1B2134"},
        height=height,
        margin={"t": chart.layout.margin.t + room},
        legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"},
    )


def _use_display_names(chart: go.Figure, palette: Palette) -> None:
    """Rename the systems in the legend, on the axes and beside the points."""
    names = {escape.chart(palette.label(name)): escape.chart(text) for name, text in palette.display_names.items()}

    def renamed(text: Any) -> Any:
        if isinstance(text, list | tuple):
            return [*map(renamed, text)]
        label = re.sub(r"\s+(\(.*\))?$", "", text) if isinstance(text, str) and text not in names else text
        return names[label] + text[len(label) :] if isinstance(label, str) and label in names else text

    for part in (*chart.data, *chart.layout.annotations, *chart.select_xaxes(), *chart.select_yaxes()) if names else ():
        part.update({key: renamed(part[key]) for key in ("name", "text", "ticktext") if key in part})


def _letters(text: str) -> int:
    return max(map(len, html.unescape(text).split("<br>")))


def _for_paper(chart: go.Figure) -> None:
    """One column wide, or two if the labels need it. Each line gets its own dash, so no colour is needed."""
    layout = chart.layout
    named = [trace for trace in chart.data if trace.name and trace.showlegend is not False]
    rows, ticks = (list(map(_letters, axis.ticktext or ())) for axis in (layout.yaxis, layout.xaxis))
    matrices = len([*chart.select_traces({"type": "heatmap"})])
    across = LETTER * (max(rows, default=10) + len(ticks) * max([*ticks, 6]))
    wide = matrices > 1 or across > COLUMN or max(rows, default=0) > 24 or len(named) > FEW
    width = COLUMN * (2 if wide else 1)
    lines = [trace for trace in named if trace.type == "scatter" and "lines" in (trace.mode or "") and not trace.fill]
    for at, trace in enumerate(lines):
        trace.update(line={"dash": DASHES[at % len(DASHES)], "width": min(trace.line.width or 2, 1.5)})
    for trace in chart.select_traces({"type": "scatter"}):
        if isinstance(trace.marker.size, int | float):
            trace.marker.size *= 0.75
    entry = 50 + LETTER * max((_letters(trace.name) for trace in named), default=0)
    legend = 20 * math.ceil(len(named) / max((width - 60) // entry, 1))
    height = layout.height if matrices else 50 + 22 * len(rows) + layout.margin.t if rows else 300 if wide else 240
    chart.update_layout(
        width=width,
        height=height + legend,
        font={"size": 11, "color": "black"},
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 10}},
    )
    if not matrices:
        across = width - 50 - layout.margin.r - LETTER * max(rows, default=10)
        for axis, room in ((layout.xaxis, across), (layout.yaxis, height - 60)):
            # Titles are escaped already, and no escape holds a space.
            title = textwrap.wrap(axis.title.text or "", max(int(room / LETTER), 20), break_long_words=False)
            axis.update(title={"text": "<br>".join(title), "standoff": 8, "font": {"size": 11}})
            axis.update(showline=True, linecolor="black", ticks="outside", ticklen=3)
        # Plotly makes room for one line of a title, and lets the others fall off the chart.
        below = 15 * (layout.xaxis.title.text.count("<br>") + 1)
        chart.update_layout(height=layout.height + below, margin={"b": 32 + below})
