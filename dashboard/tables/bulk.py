"""Large tables, such as per-user scores, as CSV, Parquet or a workbook."""

from __future__ import annotations

import io
import tempfile
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from dashboard import escape
from metrics.drafts import draft_in
from metrics.errors import InputError
from metrics.files import check_writable, replacing

SHEET_ROWS = 1_048_575


def _without_formulas(table: pa.Table) -> pa.Table:
    """The table with an apostrophe before any text that a spreadsheet would run."""

    def guarded(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
            return column
        column = column.cast(pa.string())
        runs = pc.match_substring_regex(column, f"(?s){escape.FORMULA}")
        return pc.if_else(runs, pc.binary_join_element_wise("'", column, ""), column)

    return pa.table([guarded(column) for column in table.columns], list(map(escape.spreadsheet, table.column_names)))


def _csv(table: pa.Table, stream: BinaryIO, delimiter: str = ",") -> None:
    from pyarrow import csv

    csv.write_csv(table, stream, csv.WriteOptions(delimiter=delimiter))


def _parquet(table: pa.Table, stream: BinaryIO) -> None:
    from pyarrow import parquet

    parquet.write_table(table, stream)


def _workbook(table: pa.Table, stream: BinaryIO) -> None:
    """Typed cells: the one form in which a spreadsheet keeps 007 and 19-digit ids as they are."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if table.num_rows > SHEET_ROWS:
        raise InputError(f"A sheet holds {SHEET_ROWS:,} rows, and there are {table.num_rows:,}. Use CSV or Parquet.")
    packed, scratch = io.BytesIO(), Path(tempfile.gettempdir())
    try:
        with draft_in(scratch) as draft:
            book = Workbook(packed, {"constant_memory": True, "tmpdir": draft})
            sheet = book.add_worksheet()
            rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
            for row, values in enumerate(chain([table.column_names], rows)):
                for place, value in enumerate(values):
                    if value is not None:
                        (sheet.write_string if isinstance(value, str) else sheet.write)(row, place, value)
            book.close()
    except (OSError, FileCreateError) as error:
        cause = error if isinstance(error, OSError) else error.args[0]
        raise InputError(
            f"{scratch}: the workbook cannot be put together here ({cause.strerror}). "
            "Free some space, or set TMPDIR to a folder on another disk."
        ) from None
    stream.write(packed.getbuffer())


WRITERS = {"csv": _csv, "tsv": lambda table, stream: _csv(table, stream, "\t"), "parquet": _parquet, "xlsx": _workbook}


def _write(table: pa.Table, stream: BinaryIO, ending: str, exact: bool) -> None:
    WRITERS[ending](_without_formulas(table) if ending in ("csv", "tsv") and not exact else table, stream)


def to_bytes(table: pa.Table, ending: str, exact: bool = False) -> bytes:
    """With `exact`, CSV is for a program to read, and text that looks like a formula is left as it is."""
    stream = io.BytesIO()
    _write(table, stream, ending, exact)
    return stream.getvalue()


def check_name(path: Path) -> str:
    """The format that a file's name asks for; CSV if it has no ending."""
    check_writable(path)
    if (ending := path.suffix.lower().removeprefix(".") or "csv") not in WRITERS:
        raise InputError(f"{path}: cannot write .{ending} files. End the name in .csv, .tsv, .parquet or .xlsx.")
    return ending


def write_file(table: pa.Table, path: Path, exact: bool = False) -> None:
    ending = check_name(path)
    with replacing(path) as stream:
        _write(table, stream, ending, exact)
