"""What a library does, wherever it keeps its studies."""

from __future__ import annotations

import hashlib
import re
import secrets
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import ViewState
from metrics.engine.fingerprint import stamp
from metrics.errors import InputError
from metrics.inputs import Upload
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.memo import Memo

STUDY_ID = re.compile(r"[0-9a-f]{32}")
GIB = 2**30
IDLE_BYTES = GIB  # of the studies that stay loaded with no visitor; the last one that was opened always does


def owner_of(key: str) -> str:
    """What a study records of the secret key of the browser that made it."""
    return hashlib.sha256(key.encode()).hexdigest()


def size_text(size: float) -> str:
    unit, scale = next((pair for pair in (("GiB", GIB), ("MiB", 2**20)) if size >= pair[1]), ("KiB", 2**10))
    return f"{size / scale:,.1f} {unit}"


def all_files(workspace: Workspace) -> list[File]:
    return [*workspace.files, *filter(None, [workspace.saved_file])]


def file_size(file: File) -> int:
    source = file.entry.source
    return len(source.data) if isinstance(source, Upload) else sum(size for *_, size in stamp(source))


@dataclass(frozen=True)
class Listing:
    """A kept study, without its files being read."""

    id: str
    title: str
    owner: str
    files: int
    size: int
    changed: datetime
    folder: Path | None


@dataclass(eq=False)
class KeptStudy:
    """An open study. All its visitors share it, and so see each other's edits."""

    id: str
    workspace: Workspace
    view: ViewState
    owner: str
    unusable: Collection[str] = ()  # choices of the view that the study cannot follow
    version: object = None  # tells whether another process has changed it
    receiving: int = 0  # the uploads that are under way
    lock: threading.RLock = field(default_factory=threading.RLock)


class Library(ABC):
    """`limit` bounds the bytes of all studies together."""

    folder: Path | None = None
    cache: Path | None = None  # the folder of the disk cache, if its studies may use one

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._open: weakref.WeakValueDictionary[str, KeptStudy] = weakref.WeakValueDictionary()
        self._recent: Memo[KeptStudy] = Memo(IDLE_BYTES)
        self._lock = threading.RLock()

    @abstractmethod
    def listings(self) -> list[Listing]:
        """All studies, in any order."""

    @abstractmethod
    def _version(self, id: str) -> object:
        """Changes whenever the study does. None if there is no such study."""

    @abstractmethod
    def _load(self, id: str) -> KeptStudy: ...

    @abstractmethod
    def _store(self, study: KeptStudy, workspace: Workspace, view: ViewState) -> Workspace:
        """Keep all of it or, with an InputError, nothing. Returns the workspace as it is kept."""

    @abstractmethod
    def _remove(self, id: str) -> None: ...

    def _writing(self) -> AbstractContextManager[object]:
        return self._lock

    def open(self, id: str) -> KeptStudy | None:
        with self._lock:
            if not STUDY_ID.fullmatch(id) or (version := self._version(id)) is None:
                return None
            if (study := self._open.get(id)) is None or study.version != version or study.workspace.disk.damaged():
                study = self._open[id] = self._load(id)
                study.workspace, study.version = study.workspace.cached_in(DiskCache(self.cache, id)), version
                self._recent.drop(id)
            self._recent.put(id, study)
            return study

    def create(self, workspace: Workspace, view: ViewState, owner: str) -> KeptStudy:
        id = secrets.token_hex(16)
        study = KeptStudy(id, Workspace().cached_in(DiskCache(self.cache, id)), view, owner)
        with self._writing():
            self._commit(study, workspace, view)
            self._open[id] = study
            self._recent.put(id, study)
        return study

    def edit(self, id: str, change: Callable[[Workspace], Workspace]) -> None:
        """Apply a change to the study as it is now, and keep the result."""
        study = self._existing(id)
        with study.lock:
            workspace = change(study.workspace)
            _ = workspace.problems  # reads new files, which other studies need not wait for
            with self._writing():
                if self._existing(id) is not study:
                    raise InputError("Another Recscope changed this study just now. Make your change again.")
                self._commit(study, workspace, study.view)

    def keep_view(self, id: str, view: ViewState, unusable: Collection[str]) -> None:
        with self._writing():
            study = self._existing(id)
            study.unusable = unusable
            self._commit(study, study.workspace, view)

    def delete(self, id: str) -> None:
        with self._writing():
            self._remove(id)
            study = self._open.pop(id, None)
            self._recent.drop(id)
            (study.workspace.disk if study else DiskCache(self.cache, id)).delete()

    @contextmanager
    def receiving(self, study: KeptStudy, names: Sequence[str]) -> Iterator[None]:
        """Wraps the adding of uploads, so that `interrupted` can name them if the server dies meanwhile."""
        yield

    def interrupted(self, study: KeptStudy) -> list[str]:
        return []

    def _existing(self, id: str) -> KeptStudy:
        if (study := self.open(id)) is None:
            raise InputError("This study has been deleted.")
        return study

    def _commit(self, study: KeptStudy, workspace: Workspace, view: ViewState) -> None:
        held = {file.token for file in all_files(study.workspace)}
        if new := [file for file in all_files(workspace) if file.token not in held]:
            used = sum(listing.size for listing in self.listings())
            if used + (more := sum(map(file_size, new))) > self.limit:
                raise InputError(
                    f"{', '.join(file.name for file in new)}: not kept, as the studies on this server take "
                    f"{size_text(used)} of the {size_text(self.limit)} allowed, and this needs {size_text(more)} more. "
                    "Delete a study, or have the server started with a larger limit."
                )
        study.workspace, study.view = self._store(study, workspace, view).cached_in(study.workspace.disk), view
        study.version = self._version(study.id)
