"""`explain`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from dashboard import escape
from metrics.analysis.comparing import choose_system
from metrics.errors import InputError, Unavailable
from metrics.messages import as_flag
from recscope.cli.console import Format, print_findings, print_json, print_sheet, progress
from recscope.cli.inputs import Inputs, takes_inputs


@partial(takes_inputs, testing=["alpha"])
def explain(
    inputs: Inputs,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one to explain. Default: all, with remedies for the best.")
    ] = None,
    metric: Annotated[
        str,
        typer.Option("--metric", "-m", metavar="SPEC", help="What remedies must improve. Its k decides the misses."),
    ] = "ndcg",
    format: Format = "table",
) -> None:
    """Say why liked items are missed, and what would help."""
    # These load pandas, which the other commands start faster without.
    from dashboard.cards.misses import causes_sheet
    from dashboard.cards.what_if import how_chosen, remedies_sheet, search
    from metrics.analysis import misses

    scored = inputs.scored([metric])
    view = scored.viewed(metric=metric)
    evaluation, config, spec, everyone = view.evaluation, view.test_config, view.metric, view.systems
    systems = [choose_system("system", system, everyone)] if system else everyone
    k = spec.k if spec.has_cutoff else evaluation.settings.k
    print_findings(scored.findings)
    try:
        counts = misses.by_system(evaluation, systems, k)
    except Unavailable as error:
        raise InputError(f"There are no misses to explain: {error.lack.explained(as_flag)}") from None
    try:
        with progress() as report:
            remedies = search(view, system, report)
    except Unavailable as error:
        remedies = None
        typer.echo(escape.line(f"No remedies were tried: {error.lack.explained(as_flag)}"), err=True)
    if format == "json":
        summary, rows = scored.to_dict(), counts[list(misses.CAUSES)].to_dict("index")
        missed = {name: {cause: int(n) if n % 1 == 0 else n for cause, n in row.items()} for name, row in rows.items()}
        found = remedies.to_list() if remedies else []
        print_json({"misses": missed, "remedies": found, **{key: summary[key] for key in ("findings", "settings")}})
        return
    first, sheet = remedies.system if remedies else view.focus.leader(counts.index), causes_sheet(counts)
    notes = [*sheet.notes, f"In the top {k}, " * bool(k) + f"{misses.main_cause(first, counts.loc[first])}."]
    notes = list(map(view.worded, notes))
    helps = [f"What might help. {remedies.statement}."] if remedies else []
    if not remedies or not remedies.offered:
        print_sheet(replace(sheet, notes=notes + helps), format)
    elif format == "csv":  # one table, so that a program can read it
        print_sheet(sheet, format)
        typer.echo(escape.line(f"{helps[0]} --format json gives the remedies too."), err=True)
    else:
        print_sheet(replace(sheet, notes=notes), format)
        print()
        print_sheet(replace(remedies_sheet(remedies, config.level), notes=[*helps, how_chosen(remedies)]), format)
