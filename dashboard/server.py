"""What all visitors of one server share: the demo, the study that it was started on, and the library."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dashboard.cards import scores
from dashboard.library.base import GIB, Library
from dashboard.library.memory import MemoryLibrary
from dashboard.resources import DEMO
from dashboard.state.resolving import resolve
from dashboard.state.workspace import Workspace
from metrics.analysis.verdict import verdict
from metrics.engine.fingerprint import stamp
from metrics.errors import InputError, Unavailable
from metrics.kernels.memo import Memo

STUDY_VARIABLE = "RECSCOPE_STUDY"  # names the study under `streamlit run`
MEMORY_GIB = 2


@dataclass(eq=False)
class Server:
    """`path` comes from the command line. No page or URL takes one."""

    path: Path | None = None
    flags: Mapping[str, Any] = field(default_factory=dict)
    library: Library = field(default_factory=lambda: MemoryLibrary(MEMORY_GIB * GIB))
    shared: bool = True  # whether it is for other people too
    tickets: set[str] = field(default_factory=set)  # each stands for the library's key, once
    workspace: Workspace | None = None  # from `result.show()`, in place of a path
    _opened: Memo[Workspace] = field(default_factory=lambda: Memo(2))

    def demo(self) -> Workspace:
        def load() -> Workspace:
            workspace = Workspace.open(DEMO, None if self.path else self.flags)
            return replace(workspace, title="Demo: a synthetic film service", demo=True)

        return self._opened.get(None, load)

    def starting(self) -> Workspace:
        """What a visitor with no study in their link sees. Files that have changed on disk are read again."""
        if (path := self.path) is None:
            return self.workspace or self.demo()
        return self._opened.get(stamp(path), lambda: Workspace.open(path, self.flags))

    def ticket(self) -> str:
        self.tickets.add(ticket := secrets.token_hex(16))
        return ticket


_running: list[Server] = []


def run_as(server: Server) -> None:
    _running[:] = [server]


def current() -> Server:
    """Under plain `streamlit run`, one that keeps its studies in memory."""
    if not _running:
        _running.append(Server(Path(os.environ[STUDY_VARIABLE]) if os.environ.get(STUDY_VARIABLE) else None))
    return _running[0]


def warm_up(workspace: Workspace) -> None:
    """Work out the first page while the server and the browser start. An error waits for the page, which shows it."""
    with suppress(InputError, Unavailable):
        view = (resolved := resolve(workspace, workspace.view)).view
        view.evaluation.findings()
        verdict(view.evaluation, view.metric, view.systems, view.baseline, view.test_config)
        scores.table(view, resolved.leaderboard, tested=True)
        scores.bars(view, view.metric)  # Plotly loads its validators on first use
