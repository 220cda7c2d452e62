"""A library of ordinary study folders, each named by its study's id.

An edit writes new files first, then replaces `recscope.toml` in one step, and last deletes the files that are no
longer listed. So a kill or a full disk at any point leaves the study as it was before the edit, or after it.
"""

from __future__ import annotations

import json
import os
import secrets
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from dashboard.library.base import STUDY_ID, KeptStudy, Library, Listing, all_files
from dashboard.library.study_files import FILES, new_path, settings_text
from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import ViewState
from metrics.engine.fingerprint import stamp
from metrics.errors import InputError
from metrics.inputs import Upload
from metrics.inputs.sources import storage
from metrics.inputs.sources.study_folder import SETTINGS

VARIABLE = "RECSCOPE_LIBRARY"
KEY, LOCK = ".key", ".lock"
OWNER = ".owner"
INCOMING = ".incoming"  # the names of the uploads that are being added
UNFINISHED = ".unfinished"  # marks a study that is being made or deleted
DRAFT = ".draft"


def default_folder() -> Path:
    return Path(os.environ.get(VARIABLE) or user_data_path("recscope", appauthor=False) / "studies").expanduser()


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, and readable by this account alone."""
    draft = path.with_name(DRAFT)
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(path)


def _delete(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def list_folder(library: Path) -> list[Listing]:
    """A study whose `recscope.toml` is damaged is listed too, so that its owner learns of it."""
    listings = []
    for settings in library.glob(f"*/{SETTINGS}"):
        if STUDY_ID.fullmatch((folder := settings.parent).name):
            stored, owner = {"title": "A study whose recscope.toml cannot be read"}, ""
            with suppress(OSError, ValueError):
                stored = tomllib.loads(settings.read_text(encoding="utf-8"))
            with suppress(OSError):
                owner = (folder / OWNER).read_text()
            stamps = stamp(folder)
            changed = datetime.fromtimestamp(max((time for _, _, time, _ in stamps), default=0) / 1e9, UTC)
            title, size = str(stored.get("title", Workspace.title)), sum(size for *_, size in stamps)
            listings.append(Listing(folder.name, title, owner, len(stored.get("file", ())), size, changed, folder))
    return listings


class DiskLibrary(Library):
    """`key` is the secret with which a browser shows that it belongs to this account, and so owns every study."""

    folder: Path

    def __init__(self, folder: Path, limit: float) -> None:
        super().__init__(limit)
        self.folder, self._file_lock = folder.absolute(), FileLock(folder.absolute() / LOCK, mode=0o600)
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with self._file_lock:
                if not (self.folder / KEY).exists():
                    _write(self.folder / KEY, secrets.token_hex(16).encode())
                self.key = (self.folder / KEY).read_text()
                # A kill can leave a study that was never finished, or one that was half deleted.
                for study in self.folder.glob(f"*/{OWNER}"):
                    if STUDY_ID.fullmatch(study.parent.name) and (study.parent / UNFINISHED).exists():
                        _delete(study.parent)
        except OSError as error:
            raise InputError(
                f"{folder}: studies cannot be kept there ({error.strerror}). Choose another folder."
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock, self._file_lock:  # two servers may share the library
            yield

    def listings(self) -> list[Listing]:
        return list_folder(self.folder)

    def _version(self, id: str) -> object:
        folder = self.folder / id
        # Every file counts, since a user may add one to the folder by hand.
        return (
            tuple(one for one in stamp(folder) if not Path(one[0]).name.startswith("."))
            if stamp(folder / SETTINGS)
            else None
        )

    def _load(self, id: str) -> KeptStudy:
        workspace, owner = Workspace.open(self.folder / id), self.folder / id / OWNER
        return KeptStudy(id, workspace, workspace.view, owner.read_text() if owner.exists() else "")

    def _store(self, study: KeptStudy, workspace: Workspace, view: ViewState) -> Workspace:
        folder, added = self.folder / study.id, list[File]()
        unfinished = folder / UNFINISHED

        def kept(file: File) -> File:
            if isinstance(source := file.entry.source, Path) and source.is_relative_to(folder):
                return file
            added.append(moved := file.moved(folder / new_path(file)))
            if isinstance(source, Upload):
                _write(moved.entry.source, source.data)
            else:
                storage.copy(storage.locate(source), moved.entry.source)
            return moved

        is_new = not folder.exists()
        try:
            folder.mkdir(0o700, exist_ok=True)
            if is_new:
                unfinished.touch()
                _write(folder / OWNER, study.owner.encode())
            (folder / FILES).mkdir(0o700, exist_ok=True)
            files, saved = tuple(map(kept, workspace.files)), workspace.saved_file and kept(workspace.saved_file)
            workspace = replace(workspace, files=files, saved_file=saved) if added else workspace
            paths = {file.token: file.entry.source.relative_to(folder).as_posix() for file in all_files(workspace)}
            _write(folder / SETTINGS, settings_text(workspace, view, study.unusable, paths))
            unfinished.unlink(missing_ok=True)
        except (OSError, InputError) as error:
            for path in (
                [folder] if is_new else [folder / DRAFT, folder / FILES / DRAFT, *(file.entry.source for file in added)]
            ):
                _delete(path)
            if isinstance(error, InputError):  # a file could not be read
                raise
            what = ", ".join(file.name for file in added) or "This change"
            raise InputError(
                f"{what}: not kept, as the library cannot be written to ({error.strerror}). "
                "All that was kept before is safe. Free some disk space, and try again."
            ) from None
        before = [*(folder / FILES).iterdir(), *(file.entry.source for file in all_files(study.workspace))]
        for path in set(before) - {folder / path for path in paths.values()}:
            if path.is_relative_to(folder):
                _delete(path)
        return workspace

    def _remove(self, id: str) -> None:
        with suppress(OSError):
            (self.folder / id / SETTINGS).replace(self.folder / id / UNFINISHED)
        _delete(self.folder / id)

    @contextmanager
    def receiving(self, study: KeptStudy, names: Sequence[str]) -> Iterator[None]:
        marker = self.folder / study.id / INCOMING
        study.receiving += 1
        with suppress(OSError), self._writing():  # on a full disk, keeping the files will fail and say so
            _write(marker, json.dumps(names).encode())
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
