"""The `recscope` command."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Callable
from typing import Annotated

import typer

from metrics.errors import InputError
from metrics.messages import as_flag, worded
from metrics.suggest import suggest
from recscope.cli import baselines, explain, glossary, interleave, scoring, select, serve, studies
from recscope.cli.console import complain

HELP = """Compare recommender systems: which is better, by how much, for whom and at what cost.

With no command, `recscope [FOLDER | SAVED]` opens the dashboard, on the demo if given nothing.
"""
COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serve.serve,
    "evaluate": scoring.evaluate,
    "compare": scoring.compare,
    "check": scoring.check,
    "select": select.select,
    "explain": explain.explain,
    "report": scoring.report,
    "studies": studies.studies,
    "baselines": baselines.baselines,
    "metrics": glossary.metrics,
}

app = typer.Typer(
    help=HELP,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command in COMMANDS.items():
    app.command(_name)(_command)
app.add_typer(interleave.app, name="interleave")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"recscope {version('recscope')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def _with_command(arguments: list[str]) -> list[str]:
    """Anything but a command is for the dashboard."""
    first, names = [*arguments, "--"][0], [*COMMANDS, "interleave"]
    if first in (*names, "-h", "--help", "--version"):
        return arguments
    if not first.startswith("-") and not os.path.exists(first):  # noqa: PTH110 (Path.exists raises on a long name)
        hint = suggest(first, names, "See `recscope --help`.")
        raise InputError(f"'{first}' is no command, folder or saved evaluation. {hint}")
    return ["serve", *arguments]


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 when a check failed, 2 on bad input or usage, and 3 on a fault of its own."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    atexit.register(gc.freeze)  # Python's last garbage collections would add a tenth of a second
    try:
        arguments = _with_command(sys.argv[1:] if arguments is None else arguments)
        app(arguments, prog_name="recscope")
    except InputError as error:
        complain(worded(error.message, as_flag))
        sys.exit(2)
    except MemoryError:
        complain("This machine ran out of memory. Evaluate fewer systems at once, or use --engine dask on a cluster.")
        sys.exit(2)
    except Exception as error:
        # Python's own status would be 1, which CI would take for a failed check.
        if os.environ.get("RECSCOPE_DEBUG"):
            traceback.print_exc()
        complain(f"Recscope hit a fault of its own ({type(error).__name__}: {error}). RECSCOPE_DEBUG=1 shows where.")
        sys.exit(3)
