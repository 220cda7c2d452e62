"""Statements about one score per system, a table of scores, and one metric against another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from metrics.analysis.eligibility import Aside, SkippedRows, leaving_out
from metrics.analysis.standing import Focus, Standing
from metrics.analysis.statements.base import Contest, Statement, Withheld, superlative
from metrics.analysis.statements.off_policy import support
from metrics.analysis.wording import Write, agreeing, formatter, inline, listed, opening


def _for_each(quoted: Mapping[str, str]) -> str:
    return listed([f"{text} for {name}" for name, text in quoted.items()])


@dataclass(frozen=True)
class PlainScores(Statement):
    """The values of a system or two, where there is no contest."""

    label: str
    quoted: Mapping[str, str]  # system -> its value as printed

    def __str__(self) -> str:
        return f"{opening(self.label)} is {_for_each(self.quoted)}"


@dataclass(frozen=True)
class Tied(Statement):
    """All systems print the same value."""

    label: str
    value: str

    def __str__(self) -> str:
        return f"{opening(self.label)} is {self.value} for every system"


@dataclass(frozen=True)
class Leads(Statement):
    """`best` have the best value, or with `sign` 0 the highest. `quoted` starts with the main metric's leader."""

    label: str
    sign: int
    best: tuple[str, ...]
    quoted: Mapping[str, str]
    aside: Mapping[str, Aside]

    @property
    def judges(self) -> bool:
        return bool(self.sign)

    def __str__(self) -> str:
        who = f"{agreeing(self.best, 'has', 'share')} the {superlative(self.sign)}"
        value, others = self.quoted[self.best[0]], {n: text for n, text in self.quoted.items() if n not in self.best}
        if next(iter(self.quoted)) not in self.best:
            return f"{opening(self.label)} is {_for_each(others)}; {who}, {value}{leaving_out(self.aside)}"
        against = f", against {_for_each(others)}" if others else ""
        return f"{who} {self.label}: {value}{against}{leaving_out(self.aside)}"


@dataclass(frozen=True)
class NoFairWinner(Statement):
    """The system with the best value is set aside, and that leaves no contest."""

    label: str
    system: str
    why: Aside

    def __str__(self) -> str:
        return f"No fair winner: {self.system} has the best {self.label}, but is set aside {self.why}"


@dataclass(frozen=True)
class RowsDiffer(Statement):
    """Some systems have no prediction for truth rows that others predict, so their scores cover different rows."""

    skipped: SkippedRows

    def __str__(self) -> str:
        skips = listed([f"{name} skips {count:,}" for name, count in self.skipped.rows.items()])
        return f"The rating scores cover different rows: of {self.skipped.of:,}, {skips}"


def who_leads(label: str, values: Mapping[str, float], focus: Focus, sign: int, write: Write) -> Statement:
    """What to say of one value per system. `sign` is 1 if higher is better, −1 if lower is, and 0 if neither."""
    printed = {name: write(value) for name, value in values.items()}
    if len(values) > 1 and len(set(printed.values())) == 1:
        return Tied(label, next(iter(printed.values())))
    quoted = {name: printed[name] for name in focus.spoken_of(values)}
    best, aside = focus.best(values, write, sign)
    if len(best) == len(focus.contenders(values)) and aside:
        return PlainScores(label, quoted | {name: printed[name] for name in [*aside][:1]})
    if len(values) == 1:
        return PlainScores(label, quoted)
    return Leads(label, sign, best, quoted | {best[0]: printed[best[0]]}, aside)


def no_contest(standing: Standing) -> Statement | None:
    """Say why the standing allows no winner at all; None if it allows one."""
    label, first = inline(standing.spec.label), next(iter(standing.values))
    if standing.withholding and standing.spec.sign and len(standing.values) > 1:
        return Withheld(standing.withholding, label)
    if not standing.unfair:
        return None
    return support(standing) if standing.doubts else NoFairWinner(label, first, standing.focus.aside[first])


def column_leader(standing: Standing, write: Write | None = None) -> Statement:
    """What to say of one metric."""
    label, write = inline(standing.spec.label), write or formatter(standing.values.values())
    return no_contest(standing) or who_leads(label, standing.values, standing.focus, standing.spec.sign, write)


@dataclass(frozen=True)
class Wins(Contest):
    """Who has the best value, alone or shared, of each metric that tells the systems apart."""

    winners: Mapping[str, tuple[str, ...]]  # by the metric's label
    metrics: int  # in the table, with a winner or not
    leader: str
    aside: Mapping[str, Aside]

    @property
    def counts(self) -> Counter[str]:
        return Counter(system for systems in self.winners.values() for system in systems)

    def __str__(self) -> str:
        counts, contested = self.counts, len(self.winners)
        if everywhere := [system for system, count in counts.items() if count == contested]:
            which = " that has a winner" * (contested < self.metrics)
            text = f"{agreeing(everywhere, 'has', 'share')} the best value of every metric here{which}"
        else:
            other, count = next((name, count) for name, count in counts.most_common() if name != self.leader)
            own = f"{counts[self.leader] or 'none'} of {contested} metrics"
            text = f"No system is best at everything: {self.leader} is best on {own}, and {other} on {count}"
        return text + leaving_out(self.aside)


def table_leader(standings: Sequence[Standing]) -> Statement:
    """What to say of a table of scores, as its bold cells do. Every column must have a value."""
    contested = [one for one in standings if one.best]
    if len(contested) < 2:
        first = column_leader([*contested, *standings][0])
        return Withheld(first.findings) if isinstance(first, Withheld) and len(standings) > 1 else first
    aside = {name: why for one in standings if one.spec.sign for name, why in one.passed_over.items()}
    leader = contested[0].focus.leader({name for one in contested for name in one.ranked})
    return Wins({one.spec.label: tuple(one.best) for one in contested}, len(standings), leader, aside)


@dataclass(frozen=True)
class Front(Contest):
    """The Pareto front: the systems that no other matches on both metrics and beats on one, as they are printed."""

    across: str
    up: str
    points: Mapping[str, tuple[str, str]]  # the front, from the best on `up` to the best on `across`
    aside: Mapping[str, Aside]
    epithet: str = ""  # for the best on `across`, such as "the most novel"

    def __str__(self) -> str:
        first, *_, last = [*self.points.values()] * 2
        tops, ends = ([name for name, point in self.points.items() if point == end] for end in (first, last))
        best = f"{self.epithet} by" if self.epithet else "best on"
        if first == last:
            text = f"No trade-off: {agreeing(tops, 'is', 'are', len(tops))} best on {self.up} and {best} {self.across}"
        else:
            beside = f"against {first[0]} for {listed(tops, len(tops))}"
            text = f"{agreeing(ends, 'is', 'are', len(ends))} {best} {self.across}: {last[0]}, {beside}"
        return text + leaving_out(self.aside)


def trade_off(x: Standing, y: Standing, epithet: str = "") -> Statement:
    """What to say of the systems that have both metrics. There is a front only if both have a better direction."""
    if barred := no_contest(y) or no_contest(x):
        return barred
    focus = replace(x.focus, aside={**x.focus.aside, **y.focus.aside})
    both = {name: value for name, value in x.values.items() if name in y.values}
    write_x, write_y = formatter(x.values.values()), formatter(y.values.values())
    contenders = focus.contenders(both)
    if len(contenders) == 1 or not (x.spec.sign and y.spec.sign):
        return who_leads(inline(x.spec.label), both, focus, x.spec.sign, write_x)
    xs, ys = _places(x, write_x), _places(y, write_y)

    def on_front(name: str) -> bool:
        own = xs[name], ys[name]
        return not any((xs[o], ys[o]) != own and xs[o] <= own[0] and ys[o] <= own[1] for o in contenders)

    front = sorted(filter(on_front, contenders), key=ys.__getitem__)
    points = {name: (write_x(both[name]), write_y(y.values[name])) for name in front}
    aside = {name: focus.aside[name] for name in both if name not in contenders and on_front(name)}
    return Front(inline(x.spec.label), inline(y.spec.label), points, aside, epithet)


def _places(column: Standing, write: Write) -> dict[str, int]:
    """Each system's place from the best, 0, down. Values that print alike share a place."""
    texts = [write(value) for value in column.values.values()]
    return {name: texts.index(text) for name, text in zip(column.values, texts, strict=True)}
