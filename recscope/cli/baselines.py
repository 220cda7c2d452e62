"""`baselines`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from dashboard import escape
from metrics.engine.job import column_choices
from recscope.cli.console import print_findings, progress
from recscope.cli.inputs import Column, Encoding


def baselines(
    ratings: Annotated[str, typer.Argument(metavar="RATINGS", help="user, item, [rating], [time].")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="The study folder to write.")],
    split: Annotated[
        str, typer.Option(metavar="auto|time|last|random", help="auto: by time if there is one.")
    ] = "auto",
    test_share: Annotated[float, typer.Option(metavar="X", help="The share to hold out.")] = 0.2,
    k: Annotated[int, typer.Option("--k", "-k", metavar="N", help="The length of the lists.")] = 20,
    seed: Annotated[int, typer.Option(metavar="N", help="For all that is random.")] = 0,
    seeds: Annotated[int, typer.Option(metavar="N", help="How many seeds the random models get.")] = 1,
    folds: Annotated[int, typer.Option(metavar="N", help="How many splits to make.")] = 1,
    next_item: Annotated[
        bool, typer.Option("--next-item", help="The file is a log of clicks: predict each from those before it.")
    ] = False,
    validation: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write a study to tune on, split from the history.")
    ] = None,
    column: Column = None,
    encoding: Encoding = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Allow a folder that is not empty.")] = False,
) -> None:
    """Make a study from one file of interactions. It gets a split, and simple systems fitted on that."""
    from metrics.baselines import make_study

    columns = {role: header for (_, role), header in column_choices(column).items()}
    with progress() as report:
        options: dict[str, Any] = {"split": split, "test_share": test_share, "k": k, "seed": seed, "column": columns}
        options |= {"seeds": seeds, "folds": folds, "next_item": next_item, "validation": validation}
        study = make_study(ratings, output, overwrite=overwrite, encoding=encoding, progress=report, **options)
    print_findings(study.findings)
    print(escape.line(f"Wrote {output}, with the {study.split} split. Open it with: recscope {output}"))
