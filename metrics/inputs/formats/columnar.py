"""Parquet files, Arrow files and Delta tables."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.drafts import draft_in
from metrics.inputs import limits
from metrics.inputs.arrays import is_text
from metrics.inputs.columns.roles import columns_to_parse
from metrics.inputs.formats.frames import arrow_headers, parse_arrow
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import check_width, refusing
from metrics.inputs.sources import storage
from metrics.inputs.sources.object_storage import ObjectPath
from metrics.inputs.sources.part_files import DELTA_LOG
from metrics.inputs.sources.storage import File, Location
from metrics.inputs.table import Entry, Upload
from metrics.kinds import CATALOGS

PARQUET = b"PAR1"
ARROW = (b"ARROW1", b"\xff\xff\xff\xff")


@contextmanager
def _reading(file: File, name: str, what: str) -> Iterator[Any]:
    errors = (pa.ArrowException, OSError, ValueError, KeyError)
    lost = ", or the connection broke" if isinstance(file, ObjectPath) else ""
    with refusing(name, errors, f"this {what} file is cut short or damaged{lost}", "Copy or write it again."):
        if isinstance(file, ObjectPath):
            yield file.arrow_file()
        else:
            yield pa.BufferReader(file.data) if isinstance(file, Upload) else pa.OSFile(str(file))


def row_groups(file: File, name: str) -> list[Any]:
    """The description of each row group of a Parquet file."""
    import pyarrow.parquet as pq

    with _reading(file, name, "Parquet") as stream:
        metadata = pq.read_metadata(stream)
        return [metadata.row_group(group) for group in range(metadata.num_row_groups)]


def _mostly_coded(names: list[str], group: Any) -> list[str]:
    """Leaves out the columns with too many values for a dictionary. Encoding those group by group is slower."""
    columns = map(group.column, range(group.num_columns))
    plain = {one.path_in_schema for one in columns if one.total_uncompressed_size > 8 * one.num_values}
    return [name for name in names if name not in plain]


def parse_parquet(
    file: File, name: str, entry: Entry | None, groups: Sequence[int] | None = None, rows: int | None = None
) -> ParsedTable:
    """The columns that are needed, from all row groups or some, or only the first `rows`."""
    import pyarrow.parquet as pq

    with _reading(file, name, "Parquet") as stream:
        footer = pq.ParquetFile(stream)
        schema = footer.schema_arrow
        check_width(name, len(schema))
        headers, distinct = arrow_headers(schema.names), len(set(schema.names)) == len(schema)
        flat = distinct and not any(map(pa.types.is_nested, schema.types))
        wanted = (flat and columns_to_parse(entry, headers, 8 * footer.metadata.num_rows * len(schema))) or ()
        fields = [field for field, header in zip(schema.names, headers, strict=True) if header in wanted] or None
        # Text stays dictionary-encoded as it is stored, which saves hashing it and bounds its size.
        coded = [field.name for field in schema if distinct and is_text(field.type)]
        if groups and coded:
            coded = _mostly_coded(coded, footer.metadata.row_group(groups[0]))
        parquet = pq.ParquetFile(
            stream,
            metadata=footer.metadata,
            read_dictionary=None if entry and entry.kind in CATALOGS else coded,
            pre_buffer=isinstance(file, ObjectPath),
        )
        if rows is None:
            _check_upload_size(file, name, fields)
            table = parquet.read(fields) if groups is None else parquet.read_row_groups(groups, fields)
        else:
            table = pa.table(next(parquet.iter_batches(rows), schema.empty_table()))
        table.validate(full=True)  # Arrow trusts a file's offsets and codes, and would crash on damaged ones
        before = sum(parquet.metadata.row_group(group).num_rows for group in range(groups[0] if groups else 0))
        parsed = replace(parse_arrow(table, name, "Parquet"), place=lambda row: f"row {before + row + 1}")
        # pandas saves an index of consecutive ids as metadata, and not as a column.
        for index in (schema.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and isinstance(index["name"], str) and index["name"] not in headers:
                ids = index["start"] + index["step"] * np.arange(before, before + len(table))
                parsed = replace(parsed, table=parsed.table.add_column(0, index["name"], pa.array(ids)))
                headers = (index["name"], *headers)
    return replace(parsed, headers=headers)


def _check_upload_size(file: File, name: str, fields: list[str] | None) -> None:
    if isinstance(file, Upload):  # a file given by its path has no limit
        stored = [group.column(at) for group in row_groups(file, name) for at in range(group.num_columns)]
        stored = [column for column in stored if not fields or column.path_in_schema in fields]
        allowance = max(limits.SMALL_PARQUET_BYTES, storage.unpack_allowance(len(file.data)))
        if sum(max(column.total_uncompressed_size, 8 * column.num_values) for column in stored) > allowance:
            raise storage.too_large(name, allowance)


def parse_ipc(file: File, name: str) -> ParsedTable:
    """An Arrow (Feather) file or stream."""
    with _reading(file, name, "Arrow") as stream:
        if storage.content(file, 0, 6) == ARROW[0]:
            reader = pa.ipc.open_file(stream)
            batches = (reader.get_batch(at) for at in range(reader.num_record_batches))
        else:
            batches = reader = pa.ipc.open_stream(stream)
        kept, size, allowance = [], 0, storage.unpack_allowance(storage.size(file))
        for batch in batches:
            batch.validate(full=True)
            kept.append(batch)
            if (size := size + batch.nbytes) > allowance:
                raise storage.too_large(name, allowance)
        return parse_arrow(pa.Table.from_batches(kept, reader.schema), name, "Arrow")


def parse_delta(folder: Location, name: str) -> ParsedTable:
    """The current version of a Delta table. Its folder also holds the rows that were deleted or replaced."""
    with refusing(name, (ImportError,), "is a Delta table", "Install recscope[delta], or export it as Parquet."):
        from deltalake import DeltaTable, QueryBuilder, exceptions
        from pyarrow.fs import LocalFileSystem, SubTreeFileSystem
    errors = (exceptions.DeltaError, OSError)
    with refusing(name, errors, "this Delta table cannot be read", "Export it as Parquet."), ExitStack() as stack:
        # Arrow's own file system is used, since that of deltalake calls Python from Arrow's threads.
        if isinstance(folder, Path):
            local, files = folder, SubTreeFileSystem(str(folder.absolute()), LocalFileSystem())
        else:  # deltalake gets a copy of the log, and so needs no credentials of its own
            local = stack.enter_context(draft_in(Path(tempfile.gettempdir())))
            storage.copy(folder / DELTA_LOG, local / DELTA_LOG)
            files = SubTreeFileSystem(str(folder.key), folder.file_system)
        if (delta := DeltaTable(local)).protocol().min_reader_version == 1:
            return parse_arrow(delta.to_pyarrow_dataset(filesystem=files).to_table(), name, "Delta table")
        # Only deltalake's own engine applies deletion vectors and renamed columns. One thread keeps the rows in order.
        if local is not folder:
            storage.copy(folder, local)
        query = QueryBuilder().register("delta", delta)
        query.execute("set datafusion.execution.target_partitions = 1").read_all()
        return parse_arrow(pa.table(query.execute("select * from delta").read_all()), name, "Delta table")
