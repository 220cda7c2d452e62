"""Delimited text. Arrow reads what is regular, and Python's csv module the rest."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.arrays import PADDING, contiguous
from metrics.inputs.columns.roles import NUMBER_ROLES, columns_to_parse
from metrics.inputs.formats.dialect import NO_SEPARATOR, SPACES, TREC_QRELS, TREC_RUN, Dialect, is_filler, split_lines
from metrics.inputs.parsed_table import ParsedTable, check_area, check_width, numbered
from metrics.inputs.table import Entry

BLOCK = 2**23
BATCH_CELLS = 500_000
END = "\x1e"  # a last line of our own: a quotation left open swallows it


def count_lines(data: bytes, end: int | None = None) -> int:
    """The line ends of any kind before a byte."""
    return data.count(b"\n", 0, end) + data.count(b"\r", 0, end) - data.count(b"\r\n", 0, end)


def parse_delimited(
    data: bytes, start: int, dialect: Dialect, name: str, entry: Entry | None, lines_before: Callable[[], int] = int
) -> ParsedTable:
    """The cells of `data[start:]`. `lines_before` counts the file's lines ahead of `data`."""

    def line(number: int) -> str:
        return f"line {lines_before() + count_lines(data, start) + number + 1}"

    def place(row: int) -> str:
        return line(next(islice(_rows(data, start, dialect), row, None), (row, []))[0])

    table = _read_regular(data, start, dialect, entry)
    if table is None:
        table = _read_irregular(data, start, dialect, name, line)
    headers = dialect.headers if dialect.headed else numbered(table.num_columns)
    fixed = {"TREC run": TREC_RUN, "TREC qrels": TREC_QRELS}.get(dialect.layout, {})
    fixed = {role: header for role, header in fixed.items() if header in headers}
    if entry and entry.kind == "predictions" and "score" in fixed:
        fixed["prediction"] = fixed["score"]
    return ParsedTable(
        name, table, headers, dialect.layout, dialect.headed, place, fixed, dialect.decimal, may_hold_filler=True
    )


def _read_regular(data: bytes, start: int, dialect: Dialect, entry: Entry | None) -> pa.Table | None:
    """The table, or None when some row is not as the others are."""
    if dialect.ragged:
        return None
    if dialect.separator == SPACES:
        return _split_on_spaces(data, start, dialect)
    separator = dialect.separator
    if separator == "::":
        data, start, separator = data[start:].replace(b"::", NO_SEPARATOR.encode()), 0, NO_SEPARATOR
    elif not dialect.plain:
        return None
    quotes = dialect.quoted and data.find(b'"', start) >= 0
    if (quotes and data.count(b'"', start) % 2) or len(dialect.headers) == 1:
        return None
    wanted = columns_to_parse(entry, dialect.headers) if dialect.headed else None
    text = dict.fromkeys(wanted or dialect.headers, pa.string())
    typed = dict(text)
    for header, role in (wanted or {}).items():
        if role in NUMBER_ROLES and dialect.decimal != ",":
            typed[header] = pa.float64()
        elif role in ("system", "event", "team"):
            typed[header] = pa.dictionary(pa.int32(), pa.string())

    def on_odd_row(row: Any) -> str:
        return "skip" if is_filler(row.text.split(separator), len(dialect.headers)) else "error"

    for types, handler in ((typed, None), (text, on_odd_row)):
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(pa.py_buffer(data).slice(start)),
                # One thread for the Python handler: Arrow's workers must not wait on the interpreter as it exits.
                arrow_csv.ReadOptions(column_names=dialect.headers, block_size=BLOCK, use_threads=handler is None),
                arrow_csv.ParseOptions(
                    delimiter=separator,
                    quote_char='"' if quotes else False,
                    newlines_in_values=quotes,
                    invalid_row_handler=handler,
                ),
                arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""]),
            )
        except pa.ArrowInvalid:
            continue
    return None


def _split_on_spaces(data: bytes, start: int, dialect: Dialect) -> pa.Table | None:
    width, trec = len(dialect.headers), dialect.layout.startswith("TREC")
    if data.find(b'"', start) >= 0 and not trec:
        return None
    try:
        lines = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(start)),
            arrow_csv.ReadOptions(column_names=["line"], block_size=BLOCK),
            arrow_csv.ParseOptions(delimiter=NO_SEPARATOR, quote_char=False),
            arrow_csv.ConvertOptions(column_types={"line": pa.string()}),
        )["line"]
    except pa.ArrowInvalid:
        return None
    batches = []
    for chunk in lines.chunks:
        chunk = pc.ascii_trim_whitespace(chunk)
        skipped = pc.or_(pc.equal(chunk, ""), pc.starts_with(chunk, "#" if trec else "# "))
        cells = pc.ascii_split_whitespace(chunk.filter(pc.invert(skipped)))
        fits = pc.greater_equal if dialect.layout == "TREC run" else pc.equal  # trec_eval ignores what follows the tag
        if not pc.all(fits(pc.list_value_length(cells), width), min_count=0).as_py():
            return None
        batches.append(pa.table([pc.list_element(cells, at) for at in range(width)], names=dialect.headers))
    return pa.concat_tables(batches) if batches else None


def _rows(data: bytes, start: int, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """The rows that Arrow keeps too, each with its line number."""
    stream = io.BytesIO(data)
    stream.seek(start)
    lines = chain(io.TextIOWrapper(stream, "utf-8", "replace", newline=""), [END])
    comments = ("#",) if dialect.layout.startswith("TREC") else ("# ",) if dialect.separator == SPACES else ()
    for number, row in split_lines(lines, dialect.separator, dialect.quoted):
        if row != [END] and not is_filler(row, len(dialect.headers)) and not row[0].startswith(comments):
            yield number, row


def _read_irregular(data: bytes, start: int, dialect: Dialect, name: str, line: Callable[[int], str]) -> pa.Table:
    width, trec = len(dialect.headers), dialect.layout.startswith("TREC")
    batches, batch, count, number, short = [], [], 0, 0, False
    try:
        for number, row in _rows(data, start, dialect):
            if row[-1].endswith(END) and data[-1:] != END.encode():
                raise InputError(
                    f"{name}, {line(number)}: a quotation mark is never closed, so the file may be cut short. "
                    "Close it, or copy the file again."
                )
            if len(row) > width and (dialect.layout == "TREC run" or not "".join(row[width:]).strip(PADDING)):
                row = row[:width]
            if len(row) > width and dialect.ragged:
                check_width(name, width := len(row))
            if len(row) > width or (trec and len(row) < width):
                raise InputError(
                    f"{name}, {line(number)}: has {len(row)} fields where the table has {width}. "
                    "Correct the line; put quotation marks around a value that holds the separator."
                )
            short, count = len(row) < width, count + 1
            if short:
                check_area(name, count, width if width > 20 else 0)
            batch.append(row)
            if len(batch) * width >= BATCH_CELLS:
                batches.append(pa.array(batch, pa.list_(pa.string())))
                batch = []
    except csv.Error:
        raise InputError(
            f"{name}, after {line(number)}: a cell is longer than {limits.size_text(limits.MAX_CELL_BYTES)}, the "
            "limit. Look for a quotation mark that is not closed."
        ) from None
    lists = width > 4 and (dialect.ragged or bool(re.search("[0-9]$", dialect.headers[-1])))
    if short and not data.endswith((b"\n", b"\r")) and not lists:
        raise InputError(
            f"{name}, {line(number)}: ends in the middle of a row, so the file seems cut short. "
            "Copy it again, or complete the line."
        )
    batches.append(pa.array(batch, pa.list_(pa.string())))
    padded = [pc.list_slice(rows, 0, width, return_fixed_size_list=True) for rows in batches]
    columns = [contiguous(pa.chunked_array([pc.list_element(rows, at) for rows in padded])) for at in range(width)]
    return pa.table(columns, names=dialect.headers if dialect.headed else numbered(width))
