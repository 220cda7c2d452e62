"""A large input in chunks that can be read one at a time, or on other machines."""

from __future__ import annotations

import copy
import io
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, groupby, islice, takewhile
from typing import Any

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.arrays import SAMPLE, as_text
from metrics.inputs.formats.columnar import ARROW, PARQUET, parse_parquet, row_groups
from metrics.inputs.formats.delimited import count_lines, parse_delimited
from metrics.inputs.formats.detection import as_part, concatenate, parse_file, require_same_columns, source_name
from metrics.inputs.formats.dialect import sniff
from metrics.inputs.formats.encoding import to_utf8
from metrics.inputs.formats.json_text import looks_like_json
from metrics.inputs.formats.lines import Dialect
from metrics.inputs.formats.workbook import XLS
from metrics.inputs.parsed_table import Inferences, ParsedTable
from metrics.inputs.reading import read
from metrics.inputs.refusals import AmbiguousInput, as_input_errors
from metrics.inputs.sources import storage
from metrics.inputs.sources.part_files import is_delta_table, parts_under, table_parts
from metrics.inputs.sources.storage import Location
from metrics.inputs.standardizing import standardize
from metrics.inputs.table import Entry, Table
from metrics.kinds import CATALOGS

HEAD_BYTES = 2**20
PACKED_BYTES_A_ROW = 6
BYTES_A_ROW = 20


@dataclass(frozen=True, eq=False)
class Chunk:
    """Part of an input. It holds a path and a range, never the data, so it is cheap to pickle."""

    entry: Entry
    path: Location | None = None  # None: the whole entry
    keys: dict[str, str] = field(default_factory=dict)  # from `key=value` folders
    in_folder: bool = False
    groups: tuple[int, ...] | None = None  # of a Parquet file
    span: tuple[int, int] | None = None  # of delimited text, in bytes
    dialect: Dialect | None = None
    inferences: Inferences = field(default_factory=Inferences)
    headers: tuple[str, ...] = ()  # those of the first chunk

    def read(self) -> list[Table]:
        """This chunk's rows: one table, or one for each system that has rows here."""
        if self.path is None:
            return read(self.entry)
        with as_input_errors(source_name(self.entry.source, self.entry)):
            parsed = self.parse()
            if not parsed.table.num_rows:
                return []
            require_same_columns(parsed, self.headers)
            return standardize(parsed, self.entry, copy.deepcopy(self.inferences))

    def parse(self) -> ParsedTable:
        """This chunk's cells."""
        path, whole = self.path, source_name(self.entry.source, self.entry)
        assert path is not None
        name = f"{whole}/{path.name}" if self.in_folder else whole
        if self.groups is not None:
            parsed = parse_parquet(path, name, self.entry, self.groups)
        elif self.span and self.dialect:
            start, end = self.span
            text, findings = to_utf8(storage.content(path, start, end - start), name, self.entry.encoding)
            parsed = parse_delimited(text, 0, self.dialect, name, self.entry, partial(_lines_before, path, start))
            parsed = parsed.noting(*findings)
        else:
            parsed = parse_file(storage.unpacked(path), name, self.entry, None, self.entry.encoding)
        return as_part(parsed, whole, path if self.in_folder else None, self.keys)


def split_into_chunks(entry: Entry, rows: int = 2_000_000) -> list[Chunk]:
    """Chunks of about `rows` rows, in file order, which together read as `read(entry)` does."""
    file = storage.as_file(entry.source)
    if not isinstance(file, Location) or entry.kind in (*CATALOGS, "impressions") or is_delta_table(file):
        return [Chunk(entry)]
    if not file.is_dir() and (not file.is_file() or storage.content(file, 0, 4).startswith(storage.ZIP_MAGIC)):
        return [Chunk(entry)]
    with as_input_errors(storage.label(file)):
        parts = table_parts(file)
        chunks = [
            chunk
            for part, keys in parts
            if isinstance(part, Location) and storage.size(part)
            for chunk in _split(Chunk(entry, part.absolute(), keys, len(parts) > 1), part, max(rows, 1))
        ]
        return (len(chunks) > 1 and _with_inferences(chunks, entry)) or [Chunk(entry)]


def _text_head(file: storage.File) -> bytes | None:
    """The first whole lines of a plain text file."""
    head = storage.content(file, 0, HEAD_BYTES)
    if storage.unpacker(file) or head.startswith((PARQUET, XLS, *ARROW, *storage.ZIP_MAGIC)):
        return None
    return head if len(head) < HEAD_BYTES else head[: head.rfind(b"\n") + 1]


def _split(whole: Chunk, path: Location, rows: int) -> list[Chunk]:
    if storage.content(path, 0, 4) == PARQUET:
        starts = [0, *accumulate(group.num_rows for group in row_groups(path, path.name))]
        batches = groupby(range(len(starts) - 1), lambda group: starts[group] // rows)
        return [replace(whole, groups=tuple(groups)) for _, groups in batches]
    head, text = _text_head(path) or b"", b""
    with suppress(InputError):  # UTF-16 may be cut within a letter
        text = to_utf8(head, path.name)[0]
    if not text or not head.endswith(text) or looks_like_json(text):
        return [whole]
    dialect, start = sniff(text, path.name, whole.entry)
    if dialect.user_lists or b"\n" not in head:
        return [whole]
    step = max(1, rows * len(head) // head.count(b"\n"))
    spans = _spans(path, start + len(head) - len(text), step, bool(dialect.quote))
    return [replace(whole, span=span, dialect=dialect) for span in spans] if spans else [whole]


def _spans(path: Location, start: int, step: int, quoted: bool) -> list[tuple[int, int]] | None:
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


def _lines_before(path: Location, end: int) -> int:
    with storage.opened(path) as stream, io.TextIOWrapper(stream, "latin-1", newline="") as lines:
        return sum(1 for _ in takewhile(lambda size: size <= end, accumulate(map(len, lines))))


def _with_inferences(chunks: list[Chunk], entry: Entry) -> list[Chunk]:
    """The chunks from the first that has rows, with all that they must agree on. The first one usually shows it.

    Gives none if the file has no usable rows: reading it whole then gives the right refusal.
    """
    inferences, pending, tables, first = Inferences(chunked=True), [], [], None
    for at, chunk in enumerate(chunks):
        if (parsed := chunk.parse()).table.num_rows:
            pending.append(parsed)
            first = first or (at, parsed.headers)
        if pending and (sum(len(part.table) for part in pending) >= SAMPLE or chunk is chunks[-1]):
            with suppress(AmbiguousInput):
                tables = standardize(concatenate(pending, parsed.label), entry, inferences)
            pending = []
        if any(table.data.num_rows for table in tables) and not inferences.undecided:
            break
    if not first or not any(table.data.num_rows for table in tables):
        return []
    if tables[0].system and (header := tables[0].columns.get("system")):  # with one system, this reads every chunk
        names = accumulate((_names(chunk.parse().table, header) for chunk in chunks), lambda a, b: a | b)
        inferences.several_systems = any(len(seen) > 1 for seen in names)
    return [
        replace(chunk, inferences=replace(inferences, later_chunk=at > 0), headers=first[1])
        for at, chunk in enumerate(chunks[first[0] :])
    ]


def _names(table: pa.Table, header: str) -> set[str]:
    names = as_text(table[header].unique()).to_pylist() if header in table.column_names else []
    return set(names) - {None, header}


def estimate_rows(source: Any) -> int:
    """About how many rows a source has once flat, without reading it. 0 for one that cannot be opened."""
    file = storage.as_file(source)
    if file is None:
        if isinstance(source, dict):
            return sum(len(cell) if hasattr(cell, "__len__") else 1 for cell in source.values())
        return len(source) if hasattr(source, "__len__") else 0
    with suppress(InputError, OSError, ValueError, pa.ArrowException):
        if isinstance(file, Location) and not file.is_file():
            return sum(map(estimate_rows, parts_under(file).values()))
        if storage.content(file, 0, 4) == PARQUET:  # a column's values include the entries of its lists
            return sum(max(g.column(at).num_values for at in range(g.num_columns)) for g in row_groups(file, ""))
        if (head := _text_head(file)) is None:
            return storage.size(file) // PACKED_BYTES_A_ROW
        if looks_like_json(head) or not (lines := count_lines(head)):
            return storage.size(file) // BYTES_A_ROW
        return storage.size(file) * lines // len(head)
    return 0
