"""Read each column as the type that its role calls for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.findings import Finding
from metrics.inputs.arrays import Column, as_text, contiguous, in_threads, to_mask
from metrics.inputs.columns.attributes import read_categories, read_embedding
from metrics.inputs.columns.headers import normalized
from metrics.inputs.columns.ids import read_ids, read_labels, read_text
from metrics.inputs.columns.numerals import holds_flags, read_flags, read_numbers, without_blanks
from metrics.inputs.columns.roles import ID_ROLES, NUMBER_ROLES, OUTCOME_ROLES, TIME_ROLES, how_to_name
from metrics.inputs.columns.times import read_times
from metrics.inputs.parsed_table import Inferences, ParsedTable
from metrics.inputs.refusals import BadCell, bad_value, quote, refusing
from metrics.kinds import Kind

# The kinds of event, under the names that logs give them.
SPELLINGS = {
    "impression": "impression impressions imp shown",
    "click": "click clicks clicked",
    "view": "view views viewed pageview detailview",
    "purchase": "purchase purchases purchased buy bought transaction order ordered conversion converted",
    "refund": "refund refunds refunded",
    "survey": "survey surveys",
}
EVENTS = {spelling: event for event, spellings in SPELLINGS.items() for spelling in spellings.split()}


def read_columns(
    parsed: ParsedTable, kind: Kind, columns: Mapping[str, str], inferences: Inferences
) -> dict[str, pa.Array]:
    """Role -> values. A value that does not fit its role is refused, with its place."""

    def read(role: str) -> pa.Array:
        header, column = columns[role], parsed.table[columns[role]]
        hint = f"If this is not the {role}, name the right column with " + how_to_name(role) + "."
        if role in TIME_ROLES:
            hint = "To leave the column out, use " + how_to_name(role, "") + "."
        misfit = f"column {quote(header)} cannot be read as the {role}"
        with parsed.locating(header, hint), refusing(parsed.label, (pa.ArrowException,), misfit, hint):
            if kind == "events" and role in (*OUTCOME_ROLES, "count"):
                return _read_counts(column, parsed)
            return _read_column(role, column, parsed, header, inferences)

    return dict(zip(columns, in_threads(read, columns, len(parsed.table)), strict=True))


def _read_column(role: str, column: Column, parsed: ParsedTable, header: str, inferences: Inferences) -> pa.Array:
    if role in ID_ROLES:
        return read_ids(column, parsed.decimal)
    if role == "event":
        return read_labels(column, _event_names)
    if role in ("system", "team", "seed", "fold"):
        return read_labels(column)
    if role in ("blocked", "clicked"):
        return pa.array(read_flags(column))
    if role in ("title", "image"):
        return read_text(column)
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
        raise BadCell(endless.argmax(), f"infinity cannot be a {role}. Correct it or leave it blank.")
    if role == "snapshot" and (blank := np.isnan(values)).any():
        raise BadCell(blank.argmax(), "the snapshot is blank, so the row belongs to no list. Fill it in.")
    if counts and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all():
        return pa.array(values.astype(np.int64))
    return pa.array(values)


def _read_counts(column: Column, parsed: ParsedTable) -> pa.Array:
    """How often something happened: a whole number, or yes or no."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)) and holds_flags(column):
        return pa.array(np.where(to_mask(without_blanks(column).is_null()), np.nan, read_flags(column)))
    values = read_numbers(column, parsed.decimal, counts=True)[0]
    if (bad := (values < 0) | np.isinf(values) | (np.floor(values) < values)).any():
        raise bad_value(as_text(column), bad, "is no count. Write a whole number from 0 up, or yes or no.")
    return pa.array(values)


def _event_names(names: pa.Array) -> pa.Array:
    return pa.array([name and EVENTS.get(normalized(name), name.lower()) for name in names.to_pylist()], pa.string())


def unknown_events(parsed: ParsedTable, events: pa.DictionaryArray) -> Iterator[Finding]:
    """The finding about events that no metric counts."""
    if (rows := to_mask(pc.invert(pc.is_in(events.dictionary, pa.array(list(SPELLINGS)))).take(events.indices))).any():
        action = f"They count as none of {', '.join(SPELLINGS)}; rename those that should."
        effect = "Rates of clicks and purchases leave them out."
        yield parsed.finding("unknown-events", "warning", "some events are of no known kind", rows, action, effect)
