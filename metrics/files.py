"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from metrics.drafts import NEW, draft_in
from metrics.errors import InputError


def check_local(path: str | os.PathLike[str]) -> None:
    """Refuse to write to object storage. A `Path` has one slash of its two left."""
    if re.match(r"(s3|gs):[/\\]", os.fspath(path), re.IGNORECASE):
        raise InputError("Object storage is read, but not written. Give a path on this machine, and copy the output.")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that is a folder or has no parent folder, before any long work is done."""
    check_local(target := Path(path))
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        raise InputError(f"{target}: is a folder. Give the name of a file.")
    if not os.path.isdir(target.parent):  # noqa: PTH112
        raise InputError(f"{target}: cannot be written, as there is no folder {target.parent}. Create it first.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write `whole` to a path that the user named. It may be a pipe, and a failure is an InputError.

    Example:
        with replacing("report.html") as stream:
            stream.write(page)
    """
    check_writable(path)
    try:
        is_pipe = Path(path).exists() and not Path(path).is_file()  # or /dev/stdout
        with Path(path).open("wb") if is_pipe else whole(Path(path).resolve()) as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Check the folder and the disk.") from None


@contextmanager
def whole(path: Path, drafts: Path | None = None, private: bool = False, durable: bool = True) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` only once all are written. Raises OSError.

    Args:
        path: The file to write.
        drafts: The folder for the unfinished file, on the same disk. The default is the file's own.
        private: Let only this account read it.
        durable: Wait until the bytes are on the disk, so that they outlast a power cut.
    """
    with draft_in(drafts or path.parent) as draft:
        with writing(draft / NEW, durable) as stream:
            yield stream
        if private:
            (draft / NEW).chmod(0o600)
        (draft / NEW).replace(path)


@contextmanager
def writing(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """A stream to a new file. If it is `durable`, its bytes are on the disk when it closes."""
    with path.open("xb") as stream:
        yield stream
        if durable:
            stream.flush()
            os.fsync(stream.fileno())
