"""Parquet files, Arrow files and Delta tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.arrays import is_text
from metrics.inputs.columns.roles import CATALOGS, columns_to_parse
from metrics.inputs.formats.frames import arrow_headers, parse_arrow
from metrics.inputs.parsed_table import ParsedTable, check_width
from metrics.inputs.sources import storage
from metrics.inputs.sources.storage import File
from metrics.inputs.table import Entry, Upload

PARQUET = b"PAR1"
ARROW = (b"ARROW1", b"\xff\xff\xff\xff")


@contextmanager
def _reading(file: File, name: str, what: str) -> Iterator[Any]:
    try:
        with pa.BufferReader(file.data) if isinstance(file, Upload) else pa.OSFile(str(file)) as stream:
            yield stream
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        reason = str(error).splitlines()[0][:200] if str(error) else "unreadable"
        raise InputError(
            f"{name}: this {what} file is cut short or damaged ({reason}). Copy or write it again."
        ) from None


def parquet_metadata(file: File, name: str) -> Any:
    """The footer of a Parquet file, which describes its row groups."""
    import pyarrow.parquet as pq

    with _reading(file, name, "Parquet") as stream:
        return pq.read_metadata(stream)


def parse_parquet(
    file: File, name: str, entry: Entry | None, groups: Sequence[int] | None = None, rows: int | None = None
) -> ParsedTable:
    """The columns that are needed, from all row groups or some, or only the first `rows`."""
    import pyarrow.parquet as pq

    with _reading(file, name, "Parquet") as stream:
        parquet = pq.ParquetFile(stream)
        schema, metadata = parquet.schema_arrow, parquet.metadata
        check_width(name, len(schema))
        headers = arrow_headers(schema.names)
        flat = not any(pa.types.is_nested(kind) for kind in schema.types) and len(set(schema.names)) == len(schema)
        wanted = columns_to_parse(entry, headers) if flat else None
        fields = {field.name: header for field, header in zip(schema, headers, strict=True) if header in (wanted or ())}
        # Text stays coded as it is stored, which saves hashing it and bounds its size.
        repeating = not (entry and entry.kind in CATALOGS) and len(set(schema.names)) == len(schema)
        coded = [field.name for field in schema if repeating and is_text(field.type)]
        parquet = pq.ParquetFile(stream, metadata=metadata, read_dictionary=coded, pre_buffer=False)
        groups = range(metadata.num_row_groups) if groups is None else groups
        if rows is not None:
            batch = next(parquet.iter_batches(rows), None)
            table = pa.Table.from_batches([batch]) if batch else schema.empty_table()
        else:
            _check_size(file, name, metadata, groups, set(fields))
            table = parquet.read_row_groups(groups, list(fields) or None) if groups else schema.empty_table()
        table.validate(full=True)  # Arrow trusts a file's offsets and codes, and would crash on damaged ones
        parsed = parse_arrow(table, name, "Parquet")
        counted = _named_range_index(schema)
    before = sum(metadata.row_group(group).num_rows for group in range(groups[0] if groups else 0))
    parsed = replace(parsed, headers=headers, place=lambda row: f"row {before + row + 1}")
    if counted and counted["name"] not in headers:
        start, step = counted["start"] + before * counted["step"], counted["step"]
        index = pa.array(range(start, start + table.num_rows * step, step), pa.int64())
        parsed = replace(
            parsed, table=parsed.table.add_column(0, counted["name"], index), headers=(counted["name"], *headers)
        )
    return parsed


def _named_range_index(schema: pa.Schema) -> dict[str, Any] | None:
    """pandas saves an index of consecutive ids as metadata and not as a column."""
    try:
        index = schema.pandas_metadata["index_columns"][0]
        whole = all(isinstance(index[key], int) and abs(index[key]) < 2**40 for key in ("start", "step"))
        return index if whole and index["step"] and isinstance(index["name"], str) else None
    except (TypeError, LookupError, ValueError):
        return None


def _check_size(file: File, name: str, metadata: Any, groups: Sequence[int], fields: set[str]) -> None:
    if not isinstance(file, Upload):
        return  # a file on disk is its owner's business
    chunks = (metadata.row_group(group).column(at) for group in groups for at in range(metadata.num_columns))
    size = sum(
        max(chunk.total_uncompressed_size, 8 * chunk.num_values)
        for chunk in chunks
        if not fields or chunk.path_in_schema in fields
    )
    allowance = max(limits.SMALL_PARQUET_BYTES, storage.unpack_allowance(len(file.data)))
    if size > allowance:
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


def parse_delta(folder: Path, name: str) -> ParsedTable:
    """The current version of a Delta table. Its folder also holds the rows that were deleted or replaced."""
    from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise InputError(f"{name}: is a Delta table. Install recscope[delta], or export it as Parquet.") from None
    try:
        # Arrow's own file system is used, since deltalake's can abort the interpreter as it exits.
        files = SubTreeFileSystem(str(folder.absolute()), LocalFileSystem())
        return parse_arrow(DeltaTable(folder).to_pyarrow_table(filesystem=files), name, "Delta table")
    except (DeltaError, OSError) as error:
        raise InputError(f"{name}: this Delta table cannot be read ({error}). Export it as Parquet.") from None
