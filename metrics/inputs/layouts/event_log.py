"""An A/B log in one form, a row for each event, whether it came so or with a row for each impression, user or day."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.inputs.arrays import contiguous, is_nested, to_mask
from metrics.inputs.columns.headers import by_words
from metrics.inputs.columns.ids import compact
from metrics.inputs.columns.roles import OUTCOME_ROLES, how_to_name
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import quote
from metrics.inputs.table import Table

Columns = dict[str, pa.Array]
PRESENT = "present"  # the event of a row that counts nothing, and only puts its user in an arm


def clean_log(parsed: ParsedTable, data: Columns) -> tuple[ParsedTable, Columns]:
    """Fill in blank arms, and leave out the rows that are sent twice or come before their user's first impression."""
    user = _codes(data["user"])
    data = data | {"system": _with_users_arms(data["system"], user)}
    parsed, again = _repeats(parsed, data)
    if (early := _before_first_impression(data, user) & ~again).any():
        summary, effect = "some events come before their user's first impression", "No arm can have caused them."
        parsed = parsed.noting(parsed.finding("early-events", "warning", summary, early, "They were left out.", effect))
    data.pop("event_id", None)
    if (out := again | early).any():
        kept = {role: column.filter(~out) for role, column in data.items()}
        data = {role: compact(c) if pa.types.is_dictionary(c.type) else c for role, c in kept.items()}
    return parsed.without(out), data


def _codes(column: pa.Array) -> np.ndarray:
    """A code from 0 up for each value, and -1 for a blank."""
    return column.dictionary_encode().indices.fill_null(-1).to_numpy()


def _with_users_arms(arms: pa.DictionaryArray, user: np.ndarray) -> pa.DictionaryArray:
    """The arms, with the user's own in place of a blank, if they have just one."""
    if not arms.null_count:
        return arms
    arm, size = _codes(arms), user.max() + 2
    named, lowest, highest = arm >= 0, np.full(size, len(arms)), np.full(size, -1)
    np.minimum.at(lowest, user[named], arm[named])
    np.maximum.at(highest, user[named], arm[named])
    arm = np.where(named, arm, np.where(lowest == highest, highest, -1)[user])
    return pa.DictionaryArray.from_arrays(pa.array(arm, pa.int32(), mask=arm < 0), arms.dictionary)


def _repeated(columns: list) -> np.ndarray:
    """Which rows equal an earlier one in all these columns."""
    keys = {str(at): contiguous(column) for at, column in enumerate(columns) if not is_nested(column)}
    rows = np.arange(len(columns[0]))
    again = np.ones(len(rows), bool)
    again[pa.table(keys | {"row": rows}).group_by(list(keys)).aggregate([("row", "min")])["row_min"]] = False
    return again


def _repeats(parsed: ParsedTable, data: Columns) -> tuple[ParsedTable, np.ndarray]:
    """Report repeated rows, and mark those to leave out. Only an event's id proves that a repeat is no new event."""
    if "event_id" in data:
        again = _repeated([data[role] for role in ("event_id", "user", "item", "event") if role in data])
        if (again := again & to_mask(data["event_id"].is_valid())).any():
            summary = "some rows repeat the id of an earlier event"
            parsed = parsed.noting(parsed.finding("duplicate-rows", "info", summary, again, "Each counts once.", ""))
        return parsed, again
    if (equal := _repeated(parsed.table.columns)).any():
        finding = parsed.finding(
            "duplicate-rows",
            "warning" if "time" in data else "info",
            "some rows of the events equal an earlier one",
            equal,
            "All count. Rows with one id count once: name its column with " + how_to_name("event_id") + ".",
            "If an event was logged twice, its clicks or revenue are too high.",
        )
        parsed = parsed.noting(finding)
    return parsed, np.zeros(len(equal), bool)


def _before_first_impression(data: Columns, user: np.ndarray) -> np.ndarray:
    if "time" not in data:
        return np.zeros(len(user), bool)
    time, first = data["time"].to_numpy(), np.full(user.max() + 2, np.nan)
    shown = _is(data["event"], "impression") if "event" in data else np.ones(len(user), bool)
    shown = shown & (_numbers(data, "impressions" if "impressions" in data else "count", len(user), 1) > 0)
    np.fmin.at(first, user[shown], time[shown])
    return time < first[user]


def _is(events: pa.Array, kind: str) -> np.ndarray:
    return to_mask(pc.equal(events.cast(pa.string()), kind))


def _numbers(data: Mapping[str, pa.Array], role: str, size: int, blank: float) -> np.ndarray:
    """A role's values, with `blank` where there are none."""
    values = data[role].to_numpy(zero_copy_only=False).astype(float) if role in data else np.full(size, np.nan)
    return np.where(np.isnan(values), blank, values)


def as_events(table: Table) -> Table:
    """The table with a row for each event or `count` of like events. A refund is no purchase, and is below 0."""
    data = {role: contiguous(table.data[role]) for role in table.data.column_names}
    rows, event, count = _event_rows(data) if "event" in data else _outcome_rows(table, data)
    data = {role: column.take(rows) for role, column in data.items() if role not in (*OUTCOME_ROLES, "count")}
    if "value" in data:
        value = data["value"].to_numpy()
        refund = _is(event, "refund") | (_is(event, "purchase") & (value < 0))
        event, data["value"] = pc.if_else(refund, "refund", event), pa.array(np.where(refund, -np.abs(value), value))
    data["event"] = pc.if_else(count > 0, event, PRESENT).dictionary_encode()
    return replace(table, data=pa.table(data | ({} if (count == 1).all() else {"count": count})))


def _event_rows(data: Columns) -> tuple[np.ndarray, pa.Array, np.ndarray]:
    """The rows of a log that names its events: the number, the event and the count of each."""
    size = len(event := data["event"].cast(pa.string()))
    shown = _is(event, "impression") & ("impressions" in data)
    return np.arange(size), event, np.where(shown, *(_numbers(data, r, size, 1) for r in ("impressions", "count")))


def _outcome_rows(table: Table, data: Columns) -> tuple[np.ndarray, pa.Array, np.ndarray]:
    """The same for a log with a column for each outcome, where one row gives up to three events."""
    size, header = len(table.data), table.columns.get("value", "")
    if "count" in data:
        raise InputError(
            f"{table.label}: {quote(table.columns['count'])} could count a row's impressions, or its copies. For "
            "impressions, use " + how_to_name("impressions", table.columns["count"]) + ". For copies, give columns "
            "impressions and clicks that hold the totals."
        )
    clicks, bought, value = (_numbers(data, role, size, 0) for role in ("clicked", "purchased", "value"))
    # With no count of impressions a row is one, unless its several clicks show that it is not.
    shown = (
        _numbers(data, "impressions", size, 0) if "impressions" in data else np.full(size, 1.0 * (clicks <= 1).all())
    )
    if "purchased" not in data or by_words([header], "value"):
        bought = np.maximum(bought, value > 0)  # beside a flag, a plain "value" may be the price of an unsold item
    counts = {"impression": shown, "click": clicks, "purchase": np.maximum(bought, value < 0)}
    rows = {kind: np.flatnonzero((own > 0) | (kind == "impression")) for kind, own in counts.items()}
    event = pa.array(list(rows)).take(np.repeat(np.arange(len(rows)), [len(own) for own in rows.values()]))
    return np.concatenate(list(rows.values())), event, np.concatenate([counts[k][own] for k, own in rows.items()])
