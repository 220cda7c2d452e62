"""Small operations on Arrow columns that every step of reading uses."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.refusals import BadCell

Column: TypeAlias = pa.Array | pa.ChunkedArray
SAMPLE = 1000  # the rows from which a layout or a role is inferred
LONG_COLUMN = 100_000  # rows; from here up, threads and shortcuts repay their set-up
# Invisible characters around a value: spaces, NULs from fixed-width exports, a stray byte-order mark.
PADDING = " \t\r\n\x00\x1a\u00a0\u2009\u200b\u202f\u3000\ufeff"


def is_text(kind: pa.DataType) -> bool:
    """Whether a type holds strings, plainly or through a dictionary."""
    if pa.types.is_dictionary(kind):
        return is_text(kind.value_type)
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_list(kind: pa.DataType) -> bool:
    """Whether a type holds lists."""
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def contiguous(column: Column) -> pa.Array:
    """One contiguous array, with no copy when it is one already."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_mask(mask: Column) -> np.ndarray:
    """An Arrow mask for NumPy, null counting as false."""
    return contiguous(pc.fill_null(mask, False)).to_numpy(zero_copy_only=False)


def matches(text: Column, pattern: str) -> np.ndarray:
    """Which cells hold the pattern."""
    return to_mask(pc.match_substring_regex(text, pattern))


def as_text(column: Column) -> pa.Array:
    """Any flat column as trimmed strings, null when blank."""
    if pa.types.is_nested(column.type):
        raise BadCell(0, "holds lists or records where single values belong. Choose another column.")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    text = pc.utf8_trim(contiguous(column.cast(pa.string())), PADDING)
    return pc.if_else(pc.equal(text, ""), None, text)


def is_nested(column: Column) -> bool:
    """Whether a column's cells are lists, maps or records."""
    return bool(pa.types.is_nested(column.type))


def sample_text(column: Column) -> pa.Array:
    """The first values of a flat column as text, without the blanks."""
    return as_text(column.slice(0, SAMPLE)).drop_null()


def all_distinct(column: Column) -> bool:
    """Whether no value repeats among the first rows."""
    return not is_nested(column) and len(pc.unique(text := as_text(column.slice(0, SAMPLE)))) == len(text)


def list_lengths(lists: Column) -> np.ndarray:
    """The length of each list, with 0 for a blank."""
    return pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def grouped_lists(rows: np.ndarray, values: pa.Array, count: int) -> pa.Array:
    """`count` lists, from values and their ascending row numbers."""
    offsets = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=count))])
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)


def in_threads(function: Callable[[Any], Any], columns: Iterable[Any], rows: int) -> list[Any]:
    """Apply a function to each column, two at a time if they are long. Arrow releases the GIL."""
    with ThreadPoolExecutor(2) as pool:
        return list((map if rows < LONG_COLUMN else pool.map)(function, columns))
