"""Which column plays which role."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from metrics.errors import InputError
from metrics.inputs.columns.headers import NAMES, SPECIAL, best_matches, normalized
from metrics.inputs.parsed_table import listing, quote
from metrics.inputs.table import Entry, Kind

ROLES: dict[Kind, tuple[str, ...]] = {
    "run": ("user", "item", "score", "rank", "snapshot", "system"),
    "predictions": ("user", "item", "prediction", "rating", "system"),
    "truth": ("user", "item", "rating", "time"),
    "history": ("user", "item", "rating", "time"),
    "known": ("user", "item", "rating", "time"),
    "items": ("item", "title", "categories", "blocked", "embedding"),
    "users": ("user", "changed_at"),
    "events": ("user", "item", "time", "event", "system", "session", "position", "value"),
    "blocked": ("item", "blocked"),
    "interleaving": ("user", "impression", "item", "team", "clicked"),
}
REQUIRED: dict[Kind, tuple[str, ...]] = {
    "run": ("user", "item"),
    "predictions": ("user", "item", "prediction"),
    "truth": ("user", "item"),
    "history": ("user", "item"),
    "known": ("user", "item"),
    "items": ("item",),
    "users": ("user",),
    "events": ("user", "item", "time", "event", "system"),
    "blocked": ("item",),
    "interleaving": ("user", "impression", "item", "team", "clicked"),
}
KINDS: tuple[Kind, ...] = tuple(ROLES)
CATALOGS: tuple[Kind, ...] = ("items", "users", "blocked")  # one row for each id
ID_ROLES = ("user", "item", "session", "impression")
NUMBER_ROLES = ("score", "prediction", "rating", "value", "rank", "position")
TIME_ROLES = ("time", "snapshot", "changed_at")


def how_to_name(role: str) -> str:
    """How to name a role's column."""
    return f"--column {role}=HEADER or the column picker"


def find_header(wanted: str, headers: Sequence[str]) -> str | None:
    """The header that a user means, who may have typed it in another case or spelling."""
    wanted = str(wanted)
    if wanted in headers:
        return wanted
    alike = [header for header in headers if normalized(header) == normalized(wanted)]
    return alike[0] if len(alike) == 1 else None


def named_by_user(entry: Entry, name: str, headers: Sequence[str]) -> dict[str, str]:
    """The user's own choices, checked. An empty header means that the role has no column."""
    chosen: dict[str, str] = {}
    for role, wanted in entry.columns.items():
        if role not in ROLES[entry.kind]:
            raise InputError(
                f"{name}: {quote(role)} is no role of {entry.kind}. Use one of {', '.join(ROLES[entry.kind])}."
            )
        header = "" if wanted in ("", None) else find_header(wanted, headers)
        if header is None:
            raise InputError(
                f"{name}: has no column {quote(wanted)} to use as the {role}. Its columns are {listing(headers)}. "
                f"Name one of them with {how_to_name(role)}."
            )
        if header and header in chosen.values():
            raise InputError(
                f"{name}: column {quote(header)} is given two roles. Name another with {how_to_name(role)}."
            )
        chosen[role] = header
    return chosen


def candidates(kind: Kind, role: str, headers: Sequence[str]) -> list[str]:
    """The headers with the best claim to a role."""
    return best_matches(list(headers), SPECIAL.get((kind, role), NAMES[role]))


def assign(entry: Entry, name: str, headers: Sequence[str], fixed: Mapping[str, str], guess: bool) -> dict[str, str]:
    """Role -> header: the user's choices, then the layout's, then (with `guess`) what the headers say."""
    chosen = named_by_user(entry, name, headers)
    for role, header in fixed.items():
        if role in ROLES[entry.kind] and header not in chosen.values():
            chosen.setdefault(role, header)
    for role in ROLES[entry.kind]:
        if role in chosen or not guess:
            continue
        found = candidates(entry.kind, role, [header for header in headers if header not in chosen.values()])
        if len(found) > 1 and role != "title":  # a title changes no score
            raise InputError(f"{name}: the {role} could be any of {listing(found)}. Choose with {how_to_name(role)}.")
        if found:
            chosen[role] = found[0]
    return {role: chosen[role] for role in ROLES[entry.kind] if chosen.get(role)}


def require(kind: Kind, name: str, headers: Sequence[str], columns: Mapping[str, str]) -> None:
    """Refuse a table that lacks a column it needs."""
    if missing := [role for role in REQUIRED[kind] if role not in columns]:
        raise InputError(
            f"{name}: found no {' or '.join(missing)} column, which the {kind} table needs. "
            f"Its columns are {listing(headers)}. Add it, or name it with {how_to_name(missing[0])}."
        )


def columns_to_parse(entry: Entry | None, headers: Sequence[str]) -> dict[str, str] | None:
    """Header -> role when the headers alone settle what to load, else None: load everything."""
    if entry is None or entry.kind in CATALOGS:
        return None
    try:
        columns = assign(entry, "", headers, {}, guess=True)
        require(entry.kind, "", headers, columns)
    except InputError:
        return None
    if not columns.keys() & {*NUMBER_ROLES, "event", "team"}:
        return None  # the other columns are checked for an overlooked score or rating
    return {header: role for role, header in columns.items()}
