"""Delimited text. Arrow reads what is regular, and Python's csv module the rest."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from metrics.errors import InputError
from metrics.inputs.arrays import SAMPLE, as_text, list_lengths, to_mask
from metrics.inputs.columns.roles import NUMBER_ROLES, columns_to_parse
from metrics.inputs.formats.dialect import NO_SEPARATOR, are_user_lists, with_doubled_quotes
from metrics.inputs.formats.lines import SAMPLE_ROWS, SPACES, Dialect, is_filler, long_cells, split_lines
from metrics.inputs.parsed_table import ParsedTable, numbered
from metrics.inputs.refusals import check_area, refusing
from metrics.inputs.table import Entry

BLOCK = 2**23
BATCH_ROWS = 50_000
UNCLOSED = "a quotation mark is never closed, so the file may be cut short. Close it, or copy the file again."
END = "\x1e"  # appended as a last line, so that a quotation left open shows by swallowing it


def count_lines(data: bytes, end: int | None = None) -> int:
    """The line ends of any kind before a byte."""
    return data.count(b"\n", 0, end) + data.count(b"\r", 0, end) - data.count(b"\r\n", 0, end)


def parse_delimited(
    data: bytes, start: int, dialect: Dialect, name: str, entry: Entry | None, lines_before: Callable[[], int] = int
) -> ParsedTable:
    """The cells of `data[start:]`. `lines_before` counts the file's lines ahead of `data`."""
    data = with_doubled_quotes(data) if dialect.quote else data

    @long_cells()
    def place(row: int) -> str:
        number = next(islice(_rows(data, start, dialect), row, None), (row, []))[0]
        return f"line {lines_before() + count_lines(data, start) + number + 1}"

    table = _read_regular(data, start, dialect, entry)
    if table is None:
        rows = _split_on_spaces(data, start, dialect) or _read_irregular(data, start, dialect, name, place)
        table = _to_columns(rows, dialect, entry, data.endswith((b"\n", b"\r")), lambda row: f"{name}, {place(row)}")
    headers = dialect.headers if dialect.headed else numbered(table.num_columns)
    layout, headed = dialect.layout, dialect.headed
    return ParsedTable(name, table, headers, layout, headed, place, dialect.roles, dialect.decimal, True)


def _read_regular(data: bytes, start: int, dialect: Dialect, entry: Entry | None) -> pa.Table | None:
    """The table as Arrow reads it, or None when some row differs from the others."""
    separator = dialect.separator
    if dialect.user_lists or dialect.padded or separator == SPACES or not separator.isascii():
        return None
    if separator == "::":
        data, start, separator = data[start:].replace(b"::", NO_SEPARATOR.encode()), 0, NO_SEPARATOR
    quotes = bool(dialect.quote) and data.find(b'"', start) >= 0
    if (quotes and data.count(b'"', start) % 2) or len(dialect.headers) == 1:
        return None
    wanted = columns_to_parse(entry, dialect.headers, len(data)) if dialect.headed else None
    text = dict.fromkeys(wanted or dialect.headers, pa.string())
    typed = dict(text)
    for header, role in (wanted or {}).items():
        if role in NUMBER_ROLES and dialect.decimal != ",":
            typed[header] = pa.float64()
        elif role in ("system", "event", "team", "seed", "fold"):
            typed[header] = pa.dictionary(pa.int32(), pa.string())

    for types in (typed, text):
        with suppress(pa.ArrowInvalid):
            return _read_with_arrow(pa.py_buffer(data).slice(start), dialect.headers, types, separator, quotes)
    return None


def _read_with_arrow(data: pa.Buffer, headers: Sequence[str], types: dict, separator: str, quotes: bool) -> pa.Table:
    return arrow_csv.read_csv(
        data,
        arrow_csv.ReadOptions(column_names=headers, block_size=BLOCK),
        arrow_csv.ParseOptions(delimiter=separator, quote_char=quotes and '"', newlines_in_values=quotes),
        arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""]),
    )


def _split_on_spaces(data: bytes, start: int, dialect: Dialect) -> pa.ChunkedArray | None:
    """Each row as a list of cells, if spaces separate them and none is quoted."""
    if dialect.separator != SPACES or (dialect.quote and data.find(b'"', start) >= 0):
        return None
    with suppress(pa.ArrowInvalid):
        table = _read_with_arrow(pa.py_buffer(data).slice(start), ["line"], {"line": pa.string()}, NO_SEPARATOR, False)
        lines = pc.ascii_trim_whitespace(table["line"])
        skipped = pc.equal(lines, "")
        for comment in (*dialect.comments, "```", "// "):
            skipped = pc.or_(skipped, pc.starts_with(lines, comment)) if ord(comment[0]) in data else skipped
        return pc.ascii_split_whitespace(lines.filter(pc.invert(skipped)) if pc.any(skipped).as_py() else lines)
    return None


def _rows(data: bytes, start: int, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """The rows that are no blanks or comments, each with its line number."""
    stream = io.BytesIO(data)
    stream.seek(start)
    lines = chain(io.TextIOWrapper(stream, "utf-8", "replace", newline=""), [END])
    for number, row in split_lines(lines, dialect.separator, dialect.quote):
        if row != [END] and not is_filler(row, len(dialect.headers)) and not row[0].startswith(dialect.comments):
            yield number, row


@long_cells()
def _read_irregular(data: bytes, start: int, dialect: Dialect, name: str, place: Callable) -> pa.ChunkedArray:
    """Each row as a list of cells."""
    rows, kind = (row for _, row in _rows(data, start, dialect)), pa.list_(pa.string())
    with refusing(name, (csv.Error,), "a cell is too long", "Look for a quotation mark that is not closed."):
        batches = iter(lambda: list(islice(rows, BATCH_ROWS)), [])
        lists = pa.chunked_array([pa.array(batch, kind) for batch in batches], kind)
    if len(lists) and lists[-1].as_py()[-1].endswith(END) and data[-1:] != END.encode():
        raise InputError(f"{name}, {place(len(lists) - 1)}: {UNCLOSED}")
    return lists


def _to_columns(rows: pa.ChunkedArray, dialect: Dialect, entry: Entry | None, ended: bool, where: Callable) -> pa.Table:
    """Rows of any length as a table. `ended` says that the last row has its line end."""
    width, lengths, trec = len(dialect.headers), list_lengths(rows), dialect.layout.startswith("TREC")
    longer = lengths > width
    if not dialect.headed and not trec and longer.any():
        if dialect.user_lists or are_user_lists(rows[:SAMPLE].to_pylist(), entry):
            dialect = replace(dialect, user_lists=True)
        elif len(set(lengths[:SAMPLE_ROWS])) > 1:
            width, longer = int(lengths.max()), longer & False
    if dialect.user_lists:  # kept as lists, so that one long line does not widen all the others
        return pa.table([pc.list_element(rows, 0), pc.list_slice(rows, 1)], names=numbered(2))
    if longer.any():  # blank cells may follow a row, and trec_eval ignores all that follows the tag
        rest = pc.binary_join(pc.list_slice(rows, width), "")
        longer = to_mask(as_text(rest).is_valid()) & (dialect.layout != "TREC run")
    if (odd := longer | ((lengths < width) & trec)).any():
        raise InputError(
            f"{where(int(odd.argmax()))}: has {lengths[odd.argmax()]} fields where the table has {width}. "
            "Correct the line; put quotation marks around a value that holds the separator."
        )
    if (lengths < width).any():
        check_area(where(0), len(rows), width if width > 20 else 0)
        if lengths[-1] < width and not ended and not (width > 4 and dialect.headers[-1][-1].isdigit()):
            raise InputError(
                f"{where(len(rows) - 1)}: ends in the middle of a row, so the file seems cut short. "
                "Copy it again, or complete the line."
            )
        rows = pc.list_slice(rows, 0, width, return_fixed_size_list=True)
    columns = [pc.list_element(rows, at) for at in range(width)]
    return pa.table(columns, names=dialect.headers if dialect.headed else numbered(width))
