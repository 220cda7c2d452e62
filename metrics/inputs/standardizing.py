"""From a parsed file to standard tables: flatten its layout, assign the roles, read the values, split the systems."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs import limits
from metrics.inputs.arrays import to_mask
from metrics.inputs.columns.assignment import assign_roles
from metrics.inputs.columns.attributes import catalog_extras, request_facts
from metrics.inputs.columns.headers import by_words, normalized
from metrics.inputs.columns.ids import compact
from metrics.inputs.columns.logged_slots import check_slots
from metrics.inputs.columns.mixtures import refuse_mixture, sample_rows
from metrics.inputs.columns.replicates import REPLICATE_ROLES, split_replicates
from metrics.inputs.columns.roles import how_to_name
from metrics.inputs.columns.values import read_columns, unknown_events
from metrics.inputs.layouts.event_log import as_events, clean_log
from metrics.inputs.layouts.feature_rows import spread_features
from metrics.inputs.layouts.filler_rows import drop_filler_rows
from metrics.inputs.layouts.mind import open_mind
from metrics.inputs.layouts.score_columns import as_runs, as_truth, score_headers
from metrics.inputs.layouts.user_lists import expand_lists
from metrics.inputs.parsed_table import Inferences, ParsedTable
from metrics.inputs.refusals import quote
from metrics.inputs.sources.storage import as_file, stem
from metrics.inputs.table import Entry, Table
from metrics.kinds import ROLES, VALUE_ROLE

NEVER_BLANK = ("user", "item", "system", "event", "team", "impression")

# The only findings of the reader that are about one system of a file, and not the whole file.
BLANK_ORDER = {role: f"some rows have a blank {role}" for role in ("score", "rank")}


def standardize(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> list[Table]:
    """One table, or one for each system, seed and fold."""
    parsed, may_be_empty = drop_filler_rows(parsed), inferences.chunked or entry.kind == "blocked"
    if not parsed.table.num_rows and not may_be_empty:
        raise InputError(f"{parsed.label}: has no rows of data. Check the export that wrote it.")
    if entry.kind == "impressions":
        return _truth_and_runs(parsed, entry, inferences)
    parsed, entry = expand_lists(spread_features(open_mind(parsed, entry, inferences), entry), entry, inferences)
    columns, findings = assign_roles(parsed, entry, inferences)
    data, attributes = read_columns(parsed, entry.kind, columns, inferences), None
    sample = sample_rows(parsed, entry, columns, data)
    if not inferences.chunked:  # the samples of chunks are checked together
        refuse_mixture(sample)
    if entry.kind in ("items", "users"):
        extras, attributes = catalog_extras(parsed, entry, columns)
        data |= extras
    if entry.kind == "truth" and parsed.headed:
        attributes = request_facts(parsed, entry, columns)
    if entry.kind == "logged":
        parsed = check_slots(parsed, columns, data)
    if entry.kind == "events":
        parsed, data = clean_log(parsed, data)
    if parsed.layout == "TREC qrels" and "rating" in data:  # a negative grade means unjudged
        data["rating"] = pc.if_else(pc.less(data["rating"], 0), np.nan, data["rating"])
    keep = ~_blank_rows(data, entry, len(parsed.table))
    if not keep.any() and not may_be_empty:
        problem = "has no row with all of its ids filled in. Check the export, or choose other columns with "
        raise InputError(f"{parsed.label}: {problem}" + how_to_name("ROLE") + ".")
    findings = [*parsed.findings, *findings, *_value_findings(parsed, entry, columns, data, inferences, keep)]
    if entry.kind == "blocked" and "blocked" in data:
        keep &= to_mask(data.pop("blocked"))
    role, tables = VALUE_ROLE.get(entry.kind, ""), list[Table]()
    chosen = role not in columns or role in entry.columns or "rank" in columns
    certain = chosen or (normalized(columns[role]) == role and len(by_words(list(parsed.headers), role)) == 1)
    labels = {name: data.pop(name) for name in REPLICATE_ROLES if name in data}
    for system, seed, fold, rows in (
        (system, *replicate)
        for system, own in _systems(parsed, entry, data, inferences, keep)
        for replicate in split_replicates(parsed.label, entry, labels, own)
    ):
        findings += _blank_order(parsed, data, rows)
        table = Table(
            kind=entry.kind,
            label=parsed.label,
            data=_select({role: data[role] for role in ROLES[entry.kind] if role in data}, rows),
            system=system,
            seed=seed,
            fold=fold,
            attributes=attributes and attributes.filter(rows),
            layout=parsed.layout,
            headers=parsed.headers,
            columns={role: header for role, header in columns.items() if role != "request" or role in data},
            findings=tuple(replace(finding, source=parsed.label, system=system) for finding in findings),
            assumed_value=not certain,
            sample=sample if inferences.chunked and not tables else None,
        )
        tables.append(as_events(table) if entry.kind == "events" else table)
        findings = []  # what concerns the whole file goes with its first system, so that it is counted once
    return tables


def _truth_and_runs(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> list[Table]:
    """Read a log of impressions as a truth, and then as a run for each of its score columns."""
    parsed, entry = expand_lists(replace(parsed, may_hold_filler=False), entry, inferences)
    scores = score_headers(parsed, entry)
    tables = standardize(*as_truth(parsed, entry, scores), inferences)
    for cells, run in as_runs(parsed, entry, scores, tables[0].columns):
        tables += standardize(cells, run, replace(inferences, columns={}))
    return tables


def _blank_rows(data: dict[str, pa.Array], entry: Entry, count: int) -> np.ndarray:
    """Which rows lack an id. An event needs no item, and rows with no session, request or step share one."""
    for role in ("session", "request", "step"):
        if role != "session" and role in data and data[role].null_count == count:
            del data[role]
        elif role in data and data[role].null_count:
            data[role] = data[role].cast(pa.string()).fill_null("(none)").dictionary_encode()
    if entry.kind != "events" and "system" in data and data["system"].null_count == count:
        del data["system"]  # an empty column names no system
    blank = {role: to_mask(data[role].is_null()) for role in NEVER_BLANK if role in data and data[role].null_count}
    if entry.kind == "events":
        blank.pop("item", None)
    return np.any(list(blank.values()), axis=0) if blank else np.zeros(count, bool)


def _systems(
    parsed: ParsedTable, entry: Entry, data: dict[str, pa.Array], inferences: Inferences, keep: np.ndarray
) -> Iterator[tuple[str | None, np.ndarray]]:
    """Each system with its rows. The system column of a run or of predictions is taken out of `data`."""
    if entry.kind not in ("run", "predictions"):
        yield None, keep
    elif (systems := data.pop("system", None)) is None or not (inferences.several_systems or systems.dictionary[1:]):
        yield entry.system or (stem(entry.name or entry.source) if as_file(entry.source) else entry.kind), keep
    elif len(systems.dictionary) > limits.MAX_SYSTEMS:
        raise InputError(
            f"{parsed.label}: its system column holds more than {limits.MAX_SYSTEMS:,} names, the limit. "
            "If they are not systems, leave the column out with " + how_to_name("system", "") + "."
        )
    else:
        codes = systems.indices.fill_null(-1).to_numpy()
        for code in pc.unique(systems.indices.drop_null()).tolist():
            yield systems.dictionary[code].as_py(), keep & (codes == code)


def _select(data: dict[str, pa.Array], rows: np.ndarray) -> pa.Table:
    if not rows.all():
        data = {role: column.filter(rows) for role, column in data.items()}
        data |= {role: compact(column) for role, column in data.items() if pa.types.is_dictionary(column.type)}
    return pa.table(data)


def _value_findings(
    parsed: ParsedTable, entry: Entry, columns: dict[str, str], data: dict, inferences: Inferences, keep: np.ndarray
) -> Iterator[Finding]:
    for header in columns.values():
        if inferences.formats.get(header) == "serial" and not inferences.later_chunk:
            summary = f"column {quote(header)} looks like a spreadsheet's day numbers"
            action = "They were read as dates, not as epoch seconds."
            effect = "If they are seconds, measures of time are 86,400 times too long."
            yield Finding("assumed-dates", "info", summary, action=action, effect=effect)
    if "event" in data:
        yield from unknown_events(parsed, data["event"])
    if not keep.all():
        action, effect = "They were left out.", "They count towards no score, and a list closes up over them."
        yield parsed.finding("missing-values", "warning", "some rows have a blank id", ~keep, action, effect)


def _blank_order(parsed: ParsedTable, data: dict[str, pa.Array], rows: np.ndarray) -> Iterator[Finding]:
    for role, summary in BLANK_ORDER.items():
        floating = role in data and pa.types.is_floating(data[role].type)
        if floating and (blank := np.isnan(data[role].to_numpy()) & rows).any():
            action = f"They were kept, and go last in a list that is ordered by {role}."
            effect = "A relevant item among them earns less, or falls past the cut-off."
            yield parsed.finding("missing-values", "warning", summary, blank, action, effect)
