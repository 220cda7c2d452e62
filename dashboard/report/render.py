"""Choosing the report's cards, and filling its template."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from dashboard.cards import ab_tests, accuracy, catalog, experiments, off_policy, people, scores, versions
from dashboard.cards.card import Card, View
from dashboard.cards.findings import finding_groups, health
from dashboard.cards.story import whole_story
from dashboard.charts.style import CONFIG
from dashboard.markup import styles, templates
from dashboard.tables.scores import WIDEST, column_title, explain, in_blocks, recipe_notes
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.chart_data import POINTS
from metrics.analysis.comparing import against_baseline
from metrics.analysis.defaults import headline, main_metric, opening_metrics, usual_baseline
from metrics.analysis.experiments.selection import select
from metrics.analysis.experiments.sweeps import sweeps_of
from metrics.analysis.score_table import per_user_table
from metrics.analysis.segments import groupings
from metrics.analysis.statements.differences import method
from metrics.analysis.wording import formatter
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.stats.significance import TestConfig


@dataclass(frozen=True)
class Contents:
    """With no `metric`, the verdict is on the first of `specs`; on `main_metric`, if they start with the headline."""

    systems: Sequence[str]
    specs: Sequence[Spec]
    test_config: TestConfig
    baseline: str | None = None
    title: str | None = None
    per_user: bool = False
    metric: Spec | None = None


def _best_setting(view: View) -> Card:
    selection = select(view.evaluation, view.metric, view.systems, [], view.test_config)
    card = experiments.choice(selection)
    return replace(card, reading=f"{card.reading} It was chosen on the data that scores it, which flatters it.")


def _plan(view: View, specs: Sequence[Spec]) -> dict[str, list[Callable[[], Card]]]:
    """Per section after the story, its cards. Those that lack an input are left out."""
    challenger = next((name for name in view.scored() if name != view.baseline), None)
    losses = [partial(people.where_it_loses, view, challenger)] if challenger else []
    spread = [partial(people.distribution, view, False)] if groupings(view.evaluation.metadata) else []
    by_metric = len(specs) > WIDEST >= len(view.systems)
    board = partial(scores.table, view, intervals=True, tested=True, by_metric=by_metric)
    swept = sweeps_of(view.systems) and view.metric.sign
    return {
        "The scores in full": [
            *(partial(board, block) for block in ([specs] if by_metric else in_blocks(specs))),
            partial(accuracy.precision_recall, view, POINTS, False),
        ],
        "The best setting": [partial(_best_setting, view)] if swept else [],
        "Version by version": [partial(versions.by_version, view)],
        "Online tests": [
            *(partial(build, view) for build in (ab_tests.split, ab_tests.verdict, ab_tests.agreement)),
            *(partial(build, view) for build in (off_policy.trust, off_policy.estimates)),
        ],
        "More on the users": [*spread, *losses],
        "More on the costs": [
            partial(scores.profile, view),
            partial(catalog.lorenz, view),
            partial(catalog.tier_shares, view),
        ],
    }


def _sections(view: View, specs: Sequence[Spec], progress: Progress) -> dict[str, list[Card]]:
    plan, sections = _plan(view, specs), dict[str, list[Card]]()
    for done, (title, builders) in enumerate(plan.items()):
        progress("Writing the report", done / len(plan))
        for build in builders:
            try:
                card = build()
            except Unavailable:
                continue
            sections.setdefault(title, []).append(card)
    return sections


def _method_sheets(view: View, specs: Sequence[Spec]) -> dict[str, Sheet]:
    metadata = view.evaluation.metadata
    metrics = [[Cell(column_title(spec)), Cell(explain(spec), note=spec.key)] for spec in specs]
    files = [[Cell(f"{one.kind} {one.system or ''}"), Cell(one.label, note=one.digest)] for one in metadata.sources]
    return {
        "Metrics": Sheet([Head("Metric", False), Head("Meaning, and its options in full", False)], metrics),
        "Files": Sheet([Head("Role", False), Head("File, and its SHA-256 digest", False)], files),
    }


def _setting_text(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{key}: {_setting_text(part)}" for key, part in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _per_user_sheet(view: View, specs: Sequence[Spec]) -> Sheet:
    columns = per_user_table(view.evaluation, {spec.label: spec for spec in specs}, view.systems).to_pydict()
    writers = [str, str, *(formatter(values) for values in list(columns.values())[2:])]
    rows = [
        [Cell(write(value)) for write, value in zip(writers, row, strict=True)]
        for row in zip(*columns.values(), strict=True)
    ]
    return Sheet([Head(name, at > 1) for at, name in enumerate(columns)], rows)


def render_report(evaluation: Evaluation, contents: Contents, progress: Progress = silent) -> str:
    specs, metric = list(contents.specs), contents.metric
    leading = [evaluation.spec(text) for text in headline(evaluation)]
    if metric is None and specs[: len(leading)] == leading:
        specs = list(dict.fromkeys([*map(evaluation.spec, opening_metrics(evaluation)), *specs[len(leading) :]]))
        metric = evaluation.spec(main_metric(evaluation))
    metric = metric or specs[0]
    baseline = contents.baseline or usual_baseline(contents.systems)
    view = View(evaluation, contents.systems, metric, baseline, contents.test_config).with_scored_baseline()
    try:
        view.column(metric)
        no_verdict = ""
    except Unavailable as reason:
        no_verdict = f"{metric.label}: {reason}."
    rows = against_baseline(evaluation, specs, view.systems, view.baseline, view.test_config)
    compared = [one for row in rows for one in row if not math.isnan(one.difference.estimate)]
    findings = evaluation.findings(max(spec.k or 0 for spec in (*specs, metric)) or None)
    settings = {name: _setting_text(value) for name, value in evaluation.metadata.settings.items()}
    return (
        templates()
        .get_template("report.html")
        .render(
            title=contents.title or "Recommender systems compared",
            view=view,
            derived=recipe_notes(evaluation.metadata.recipes, view.systems),
            story=whole_story(view),
            no_verdict=no_verdict,
            tests=method(compared) if compared else "",
            sections=_sections(view, specs, progress),
            health=health(findings),
            findings=finding_groups(findings),
            method=_method_sheets(view, list(dict.fromkeys([metric, *specs]))),
            settings=settings,
            per_user=_per_user_sheet(view, specs) if contents.per_user else None,
            made=f"Recscope {version('recscope')} on {datetime.now(UTC):%Y-%m-%d}",
            styles=styles("parts", "report"),
            plotly=get_plotlyjs(),
            config=CONFIG,
            kind_of=lambda body: "chart" if isinstance(body, go.Figure) else "sheet" if isinstance(body, Sheet) else "",
            figure_data=lambda figure: json.loads(figure.to_json()),
        )
    )
