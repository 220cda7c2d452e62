"""Findings, with those that say the same of several systems put together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dashboard.cures import as_control
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.wording import counted, listed
from metrics.findings import Finding

NOUNS = {"serious": "serious problem", "warning": "warning", "info": "note"}


@dataclass(frozen=True)
class Group:
    code: str
    level: str
    title: str
    text: str
    systems: list[str]
    sheet: Sheet | None  # where, how many and examples


def health(findings: Sequence[Finding]) -> str:
    levels = [finding.level for finding in findings]
    counts = [counted(levels.count(level), noun) for level, noun in NOUNS.items() if level in levels]
    if set(levels) <= {"info"}:
        return "The data raised no warning" + (f", and {counts[0]}" if counts else "")
    return f"The data raised {listed(counts)}"


def finding_groups(findings: Sequence[Finding]) -> list[Group]:
    alike: dict[tuple[str, ...], list[Finding]] = {}
    for finding in (finding.worded(as_control) for finding in findings):
        alike.setdefault((finding.code, finding.level, finding.summary, finding.action, finding.effect), []).append(
            finding
        )
    return [_group(members) for members in alike.values()]


def _group(members: list[Finding]) -> Group:
    first, places = members[0], [one.system or one.source or "all files" for one in members]
    title = first.headline
    if len(members) > 1:
        least, most = min(one.count for one in members), max(one.count for one in members)
        amount = f" ({'up to ' * (least < most)}{counted(most, first.unit)} each)" if most else ""
        title = f"{listed(places)}: {first.summary}{amount}."
    rows = [
        [
            Cell(place, system=bool(one.system)),
            Cell(counted(one.count, one.unit) if one.count else ""),
            Cell("; ".join(", ".join(f"{key} {value}" for key, value in row.items()) for row in one.examples)),
        ]
        for place, one in zip(places, members, strict=True)
    ]
    sheet = Sheet([Head("Where", False), Head("How many"), Head("Examples", False)], rows)
    return Group(
        first.code,
        first.level,
        f"{first.level.replace('info', 'note').capitalize()} · {title}",
        f"{first.action} {first.effect}",
        [one.system for one in members if one.system],
        sheet if len(members) > 1 or first.examples else None,
    )
