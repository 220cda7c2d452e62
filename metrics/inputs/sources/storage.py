"""Where bytes come from: paths, object storage, uploads and archives."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeGuard

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.refusals import refusing
from metrics.inputs.sources import object_storage
from metrics.inputs.sources.object_storage import ObjectPath
from metrics.inputs.table import Upload

Location = Path | ObjectPath
File = Location | Upload
CHUNK = 2**22
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
# zipfile raises RuntimeError for a password and NotImplementedError, its subclass, for an unknown method.
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
EXTENSIONS = re.compile(
    r"(\.(csv|tsv|tab|psv|txt|dat|data|json|jsonl|ndjson|out|parquet|parq|pq|snappy|feather|arrow|ipc|xlsx|xlsm|xls"
    r"|npz|gz|bz2|xz|zst|zip|inter|item|user|trec|run|res|qrels))+$",
    re.IGNORECASE,
)


def locate(path: str | os.PathLike[str] | ObjectPath) -> Location:
    """A path on this machine, or an address in object storage."""
    if isinstance(path, ObjectPath):
        return path
    if object_storage.is_address(path):
        return ObjectPath.parse(str(path))
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on "~$book.xlsx")


def as_file(source: Any) -> File | None:
    """The source as a location or upload, or None when it is a table in memory."""
    if isinstance(source, str | os.PathLike | ObjectPath):
        return locate(source)
    return source if isinstance(source, Upload) else None


def is_folder(file: File | None) -> TypeGuard[Location]:
    """Unlike `Path.is_dir`, it does not raise on an overlong name."""
    return os.path.isdir(file) if isinstance(file, Path) else isinstance(file, ObjectPath) and file.is_dir()  # noqa: PTH112


def exists(file: Location) -> bool:
    """Unlike `Path.exists`, it does not raise on an overlong name."""
    return os.path.exists(file) if isinstance(file, Path) else file.exists()  # noqa: PTH110


def files_under(folder: Location) -> dict[PurePosixPath, Location]:
    """All files under a folder, by their paths from it."""
    found = folder.rglob("*") if isinstance(folder, Path) else folder.files()
    return {PurePosixPath(*path.parts[len(folder.parts) :]): path for path in found if path.is_file()}


def label(source: Any) -> str:
    """What messages call a source: a file's name, or the type of a table in memory."""
    file = as_file(source)
    if file is None:
        return type(source).__name__
    return file.name or str(file)


def stem(source: Any) -> str:
    """A file's name without its folders and format extensions. Other dots stay, as in `als_reg=0.1.csv`."""
    name = PurePosixPath(label(source).replace("\\", "/")).name
    return EXTENSIONS.sub("", name) or name


def is_hidden(name: str) -> bool:
    """Whether a file or folder is a system's by-product and no input."""
    return (
        name.startswith((".", "~$"))
        or name.endswith("_$folder$")
        or name.lower() in ("__macosx", "__pycache__", "thumbs.db", "desktop.ini")
    )


def natural(name: str) -> list[Any]:
    """A sort key that puts part 2 before part 10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]{1,18})", name))]


@contextmanager
def opened(file: File) -> Iterator[IO[bytes]]:
    """A seekable stream of the file's bytes."""
    if isinstance(file, Upload):
        yield io.BytesIO(file.data)
        return
    if isinstance(file, ObjectPath):
        with file.open() as remote:
            yield remote
        return
    with refusing(str(file), (OSError, ValueError), "cannot be opened", "Check the path."):
        if not file.exists():
            raise InputError(f"{file}: no such file. Check the path.")
        stream = file.open("rb")
    with stream:
        yield stream


def content(file: File, start: int = 0, length: int = -1) -> bytes:
    """The file's bytes, or a stretch of them."""
    if isinstance(file, ObjectPath):
        return file.content(start, length)
    with opened(file) as stream:
        if start:
            stream.seek(start)
        return stream.read(length)


def size(file: File) -> int:
    """The file's length in bytes."""
    if isinstance(file, ObjectPath) and file.is_file():
        return int(file.info.size)
    with opened(file) as stream:
        return stream.seek(0, io.SEEK_END)


def each_file(source: File) -> dict[PurePosixPath, File]:
    """The files of a folder by their paths from it, or the one file under the empty path."""
    return {**files_under(source)} if is_folder(source) else {PurePosixPath(): source}


def copy(source: Location, target: Path) -> None:
    """Copy a file, or a folder with all its files, to this machine. Raises OSError if it cannot be written."""
    for path, file in each_file(source).items():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        with opened(file) as stream, (target / path).open("wb") as out:
            shutil.copyfileobj(stream, out, CHUNK)


def unpack_allowance(packed: int) -> int:
    """How large an archive of this size may become."""
    return min(limits.MAX_UNPACKED_BYTES, max(limits.SMALL_UNPACKED_BYTES, packed * limits.MAX_UNPACK_RATIO))


def too_large(name: str, allowance: int) -> InputError:
    """The refusal of an archive that grows past its allowance."""
    problem = f"unpacks to more than {limits.size_text(allowance)}, the limit for a file of its size"
    return InputError(f"{name}: {problem}. Unpack it yourself and give its path on the command line.")


def _unpacking(name: str) -> AbstractContextManager[None]:
    return refusing(name, DAMAGE, "the archive is cut short, damaged or locked", "Pack it again, with no password.")


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    """A zip whose declared sizes are within the limits. Nothing is ever extracted to disk."""
    with opened(file) as stream, _unpacking(label(file)), zipfile.ZipFile(stream) as archive:
        if len(archive.infolist()) > limits.MAX_ARCHIVE_MEMBERS:
            raise InputError(
                f"{label(file)}: holds more than {limits.MAX_ARCHIVE_MEMBERS:,} files, the limit. Zip only the study."
            )
        allowance = unpack_allowance(size(file))
        if sum(member.file_size for member in archive.infolist()) > allowance:
            raise too_large(label(file), allowance)
        yield archive


def members(archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """The archive's visible files, in order."""
    infos = sorted(archive.infolist(), key=lambda info: natural(info.filename))
    paths = {PurePosixPath(info.filename.replace("\\", "/")): info for info in infos if info.filename[-1:] not in "/\\"}
    return {path: info for path, info in paths.items() if path.parts and not any(map(is_hidden, path.parts))}


def member_bytes(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    """One member. No more than its declared size is inflated."""
    with archive.open(info) as stream:
        return stream.read(info.file_size + 1)


def is_npz(archive: zipfile.ZipFile) -> bool:
    """Whether a zip is NumPy's file of arrays."""
    return {PurePosixPath(name).suffix for name in archive.namelist()} == {".npy"}


def is_one_table(archive: zipfile.ZipFile) -> bool:
    """Whether a zip is a format of its own: a spreadsheet, or NumPy's arrays."""
    workbook = any(name in ("xl/workbook.xml", "xl/workbook.bin", "content.xml") for name in archive.namelist())
    return workbook or is_npz(archive)


def unpacker(file: File) -> Callable[[IO[bytes]], Any] | None:
    """What opens this file, if it is compressed."""
    head = content(file, 0, 16)
    return next((opener for magic, opener in UNPACKERS.items() if head.startswith(magic)), None)


def unpacked(file: File, allowance: int | None = None) -> File:
    """The file with its compression undone. By default it may grow as `unpack_allowance` says."""
    allowance = unpack_allowance(size(file)) if allowance is None else allowance
    for _ in range(limits.MAX_ARCHIVE_NESTING + 1):
        if (opener := unpacker(file)) is None:
            return file
        with _unpacking(label(file)), opened(file) as packed, opener(packed) as stream:
            blocks = iter(partial(stream.read, CHUNK), b"")
            file = Upload(label(file), b"".join(islice(blocks, allowance // CHUNK + 1)))
        if len(file.data) > allowance:
            raise too_large(file.name, allowance)
    raise InputError(f"{label(file)}: is packed more than {limits.MAX_ARCHIVE_NESTING} times over. Unpack it first.")
