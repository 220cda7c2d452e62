"""Give each role its column, by name or else by position, and report what had to be assumed."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.arrays import SAMPLE, as_text, is_nested, matches
from metrics.inputs.columns.attributes import MOVIELENS_GENRES
from metrics.inputs.columns.headers import LISTS, NAMES, OUTCOME_WORDS, best_matches, by_words, is_known, normalized
from metrics.inputs.columns.numerals import read_numbers, sample_numbers
from metrics.inputs.columns.roles import NUMBER_ROLES, how_to_name, match_names, missing_roles
from metrics.inputs.columns.times import is_time
from metrics.inputs.columns.unused import (
    find_outcomes,
    find_value,
    overlooked_numbers,
    overlooked_outcomes,
    stray_propensity,
)
from metrics.inputs.parsed_table import UNNAMED, Inferences, ParsedTable
from metrics.inputs.refusals import BadCell, listing, quote
from metrics.inputs.table import Entry
from metrics.kinds import CATALOGS, LISTED, ROLES, SYSTEM_KINDS, TABLES

SAMPLED_USERS = 50
SIMILAR_ITEM = r"(similar|sim|related|neighbou?r|rec|recommended|candidate)(item|product|movie|article)?(id)?"
POSITION = (frozenset({"position", "pos"}),)
INDEX = (UNNAMED, "Unnamed: 0")
# Names that are too vague to go by, unless no other column has the role.
LAST_RESORT = {"user": (frozenset({"id"}),), "item": (LISTS[0], frozenset({"pid"}))}


def assign_roles(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> tuple[dict[str, str], list[Finding]]:
    """Role -> header, and the findings about it."""
    if inferences.columns is None:
        inferences.columns = _infer(parsed, entry)
    columns = match_names(entry, parsed.label, parsed.headers, {**inferences.columns, **parsed.fixed})
    if missing := missing_roles(entry.kind, columns):
        raise InputError(
            f"{parsed.label}: found no {' or '.join(missing)} column, which the {entry.kind} table needs. "
            f"Its columns are {listing(parsed.headers)}. Add it, or name it with " + how_to_name(missing[0]) + "."
        )
    if inferences.later_chunk or (entry.kind == "blocked" and len(parsed.headers) == 1):
        return columns, []
    # Under a header, only a score or label that was found by its words or values, and an unnamed id, are assumed.
    assumed = {role: header for role, header in columns.items() if role not in entry.columns}
    if parsed.headed:
        inferred = assumed.items() & inferences.columns.items()
        assumed = {role: header for role, header in sorted(inferred) if role in NUMBER_ROLES or not is_known(header)}
        assumed = {role: header for role, header in assumed.items() if role not in OUTCOME_WORDS}  # the words say it
    findings = [_assumption(parsed, assumed)] if assumed else []
    if parsed.headed and not parsed.fixed:
        findings += (overlooked_outcomes if entry.kind == "events" else overlooked_numbers)(parsed, entry, columns)
    return columns, [*findings, *stray_propensity(parsed, entry)]


def _infer(parsed: ParsedTable, entry: Entry) -> dict[str, str]:
    """The columns that no listed name points to."""
    if not parsed.headed:
        return {} if parsed.fixed else by_position(parsed, entry)
    columns = match_names(entry, parsed.label, parsed.headers, parsed.fixed)
    inferred = _seed_and_similar(parsed, entry, columns)
    for role in ("user", "item"):
        if role in ROLES[entry.kind] and role not in (*columns, *inferred, *entry.columns):
            free = [header for header in parsed.table.column_names if header not in (columns | inferred).values()]
            inferred |= {role: found[0]} if len(found := _id_columns(parsed, entry, role, free)) == 1 else {}
    inferred |= (find_outcomes if entry.kind == "events" else find_value)(parsed, entry, columns | inferred)
    return inferred | _position_as_step(parsed, entry, columns | inferred)


def _position_as_step(parsed: ParsedTable, entry: Entry, columns: dict[str, str]) -> dict[str, str]:
    """A run's `position` is a place in the user's sequence, and not in a list, if it holds for whole lists."""
    found = best_matches(list(parsed.table.column_names), POSITION)
    if entry.kind != "run" or len(found) != 1 or "user" not in columns or "step" in (*columns, *entry.columns):
        return {}
    if found[0] in entry.columns.values() or not {columns.get("rank"), columns.get("score")} - {None, found[0]}:
        return {}
    owners = [columns[role] for role in ("user", "request", "system", "seed", "fold", "snapshot") if role in columns]
    top = pa.table({header: as_text(parsed.table[header][:SAMPLE]) for header in (*owners, *found)})
    lists = len(top.group_by(top.column_names).aggregate([]))
    return {"step": found[0]} if parsed.layout.endswith(("lists", "wide")) or 2 * lists <= len(top) else {}


def _seed_and_similar(parsed: ParsedTable, entry: Entry, columns: dict[str, str]) -> dict[str, str]:
    """The user and item of a table such as `item_id,similar_item_id`, where the seed item stands for the user."""
    if entry.kind not in LISTED or parsed.fixed or {"user", "item"} & {*entry.columns} or "user" in columns:
        return {}
    others = [header for header in parsed.headers if header != columns.get("item")]
    similar = [header for header in others if re.fullmatch(SIMILAR_ITEM, normalized(header))]
    return {"user": columns["item"], "item": similar[0]} if "item" in columns and len(similar) == 1 else {}


def _id_columns(parsed: ParsedTable, entry: Entry, role: str, free: list[str]) -> list[str]:
    """The columns that could hold the ids, where none has one of their usual names."""
    if entry.kind not in CATALOGS and not (role == "user" and parsed.fixed):
        titles = NAMES["title"][:2] if entry.kind in SYSTEM_KINDS else ()
        return by_words(free, role) or (best_matches(free, (*LAST_RESORT[role], *titles)) if role == "item" else [])
    # With one row for each id, the index or the only other column is likely to hold it.
    named = by_words(free, role) or best_matches(free, LAST_RESORT[role])
    index = [header for header in free if header in INDEX]
    return named or index or ([] if entry.kind in ("items", "users") else free)


def _assumption(parsed: ParsedTable, assumed: dict[str, str]) -> Finding:
    standard = parsed.layout.startswith(("TREC", "MatrixMarket", "MIND")) or parsed.layout == "MovieLens"
    taken = ", ".join(f"{role} = {quote(header) if parsed.headed else header}" for role, header in assumed.items())
    if parsed.layout.endswith(("wide", "lists")) and not parsed.headed:
        taken = "user = 1, and the rest as that user's items in order"
    return Finding(
        "assumed-columns",
        "info" if standard else "warning",
        f"no column has a usual name for the {' or '.join(assumed)}" if parsed.headed else "the file has no header",
        action=f"Its columns were taken as {taken}.",
        effect="If that is wrong, so are the scores: set them with " + how_to_name("ROLE") + ".",
        examples=parsed.examples(np.ones(min(parsed.table.num_rows, 3), bool)),
    )


def by_position(parsed: ParsedTable, entry: Entry) -> dict[str, str]:
    """Role -> header. The order is that of the kind's roles, unless the values show another."""
    kind, table = entry.kind, numbered_columns(parsed)
    columns = dict(zip(ROLES[kind][: TABLES[kind].positional], table.column_names, strict=False))
    ids, width = dict(islice(columns.items(), 2)), table.num_columns
    fourth = width > 3 and sample_numbers(table["4"]) is not None and not is_time(table["4"])
    if kind == "run" and width > 2 and not any(map(is_nested, table.columns[:3])):
        third = _rank_or_score(table, "3")
        if third == "rank":
            return ids | {"rank": "3"} | ({"score": "4"} if fourth else {})
        if fourth and _rank_or_score(table, "4") == "rank":
            return columns | {"rank": "4"}
        if third is None and not entry.columns.keys() & {"rank", "score"}:
            problem = f"{parsed.label}: has no header, and column 3 could hold ranks (lowest first) or scores."
            raise InputError(f"{problem} Choose " + how_to_name("rank", "3") + " or " + how_to_name("score", "3") + ".")
    elif "rating" in columns and width == 3 and is_time(table["3"]):
        return ids | {"time": "3"}
    elif kind == "predictions" and fourth:
        return ids | {"rating": "3", "prediction": "4"}  # Surprise's order
    elif kind == "items" and width == 5 + len(MOVIELENS_GENRES):
        return ids  # u.item keeps its categories in one-hot columns
    elif kind == "items" and width == 2 and (is_nested(table["2"]) or matches(as_text(table["2"]), r"\|").any()):
        return {"item": "1", "categories": "2"}
    return columns


def numbered_columns(parsed: ParsedTable) -> pa.Table:
    """The columns that have no header. Of a table in `key=value` folders, only the first folder's rows are given."""
    table = parsed.table
    for key in [header for header in table.column_names if not header.isdigit()]:
        table = (table.filter(pc.equal(table[key], table[key][0])) if len(table) else table).drop_columns(key)
    return table


def _rank_or_score(table: pa.Table, header: str) -> str | None:
    """What a run's column holds, judging by some users' whole lists. None means that it could be either."""
    if (values := sample_numbers(table[header])) is None or (values % 1).any() or values.min() < 0:
        return "score"
    users = table.column(0)
    rows = table.filter(pc.is_in(users, pc.unique(users.slice(0, SAMPLE))[:SAMPLED_USERS])).slice(0, 100 * SAMPLE)
    by_user: dict[Any, list[float]] = {}
    with suppress(BadCell):
        for user, value in zip(rows.column(0).to_pylist(), read_numbers(rows[header], ",")[0], strict=True):
            by_user.setdefault(user, []).extend([] if np.isnan(value) else [value])
    lists = [np.array(values) for values in by_user.values() if len(values) > 1]
    steps = np.concatenate([[], *map(np.diff, lists)])
    if (steps <= 0).all():  # lists are written best first
        return "score"
    rising, distinct = (steps >= 0).all(), all(len(set(values)) == len(values) for values in lists)
    tops = np.array([values.min() <= 1 for values in lists])
    small = max(map(max, lists)) <= 3 * max(map(len, lists))
    if tops.mean() >= 0.5 and (distinct and (rising or small)):
        return "rank"
    return None if (rising and len(steps) > 1) or (distinct and small and tops.any()) else "score"
