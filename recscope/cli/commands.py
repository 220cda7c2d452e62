"""The list of commands, and the exit status of each kind of failure."""

from __future__ import annotations

import atexit
import errno
import gc
import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from metrics.drafts import discard_drafts
from metrics.errors import InputError
from metrics.inputs.sources import storage
from metrics.messages import as_flag, worded
from metrics.suggest import suggest
from recscope.cli import baselines, explain, glossary, interleave, interrupts, scoring, segments, select, serve, studies
from recscope.cli.console import Command, complain

HELP = """Compare recommender systems: which is better, by how much, for whom and at what cost.

With no command, `recscope [FOLDER | SAVED]` opens the dashboard, on the demo if given nothing.
"""
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serve.serve,
    "evaluate": scoring.evaluate,
    "compare": scoring.compare,
    "check": scoring.check,
    "segments": segments.segments,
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
    app.command(_name, cls=Command)(_command)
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
    if not first.startswith("-") and not storage.exists(storage.locate(first)):
        hint = suggest(first, names, "See `recscope --help`.")
        raise InputError(f"'{first}' is no command, folder or saved evaluation. {hint}")
    return ["serve", *arguments]


def run(arguments: list[str] | None) -> None:
    if arguments is None:
        interrupts.before_exit.append(discard_drafts)
        # Unbuffered, as under PYTHONUNBUFFERED, Python drops what a filling disk does not take, and raises nothing.
        if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
            sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    atexit.register(gc.freeze)  # Python's last garbage collections would add a tenth of a second
    try:
        try:
            app(_with_command(sys.argv[1:] if arguments is None else arguments), prog_name="recscope")
        except SystemExit as stopped:
            if isinstance(stopped.__context__, BrokenPipeError):  # Typer's 1 would pass for a failed check
                raise stopped.__context__ from None
            raise
        finally:
            print(end="", flush=True)
    except InputError as error:
        _fail(2, worded(error.message, as_flag))
    except MemoryError:
        _fail(2, "This machine ran out of memory. Evaluate fewer systems at once, or use --engine dask on a cluster.")
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        _fail(141)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            what = error.filename or "The output"
            _fail(2, f"{what} cannot be written ({error.strerror}). Free some space, or write to another disk.")
        # Python's own status would be 1, which CI would take for a failed check.
        if os.environ.get("RECSCOPE_DEBUG"):
            traceback.print_exc()
        _fail(3, f"Recscope hit a fault of its own ({type(error).__name__}: {error}). RECSCOPE_DEBUG=1 shows where.")


def _fail(status: int, message: str = "") -> NoReturn:
    with suppress(OSError):
        if message:
            complain(message)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would flush it again as it ends, print that error, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
