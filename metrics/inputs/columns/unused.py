"""Columns that got no role by their name, but that change the scores if they should have one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.findings import Finding
from metrics.inputs.arrays import SAMPLE, as_text, is_nested
from metrics.inputs.columns.headers import LOG_NAMES, best_matches, by_words, is_known, may_be_a_value, normalized
from metrics.inputs.columns.numerals import sample_numbers
from metrics.inputs.columns.roles import doubtful_value, how_to_name, undecided
from metrics.inputs.columns.times import is_time
from metrics.inputs.parsed_table import ParsedTable, displayed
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
    if entry.kind == "run" and "rank" not in (*columns, *entry.columns) and not found[role]:
        found["rank"] = by_words(list(numbers), "rank")
    unknown = [header for header in numbers if may_be_a_value(header) and not is_known(header)]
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


def _unused_numbers(parsed: ParsedTable, columns: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Some values of each numeric column that has no role. A column of 0s and 1s is read to its end: 1s may be rare."""
    numbers = {}
    for header in _unused(parsed, columns):
        column = parsed.table[header]
        if (values := sample_numbers(column)) is not None and not is_time(column):
            numbers[header] = sample_numbers(column.unique()) if set(values) <= {0, 1} else values
    return {header: values for header, values in numbers.items() if values is not None}


def _unused(parsed: ParsedTable, columns: Mapping[str, str]) -> list[str]:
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


def split_by_seed(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str]) -> Iterator[Finding]:
    """The finding about a truth or history that holds a split for each seed."""
    if entry.kind not in ("truth", "history") or entry.fold or {"fold"} & {*columns, *entry.columns}:
        return
    for header in _unused(parsed, columns):
        if normalized(header) == "seed" and not is_nested(parsed.table[header]):
            yield Finding(
                "unused-columns",
                "warning",
                f"it has a column {quote(header)}, but only runs have seeds",
                action="Its rows serve every run. If each seed has its own split, it is a fold: say so with "
                + how_to_name("fold", header)
                + ".",
                effect="Otherwise each run is scored against a mixture of the splits.",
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


def explained_repeats(
    parsed: ParsedTable, entry: Entry, columns: Mapping[str, str], users: pa.Array
) -> Iterator[Finding]:
    """The finding about an unused column that tells repeated rows apart. It looks at the rows of a few users."""
    unused = [header for header in _unused(parsed, columns) if not is_nested(parsed.table[header])]
    if not unused or not len(users):
        return
    codes = users.indices if pa.types.is_dictionary(users.type) else users
    keys = [columns[role] for role in ("user", "item", "system", "snapshot", "seed", "fold") if role in columns]
    rows = parsed.table.select([*keys, *unused]).filter(pc.is_in(codes, codes[:: len(codes) // 20 + 1]))[: 20 * SAMPLE]
    pairs = list(zip(*(as_text(rows[key]).to_pylist() for key in keys), strict=True))
    if (copies := max(Counter(pairs).values())) == 1:
        return
    for header in unused:
        values = displayed(rows[header])
        if len(set(zip(pairs, values, strict=True))) == len(pairs) and len(set(values)) <= 2 * copies:
            role = "snapshot" if entry.kind == "run" and is_time(rows[header]) else "system"
            other = "." if entry.kind == "truth" else ", or keep them apart with " + how_to_name(role, header) + "."
            yield Finding(
                "unused-columns",
                "warning",
                f"rows repeat a user and item, and differ in the unused column {quote(header)}",
                action="They were merged. Keep the rows of one of its values" + other,
                effect="The scores are those of a mixture.",
            )
            return
