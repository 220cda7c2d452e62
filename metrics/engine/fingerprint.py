"""The digest of the bytes that were scored, even if the file or frame changes later."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs import Entry, Upload, digest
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


def _is_frame(source: Any, package: str) -> bool:
    return type(source).__module__.startswith(f"{package}.") or type(source).__module__ == package


def snapshot(source: Any) -> Any:
    """Copy a frame, without its memory, so that later edits do not reach it. Any other source stays as it is."""
    if _is_frame(source, "pandas"):
        return source.copy(deep=False)
    return source.clone() if _is_frame(source, "polars.dataframe") else source


def can_change(source: Any) -> bool:
    """Whether even the `snapshot` of a source may hold other rows later, as a file, an array or a mapping may."""
    frame = _is_frame(source, "pandas") or _is_frame(source, "polars.dataframe")
    return not (frame or isinstance(source, Upload | pa.Table))


class Fingerprint:
    """The digest of one input. Make it just before the input is read, and call `settle` just after."""

    def __init__(self, entry: Entry) -> None:
        self._source, self._stamp = entry.source, stamp(entry.source)

    def settle(self) -> None:
        """Hash now what may change later. The rest waits, as hashing a frame takes half as long as scoring it."""
        if can_change(self._source):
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
