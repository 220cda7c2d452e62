"""Read each column as the type that its role calls for."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from metrics.inputs.arrays import LONG_COLUMN, BadCell, Column, as_text, contiguous, first_true
from metrics.inputs.columns.attributes import read_categories, read_embedding
from metrics.inputs.columns.events import read_events
from metrics.inputs.columns.ids import read_ids, read_labels
from metrics.inputs.columns.numerals import read_flags, read_numbers
from metrics.inputs.columns.roles import ID_ROLES, NUMBER_ROLES, TIME_ROLES, how_to_name
from metrics.inputs.columns.times import read_times
from metrics.inputs.parsed_table import Inferences, ParsedTable


def read_columns(parsed: ParsedTable, columns: Mapping[str, str], inferences: Inferences) -> dict[str, pa.Array]:
    """Role -> values. A value that does not fit its role is refused, with its place."""

    def read(role: str) -> pa.Array:
        header, column = columns[role], parsed.table[columns[role]]
        hint = f" If this is not the {role}, name the right column with " + how_to_name(role) + "."
        if role in TIME_ROLES:
            hint = " To leave the column out, use " + how_to_name(role, "") + "."
        with parsed.locating(header, hint):
            try:
                return _read_column(role, column, parsed, header, inferences)
            except pa.ArrowException:
                raise BadCell(0, f"values of the type {column.type} cannot be read as the {role}.") from None

    with ThreadPoolExecutor(2) as pool:  # Arrow releases the GIL
        return dict(zip(columns, (map if len(parsed.table) < LONG_COLUMN else pool.map)(read, columns), strict=True))


def _read_column(role: str, column: Column, parsed: ParsedTable, header: str, inferences: Inferences) -> pa.Array:
    if role in ID_ROLES:
        return read_ids(column, parsed.decimal)
    if role == "event":
        return read_events(column)
    if role in ("system", "team"):
        return read_labels(column)
    if role in ("blocked", "clicked"):
        return pa.array(read_flags(column))
    if role == "title":
        return as_text(column)
    if role == "categories":
        return read_categories(column, header)
    if role == "embedding":
        return read_embedding(column)
    counts = role in ("rank", "position")
    if counts and pa.types.is_integer(column.type) and not column.null_count:
        return contiguous(column).cast(pa.int64())
    if role in NUMBER_ROLES:
        values, style = read_numbers(column, inferences.formats.get(header, parsed.decimal), counts)
    else:
        values, style = read_times(column, inferences.formats.get(header), parsed.decimal)
    if style:
        inferences.formats.setdefault(header, style)
    if role != "score" and (endless := np.isinf(values)).any():
        raise BadCell(first_true(endless), f"infinity cannot be a {role}. Correct it or leave it blank.")
    if role == "snapshot" and (blank := np.isnan(values)).any():
        raise BadCell(first_true(blank), "the snapshot is blank, so the row belongs to no list. Fill it in.")
    if counts and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all():
        return pa.array(values.astype(np.int64))
    return pa.array(values)
