"""Spreadsheets."""

from __future__ import annotations

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import pyarrow as pa

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.columns.roles import candidates
from metrics.inputs.formats.dialect import decimal_mark
from metrics.inputs.formats.header_row import locate_header
from metrics.inputs.formats.lines import SAMPLE_ROWS
from metrics.inputs.parsed_table import ParsedTable, distinct_headers, numbered
from metrics.inputs.refusals import check_area, check_width, listing, quote, refusing
from metrics.inputs.sources import storage
from metrics.inputs.sources.storage import File
from metrics.inputs.table import Entry
from metrics.kinds import REQUIRED

XLS = b"\xd0\xcf\x11\xe0"


def parse_workbook(file: File, name: str, entry: Entry | None) -> ParsedTable:
    """The sheet that looks most like the table wanted."""
    data = storage.content(file) if storage.content(file, 0, 4) == XLS else _prepared_xlsx(file, name)
    sheets = {title: _sheet(name, title, rows, entry) for title, rows in _read_sheets(data, name).items() if rows}
    if not sheets:
        raise InputError(f"{name}: every sheet is empty. Check the export that wrote it.")

    def fit(title: str) -> tuple[bool, bool, bool, bool]:
        parsed, kind = sheets[title], entry.kind if entry else "run"
        found = [bool(candidates(kind, role, parsed.headers)) for role in REQUIRED[kind]]
        return all(found), any(found), title.lower() in (kind, f"{kind}s"), parsed.table.num_columns > 1

    chosen = max(sheets, key=fit)
    others = [title for title in sheets if title != chosen and fit(title)[:2] == fit(chosen)[:2] and fit(title)[3]]
    if not others:
        return sheets[chosen]
    if entry and fit(chosen)[0] and (rivals := [title for title in others if fit(title) == fit(chosen)]):
        raise InputError(
            f"{name}: the sheets {listing([chosen, *rivals])} could each be the {entry.kind}. "
            f"Name the right one '{entry.kind}', or save it as a file of its own."
        )
    action = f"Sheet {quote(chosen)} was read, and not {listing(others)}; save each sheet as a file of its own."
    summary, effect = "several sheets could hold the table", "The other sheets count towards no score."
    return sheets[chosen].noting(Finding("assumed-sheet", "warning", summary, action=action, effect=effect))


def _prepared_xlsx(file: File, name: str) -> bytes:
    """The workbook with #DIV/0! and its like as text, which calamine would pass off as blanks.

    A far-off cell is refused, since calamine loads a sheet as a full rectangle.
    """
    prepared = io.BytesIO()
    with storage.open_zip(file) as archive, zipfile.ZipFile(prepared, "w") as changed:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name}: this kind of workbook is not read. Save it as xlsx or CSV.")
        for info in archive.infolist():
            xml = storage.member_bytes(archive, info)
            rows = max(map(int, re.findall(rb"""\br=["'][A-Za-z]*([0-9]{1,12})""", xml)), default=0)
            letters = set(re.findall(rb"""\br=["']([A-Za-z]{1,8})[0-9]""", xml))
            widths = (sum((code - 64) * 26**at for at, code in enumerate(column.upper()[::-1])) for column in letters)
            check_area(name, rows, max(widths, default=1))
            changed.writestr(info.filename, re.sub(rb'(<c [^>]*?\bt=)"e"', rb'\1"str"', xml) if b'"e"' in xml else xml)
    return prepared.getvalue()


def _read_sheets(data: bytes, name: str) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineWorkbook

    # A panic in calamine's Rust code is a BaseException.
    with refusing(name, (BaseException,), "the workbook is damaged or locked", "Save it again as xlsx or CSV."):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {title: book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in book.sheet_names}


def _text(cell: Any) -> str:
    # A spreadsheet keeps 15 digits. Longer numbers keep their exponent, by which a rounded id is caught.
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return f"{cell:.14E}" if abs(cell) >= 1e15 else repr(cell).removesuffix(".0")
    return str(cell)


def _sheet(name: str, title: str, cells: list[list[Any]], entry: Entry | None) -> ParsedTable:
    check_width(name, len(cells[0]))
    columns = [[_text(cell) for cell in column] for column in zip(*cells, strict=True)]
    columns = [column for column in columns if any(column)]
    sample = list(zip(*(column[:SAMPLE_ROWS] for column in columns), strict=True))
    at, headed = locate_header(sample, entry)
    headers = distinct_headers(column[at] for column in columns) if headed else numbered(len(columns))
    top = at + headed
    table = pa.table([pa.array(column[top:], pa.string()) for column in columns], names=headers)
    # A cell that holds a true number is written with a point, which must not be taken for a thousands mark.
    pointed = any(isinstance(cell, float) and cell % 1 for row in cells for cell in row)
    decimal = None if pointed else decimal_mark(sample[top:], "\t")
    parsed = ParsedTable(name, table, headers, "workbook", headed, decimal=decimal, may_hold_filler=True)
    return replace(parsed, place=lambda row: f"sheet {quote(title)}, row {top + row + 1}")
