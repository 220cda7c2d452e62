"""From any source to its cells. The format is told by content, never by extension."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.formats.columnar import ARROW, PARQUET, load_ipc, load_parquet
from metrics.inputs.formats.delimited import load_delimited
from metrics.inputs.formats.dialect import sniff
from metrics.inputs.formats.encoding import to_utf8
from metrics.inputs.formats.frames import load_object
from metrics.inputs.formats.json_text import load_json, looks_like_json
from metrics.inputs.formats.workbook import XLS, load_workbook
from metrics.inputs.raw_table import Raw, listing
from metrics.inputs.sources import storage
from metrics.inputs.sources.storage import File
from metrics.inputs.table import Entry, Upload

PREVIEW_BYTES = 2**20


@contextmanager
def guarded(name: str) -> Iterator[None]:
    """Turn what a library raises on strange content into an InputError."""
    try:
        yield
    except RecursionError:
        raise InputError(
            f"{name}: is nested more than {limits.MAX_NESTING} levels deep, the limit. Write a flat table."
        ) from None
    except MemoryError:
        raise InputError(f"{name}: does not fit in memory. Save it as Parquet, which is read in chunks.") from None
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"{name}: holds values that cannot be read ({error}). Save it as a flat table.") from None


def source_name(source: Any, entry: Entry | None) -> str:
    """The label of a source. A table in memory has no name, and goes by what it is for."""
    if entry is None or storage.as_file(source):
        return storage.label(source)
    return f"{entry.system or entry.kind} ({storage.label(source)})"


def load(source: Any, entry: Entry | None, rows: int | None = None) -> Raw:
    """The cells of a source. With `rows`, at least that many of the first, which may be cheaper."""
    name, file = source_name(source, entry), storage.as_file(source)
    if file is None:
        return load_object(source.head(rows) if rows and hasattr(source, "head") else source, name, entry)
    parts = storage.parts(file)
    # What is packed inside an archive shares that archive's allowance.
    shared = isinstance(parts[0][0], Upload) and parts[0][0] is not file and len(parts) > 1
    allowance = storage.unpack_allowance(sum(storage.size(part) for part, _ in parts)) if shared else None
    raws = []
    for part, keys in parts:
        plain = storage.unpacked(part, storage.unpack_allowance(storage.size(part)) if allowance is None else allowance)
        if allowance is not None:
            allowance -= storage.size(plain)
        if len(parts) == 1:
            return with_keys(load_file(plain, name, entry, rows), keys)
        if storage.size(plain):  # Spark writes empty parts
            raws.append(with_keys(in_part(load_file(plain, f"{name}/{part.name}", entry, rows), name, part), keys))
            if rows and raws[-1].table.num_rows:
                break
    return stack(raws, name)


def load_file(file: File, name: str, entry: Entry | None, rows: int | None = None) -> Raw:
    """The cells of one file that is not compressed."""
    head = storage.content(file, 0, 8)
    if head.startswith(PARQUET):
        return load_parquet(file, name, entry, rows=rows)
    if head.startswith(ARROW):
        return load_ipc(file, name)
    if head.startswith((*storage.ZIP_MAGIC, XLS)):
        return load_workbook(file, name, entry)
    if rows and storage.size(file) > PREVIEW_BYTES:
        try:
            start = storage.content(file, 0, PREVIEW_BYTES)
            return _load_text(start[: start.rfind(b"\n") + 1], name, entry)
        except InputError:
            pass  # it cannot be read in part, as one JSON document cannot
    return _load_text(storage.content(file), name, entry)


def _load_text(data: bytes, name: str, entry: Entry | None) -> Raw:
    data, findings = to_utf8(data, name)
    if looks_like_json(data):
        raw = load_json(data, name, entry)
    else:
        dialect = sniff(data, name, entry)
        raw = load_delimited(data, dialect.start, dialect, name, entry)
    return replace(raw, findings=raw.findings + findings)


def in_part(raw: Raw, name: str, part: File) -> Raw:
    """A part file's cells, under the name of the whole."""
    place = raw.place
    return replace(raw, label=name, place=lambda row: f"{part.name}, {place(row)}")


def with_keys(raw: Raw, keys: Mapping[str, str]) -> Raw:
    """Add the columns that a partitioned folder keeps in its paths, as in model=als/part-0.parquet."""
    for key, value in keys.items():
        if key not in raw.headers and raw.headed:
            text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            column = pa.repeat(pa.scalar(text, pa.string()), raw.table.num_rows)
            raw = replace(raw, table=raw.table.append_column(key, column), headers=(*raw.headers, key))
    return raw


def differing_parts(name: str, one: tuple[str, ...], other: tuple[str, ...]) -> InputError:
    """The refusal of parts that are not one table."""
    return InputError(
        f"{name}: its parts have different columns: {listing(one)} against {listing(other)}. "
        "Keep only the files of one table in the folder."
    )


def stack(raws: list[Raw], name: str) -> Raw:
    """The parts of one table, end to end."""
    raws = [raw for raw in raws if raw.table.num_rows] or raws[:1]
    if not raws:
        raise InputError(f"{name}: its part files are all empty. Check the job that wrote them.")
    top = raws[0]
    for raw in raws:
        if set(raw.headers) != set(top.headers) and not raw.layout.startswith(("JSON", "Amazon")):
            raise differing_parts(name, top.headers, raw.headers)
    tables = [raw.table for raw in raws]
    for header in top.table.column_names:
        kinds = {table[header].type for table in tables if header in table.column_names}
        if len(kinds) > 1 and not any(map(pa.types.is_nested, kinds)):  # as text, so that nothing is rounded
            tables = [_as_strings(table, header) for table in tables]
    starts = [0, *accumulate(table.num_rows for table in tables)]
    places = [raw.place for raw in raws]

    def place(row: int) -> str:
        at = min(bisect_right(starts, row), len(places)) - 1
        return places[at](row - starts[at])

    return replace(
        top,
        table=pa.concat_tables(tables, promote_options="permissive"),
        headers=tuple(dict.fromkeys(header for raw in raws for header in raw.headers)),
        place=place,
        findings=tuple(finding for raw in raws for finding in raw.findings),
    )


def _as_strings(table: pa.Table, header: str) -> pa.Table:
    if header not in table.column_names:
        return table
    return table.set_column(table.column_names.index(header), header, table[header].cast(pa.string()))
