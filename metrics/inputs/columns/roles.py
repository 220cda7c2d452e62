"""Which column plays which role."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from metrics.errors import InputError
from metrics.inputs.columns.headers import (
    LABEL_NAMES,
    LISTS,
    LOG_NAMES,
    NAMES,
    SPECIAL,
    best_matches,
    divides,
    normalized,
)
from metrics.inputs.refusals import listing, quote
from metrics.inputs.table import Entry
from metrics.kinds import CATALOGS, REQUIRED, ROLES, VALUE_ROLE, Kind
from metrics.messages import Message, argument

UNUSED_TO_CHECK = 5  # columns of a large file, besides those whose names call for it
SMALL_FILE = 2**24  # bytes; up to here every column is checked
ID_ROLES = ("user", "item", "request", "step", "session", "impression", "event_id")
NUMBER_ROLES = ("score", "prediction", "rating", "value", "rank", "position", "reward", "propensity")
TIME_ROLES = ("time", "snapshot", "changed_at")
OUTCOME_ROLES = ("impressions", "clicked", "purchased")  # in an A/B log, they count what an event column would name


def missing_roles(kind: Kind, columns: Mapping[str, str]) -> list[str]:
    """The roles that this kind of table needs, and that have no column."""
    no_outcome = kind == "events" and not {"event", "clicked", "purchased", "value"} & set(columns)
    return [role for role in REQUIRED[kind] if role not in columns] + ["event", "clicked", "purchased"] * no_outcome


def how_to_name(role: str, header: str = "HEADER") -> Message:
    """Word the argument that gives a role its column, for a message. An empty header leaves the role out."""
    return argument("column", f"{role}={header}")


def find_header(wanted: str, headers: Sequence[str]) -> str | None:
    """The header that a user means, who may have typed it in another case or spelling."""
    wanted = str(wanted)
    if wanted in headers:
        return wanted
    alike = [header for header in headers if normalized(header) == normalized(wanted)]
    return alike[0] if len(alike) == 1 else None


def named_by_user(entry: Entry, name: str, headers: Sequence[str]) -> dict[str, str]:
    """The columns that the user named, checked. An empty header means that the role has no column."""
    chosen: dict[str, str] = {}
    for role, wanted in entry.columns.items():
        if role not in (roles := ROLES[entry.kind]):
            raise InputError(f"{name}: {quote(role)} is no role of {entry.kind}. Use one of {', '.join(roles)}.")
        header = "" if wanted in ("", None) else find_header(wanted, headers)
        if header is None:
            problem = f"has no column {quote(wanted)} to use as the {role}. Its columns are {listing(headers)}."
            raise InputError(f"{name}: {problem} Name one of them with " + how_to_name(role) + ".")
        if header and header in chosen.values():
            raise InputError(f"{name}: {quote(header)} is given two roles. Change one with " + how_to_name(role) + ".")
        chosen[role] = header
    return chosen


def candidates(kind: Kind, role: str, headers: Sequence[str]) -> list[str]:
    """The headers with the best claim to a role."""
    return best_matches(list(headers), SPECIAL.get((kind, role)) or LOG_NAMES.get(role) or NAMES[role])


def undecided(name: str, role: str, headers: Sequence[str]) -> InputError:
    """The refusal of a table in which several columns could have the role."""
    return InputError(f"{name}: the {role} could be any of {listing(headers)}. Choose with " + how_to_name(role) + ".")


def match_names(entry: Entry, name: str, headers: Sequence[str], fixed: Mapping[str, str]) -> dict[str, str]:
    """Role -> header. The user's choices come first, then the `fixed` ones, and then what the headers say."""
    chosen = named_by_user(entry, name, headers)
    for role, header in fixed.items():
        if role in ROLES[entry.kind] and not (header and header in chosen.values()):
            chosen.setdefault(role, header)
    for role in ROLES[entry.kind]:
        if (role in ("clicked", "purchased") and chosen.get("event")) or (role == "event" and chosen.get("clicked")):
            continue
        found = candidates(entry.kind, role, [header for header in headers if header not in chosen.values()])
        if role == "user" and "request" in ROLES[entry.kind]:  # beside a customer, a query is their request
            found = [header for header in found if not divides(header)] or found
        if found and role not in chosen:
            if len(found) > 1 and role == "request" and entry.kind == "truth":
                continue  # a run's requests then find none here, and their refusal says so
            if len(found) > 1 and role not in ("title", "image"):  # these change no score
                raise undecided(name, role, found)
            chosen[role] = found[0]
    return {role: chosen[role] for role in ROLES[entry.kind] if chosen.get(role)}


def columns_to_parse(entry: Entry | None, headers: Sequence[str], size: int) -> dict[str, str | None] | None:
    """Header -> role for the columns worth parsing in `size` bytes; None for all, if the headers do not show which."""
    if entry is None or entry.kind in (*CATALOGS, "events", "impressions"):
        return None
    try:
        columns = match_names(entry, "", headers, {})
    except InputError:
        return None
    if missing_roles(entry.kind, columns):
        return None
    roles: dict[str, str | None] = {header: role for role, header in columns.items()}
    value = VALUE_ROLE.get(entry.kind)
    if value and (value not in columns or (entry.kind != "truth" and doubtful_value(entry, columns))):
        return None
    # Columns with no role are parsed too, since one of them may divide the table, or hold the real lists.
    free = [header for header in headers if header not in roles]
    first = (
        free
        if size <= SMALL_FILE or (entry.kind == "truth" and "request" in columns)
        else free[: UNUSED_TO_CHECK if value else 0]
    )
    return roles | dict.fromkeys([*first, *filter(divides, free), *best_matches(free, LISTS)])


def doubtful_value(entry: Entry, columns: Mapping[str, str]) -> bool:
    """Whether a system's score or prediction was taken from a column whose name suits the true rating too."""
    role = VALUE_ROLE[entry.kind]
    return role not in entry.columns and normalized(columns.get(role, "")) in LABEL_NAMES
