"""The members of a saved file, read within a bound on the memory that they take."""

from __future__ import annotations

import json
import zipfile
from typing import Any

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs import Upload, limits
from metrics.inputs.sources import storage
from metrics.saved.layout import MANIFEST, DamagedFile

MAX_MANIFEST_BYTES = 128 * 2**20
# Any file may grow to this. Per-user values that hardly vary pack very tightly.
SMALL_BYTES = 2**30


def allowance(file: storage.File) -> int:
    """How much memory a file of this size may take. One on disk may be a cluster's, and is as large as it is."""
    grown = max(SMALL_BYTES, storage.size(file) * limits.MAX_UNPACK_RATIO)
    return min(grown, limits.MAX_UNPACKED_BYTES) if isinstance(file, Upload) else grown


class Archive:
    def __init__(self, archive: zipfile.ZipFile, name: str, allowance: int) -> None:
        self._archive, self._name, self._allowance = archive, name, allowance
        self._left = allowance

    def _too_large(self, limit: int) -> InputError:
        return InputError(
            f"{self._name}: would take more than {limits.size_text(limit)} of memory, the limit for this file. "
            "Save it again with fewer metrics or systems; if it was uploaded, give its path on the command line."
        )

    def _spend(self, size: int) -> None:
        if size > self._left:
            raise self._too_large(self._allowance)
        self._left -= size

    def _info(self, member: str) -> zipfile.ZipInfo:
        try:
            return self._archive.getinfo(member)
        except KeyError:
            raise DamagedFile(f"{member} is missing") from None

    def manifest(self) -> Any:
        if (info := self._info(MANIFEST)).file_size > MAX_MANIFEST_BYTES:
            raise self._too_large(MAX_MANIFEST_BYTES)
        return json.loads(storage.member_bytes(self._archive, info))

    def table(self, member: str) -> pa.Table:
        import pyarrow.parquet as pq

        if (info := self._info(member)).file_size > self._left:
            raise self._too_large(self._allowance)
        # Read on this thread. If one of Arrow's frees these bytes while Python exits, the process aborts.
        file = pq.ParquetFile(pa.BufferReader(storage.member_bytes(self._archive, info)), pre_buffer=False)
        for group in map(file.metadata.row_group, range(file.metadata.num_row_groups)):
            for column in map(group.column, range(group.num_columns)):
                # Other encodings let a few bytes stand for any amount of text.
                if "BYTE_ARRAY" in column.physical_type and set(column.encodings) - {"PLAIN", "RLE"}:
                    raise DamagedFile(f"the text in {member} is not stored plainly")
                self._spend(max(column.total_uncompressed_size, 8 * column.num_values, 8 * group.num_rows))
        table = file.read(use_threads=False)
        table.validate(full=True)
        if len(set(table.column_names)) < table.num_columns:
            raise DamagedFile(f"{member} repeats a column")
        return table.replace_schema_metadata()
