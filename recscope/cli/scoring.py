"""`evaluate`, `compare`, `check` and `report`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from dashboard import escape
from dashboard.tables import bulk
from dashboard.tables.decision import decision_markdown, decision_text
from dashboard.tables.scores import (
    WIDEST,
    comparison_sheet,
    in_blocks,
    leaderboard_sheet,
    missing_notes,
    scores_sheet,
    with_provenance,
)
from dashboard.tables.sheet import to_text
from metrics.analysis.decision import Conditions, decide
from metrics.analysis.score_table import ScoreTable, per_user_table
from metrics.analysis.view import View
from metrics.analysis.view_state import STATISTICS
from metrics.errors import InputError
from metrics.files import check_writable, replacing
from metrics.messages import as_flag
from metrics.saved import is_saved, write_saved
from recscope.cli.console import Format, print_findings, print_json, print_sheet, progress
from recscope.cli.datasets import evaluate_datasets
from recscope.cli.inputs import All, Baseline, Inputs, Metrics, takes_inputs

NAMES_ACROSS = 100  # the characters that the systems may take as the columns of a terminal


@partial(takes_inputs, several=True)
def evaluate(
    inputs: Inputs,
    metric: Metrics = None,
    all: All = None,
    format: Format = "table",
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Mark significant differences from this system.")
    ] = None,
    best_settings: Annotated[
        bool, typer.Option("--best-settings", help="One row per model: its best setting in each data set.")
    ] = False,
    per_user: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each user's scores: .csv, .parquet or .xlsx.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the evaluation, to open without the raw runs.")
    ] = None,
) -> None:
    """Score systems, on one data set or several."""
    if per_user:
        bulk.check_name(per_user)
    if len(inputs.folders) > 1:
        if save:
            raise InputError("--save holds one data set. Save each folder on its own, and evaluate the saved files.")
        evaluate_datasets(inputs, metric, all, format, baseline, best_settings, per_user)
        return
    if save:
        check_writable(save)
    scored = inputs.scored(metric, all, digests=bool(save), baseline=baseline)
    print_findings(scored.findings)
    if per_user:
        table = per_user_table(scored.evaluation, scored.specs, scored.evaluation.systems)
        if not table.num_rows:
            raise InputError("--per-user: none of these metrics has per-user values here. Add one, such as -m ndcg.")
        bulk.write_file(table, per_user)
    if save:
        with progress() as report:
            write_saved(scored, save, report)
    if format == "json":
        print_json(scored.to_dict())
    else:
        _print_scores(scored, scored.viewed(baseline=baseline, best_settings=best_settings), format)


def _print_scores(scored: ScoreTable, view: View, format: str) -> None:
    standings = view.standings(view.metrics, tested="baseline" in scored.comparing)
    shown = [one for one in standings if one.values]
    many = format == "table" and len(shown) > WIDEST
    names_fit = sum(max(len(system), 7) + 2 for system in view.systems) <= NAMES_ACROSS
    sheet = leaderboard_sheet(view, standings, 4, many and names_fit, as_flag)
    sheet = with_provenance(sheet, view, standings)
    if format == "csv":  # a program gets every system and every metric, in the order given and as typed
        typer.echo("\n".join(map(escape.line, sheet.notes)), err=True)
        sheet = scores_sheet(
            [view.standings([spec])[0] for spec in scored.specs.values()], view.systems, keys=list(scored.specs)
        )
    elif many and not names_fit:
        *earlier, last = (scores_sheet(block, view.order, 4) for block in in_blocks(shown))
        print("".join(f"{to_text(replace(block, notes=()))}\n" for block in earlier), end="")
        sheet = replace(last, notes=sheet.notes)
    print_sheet(sheet, format)


@partial(takes_inputs, testing=STATISTICS)
def compare(
    inputs: Inputs,
    metric: Metrics = None,
    all: All = None,
    baseline: Baseline = None,
    format: Format = "table",
) -> None:
    """Test each system against a baseline."""
    scored = inputs.scored(metric, all, baseline=baseline)
    view = scored.viewed(baseline=baseline)
    compared = scored.compare(view)
    print_findings(scored.findings)
    if format != "json":
        sheet, standings = (
            comparison_sheet(compared, view.test_config, full=format == "csv"),
            view.standings(view.metrics),
        )
        sheet = replace(sheet, notes=[*sheet.notes, *missing_notes(standings, as_flag)])
        print_sheet(with_provenance(sheet, view, standings), format)
        return
    summary = scored.to_dict()
    print_json(
        {
            "comparisons": [one.to_dict(text) for text, row in compared.items() for one in row],
            "unavailable": summary["unavailable"],
            "findings": summary["findings"],
            "settings": summary["settings"] | {"baseline": view.baseline, **vars(view.test_config)},
        }
    )


@partial(takes_inputs, testing=["alpha"])
def check(
    inputs: Inputs,
    require: Annotated[list[str] | None, typer.Option(metavar="CONDITION", help="Such as 'ndcg@10>=0.1'.")] = None,
    no_worse: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Pass only what is shown to be no worse than the baseline.")
    ] = None,
    margin: Annotated[
        str | None, typer.Option(metavar="2%|0.003", help="The loss that --no-worse tolerates. Default: no clear one.")
    ] = None,
    each_segment: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also fail if any group of users by it is clearly worse.")
    ] = None,
    baseline: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="One for all of --no-worse, or one for each.")
    ] = None,
    system: Annotated[list[str] | None, typer.Option(metavar="NAME", help="What to check. Default: all.")] = None,
    format: Annotated[
        Literal["table", "json", "markdown"], typer.Option(case_sensitive=False, help="How to print.")
    ] = "table",
) -> None:
    """Gate a CI job: exit with 1 unless every condition passes. They may also stand under [check] in recscope.toml."""
    stored = {} if inputs.folder is None or is_saved(inputs.folder) else inputs.job().check
    given = {"require": require, "no_worse": no_worse, "baseline": baseline, "system": system}
    conditions = Conditions.of(stored, **given, margin=margin, each_segment=each_segment)
    scored = inputs.scored(conditions.metrics)
    decision = decide(scored.viewed(), conditions, scored.comparing.get("baseline"))
    if format == "table":
        print_findings(finding for finding in decision.findings if finding.level != "info")
        print(decision_text(decision))
    elif format == "json":
        print_json(decision.to_dict())
    else:
        print(decision_markdown(decision), end="")
    if decision.outcome != "pass":
        raise typer.Exit(1)


@partial(takes_inputs, testing=STATISTICS)
def report(
    inputs: Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file.")] = Path("report.html"),
    metric: Metrics = None,
    baseline: Baseline = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The heading.")] = None,
    per_user: Annotated[bool, typer.Option("--per-user", help="Include each user's scores.")] = False,
) -> None:
    """Write the report as one HTML file. It has the verdict, the main charts and the method, and works offline."""
    from dashboard.report.render import render_report

    check_writable(output)
    scored = inputs.scored(metric, digests=True, baseline=baseline)
    print_findings(scored.findings)
    with progress() as step:
        page = render_report(scored.viewed(baseline=baseline), title, per_user, step)
    with replacing(output) as stream:
        stream.write(page.encode())
    typer.echo(f"Wrote {escape.line(output)}", err=True)
