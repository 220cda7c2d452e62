"""`segments`."""

from __future__ import annotations

from functools import partial
from typing import Annotated

import typer

from recscope.cli.console import Format, print_findings, print_json
from recscope.cli.inputs import Baseline, Inputs, takes_inputs


@partial(takes_inputs, testing=["alpha"])
def segments(
    inputs: Inputs,
    metric: Annotated[
        str | None, typer.Option("--metric", "-m", metavar="SPEC", help="The metric to judge by. Default: nDCG.")
    ] = None,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="The system to look at. Default: the leader.")
    ] = None,
    baseline: Baseline = None,
    format: Format = "table",
) -> None:
    """Find the users whom a system serves badly. With --segment, also set those users against the rest."""
    from recscope.segments import Segments  # it loads pandas

    scored = inputs.scored([metric] if metric else None, baseline=baseline)
    print_findings(scored.findings)
    found = Segments(scored.viewed(metric=metric, baseline=baseline), system)
    if format == "json":
        print_json(found.to_dict())
    else:
        print(found._written(format), end="")
