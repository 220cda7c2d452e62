"""One table kept as a folder, or a zip, of part files."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePosixPath

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.sources import storage
from metrics.inputs.sources.storage import File, Location
from metrics.inputs.table import Upload

# As Spark, Dask, Hive and Arrow name their parts, and as BigQuery and Hugging Face number theirs.
PART = re.compile(r"(part|data|chunk|shard)[-_.]?(r-|m-)?\d|\d{4,}[-_.]|[0-9a-f]{32}-\d")
SHARD = re.compile(r"(?P<table>.*?\D)0\d{4,}(-of-(?P<count>\d{1,9}))?([-_.].*)?")
BOOKKEEPING = ("readme.md", "dataset_info.json", "state.json", "manifest")
DELTA_LOG = "_delta_log"


def is_part_name(name: str) -> bool:
    """Whether a file is named as one of the parts of a table."""
    return bool(PART.match(name) or SHARD.fullmatch(name))


def is_marker(path: PurePosixPath) -> bool:
    """Whether a file in a part folder is bookkeeping, such as _SUCCESS."""
    return path.name.lower() in BOOKKEEPING or any(
        part.startswith("_") or storage.is_hidden(part) for part in path.parts
    )


def is_delta_table(file: File) -> bool:
    """Whether this is the folder of a Delta table, of whose parts only some are current."""
    return storage.is_folder(file) and storage.is_folder(file / DELTA_LOG)


def _require_parts(name: str, paths: list[PurePosixPath]) -> None:
    if not paths:
        raise InputError(f"{name}: holds no data file. Give a table, or a folder of part files.")
    shards = [found for path in paths if (found := SHARD.fullmatch(path.name))]
    tables = {found["table"] for found in shards if not PART.match(found[0])}
    if len(paths) > 1 and (len(tables) > 1 or not all(is_part_name(path.name) for path in paths)):
        raise InputError(
            f"{name}: holds several files ({', '.join(map(str, paths[:5]))}) that are not the parts of one table "
            "(part-0, part-1, ...). Give one file, or open it as a study folder."
        )
    if shards and len(paths) < (count := int(shards[0]["count"] or 0)):
        raise InputError(f"{name}: holds only {len(paths)} of its {count} shards. Copy the others too.")


def parts_under(folder: Location) -> dict[PurePosixPath, Location]:
    """The data files under a folder, in order, by their paths from it."""
    found = storage.files_under(folder)
    return {path: found[path] for path in sorted(found, key=lambda p: storage.natural(str(p))) if not is_marker(path)}


def table_parts(file: File) -> list[tuple[File, dict[str, str]]]:
    """The files that make up one table, each with the `column=value` folders above it."""
    if isinstance(file, Upload) and len(file.data) > limits.MAX_UPLOAD_BYTES:
        raise InputError(
            f"{file.name}: is larger than {limits.size_text(limits.MAX_UPLOAD_BYTES)}, the limit for an upload. "
            "Give its path on the command line."
        )
    found: dict[PurePosixPath, File] = {}
    if storage.is_folder(file):
        found = {**parts_under(file)}
    elif isinstance(file, Path) and (os.path.exists(file) and file.is_fifo()):  # noqa: PTH110
        return table_parts(Upload(file.name, storage.content(file)))  # a pipe can be read only once
    elif not storage.content(file, 0, 4).startswith(storage.ZIP_MAGIC):
        return [(file, {})]
    else:
        with storage.open_zip(file) as archive:
            if storage.is_one_table(archive):
                return [(file, {})]
            if any(DELTA_LOG in path.parts for path in storage.members(archive)):
                raise InputError(f"{storage.label(file)}: is a zipped Delta table. Unpack it, or export it as Parquet.")
            inside = {path: info for path, info in storage.members(archive).items() if not is_marker(path)}
            found = {path: Upload(path.name, storage.member_bytes(archive, info)) for path, info in inside.items()}
    _require_parts(storage.label(file), list(found))
    return [
        (part, dict(folder.split("=", 1) for folder in path.parts[:-1] if re.fullmatch(r"\w+=[^=]+", folder)))
        for path, part in found.items()
    ]
