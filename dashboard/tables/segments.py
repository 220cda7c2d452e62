"""Found segments, gaps to the rest and a segment's profile, as sheets."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.against_rest import Gap, Trait
from metrics.analysis.found_segments import SAMPLE, Found
from metrics.analysis.view import View
from metrics.analysis.wording import MISSING, formatter, p_value

FOUND_HEADS = {"Difference": "difference", "Low": "low", "High": "high"}


def how_found(view: View) -> str:
    """Say how the search works, and on which users."""
    users = f"a seeded sample of {SAMPLE:,} users" if view.users() > SAMPLE else "the users"
    return (
        f"One and two conditions on facts were searched on half of {users}. "
        f"Only what is clear on the other half is shown, with Holm's correction at alpha {view.test_config.alpha:g}."
    )


def _numbers(gaps: Sequence[Gap], names: Sequence[str], signed: bool) -> list[list[Cell]]:
    """Write these fields of each gap, all in one format."""
    rows = [[getattr(gap, name) for name in names] for gap in gaps]
    write = formatter([value for row in rows for value in row], signed=signed)
    return [[Cell(write(value), value) for value in row] for row in rows]


def found_sheet(found: Sequence[Found], view: View) -> Sheet:
    """Tabulate the found segments, with the figures of the held-out users."""
    heads = [Head(text, False, text.lower()) for text in ("Kind", "System", "Conditions")]
    heads += [Head("Held-out users", key="users"), *(Head(text, key=key) for text, key in FOUND_HEADS.items())]
    figures = _numbers([one.held_out for one in found], list(FOUND_HEADS.values()), signed=True)
    rows = [
        [
            *(Cell(one.kind), Cell(one.system, system=True), Cell(" and ".join(one.conditions))),
            *(Cell(f"{one.held_out.users:,}", one.held_out.users), *own, Cell(p_value(one.held_out.p), one.held_out.p)),
        ]
        for one, own in zip(found, figures, strict=True)
    ]
    note = f"The difference is from the rest: in the score (weak), or in the gap to {view.baseline} (loses, wins)."
    return Sheet([*heads, Head("Adjusted p", key="p_adjusted")], rows, [f"{note} {how_found(view)}"])


def gaps_sheet(gaps: Mapping[str, Gap], level: str, groups: Sequence[str] = ()) -> Sheet:
    """Tabulate each system's gap to the rest: of one segment, or of its own one of `groups`, with an adjusted p."""
    heads = [Head("System", False, "system"), *[Head("Worst-served group", False, "group")] * bool(groups)]
    heads += [Head("The group" if groups else "The segment", key="inside"), Head("The rest", key="outside")]
    heads += [Head("Gap", key="difference")]
    heads += [Head(f"{level} interval", False, "interval"), Head("Adjusted p" if groups else "p", key="p")]
    scores = _numbers(list(gaps.values()), ("inside", "outside"), signed=False)
    sizes, rows = _numbers(list(gaps.values()), ("difference", "low", "high"), signed=True), []
    for at, (system, gap) in enumerate(gaps.items()):
        difference, low, high = sizes[at]
        who = [Cell(system, system=True), *(Cell(f"{group} (n = {gap.rows:,})") for group in groups[at : at + 1])]
        interval = Cell(MISSING if math.isnan(gap.low) else f"{low.text} to {high.text}")
        rows.append([*who, *scores[at], difference, interval, Cell(p_value(gap.p), gap.p)])
    if all(math.isnan(gap.p) for gap in gaps.values()):
        return Sheet(heads[:-2], [row[:-2] for row in rows])
    return Sheet(heads, rows)


def profile_sheet(traits: Sequence[Trait]) -> Sheet:
    """Tabulate a segment's facts beside the rest's: a mean, or the share of users with one value."""
    heads = [Head("Fact", False, "fact"), Head("The segment", key="inside"), Head("The rest", key="outside")]
    rows = [
        [
            Cell(one.label),
            *(Cell(one.fact.write_mean(value), value) for value in (one.inside, one.outside)),
            Cell(formatter([0.5], 2, signed=True)(one.standardised), one.standardised),
        ]
        for one in traits
    ]
    return Sheet([*heads, Head("Standardised difference", key="standardised")], rows)
