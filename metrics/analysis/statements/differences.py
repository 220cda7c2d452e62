"""Statements about significance tests, over all users and within groups of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from metrics.analysis.comparing import FEWEST_USERS, Comparison
from metrics.analysis.eligibility import Aside, leaving_out
from metrics.analysis.leaderboard import top
from metrics.analysis.statements.base import Contest, Statement
from metrics.analysis.statements.replicates import SHARED_TRAINING
from metrics.analysis.wording import agreeing, counted, formatter, inline, listed, number, percent
from metrics.stats.significance import CORRECTIONS, TEST_NAMES

if TYPE_CHECKING:
    import pandas as pd


def _quoted(groups: Iterable[str]) -> str:
    return listed([f"“{group}”" for group in groups], 3)


@dataclass(frozen=True)
class Method(Statement):
    """How some comparisons were really tested, which may differ from what the settings ask for."""

    tests: Mapping[str | None, tuple[str, ...]]  # the labels of the metrics by test; None for the untested
    correction: str  # "none" also if there was only one test to a metric
    alpha: float
    caveats: tuple[str, ...] = ()  # sentences about seeds and folds

    def __str__(self) -> str:
        used = {test: labels for test, labels in self.tests.items() if test}
        if not used:
            return "Not tested."
        ways = [
            f"a two-sided {TEST_NAMES[test]}" + (f" ({listed(labels)})" if len(set(used.values())) > 1 else "")
            for test, labels in used.items()
        ]
        untested = f" Not tested: {listed(self.tests[None])}." if None in self.tests else ""
        how = f"{listed(ways, len(ways))} with {CORRECTIONS[self.correction]}"
        text = f"Tested by {how}, at alpha {self.alpha:g}.{untested}"
        return " ".join([text, *self.caveats])


def method(comparisons: Sequence[Comparison]) -> Method:
    """There must be at least one comparison."""
    by_metric: dict[str, list[str]] = {}
    for one in comparisons:
        by_metric.setdefault(one.spec.label, []).extend(filter(None, [one.difference.test]))
    tests: dict[str | None, tuple[str, ...]] = {}
    for label, used in by_metric.items():
        # The test over users, seeds and folds is the plain t-test where there is one of each.
        if counting := [test for test in used if test.startswith("users+")]:
            used = [max(counting, key=len) if test == "t" or test in counting else test for test in used]
        for test in dict.fromkeys(used) or [None]:
            tests[test] = (*tests.get(test, ()), label)
    correction = next((one.correction for one in comparisons if one.corrected), "none")
    caveats = [
        f"The {TEST_NAMES[asked]} cannot count seeds or folds, so systems that have several got the t-test."
        for asked in {one.difference.instead_of for one in comparisons}
        if asked
    ]
    if any(one.difference.test and one.difference.folds > 1 for one in comparisons):
        caveats.append(SHARED_TRAINING)
    return Method(tests, correction, comparisons[0].alpha, tuple(caveats))


@dataclass(frozen=True)
class Detectable(Statement):
    """The smallest true difference that a test of this size finds four times in five."""

    comparison: Comparison

    def __str__(self) -> str:
        one = self.comparison.difference
        share = f" ({percent(one.detectable / abs(one.base))})" if one.base else ""
        return f"{self.comparison.sample} can show a gap of about {number(one.detectable)}{share} or more."


def detectable(comparisons: Iterable[Comparison]) -> Detectable | None:
    """For the first of the comparisons that is unclear."""
    unclear = (one for one in comparisons if one.status == "unclear" and one.difference.detectable > 0)
    return next(map(Detectable, unclear), None)


@dataclass(frozen=True)
class AgainstBaseline(Contest):
    """Which systems clearly beat the baseline on one metric. `comparisons` has the best first."""

    comparisons: Sequence[Comparison]
    aside: Mapping[str, Aside]

    def having(self, *statuses: str) -> list[str]:
        return [one.system for one in self.comparisons if one.status in statuses]

    def __str__(self) -> str:
        first = self.comparisons[0]
        where = f"{first.baseline} on {inline(first.spec.label)}"
        if len(self.having("untested")) == len(self.comparisons):
            first = next((one for one in self.comparisons if one.system not in self.aside), first)
            return f"{first.system} differs from {where} by {number(first.difference.estimate, signed=True)}, untested"
        if len(self.having("barred")) == len(self.comparisons):
            return f"No fair comparison with {where}: {first.bar}"
        return self._tested(where) + leaving_out({n: self.aside[n] for n in self.having("barred") if n in self.aside})

    def _tested(self, where: str) -> str:
        first = self.comparisons[0]
        verbs = (
            ("clearly beats", "clearly beat") if first.spec.sign else ("clearly differs from", "clearly differ from")
        )
        text = f"{agreeing(self.having('better', 'higher', 'lower') or ['Nothing'], *verbs)} {where}"
        if mixed := self.having("mixed"):
            return f"{text}; for {listed(mixed)}, the mean and the ranks disagree"
        worse = self.having("worse")
        return f"{text}; {agreeing(worse, 'is', 'are')} clearly worse" if worse and not self.having("better") else text


@dataclass(frozen=True)
class ClearDifferences(Contest):
    """How many pairs of systems clearly differ."""

    comparisons: Sequence[Comparison]

    def __str__(self) -> str:
        label = inline(self.comparisons[0].spec.label)
        if not (tested := [one for one in self.comparisons if one.status not in ("untested", "barred")]):
            return f"The differences in {label} cannot be tested"
        clear, mixed = sum(one.significant for one in tested), sum(one.status == "mixed" for one in tested)
        verb = "differs" if 1 in (clear, len(tested)) else "differ"
        text = f"{clear} of {counted(len(tested), 'pair')} of systems clearly {verb} in {label}"
        return text + (f"; in {mixed}, the mean and the ranks disagree" if mixed else "")


@dataclass(frozen=True)
class UserSplit(Statement):
    """For what share of the users a system does better than the baseline, and for what share worse."""

    comparison: Comparison

    def __str__(self) -> str:
        one, counts = self.comparison, self.comparison.difference
        wins, losses = (
            percent((count or 0) / (counts.requests or counts.users or 1)) for count in (counts.wins, counts.losses)
        )
        mean = ", on average over the runs" * counts.replicated
        more, less = ("better", "worse") if one.spec.sign else ("higher", "lower")
        return f"{one.system} is {more} than {one.baseline} for {wins} of users, and {less} for {losses}{mean}"


@dataclass(frozen=True)
class UserTies(Statement):
    """For what share of the users a system and the baseline score the same."""

    comparison: Comparison

    def __str__(self) -> str:
        counts = self.comparison.difference
        share = (counts.ties or 0) / (counts.requests or counts.users or 1)
        return f"For {percent(share)} of users the two score the same"


@dataclass(frozen=True)
class GroupWinners(Contest):
    """The groups in which another system clearly beats the leader, by the paired test."""

    grouping: str
    leader: str
    winners: Mapping[str, tuple[str, ...]]  # system -> its groups

    def __str__(self) -> str:
        (system, groups), *rest = self.winners.items()
        wins = [f"{system} clearly beats {self.leader} for {_quoted(groups)}"]
        wins += [f"{other} does for {_quoted(own)}" for other, own in rest]
        return f"By {inline(self.grouping)}, {listed(wins, 3)}"


@dataclass(frozen=True)
class GroupRange(Statement):
    """The leader's lowest and highest score among the large groups; `ends` is empty with fewer than two."""

    grouping: str
    leader: str
    ends: Mapping[str, tuple[str, ...]]  # the score as printed -> its groups

    def __str__(self) -> str:
        by, ends = f"By {inline(self.grouping)}", [f"{text} for {_quoted(own)}" for text, own in self.ends.items()]
        if not ends:
            return f"{by}, there are too few large groups to compare"
        return f"{by}, {self.leader} scores {'from ' * (len(ends) > 1)}{' to '.join(ends)}"


def group_leader(table: pd.DataFrame, grouping: str, leader: str, challengers: Mapping[str, Comparison]) -> Statement:
    """What to say of `segments.by_segment`'s table, given the tests of `segments.challengers`."""
    winners: dict[str, tuple[str, ...]] = {}
    for group, one in challengers.items():
        if one.status == "better":
            winners[one.system] = (*winners.get(one.system, ()), group)
    if winners:
        return GroupWinners(grouping, leader, winners)
    own = table[(table["system"] == leader) & (table["users"] >= FEWEST_USERS)].set_index("group")["value"].to_dict()
    write = formatter(table["value"])
    ends = [top(own, write, sign) for sign in (-1, 1)] if len(own) > 1 else []
    return GroupRange(grouping, leader, {write(own[groups[0]]): groups for groups in ends})
