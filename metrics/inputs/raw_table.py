"""A file's cells before they have roles, and the helpers that every format shares."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.findings import EXAMPLES, Finding
from metrics.inputs import limits

Column: TypeAlias = pa.Array | pa.ChunkedArray
LONG_COLUMN = 100_000  # rows; from here up, threads and shortcuts repay their set-up
UNNAMED = "(unnamed)"
# What surrounds a value unseen: spaces of several kinds, NULs from fixed-width exports, a stray byte-order mark.
PADDING = " \t\r\n\x00\x1a\u00a0\u2009\u200b\u202f\u3000\ufeff"


class BadCell(Exception):
    """A value that cannot be read. Whoever knows the file and the column turns it into an InputError."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class AmbiguousCell(BadCell):
    """A value with two readings, which other rows of the file might settle."""


class AmbiguousInput(InputError):
    """An AmbiguousCell, placed."""


@dataclass
class Choices:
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
class Raw:
    """Cells under their headers. `table` may leave out the columns that no role needs."""

    label: str
    table: pa.Table
    headers: tuple[str, ...]
    layout: str = "table"
    headed: bool = True
    place: Callable[[int], str] = row_number  # called only for an error, so it may be slow
    fixed: Mapping[str, str] = field(default_factory=dict)  # role -> header, where the layout settles it
    decimal: str | None = None  # the decimal mark that the file as a whole suggests
    saved: bool = False  # a text file or sheet, which may hold rows that are no data
    findings: tuple[Finding, ...] = ()

    def refusal(self, header: str, bad: BadCell) -> InputError:
        """The error for a bad cell in this column."""
        error = AmbiguousInput if isinstance(bad, AmbiguousCell) else InputError
        return error(f"{self.label}, {self.place(bad.row)}, column {quote(header)}: {bad}")

    def with_rows(self, table: pa.Table, origin: np.ndarray, **changes: Any) -> Raw:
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


def is_text(kind: pa.DataType) -> bool:
    """Whether a type holds strings, plainly or through a dictionary."""
    if pa.types.is_dictionary(kind):
        return is_text(kind.value_type)
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_list(kind: pa.DataType) -> bool:
    """Whether a type holds lists."""
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def whole(column: Column) -> pa.Array:
    """One contiguous array, with no copy when it is one already."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def flags(mask: Column) -> np.ndarray:
    """An Arrow mask for NumPy, null counting as false."""
    return whole(pc.fill_null(mask, False)).to_numpy(zero_copy_only=False)


def first(mask: Column | np.ndarray) -> int:
    """The first marked row."""
    return int(np.argmax(mask if isinstance(mask, np.ndarray) else flags(mask)))


def matches(text: Column, pattern: str) -> np.ndarray:
    """Which cells hold the pattern."""
    return flags(pc.match_substring_regex(text, pattern))


def as_text(column: Column) -> pa.Array:
    """Any flat column as trimmed strings, null when blank."""
    if pa.types.is_nested(column.type):
        raise BadCell(0, "holds lists or records where single values belong. Choose another column.")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    text = pc.utf8_trim(whole(column.cast(pa.string())), PADDING)
    return pc.if_else(pc.equal(text, ""), None, text)


def from_values(values: Sequence[Any], depth: int = 0) -> pa.Array:
    """Python values as a column. Mixed types and integers past int64 become text, so that nothing is rounded."""
    kinds = set(map(type, values))
    if depth > limits.MAX_NESTING:
        raise RecursionError
    if any(issubclass(kind, Mapping) for kind in kinds):
        return _from_records(values, depth)
    if any(issubclass(kind, list | tuple | set | frozenset | np.ndarray) for kind in kinds):
        cells = [_as_list(value) for value in values]
        offsets = np.cumsum([0, *map(len, cells)])
        return pa.LargeListArray.from_arrays(offsets, from_values([x for cell in cells for x in cell], depth + 1))
    if not (bool in kinds and kinds - {bool, type(None)}) and not {str, bytes} <= kinds:
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            pass
    texts = (None if _is_missing(value) else str(value).encode(errors="replace") for value in values)
    return pa.array(texts, pa.string())


def _is_missing(value: Any) -> bool:
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    )


def _as_list(value: Any) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        return np.atleast_1d(value).tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value if isinstance(value, list | tuple) else () if _is_missing(value) else (value,)


def _from_records(values: Sequence[Any], depth: int) -> pa.Array:
    """Dictionaries as a struct when their keys are field names, and as a map when they are ids."""
    from metrics.inputs.columns.headers import is_known  # headers imports this module

    if not all(isinstance(value, Mapping) or _is_missing(value) or value == [] for value in values):
        return pa.array([None if _is_missing(value) else ascii(value) for value in values], pa.string())
    records = [value if isinstance(value, Mapping) else {} for value in values]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) <= 100 and any(isinstance(key, str) and is_known(key) for key in keys):
        fields = [from_values([record.get(key) for record in records], depth + 1) for key in keys]
        return pa.StructArray.from_arrays(fields, distinct_headers(keys))
    ids = pa.array([str(key) for record in records for key in record], pa.string())
    scores = from_values([score for record in records for score in record.values()], depth + 1)
    return pa.MapArray.from_arrays(pa.array(np.cumsum([0, *map(len, records)]), pa.int32()), ids, scores)
