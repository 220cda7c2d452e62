"""A cache on disk whose arrays are memory-mapped. Any of its files may be deleted or damaged at any moment."""

from __future__ import annotations

import hashlib
import io
import mmap
import os
import pickle
import re
import shutil
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import numpy as np
from xxhash import xxh3_128

from metrics.files import whole
from metrics.kernels.memo import MIB
from metrics.kernels.tokens import token_of

T = TypeVar("T")

LIMIT_BYTES = 10 * 1024 * MIB
MAPPED_BYTES = 4 * MIB  # a smaller file is read whole, since each map keeps a file open
ALIGNMENT = 64  # of each part of a file; the first holds the checksum of the rest
OWN_NAME = re.compile(r"[0-9a-f]{32}\.\w+")  # no other file in the folder is counted or deleted
LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow")

_writer = ThreadPoolExecutor(1)  # nobody waits for a write, but the process ends only after the last


@cache
def _version() -> bytes:
    """Changes with the code that computes, so that no other version's results are used."""
    from importlib.metadata import version

    code = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return token_of((code, sys.version, [version(name) for name in LIBRARIES])).bytes


class DiskCache:
    """One study's part of the cache under `root`. With no root it keeps nothing.

    All parts together hold `limit` bytes at most, and the files that were used least recently go first. Several
    processes may share them. A key is anything that `token_of` takes. `given` lists objects that the caller has
    already: a value that refers to them is stored without them.
    """

    def __init__(self, root: Path | None = None, study: str = "", limit: int = LIMIT_BYTES) -> None:
        self._folder = root and root / f"{token_of(study).hex}.study"
        self._limit = self._written = limit  # the first write checks the size
        self._damaged = False
        self._mapped: weakref.WeakKeyDictionary[mmap.mmap, tuple[Path, os.stat_result]] = weakref.WeakKeyDictionary()

    def __bool__(self) -> bool:
        return self._folder is not None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return DiskCache, ()  # a worker on another machine has no such folder

    def get(self, key: Any, compute: Callable[[], T], given: Sequence[Any] = ()) -> T:
        """The cached value, or else the one that is computed and then kept."""
        if (value := self.find(key, given)) is None:
            self.put(key, value := compute(), given)
        return value

    def _path(self, key: Any) -> Path | None:
        return self._folder and self._folder / f"{token_of((_version(), key)).hex}.cache"

    def holds(self, key: Any) -> bool:
        return (path := self._path(key)) is not None and os.access(path, os.R_OK)

    def find(self, key: Any, given: Sequence[Any] = ()) -> Any:
        """The value, or None unless its file is whole and only this account could have written it."""
        if not (path := self._path(key)):
            return None
        with suppress(OSError), path.open("rb") as file:
            status, checksum = os.fstat(file.fileno()), file.read(ALIGNMENT)
            if os.name == "posix" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
                return None
            if checksum != _padded(hashlib.file_digest(file, lambda: xxh3_128(path.name.encode())).digest()):
                return None
            os.utime(path, ns=(time.time_ns(), status.st_mtime_ns))
            if status.st_size < MAPPED_BYTES:
                file.seek(0)
                return _unpacked(memoryview(bytearray(file.read())), given)
            self._mapped[data := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)] = path, status
            return _unpacked(memoryview(data), given)
        return None

    def put(self, key: Any, value: Any, given: Sequence[Any] = ()) -> None:
        """Keep a value. It is written in the background."""
        if path := self._path(key):
            _writer.submit(self._write, path, _packed(value, given))

    def _write(self, path: Path, parts: list[Any]) -> None:
        size, checksum = sum(map(len, parts)), xxh3_128(path.name.encode())
        if not self._folder or size > self._limit // 2:
            return
        with suppress(OSError):  # on a full disk, the value is computed again next time
            for folder in (path.parent.parent, path.parent):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            self._written += size
            if self._written > self._limit // 16:
                self._written = 0
                _shrink(path.parent.parent, self._limit - self._limit // 16 - size)
            for part in parts:
                checksum.update(part)
            # The checksum finds what a power cut damages. Drafts go into the root, which has few entries to search.
            with whole(path, path.parent.parent, private=True, durable=False) as file:
                file.writelines([_padded(checksum.digest()), *parts])

    def flush(self) -> None:
        """Wait until all that was put is written."""
        _writer.submit(int).result()

    def damaged(self) -> bool:
        """Whether a mapped file was written to since it was checked. Its arrays must then not be touched again."""
        for data, (path, then) in list(self._mapped.items()):
            self._damaged |= data.size() != len(data)
            with suppress(OSError):  # a deleted file stays whole for those who have mapped it
                self._damaged |= (now := path.stat()).st_ino == then.st_ino and now.st_mtime_ns != then.st_mtime_ns
        return self._damaged

    def delete(self) -> None:
        """Remove this study's part, and keep nothing more."""
        folder, self._folder = self._folder, None
        if folder:
            self.flush()
            shutil.rmtree(folder, ignore_errors=True)


NO_DISK = DiskCache()


def _shrink(root: Path, limit: int) -> None:
    files = []
    for path in root.glob("*.study/*"):
        with suppress(OSError):
            if OWN_NAME.fullmatch(path.name) and OWN_NAME.fullmatch(path.parent.name):
                files.append(((status := path.stat()).st_atime_ns, status.st_size, path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        if (total := total + size) > limit:
            path.unlink(missing_ok=True)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


class _Pickler(cloudpickle.Pickler):
    places: dict[int, int]  # by its `id`, the place of each given object

    def persistent_id(self, value: Any) -> int | None:
        return self.places.get(id(value))


def _packed(value: Any, given: Sequence[Any]) -> list[Any]:
    """The number of parts and their sizes; then a pickle, and each of its arrays as it lies in memory."""
    stream, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
    pickler = _Pickler(stream, 5, buffer_callback=arrays.append)
    pickler.places = {id(one): at for at, one in enumerate(given) if one is not None}
    pickler.dump(value)
    parts = [stream.getbuffer(), *(array.raw() for array in arrays)]
    sizes = np.array([len(parts), *map(len, parts)], "<i8").tobytes()
    return [piece for part in (sizes, *parts) for piece in (part, bytes(-len(part) % ALIGNMENT))]


def _unpacked(data: memoryview, given: Sequence[Any]) -> Any:
    count = int(np.frombuffer(data, "<i8", 1, ALIGNMENT)[0])
    parts, at = [], ALIGNMENT
    for size in [8 * (count + 1), *np.frombuffer(data, "<i8", count, ALIGNMENT + 8).tolist()]:
        parts.append(data[at : at + size])
        at += size + -size % ALIGNMENT
    unpickler = pickle.Unpickler(io.BytesIO(parts[1]), buffers=parts[2:])
    unpickler.persistent_load = given.__getitem__  # type: ignore[method-assign]
    return unpickler.load()
