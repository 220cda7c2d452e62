"""Findings, with those that say the same of several systems put together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dashboard.cures import as_control
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.wording import as_one_finding, counted, listed
from metrics.findings import Finding, alike_findings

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
    return [_group(members) for members in alike_findings(finding.worded(as_control) for finding in findings)]


def _group(members: list[Finding]) -> Group:
    first, title = members[0], as_one_finding(members).headline
    rows = [
        [
            Cell(one.system or one.source or "all files", system=bool(one.system)),
            Cell(counted(one.count, one.unit) if one.count else ""),
            Cell("; ".join(", ".join(f"{key} {value}" for key, value in row.items()) for row in one.examples)),
        ]
        for one in members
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
