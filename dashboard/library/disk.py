"""A library of ordinary study folders, each named by its study's id.

An edit writes new files first, then replaces `recscope.toml` in one step, and last deletes the files that it no longer
lists. So a kill or a full disk at any point leaves the study as it was before the edit, or after it. The files that
an edit adds or drops are noted beforehand, and no others are ever deleted.
"""

from __future__ import annotations

import json
import os
import secrets
import shutil
import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from dashboard.library.base import STUDY_ID, KeptStudy, Library, Listing
from dashboard.library.study_files import new_path, settings_text
from metrics.engine.fingerprint import stamp
from metrics.engine.job import UNTITLED, Job, make_job
from metrics.errors import InputError
from metrics.files import whole
from metrics.inputs import Upload
from metrics.inputs.sources import storage
from metrics.inputs.sources.file_list import FILES, KEPT_PATH, StudyFile
from metrics.inputs.sources.study_folder import SETTINGS

VARIABLE = "RECSCOPE_LIBRARY"
KEY, LOCK = ".key", ".lock"
MOST_LISTINGS = 20_000  # that are remembered
OWNER = ".owner"
INCOMING = ".incoming"  # the names of the uploads that are being added
PENDING = ".pending"  # the paths of the files that an edit is adding or dropping


def default_folder() -> Path:
    return Path(os.environ.get(VARIABLE) or user_data_path("recscope", appauthor=False) / "studies").expanduser()


def secret_in(path: Path) -> str:
    """The secret that a private file holds. The first call makes it. Raises OSError."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(path.with_name(LOCK), mode=0o600):
        if not path.exists():
            with whole(path, private=True) as stream:
                stream.write(secrets.token_hex(16).encode())
        return path.read_text()


def _tidy(folder: Path, pending: Collection[str]) -> None:
    """End an edit, whether it was finished or not: delete those of its files that the study does not list."""
    with suppress(OSError, ValueError):
        exists = (folder / SETTINGS).exists()
        settings = (folder / SETTINGS).read_text(encoding="utf-8") if exists else ""
        listed = {file.get("path") for file in tomllib.loads(settings).get("file", ())}
        for path in (folder / path for path in pending if KEPT_PATH.fullmatch(path) and path not in listed):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        for name in (PENDING,) if exists else (OWNER, INCOMING, PENDING):
            (folder / name).unlink(missing_ok=True)
        for empty in () if exists else (folder / FILES, folder):
            empty.rmdir()


def list_folder(library: Path) -> list[Listing]:
    """List a library's studies. Only those that have changed since the last call are read."""
    listings = []
    for folder in library.iterdir() if library.is_dir() else ():
        with suppress(OSError):
            if STUDY_ID.fullmatch(folder.name):
                settings = (folder / SETTINGS).stat()
                listings.append(_listing(folder, (settings.st_ino, settings.st_ctime_ns, folder.stat().st_ctime_ns)))
    return listings


@lru_cache(MOST_LISTINGS)
def _listing(folder: Path, version: object) -> Listing:
    """Describe a study, also if its `recscope.toml` is damaged, so that its owner learns of that."""
    stored, owner = {"title": "A study whose recscope.toml cannot be read"}, ""
    with suppress(OSError, ValueError):
        stored = tomllib.loads((folder / SETTINGS).read_text(encoding="utf-8"))
    with suppress(OSError):
        owner = (folder / OWNER).read_text()
    stamps = stamp(folder)
    changed = datetime.fromtimestamp(max((time for _, _, time, _ in stamps), default=0) / 1e9, UTC)
    title, size = str(stored.get("title", UNTITLED)), sum(size for *_, size in stamps)
    files = sum("removed" not in file for file in stored.get("file", ()))
    return Listing(folder.name, title, owner, files, size, changed, folder)


class DiskLibrary(Library):
    """A library in a folder, which several servers may share. Its key outlasts a restart."""

    folder: Path

    def __init__(self, folder: Path, limit: float) -> None:
        super().__init__(limit)
        self.folder, self._file_lock = folder.absolute(), FileLock(folder.absolute() / LOCK, mode=0o600)
        try:
            self.key = secret_in(self.folder / KEY)
            with self._writing():
                for pending in self.folder.glob(f"*/{PENDING}"):  # left by a kill
                    _tidy(pending.parent, pending.read_text().split())
        except OSError as error:
            raise InputError(
                f"{folder}: studies cannot be kept there ({error.strerror}). Choose another folder."
            ) from None

    def _editing(self, id: str) -> AbstractContextManager[object]:
        # Studies share sixteen locks, so that deleting a study never deletes a lock that someone waits for.
        return FileLock(self.folder / f"{LOCK}-{id[0]}", mode=0o600)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock, self._file_lock:
            yield

    def _write(self, path: Path, data: bytes) -> None:
        with whole(path, self.folder, private=True) as stream:
            stream.write(data)

    def listings(self) -> list[Listing]:
        return list_folder(self.folder)

    def _version(self, id: str) -> object:
        try:
            settings = (self.folder / id / SETTINGS).read_bytes()
        except OSError:
            return None
        # Every file counts, since a user may add one to the folder by hand.
        return settings, [one for one in stamp(self.folder / id) if not Path(one[0]).name.startswith(".")]

    def _load(self, id: str) -> tuple[Job, str]:
        job, owner = make_job(self.folder / id), self.folder / id / OWNER
        files = tuple(file for file in job.files if not file.removed or storage.exists(file.source))
        return replace(job, files=files), owner.read_text() if owner.exists() else ""

    def _path(self, id: str, file: StudyFile) -> str | None:
        """Where a file is in a study's folder; None if it is not there."""
        inside = isinstance(file.source, Path) and file.source.is_relative_to(self.folder / id)
        path = file.source.relative_to(self.folder / id) if inside else None
        return path.as_posix() if path and ".." not in path.parts else None

    def may_delete(self, id: str, file: StudyFile) -> bool:
        return bool(KEPT_PATH.fullmatch(self._path(id, file) or ""))

    def _written(self, study: KeptStudy) -> set[str]:
        """The paths of the files that the library wrote."""
        return {
            str(self._path(study.id, file)) for file in study.workspace.job.files if self.may_delete(study.id, file)
        }

    def _store(self, study: KeptStudy, job: Job) -> Job:
        folder = self.folder / study.id
        added = [file for file in job.files if not self._path(study.id, file)]
        paths = {file.token: self._path(study.id, file) or new_path(file) for file in job.files}
        pending = {paths[file.token] for file in added} | (self._written(study) - set(paths.values()))
        try:
            for needed in (folder, folder / FILES):
                needed.mkdir(0o700, exist_ok=True)
            if pending or study.version is None:
                self._write(folder / PENDING, "\n".join(pending).encode())
            if study.version is None:
                self._write(folder / OWNER, study.owner.encode())
            for file in added:
                if isinstance(file.source, Upload):
                    self._write(folder / paths[file.token], file.source.data)
                else:
                    storage.copy(storage.locate(file.source), folder / paths[file.token])
            self._write(folder / SETTINGS, settings_text(job, paths))
        except OSError as error:
            what = ", ".join(file.label for file in added) or "This change"
            raise InputError(
                f"{what}: not kept, as the library cannot be written to ({error.strerror}). "
                "All that was kept before is safe. Free some disk space, and try again."
            ) from None
        finally:
            if pending or study.version is None:
                _tidy(folder, pending)
        moved = (replace(file, source=folder / paths[file.token], name=file.label) for file in job.files)
        return replace(job, files=tuple(moved))

    def _remove(self, study: KeptStudy) -> None:
        folder, pending = self.folder / study.id, self._written(study)
        with suppress(OSError):  # deleting must work on a full disk
            self._write(folder / PENDING, "\n".join(pending).encode())
        with suppress(OSError):
            (folder / SETTINGS).unlink()
        _tidy(folder, pending)

    @contextmanager
    def receiving(self, study: KeptStudy, names: Sequence[str]) -> Iterator[None]:
        marker = self.folder / study.id / INCOMING
        study.receiving += 1
        with suppress(OSError), self._writing():  # on a full disk, keeping the files will fail and say so
            self._write(marker, json.dumps(names).encode())
        try:
            yield
        finally:
            study.receiving -= 1
        marker.unlink(missing_ok=True)

    def interrupted(self, study: KeptStudy) -> list[str]:
        with suppress(OSError, ValueError):
            names = [] if study.receiving else json.loads((self.folder / study.id / INCOMING).read_text())
            return [str(name) for name in names]
        return []
