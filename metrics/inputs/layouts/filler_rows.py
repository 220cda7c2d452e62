"""Rows that are no data: empty ones, a header that repeats, units or a rule below it, a total at the foot."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import PADDING, is_text, to_mask
from metrics.inputs.parsed_table import UNNAMED, ParsedTable

TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
UNIT = re.compile(r"[-–—:=%$€£ ]*|[(\[][^0-9,'\"]{1,20}[)\]]")


def _rows_reading(table: pa.Table, texts: list[str]) -> np.ndarray:
    """Which rows hold exactly these texts. Null counts as empty."""
    mask = np.full(table.num_rows, bool(texts))
    # Typed columns come first: they rule out every row of a clean file without a look at the text.
    for column, text in sorted(zip(table.columns, texts, strict=True), key=lambda pair: is_text(pair[0].type)):
        if mask.any() and is_text(column.type):
            mask &= to_mask(pc.equal(pc.utf8_trim(column.cast(pa.string()), PADDING), text).fill_null(not text))
        elif mask.any():
            mask &= to_mask(column.is_null()) & (not text)
    return mask


def _is_total(table: pa.Table) -> bool:
    if table.num_rows < 3 or table.num_columns < 2:
        return False
    before, last = table.column(0).slice(table.num_rows - 2).to_pylist()
    cells = [str(column[-1].as_py() or "").strip() for column in table.columns[1:]]
    sums = all(re.fullmatch(r"[-+0-9.,eE ]*", cell) for cell in cells)
    return sums and last != before and bool(TOTAL.fullmatch(str(last).strip()))


def drop_filler_rows(parsed: ParsedTable) -> ParsedTable:
    """The rows of a text file or a sheet that hold data."""
    if not parsed.may_hold_filler or not parsed.table.num_rows:
        return parsed
    table = parsed.table
    drop = _rows_reading(table, [""] * table.num_columns)
    if parsed.headed:
        titled = table.select([name for name in table.column_names if not name.startswith(UNNAMED)])
        drop |= _rows_reading(titled, titled.column_names)
        drop[0] |= table.num_columns > 1 and all(UNIT.fullmatch(str(c[0])) for c in table.columns if c[0].is_valid)
    end = len(drop) - int(np.argmin(drop[::-1]))
    if _is_total(table.slice(0, end)):
        total, summary = np.arange(len(drop)) == end - 1, "the last row is a total"
        finding = parsed.finding("total-row", "info", summary, total, "It was left out.", "It counts towards no score.")
        return parsed.noting(finding).without(drop | total)
    return parsed.without(drop)
