"""Drafts: hidden folders in which files are written before they take their places.

A draft is locked while its writer lives. One that is not locked was left by a kill, and anyone may clear it.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from metrics.errors import InputError

PREFIX, SUFFIX = ".recscope-", ".tmp"
LOCK = "lock"
# A draft's subfolders during `swap`. OLD if it exists, or else READY, holds what the folder around the draft lacks.
NEW, READY, OLD, REPLACED = "new", "ready", "old", "replaced"
WAIT_SECONDS = 10  # for a living writer to take its lock, or to finish a swap

_open: set[Path] = set()  # the drafts of this process
_moving = threading.RLock()


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A new draft, which is deleted afterwards. Those that killed writers left in the folder are cleared first."""
    from filelock import FileLock

    clear_stale(folder)
    with _moving:
        _open.add(draft := Path(tempfile.mkdtemp(SUFFIX, PREFIX, folder.absolute())))
    try:
        with ExitStack() as stack:
            with suppress(OSError, NotImplementedError):  # on a disk with no locks, no one can clear it either
                stack.enter_context(FileLock(draft / LOCK, WAIT_SECONDS))
            try:
                yield draft
            finally:
                _put_back(draft)
    finally:
        _delete(draft)
        _open.discard(draft)


def swap(draft: Path, old: Iterable[Path]) -> None:
    """Replace the `old` files of the folder with those under the draft's NEW, all or none.

    All old files leave before a new one arrives, so the folder never holds some of each.
    """
    with _moving:
        (draft / OLD).mkdir()
        (draft / NEW).rename(draft / READY)
        for path in old:
            _move(path, draft / OLD / path.absolute().relative_to(draft.parent))
        (draft / OLD).rename(draft / REPLACED)  # from here on, the new files count
        _put_back(draft)


def clear_stale(folder: Path) -> None:
    """Clear the drafts that killed writers left in the folder."""
    for draft in _drafts(folder):
        with suppress(OSError, NotImplementedError):
            if any(draft.iterdir()) or time.time() - draft.stat().st_mtime > WAIT_SECONDS:
                _clear(draft, wait=0)


def recover(folder: Path) -> None:
    """Make the folder whole if a `swap` in it was killed: as it was before, or as it was to become."""
    for draft in filter(_is_swapping, _drafts(folder)):
        try:
            _clear(draft, WAIT_SECONDS)
        except (OSError, NotImplementedError) as error:
            raise InputError(
                f"{folder}: was being overwritten, and some of its files are still in {draft.name} "
                f"({getattr(error, 'strerror', None) or error}). Open it once as a user who may write there."
            ) from None


def discard_drafts() -> None:
    """Clear this process's drafts, just before it ends without unwinding."""
    with _moving:
        for draft in list(_open):
            with suppress(OSError):
                _put_back(draft)
            _delete(draft)


def _drafts(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{PREFIX}*{SUFFIX}") if path.is_dir() and not path.is_symlink()]


def _is_swapping(draft: Path) -> bool:
    return os.path.isdir(draft / OLD) or os.path.isdir(draft / READY)  # noqa: PTH112 (is_dir raises if it is private)


def _clear(draft: Path, wait: float) -> None:
    from filelock import FileLock

    if (draft / LOCK).is_symlink():
        raise OSError("its lock is a link")
    with FileLock(draft / LOCK, wait):
        _put_back(draft)
    _delete(draft)


def _put_back(draft: Path) -> None:
    """Undo a swap that had not reached its new files, or finish one that had."""
    with _moving:
        if not _is_swapping(draft):
            return
        if (undoing := (draft / OLD).is_dir()) and (draft / READY).is_dir():
            (draft / READY).rename(draft / NEW)
        aside, folder = draft / (OLD if undoing else READY), draft.parent.resolve()
        if aside.is_symlink():  # a folder may come from anyone
            raise OSError(f"{aside.name} is a link")
        for path in [path for path in aside.rglob("*") if path.is_symlink() or path.is_file()]:
            if not os.path.lexists(target := folder / path.relative_to(aside)):
                if draft not in _open and not target.parent.resolve().is_relative_to(folder):
                    raise OSError(f"{target.parent.name} is a link")
                _move(path, target)
        shutil.rmtree(aside)


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)


def _delete(draft: Path) -> None:
    if not _is_swapping(draft):
        shutil.rmtree(draft, ignore_errors=True)
