"""Parse any source. Its content shows its format, and its extension is ignored."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.formats.columnar import ARROW, PARQUET, parse_delta, parse_ipc, parse_parquet
from metrics.inputs.formats.delimited import parse_delimited
from metrics.inputs.formats.dialect import sniff
from metrics.inputs.formats.encoding import to_utf8
from metrics.inputs.formats.frames import parse_object
from metrics.inputs.formats.json_text import looks_like_json, parse_json
from metrics.inputs.formats.matrices import parse_npz
from metrics.inputs.formats.workbook import XLS, parse_workbook
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import listing
from metrics.inputs.sources import storage
from metrics.inputs.sources.part_files import is_delta_table, table_parts
from metrics.inputs.sources.storage import File
from metrics.inputs.table import Entry, Upload

PREVIEW_BYTES = 2**20
NOT_TABLES = {
    rb"\x80[\x02-\x05]": "a pickle, which is never opened because it can run code",
    rb"\x93NUMPY": "a NumPy array, which does not name its users",
    rb"%PDF-": "a PDF",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format": "an SQLite database",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, not the data (run git lfs pull)",
}


def source_name(source: Any, entry: Entry | None) -> str:
    """The label of a source. A table in memory has no name, and goes by what it is for."""
    if entry and entry.name:
        return entry.name
    if entry is None or storage.as_file(source):
        return storage.label(source)
    return f"{entry.system or entry.kind} ({storage.label(source)})"


def parse_source(source: Any, entry: Entry | None, rows: int | None = None, encoding: str | None = None) -> ParsedTable:
    """The cells of a source. With `rows`, at least that many of the first, which may be cheaper."""
    name, file = source_name(source, entry), storage.as_file(source)
    if file is None:
        return parse_object(source.head(rows) if rows and hasattr(source, "head") else source, name, entry)
    if isinstance(file, storage.Location) and is_delta_table(file):
        return parse_delta(file, name)
    parts, parsed = table_parts(file), []
    several, allowance = len(parts) > 1, storage.unpack_allowance(sum(storage.size(part) for part, _ in parts))
    for part, keys in parts:
        # The parts of a zip share one allowance, while those in a folder each have their own.
        unpacked = storage.unpacked(part, allowance if isinstance(part, Upload) else None)
        allowance = max(allowance - storage.size(unpacked), 0)
        if storage.size(unpacked) or not several:  # Spark writes empty parts
            cells = parse_file(unpacked, f"{name}/{part.name}" if several else name, entry, rows, encoding)
            parsed.append(as_part(cells, name, part if several else None, keys))
            if rows and cells.table.num_rows:
                break
    return concatenate(parsed, name) if several else parsed[0]


def parse_file(file: File, name: str, entry: Entry | None, rows: int | None, encoding: str | None) -> ParsedTable:
    """The cells of one file that is not compressed."""
    head = storage.content(file, 0, 200)
    if what := next((what for magic, what in NOT_TABLES.items() if re.match(magic, head)), None):
        raise InputError(f"{name}: is {what}. Save the table as CSV or Parquet.")
    if head.startswith(PARQUET):
        return parse_parquet(file, name, entry, rows=rows)
    if head.startswith(ARROW):
        return parse_ipc(file, name)
    if head.startswith(storage.ZIP_MAGIC):
        with storage.open_zip(file) as archive:
            arrays = storage.is_npz(archive)
        if arrays:
            return parse_npz(file, name, entry)
    if head.startswith((*storage.ZIP_MAGIC, XLS)):
        return parse_workbook(file, name, entry)
    if rows and storage.size(file) > PREVIEW_BYTES:
        with suppress(InputError):  # some files cannot be read in part, such as one JSON document
            start = storage.content(file, 0, PREVIEW_BYTES)
            return _parse_text(start[: start.rfind(b"\n") + 1], name, entry, encoding)
    return _parse_text(storage.content(file), name, entry, encoding)


def _parse_text(data: bytes, name: str, entry: Entry | None, encoding: str | None) -> ParsedTable:
    data, findings = to_utf8(data, name, encoding)
    if looks_like_json(data):
        return parse_json(data, name, entry).noting(*findings)
    dialect, start = sniff(data, name, entry)
    return parse_delimited(data, start, dialect, name, entry).noting(*findings)


def as_part(parsed: ParsedTable, name: str, part: File | None, keys: Mapping[str, str]) -> ParsedTable:
    """A part file's cells under the name of the whole, with a column for each folder such as `model=als`."""
    for key in [key for key in keys if key not in parsed.headers]:
        value = pa.scalar(None if keys[key] == "__HIVE_DEFAULT_PARTITION__" else unquote(keys[key]), pa.string())
        table = parsed.table.append_column(key, pa.repeat(value, len(parsed.table)))
        parsed = replace(parsed, table=table, headers=(*parsed.headers, key))
    place = parsed.place
    return replace(parsed, label=name, place=lambda row: f"{part.name}, {place(row)}") if part else parsed


def require_same_columns(part: ParsedTable, headers: tuple[str, ...]) -> None:
    """Refuse a part whose columns are not those of the first. JSON records may leave fields out."""
    if set(part.headers) != set(headers) and not part.layout.startswith(("JSON", "Amazon")):
        raise InputError(
            f"{part.label}: its parts have different columns: {listing(headers)} against {listing(part.headers)}. "
            "Keep only the files of one table in the folder."
        )


def concatenate(parts: list[ParsedTable], name: str) -> ParsedTable:
    """The parts of one table, end to end."""
    if not (parts := [part for part in parts if part.table.num_rows] or parts[:1]):
        raise InputError(f"{name}: its part files are all empty. Check the job that wrote them.")
    types: dict[str, set[pa.DataType]] = {}
    for part in parts:
        require_same_columns(part, parts[0].headers)
        for column in part.table.schema:
            types.setdefault(column.name, set()).add(column.type)
    # A column whose type differs between parts becomes text, so that nothing is rounded.
    mixed = {header for header, kinds in types.items() if len(kinds) > 1 and not any(map(pa.types.is_nested, kinds))}
    tables = [
        part.table.cast(pa.schema(f.with_type(pa.string()) if f.name in mixed else f for f in part.table.schema))
        for part in parts
    ]
    starts, places = [0, *accumulate(map(len, tables))], [part.place for part in parts]

    def place(row: int) -> str:
        at = min(bisect_right(starts, row), len(places)) - 1
        return places[at](row - starts[at])

    return replace(
        parts[0],
        table=pa.concat_tables(tables, promote_options="permissive"),
        headers=tuple(dict.fromkeys(header for part in parts for header in part.headers)),
        place=place,
        findings=tuple(finding for part in parts for finding in part.findings),
    )
