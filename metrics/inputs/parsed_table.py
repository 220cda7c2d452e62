"""A file's cells before they have roles, and the helpers that every format shares."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.findings import EXAMPLES, Finding
from metrics.inputs import limits
from metrics.inputs.arrays import PADDING, AmbiguousCell, BadCell

UNNAMED = "(unnamed)"


class AmbiguousInput(InputError):
    """An AmbiguousCell, placed."""


@dataclass
class Inferences:
    """What has been decided from a file's values. The chunks of one file share it, and so read alike."""

    columns: dict[str, str] | None = None  # role -> header of a file with no header
    cell_lists: dict[str, bool] = field(default_factory=dict)  # header -> whether its cells hold lists
    formats: dict[str, str] = field(default_factory=dict)  # header -> its decimal mark or date order
    undecided: bool = False  # a later chunk may yet show that a column holds lists
    several_systems: bool | None = None
    partial: bool = False  # a chunk may be empty
    repeat: bool = False  # a later chunk leaves the findings about the whole file to the first


def row_number(row: int) -> str:
    """The place of a row in a source that has no lines."""
    return f"row {row + 1}"


@dataclass(frozen=True)
class ParsedTable:
    """Cells under their headers. `table` may leave out the columns that no role needs."""

    label: str
    table: pa.Table
    headers: tuple[str, ...]
    layout: str = "table"
    headed: bool = True
    place: Callable[[int], str] = row_number  # called only for an error, so it may be slow
    fixed: Mapping[str, str] = field(default_factory=dict)  # role -> header, where the layout settles it
    decimal: str | None = None  # the decimal mark that the file as a whole suggests
    may_hold_filler: bool = False  # a text file or sheet, which may hold rows that are no data
    findings: tuple[Finding, ...] = ()

    def refusal(self, header: str, bad: BadCell) -> InputError:
        """The error for a bad cell in this column."""
        error = AmbiguousInput if isinstance(bad, AmbiguousCell) else InputError
        return error(f"{self.label}, {self.place(bad.row)}, column {quote(header)}: {bad}")

    def with_rows(self, table: pa.Table, origin: np.ndarray, **changes: Any) -> ParsedTable:
        """Another table, whose row i came from this one's row `origin[i]`."""
        place = self.place
        return replace(self, table=table, place=lambda row: place(int(origin[row])), **changes)

    def examples(self, mask: np.ndarray) -> tuple[dict[str, Any], ...]:
        """The first few marked rows, fit for JSON."""
        shown = self.table.select(range(min(self.table.num_columns, 12)))
        rows = (shown.slice(row, 1) for row in np.flatnonzero(mask)[:EXAMPLES])
        return tuple({name: _json_safe(row[name]) for name in row.column_names} for row in rows)


def _json_safe(cell: pa.ChunkedArray) -> Any:
    try:
        value = (cell.cast(pa.string()) if pa.types.is_temporal(cell.type) else cell)[0].as_py()
    except (ValueError, OverflowError, pa.ArrowException):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, int | float) else str(value)[:200]


def quote(value: object) -> str:
    """A value from a file, short and printable, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Sequence[str]) -> str:
    """Some headers, for a message."""
    return ", ".join(quote(name) for name in names[:25]) + (", ..." if len(names) > 25 else "")


def check_width(name: str, width: int) -> None:
    """Refuse a table with too many columns."""
    if width > limits.MAX_COLUMNS:
        raise InputError(
            f"{name}: has more than {limits.MAX_COLUMNS:,} columns, the limit. Write one row for each user and item."
        )


def check_area(name: str, rows: int, width: int) -> None:
    """Refuse a sparse table that would be huge once filled out."""
    if rows * width > limits.MAX_PADDED_CELLS:
        raise InputError(
            f"{name}: spans more than {limits.MAX_PADDED_CELLS:,} cells, the limit for a sheet or a ragged file. "
            "Delete stray cells, or write one row for each user and item."
        )


def distinct_headers(names: Iterable[object]) -> tuple[str, ...]:
    """Headers trimmed, and made distinct so that a picker can tell them apart."""
    seen: dict[str, int] = {}
    for name in names:
        base = header = str(name).strip(PADDING) or UNNAMED
        while header in seen:
            seen[base] += 1
            header = f"{base} ({seen[base]})"
        seen[header] = 1
    return tuple(seen)


def numbered(width: int) -> tuple[str, ...]:
    """The headers of a file that has none."""
    return tuple(str(number + 1) for number in range(width))
