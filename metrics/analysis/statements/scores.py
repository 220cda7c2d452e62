"""Statements about one score per system, a table of scores, and one metric against another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from metrics.analysis.leaderboard import MetricColumn
from metrics.analysis.statements.base import (
    Focus,
    SkippedRows,
    Statement,
    rests_on_predicted_rows,
    set_aside,
    superlative,
)
from metrics.analysis.statements.off_policy import support
from metrics.analysis.wording import Write, agreeing, formatter, inline, listed, opening


def _for_each(quoted: Mapping[str, str]) -> str:
    return listed([f"{text} for {name}" for name, text in quoted.items()])


@dataclass(frozen=True)
class Values(Statement):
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
    aside: tuple[str, ...] = ()
    close: str | None = None  # the runner-up, if its interval overlaps the best one's

    def __str__(self) -> str:
        who = f"{agreeing(self.best, 'has', 'share')} the {superlative(self.sign)}"
        value, others = self.quoted[self.best[0]], {n: text for n, text in self.quoted.items() if n not in self.best}
        if next(iter(self.quoted)) not in self.best:
            return f"{opening(self.label)} is {_for_each(others)}; {who}, {value}{set_aside(self.aside)}"
        close = f", with {self.close} close behind at {others.pop(self.close)}" if self.close else ""
        against = f", {'and' if close else 'against'} {_for_each(others)}" if others else ""
        return f"{who} {self.label}: {value}{close}{against}{set_aside(self.aside)}"


@dataclass(frozen=True)
class NoFairWinner(Statement):
    """The system with the best value skips many rows that others predict."""

    label: str
    system: str
    rows: int

    def __str__(self) -> str:
        return f"No fair winner: {self.system} has the best {self.label}, but skips {self.rows:,} of the rows"


def who_leads(
    label: str, values: Mapping[str, float], focus: Focus, sign: int, write: Write, close: str | None = None
) -> Statement:
    """What to say of one value per system. `sign` is 1 if higher is better, −1 if lower is, and 0 if neither."""
    printed = {name: write(value) for name, value in values.items()}
    if len(values) > 1 and len(set(printed.values())) == 1:
        return Tied(label, next(iter(printed.values())))
    quoted = {name: printed[name] for name in focus.spoken_of(values)}
    best, aside = focus.best(values, write, sign)
    if len(best) == len(focus.contenders(values)) and aside:
        return Values(label, quoted | {aside[0]: printed[aside[0]]})
    if len(values) == 1:
        return Values(label, quoted)
    close = close if best == (focus.leader(values),) and not aside and close not in (*best, *focus.chance) else None
    quoted |= {name: printed[name] for name in (best[0], close) if name}
    return Leads(label, sign, best, quoted, aside, close)


def unfair_winner(columns: Sequence[MetricColumn], skipped: SkippedRows | None) -> Statement | None:
    """For the first column whose best system may owe its place to the rows that it skips, or to a few logged rows."""
    for column in columns:
        if next(iter(column.values), None) in column.doubts:
            return support(column)
        for system in column.best if rests_on_predicted_rows(column.spec) else ():
            if skipped and skipped.many(system):
                return NoFairWinner(inline(column.spec.label), system, skipped.rows[system])
    return None


def column_leader(column: MetricColumn, focus: Focus, write: Write | None = None) -> Statement:
    """`who_leads` for a metric."""
    write = write or formatter(column.values.values())
    return who_leads(inline(column.spec.label), column.values, focus, column.spec.sign, write, column.close_second)


@dataclass(frozen=True)
class Wins(Statement):
    """Who has the best value, alone or shared, of each metric that tells the systems apart."""

    winners: Mapping[str, tuple[str, ...]]  # by the metric's label
    metrics: int  # in the table, with a winner or not
    leader: str
    aside: tuple[str, ...]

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
            text = (
                f"No system is best at everything: {self.leader} has the best value of "
                f"{counts[self.leader] or 'none'} of {contested} metrics, and {other} of {count}"
            )
        return text + set_aside(self.aside)


def table_leader(columns: Sequence[MetricColumn], focus: Focus) -> Statement:
    """What to say of a table of scores. Every column must have a value."""
    contested = [column for column in columns if column.best]
    if len(contested) < 2:
        return column_leader([*contested, *columns][0], focus)
    found = {c.spec.label: focus.best(c.values, formatter(c.values.values()), c.spec.sign) for c in contested}
    aside = tuple(dict.fromkeys(name for _, names in found.values() for name in names))
    shown = {name for column in contested for name in column.values}
    if aside and len(focus.contenders(shown)) == 1:
        return column_leader(contested[0], focus)
    return Wins({label: best for label, (best, _) in found.items()}, len(columns), focus.leader(shown), aside)


@dataclass(frozen=True)
class Front(Statement):
    """The Pareto front: the systems that no other matches on both metrics and beats on one, as they are printed."""

    across: str
    up: str
    points: Mapping[str, tuple[str, str]]  # the front, from the best on `up` to the best on `across`
    aside: tuple[str, ...]
    epithet: str = ""  # for the best on `across`, such as "the most novel"

    def __str__(self) -> str:
        first, *_, last = [*self.points.values()] * 2
        tops, ends = ([name for name, point in self.points.items() if point == end] for end in (first, last))
        best = f"{self.epithet} by" if self.epithet else "best on"
        if first == last:
            text = f"No trade-off: {agreeing(tops, 'is', 'are', len(tops))} best on {self.up} and {best} {self.across}"
        else:
            between = [name for name in self.points if name not in (*tops, *ends)]
            text = (
                f"{agreeing(tops, 'is', 'are', len(tops))} best on {self.up}; "
                f"{agreeing(ends, 'is', 'are', len(ends))} {best} {self.across}, {last[0]} against {first[0]}"
            )
            text += f"; {agreeing(between, 'lies', 'lie', len(between))} between them on the front" if between else ""
        return text + set_aside(self.aside)


def trade_off(x: MetricColumn, y: MetricColumn, focus: Focus, epithet: str = "") -> Statement:
    """What to say of the systems that have both metrics. There is a front only if both have a better direction."""
    if doubtful := next((column for column in (y, x) if column.doubts), None):
        return support(doubtful)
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
    aside = tuple(name for name in both if name not in contenders and on_front(name))
    return Front(inline(x.spec.label), inline(y.spec.label), points, aside, epithet)


def _places(column: MetricColumn, write: Write) -> dict[str, int]:
    """Each system's place from the best, 0, down. Values that print alike share a place."""
    texts = [write(value) for value in column.values.values()]
    return {name: texts.index(text) for name, text in zip(column.values, texts, strict=True)}
