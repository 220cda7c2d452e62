"""`interleave build`, `judge` and `plan`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
import typer

from dashboard.tables import bulk
from dashboard.tables.online import judgement_sheet, plan_sheet, records, records_sheet
from metrics.api import open_job
from metrics.engine.evaluation import Evaluation
from metrics.engine.job import column_choices
from metrics.findings import Finding
from metrics.messages import as_flag
from recscope.cli.console import Command, Format, print_findings, print_json, print_sheet, progress
from recscope.cli.inputs import Column, Encoding, Inputs, takes_inputs

app = typer.Typer(help="Build, judge and plan interleaving tests.", rich_markup_mode=None, no_args_is_help=True)

Systems = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Give it twice where there are more runs.")]
Mixing = Annotated[str, typer.Option(metavar="team-draft|balanced", help="How the two lists are mixed.")]
Alpha = Annotated[float, typer.Option(metavar="X", help="The level of the test.")]


def _evaluation(inputs: Inputs) -> Evaluation:
    with progress() as report:
        return open_job(inputs.job(), report, digests=False)


def _json(findings: list[Finding], **frames: Any) -> None:
    print_json(
        {name: records(frame) for name, frame in frames.items()}
        | {"findings": [f.worded(as_flag).to_dict() for f in findings]}
    )


@app.command(cls=Command)
@takes_inputs
def build(
    inputs: Inputs,
    system: Systems = None,
    method: Mixing = "team-draft",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help=".csv or .parquet. Default: CSV on stdout.")
    ] = None,
) -> None:
    """Mix two runs into lists to serve. Their columns are user, item, rank, team. Ids are written exactly."""
    from metrics.interleaving.serving import build_lists

    if output:
        bulk.check_name(output)
    result = build_lists(_evaluation(inputs), system, method=method)
    print_findings(result.findings)
    table = pa.Table.from_pandas(result.lists, preserve_index=False)
    if output:
        bulk.write_file(table, output, exact=True)
    else:
        sys.stdout.write(bulk.to_bytes(table, "csv", exact=True).decode())


@app.command(cls=Command)
def judge(
    log: Annotated[str, typer.Argument(metavar="LOG", help="user, impression, item, team, clicked.")],
    baseline: Annotated[str | None, typer.Option(metavar="TEAM", help="Default: the name that sorts first.")] = None,
    alpha: Alpha = 0.05,
    seed: Annotated[int, typer.Option(metavar="N", help="For the resamples.")] = 0,
    column: Column = None,
    encoding: Encoding = None,
    format: Format = "table",
) -> None:
    """Name the winner of a logged test."""
    from metrics import interleaving

    columns = {role: header for (_, role), header in column_choices(column).items()}
    result = interleaving.judge(log, baseline=baseline, alpha=alpha, seed=seed, column=columns, encoding=encoding)
    print_findings(result.findings)
    if format == "json":
        _json(result.findings, comparisons=result.comparisons)
    else:
        frame = result.comparisons
        print_sheet(records_sheet(frame) if format == "csv" else judgement_sheet(frame, alpha), format)


@app.command(cls=Command)
@takes_inputs
def plan(
    inputs: Inputs,
    system: Systems = None,
    method: Mixing = "team-draft",
    power: Annotated[float, typer.Option(metavar="X", help="The chance of finding the difference.")] = 0.8,
    alpha: Alpha = 0.05,
    click_relevant: Annotated[float, typer.Option(metavar="X", help="The chance of a click if relevant.")] = 0.8,
    click_other: Annotated[float, typer.Option(metavar="X", help="The chance of a click if not.")] = 0.05,
    format: Format = "table",
) -> None:
    """Plan the size of a test. It simulates clicks, and gives the users that interleaving and an A/B test each need."""
    from metrics.interleaving.planning import plan_test

    chances: dict[str, Any] = {
        "power": power,
        "alpha": alpha,
        "click_relevant": click_relevant,
        "click_other": click_other,
    }
    result = plan_test(_evaluation(inputs), system, method=method, **chances)
    print_findings(result.findings)
    if format == "json":
        _json(result.findings, needs=result.needs, curves=result.curves)
    else:
        print_sheet(records_sheet(result.needs) if format == "csv" else plan_sheet(result.needs, power), format)
