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
from metrics.inputs.formats.columnar import ARROW, PARQUET, parse_ipc, parse_parquet
from metrics.inputs.formats.delimited import parse_delimited
from metrics.inputs.formats.dialect import sniff
from metrics.inputs.formats.encoding import to_utf8
from metrics.inputs.formats.frames import parse_object
from metrics.inputs.formats.json_text import looks_like_json, parse_json
from metrics.inputs.formats.workbook import XLS, parse_workbook
from metrics.inputs.parsed_table import ParsedTable, listing
from metrics.inputs.sources import storage
from metrics.inputs.sources.storage import File
from metrics.inputs.table import Entry, Upload

PREVIEW_BYTES = 2**20


@contextmanager
def as_input_errors(name: str) -> Iterator[None]:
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


def parse_source(source: Any, entry: Entry | None, rows: int | None = None) -> ParsedTable:
    """The cells of a source. With `rows`, at least that many of the first, which may be cheaper."""
    name, file = source_name(source, entry), storage.as_file(source)
    if file is None:
        return parse_object(source.head(rows) if rows and hasattr(source, "head") else source, name, entry)
    parts = storage.parts(file)
    # What is packed inside an archive shares that archive's allowance.
    shared = isinstance(parts[0][0], Upload) and parts[0][0] is not file and len(parts) > 1
    allowance = storage.unpack_allowance(sum(storage.size(part) for part, _ in parts)) if shared else None
    parsed_parts = []
    for part, keys in parts:
        plain = storage.unpacked(part, storage.unpack_allowance(storage.size(part)) if allowance is None else allowance)
        if allowance is not None:
            allowance -= storage.size(plain)
        if len(parts) == 1:
            return with_keys(parse_file(plain, name, entry, rows), keys)
        if storage.size(plain):  # Spark writes empty parts
            parsed_parts.append(
                with_keys(in_part(parse_file(plain, f"{name}/{part.name}", entry, rows), name, part), keys)
            )
            if rows and parsed_parts[-1].table.num_rows:
                break
    return concatenate(parsed_parts, name)


def parse_file(file: File, name: str, entry: Entry | None, rows: int | None = None) -> ParsedTable:
    """The cells of one file that is not compressed."""
    head = storage.content(file, 0, 8)
    if head.startswith(PARQUET):
        return parse_parquet(file, name, entry, rows=rows)
    if head.startswith(ARROW):
        return parse_ipc(file, name)
    if head.startswith((*storage.ZIP_MAGIC, XLS)):
        return parse_workbook(file, name, entry)
    if rows and storage.size(file) > PREVIEW_BYTES:
        try:
            start = storage.content(file, 0, PREVIEW_BYTES)
            return _parse_text(start[: start.rfind(b"\n") + 1], name, entry)
        except InputError:
            pass  # it cannot be read in part, as one JSON document cannot
    return _parse_text(storage.content(file), name, entry)


def _parse_text(data: bytes, name: str, entry: Entry | None) -> ParsedTable:
    data, findings = to_utf8(data, name)
    if looks_like_json(data):
        parsed = parse_json(data, name, entry)
    else:
        dialect = sniff(data, name, entry)
        parsed = parse_delimited(data, dialect.start, dialect, name, entry)
    return replace(parsed, findings=parsed.findings + findings)


def in_part(parsed: ParsedTable, name: str, part: File) -> ParsedTable:
    """A part file's cells, under the name of the whole."""
    place = parsed.place
    return replace(parsed, label=name, place=lambda row: f"{part.name}, {place(row)}")


def with_keys(parsed: ParsedTable, keys: Mapping[str, str]) -> ParsedTable:
    """Add the columns that a partitioned folder keeps in its paths, as in model=als/part-0.parquet."""
    for key, value in keys.items():
        if key not in parsed.headers and parsed.headed:
            text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            column = pa.repeat(pa.scalar(text, pa.string()), parsed.table.num_rows)
            parsed = replace(parsed, table=parsed.table.append_column(key, column), headers=(*parsed.headers, key))
    return parsed


def differing_parts(name: str, one: tuple[str, ...], other: tuple[str, ...]) -> InputError:
    """The refusal of parts that are not one table."""
    return InputError(
        f"{name}: its parts have different columns: {listing(one)} against {listing(other)}. "
        "Keep only the files of one table in the folder."
    )


def concatenate(parsed_parts: list[ParsedTable], name: str) -> ParsedTable:
    """The parts of one table, end to end."""
    parsed_parts = [parsed for parsed in parsed_parts if parsed.table.num_rows] or parsed_parts[:1]
    if not parsed_parts:
        raise InputError(f"{name}: its part files are all empty. Check the job that wrote them.")
    top = parsed_parts[0]
    for parsed in parsed_parts:
        if set(parsed.headers) != set(top.headers) and not parsed.layout.startswith(("JSON", "Amazon")):
            raise differing_parts(name, top.headers, parsed.headers)
    tables = [parsed.table for parsed in parsed_parts]
    for header in top.table.column_names:
        kinds = {table[header].type for table in tables if header in table.column_names}
        if len(kinds) > 1 and not any(map(pa.types.is_nested, kinds)):  # as text, so that nothing is rounded
            tables = [_as_strings(table, header) for table in tables]
    starts = [0, *accumulate(table.num_rows for table in tables)]
    places = [parsed.place for parsed in parsed_parts]

    def place(row: int) -> str:
        at = min(bisect_right(starts, row), len(places)) - 1
        return places[at](row - starts[at])

    return replace(
        top,
        table=pa.concat_tables(tables, promote_options="permissive"),
        headers=tuple(dict.fromkeys(header for parsed in parsed_parts for header in parsed.headers)),
        place=place,
        findings=tuple(finding for parsed in parsed_parts for finding in parsed.findings),
    )


def _as_strings(table: pa.Table, header: str) -> pa.Table:
    if header not in table.column_names:
        return table
    return table.set_column(table.column_names.index(header), header, table[header].cast(pa.string()))
