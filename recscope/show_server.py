"""The process behind `result.show()`. It reads a `Request` from its parent, and ends when the parent does."""

from __future__ import annotations

import math
import os
import pickle
import socket
import sys
import threading
import time
from dataclasses import replace
from typing import TextIO

from dashboard import escape, server
from dashboard.state.resolving import resolve
from dashboard.state.workspace import Workspace
from metrics.analysis.score_table import ScoreTable
from metrics.engine.job import Job
from metrics.errors import InputError
from metrics.measures.registry import FAMILIES, REGISTRY
from recscope.cli.serve import run_app, server_options
from recscope.showing import LOOPBACK, READY, Request

CHANGED = "The inputs have changed since they were scored, so the dashboard would show other numbers. Evaluate again."


def open_workspace(request: Request) -> Workspace:
    """Raises InputError unless it gives the result's scores."""
    origin = request.origin
    workspace = Workspace.of_job(origin, "From Python") if isinstance(origin, Job) else Workspace.open(origin)
    workspace = replace(workspace, view=request.view | workspace.view)
    for file in workspace.files:
        if not file.unsure and file.entry.kind != "interleaving" and file.contents.error:
            raise InputError(file.contents.error)
    evaluation = resolve(workspace, workspace.view).view.evaluation
    found = ScoreTable(evaluation, list(next(iter(request.scores.values())))).scores
    if set(found) != set(request.scores):
        raise InputError(CHANGED)
    for system, row in request.scores.items():
        for text, value in row.items():
            now = found[system][text].value
            if now != value and (now is None or value is None or not math.isclose(now, value, abs_tol=1e-9)):
                raise InputError(CHANGED)
    return workspace


def _end_with_parent() -> None:
    """However the parent ends, its end of the pipe closes."""
    os.read(0, 1)
    os._exit(0)


def _announce(port: int, parent: TextIO) -> None:
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, port)) == 0:
                break
        time.sleep(0.05)
    print(READY, file=parent, flush=True)


def main() -> None:
    # The parent reads one line, so whatever else is printed goes to stderr.
    parent = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    request: Request = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    REGISTRY.update(request.own_metrics)
    FAMILIES.update(request.families)
    try:
        workspace = open_workspace(request)
    except InputError as error:
        print(escape.line(error), file=parent, flush=True)
        return
    server.run_as(server.Server(workspace=workspace))
    threading.Thread(target=server.warm_up, args=(workspace,), daemon=True).start()
    threading.Thread(target=_announce, args=(request.port, parent), daemon=True).start()
    run_app(server_options(LOOPBACK, request.port, []))


if __name__ == "__main__":
    main()
