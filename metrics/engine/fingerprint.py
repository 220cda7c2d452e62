"""The digest of the bytes that were scored, even if the file or frame changes later."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from metrics.engine.metadata import Source
from metrics.errors import InputError
from metrics.inputs import Entry, digest, label
from metrics.inputs.sources.object_storage import ObjectPath
from metrics.inputs.sources.storage import as_file, each_file
from metrics.kernels.memo import lazy

CHANGED = "unknown: the file changed after it was read"


def stamp(source: Any) -> tuple[tuple[str, int, int, int], ...]:
    """A value that changes when a file, or any file in a folder, does. It is empty for other sources."""
    path, stamps = as_file(source), []
    if isinstance(path, ObjectPath):
        files = cast(Iterable[ObjectPath], each_file(replace(path)).values())  # a copy looks again
        return tuple((str(file), 0, file.info.mtime_ns or 0, file.info.size) for file in files if file.is_file())
    with suppress(OSError, ValueError):
        for file in (path, *path.rglob("*")) if isinstance(path, Path) else ():
            if file.is_file():
                stamps.append((str(file), (status := file.stat()).st_ino, status.st_mtime_ns, status.st_size))
    return tuple(stamps)


class Fingerprint:
    """Make it just before an input is read, and call `settle` just after."""

    def __init__(self, entry: Entry) -> None:
        self._entry, self._stamp = entry, stamp(entry.source)
        # Hashing a frame takes half as long as scoring it, so it waits. From pandas 3, a shallow copy never changes.
        is_frame = type(entry.source).__module__.startswith("pandas")
        self._source = entry.source.copy(deep=False) if is_frame else entry.source

    def settle(self) -> None:
        """Hash a file now, while it holds what was read."""
        if self._stamp:
            _ = self.digest

    def holds(self) -> bool:
        """Whether the file is as it was."""
        return stamp(self._source) == self._stamp

    @lazy
    def digest(self) -> str:
        with suppress(InputError):
            value = digest(self._source)
            if self.holds():
                return value
        return CHANGED

    @property
    def source(self) -> Source:
        entry = self._entry
        return Source(entry.kind, entry.name or label(entry.source), entry.system, self.digest)
