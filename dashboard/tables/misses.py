"""Misses by cause, and remedies, as sheets."""

from __future__ import annotations

import pandas as pd

from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.misses import CAUSES
from metrics.analysis.statements.misses import CAUSE_NAMES, CAUSE_WORDS, count
from metrics.analysis.wording import formatter, p_value, percent
from metrics.derived.remedies import MOST_USERS, Remedies


def causes_sheet(counts: pd.DataFrame) -> Sheet:
    """`counts` is from `misses.by_system`."""
    heads = [Head("System", False, "system"), Head("Found", key="found")]
    heads += [Head(CAUSE_NAMES[cause], key=cause, hint=CAUSE_WORDS[cause]) for cause in CAUSES]
    rows = [
        [Cell(str(system), system=True), *(Cell(count(n), int(n) if n % 1 == 0 else n) for n in row)]
        for system, *row in counts[["found", *CAUSES]].itertuples()
    ]
    return Sheet(heads, rows, [" ".join(f"{CAUSE_NAMES[cause]}: {CAUSE_WORDS[cause]}." for cause in CAUSES)])


def how_chosen(remedies: Remedies) -> str:
    users = f"a sample of {MOST_USERS:,} users" if remedies.sampled else "the users"
    return (
        f"One half of {users} chose {remedies.chosen} of {len(remedies.tried)} recipes. "
        "The figures are from the other half: paired t-tests, with Holm's correction."
    )


def remedies_sheet(remedies: Remedies, level: str) -> Sheet:
    """A row for each recipe that is offered. `level` is that of the intervals, such as "95%"."""
    differences = [comparison.difference for _, comparison in remedies.offered]
    write = formatter([value for one in differences for value in (one.estimate, one.low, one.high)], signed=True)
    rows = [
        [
            Cell(str(candidate.recipe)),
            Cell(write(one.difference.estimate), one.difference.estimate),
            Cell(percent(one.lift, signed=True), one.lift),
            Cell(f"{write(one.difference.low)} to {write(one.difference.high)}"),
            Cell(p_value(one.p_adjusted), one.p_adjusted),
        ]
        for candidate, one in remedies.offered
    ]
    titles = f"{remedies.spec.label} difference", "Relative", f"{level} interval", "Adjusted p"
    return Sheet([Head("Recipe", False), *map(Head, titles)], rows)
