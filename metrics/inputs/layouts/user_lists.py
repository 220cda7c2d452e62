"""From one row for each user, be it nested, wide or a list in a cell, to one row for each listed item."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.inputs.arrays import BadCell, Column, as_text, contiguous, first_true, is_list, is_text, matches, to_mask
from metrics.inputs.columns.headers import ITEM, LISTS, best_matches, normalized, numbered_series
from metrics.inputs.columns.roles import NUMBER_ROLES, ROLES, candidates, find_header, how_to_name
from metrics.inputs.columns.times import is_time
from metrics.inputs.layouts.cell_lists import BRACKETED, split_cells
from metrics.inputs.parsed_table import Inferences, ParsedTable, distinct_headers
from metrics.inputs.table import Entry

SAMPLE = 1000
LISTED = ("run", "predictions", "truth", "history", "known")
WIDE = "(?:rec|reco|recommendation|recommended|recommendeditem|item|itemid|top|rank|pos|position|pred|prediction|r|i)"
SEVERAL_IDS = r"^[^\s,;|]*[0-9][^\s,;|]*([\s,;|]+[^\s,;|]*[0-9][^\s,;|]*)+$"
VALUES = frozenset({"rating", "score"})  # in a run with no item column, these may hold its lists
FRACTION = r"^-?[0-9]*[.,][0-9]*[1-9]"


def expand_lists(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> tuple[ParsedTable, Entry]:
    """The table with one item a row. The entry loses a choice of item column that is now used up."""
    if entry.kind not in ("items", "users"):
        parsed = _open_records(parsed)
    if entry.kind not in LISTED or parsed.fixed:
        return parsed, entry
    chosen = find_header(entry.columns["item"], parsed.headers) if entry.columns.get("item") else None
    taken = {find_header(name, parsed.headers) for role, name in entry.columns.items() if name and role != "item"}
    free = [header for header in parsed.table.column_names if header not in taken]
    if header := _list_column(parsed, entry, free, chosen, inferences):
        entry = replace(
            entry, columns={role: name for role, name in entry.columns.items() if role != "item" or not chosen}
        )
        return _unnest(parsed, header, entry), entry
    if not chosen and (headers := _wide_columns(parsed, entry, free, inferences)):
        return _unpivot(parsed, headers, entry), entry
    return parsed, entry


def _open_records(parsed: ParsedTable) -> ParsedTable:
    """Give each field of a struct column a column of its own."""
    while any(pa.types.is_struct(kind) for kind in parsed.table.schema.types):
        names, columns = [], []
        for header, column in zip(parsed.table.column_names, parsed.table.columns, strict=True):
            if not pa.types.is_struct(column.type):
                names.append(header)
                columns.append(column)
                continue
            names += [f"{header} id" if field.name == "id" else field.name for field in column.type]
            columns += column.flatten()
        headers = distinct_headers(names)
        parsed = replace(parsed, table=pa.table(columns, names=headers), headers=headers)
    return parsed


def _is_nested(column: Column) -> bool:
    return is_list(column.type) or pa.types.is_map(column.type)


def _sample(column: Column) -> pa.Array:
    return as_text(column.slice(0, SAMPLE)).drop_null()


def _bracketed(column: Column) -> bool:
    if not is_text(column.type):
        return False
    sample = _sample(column)
    # One token in braces or parentheses is more likely a GUID than a list.
    return bool(len(sample) and matches(sample, BRACKETED).mean() > 0.5 and matches(sample, r"[\s,:]|^\[").any())


def _list_column(
    parsed: ParsedTable, entry: Entry, free: list[str], chosen: str | None, inferences: Inferences
) -> str | None:
    """The column whose cells are lists of items, if there is one."""
    table = parsed.table
    singular = best_matches(free, ITEM)
    if chosen:
        options = [chosen] if chosen in free else []
    elif not parsed.headed:
        options = free[-1:] if table.num_columns == 2 else []
    else:
        options = singular or best_matches(free, LISTS)
        options = options or [header for header in free if _is_nested(table[header]) or _bracketed(table[header])]
        if not options and entry.kind == "run":
            options = best_matches(free, (VALUES,))
    if len(options) != 1:
        return None
    header, column = options[0], table[options[0]]
    if _is_nested(column):
        return header
    if header not in inferences.cell_lists and is_text(column.type):
        plural = normalized(header) in LISTS[0] or (not singular and normalized(header) in LISTS[1] | VALUES)
        if plural:
            marks = r"[\s;|]|[^0-9],|,.*[^0-9]" if parsed.decimal == "," else r"[\s,;|]"
            listed = bool(matches(as_text(column), marks).any())
        else:
            listed = _mostly_lists(parsed, entry, free, column)
        listed = listed or _bracketed(column)
        inferences.undecided = plural and not listed
        if not inferences.undecided:
            inferences.cell_lists[header] = listed
    return header if inferences.cell_lists.get(header) else None


def _mostly_lists(parsed: ParsedTable, entry: Entry, free: list[str], column: Column) -> bool:
    """Whether a column that is not named as lists holds them. An id may hold spaces, so this asks for more."""
    sample = _sample(column)
    several = matches(sample, SEVERAL_IDS) & ~matches(sample, r"^-?[0-9]+,[0-9]+$")
    listed = len(several) > 1 and several.mean() > 0.5
    if entry.kind == "run" and len(sample):  # a run of one item for each user is rare, unlike such a truth
        marked = matches(sample, r"\S\|\S" if parsed.headed else r"\S[\s|]\S")
        listed = listed or marked.mean() > 0.5 or matches(sample, r"^[0-9]+([ ;|]+[0-9]+)+$").any()
    users = parsed.table[(candidates(entry.kind, "user", free) or free)[0]].slice(0, SAMPLE)
    return bool(listed and not _is_nested(users) and _all_distinct(users))


def _all_distinct(column: Column) -> bool:
    return len(pc.unique(as_text(column))) == len(column)


def _wide_columns(parsed: ParsedTable, entry: Entry, free: list[str], inferences: Inferences) -> list[str]:
    """The columns that hold a list's first item, its second, and so on."""
    if entry.kind == "predictions":
        return []
    if parsed.headed:
        if best_matches(free, ITEM):
            return []
        return numbered_series(free, WIDE) or (numbered_series(free, "") if entry.kind == "run" else [])
    if "*" not in inferences.cell_lists:
        table = parsed.table.slice(0, SAMPLE)
        wide = table.num_columns > 4 and not any(map(_is_nested, table.columns)) and _all_distinct(table.column(0))
        wide = wide and (is_time(table.column(1)) or not any(map(is_time, table.columns[2:])))
        inferences.cell_lists["*"] = wide and not any(
            matches(_sample(column), FRACTION).any() for column in table.columns
        )
    return free[1:] if inferences.cell_lists["*"] and "1" in free else free if inferences.cell_lists["*"] else []


def _interleave(parsed: ParsedTable, headers: list[str]) -> pa.Array:
    """Columns side by side as one list column."""
    columns = [contiguous(parsed.table[header]) for header in headers]
    if len({column.type for column in columns}) > 1 or pa.types.is_dictionary(columns[0].type):
        columns = [_id_text(column) for column in columns]
    rows, width = parsed.table.num_rows, len(headers)
    order = (np.arange(rows)[:, None] + np.arange(width) * rows).ravel()
    return pa.FixedSizeListArray.from_arrays(pa.concat_arrays(columns).take(order), width)


def _id_text(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):  # Python's spelling keeps the ".0" by which a rounded id is caught
        return pa.array([None if x is None or x != x else repr(x) for x in column.to_pylist()], pa.string())
    return column.cast(pa.string())


def _unpivot(parsed: ParsedTable, headers: list[str], entry: Entry) -> ParsedTable:
    if any(matches(_sample(parsed.table[header]), FRACTION).any() for header in headers[:20]):
        raise InputError(
            f"{parsed.label}: its numbered columns hold scores, not item ids. Write one row for each user and item, "
            f"or name the columns with {how_to_name('item')}."
        )
    scores = numbered_series(
        [header for header in parsed.table.column_names if header not in headers], "score|scores|s"
    )
    table = parsed.table.drop_columns(headers + scores)
    columns = [*table.columns, _interleave(parsed, headers)]
    names = [*table.column_names, "item"]
    if len(scores) == len(headers):
        columns.append(_interleave(parsed, scores))
        names.append("score")
    titles = distinct_headers(names)
    wide = replace(parsed, table=pa.table(columns, names=titles), layout=f"{parsed.layout}, wide")
    return _unnest(wide, titles[table.num_columns], entry)


def _as_lists(parsed: ParsedTable, header: str) -> pa.Array:
    column = parsed.table[header]
    try:
        lists = contiguous(column) if _is_nested(column) else split_cells(column)
    except BadCell as bad:
        raise parsed.refusal(header, bad) from None
    if pa.types.is_map(lists.type):
        pairs = pa.StructArray.from_arrays([lists.keys, lists.items], ["item", "mapped score"])
        return pa.ListArray.from_arrays(lists.offsets, pairs)
    return lists if is_list(lists.type) else pa.nulls(len(lists), pa.list_(pa.string()))


def _lengths(lists: pa.Array) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def _fields(
    parsed: ParsedTable, header: str, values: pa.Array, origin: np.ndarray
) -> tuple[dict[str, pa.Array], str | None]:
    """The columns that the lists' entries make, and which is the item if that is plain."""
    if pa.types.is_struct(values.type):
        fields = dict(zip(distinct_headers(field.name for field in values.type), values.flatten(), strict=True))
        if set(fields) == {"_1", "_2"}:  # Spark's tuples
            fields = {"item": fields["_1"], "score": fields["_2"]}
        found = best_matches(list(fields), (*ITEM, frozenset({"id"})))
        return fields, found[0] if len(found) == 1 else None
    if is_list(values.type):
        if (odd := _lengths(values) != 2).any():
            problem = "the list holds lists that are not (item, score) pairs. Write one row for each user and item."
            raise parsed.refusal(header, BadCell(int(origin[first_true(odd)]), problem))
        return {"item": pc.list_element(values, 0), "score": pc.list_element(values, 1)}, "item"
    return {header: values}, header


def _padding(items: pa.Array, origin: np.ndarray, lengths: np.ndarray) -> np.ndarray | None:
    """The blanks and -1s that end a list."""
    if pa.types.is_signed_integer(items.type) or pa.types.is_floating(items.type):
        filler = to_mask(pc.or_kleene(pc.equal(items, -1), items.is_null(nan_is_null=True)))
    elif pa.types.is_nested(items.type):
        return None
    else:
        filler = to_mask(pc.is_in(as_text(items), pa.array(["-1", "-1.", "-1.0", "-1,0", "nan", "NaN", None])))
    if not filler.any():
        return None
    real = np.cumsum(~filler)
    return filler & (real == real[np.cumsum(lengths)[origin] - 1])


def _unnest(parsed: ParsedTable, header: str, entry: Entry) -> ParsedTable:
    lists = _as_lists(parsed, header)
    lengths = _lengths(lists)
    origin = np.repeat(np.arange(len(lists), dtype=np.int32), lengths)
    fields, item = _fields(parsed, header, lists.flatten(), origin)
    ordered = "mapped score" not in fields
    if not ordered:
        fields["score"] = fields.pop("mapped score")
    others = [name for name in parsed.table.column_names if name != header]
    valued = {
        name for role in ROLES[entry.kind] if role in (*NUMBER_ROLES, "time") for name in _named(entry, role, others)
    }
    outer = {}
    for name in others:
        column = parsed.table[name]
        spaced = (
            is_text(column.type) and matches(_sample(column), r"^[-+0-9.eE]+([\s;|]+|, ?)[-+0-9.eE]+([\s,;|]|$)").any()
        )
        if name in valued and (_is_nested(column) or _bracketed(column) or (spaced and parsed.decimal != ",")):
            beside = _as_lists(parsed, name)
            if not _lengths(beside).any():
                continue
            if (uneven := _lengths(beside) != lengths).any():
                raise parsed.refusal(
                    name, BadCell(first_true(uneven), "the list is not as long as the items. Even them out.")
                )
            fields.setdefault(name, beside.flatten())
        elif not _is_nested(column) and name not in fields:
            column = contiguous(column)
            coded = is_text(column.type) and not pa.types.is_dictionary(column.type)  # each value is about to repeat
            outer[name] = (column.dictionary_encode() if coded else column).take(origin)
    fixed = {"item": item} if item else {}
    if entry.kind == "run" and ordered and not candidates("run", "rank", [name for name in fields if name != item]):
        fixed["rank"] = "rank" if "rank" not in fields else "list rank"
        fields[fixed["rank"]] = pa.array(np.arange(1, len(origin) + 1) - (np.cumsum(lengths) - lengths)[origin])
    table = pa.table(outer | fields)
    if item and (padding := _padding(fields[item], origin, lengths)) is not None:
        table, origin = table.filter(~padding), origin[~padding]
    if not parsed.headed:
        fixed |= {role: name for role, name in (("user", "1"), ("score", "score")) if name in table.column_names}
    layout = parsed.layout if parsed.layout.endswith(("wide", "Personalize")) else f"{parsed.layout}, lists"
    return parsed.with_rows(table, origin, headers=tuple(table.column_names), fixed=fixed, layout=layout)


def _named(entry: Entry, role: str, headers: list[str]) -> list[str | None]:
    if entry.columns.get(role):
        return [find_header(entry.columns[role], headers)]
    return [*candidates(entry.kind, role, headers)]
