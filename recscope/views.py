"""From a result and some keywords to the view that the dashboard's cards are drawn for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypedDict

from dashboard.cards.card import View
from dashboard.charts.standalone import Style
from metrics.analysis.comparing import choose_system
from metrics.analysis.defaults import headline, main_metric, usual_baseline
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.segments import only_segment
from metrics.errors import InputError, Unavailable
from metrics.measures.spec import Spec
from metrics.messages import as_keyword
from metrics.study.settings import parse_setting
from metrics.suggest import suggest


class Options(TypedDict, total=False):
    """The keywords that every chart takes. `Plots` describes them."""

    style: Style
    systems: str | Sequence[str]
    metric: str
    baseline: str
    k: int
    segment: str
    test: str
    correction: str
    alpha: float


def judged_by(scored: ScoreTable) -> Spec:
    """The first metric that was asked for and has a value; the usual one, if the metrics begin with the headline."""
    evaluation, usual = scored.evaluation, headline(scored.evaluation)
    if list(scored.specs.values())[: len(usual)] == [evaluation.spec(text) for text in usual]:
        return evaluation.spec(main_metric(evaluation))
    valued = (text for text in scored.specs if any(row[text].value is not None for row in scored.scores.values()))
    return scored.specs[next(valued, next(iter(scored.specs)))]


def view_of(scored: ScoreTable, options: Options | None = None) -> View:
    options, evaluation, metric = options or {}, scored.evaluation, judged_by(scored)
    if unknown := [name for name in options if name not in Options.__annotations__]:
        raise InputError(f"This chart has no option '{unknown[0]}'. {suggest(unknown[0], Options.__annotations__)}")
    if (k := options.get("k")) is not None:
        evaluation = evaluation.under(replace(evaluation.settings, k=parse_setting("k", k)))
        metric = metric.at(evaluation.settings.k) if metric.k else metric
    if segment := options.get("segment"):
        evaluation = only_segment(evaluation, segment)
    if text := options.get("metric"):
        metric = evaluation.spec(text)
    wanted = options.get("systems", ())
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    chosen = {choose_system("systems", name, evaluation.systems) for name in names}
    systems = [name for name in evaluation.systems if name in chosen] or evaluation.systems
    test_config = scored.test_config(**{name: options.get(name) for name in ("test", "correction", "alpha")})
    if baseline := options.get("baseline"):
        choose_system("baseline", baseline, evaluation.systems)
        return View(evaluation, list(dict.fromkeys([*systems, baseline])), metric, baseline, test_config)
    baseline = scored.comparing.get("baseline")
    baseline = baseline if baseline in systems else usual_baseline(systems)
    return View(evaluation, systems, metric, str(baseline), test_config).with_scored_baseline()


@contextmanager
def explaining(what: str) -> Iterator[None]:
    """Turn a missing input into an error that names the keyword to give."""
    try:
        yield
    except Unavailable as error:
        raise InputError(f"{what}: {str(error.lack).rstrip('.')}. {error.lack.cure(as_keyword)}".rstrip()) from None
