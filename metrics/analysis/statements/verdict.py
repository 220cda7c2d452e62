"""The parts of the verdict: who leads, by how much, how surely, at what cost, and under which other choices."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from metrics.analysis.eligibility import leaving_out
from metrics.analysis.standing import Standing
from metrics.analysis.statements.base import Statement
from metrics.analysis.statements.differences import detectable, method
from metrics.analysis.wording import counted, formatter, inline, listed, named, p_phrase, percent, telling_apart
from metrics.findings import Finding


def _names(systems: Iterable[str]) -> str:
    return listed([named(system) for system in systems])


@dataclass(frozen=True)
class Headline(Statement):
    """Who leads on the main metric."""

    standing: Standing
    fragile: bool = False

    def __str__(self) -> str:
        standing, label = self.standing, inline(self.standing.spec.label)
        leader, values, level = named(standing.leader), standing.ranked, standing.level
        everyone = _names([standing.leader, *level])
        if len(values) == 1:
            text = f"{leader} scores {formatter(values.values())(values[standing.leader])} on {label}"
        elif not standing.spec.sign:
            text = f"{everyone} {'share' if level else 'has'} the highest {label}"
        elif standing.obstacle and standing.obstacle.status in ("mixed", "worse", "barred"):
            text = f"No winner between {everyone} on {label}"
        else:
            text = f"No clear difference between {everyone} on {label}" if level else f"{leader} leads on {label}"
            text += ", but the lead is fragile" * self.fragile
        return text + leaving_out({named(name): why for name, why in standing.passed_over.items()})


@dataclass(frozen=True)
class Accepted(Statement):
    """The serious findings in spite of which a winner may be named."""

    findings: Sequence[Finding]

    def __str__(self) -> str:
        codes = list(dict.fromkeys(finding.code for finding in self.findings))
        what = "A serious finding was" if len(codes) == 1 else "Serious findings were"
        return f"{what} accepted ({', '.join(codes)}), so the scores may mean nothing."


@dataclass(frozen=True)
class Lead(Statement):
    """The leader's score beside the runner-up's and the baseline's."""

    values: Mapping[str, float]  # the leader, the runner-up, and the baseline if it is neither
    hit_rates: Mapping[str, float]  # of the first two, for a metric of lists
    k: int | None
    found: str = "users find something that they like"

    def __str__(self) -> str:
        (leader, score), (second, next_best), *rest = self.values.items()
        write = telling_apart(list(self.values.values()), score, next_best)

        def beside(name: str, value: float) -> str:
            if write(value) == write(score):
                return f"the same as {name}"
            if value <= 0 or score < 0:
                return f"against {name} at {write(value)}"
            lift = f"{percent(abs(score / value - 1))} {'more' if score > value else 'less'}"
            return f"{lift} than {name} at {write(value)}"

        others = [beside(named(second), next_best), *(beside(f"the baseline {named(n)}", v) for n, v in rest)]
        text = f"{named(leader)} scores {write(score)}, {', and '.join(others)}."
        if len(self.hit_rates) == 2:
            text += (
                f" With {named(leader)}, {percent(self.hit_rates[leader])} of {self.found} in "
                f"their top {self.k}; with {named(second)}, {percent(self.hit_rates[second])}."
            )
        return text


@dataclass(frozen=True)
class OwnInterval(Statement):
    """The interval of a lone system's score, if it has one."""

    level: str
    bounds: tuple[float, float] | None

    def __str__(self) -> str:
        ends = [*map(formatter(self.bounds), self.bounds)] if self.bounds else []
        sure = f"The {self.level} interval runs from {ends[0]} to {ends[1]}. " if ends else ""
        return f"{sure}It takes a rival with this metric to say whether that is good."


@dataclass(frozen=True)
class Certainty(Statement):
    """What the tests say of the lead."""

    standing: Standing
    level: str

    def __str__(self) -> str:
        against = self.standing.against
        one = self.standing.obstacle or against[0]
        gap, ours, theirs = one.difference, named(one.system), named(one.baseline)
        if one.status == "untested":
            why = "it is one number for all users together" if gap.users is None else "too few users have both values"
            return f"Not tested against {theirs}: {gap.doubt or (why if gap.folds else 'they share no fold')}."
        write = formatter([max(abs(gap.low), abs(gap.high))], 2, signed=True)
        corrected = f", corrected for {one.family} tests" * one.corrected
        figures = (
            f"({self.level} interval {write(gap.low)} to {write(gap.high)}; {p_phrase(one.p_adjusted)}{corrected})"
        )
        caveats = "".join(f" {caveat}" for caveat in method([one]).caveats)
        if one.status == "better":
            return f"Over {one.sample}, its lead over {theirs} is more than chance {figures}.{caveats}"
        if one.bar:
            text = f"{ours} and {theirs} cannot be compared, as {one.bar}."
        elif one.status == "mixed":
            wins = counted(gap.wins or 0, "request" if gap.requests else "user")
            text = (
                f"The mean and the ranks disagree: {ours} does better than {theirs} "
                f"for {wins} and worse for {gap.losses:,} {figures}."
            )
        elif one.status == "worse":
            text = f"Over the {one.sample} with both values, {theirs} is clearly ahead of {ours} {figures}."
        else:
            text = f"The gap between {ours} and {theirs} could be chance {figures}. {detectable([one]) or ''}".rstrip()
        beaten = [other.baseline for other in against if other.status == "better"]
        return text + (f" {ours} is clearly ahead of {_names(beaten)}." if beaten else "") + caveats


@dataclass(frozen=True)
class Costs(Statement):
    """What the leader gives up. Any losses are against one rival, the first."""

    losses: Mapping[str, tuple[float, float]]  # by the cost's name: the leader's value, and the rival's
    measured: tuple[str, ...]
    rivals: tuple[str, ...]
    accuracy: str  # the label of the metric that stands for it

    def __str__(self) -> str:
        if not self.losses:
            return f"Nothing notable in {listed([w.lower() for w in self.measured])}, beside {_names(self.rivals)}."
        units = {"Accuracy": f" {self.accuracy}", "Coverage": " of the catalogue", "Novelty": " bits"}
        parts = []
        for word, (own, theirs) in self.losses.items():
            write = percent if word == "Coverage" and percent(own) != percent(theirs) else formatter([theirs])
            parts.append(f"{word.lower()} ({write(own)}{units.get(word, '')} against {write(theirs)})")
        return f"Beside {named(self.rivals[0])}, it has less {listed(parts)}."


@dataclass(frozen=True)
class RestsOn(Statement):
    """The verdict under other reasonable choices. `tried` is None for a saved evaluation, which cannot try any."""

    standing: Standing
    tried: Mapping[str, Standing] | None  # by the choice in words, such as "in the top 5"
    unmoved: Sequence[str] = ()  # the choices that were tried too, but moved no score

    @property
    def overturning(self) -> dict[str, Standing]:
        """The choices under which a clear lead is lost or changes hands, or an unclear one becomes clear."""

        def winner(standing: Standing) -> str | None:
            return standing.leader if standing.clear else None

        return {choice: one for choice, one in (self.tried or {}).items() if winner(one) != winner(self.standing)}

    @property
    def fragile(self) -> bool:
        """Whether a clear lead goes under half or more of the other choices."""
        return self.standing.clear and 0 < len(self.tried or ()) <= 2 * len(self.overturning)

    def _outcome(self, other: Standing) -> str:
        """What the verdict becomes."""
        if other.clear:
            return f"{named(other.leader)} leads"
        if other.unfair:
            return "There is no fair winner"
        if other.leader != self.standing.leader:
            return f"{named(other.leader)} is ahead, though not clearly,"
        return f"The lead over {named(other.level[0])} is not clear"

    def __str__(self) -> str:
        if self.tried is None:
            return "Not tried under other choices: a saved evaluation does not hold the raw lists."
        if not self.tried:
            same = f"The scores are the same {listed(self.unmoved, len(self.unmoved))}."
            return same if self.unmoved else "There is no other choice of missing lists, ties, k or threshold to try."
        outcomes: dict[str, list[str]] = {}
        for choice, other in self.overturning.items():
            outcomes.setdefault(self._outcome(other), []).append(choice)
        if holding := [choice for choice in self.tried if choice not in self.overturning]:
            tested = self.standing.against and self.standing.against[0].status != "untested"
            holds = "The verdict holds" if tested else f"{named(self.standing.leader)} stays ahead"
            outcomes[holds if self.standing.clear else "There is still no winner"] = holding
        return " ".join(f"{outcome} {listed(choices, len(choices))}." for outcome, choices in outcomes.items())
