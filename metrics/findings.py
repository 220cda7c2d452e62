"""What Recscope noticed in the data, and what it did about it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from metrics.messages import Spelling, argument, worded

Level = Literal["serious", "warning", "info"]
LEVELS: tuple[Level, ...] = ("serious", "warning", "info")
EXAMPLES = 5


@dataclass(frozen=True)
class Finding:
    """Something that was noticed in the data, such as repeated rows.

    Attributes:
        code: Its kind, such as "duplicate-rows".
        level: "serious" if the scores may mean nothing; otherwise "warning" or "info".
        summary: What was noticed. It holds no count, so that findings from parts of a file can be added up.
        count: How many of `unit` it concerns; 0 if it concerns a whole file.
        unit: What is counted, such as "row" or "user".
        action: What Recscope did about it.
        effect: What that does to the scores.
        examples: Up to five cases, each a dict such as {"user": "7", "item": "31"}.
        system: The system that it concerns, if any.
        source: The name of the file that it concerns, if any.
        accepted: Whether it is serious and its code was given to `allow`, so that a winner is named in spite of it.
    """

    code: str
    level: Level
    summary: str
    count: int = 0
    unit: str = "row"
    action: str = ""
    effect: str = ""
    examples: tuple[dict[str, Any], ...] = ()
    system: str | None = None
    source: str | None = None
    accepted: bool = False

    @property
    def headline(self) -> str:
        """Where, what and how many."""
        where = self.system or self.source
        amount = f" ({self.count:,} {self.unit}{'' if self.count == 1 else 's'})" if self.count else ""
        text = f"{where}: {self.summary}" if where else self.summary[:1].upper() + self.summary[1:]
        return f"{text}{amount}."

    @property
    def message(self) -> str:
        """The headline, what was done, and what that does to the scores."""
        return " ".join(part for part in (self.headline, self.action, self.effect) if part)

    def worded(self, spelling: Spelling) -> Finding:
        """The same finding, with the arguments that it mentions as flags, say, and not as Python keywords."""
        return replace(self, action=worded(self.action, spelling), effect=worded(self.effect, spelling))

    def under(self, allowed: Collection[str]) -> Finding:
        """The finding with, if it is serious, what follows for the verdict when these codes are accepted."""
        if self.level != "serious":
            return self
        if self.code in allowed:
            return replace(self, accepted=True, effect=self.effect + " It was accepted, so a winner may be named.")
        cure = " No winner is named until it is mended, or accepted with " + argument("allow", self.code) + "."
        return replace(self, effect=self.effect + cure)

    def to_dict(self) -> dict[str, Any]:
        """The finding as `--format json` prints it."""
        return {
            "code": self.code,
            "level": self.level,
            "system": self.system,
            "count": self.count,
            "message": self.message,
            "source": self.source,
            "examples": list(self.examples),
            "accepted": self.accepted,
        }


def alike_findings(findings: Iterable[Finding]) -> list[list[Finding]]:
    """In groups that say the same of different systems or files."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for one in findings:
        groups.setdefault((one.code, one.level, one.summary, one.action, one.effect), []).append(one)
    return list(groups.values())


def largest_findings(replicates: Iterable[Iterable[Finding]]) -> list[Finding]:
    """Each finding about some seeds or folds once, as it stands in the one where it concerns most."""
    largest: dict[tuple[object, ...], Finding] = {}
    for finding in (finding for findings in replicates for finding in merge_findings(findings)):
        key = (finding.code, finding.system, finding.source, finding.summary)
        largest[key] = max(largest.get(key, finding), finding, key=lambda one: one.count)
    return list(largest.values())


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Add up the findings that say the same of the same file, and put the gravest first."""
    merged: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        key = (finding.code, finding.system, finding.source, finding.summary)
        if seen := merged.get(key):
            examples = (seen.examples + finding.examples)[:EXAMPLES]
            finding = replace(seen, count=seen.count + finding.count, examples=examples)
        merged[key] = finding
    return sorted(merged.values(), key=lambda finding: LEVELS.index(finding.level))
