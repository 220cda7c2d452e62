"""`result.show()`: the dashboard in a process of its own, which gets the data through a pipe and writes no file."""

from __future__ import annotations

import atexit
import io
import os
import subprocess
import sys
import threading
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Any
from uuid import uuid4

import cloudpickle
from pyarrow import csv, parquet

from dashboard.markup import templates
from dashboard.state.workspace import Workspace
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import ViewState
from metrics.engine.fingerprint import CHANGED, Fingerprint, can_change
from metrics.engine.job import UNTITLED, Job
from metrics.errors import InputError
from metrics.inputs import Upload, label
from metrics.inputs.formats.frames import parse_object
from metrics.inputs.sources.file_list import StudyFile
from metrics.inputs.sources.storage import Location, as_file
from metrics.kernels.processes import first_line
from metrics.measures.registry import FAMILIES, OWN_FAMILY, REGISTRY
from metrics.saved import saved_bytes
from metrics.study.settings import parse_choice
from recscope.cli.serve import LOOPBACK, free_port
from recscope.progress import in_notebook

START_SECONDS = 120
HUB_PREFIX = "JUPYTERHUB_SERVICE_PREFIX"  # the path of the user's notebook server on a JupyterHub


@dataclass(frozen=True)
class Launch:
    """All that the server's process needs."""

    job: Job
    port: int
    framed: bool  # whether a notebook shows it
    own_metrics: dict[str, Any]
    families: dict[str, str]


class Dashboard:
    """A running dashboard. It also works in a `with` statement.

    Attributes:
        url: Its link. Anyone on this machine who has it sees the data; no one else does.
    """

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.url, self._process = "", process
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
    prefix, port = os.environ.get(HUB_PREFIX), free_port(LOOPBACK, [port or 0])
    own_metrics = {name: metric for name, metric in REGISTRY.items() if metric.family == OWN_FAMILY}
    launch = Launch(job_of(scored, origin), port, where == "inline" or bool(prefix), own_metrics, dict(FAMILIES))
    dashboard, query, ticket = _start(launch)
    dashboard.url = f"http://{LOOPBACK}:{port}/{query}"
    if where == "tab":
        webbrowser.open(f"http://{LOOPBACK}:{port}/?key={ticket}")
    elif where == "inline":
        from IPython.display import display

        frame = templates().get_template("frame.html")
        shown = frame.render(url=dashboard.url, prefix=prefix, port=port, query=query, height=height, id=uuid4().hex)
        display({"text/html": shown, "text/plain": repr(dashboard)}, raw=True)
    return dashboard


def job_of(scored: ScoreTable, origin: Job | Location) -> Job:
    """The study that was scored, for another process. Raises InputError if an input has changed since."""
    if isinstance(origin, Job):
        for file, source in zip(origin.entries, scored.evaluation.metadata.sources, strict=True):
            if can_change(file.source) and (source.digest == CHANGED or Fingerprint(file).digest != source.digest):
                raise InputError(
                    f"{file.label}: has changed since it was scored, so the dashboard would show other numbers. "
                    "Evaluate again."
                )
        title = "From Python" if origin.title == UNTITLED else origin.title
        workspace = Workspace(replace(origin, files=tuple(map(_as_upload, origin.files)), title=title))
    else:
        whole = ScoreTable(scored.evaluation.everyone, list(scored.specs), scored.comparing, view=scored.view)
        workspace = Workspace.open(Upload(label(origin), saved_bytes(whole)))
    segment = ViewState.of({"segment": scored.evaluation.conditions})
    return workspace.with_view(_opening_view(scored) | workspace.view | segment).job


def _opening_view(scored: ScoreTable) -> ViewState:
    """The view on the verdict's metric. Under its title in the menu, if it has one, it follows the sidebar's k."""
    spec = scored.viewed().metric
    usual = scored.evaluation.spec(spec.metric.name) == spec
    return ViewState.of({"metric": spec.metric.title if usual else str(spec)})


def _as_upload(entry: StudyFile) -> StudyFile:
    """A table in memory as a file in memory, which the dashboard can preview, copy and offer for download."""
    if as_file(entry.source) is not None:
        return entry
    name, stream = entry.label, io.BytesIO()
    parsed = parse_object(entry.source, name, entry)
    if parsed.headed:
        parquet.write_table(parsed.table, stream)
    else:
        csv.write_csv(parsed.table, stream, csv.WriteOptions(include_header=False))
    upload = Upload(f"{entry.system or entry.kind}.{'parquet' if parsed.headed else 'csv'}", stream.getvalue())
    return replace(entry, source=upload, columns={**parsed.fixed, **entry.columns})


def _start(launch: Launch) -> tuple[Dashboard, str, str]:
    """Start the server. Returns it with the query of its link, and a ticket that stands for that once."""
    try:
        message = cloudpickle.dumps(launch)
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
    dashboard = Dashboard(process)
    assert process.stdin and process.stdout
    try:
        # A server that hangs before it has read all would block the writing too.
        threading.Thread(target=_send, args=(process.stdin, message), daemon=True).start()
        if (answer := first_line(process.stdout, START_SECONDS)) is None:
            raise InputError(f"The dashboard's server did not start in {START_SECONDS} seconds. Try again.")
        if not answer:
            raise InputError("The dashboard's server stopped as it started. Its error went to stderr.")
    except BaseException:
        dashboard.close()
        raise
    query, ticket = answer.split()
    return dashboard, query, ticket


def _send(pipe: IO[bytes], message: bytes) -> None:
    with suppress(OSError, ValueError):  # the server has ended, which its answer tells
        pipe.write(message)
        pipe.flush()
