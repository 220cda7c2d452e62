"""Recognise a table with one row for each user, whose list is nested, wide or written in a cell."""

from __future__ import annotations

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import SAMPLE, Column, all_distinct, as_text, is_nested, is_text, matches, sample_text
from metrics.inputs.columns.assignment import POSITION, numbered_columns
from metrics.inputs.columns.headers import ITEM, LISTS, best_matches, is_known, normalized
from metrics.inputs.columns.numerals import sample_numbers
from metrics.inputs.columns.roles import candidates, find_header, undecided
from metrics.inputs.layouts.cell_lists import holds_titles, is_bracketed
from metrics.inputs.layouts.unnesting import unnest
from metrics.inputs.layouts.wide import gather_wide
from metrics.inputs.parsed_table import Inferences, ParsedTable, distinct_headers
from metrics.inputs.table import Entry
from metrics.kinds import LISTED, ROLES

SEVERAL_IDS = r"^[^\s,;|]*[0-9][^\s,;|]*([\s,;|]+[^\s,;|]*[0-9][^\s,;|]*)+$"
VALUES = frozenset({"rating", "score"})  # in a run with no item column, these may hold its lists
RECOMMENDED = r"rec(s|o|list|item|$)|top(k|n|item|[0-9])|pred|rank(ing|ed)|similar|related|neighbo"
NO_LIST = r"score|prob|rating|reason|history|emb|vector|feature"


def expand_lists(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> tuple[ParsedTable, Entry]:
    """The table with one item a row. The entry no longer names the column that held the lists."""
    if entry.kind not in ("items", "users"):
        parsed = _open_records(parsed)
    if entry.kind not in LISTED or parsed.fixed:
        return parsed, entry
    chosen = find_header(entry.columns["item"], parsed.headers) if entry.columns.get("item") else None
    taken = {find_header(name, parsed.headers) for role, name in entry.columns.items() if name and role != "item"}
    free = [header for header in parsed.table.column_names if header not in taken]
    if header := _list_column(parsed, entry, free, chosen, inferences):
        others = {role: name for role, name in entry.columns.items() if role != "item" or not chosen}
        return unnest(parsed, header, entry), replace(entry, columns=others)
    if not chosen and entry.kind != "predictions" and (wide := gather_wide(parsed, entry, free, inferences)):
        return unnest(*wide, entry), entry
    return parsed, entry


def _open_records(parsed: ParsedTable) -> ParsedTable:
    """Give each field of a struct column a column of its own, under the field's name. `user.id` stays as it is."""
    table = parsed.table
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    own = set(parsed.headers)
    headers = distinct_headers(h if h in own else re.findall(r"[^.]*(?:\.id)?$", h)[0] for h in table.column_names)
    return parsed if table is parsed.table else replace(parsed, table=table.rename_columns(headers), headers=headers)


def _list_column(
    parsed: ParsedTable, entry: Entry, free: list[str], chosen: str | None, inferences: Inferences
) -> str | None:
    """The column whose cells are lists of items, if there is one."""
    table = parsed.table
    singular = best_matches(free, ITEM)
    if chosen:
        options = [chosen] if chosen in free else []
    elif not parsed.headed:
        options = ["2"] if "2" in free and "3" not in parsed.headers else []
    else:
        options = _beside_one_item(parsed, entry, free, singular) or singular or best_matches(free, LISTS)
        options = options or [header for header in free if is_nested(table[header]) or is_bracketed(table[header])]
        if not options and entry.kind == "run":
            options = best_matches(free, (VALUES,))
    if len(options) != 1:
        return None
    header, column = options[0], table[options[0]]
    if is_nested(column):
        return header
    if header not in inferences.cell_lists and is_text(column.type):
        plural = normalized(header) in LISTS[0] or (not singular and normalized(header) in LISTS[1] | VALUES)
        if plural:
            marks = r"[\s;|]|[^0-9],|,.*[^0]" if parsed.decimal == "," else r"[\s,;|]"
            marks = rf"{SEVERAL_IDS}|\S\|\S" if _one_item_a_row(parsed, entry, free, header) else marks
            listed = bool(matches(as_text(column), marks).any())
            listed = listed or (normalized(header) in LISTS[1] and holds_titles(column))
        else:
            listed = _mostly_lists(parsed, entry, column) or (bool(singular) and header not in singular and not chosen)
        listed = listed or is_bracketed(column)
        inferences.undecided = plural and not listed
        if not inferences.undecided:
            inferences.cell_lists[header] = listed
    return header if inferences.cell_lists.get(header) else None


def _holds_lists(column: Column, named: bool = False) -> bool:
    """Whether a column plainly holds lists. If it is `named` as one, any separator will do."""
    if is_nested(column) or is_bracketed(column):
        return True
    marks = r"\S[\s;|]+\S|[^0-9],|,.*," if named and not holds_titles(column) else r"\S\|\S"
    return is_text(column.type) and bool(matches(sample_text(column), f"{SEVERAL_IDS}|{marks}").any())


def _beside_one_item(parsed: ParsedTable, entry: Entry, free: list[str], singular: list[str]) -> list[str]:
    """The recommendations of a run that also has a column of single items: the held-out ones, or the seeds."""
    if entry.kind != "run" or not singular or _holds_lists(parsed.table[singular[0]]):
        return []
    others = [header for header in free if header not in singular and not re.search(NO_LIST, normalized(header))]
    named = [header for header in others if re.match(RECOMMENDED, normalized(header))]
    if found := [header for header in named if _holds_lists(parsed.table[header], normalized(header) in LISTS[0])]:
        if len(found) > 1:
            raise undecided(parsed.label, "item", found)
        return found
    plural = [header for header in best_matches(others, LISTS[:1]) if _holds_lists(parsed.table[header], True)]
    vague = [header for header in others if not is_known(header)]
    vague = plural or [h for h in vague if is_nested(column := parsed.table[h]) or is_bracketed(column)]
    if vague and len(parsed.table) > 1 and _users_differ(parsed, entry):
        raise undecided(parsed.label, "item", [*singular, *vague])
    return []


def _users_differ(parsed: ParsedTable, entry: Entry) -> bool:
    """Whether each of the first rows is for another user, or for another of their requests."""
    table = (parsed.table if parsed.headed else numbered_columns(parsed)).slice(0, SAMPLE)
    user = (candidates(entry.kind, "user", table.column_names) or table.column_names)[0]
    roles = [role for role in ("request", "step") if role in ROLES[entry.kind]]
    named = [header for role in roles for header in candidates(entry.kind, role, table.column_names)]
    parts = [table[header] for header in (user, *named)]
    if not named or any(map(is_nested, parts)):
        return all_distinct(table[user])
    return all_distinct(pc.binary_join_element_wise(*map(as_text, parts), "\t"))


def _one_item_a_row(parsed: ParsedTable, entry: Entry, free: list[str], header: str) -> bool:
    """Whether users repeat, each time with a number of its own or with no other column to explain it."""
    others = [other for other in free if other != header]
    values = candidates("run", "score", others) + candidates("run", "rank", others)
    if best_matches(values, POSITION) and not holds_titles(column := parsed.table[header]):
        several = matches(sample_text(column), r"\S[\s,;|]+\S")
        if 2 * several.sum() > len(several):  # so the position is the list's place in a sequence
            return False
    valued = any(sample_numbers(parsed.table[other]) is not None for other in values)
    return (valued or parsed.table.num_columns == 2) and not _users_differ(parsed, entry)


def _mostly_lists(parsed: ParsedTable, entry: Entry, column: Column) -> bool:
    """Whether a column that is not named as lists holds them. An id may hold spaces, so most cells must agree."""
    sample = sample_text(column)
    several = matches(sample, SEVERAL_IDS) & ~matches(sample, r"^-?[0-9]+,[0-9]+$")
    listed = len(several) > 1 and several.mean() > 0.5
    if entry.kind == "run" and len(sample):  # a run of one item for each user is rare, unlike such a truth
        marked = matches(sample, r"\S\|\S" if parsed.headed else r"\S[\s|]\S")
        listed = listed or marked.mean() > 0.5 or matches(sample, r"^[0-9]+([ ;|]+[0-9]+)+$").any()
    stepped = entry.kind == "run" and 2 * several.sum() > len(several) and best_matches([*parsed.headers], POSITION)
    return bool(listed and (stepped or _users_differ(parsed, entry)))
