"""Wide tables, which have a column for each place in a user's list."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.arrays import SAMPLE, Column, all_distinct, contiguous, is_nested, matches, sample_text
from metrics.inputs.columns.assignment import numbered_columns
from metrics.inputs.columns.headers import ITEM, best_matches, normalized, numbered_series
from metrics.inputs.columns.ids import id_text
from metrics.inputs.columns.roles import how_to_name
from metrics.inputs.columns.times import is_time
from metrics.inputs.parsed_table import Inferences, ParsedTable, distinct_headers
from metrics.inputs.table import Entry

WIDE_ITEMS = "(?:rec|reco|recommendation|recommended|(?:rec|recommended)?(?:item|movie|product)(?:id)?)"
WIDE = f"(?:{WIDE_ITEMS}|top|rank|pos|position|pred|prediction|r|i)"
WIDE_SCORES = "s|[a-z]*(?:scores?|prob|probability|confidence|similarity)|(?:pred|est)[a-z]*"


def gather_wide(
    parsed: ParsedTable, entry: Entry, free: list[str], inferences: Inferences
) -> tuple[ParsedTable, str] | None:
    """The table with its items, and any scores, gathered into list columns, and the items' header. None if not wide."""
    if parsed.headed:
        items = numbered_series(free, WIDE_ITEMS) or numbered_series(free, WIDE)
        items = items or (numbered_series(free, "") if entry.kind == "run" else [])
        others = [header for header in parsed.headers if header not in items]
        scores = numbered_series(others, WIDE_SCORES) or numbered_series(others, "ratings?")
        recommended = entry.kind == "run" and len(items) > 1 and normalized(items[0]).startswith(("rec", "top"))
        if not items or (best_matches(free, ITEM) and not recommended):  # beside those, one item is the held-out one
            return None
    else:
        if inferences.wide_step is None:
            inferences.wide_step = _columns_an_item(numbered_columns(parsed))
            if entry.kind == "run" and not inferences.wide_step and not set(entry.columns.values()) & {"3", "4"}:
                _refuse_short_lists(parsed.label, numbered_columns(parsed))
        if not (step := inferences.wide_step):
            return None
        rest = [header for header in free if header.isdigit()][int("1" in free) :]
        items, scores = rest[::step], rest[1::2] if step == 2 else []
    if any(_has_fractions(parsed.table[header]) for header in items[:20]):
        raise InputError(
            f"{parsed.label}: its numbered columns hold scores, not item ids. Write one row for each user and item, "
            "or name the columns with " + how_to_name("item") + "."
        )
    kept = parsed.table.drop_columns(items + scores)
    lists = [_side_by_side(parsed.table, headers) for headers in (items, scores) if len(headers) == len(items)]
    titles = distinct_headers([*kept.column_names, *("item", "score")[: len(lists)]])
    table = pa.table([*kept.columns, *lists], names=titles)
    return replace(parsed, table=table, layout=f"{parsed.layout}, wide"), titles[kept.num_columns]


def _has_fractions(column: Column) -> bool:
    return bool(matches(sample_text(column), r"^-?[0-9]*[.,][0-9]*[1-9]").any())


def _columns_an_item(table: pa.Table) -> int:
    """For a table with no header: 1 if it is wide, 2 if a score follows each item, and 0 if it is long."""
    users, *rest = table.slice(0, SAMPLE).columns
    if len(rest) < 2 or any(map(is_nested, rest)) or not all_distinct(users):
        return 0
    if all(matches(sample_text(column), r"^[^:\s]+:[-0-9.e]+$").all() for column in rest):  # 31:0.9
        return 1
    if len(rest) < 4 or (any(map(is_time, rest[1:])) and not is_time(rest[0])):
        return 0
    fractions = list(map(_has_fractions, rest))
    paired = len(rest) % 2 == 0 and sum(fractions[1::2]) > 1 and not any(fractions[::2])
    return 2 if paired else int(not any(fractions))


def _refuse_short_lists(name: str, table: pa.Table) -> None:
    """Refuse a run with no header whose lines could be a user and two or three items, or one item and its numbers."""
    users, *rest = table.columns
    if len(rest) not in (2, 3) or any(map(is_nested, table.columns)) or len(rest[1][:SAMPLE].unique()) < 2:
        return
    if not any(map(_has_fractions, rest)) and all_distinct(users) and len(users.unique()) == len(users):
        raise InputError(
            f"{name}: has no header and one line for each user, so column 3 could hold items or scores. If they are "
            "items, add the header user,item_1,item_2 and so on. If not, use " + how_to_name("score", "3") + "."
        )


def _side_by_side(table: pa.Table, headers: list[str]) -> pa.Array:
    """Several columns as one column of lists."""
    columns = [contiguous(table[header]) for header in headers]
    if len({column.type for column in columns}) > 1 or pa.types.is_dictionary(columns[0].type):
        columns = list(map(id_text, columns))
    order = np.arange(len(table) * len(headers)).reshape(len(headers), -1).T.ravel()
    return pa.FixedSizeListArray.from_arrays(pa.concat_arrays(columns).take(order), len(headers))
