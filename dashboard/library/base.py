"""What a library does, wherever it keeps its studies."""

from __future__ import annotations

import hashlib
import re
import secrets
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from dashboard.state.edits import Change
from dashboard.state.workspace import Workspace
from metrics.engine.fingerprint import stamp
from metrics.engine.job import Job
from metrics.errors import InputError
from metrics.inputs import Upload
from metrics.inputs.sources.file_list import StudyFile
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.memo import Memo

STUDY_ID = re.compile(r"[0-9a-f]{32}")
GIB = 2**30
IDLE_BYTES = GIB  # of the studies that stay loaded with no visitor; the last one that was opened always does
NOT_YOURS = "This study is someone else's. You can look at it, but not change its files."


def owner_of(key: str) -> str:
    """What a study records of the secret key of the browser that made it."""
    return hashlib.sha256(key.encode()).hexdigest()


def size_text(size: float) -> str:
    unit, scale = next((pair for pair in (("GiB", GIB), ("MiB", 2**20)) if size >= pair[1]), ("KiB", 2**10))
    return f"{size / scale:,.1f} {unit}"


def total_size(files: Iterable[StudyFile]) -> int:
    """The bytes that these files take."""
    sources = (file.source for file in files)
    return sum(len(one.data) if isinstance(one, Upload) else sum(size for *_, size in stamp(one)) for one in sources)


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
    owner: str
    version: object = None  # tells whether another process has changed it
    receiving: int = 0  # the uploads that are under way


class Library(ABC):
    """The kept studies. Anyone with a study's id may open it, and only its owner may change it.

    `limit` bounds the bytes of all studies together.
    """

    folder: Path | None = None
    cache: Path | None = None  # the folder of the disk cache, if its studies may use one

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.key = secrets.token_hex(16)  # a browser that has it owns every study
        self._open: weakref.WeakValueDictionary[str, KeptStudy] = weakref.WeakValueDictionary()
        self._recent: Memo[KeptStudy] = Memo(IDLE_BYTES)
        self._lock = threading.RLock()

    @abstractmethod
    def listings(self) -> list[Listing]:
        """All studies, in any order."""

    @abstractmethod
    def _version(self, id: str) -> object:
        """A value that changes whenever the study does. None if there is no such study."""

    @abstractmethod
    def _load(self, id: str) -> tuple[Job, str]:
        """The study as it is kept, and its owner."""

    @abstractmethod
    def _store(self, study: KeptStudy, job: Job) -> Job:
        """Keep all of the job or, with an InputError, nothing. Returns it with its files where they are kept."""

    @abstractmethod
    def _remove(self, study: KeptStudy) -> None: ...

    @abstractmethod
    def _editing(self, id: str) -> AbstractContextManager[object]:
        """The lock that an edit holds, from its look at the study to the end of its write."""

    def _writing(self) -> AbstractContextManager[object]:
        """The lock that any write holds, so that the limit holds."""
        return self._lock

    def owns(self, keys: Collection[str], owner: str) -> bool:
        """Whether a browser with these secret keys may change the studies of this owner."""
        return not {owner, owner_of(self.key)}.isdisjoint(map(owner_of, keys))

    def open(self, id: str) -> KeptStudy | None:
        """The study as it is kept now; None if there is none with this id."""
        with self._lock:
            if not STUDY_ID.fullmatch(id) or (version := self._version(id)) is None:
                return None
            study = self._open.get(id)
            earlier = study.workspace if study and not study.workspace.job.disk.damaged() else None
            if not study or not earlier or study.version != version:
                job, owner = self._load(id)
                disk = earlier.job.disk if earlier else DiskCache(self.cache, id)
                study = self._open[id] = KeptStudy(id, Workspace(replace(job, disk=disk), earlier), owner, version)
                self._recent.drop(id)
            self._recent.put(id, study)
            return study

    def create(self, workspace: Workspace, key: str, change: Change = lambda same: same) -> KeptStudy:
        """Keep a new study, with the change made to it, for the browser with this secret key."""
        disk = DiskCache(self.cache, id := secrets.token_hex(16))
        study = KeptStudy(id, Workspace(), owner_of(key))
        try:
            self._commit(study, change(workspace.changed(disk=disk)))
        except InputError:
            disk.delete()
            raise
        return study

    def edit(self, id: str, keys: Collection[str], change: Change) -> tuple[Workspace, Workspace]:
        """Apply a change to the study as it is now, and keep the result. Returns the study before and after."""
        with self._editing(id):
            before = (study := self._owned(id, keys)).workspace
            self._commit(study, change(before))
            return before, study.workspace

    def delete(self, id: str, keys: Collection[str]) -> None:
        with self._editing(id), self._writing():
            self._remove(study := self._owned(id, keys))
            self._open.pop(id, None)
            self._recent.drop(id)
            study.workspace.job.disk.delete()

    def may_delete(self, id: str, file: StudyFile) -> bool:
        """Whether the library wrote this file of a study. It deletes no other."""
        return True

    @contextmanager
    def receiving(self, study: KeptStudy, names: Sequence[str]) -> Iterator[None]:
        """Wraps the adding of uploads, so that `interrupted` can name them if the server dies meanwhile."""
        yield

    def interrupted(self, study: KeptStudy) -> list[str]:
        return []

    def _owned(self, id: str, keys: Collection[str]) -> KeptStudy:
        if (study := self.open(id)) is None:
            raise InputError("This study has been deleted.")
        if not self.owns(keys, study.owner):
            raise InputError(NOT_YOURS)
        return study

    def _commit(self, study: KeptStudy, workspace: Workspace) -> None:
        job = workspace.checked_job  # this reads new files, which other studies need not wait for
        held = {file.token for file in study.workspace.job.files}
        with self._writing():
            if new := [file for file in job.files if file.token not in held]:
                used = sum(listing.size for listing in self.listings())
                if used + (more := total_size(new)) > self.limit:
                    raise InputError(
                        f"{', '.join(file.label for file in new)}: not kept, as the studies on this server take "
                        f"{size_text(used)} of the {size_text(self.limit)} allowed, and this needs {size_text(more)} "
                        "more. Delete a study or removed files, or have the server started with a larger limit."
                    )
            study.workspace = Workspace(self._store(study, job), workspace)
            study.version = self._version(study.id)
            self._open[study.id] = study
            self._recent.put(study.id, study)
