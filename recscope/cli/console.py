"""Results go to stdout; findings, errors and progress to stderr."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from dashboard import escape
from dashboard.tables.sheet import WRITERS, Sheet
from metrics.analysis.wording import in_brief
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.messages import as_flag
from metrics.progress import Progress
from recscope.cli import interrupts

Format = Annotated[
    Literal["table", "json", "csv", "markdown", "latex"], typer.Option(case_sensitive=False, help="How to print.")
]
COLOURS = {"serious": "red", "warning": "yellow", "info": "blue"}
# In a log, quick work stays silent and long work leaves a line this often.
LOG_SECONDS = 10


class Command(TyperCommand):
    """A command that refuses a second value for a flag that takes one. By default the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if given.count(option) > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(f"{option.opts[0]} is given twice, and takes one value. Leave one out.")
        return super().parse_args(ctx, args)


def complain(message: str) -> None:
    typer.echo(f"{typer.style('error', 'red', bold=True)}: {escape.line(message)}", err=True)


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in in_brief(finding.worded(as_flag) for finding in findings):
        level = typer.style(finding.level, COLOURS[finding.level], bold=True)
        typer.echo(f"{level} [{finding.code}] {escape.line(finding.message)}", err=True)


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(data: Any) -> None:
    print(json.dumps(_strict(data), indent=2, ensure_ascii=False, allow_nan=False))


def print_sheet(sheet: Sheet, format: str) -> None:
    print(WRITERS[format](sheet), end="")


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar on a terminal; otherwise a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
        from rich.progress import Progress as Bar

        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Starting", total=1)
            interrupts.before_exit.append(bar.stop)  # which gives the terminal its cursor back
            yield lambda step, done: bar.update(task, description=escape.line(step), completed=done)
        return
    last = time.monotonic()

    def log(step: str, done: float) -> None:
        nonlocal last
        if time.monotonic() - last > LOG_SECONDS:
            last = time.monotonic()
            typer.echo(f"{escape.line(step)}: {done:.0%}", err=True)

    yield log
