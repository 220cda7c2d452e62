"""The look that all charts share."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import plotly.graph_objects as go

from dashboard import escape
from dashboard.charts.names import short_names
from metrics.analysis.view import View

GREY = "#8C8C8C"
# Okabe and Ito's colours, then Tol's, moved to a lightness that shows on white and on black.
COLOURS = ("#2F7ED8", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8A63D2", "#999933", GREY, "#B0486B")
# Shapes, and dashes for muted lines, make sure that colour is never the only cue.
SYMBOLS = ("circle", "square", "diamond", "cross", "x", "star", "pentagon")
DASHES = ("solid", "dash", "dot")
NEUTRAL = "#8A93A3"
MUTED = "rgba(138,147,163,0.55)"
SERIES = ("#6270DC", NEUTRAL)  # for two lines that are not systems
FAINT = "rgba(138,147,163,0.16)"
TIER_COLOURS = ("#3B4FA8", "#8493D6", "#CBD2EE")
NAME_WIDTH = 48
FEW = 8  # systems: with more, legends stand beside the chart and charts take the full width
CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]], "responsive": True}


@dataclass(frozen=True)
class Palette:
    """A system's look follows from its place among all that are loaded, so hiding or adding one changes no other.

    Runs take their places from the front, and the `others` from the back, since a new run is listed before them.
    With `highlighted`, only those systems get a colour, their own if they have one, and the rest are muted.
    """

    systems: Sequence[str]
    colours: Sequence[str] = COLOURS
    highlighted: Sequence[str] | None = None
    recipes: Mapping[str, str] = field(default_factory=dict)  # of the derived systems
    others: Sequence[str] = ()  # the derived systems, and those with no lists
    display_names: Mapping[str, str] = field(default_factory=dict)  # for a room or a paper
    public: bool = False  # whether the labels are those

    def place(self, system: str) -> int:
        if system in self.others:
            return len(self.colours) - 1 - self.others.index(system)
        return self.systems.index(system) if system in self.systems else len(self.systems)

    @cached_property
    def _short(self) -> dict[str, str]:
        return short_names(self.systems)

    def label(self, system: str) -> str:
        return (self.public and self.display_names.get(system)) or self._short.get(system, system)

    def shorten(self, text: str) -> str:
        """A sentence with the long names in it made short."""
        for system in sorted(self._short, key=len, reverse=True):
            text = text.replace(system, self._short[system])
        return text

    def told(self, text: str) -> str:
        """A sentence in which the systems that `wording.named` marked go by their labels."""
        return re.sub("(?<=\u2068)[^\u2069]*", lambda name: self.label(name[0]), text)

    @cached_property
    def _colours(self) -> dict[str, str]:
        names = list(dict.fromkeys(self.systems if self.highlighted is None else self.highlighted))
        free, found = dict(enumerate(self.colours)), {}
        for name in names:
            # Among muted systems grey would be no highlight.
            if self.place(name) in free and (self.highlighted is None or free[self.place(name)] != GREY):
                found[name] = free.pop(self.place(name))
        spare = sorted(free.values(), key=lambda colour: colour == GREY)
        return found | dict(zip((name for name in names if name not in found), spare, strict=False))

    def colour(self, system: str) -> str:
        return self._colours.get(system, MUTED if system in self.systems else NEUTRAL)

    def is_muted(self, system: str) -> bool:
        return self.colour(system) == MUTED

    def symbol(self, system: str) -> str:
        return SYMBOLS[self.place(system) % len(SYMBOLS)]

    def marker(self, system: str, size: float = 8, **more: Any) -> dict[str, Any]:
        return {"color": self.colour(system), "symbol": self.symbol(system), "size": size, **more}

    def line(self, system: str) -> dict[str, Any]:
        if not self.is_muted(system):
            return {"color": self.colour(system), "width": 2.2}
        return {"color": MUTED, "width": 1.2, "dash": DASHES[self.place(system) // len(SYMBOLS) % len(DASHES)]}


def palette_of(view: View, *picked: str) -> Palette:
    """The looks of a view's systems.

    With more systems than colours, only the leader, the baseline and the chosen or `picked` ones get one.
    """
    metadata, highlighted = view.evaluation.metadata, None
    if len(metadata.systems) > len(COLOURS):
        highlighted = (
            view.order[0],
            view.baseline,
            *(view.systems if len(view.systems) <= len(COLOURS) else ()),
            *picked,
        )

    def make() -> Palette:
        runs = [name for name in metadata.systems_with("run") if name not in metadata.recipes]
        others = [name for name in metadata.systems if name not in runs] if runs else []
        return Palette(list(metadata.systems), COLOURS, highlighted, metadata.recipes, others, view.display_names)

    return metadata.memo.get(("palette", highlighted, *view.display_names.items()), make)


@dataclass(frozen=True)
class Axis:
    title: str = ""
    percent: bool = False
    log: bool = False
    zero: bool = False  # reach down to 0
    ticks: Sequence[float] | None = None

    @property
    def hover(self) -> str:
        return ":.1%" if self.percent else ":,.4~r"

    def layout(self) -> dict[str, Any]:
        axis: dict[str, Any] = {"title": {"text": escape.chart(self.title, 64), "standoff": 18}, "automargin": True}
        axis |= {"tickformat": ".3~%"} if self.percent else {}
        axis |= {"type": "log", "dtick": 1, "tickformat": ".4~%" if self.percent else ",~r"} if self.log else {}
        axis |= {"tickvals": list(self.ticks), "tickangle": 0} if self.ticks is not None else {}
        return axis | ({"rangemode": "tozero"} if self.zero else {})


def name(text: str, width: int = NAME_WIDTH) -> str:
    return escape.chart(text, width)


def rows_axis(labels: Sequence[str]) -> dict[str, Any]:
    """Rows from the top down, placed by number, so that names that look like numbers or dates stay names."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [f"{name(label, 56)} " for label in labels]}
    return {**ticks, "range": [len(labels) - 0.5, -0.5], "showgrid": False, "zeroline": False, "automargin": True}


def rows_height(rows: int) -> int:
    return 70 + max(rows, 2) * (36 if rows <= FEW else 26)


def guide(x: Sequence[Any], y: Sequence[Any]) -> dict[str, Any]:
    """A dotted line for reference."""
    line = {"color": NEUTRAL, "dash": "dot", "width": 1.2}
    return {"type": "scatter", "x": x, "y": y, "mode": "lines", "line": line, "showlegend": False, "hoverinfo": "skip"}


def upright(x: float) -> dict[str, Any]:
    line = {"color": NEUTRAL, "dash": "dot", "width": 1.5}
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def figure(traces: Sequence[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> go.Figure:
    """The legend stands outside the plot: above it, or beside it when it is long."""
    entries = sum(trace.get("showlegend", True) for trace in traces)
    above = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
    shared = {
        "template": "none",
        "height": max(360, 60 + 22 * entries) if entries > FEW else 380,
        "margin": {"l": 8, "r": 16, "t": 16, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": entries > 0,
        "legend": {"traceorder": "normal", **(above if entries <= FEW else {"x": 1.01, "y": 1})},
        "hovermode": "closest",
        "hoverlabel": {"namelength": -1},
        "xaxis": {"gridcolor": FAINT, "zerolinecolor": FAINT, **x},
        "yaxis": {"gridcolor": FAINT, "zerolinecolor": FAINT, **y},
    }
    return go.Figure(list(traces), shared | layout)
