"""What all visitors of one server share: the demo, the studies that it was started on, and the library."""

from __future__ import annotations

import math
import os
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dashboard.cards import scores
from dashboard.library.base import GIB, Library
from dashboard.library.memory import MemoryLibrary
from dashboard.resources import DEMO
from dashboard.state.prefetch import Prefetcher
from dashboard.state.resolving import resolve
from dashboard.state.workspace import Workspace
from metrics.analysis.experiments.datasets import name_datasets
from metrics.analysis.verdict import verdict
from metrics.engine.fingerprint import stamp
from metrics.errors import InputError, Unavailable
from metrics.inputs.sources.storage import Location
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.memo import Memo, lazy

STUDY_VARIABLE = "RECSCOPE_STUDY"  # names the study under `streamlit run`
MEMORY_GIB = 2
DEMO_STUDY = "demo"  # stands for a study's id in the URL
DEMO_SWEEP = {"validation": "demo-validation", "test": "demo-test"}  # the ids of its sweep, by folder


@dataclass(eq=False)
class Server:
    """`path` and `more_paths`, the other data sets, come from the command line. No page or URL takes a path."""

    path: Location | None = None
    flags: Mapping[str, Any] = field(default_factory=dict)
    library: Library = field(default_factory=lambda: MemoryLibrary(MEMORY_GIB * GIB))
    shared: bool = True  # whether it is for other people too
    tickets: set[str] = field(default_factory=set)  # each stands for the library's key, once
    workspace: Workspace | None = None  # from `result.show()`, in place of a path
    more_paths: Sequence[Location] = ()
    cache: Path | None = None  # the folder of the disk cache, for the studies at those paths
    prefetcher: Prefetcher = field(default_factory=Prefetcher)
    _demos: Memo[Workspace] = field(default_factory=lambda: Memo(math.inf))
    _folders: dict[Location, Memo[Workspace]] = field(default_factory=dict)

    @lazy
    def _paths(self) -> dict[str, Location]:
        return name_datasets([self.path, *self.more_paths]) if self.path else {}

    @property
    def datasets(self) -> dict[str, str | None]:
        """The id of each study that the server was started on, by its name. The first has None."""
        return {name: f"folder-{name}" if at else None for at, name in enumerate(self._paths)}

    def holds(self, study: str | None) -> bool:
        """Whether the id is of a demo or of a study that the server was started on, and not of a kept one."""
        return study in (None, DEMO_STUDY, *DEMO_SWEEP.values(), *self.datasets.values())

    def beside(self, study: str | None) -> dict[str, str | None]:
        """The ids of the studies that belong with this one, by name."""
        group: Mapping[str, str | None] = DEMO_SWEEP if study in DEMO_SWEEP.values() else self.datasets
        return {name: other for name, other in group.items() if other != study}

    def open(self, study: str | None) -> Workspace:
        """A study that it `holds`. Files that have changed on disk are read again."""
        if path := next((self._paths[name] for name, own in self.datasets.items() if own == study), None):
            opened, disk = self._folders.setdefault(path, Memo()), DiskCache(self.cache)
            if any(workspace.disk.damaged() for _, workspace in opened.items()):
                opened = self._folders[path] = Memo()
            version = stamp(path) if isinstance(path, Path) else ()  # a bucket is not listed on every click
            return opened.get(version, lambda: Workspace.open(path, self.flags).cached_in(disk))
        if part := next((part for part, own in DEMO_SWEEP.items() if own == study), None):
            title = f"Demo: a synthetic sweep, {part}"
            folder = DEMO / "_sweep" / part
            return self._demos.get(part, lambda: replace(Workspace.open(folder), title=title, demo=True))
        return self.workspace if self.workspace and study is None else self.demo()

    def demo(self) -> Workspace:
        def load() -> Workspace:
            workspace = Workspace.open(DEMO, None if self.path else self.flags)
            return replace(workspace, title="Demo: a synthetic film service", demo=True)

        return self._demos.get(None, load)

    def starting(self) -> Workspace:
        """What a visitor with no study in their link sees."""
        return self.open(None)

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
        verdict(view.evaluation, view.metric, view.systems, view.baseline, view.test_config, costs=False)
        if not view.is_slow:  # or this would take the cores from the verdict
            scores.table(view, resolved.leaderboard, tested=True)
            scores.bars(view, view.metric)  # Plotly loads its validators on first use
