"""Settle each role's column, and say so where that took an assumption."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa

from metrics.findings import Finding
from metrics.inputs.arrays import BadCell, Column, as_text, matches
from metrics.inputs.columns.attributes import MOVIELENS_GENRES
from metrics.inputs.columns.headers import LISTS, best_matches, is_known
from metrics.inputs.columns.numerals import read_numbers
from metrics.inputs.columns.roles import REQUIRED, assign, how_to_name, require
from metrics.inputs.columns.times import is_time
from metrics.inputs.parsed_table import UNNAMED, Inferences, ParsedTable, listing, quote
from metrics.inputs.table import Entry, Kind

SAMPLE = 1000
ORDER: dict[Kind, tuple[str, ...]] = {
    "run": ("user", "item", "score"),
    "predictions": ("user", "item", "prediction"),
    "truth": ("user", "item", "rating", "time"),
    "history": ("user", "item", "rating", "time"),
    "known": ("user", "item", "rating", "time"),
    "items": ("item", "title", "categories"),
    "users": ("user",),
    "events": ("user", "item", "time", "event", "system", "session", "position", "value"),
    "blocked": ("item",),
    "interleaving": ("user", "impression", "item", "team", "clicked"),
}


def assign_roles(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> tuple[ParsedTable, dict[str, str]]:
    """Role -> header, and the cells with any finding about it."""
    assumed: dict[str, str] = {}
    if not parsed.headed and not parsed.fixed:
        if inferences.columns is None:
            inferences.columns = _by_position(parsed, entry.kind)
        assumed = inferences.columns
    columns = assign(entry, parsed.label, parsed.headers, {**assumed, **parsed.fixed}, guess=parsed.headed)
    if not parsed.headed:
        assumed = {role: header for role, header in columns.items() if role not in entry.columns}
    else:
        free = [header for header in parsed.table.column_names if header not in columns.values()]
        if "item" not in columns and "item" not in entry.columns and len(plural := best_matches(free, LISTS[:1])) == 1:
            columns["item"] = plural[0]  # lists of one
        key = REQUIRED[entry.kind][0]
        if key not in columns and key not in entry.columns:
            # One row for each id is the only shape in which an index is likely to be the id.
            indexed = entry.kind in ("items", "users") or bool(parsed.fixed)
            lone = entry.kind == "blocked" and len(parsed.headers) == 1
            if lone:
                columns = {key: parsed.headers[0]}
            elif indexed and (found := [header for header in free if header in (UNNAMED, "Unnamed: 0")]):
                assumed = {key: found[0]}
            elif parsed.fixed and (found := best_matches(free, (frozenset({"id"}),))):
                columns[key] = found[0]
            elif parsed.fixed and len(free) == 1:  # the only column beside the lists
                assumed = {key: free[0]}
            columns |= assumed
    require(entry.kind, parsed.label, parsed.headers, columns)
    findings = []
    if assumed and not (entry.kind == "blocked" and len(parsed.headers) == 1):
        findings.append(_assumption(parsed, assumed))
    elif parsed.headed and not parsed.fixed:
        findings += _overlooked(parsed, entry, columns)
    return parsed if inferences.repeat else replace(parsed, findings=(*parsed.findings, *findings)), columns


def _numbers(column: Column) -> np.ndarray | None:
    """The first values of a column, if they are numbers."""
    try:
        values = read_numbers(column.slice(0, SAMPLE), ",")[0]
    except (BadCell, pa.ArrowException):
        return None
    values = values[~np.isnan(values)]
    return values if len(values) else None


def _is_rank(parsed: ParsedTable, header: str) -> bool:
    """Whether each user's values count up in file order, as ranks do and scores do not."""
    values = _numbers(parsed.table[header])
    if values is None or len(values) != min(parsed.table.num_rows, SAMPLE) or values[0] not in (0, 1):
        return False
    following: dict[str, float] = {}
    for user, value in zip(as_text(parsed.table.column(0).slice(0, SAMPLE)).to_pylist(), values, strict=True):
        if value != following.get(user, values[0]):
            return False
        following[user] = value + 1
    return len(values) >= len(following) + 2


def _by_position(parsed: ParsedTable, kind: Kind) -> dict[str, str]:
    columns = dict(zip(ORDER[kind], parsed.headers, strict=False))
    width, table = len(parsed.headers), parsed.table
    if any(map(pa.types.is_nested, table.schema.types)):
        return columns
    if kind == "run" and width >= 3:
        if _is_rank(parsed, "3"):
            scored = width > 3 and _numbers(table["4"]) is not None and not is_time(table["4"])
            return {"user": "1", "item": "2", "rank": "3"} | ({"score": "4"} if scored else {})
        if width > 3 and _is_rank(parsed, "4"):
            columns["rank"] = "4"
    elif "rating" in columns and width == 3 and is_time(table["3"]):
        return {"user": "1", "item": "2", "time": "3"}
    elif kind == "predictions" and width > 3 and _numbers(table["4"]) is not None and not is_time(table["4"]):
        return {"user": "1", "item": "2", "rating": "3", "prediction": "4"}  # Surprise's order
    elif kind == "items" and width == 5 + len(MOVIELENS_GENRES):
        del columns["categories"]  # u.item keeps them in one-hot columns
    elif kind == "items" and width == 2 and matches(as_text(table["2"]), r"\|").any():
        return {"item": "1", "categories": "2"}
    return columns


def _assumption(parsed: ParsedTable, assumed: dict[str, str]) -> Finding:
    trec = parsed.layout.startswith("TREC")
    taken = ", ".join(f"{role} = {quote(header) if parsed.headed else header}" for role, header in assumed.items())
    if parsed.layout.endswith("wide") and not parsed.headed:
        taken = "user = 1, and the rest as that user's items in order"
    return Finding(
        "assumed-columns",
        "info" if trec or parsed.layout == "MovieLens" else "warning",
        "no column is named as the ids" if parsed.headed else "the file has no header",
        action=f"Its columns were taken {'in the order of TREC' if trec else 'by position'}: {taken}.",
        effect=f"If that is wrong, so are the scores: set them with {how_to_name('ROLE')}.",
        examples=parsed.examples(np.arange(min(parsed.table.num_rows, 3)) >= 0),
    )


def _overlooked(parsed: ParsedTable, entry: Entry, columns: dict[str, str]) -> list[Finding]:
    """Numbers under an unknown name, in a table that has no score or rating."""
    role = {"run": "score", "truth": "rating"}.get(entry.kind)
    if role is None or {role, "rank"} & {*columns, *entry.columns}:
        return []
    unknown = [
        header
        for header in parsed.table.column_names[:50]
        if header not in columns.values()
        and not (is_known(header) or header.lower().startswith((UNNAMED, "unnamed", "index")))
        and _numbers(parsed.table[header]) is not None
    ]
    if not unknown:
        return []
    return [
        Finding(
            "unused-columns",
            "warning" if role == "score" else "info",
            f"no column is named as a {role}, but there are numbers in {listing(unknown)}",
            action=f"They were not used; if they are the {role}s, say so with {how_to_name(role)}.",
            effect="Lists are taken in file order." if role == "score" else "Every row counts as relevant.",
        )
    ]
