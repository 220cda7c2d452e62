"""Charts with a row or a bar for each system or group."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.data import with_data
from dashboard.charts.style import (
    FAINT,
    NEUTRAL,
    TIER_COLOURS,
    Axis,
    Palette,
    figure,
    name,
    rows_axis,
    rows_height,
    upright,
)
from dashboard.tables.scores import MARKS
from metrics.analysis.comparing import Comparison
from metrics.analysis.wording import Write, formatter, p_phrase, percent

SHARE_COLOURS = (NEUTRAL, "#E8B04A", "#6270DC", "#2BA58A")


def _span(values: Sequence[float]) -> list[float]:
    """An axis range that holds 0, with room for labels on the right."""
    low, high = min(0, *values), max(0, *values)
    width = high - low or 1
    return [low - (0.04 * width if low else 0), high + 0.2 * width]


def _labels(x: Sequence[float], texts: Sequence[str]) -> dict:
    text = {"text": [f"\u00a0\u00a0{text}" for text in texts], "textposition": "middle right", "cliponaxis": False}
    place = {"x": list(x), "y": list(range(len(texts)))}
    return {"type": "scatter", "mode": "text", "hoverinfo": "skip", "showlegend": False, **place, **text}


def _whiskers(values: Sequence[float], bounds: Sequence[tuple[float, float]], colour: str = NEUTRAL) -> dict:
    up = [high - value for value, (_, high) in zip(values, bounds, strict=True)]
    down = [value - low for value, (low, _) in zip(values, bounds, strict=True)]
    return {"array": up, "arrayminus": down, "color": colour, "thickness": 1.6, "width": 4}


def _dots(row: int, system: str, scores: Mapping[str, float], palette: Palette, write: Write) -> dict:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": list(scores.values()),
        "y": [row + 0.4] * len(scores),
        "marker": {"color": palette.colour(system), "size": 7, "opacity": 0.7},
        "hovertext": [escape.chart(f"{system}, {run}: {write(value)}") for run, value in scores.items()],
        "hoverinfo": "text",
        "showlegend": False,
        "cliponaxis": False,
    }


def ranked_bars(
    values: Mapping[str, float],
    palette: Palette,
    axis: Axis,
    intervals: Mapping[str, tuple[float, float]] | None = None,
    marks: Mapping[str, float] | None = None,
    write: Write | None = None,
    replicates: Mapping[str, Mapping[str, float]] | None = None,
    doubts: Mapping[str, str] | None = None,
) -> go.Figure:
    """A bar for each name, in the order given. `marks` are upright lines, such as a target; `write` prints values.

    `replicates` has the scores of a system's seeds and folds, which become dots under its bar.
    A system in `doubts` comes last, in grey, and its label says why.
    """
    doubts = doubts or {}
    values = dict(sorted(values.items(), key=lambda pair: pair[0] in doubts))
    names, heights, marks = list(values), list(values.values()), marks or {}
    bounds = [(intervals or {}).get(system, (value, value)) for system, value in values.items()]
    write = write or (percent if axis.percent else formatter(heights))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": heights,
        "y": list(range(len(names))),
        "width": 0.5 if replicates else 0.62,
        "marker": {"color": [FAINT if one in doubts else palette.colour(one) for one in names], "cornerradius": 3},
        "error_x": _whiskers(heights, bounds) if intervals else None,
        "hovertext": [f"{escape.chart(system)}: {write(value)}" for system, value in values.items()],
        "hoverinfo": "text",
        "showlegend": False,
    }
    ends = [max(high, 0) for _, high in bounds]
    # Beyond any upright line, which would strike a label through.
    texts = [write(value) + (f" ({doubts[one]})" if one in doubts else "") for one, value in values.items()]
    labels = _labels([max(*ends, *marks.values())] * len(ends) if marks else ends, texts)
    notes = [
        {
            "x": x,
            "y": 1,
            "yref": "paper",
            "yanchor": "bottom",
            "yshift": 14 * at,
            "text": name(text),
            "showarrow": False,
        }
        for at, (text, x) in enumerate(marks.items())
    ]
    dots = [_dots(names.index(system), system, own, palette, write) for system, own in (replicates or {}).items()]
    span = _span([*(end for pair in bounds for end in pair), *marks.values(), *(x for own in dots for x in own["x"])])
    ticks = {"tickvals": [0, 0.25, 0.5, 0.75, 1]} if axis.percent and 1 < span[1] <= 1.2 else {}
    chart = figure(
        [bars, labels, *dots],
        axis.layout() | ticks | {"range": span},
        rows_axis([palette.label(system) for system in names]),
        height=rows_height(len(names)) + 16 * len(marks),
        margin={"l": 8, "r": 16 + 170 * bool(doubts), "t": 8 + 16 * len(marks), "b": 8},
        shapes=[upright(x) for x in marks.values()],
        annotations=notes,
    )
    data = pd.DataFrame({"system": names, "value": heights})
    if intervals:
        data[["low", "high"]] = [intervals.get(system, (math.nan, math.nan)) for system in names]
    if doubts:
        data["doubt"] = [doubts.get(system, "") for system in names]
    if replicates:
        runs = pd.DataFrame([replicates.get(system, {}) for system in names])
        data = data.assign(sd=runs.std(axis=1)).join(runs)
    return with_data(chart, data.assign(**marks), value=axis)


def forest(rows: Mapping[str, Comparison], palette: Palette, axis: Axis) -> go.Figure:
    """Each difference with its interval. A filled marker is significant."""
    traces, texts, reach = [], [], list[float]()
    for at, (label, one) in enumerate(rows.items()):
        difference, write = one.difference, formatter([one.difference.estimate], signed=True)
        bounds = (
            (difference.estimate, difference.estimate)
            if math.isnan(difference.low)
            else (difference.low, difference.high)
        )
        symbol = palette.symbol(one.system) + ("" if one.significant else "-open")
        tested = "" if one.status == "untested" else f", adjusted {p_phrase(one.p_adjusted)}, {one.sample}"
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": [difference.estimate],
                "y": [at],
                "marker": palette.marker(one.system, 12, symbol=symbol, line={"width": 2 * (not one.significant)}),
                "error_x": _whiskers([difference.estimate], [bounds], palette.colour(one.system)),
                "hovertext": escape.chart(f"{label}: {write(difference.estimate)}{tested}"),
                "hoverinfo": "text",
                "showlegend": False,
            }
        )
        reach += bounds
        size = write(difference.estimate) if math.isnan(one.lift) else percent(one.lift, signed=True)
        texts.append(f"{size} {MARKS.get(one.status, '')}")
    low, high = min([0, *reach]), max([0, *reach])
    room = 0.05 * (high - low or 1)
    beside = {"x": 1, "xref": "paper", "xanchor": "left", "xshift": 6, "showarrow": False}
    chart = figure(
        traces,
        axis.layout() | {"range": [low - room, high + room]},
        rows_axis([palette.label(label) for label in rows]) | {"showgrid": True, "gridcolor": FAINT},
        height=rows_height(len(rows)),
        margin={"l": 8, "r": 84, "t": 8, "b": 8},
        shapes=[upright(0)],
        annotations=[{"y": at, "text": text, **beside} for at, text in enumerate(texts)],
    )
    return with_data(chart, pd.DataFrame({"row": label, **one.to_dict(str(one.spec))} for label, one in rows.items()))


def stacked_shares(shares: pd.DataFrame, palette: Palette, axis: Axis) -> go.Figure:
    """A row for each name of the index, split among up to three columns."""
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": part,
            "x": shares[part].tolist(),
            "y": list(range(len(shares))),
            "width": 0.7,
            "marker": {"color": colour},
            "text": [percent(share) if share >= 0.08 else "" for share in shares[part]],
            "textposition": "inside",
            "textangle": 0,
            "insidetextanchor": "middle",
            "insidetextfont": {"color": "#FFFFFF" if colour == TIER_COLOURS[0] else "#14192B"},
            "hovertemplate": "%{x:.1%}",
        }
        for part, colour in zip(shares.columns, TIER_COLOURS, strict=False)
    ]
    x = axis.layout() | {"range": [0, 1]}
    chart = figure(
        traces, x, rows_axis([*map(palette.label, shares.index)]), barmode="stack", height=rows_height(len(shares)) + 30
    )
    return with_data(chart, shares.rename_axis("system").reset_index())


def side_by_side(shares: pd.DataFrame, axis: Axis) -> go.Figure:
    """A cluster of bars for each name of the index, with a bar for each of up to four columns."""
    places = list(range(len(shares)))
    traces = [
        {
            "type": "bar",
            "name": part,
            "x": places,
            "y": shares[part].tolist(),
            "marker": {"color": colour},
            "hovertemplate": "%{y:.1%}",
        }
        for part, colour in zip(shares.columns, SHARE_COLOURS, strict=False)
    ]
    x = {"tickvals": places, "ticktext": [name(group, 24) for group in shares.index], "automargin": True}
    return with_data(figure(traces, x | {"showgrid": False}, axis.layout()), shares.reset_index(names="group"))


def grouped_points(table: pd.DataFrame, palette: Palette, grouping: str, axis: Axis) -> go.Figure:
    """Each system's value and interval in each group. `table` has group, system, value, low, high and users."""
    sizes = table.groupby("group", sort=False)["users"].max()
    place, systems = {group: at for at, group in enumerate(sizes.index)}, list(table["system"].unique())
    traces = []
    for at, system in enumerate(systems):
        own = table[table["system"] == system]
        bounds = list(zip(own["low"].fillna(own["value"]), own["high"].fillna(own["value"]), strict=True))
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": name(palette.label(system)),
                "x": (own["group"].map(place) + 0.5 * ((at + 0.5) / len(systems) - 0.5)).tolist(),
                "y": own["value"].tolist(),
                "marker": palette.marker(system, 9),
                "line": palette.line(system) | {"width": 1},
                "error_y": _whiskers(own["value"].tolist(), bounds, palette.colour(system)) | {"width": 0},
                "customdata": own["users"].tolist(),
                "hovertemplate": f"%{{y{axis.hover}}}, %{{customdata:,}} users",
            }
        )
    ticks = [f"{name(group, 24)}<br>n = {size:,}" for group, size in sizes.items()]
    x = Axis(grouping).layout() | {"tickvals": list(place.values()), "ticktext": ticks, "showgrid": False}
    # A faint bar behind each group takes the click that picks it.
    behind = {"type": "bar", "x": list(place.values()), "y": [1] * len(place), "yaxis": "y2", "showlegend": False}
    behind |= {"marker": {"color": FAINT, "opacity": 0.35}, "hoverinfo": "none", "width": 0.9}
    y2 = {"overlaying": "y", "range": [0, 1], "visible": False}
    return with_data(figure([*traces, behind], x | {"zeroline": False}, axis.layout(), yaxis2=y2), table, value=axis)
