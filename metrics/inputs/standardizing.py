"""From cells with roles to the tables of the contract."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs import limits
from metrics.inputs.arrays import BadCell, Column, as_text, contiguous, first_true, to_mask
from metrics.inputs.columns.assignment import assign_roles
from metrics.inputs.columns.attributes import catalog_extras, read_categories, read_embedding
from metrics.inputs.columns.events import read_events, unknown_events
from metrics.inputs.columns.ids import compact, read_ids, read_labels
from metrics.inputs.columns.numerals import read_flags, read_numbers
from metrics.inputs.columns.roles import ID_ROLES, NUMBER_ROLES, ROLES, TIME_ROLES, how_to_name
from metrics.inputs.columns.times import read_times
from metrics.inputs.layouts.feature_rows import spread_features
from metrics.inputs.layouts.filler_rows import drop_filler_rows
from metrics.inputs.layouts.user_lists import expand_lists
from metrics.inputs.parsed_table import Inferences, ParsedTable, quote
from metrics.inputs.sources.storage import as_file, stem
from metrics.inputs.table import Entry, Table

THREADED_ROWS = 50_000
NEVER_BLANK = ("user", "item", "system", "event", "team", "impression")

# The only findings of the reader that are about one system of a file, and not the whole file.
BLANK_ORDER = {role: f"some rows have a blank {role}" for role in ("score", "rank")}


def standardize(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> list[Table]:
    """One table, or one for each system."""
    parsed = drop_filler_rows(parsed)
    if not parsed.table.num_rows and not inferences.partial and entry.kind != "blocked":
        raise InputError(f"{parsed.label}: has no rows of data. Check the export that wrote it.")
    parsed, entry = expand_lists(spread_features(parsed, entry), entry, inferences)
    parsed, columns = assign_roles(parsed, entry, inferences)
    data = _read_columns(parsed, columns, inferences)
    attributes = None
    if entry.kind in ("items", "users"):
        extras, attributes = catalog_extras(parsed, entry, columns)
        data |= extras
    notes = list(parsed.findings)
    for role in set(TIME_ROLES) & columns.keys():
        if inferences.formats.get(columns[role]) == "serial" and not inferences.repeat:
            notes.append(_serial_dates(columns[role]))
    if "event" in data:
        notes += unknown_events(parsed, data["event"])
    if parsed.layout == "TREC qrels" and "rating" in data:
        data["rating"] = pc.if_else(pc.less(data["rating"], 0), np.nan, data["rating"])

    blank = _blank_rows(data, entry)
    keep = None if blank is None else ~blank
    if entry.kind == "blocked" and "blocked" in data:
        keep = to_mask(data.pop("blocked")) & (True if keep is None else keep)
    table = pa.table({role: data[role] for role in ROLES[entry.kind] if role in data})
    if not (table.num_rows if blank is None else (~blank).sum()) and not inferences.partial and entry.kind != "blocked":
        raise InputError(
            f"{parsed.label}: has no row with all of its ids filled in. Check the export, or choose other columns with "
            f"{how_to_name('ROLE')}."
        )
    tables: list[Table] = []
    for system, rows in _systems(parsed, entry, table, inferences):
        # What is said of the whole file goes with its first system, so that it is counted once.
        found = [] if tables else [*notes, *_dropped(parsed, blank)]
        chosen = rows if keep is None else keep if rows is None else rows & keep
        part = table.drop_columns("system") if system is not None and "system" in data else table
        found += _blank_order(parsed, part, chosen)
        tables.append(
            Table(
                kind=entry.kind,
                label=parsed.label,
                data=_select(part, chosen),
                system=system,
                seed=entry.seed,
                fold=entry.fold,
                attributes=attributes if attributes is None or chosen is None else attributes.filter(chosen),
                layout=parsed.layout,
                headers=parsed.headers,
                columns=columns,
                findings=tuple(replace(finding, source=parsed.label, system=system) for finding in found),
            )
        )
    return tables


def _read_columns(parsed: ParsedTable, columns: Mapping[str, str], inferences: Inferences) -> dict[str, pa.Array]:
    def read(role: str) -> pa.Array:
        header = columns[role]
        try:
            return _read_column(role, parsed.table[header], parsed, header, inferences)
        except BadCell as bad:
            hint = f" If this is not the {role}, name the right column with {how_to_name(role)}."
            if role in TIME_ROLES:
                hint = f" To leave the column out, use --column {role}= or the column picker."
            raise parsed.refusal(header, type(bad)(bad.row, f"{bad}{hint}")) from None
        except pa.ArrowException as error:
            raise InputError(
                f"{parsed.label}, column {quote(header)}: its values ({parsed.table[header].type}) are not the "
                f"{role} ({error}). Name the right column with {how_to_name(role)}."
            ) from None

    if parsed.table.num_rows < THREADED_ROWS:
        return {role: read(role) for role in columns}
    with ThreadPoolExecutor(2) as pool:  # Arrow releases the GIL
        return dict(zip(columns, pool.map(read, columns), strict=True))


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


def _blank_rows(data: dict[str, pa.Array], entry: Entry) -> np.ndarray | None:
    """The rows that lack an id, or None. Gives events with no session one that they share."""
    if "session" in data and data["session"].null_count:
        data["session"] = data["session"].cast(pa.string()).fill_null("(none)").dictionary_encode()
    blank = None
    for role in NEVER_BLANK:
        if role not in data or not data[role].null_count:
            continue
        if role == "system" and entry.kind != "events" and data[role].null_count == len(data[role]):
            del data[role]  # an empty column names no system
            continue
        missing = to_mask(data[role].is_null())
        if role == "item" and "event" in data:
            missing = missing & ~to_mask(pc.equal(data["event"].cast(pa.string()), "survey"))
        blank = missing if blank is None else blank | missing
    return blank if blank is not None and blank.any() else None


def _systems(
    parsed: ParsedTable, entry: Entry, table: pa.Table, inferences: Inferences
) -> list[tuple[str | None, np.ndarray | None]]:
    """Each system with its rows, None meaning all."""
    if entry.kind not in ("run", "predictions"):
        return [(None, None)]
    own = entry.system or (stem(entry.source) if as_file(entry.source) else entry.kind)
    if "system" not in table.column_names:
        return [(own, None)]
    systems = contiguous(table["system"])
    if not (inferences.several_systems or len(systems.dictionary) > 1):
        return [(own, None)]
    if len(systems.dictionary) > limits.MAX_SYSTEMS:
        raise InputError(
            f"{parsed.label}: its system column holds more than {limits.MAX_SYSTEMS:,} names, the limit. "
            "If they are not systems, leave the column out with --column system= or the column picker."
        )
    codes = systems.indices.fill_null(-1).to_numpy()
    return [
        (systems.dictionary[code].as_py(), codes == code) for code in pc.unique(systems.indices.drop_null()).tolist()
    ]


def _select(table: pa.Table, rows: np.ndarray | None) -> pa.Table:
    if rows is None:
        return table
    columns = [contiguous(column) for column in table.filter(rows).columns]
    columns = [compact(column) if pa.types.is_dictionary(column.type) else column for column in columns]
    return pa.table(columns, names=table.column_names)


def _dropped(parsed: ParsedTable, blank: np.ndarray | None) -> list[Finding]:
    if blank is None:
        return []
    return [
        Finding(
            "missing-values",
            "warning",
            "some rows have a blank id",
            int(blank.sum()),
            action="They were left out.",
            effect="They count towards no score, and a list closes up over them.",
            examples=parsed.examples(blank),
        )
    ]


def _blank_order(parsed: ParsedTable, table: pa.Table, rows: np.ndarray | None) -> list[Finding]:
    found = []
    for role, summary in BLANK_ORDER.items():
        if role in table.column_names and pa.types.is_floating(table[role].type):
            values = contiguous(table[role]).to_numpy()
            if not np.isnan(values.min(initial=0)):
                continue
            blank = np.isnan(values)
            if count := int(np.count_nonzero(blank := blank if rows is None else blank & rows)):
                found.append(
                    Finding(
                        "missing-values",
                        "warning",
                        summary,
                        count,
                        action=f"They were kept, and go last in a list that is ordered by {role}.",
                        effect="A relevant item among them earns less, or falls past the cut-off.",
                        examples=parsed.examples(blank),
                    )
                )
    return found


def _serial_dates(header: str) -> Finding:
    return Finding(
        "assumed-dates",
        "info",
        f"column {quote(header)} looks like a spreadsheet's day numbers",
        action="They were read as dates, not as epoch seconds.",
        effect="If they are seconds, measures of time are 86,400 times too long.",
    )
