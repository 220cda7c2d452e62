"""A progress bar for long work in a notebook or on a terminal."""

from __future__ import annotations

import html
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from metrics.progress import Progress

QUIET_SECONDS = 1.0  # work that ends sooner shows no bar
REDRAW_SECONDS = 0.2


def in_notebook() -> bool:
    """Whether this is a Jupyter kernel, and so can show HTML."""
    ipython = sys.modules.get("IPython")
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel"))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """The bar goes when the work ends. A log or a pipe gets none."""
    due, draw = time.monotonic() + QUIET_SECONDS, list[Progress]()
    with ExitStack() as stack:

        def report(step: str, done: float) -> None:
            nonlocal due
            if time.monotonic() < due or not (in_notebook() or (sys.stderr and sys.stderr.isatty())):
                return
            if not draw:
                draw.append(stack.enter_context(_notebook_bar() if in_notebook() else _terminal_bar()))
            draw[0](step, done)
            due = time.monotonic() + REDRAW_SECONDS

        yield report


@contextmanager
def _notebook_bar() -> Iterator[Progress]:
    from IPython.display import HTML, display

    place = display(HTML(""), display_id=True)
    try:
        yield lambda step, done: place.update(HTML(f'<progress value="{done:.3f}"></progress> {html.escape(step)}'))
    finally:
        place.update(HTML(""))


@contextmanager
def _terminal_bar() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Bar

    columns = TextColumn("{task.description}", markup=False), BarColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda step, done: bar.update(task, description=step, completed=done)
