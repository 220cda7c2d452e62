"""A large input in chunks that can be read one at a time, or on other machines."""

from __future__ import annotations

import codecs
import copy
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice, takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.arrays import SAMPLE, as_text
from metrics.inputs.columns.roles import CATALOGS
from metrics.inputs.formats.columnar import ARROW, PARQUET, parquet_metadata, parse_parquet
from metrics.inputs.formats.delimited import count_lines, parse_delimited
from metrics.inputs.formats.detection import (
    as_input_errors,
    concatenate,
    in_part,
    parse_file,
    require_same_columns,
    with_keys,
)
from metrics.inputs.formats.dialect import sniff
from metrics.inputs.formats.encoding import is_utf8, to_utf8
from metrics.inputs.formats.json_text import looks_like_json
from metrics.inputs.formats.lines import Dialect
from metrics.inputs.formats.workbook import XLS
from metrics.inputs.parsed_table import AmbiguousInput, Inferences, ParsedTable
from metrics.inputs.reading import read
from metrics.inputs.sources import storage
from metrics.inputs.sources.part_files import is_delta_table, part_paths, table_parts
from metrics.inputs.standardizing import standardize
from metrics.inputs.table import Entry, Table

HEAD_BYTES = 2**20
PACKED_BYTES_A_ROW = 6
BYTES_A_ROW = 20


@dataclass(frozen=True, eq=False)
class Chunk:
    """Part of an input. It holds a path and a range, never the data, so it is cheap to pickle."""

    entry: Entry
    path: Path | None = None  # None: the whole entry
    groups: tuple[int, ...] | None = None  # of a Parquet file
    span: tuple[int, int] | None = None  # of delimited text, in bytes
    dialect: Dialect | None = None
    keys: dict[str, str] = field(default_factory=dict)
    in_folder: bool = False
    inferences: Inferences = field(default_factory=Inferences)
    headers: tuple[str, ...] = ()  # those of the first chunk

    def read(self) -> list[Table]:
        """This chunk's rows: one table, or one for each system that has rows here."""
        if self.path is None:
            return read(self.entry)
        with as_input_errors(storage.label(self.entry.source)):
            parsed = self.parse()
            if not parsed.table.num_rows:
                return []
            require_same_columns(parsed, self.headers)
            return standardize(parsed, self.entry, copy.deepcopy(self.inferences))

    def parse(self) -> ParsedTable:
        """This chunk's cells."""
        path, whole = self.path, storage.label(self.entry.source)
        assert path is not None
        name = f"{whole}/{path.name}" if self.in_folder else whole
        if self.groups is not None:
            parsed = parse_parquet(path, name, self.entry, self.groups)
        elif self.span and self.dialect:
            start, end = self.span
            data = storage.content(path, start, end - start)
            text, findings = to_utf8(data, name, self.entry.encoding)
            parsed = parse_delimited(text, 0, self.dialect, name, self.entry, lambda: _lines_before(path, start))
            parsed = parsed.noting(*findings)
        else:
            parsed = parse_file(storage.unpacked(path), name, self.entry)
        return with_keys(in_part(parsed, whole, path) if self.in_folder else parsed, self.keys)


def split_into_chunks(entry: Entry, rows: int = 2_000_000) -> list[Chunk]:
    """Chunks of about `rows` rows, in file order, which together read as `read(entry)` does."""
    file = storage.as_file(entry.source)
    if not isinstance(file, Path) or entry.kind in CATALOGS or not file.exists() or is_delta_table(file):
        return [Chunk(entry)]
    if not file.is_dir() and (not file.is_file() or storage.content(file, 0, 4).startswith(storage.ZIP_MAGIC)):
        return [Chunk(entry)]
    with as_input_errors(storage.label(file)):
        parts = table_parts(file)
        found = [
            replace(chunk, keys=keys, in_folder=len(parts) > 1)
            for part, keys in parts
            if isinstance(part, Path) and storage.size(part)
            for chunk in _split(Chunk(entry, part.absolute()), part, max(rows, 1))
        ]
        if len(found) < 2 or (survey := _survey(found)) is None:
            return [Chunk(entry)]
    inferences, headers, start = survey
    return [
        replace(chunk, inferences=replace(inferences, later_chunk=at > 0), headers=headers)
        for at, chunk in enumerate(found[start:])
    ]


def _text_head(file: storage.File) -> bytes | None:
    """The first whole lines of a plain text file."""
    head = storage.content(file, 0, HEAD_BYTES)
    if storage.unpacker(file) or head.startswith((PARQUET, XLS, *ARROW, *storage.ZIP_MAGIC)):
        return None
    return head if len(head) < HEAD_BYTES else head[: head.rfind(b"\n") + 1]


def _split(whole: Chunk, path: Path, rows: int) -> list[Chunk]:
    if storage.content(path, 0, 4) == PARQUET:
        batches: list[list[int]] = []
        filled = rows
        metadata = parquet_metadata(path, path.name)
        for group in range(metadata.num_row_groups):
            count = metadata.row_group(group).num_rows
            if filled + count > rows or not batches:
                batches.append([])
                filled = 0
            batches[-1].append(group)
            filled += count
        return [replace(whole, groups=tuple(batch)) for batch in batches]
    head = _text_head(path)
    if not head or not is_utf8(head) or looks_like_json(head.removeprefix(codecs.BOM_UTF8)):
        return [whole]
    text = to_utf8(head, path.name)[0]
    dialect, start = sniff(text, path.name, whole.entry)
    if dialect.user_lists or b"\n" not in head:
        return [whole]
    step = max(1, rows * len(head) // head.count(b"\n"))
    spans = _spans(path, start + len(head) - len(text), step, bool(dialect.quote))
    return [replace(whole, span=span, dialect=dialect) for span in spans] if spans else [whole]


def _spans(path: Path, start: int, step: int, quoted: bool) -> list[tuple[int, int]] | None:
    """Byte ranges that end at line ends outside quotation marks, or None when the marks do not pair up."""
    spans, size = [], storage.size(path)
    with storage.opened(path) as stream:
        while start < size:
            quotes = storage.content(path, start, step - 1).count(b'"') if quoted else 0
            stream.seek(min(start + step - 1, size))
            for line in islice(stream, 10_000):
                if (quotes := quotes + (line.count(b'"') if quoted else 0)) % 2 == 0:
                    break
            if quotes % 2:
                return None
            spans.append((start, start := stream.tell()))
    return spans


def _lines_before(path: Path, end: int) -> int:
    with path.open(encoding="latin-1", newline="") as lines:
        return sum(1 for _ in takewhile(lambda size: size <= end, accumulate(map(len, lines))))


def _survey(found: list[Chunk]) -> tuple[Inferences, tuple[str, ...], int] | None:
    """Read chunks until all that they must agree on has been inferred. The first one is usually enough.

    Returns the inferences, the headers and the number of the first chunk with rows, or None if no chunk has any.
    """
    inferences, entry = Inferences(chunked=True), found[0].entry
    headers: tuple[str, ...] = ()
    start, settled, column = None, False, None
    pending: list[ParsedTable] = []
    for at, chunk in enumerate(found):
        if (parsed := chunk.parse()).table.num_rows:
            pending.append(parsed)
            if start is None:
                start, headers = at, parsed.headers
        if not pending or (sum(parsed.table.num_rows for parsed in pending) < SAMPLE and chunk is not found[-1]):
            continue
        with suppress(AmbiguousInput):
            tables = standardize(concatenate(pending, parsed.label), entry, inferences)
            settled = any(table.data.num_rows for table in tables)
            column = tables[0].columns.get("system") if tables and tables[0].system else None
        pending = []
        if settled and not inferences.undecided:
            break
    if start is None or not settled:
        return None  # reading it whole gives the right refusal
    return replace(inferences, several_systems=bool(column and _has_several(found, column))), headers, start


def _has_several(found: list[Chunk], column: str) -> bool:
    """Whether the system column has a second value. If it has none, this reads the whole file."""
    names: set[str] = set()
    for chunk in found:
        table = chunk.parse().table
        if column in table.column_names:
            names |= set(as_text(table[column].unique()).drop_null().to_pylist()) - {column}
        if len(names) > 1:
            return True
    return False


def estimate_rows(source: Any) -> int:
    """About how many rows a source has once flat, without reading it. 0 for one that cannot be opened."""
    file = storage.as_file(source)
    if file is None:
        if isinstance(source, dict):
            return sum(len(cell) if hasattr(cell, "__len__") else 1 for cell in source.values())
        return len(source) if hasattr(source, "__len__") else 0
    try:
        if isinstance(file, Path) and file.is_dir():
            return sum(estimate_rows(file / path) for path in part_paths(file))
        if isinstance(file, Path) and not file.is_file():
            return 0
        if storage.content(file, 0, 4) == PARQUET:
            metadata = parquet_metadata(file, "")  # a column's values include the entries of its lists
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            return sum(max(group.column(at).num_values for at in range(group.num_columns)) for group in groups)
        head = _text_head(file)
        if head is None:
            return storage.size(file) // PACKED_BYTES_A_ROW
        if looks_like_json(head) or not (lines := count_lines(head)):
            return storage.size(file) // BYTES_A_ROW
        return storage.size(file) * lines // len(head)
    except (InputError, OSError, ValueError, pa.ArrowException):
        return 0
