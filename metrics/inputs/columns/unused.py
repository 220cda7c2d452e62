"""Columns that got no role by their name, but that change the scores if they should have one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

import numpy as np

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.arrays import SAMPLE, as_text
from metrics.inputs.columns.headers import (
    LOG_NAMES,
    OUTCOME_WORDS,
    WORDS,
    best_matches,
    by_words,
    divides,
    is_known,
    may_be_a_value,
    normalized,
    words_of,
)
from metrics.inputs.columns.numerals import read_numbers, sample_numbers
from metrics.inputs.columns.roles import doubtful_value, how_to_name, undecided
from metrics.inputs.columns.times import is_time
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import listing, quote
from metrics.inputs.table import Entry
from metrics.kinds import VALUE_ROLE
from metrics.messages import argument


def find_value(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str]) -> dict[str, str]:
    """Role -> header for a score, prediction, rank or label under an unlisted name. Two rivals are refused."""
    role = VALUE_ROLE.get(entry.kind)
    doubtful = entry.kind in ("run", "predictions") and doubtful_value(entry, columns)
    if role is None or role in entry.columns or (role in columns and not doubtful):
        return {}
    numbers = _unused_numbers(parsed, columns)
    found = {role: by_words(list(numbers), role)}
    unknown = [header for header in numbers if may_be_a_value(header) and not is_known(header) and not divides(header)]
    if entry.kind == "run" and "rank" not in (*columns, *entry.columns):
        found["rank"] = [] if found[role] else by_words(list(numbers), "rank")
        if role not in columns and not found["rank"] and "user" in columns:
            found = _by_direction(parsed, columns["user"], found[role], {h: numbers[h] for h in unknown})
    if entry.kind == "truth":
        found[role] = found[role] or [header for header in unknown if set(numbers[header]) == {0, 1}]
    elif doubtful and unknown and not any(found.values()) and "rank" not in columns:
        values = sample_numbers(parsed.table[columns[role]])
        if values is not None and not (values % 0.5).any():  # stars, which a model seldom predicts exactly
            found[role] = [columns[role], *unknown]
    for wanted, headers in found.items():
        if len(headers) > 1:
            raise undecided(parsed.label, wanted, headers)
    return {wanted: headers[0] for wanted, headers in found.items() if headers}


def find_outcomes(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str]) -> dict[str, str]:
    """Role -> header for the revenue and the counts of an A/B log under unlisted names. Two rivals are refused.

    A price is no revenue unless something marks the purchases, since unsold items have one too: its header is then "".
    """
    free, found = list(_unused_numbers(parsed, columns)), {}
    priced = "value" not in entry.columns and normalized(columns.get("value", "")) == "price"
    for role in ("value",) if "event" in columns else OUTCOME_WORDS:
        if (role not in (*columns, *entry.columns) or (role == "value" and priced)) and (own := by_words(free, role)):
            if len(own) > 1:
                raise undecided(parsed.label, role, own)
            found[role] = own[0]
    return ({"value": ""} if priced and not {"event", "purchased"} & {*columns, *found} else {}) | found


def overlooked_outcomes(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str]) -> Iterator[Finding]:
    """The finding about the unused numbers of an A/B log. Refunds in a column of their own are refused."""
    numbers = {header: own for header, own in _unused_numbers(parsed, columns).items() if "id" not in words_of(header)}
    for header, values in numbers.items():
        if "value" in columns and values.any() and any(word.startswith("refund") for word in words_of(header)):
            raise InputError(
                f"{parsed.label}: it is not clear how {quote(header)} changes the revenue in "
                f"{quote(columns['value'])}. Write each refund as a value below 0, and remove the column."
            )
    if numbers:
        yield Finding(
            "unused-columns",
            "info" if "value" in columns else "warning",
            f"the numbers in {listing(list(numbers))} were not used",
            action="If one is the revenue, say so with " + how_to_name("value") + "; if it marks or counts purchases, "
            "with " + how_to_name("purchased") + ".",
            effect="The verdict says nothing of them.",
        )


def _by_direction(parsed: ParsedTable, user: str, scores: list[str], unknown: dict) -> dict[str, list[str]]:
    """Role -> headers for a run whose order no usual name gives. Numbers that could run either way are refused."""
    top = parsed.table.slice(0, SAMPLE)
    users = as_text(top[user]).dictionary_encode(null_encoding="encode").indices.to_numpy()
    order = np.argsort(users, kind="stable")

    def steps(header: str) -> np.ndarray:
        with parsed.locating(header):
            return np.diff(read_numbers(top[header], ",")[0][order])[np.diff(users[order]) == 0]

    distances = [] if scores else by_words(list(unknown), "distance")
    for header in distances + [header for header in scores if words_of(header) & WORDS["rank"]]:
        if (steps(header) > 0).any() and not (steps(header) < 0).any():  # lists are written best first
            return {"rank": [header]}
    fractions = [] if scores else [header for header in unknown if (unknown[header] % 1).any()]
    ranks = [] if scores else [header for header in unknown if words_of(header) & WORDS["rank"]]  # such as true_rank
    for header in ranks or distances or fractions:
        if ranks or ((steps(header) < 0).any() and (distances or (steps(header) > 0).any())):
            raise InputError(
                f"{parsed.label}: the numbers in {quote(header)} may order the lists, but it is not clear how. Use "
                + how_to_name("score", header)
                + " if the highest is best, "
                + how_to_name("rank", header)
                + " if the lowest is, or "
                + how_to_name("score", "")
                + " for the order of the file."
            )
    return {"score": scores}


def _unused_numbers(parsed: ParsedTable, columns: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Some values of each numeric column that has no role. A column of 0s and 1s is read to its end: 1s may be rare."""
    numbers = {}
    for header in unused_headers(parsed, columns):
        column = parsed.table[header]
        if (values := sample_numbers(column)) is not None and not is_time(column):
            numbers[header] = sample_numbers(column.unique()) if set(values) <= {0, 1} else values
    return {header: values for header, values in numbers.items() if values is not None}


def unused_headers(parsed: ParsedTable, columns: Mapping[str, str]) -> list[str]:
    """The headers that have no role, less a saved index."""
    free = [header for header in parsed.table.column_names[:100] if header not in columns.values()]
    return [header for header in free if not re.match(r"(?i)\(?unnamed|index", header)]


def overlooked_numbers(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str]) -> Iterator[Finding]:
    """The finding about unused numbers in a run with no order, or in a truth with no rating."""
    role = VALUE_ROLE.get(entry.kind)
    if role is None or {role, "rank"} & {*columns, *entry.columns}:
        return
    if numbers := {header: v for header, v in _unused_numbers(parsed, columns).items() if not is_known(header)}:
        yield Finding(
            "unused-columns",
            "warning" if role == "score" or any(set(values) == {0, 1} for values in numbers.values()) else "info",
            f"no column is named as a {role}, but there are numbers in {listing(list(numbers))}",
            action=f"They were not used; if they are the {role}s, say so with " + how_to_name(role) + ".",
            effect="Lists are taken in file order." if role == "score" else "Every row counts as relevant.",
        )


def stray_propensity(parsed: ParsedTable, entry: Entry) -> Iterator[Finding]:
    """The finding about propensities in a table whose rows they do not weight."""
    free = [header for header in parsed.headers if header not in entry.columns.values()]
    if entry.kind != "logged" and (found := best_matches(free, LOG_NAMES["propensity"][:2])):
        yield Finding(
            "unused-columns",
            "warning",
            f"the column {quote(found[0])} holds propensities, which weight no row of the {entry.kind}",
            action="For off-policy estimates, give the slots that were shown as the logged table ("
            + argument("logged")
            + ", or logged.csv in a study folder), with user, item, position, reward and propensity.",
            effect="No score from this file is corrected for how its rows were chosen.",
        )
