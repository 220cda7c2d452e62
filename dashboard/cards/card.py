"""Cards, and the registry in which each is declared once. The pages, the report and `result.plot` read it."""

from __future__ import annotations

import functools
import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from dashboard.cards.options import Option
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import column_title
from dashboard.tables.sheet import Sheet
from metrics.analysis.statements.base import Statement, Withheld
from metrics.analysis.view import View
from metrics.analysis.wording import Write
from metrics.measures.spec import Spec

Selection = Mapping[str, Any]  # in a Plotly chart: the `points` that were clicked, and the `box` that was dragged


@dataclass(frozen=True)
class Card:
    """A statement, and the chart or table that shows its evidence. All text is plain."""

    statement: Statement
    reading: str  # how to read it, in a line
    body: go.Figure | Sheet | list[Matrix]
    details: Sheet | None = None  # folded away
    picks: Callable[[Selection], list[str]] | None = None  # gives the conditions that a drag or a click stands for
    gesture: str = ""  # how to pick users in the chart, which only a page says
    worded: Callable[[str], str] = str  # the view's wording of the statement

    @property
    def heading(self) -> str:
        return self.worded(str(self.statement))


@dataclass(frozen=True, eq=False)
class CardKind:
    """A declared card. Call it with a view and any of its options to make the `Card`.

    Attributes:
        build: Makes the card from a view and a value for every option.
        topic: What a page puts above its heading.
        options: By the name of a parameter of `build`, what it may be. An option may depend on those before it.
        plot: Its name in `result.plot`; None for a table.
        report: The section of the report that holds it, if any.
        asks: The metrics that it opens with, which a large study works out ahead of the first visit.
        prepare: Turns the reader's view into the one that the card needs.
    """

    build: Callable[..., Card]
    topic: str
    options: Mapping[str, Option]
    plot: str | None
    report: str | None
    asks: Sequence[str]
    prepare: Callable[[View], View]

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.build).parameters

    def __call__(self, view: View, /, *values: Any, **named: Any) -> Card:
        view = self.prepare(view)
        _, *given = inspect.signature(self.build).bind_partial(view, *values, **named).arguments.items()
        chosen = dict(given)
        for name, option in self.options.items():
            chosen[name] = option.read(name, chosen.get(name), view, chosen)
        built = self.build(view, **chosen)
        view = replace(view, of_events=True) if "log" in self.options else view
        if (view.of_requests or view.lacks_threshold) and isinstance(built.body, go.Figure):
            for axis in (*built.body.select_xaxes(), *built.body.select_yaxes()):
                axis.title.text = axis.title.text and view.worded(axis.title.text)
        statement = Withheld(view.withholding) if built.statement.judges and view.withholding else built.statement
        return replace(built, statement=statement, reading=view.worded(built.reading), worded=view.worded)

    def in_brief(self, view: View) -> Card:
        """Make the card of the view's shortlist, for a reader who cannot choose the systems."""
        built = self(view.shortlist)
        return replace(built, reading=built.reading + view.only_shown(len(view.shortlist.systems)))


_CARDS: list[CardKind] = []


def card(
    topic: str,
    *,
    plot: str | None = "",
    report: str | None = None,
    asks: Sequence[str] = (),
    prepare: Callable[[View], View] = lambda view: view,
    **options: Option,
) -> Callable[[Callable[..., Card]], CardKind]:
    """Declare a card; `CardKind` describes the arguments. Its name in `result.plot` is by default the function's."""

    def declare(build: Callable[..., Card]) -> CardKind:
        _CARDS.append(CardKind(build, topic, options, build.__name__ if plot == "" else plot, report, asks, prepare))
        return _CARDS[-1]

    return declare


@functools.cache
def all_cards() -> list[CardKind]:
    """Every declared card, by module and then in the order of their declarations."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return sorted(_CARDS, key=lambda kind: kind.build.__module__)


def legend_notes(values: Mapping[str, float], write: Write, what: str = "") -> dict[str, str]:
    """Each system's value for the legend, so that the chart shows the numbers that its heading quotes."""
    return {system: f" ({what} {write(value)})".replace("( ", "(") for system, value in values.items()}


def axis_of(spec: Spec, percent: bool = False, zero: bool = False) -> Axis:
    return Axis(column_title(spec), percent, zero=zero)
