"""`result.plot`: a method for each declared card that has a chart."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

from dashboard.cards.card import CardKind, all_cards
from dashboard.cards.options import RawTable
from dashboard.charts.standalone import Chart, Style, standalone
from dashboard.charts.style import palette_of
from dashboard.tables.sheet import Sheet
from metrics.analysis.conditions import narrowed, spelt_out
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view import View
from metrics.analysis.view_state import STATISTICS
from metrics.engine.job import Job, texts_of
from metrics.errors import InputError, Unavailable
from metrics.inputs import Entry, read
from metrics.messages import as_keyword
from metrics.study.settings import parse_choice, parse_setting
from metrics.suggest import suggest
from recscope.progress import progress_bar

SHARED = ("style", "systems", "metric", "baseline", "k", "segment", *STATISTICS)


class Plots:
    """The dashboard's charts. Each method returns a `Chart`, or raises `InputError` that names what it lacks.

    Every method takes these keywords beside its own.

    Args:
        style: "screen" (the default) has the chart's heading. "paper" has none, is one column wide (two if the labels
            need it), and tells lines apart without colour.
        systems: The systems to show. The default is all.
        metric: The metric to judge by. The default is the verdict's.
        baseline: The system to compare with. The default is the verdict's.
        k: The cut-off, in place of the evaluation's.
        segment: Conditions on the users, as in `evaluate`.
        test: The paired test, as in `Result.compare`.
        correction: The correction for several tests, as in `Result.compare`.
        alpha: The level of tests and intervals, as in `Result.compare`.

    Example:
        result.plot.against_k("recall", systems=["als", "ease"], style="paper").write_image("recall.pdf")
    """

    def __init__(self, scored: ScoreTable, job: Job | None) -> None:
        self._scored, self._job = scored, job

    def __repr__(self) -> str:
        return f"Charts: {', '.join(name for name in vars(Plots) if not name.startswith('_'))}"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Chart]: ...

    def _view(self, k: int | None = None, segment: Any = None, **chosen: Any) -> View:
        view = self._scored.viewed(**chosen)
        if k is not None:
            evaluation = view.evaluation.raw.under(replace(view.evaluation.settings, k=parse_setting("k", k)))
            follows = view.metric.at(evaluation.settings.k) if view.metric.k else view.metric
            metric = evaluation.spec(chosen["metric"]) if chosen.get("metric") else follows
            view = replace(view, evaluation=evaluation, metric=metric)
        conditions = spelt_out(texts_of("segment", segment or None), self._job.segments if self._job else {})
        return replace(view, evaluation=narrowed(view.evaluation, conditions))

    def _draw(self, kind: CardKind, given: dict[str, Any], shared: dict[str, Any]) -> Chart:
        if unknown := next((name for name in shared if name not in SHARED), None):
            raise InputError(f"This chart has no option '{unknown}'. {suggest(unknown, [*SHARED, *kind.options])}")
        style: Any = parse_choice("style", shared.pop("style", None) or "screen", get_args(Style))
        for name, option in kind.options.items():
            if isinstance(option, RawTable):
                own = [entry for entry in (self._job.entries if self._job else ()) if entry.kind == option.kind]
                entries = own if given.get(name) is None else [Entry(option.kind, given[name])]
                given[name] = read(entries[0])[0] if entries else None
        try:
            with progress_bar() as report:
                view = self._view(**shared)
                card = kind(view, **given, **({"progress": report} if "progress" in kind.parameters else {}))
        except Unavailable as error:
            raise InputError(f"This chart cannot be drawn: {error.lack.explained(as_keyword)}") from None
        assert not isinstance(card.body, Sheet)
        return standalone(card.body, palette_of(view), card.heading, card.reading, style)


def _method(kind: CardKind) -> Callable[..., Chart]:
    """Make the method that draws a card. It takes the card's options, as the card's function orders them."""
    own = [
        one.replace(default=None if callable(usual := kind.options[name].default) else usual, annotation=one.empty)
        for name, one in kind.parameters.items()
        if name in kind.options
    ]
    first, last = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD), inspect.Parameter.VAR_KEYWORD
    signature = inspect.Signature([first, *own, inspect.Parameter("options", last)])

    def draw(*values: Any, **named: Any) -> Chart:
        given = dict(signature.bind(*values, **named).arguments)
        plots, shared = given.pop("self"), given.pop("options", {})
        return plots._draw(kind, given, shared)

    draw.__name__, draw.__doc__, draw.__signature__ = str(kind.plot), kind.build.__doc__, signature  # type: ignore[attr-defined]
    return draw


for _kind in all_cards():
    if _kind.plot:
        setattr(Plots, _kind.plot, _method(_kind))
