"""Statements about systems that were only tried: remedies, and a point of a trade-off curve."""

from __future__ import annotations

from dataclasses import dataclass

from metrics.analysis.comparing import Comparison
from metrics.analysis.statements.base import Contest, Statement
from metrics.analysis.wording import counted, formatter, inline, number, opening, percent, telling_apart, unmarked
from metrics.measures.spec import Spec


@dataclass(frozen=True)
class Helps(Contest):
    """A recipe beats the system, among users who had no part in choosing it."""

    system: str
    words: str  # what the recipe does
    comparison: Comparison

    @property
    def _scores(self) -> str:
        difference = self.comparison.difference
        before, after = difference.base, difference.base + difference.estimate
        write, label = telling_apart([before, after], before, after), inline(self.comparison.spec.label)
        return f"{label} of {write(after)} against {write(before)} for {self.system}"

    def __str__(self) -> str:
        return f"{opening(unmarked(self.words))}: {self._scores}, in a held-out sample ({self.comparison.sample})"


@dataclass(frozen=True)
class NothingHelps(Contest):
    system: str
    spec: Spec
    tried: int

    def __str__(self) -> str:
        label = inline(self.spec.label)
        return f"Of {counted(self.tried, 'recipe')} tried, none is shown to beat {self.system} on {label}"


@dataclass(frozen=True)
class Move:
    """One metric before and after a re-ranking."""

    spec: Spec
    before: float
    after: float

    @property
    def texts(self) -> tuple[str, str]:
        write = formatter([self.before, self.after])
        return write(self.before), write(self.after)

    @property
    def gain(self) -> int:
        """1 if it got better, −1 if worse; 0 if it prints the same, or if neither direction is better."""
        return 0 if len(set(self.texts)) == 1 else self.spec.sign * (1 if self.after > self.before else -1)

    @property
    def size(self) -> str:
        change = abs(self.after - self.before)
        return percent(change / abs(self.before)) if self.before else number(change)

    def __str__(self) -> str:
        label, (before, after) = inline(self.spec.label), self.texts
        if before == after:
            return f"{label} stays at {before}"
        return f"{label} {'rises' if self.after > self.before else 'falls'} by {self.size}"


@dataclass(frozen=True)
class Buys(Statement):
    """What re-ranking a system at one strength does to two metrics."""

    system: str
    strength: float
    paid: Move
    bought: Move

    def __str__(self) -> str:
        start, paid, bought = f"Re-ranking {self.system} at strength {self.strength:g}", self.paid, self.bought
        if paid.gain < 0 < bought.gain and paid.spec.sign > 0 and bought.before:
            more = f"{bought.size} {'more' if bought.spec.sign > 0 else 'less'} {inline(bought.spec.label)}"
            return f"{start}: {paid.size} of its {inline(paid.spec.label)} buys {more}"
        return f"{start}: {paid}, and {bought}"
