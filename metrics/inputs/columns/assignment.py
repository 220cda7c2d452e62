"""Give each role its column, and report what had to be assumed."""

from __future__ import annotations

import numpy as np

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.columns.headers import LISTS, best_matches, by_words, is_known
from metrics.inputs.columns.positions import by_position
from metrics.inputs.columns.roles import CATALOGS, LISTED, REQUIRED, how_to_name, match_names
from metrics.inputs.columns.unused import find_value, overlooked_numbers
from metrics.inputs.parsed_table import UNNAMED, Inferences, ParsedTable, listing, quote
from metrics.inputs.table import Entry

INDEX = (UNNAMED, "Unnamed: 0")
# Names that are too vague to go by, unless no other column has the role.
LAST_RESORT = {"user": (frozenset({"id"}),), "item": (LISTS[0], frozenset({"pid"}))}


def assign_roles(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> tuple[dict[str, str], list[Finding]]:
    """Role -> header, and the findings about it."""
    if inferences.columns is None:
        inferences.columns = _infer(parsed, entry)
    columns = match_names(entry, parsed.label, parsed.headers, {**inferences.columns, **parsed.fixed})
    if missing := [role for role in REQUIRED[entry.kind] if role not in columns]:
        raise InputError(
            f"{parsed.label}: found no {' or '.join(missing)} column, which the {entry.kind} table needs. "
            f"Its columns are {listing(parsed.headers)}. Add it, or name it with " + how_to_name(missing[0]) + "."
        )
    if inferences.later_chunk or (entry.kind == "blocked" and len(parsed.headers) == 1):
        return columns, []
    assumed = {
        role: header
        for role, header in columns.items()
        if role not in entry.columns and not (parsed.headed and (is_known(header) or role not in inferences.columns))
    }
    findings = [_assumption(parsed, assumed)] if assumed else []
    if parsed.headed and not parsed.fixed:
        findings += overlooked_numbers(parsed, entry, columns)
    return columns, findings


def _infer(parsed: ParsedTable, entry: Entry) -> dict[str, str]:
    """The columns that no listed name points to."""
    if not parsed.headed:
        return {} if parsed.fixed else by_position(parsed, entry)
    columns = match_names(entry, parsed.label, parsed.headers, parsed.fixed)
    inferred: dict[str, str] = {}
    for role in ("user", "item"):
        if role in REQUIRED[entry.kind] and role not in (*columns, *entry.columns):
            free = [header for header in parsed.table.column_names if header not in (columns | inferred).values()]
            inferred |= {role: found[0]} if len(found := _id_columns(parsed, entry, role, free)) == 1 else {}
    return inferred | find_value(parsed, entry, columns | inferred)


def _id_columns(parsed: ParsedTable, entry: Entry, role: str, free: list[str]) -> list[str]:
    """The columns that could hold the ids, where none has one of their usual names."""
    if entry.kind not in CATALOGS and not (role == "user" and parsed.fixed):
        return by_words(free, role) or (best_matches(free, LAST_RESORT[role]) if role == "item" else [])
    # With one row for each id, the index or the only other column is likely to hold it.
    named = by_words(free, role) or best_matches(free, LAST_RESORT[role])
    return (
        named or [header for header in free if header in INDEX] or (free if entry.kind in (*LISTED, "blocked") else [])
    )


def _assumption(parsed: ParsedTable, assumed: dict[str, str]) -> Finding:
    standard = parsed.layout.startswith(("TREC", "MatrixMarket")) or parsed.layout == "MovieLens"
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
