"""Filling the report's template with the story and the cards that are declared for it."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from dashboard.cards import scores
from dashboard.cards.card import Card, all_cards
from dashboard.cards.findings import finding_groups, health
from dashboard.cards.story import room_palette, story
from dashboard.charts.style import CONFIG, palette_of
from dashboard.markup import styles, templates
from dashboard.tables.scores import WIDEST, column_title, explain, in_blocks, recipe_notes
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.defaults import opening_metrics
from metrics.analysis.resolving import names_the_headline
from metrics.analysis.score_table import per_user_table
from metrics.analysis.statements.differences import method
from metrics.analysis.verdict import whole_verdict
from metrics.analysis.view import View
from metrics.analysis.wording import formatter
from metrics.errors import Unavailable
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent

SECTIONS = (
    "The scores in full",
    "The best setting",
    "Version by version",
    "Online tests",
    "More on the users",
    "More on the costs",
)
OF_ALL = SECTIONS[1:4]  # the charts of the other sections have only the shortlist of a sweep


def _sections(view: View, specs: Sequence[Spec], progress: Progress) -> dict[str, list[Card]]:
    """Make the cards of each section. One that lacks an input is left out."""
    builders = [
        (SECTIONS[0], partial(scores.table, own, block, intervals=True, tested=True))
        for own in scores.separate_contests(view, specs)
        for block in ([own.metrics] if len(own.systems) <= WIDEST else in_blocks(own.metrics))
    ]
    builders += [
        (title, partial(kind if title in OF_ALL else kind.in_brief, view))
        for title in SECTIONS
        for kind in all_cards()
        if kind.report == title
    ]
    sections = dict[str, list[Card]]()
    for done, (title, build) in enumerate(builders):
        progress("Writing the report", done / len(builders))
        with suppress(Unavailable):
            built = build()
            sections.setdefault(title, []).append(built)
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


def render_report(view: View, title: str | None = None, per_user: bool = False, progress: Progress = silent) -> str:
    """Write the report of a view as HTML. With `per_user`, it holds each user's scores."""
    evaluation, specs, metric = view.evaluation, list(view.metrics), view.metric
    if names_the_headline(evaluation, specs):
        specs = list(dict.fromkeys([*map(view.spec, opening_metrics(evaluation)), *specs]))
    try:
        screens, verdict, no_verdict = list(story(view)), whole_verdict(view), ""
    except Unavailable as reason:
        screens, verdict, no_verdict = [], None, f"{metric.label}: {reason}."
    compared = [one for row in view.compare(specs) for one in row if not math.isnan(one.difference.estimate)]
    settings = {name: _setting_text(value) for name, value in evaluation.metadata.settings.items()}
    return (
        templates()
        .get_template("report.html")
        .render(
            title=title or "Recommender systems compared",
            view=view,
            palette=palette_of(view),
            derived=recipe_notes(evaluation.metadata.recipes, view.systems),
            story=screens,
            room=room_palette(view),
            verdict=verdict,
            meaning=f"{metric.label}: {view.worded(scores.meaning(metric))}",
            no_verdict=no_verdict,
            tests=method(compared) if compared else "",
            sections=_sections(view, specs, progress),
            health=health(view.findings),
            findings=finding_groups(view.findings),
            method=_method_sheets(view, list(dict.fromkeys([metric, *specs]))),
            settings=settings,
            per_user=_per_user_sheet(view, specs) if per_user else None,
            made=f"Recscope {version('recscope')} on {datetime.now(UTC):%Y-%m-%d}",
            styles=styles("parts", "report"),
            plotly=get_plotlyjs(),
            config=CONFIG,
            kind_of=lambda body: "chart" if isinstance(body, go.Figure) else "sheet" if isinstance(body, Sheet) else "",
            figure_data=lambda figure: json.loads(figure.to_json()),
        )
    )
