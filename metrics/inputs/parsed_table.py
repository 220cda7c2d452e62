"""A file's cells before they have roles."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.findings import EXAMPLES, Finding, Level
from metrics.inputs.arrays import PADDING, Column
from metrics.inputs.refusals import AmbiguousCell, AmbiguousInput, BadCell, quote

UNNAMED = "(unnamed)"


@dataclass
class Inferences:
    """What has been inferred from a file's values. The chunks of one file share it, so that they are read alike."""

    columns: dict[str, str] | None = None  # role -> header, where the values decided it
    cell_lists: dict[str, bool] = field(default_factory=dict)  # header -> whether its cells hold lists
    formats: dict[str, str] = field(default_factory=dict)  # header -> its decimal mark or date order
    wide_step: int | None = None  # in a file with no header, the columns that each item takes; 0 if it is not wide
    undecided: bool = False  # a later chunk may yet show that a column holds lists
    several_systems: bool | None = None
    chunked: bool = False  # a chunk may have no rows, unlike a file
    later_chunk: bool = False  # only the first chunk reports what concerns the whole file


@dataclass(frozen=True)
class ParsedTable:
    """A file's cells under its own headers. `table` may leave out columns that no role needs."""

    label: str
    table: pa.Table
    headers: tuple[str, ...]
    layout: str = "table"
    headed: bool = True
    place: Callable[[int], str] = lambda row: f"row {row + 1}"  # called only for an error, so it may be slow
    fixed: Mapping[str, str] = field(default_factory=dict)  # role -> header, where the format or layout says so
    decimal: str | None = None  # the decimal mark that the file as a whole suggests
    may_hold_filler: bool = False  # a text file or a sheet, where people add titles and totals
    findings: tuple[Finding, ...] = ()

    @contextmanager
    def locating(self, header: str, hint: str = "") -> Iterator[None]:
        """Turn a BadCell in this column into an InputError that names the file and the place."""
        try:
            yield
        except BadCell as bad:
            error = AmbiguousInput if isinstance(bad, AmbiguousCell) else InputError
            raise error(
                f"{self.label}, {self.place(bad.row)}, column {quote(header)}: {bad}" + (hint and " " + hint)
            ) from None

    def with_rows(self, table: pa.Table, origin: np.ndarray, **changes: Any) -> ParsedTable:
        """Another table, whose row i came from this one's row `origin[i]`."""
        place = self.place
        return replace(self, table=table, place=lambda row: place(int(origin[row])), **changes)

    def without(self, rows: np.ndarray) -> ParsedTable:
        """The table without the marked rows."""
        return self.with_rows(self.table.filter(~rows), np.flatnonzero(~rows)) if rows.any() else self

    def noting(self, *findings: Finding) -> ParsedTable:
        """The table with further findings."""
        return replace(self, findings=(*self.findings, *findings))

    def finding(self, code: str, level: Level, summary: str, rows: np.ndarray, action: str, effect: str) -> Finding:
        """A finding that counts the marked rows, and shows the first of them."""
        return Finding(code, level, summary, int(rows.sum()), "row", action, effect, self.examples(rows))

    def examples(self, rows: np.ndarray) -> tuple[dict[str, Any], ...]:
        """The first few marked rows, fit for JSON."""
        shown = self.table.select(range(min(self.table.num_columns, 12))).take(np.flatnonzero(rows)[:EXAMPLES])
        values = zip(*map(displayed, shown.columns), strict=True)
        return tuple(dict(zip(shown.column_names, row, strict=True)) for row in values)


def displayed(column: Column) -> list[Any]:
    """A few cells to show: finite numbers, short texts, and None for blanks."""
    values = (column.cast(pa.string()) if pa.types.is_temporal(column.type) else column).to_pylist()
    values = [None if value != value else value for value in values]
    return [v if v is None or (isinstance(v, int | float) and math.isfinite(v)) else str(v)[:200] for v in values]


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
