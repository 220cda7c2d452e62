"""Objects in S3 and Google Cloud Storage, read through `pyarrow.fs`.

Only a text that was given on the command line or in Python becomes an `ObjectPath`. A study folder and an upload
give a `Path` or bytes, so they cannot make Recscope contact a host.
"""

from __future__ import annotations

import errno
import io
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.refusals import refusing

ADDRESS = re.compile(r"(s3|gs)://", re.IGNORECASE)
ANONYMOUS = "anonymous@"
BUCKET = re.compile(r"\w[\w.-]*", re.ASCII)
# Without this, Arrow tries an unreachable Google Cloud Storage for 15 minutes.
DEFAULT_OPTIONS = {"s3": "", "gs": "retry_limit_seconds=30"}
HEAD_BYTES = 2**12  # enough to tell any format
BLOCK_BYTES = 2**20  # the least that a stream asks for


def is_address(source: Any) -> bool:
    """Whether this is a text such as s3://bucket/key."""
    return isinstance(source, str) and bool(ADDRESS.match(source))


@lru_cache(16)
def _file_system(uri: str, environment: frozenset[tuple[str, str]]) -> Any:
    """Arrow takes credentials from the environment, so a change to it gives a new file system."""
    from pyarrow import fs

    return fs.FileSystem.from_uri(uri)[0]


@dataclass(frozen=True)
class ObjectPath:
    """An object, or a prefix that stands for a folder, with the methods of `Path` that the readers use.

    Each look costs a request, so it remembers what it saw. A copy looks again.
    """

    scheme: str
    key: PurePosixPath  # it begins with the bucket
    options: str = field(default="", repr=False)  # Arrow's, from after the "?"
    user: str = ""  # "anonymous@" for a public bucket of Google's

    @classmethod
    def parse(cls, address: str) -> ObjectPath:
        scheme, _, rest = address.partition("://")
        key, _, options = rest.partition("?")
        user = ANONYMOUS if scheme.lower() == "gs" and key.startswith(ANONYMOUS) else ""
        return cls(scheme.lower(), PurePosixPath(key.removeprefix(user)), options, user)

    def __reduce__(self) -> tuple[Any, ...]:
        return ObjectPath, (self.scheme, self.key, self.options, self.user)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.key}"

    def __truediv__(self, inner: str | PurePosixPath) -> ObjectPath:
        key = PurePosixPath(posixpath.normpath(self.key / inner))
        if key.parts[:1] != self.parts[:1]:
            raise InputError(f"the path '{inner}' is not inside the bucket. Move the file there.")
        return replace(self, key=key)

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def parts(self) -> tuple[str, ...]:
        return self.key.parts

    def absolute(self) -> ObjectPath:
        return self

    resolve = absolute

    @property
    def file_system(self) -> Any:
        if not self.parts or not BUCKET.fullmatch(self.parts[0]):  # it may hold a password, so it is not repeated
            raise InputError(
                f"An address names no bucket. Write {self.scheme}://BUCKET/KEY, and put credentials in the environment."
            )
        options = "&".join(filter(None, (DEFAULT_OPTIONS[self.scheme], self.options)))
        return _file_system(f"{self.scheme}://{self.user}{self.parts[0]}?{options}", frozenset(os.environ.items()))

    def reaching(self) -> AbstractContextManager[None]:
        """Turns a failed request into an InputError."""
        cure = "Check the address, the network and your credentials."
        return refusing(str(self), (OSError, ValueError, pa.ArrowException), "cannot be read", cure)

    @cached_property
    def info(self) -> Any:
        """Arrow's `FileInfo`."""
        with self.reaching():
            return self.file_system.get_file_info(str(self.key))

    def is_file(self) -> bool:
        return bool(self.info.is_file)

    def is_dir(self) -> bool:
        return bool(self.info.type.name == "Directory")

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def files(self) -> list[ObjectPath]:
        """All objects under this prefix."""
        from pyarrow.fs import FileSelector

        with self.reaching():
            listed = self.file_system.get_file_info(FileSelector(str(self.key), allow_not_found=True, recursive=True))
        return [self._known(info) for info in listed if info.is_file]

    def iterdir(self) -> Iterator[ObjectPath]:
        """Worked out from `files`, as Arrow's list of one level leaves out the folders of Google Cloud Storage."""
        from pyarrow.fs import FileInfo, FileType

        depth = len(self.parts) + 1
        children = {file.parts[:depth]: file for file in self.files() if len(file.parts) >= depth}
        for parts, file in children.items():
            yield file if file.parts == parts else self._known(FileInfo("/".join(parts), FileType.Directory))

    def _known(self, info: Any) -> ObjectPath:
        vars(path := replace(self, key=PurePosixPath(info.path)))["info"] = info
        return path

    def arrow_file(self) -> pa.NativeFile:
        with self.reaching():
            if not self.exists():
                raise InputError(f"{self}: no such file. Check the path.")
            return self.file_system.open_input_file(str(self.key))

    def open(self) -> IO[bytes]:
        """A seekable stream that also reads lines."""
        return io.BufferedReader(_Stream(self), BLOCK_BYTES)

    @cached_property
    def head(self) -> bytes:
        return _Stream(self).read(HEAD_BYTES)

    def content(self, start: int, length: int) -> bytes:
        """A stretch of the bytes; with a `length` of -1, all from `start` on."""
        if length >= 0 and start + length <= HEAD_BYTES:
            return self.head[start : start + length]
        (stream := _Stream(self)).seek(start)
        return stream.read(length)


class _Stream(io.RawIOBase):
    """Arrow's file as Python's. It never reads past the end, which would close a file of Google's."""

    def __init__(self, path: ObjectPath) -> None:
        self._path, self._file, self._at = path, path.arrow_file(), 0
        self._size: int = self._file.size()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (at := offset + (0, self._at, self._size)[whence]) < 0:
            raise OSError(errno.EINVAL, "before the start of the file")
        self._at = at
        return at

    def read(self, size: int = -1) -> bytes:
        rest = max(self._size - self._at, 0)
        with self._path.reaching():
            data: bytes = self._file.read_at(rest if size < 0 else min(size, rest), self._at) if rest else b""
        self._at += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
