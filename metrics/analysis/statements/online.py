"""Statements about clicks and interleaving tests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import counted, formatter, listed, p_phrase


@dataclass(frozen=True)
class ReadsOn(Statement):
    """The fitted chance that a user reads on from one item to the next."""

    p: float
    standard_error: float | None

    def __str__(self) -> str:
        error = "" if self.standard_error is None else f" (standard error {self.standard_error:.2f})"
        return f"Clicks fall as if users read on to the next item with chance {self.p:.2f}{error}"


@dataclass(frozen=True)
class Preferred(Statement):
    """The winners of an interleaving test. `rows` are those of `Judgement.comparisons`."""

    rows: Sequence[Mapping[str, Any]]

    def __str__(self) -> str:
        if not (decided := [row for row in self.rows if row["winner"]]):
            others = listed([row["system"] for row in self.rows])
            return f"No clear winner between {others} and {self.rows[0]['baseline']}"
        pairs = [f"{r['winner']} to {r['baseline'] if r['winner'] == r['system'] else r['system']}" for r in decided]
        if len(decided) > 1:
            return f"Users prefer {listed(pairs, len(pairs))}"
        fewer, more = sorted([decided[0]["wins"], decided[0]["losses"]])
        return f"Users prefer {pairs[0]}: {counted(more, 'impression')} to {fewer:,} ({p_phrase(decided[0]['p'])})"


@dataclass(frozen=True)
class PreferenceSoFar(Statement):
    """Where a team's running preference ends."""

    system: str
    impressions: int
    preference: float

    def __str__(self) -> str:
        value = formatter([0.5], signed=True)(self.preference)
        return f"After {counted(self.impressions, 'impression')}, the preference for {self.system} is {value}"


@dataclass(frozen=True)
class UsersNeeded(Statement):
    """The users that each design needs in a simulation; None if it has no difference to find."""

    interleaving: int | None
    ab_test: int | None

    def __str__(self) -> str:
        if not (self.interleaving and self.ab_test):
            return "Simulated: at least one design has no difference to find"
        saving = "" if self.ab_test > self.interleaving else ", so here it saves nothing"
        return (
            f"Simulated: interleaving needs about {self.interleaving:,} users and an A/B test {self.ab_test:,}{saving}"
        )
