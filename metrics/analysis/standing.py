"""The standing of the systems on one metric. Every heading, bold cell, mark, front, selection and gate reads it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from metrics.analysis.comparing import Comparison
from metrics.analysis.eligibility import Aside
from metrics.analysis.leaderboard import MetricColumn, top
from metrics.analysis.wording import Write, formatter
from metrics.findings import Finding
from metrics.kernels.memo import lazy


@dataclass(frozen=True)
class Focus:
    """The systems that a statement should speak of first, and those that it may not call best."""

    order: Sequence[str]  # best first on the main metric; those that are set aside on it last
    baseline: str
    aside: Mapping[str, Aside] = field(default_factory=dict)

    def leader(self, among: Collection[str]) -> str:
        """The best of these systems on the main metric."""
        return next(name for name in self.order if name in among)

    def spoken_of(self, among: Collection[str]) -> list[str]:
        """The leader, and then the baseline or else the nearest rival."""
        leader = self.leader(among)
        others = [name for name in (self.baseline, *self.order) if name in among and name != leader]
        return [leader, *([name for name in others if name not in self.aside] or others)[:1]]

    def contenders(self, among: Collection[str]) -> list[str]:
        """Those of these systems that are not set aside, in order; or all, if all are."""
        ordered = [name for name in self.order if name in among]
        return [name for name in ordered if name not in self.aside] or ordered

    def best(self, values: Mapping[str, float], write: Write, sign: int) -> tuple[tuple[str, ...], dict[str, Aside]]:
        """The contenders whose value prints like the best, and the systems that are set aside and do as well."""
        best = top({name: values[name] for name in self.contenders(values)}, write, sign)
        bar = values[best[0]]
        level = [name for name, own in values.items() if write(own) == write(bar) or (own - bar) * (sign or 1) > 0]
        return best, {name: self.aside[name] for name in level if name not in best}


@dataclass(frozen=True, kw_only=True)
class Standing(MetricColumn):
    """One metric's scores, with who may be called best, why others may not, and what is clear.

    `View.standing` makes it. `comparisons` and `against` are there only if it was asked to test.
    """

    focus: Focus
    users: int  # that the scores are over
    withholding: Sequence[Finding] = ()  # with any of these, no system is best
    comparisons: Mapping[str, Comparison] = field(default_factory=dict)  # each system against the baseline
    against: Sequence[Comparison] = ()  # the leader against each rival, the runner-up first

    @lazy
    def passed_over(self) -> dict[str, Aside]:
        """The systems that are set aside and would otherwise be best, or that no test can be run against."""
        values, aside = self.values, self.focus.aside
        level = self.focus.best(values, formatter(values.values()), self.spec.sign)[1] if values else {}
        return level | {name: why for name, why in aside.items() if why is Aside.DOUBT}

    @lazy
    def ranked(self) -> dict[str, float]:
        """The scores of the systems in the contest, the leader's first."""
        return {name: value for name, value in self.values.items() if name not in self.passed_over} or self.values

    @property
    def leader(self) -> str:
        """The system with the best score of those in the contest. It is the winner only if the lead is `clear`."""
        return next(iter(self.ranked))

    @property
    def unfair(self) -> bool:
        """Whether scores that cannot be trusted leave no contest: no leader, or none to set it against."""
        doubted = any(why is not Aside.CHANCE for why in self.passed_over.values())
        return bool(self.values) and (self.leader in self.focus.aside or (doubted and len(self.ranked) < 2))

    @property
    def best(self) -> list[str]:
        """The systems that are called best at the usual three digits."""
        return self.best_at(formatter(self.values.values()))

    def best_at(self, write: Write) -> list[str]:
        """The systems whose score prints like the leader's. None is best if all are, or if no winner may be named."""
        if self.withholding or self.unfair or not self.spec.sign:
            return []
        level = [name for name in top(self.ranked, write, self.spec.sign) if name not in self.focus.aside]
        return level if len(level) < len(self.ranked) else []

    @property
    def places(self) -> dict[str, float]:
        """The place of each system in the contest, from the worst (0) to the best (1); 0.5 if all are equal."""
        values = {} if self.withholding or self.unfair else self.ranked
        best, worst = [*values.values(), 0][0], [0, *values.values()][-1]
        return {name: (value - worst) / (best - worst) if best != worst else 0.5 for name, value in values.items()}

    @lazy
    def level(self) -> tuple[str, ...]:
        """The rivals that the leader does not clearly beat; with no better direction, those that score the same."""
        alike = top(self.ranked, formatter(self.ranked.values()), self.spec.sign)

        def is_beaten(one: Comparison) -> bool:
            # One number for all users, from runs that do not vary, is taken as it prints.
            exact = one.status == "untested" and one.difference.users is None
            return one.status == "better" or (exact and one.baseline not in alike and one.gain > 0)

        return tuple(one.baseline for one in self.against if not is_beaten(one)) if self.spec.sign else alike[1:]

    @property
    def clear(self) -> bool:
        """Whether the leader is the winner: it may be called best, and it clearly beats every rival."""
        return bool(self.against) and not (self.level or self.withholding or self.unfair)

    @property
    def obstacle(self) -> Comparison | None:
        """The first test that stands in the way of a clear lead."""
        return next((one for one in self.against if one.baseline in self.level), None)
