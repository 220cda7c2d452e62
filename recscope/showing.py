"""`result.show()`: the dashboard in a process of its own, which gets the data through a pipe and writes no file."""

from __future__ import annotations

import atexit
import html
import io
import os
import socket
import subprocess
import sys
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
from pyarrow import csv, parquet

from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import ViewState
from metrics.engine.job import Job
from metrics.errors import InputError
from metrics.inputs import Entry, Upload, label
from metrics.inputs.formats.frames import parse_object
from metrics.inputs.sources.storage import Location, as_file
from metrics.measures.registry import FAMILIES, OWN_FAMILY, REGISTRY
from metrics.study.settings import parse_choice
from recscope.progress import in_notebook
from recscope.views import judged_by

LOOPBACK = "127.0.0.1"
READY = "ready"


@dataclass(frozen=True)
class Request:
    """All that the server's process needs."""

    origin: Job | Location
    view: ViewState
    scores: dict[str, dict[str, float | None]]  # which the dashboard must give too
    port: int
    own_metrics: dict[str, Any]
    families: dict[str, str]


class Dashboard:
    """A running dashboard. It also works in a `with` statement.

    Attributes:
        url: Its address.
    """

    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.url, self._process = f"http://{LOOPBACK}:{port}", process
        atexit.register(self.close)  # which also keeps it running when no variable holds it

    def close(self) -> None:
        """Stop the server. Files that were added in it, and copies that were kept there, go with it."""
        atexit.unregister(self.close)
        self._process.kill()
        with suppress(OSError), self._process:
            pass  # leaving the block closes the pipes and waits

    def __enter__(self) -> Dashboard:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"The dashboard is at {self.url}" if self._process.poll() is None else "The dashboard is closed."


def show(
    scored: ScoreTable, origin: Job | Location | None, where: str | None, port: int | None, height: int
) -> Dashboard:
    where = parse_choice("where", where or ("inline" if in_notebook() else "tab"), ("inline", "tab", "none"))
    if where == "inline" and not in_notebook():
        raise InputError('where cannot be "inline" outside a notebook. Use "tab".')
    if origin is None:
        raise InputError("This result does not know its inputs. Make it with recscope.evaluate or recscope.load.")
    request = request_for(scored, origin, _free_port(port))
    dashboard = _start(request)
    if where == "tab":
        webbrowser.open(dashboard.url)
    elif where == "inline":
        from IPython.display import display

        # Under Jupyter's usual name for this machine, the frame may have cookies, which uploads need.
        source = f"http://localhost:{request.port}"
        link = f'<a href="{dashboard.url}" target="_blank">Open in a tab</a>'
        frame = (
            f'<iframe src="{source}" title="Recscope" width="100%" height="{html.escape(str(height))}" frameborder="0">'
        )
        display({"text/html": f"{frame}</iframe>{link}", "text/plain": repr(dashboard)}, raw=True)
    return dashboard


def request_for(scored: ScoreTable, origin: Job | Location, port: int) -> Request:
    return Request(
        replace(origin, entries=list(map(_as_upload, origin.entries))) if isinstance(origin, Job) else origin,
        _opening_view(scored),
        {system: {text: score.value for text, score in row.items()} for system, row in scored.scores.items()},
        port,
        {name: metric for name, metric in REGISTRY.items() if metric.family == OWN_FAMILY},
        dict(FAMILIES),
    )


def _opening_view(scored: ScoreTable) -> ViewState:
    """On the verdict's metric. Under its title in the menu, if it has one, it follows the sidebar's k."""
    spec = judged_by(scored)
    usual = scored.evaluation.spec(spec.metric.name) == spec
    return ViewState.of({"metric": spec.metric.title if usual else str(spec)})


def _as_upload(entry: Entry) -> Entry:
    """A table in memory as a file in memory, which the dashboard can preview, copy and offer for download."""
    if as_file(entry.source) is not None:
        return entry
    name, stream = entry.name or label(entry.source), io.BytesIO()
    parsed = parse_object(entry.source, name, entry)
    if parsed.headed:
        parquet.write_table(parsed.table, stream)
    else:
        csv.write_csv(parsed.table, stream, csv.WriteOptions(include_header=False))
    upload = Upload(f"{entry.system or entry.kind}.{'parquet' if parsed.headed else 'csv'}", stream.getvalue())
    return replace(entry, source=upload, columns={**parsed.fixed, **entry.columns})


def _free_port(wanted: int | None) -> int:
    try:
        with socket.create_server((LOOPBACK, wanted or 0)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(f"Cannot listen on port {wanted}: {error}. Choose another port, or leave it out.") from None


def _start(request: Request) -> Dashboard:
    try:
        message = cloudpickle.dumps(request)
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        cure = "Register it again without that object."
        raise InputError(f"A metric of your own cannot be sent to the dashboard: {error}. {cure}") from None
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "recscope.show_server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # interrupting a cell must not stop it
    )
    dashboard = Dashboard(process, request.port)
    assert process.stdin and process.stdout
    try:
        with suppress(BrokenPipeError):
            process.stdin.write(message)
            process.stdin.flush()
        if (answer := process.stdout.readline().decode().strip()) != READY:
            raise InputError(answer or "The dashboard's server stopped as it started. Its error went to stderr.")
    except BaseException:
        dashboard.close()
        raise
    return dashboard
