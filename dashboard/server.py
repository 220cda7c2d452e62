"""What all visitors of one server share: the demo, the studies that it was started on, and the library."""

from __future__ import annotations

import hmac
import math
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
from metrics.engine.job import make_job
from metrics.errors import InputError, Unavailable
from metrics.inputs.sources.storage import Location
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.memo import Memo, lazy

MEMORY_GIB = 2
DEMO_STUDY = "demo"  # stands for a study's id in the URL
DEMO_SWEEP = {"validation": "demo-validation", "test": "demo-test"}  # the ids of its sweep, by folder


@dataclass(eq=False)
class Server:
    """One running dashboard. Its studies come from the command line or from Python: no page or URL takes a path."""

    studies: Sequence[Location] | Workspace = ()  # the data sets that it was started on, or a result from Python
    flags: Mapping[str, Any] = field(default_factory=dict)
    library: Library = field(default_factory=lambda: MemoryLibrary(MEMORY_GIB * GIB))
    shared: bool = True  # whether it is for other people too
    public: bool = False  # whether its studies are at the bare address, and not behind unguessable links
    secret: str = field(default_factory=lambda: secrets.token_hex(16))  # from which those links are made
    tickets: set[str] = field(default_factory=set)  # each stands for the library's key, once
    cache: Path | None = None  # the folder of the disk cache, for the studies at those paths
    prefetcher: Prefetcher = field(default_factory=Prefetcher)
    _demos: Memo[Workspace] = field(default_factory=lambda: Memo(math.inf))
    _folders: dict[Location, Memo[Workspace]] = field(default_factory=dict)

    @property
    def from_python(self) -> bool:
        return isinstance(self.studies, Workspace)

    @lazy
    def _sources(self) -> Mapping[str, Location | Workspace]:
        if isinstance(self.studies, Workspace):
            return {self.studies.title: self.studies}
        return name_datasets(self.studies) if self.studies else {}

    @property
    def datasets(self) -> dict[str, str | None]:
        """The id of each study that the server was started on, by its name. On a public server the first has None."""
        if self.public:
            return {name: f"folder-{name}" if at else None for at, name in enumerate(self._sources)}
        # A folder keeps its link, whatever others are served beside it.
        places = {name: ascii(name if self.from_python else str(source)) for name, source in self._sources.items()}
        return {
            name: hmac.digest(self.secret.encode(), at.encode(), "sha256").hex()[:32] for name, at in places.items()
        }

    @property
    def query(self) -> str:
        """What follows the server's address in the link to its first study."""
        return f"?study={first}" if (first := next(iter(self.datasets.values()), None)) else ""

    def holds(self, study: str | None) -> bool:
        """Whether the id is of a demo or of a study that the server was started on, and not of a kept one."""
        return study in (None, DEMO_STUDY, *DEMO_SWEEP.values(), *self.datasets.values())

    def open(self, study: str | None) -> Workspace:
        """Open a study that it `holds`. Files that have changed on disk are read again."""
        source = next((self._sources[name] for name, own in self.datasets.items() if own == study), None)
        if isinstance(source, Workspace):
            return source
        if path := source:
            opened, disk = self._folders.setdefault(path, Memo(0)), DiskCache(self.cache)
            if any(workspace.job.disk.damaged() for _, workspace in opened.items()):
                opened = self._folders[path] = Memo(0)
            version = stamp(path) if isinstance(path, Path) else ()  # a bucket is not listed on every click
            return opened.get(version, lambda: Workspace.open(path, self.flags).changed(disk=disk))
        part = next((part for part, own in DEMO_SWEEP.items() if own == study), None)
        return self._demos.get(part, lambda: self._demo(part))

    def _demo(self, part: str | None) -> Workspace:
        """The demo, or a part of its sweep."""
        if part:
            job = replace(make_job(DEMO / "_sweep" / part), title=f"Demo: a synthetic sweep, {part}")
        else:
            job = replace(make_job(DEMO, **{} if self.studies else self.flags), title="Demo: a synthetic film service")
        return Workspace(job, demo=True)

    def ticket(self) -> str:
        """A key that works once. A browser is started with one, since other accounts can read its command line."""
        self.tickets.add(ticket := secrets.token_hex(16))
        return ticket


_running: list[Server] = []


def run_as(server: Server) -> None:
    _running[:] = [server]


def current() -> Server:
    """The running server. Under plain `streamlit run`, it is one that keeps its studies in memory."""
    if not _running:
        _running.append(Server())
    return _running[0]


def warm_up(workspace: Workspace) -> None:
    """Work out the first page while the server and the browser start. An error waits for the page, which shows it."""
    with suppress(InputError, Unavailable):
        view = resolve(workspace, workspace.view).view
        view.evaluation.findings()
        verdict(view, costs=False)
        if not view.is_slow:  # or this would take the cores from the verdict
            scores.table(view, view.metrics, tested=True)
            scores.bars(view, view.metric)  # Plotly loads its validators on first use
