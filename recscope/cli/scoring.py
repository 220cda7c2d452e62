"""`evaluate`, `compare`, `check` and `report`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dashboard import escape
from dashboard.tables import bulk
from dashboard.tables.scores import WIDEST, comparison_sheet, in_blocks, leaderboard_sheet, missing_notes, recipe_notes
from metrics.analysis.comparing import choose_system
from metrics.analysis.gates import Gate, Requirement, check_no_worse, check_requirement
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.score_table import ScoreTable, per_user_table
from metrics.errors import InputError
from metrics.files import check_writable, replacing
from metrics.saved import write_saved
from recscope.cli.console import Format, print_findings, print_json, print_sheet, progress
from recscope.cli.datasets import evaluate_datasets
from recscope.cli.inputs import All, Inputs, Metrics, takes_inputs

NAMES_ACROSS = 100  # the characters that the systems may take as the columns of a terminal

Baseline = Annotated[str | None, typer.Option(metavar="NAME", help="The system to beat. Default: the first.")]
Test = Annotated[str | None, typer.Option(metavar="t|randomization|wilcoxon", help="The paired test. Default: t.")]
Correction = Annotated[str | None, typer.Option(metavar="holm|bh|none", help="For several systems. Default: holm.")]
Alpha = Annotated[float | None, typer.Option(metavar="X", help="The level of tests and intervals. Default: 0.05.")]


@partial(takes_inputs, several=True)
def evaluate(
    inputs: Inputs,
    metric: Metrics = None,
    all: All = None,
    format: Format = "table",
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Mark significant differences from this system.")
    ] = None,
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
        evaluate_datasets(inputs, metric, all, format, baseline, per_user)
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
        _print_scores(scored, format)


def _print_scores(scored: ScoreTable, format: str) -> None:
    evaluation, systems = scored.evaluation, scored.evaluation.systems
    tested = (scored.baseline(), scored.test_config()) if "baseline" in scored.comparing else None
    columns = leaderboard(evaluation, list(scored.specs.values()), systems, baseline=tested)
    notes, as_sheet = (
        missing_notes(columns, flags=True),
        partial(leaderboard_sheet, systems=systems, digits=4),
    )
    shown = [column for column in columns if column.values]
    if format != "table" or len(columns) <= WIDEST:
        sheet = as_sheet(columns, keys=list(scored.specs))
    elif sum(max(len(system), 7) + 2 for system in systems) <= NAMES_ACROSS or not shown:
        sheet = as_sheet(shown, by_metric=True)
    else:
        *earlier, sheet = map(as_sheet, in_blocks(shown))
        for block in earlier:
            print_sheet(block, format)
            print()
    notes += recipe_notes(evaluation.metadata.recipes, systems)
    if format == "csv" and notes:
        typer.echo("\n".join(map(escape.line, notes)), err=True)
    print_sheet(replace(sheet, notes=[*sheet.notes, *notes]), format)


@takes_inputs
def compare(
    inputs: Inputs,
    metric: Metrics = None,
    all: All = None,
    baseline: Baseline = None,
    test: Test = None,
    correction: Correction = None,
    alpha: Alpha = None,
    format: Format = "table",
) -> None:
    """Test each system against a baseline."""
    scored = inputs.scored(metric, all, baseline=baseline, test=test, correction=correction, alpha=alpha)
    test_config, chosen = scored.test_config(), scored.baseline()
    compared = scored.compare(chosen, test_config)
    print_findings(scored.findings)
    if format != "json":
        sheet = comparison_sheet(compared, test_config, full=format == "csv")
        notes = missing_notes(
            leaderboard(scored.evaluation, [*scored.specs.values()], scored.evaluation.systems), flags=True
        )
        notes += recipe_notes(scored.evaluation.metadata.recipes, scored.evaluation.systems)
        print_sheet(replace(sheet, notes=[*sheet.notes, *notes]), format)
        return
    summary = scored.to_dict()
    print_json(
        {
            "comparisons": [one.to_dict(text) for text, row in compared.items() for one in row],
            "unavailable": summary["unavailable"],
            "findings": summary["findings"],
            "settings": summary["settings"] | {"baseline": chosen, **vars(test_config)},
        }
    )


@takes_inputs
def check(
    inputs: Inputs,
    require: Annotated[list[str] | None, typer.Option(metavar="CONDITION", help="Such as 'ndcg@10>=0.1'.")] = None,
    no_worse: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Fail if the whole interval is on the worse side.")
    ] = None,
    baseline: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="One for all of --no-worse, or one for each.")
    ] = None,
    system: Annotated[list[str] | None, typer.Option(metavar="NAME", help="What to check. Default: all.")] = None,
    alpha: Alpha = None,
) -> None:
    """Gate a CI job: exit with 1 if a condition fails."""
    requirements, no_worse = [Requirement.of(text) for text in require or ()], no_worse or []
    if not requirements and not no_worse:
        raise InputError("There is nothing to check. Give --require 'ndcg@10>=0.1', or --no-worse with --baseline.")
    scored = inputs.scored([*(wanted.metric for wanted in requirements), *no_worse], alpha=alpha)
    evaluation = scored.evaluation
    baselines = baseline or ([scored.baseline()] if "baseline" in scored.comparing else [])
    baselines = [choose_system("baseline", name, evaluation.systems) for name in baselines]
    if no_worse and len(baselines) not in (1, len(no_worse)):
        raise InputError("--no-worse needs --baseline NAME: one for all conditions, or one for each.")
    systems = [choose_system("system", name, evaluation.systems) for name in system or evaluation.systems]
    gates: list[Gate] = [gate for wanted in requirements for gate in check_requirement(evaluation, wanted, systems)]
    for at, text in enumerate(no_worse):
        gates += check_no_worse(evaluation, text, baselines[at % len(baselines)], systems, scored.test_config())
    print_findings(scored.findings)
    for gate in gates:
        word = typer.style("PASS" if gate.passed else "FAIL", "green" if gate.passed else "red", bold=True)
        typer.echo(f"{word}  {escape.line(f'{gate.system}: {gate.condition}: {gate.detail}')}")
    if not all(gate.passed for gate in gates):
        raise typer.Exit(1)


@takes_inputs
def report(
    inputs: Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file.")] = Path("report.html"),
    metric: Metrics = None,
    baseline: Baseline = None,
    test: Test = None,
    correction: Correction = None,
    alpha: Alpha = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The heading.")] = None,
    per_user: Annotated[bool, typer.Option("--per-user", help="Include each user's scores.")] = False,
) -> None:
    """Write one HTML file with the verdict, the main charts and the method. It works offline."""
    from dashboard.report import Contents, render_report

    check_writable(output)
    scored = inputs.scored(metric, digests=True, baseline=baseline, test=test, correction=correction, alpha=alpha)
    print_findings(scored.findings)
    evaluation, specs = scored.evaluation, list(scored.specs.values())
    chosen = scored.baseline() if "baseline" in scored.comparing else None
    contents = Contents(evaluation.systems, specs, scored.test_config(), chosen, title, per_user)
    with progress() as step:
        page = render_report(evaluation, contents, step)
    with replacing(output) as stream:
        stream.write(page.encode())
    typer.echo(f"Wrote {escape.line(output)}", err=True)
