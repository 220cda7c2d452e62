"""`select`: the best setting of each model, under conditions."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from dashboard import escape
from dashboard.tables.scores import leaderboard_sheet, with_provenance
from dashboard.tables.selection import selection_sheet
from metrics.analysis.experiments import selection as choosing
from metrics.analysis.experiments.datasets import name_datasets
from metrics.analysis.gates import Requirement
from metrics.analysis.statements.experiments import Chosen, HowClear
from metrics.analysis.view_state import STATISTICS
from metrics.errors import InputError, Unavailable
from metrics.inputs.sources.storage import locate
from metrics.messages import as_flag
from recscope.cli.console import Format, print_findings, print_json, print_sheet
from recscope.cli.inputs import Inputs, takes_inputs


@partial(takes_inputs, testing=STATISTICS)
def select(
    inputs: Inputs,
    metric: Annotated[
        list[str] | None, typer.Option("--metric", "-m", metavar="SPEC", help="What to choose by. Default: ndcg.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help="Such as 'catalog_coverage@10>=0.2'. All must hold.")
    ] = None,
    confirm_on: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="The test study, in which to score the chosen systems.")
    ] = None,
    format: Format = "table",
) -> None:
    """Choose each model's best setting, and the best of those."""
    text, *more = metric or ["ndcg"]
    if more:
        raise InputError(f"select chooses by one metric. Make the others conditions, as in --where '{more[0]}>=0.1'.")
    conditions = [Requirement.of(condition, "where") for condition in where or ()]
    texts = [text, *(wanted.metric for wanted in conditions)]
    scored = inputs.scored(texts, digests=bool(confirm_on))
    view = scored.viewed(metric=text)
    try:
        selection = choosing.select(view, conditions)
    except Unavailable as error:
        print_findings(scored.findings)
        raise InputError(f"No system has a value of {text}: {error.lack.explained(as_flag)}") from None
    if confirm_on:
        held_out = inputs.for_folder(folder := locate(confirm_on)).scored([str(view.metric)], digests=True).evaluation
        name = next(iter(name_datasets([folder])))
        selection = choosing.confirm(selection, view, held_out, name)
    findings = [*scored.findings, *selection.findings]
    print_findings(findings)
    if format == "json":
        print_json(selection.to_dict() | {"findings": [finding.worded(as_flag).to_dict() for finding in findings]})
        return
    sheet, said = selection_sheet(selection, 4), [f"{Chosen(selection)}.", str(HowClear(selection))]
    if selection.among and not selection.best and format != "csv":  # the numbers are shown, though none may win
        sheet = leaderboard_sheet(view, [selection.column], 4)
    sheet = with_provenance(sheet, view)
    if format not in ("table", "csv"):
        print_sheet(replace(sheet, notes=[*said, *sheet.notes]), format)
        return
    typer.echo("\n".join(map(escape.line, said)) + "\n", err=format == "csv")
    if sheet.rows or format == "csv":
        print_sheet(sheet, format)
