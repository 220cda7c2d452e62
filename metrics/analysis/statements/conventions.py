"""Statements about what a score owes to other tools' rules, and to ties."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from metrics.analysis.conventions import Tool
from metrics.analysis.leaderboard import top
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import Write, inline, listed, percent


@dataclass(frozen=True)
class ScoreRange(Statement):
    """The lowest and highest score that one system's lists get, as printed."""

    system: str
    label: str
    cause: str  # such as "the order of ties"
    low: str
    high: str

    def __str__(self) -> str:
        if self.low == self.high:
            return f"Regardless of {self.cause}, {self.system} scores {self.low} on {self.label}"
        return f"Depending on {self.cause}, {self.system} scores from {self.low} to {self.high} on {self.label}"


def score_range(system: str, label: str, cause: str, scores: Sequence[float], write: Write) -> ScoreRange:
    return ScoreRange(system, inline(label), cause, write(min(scores)), write(max(scores)))


@dataclass(frozen=True)
class OrderByTool(Statement):
    """Per tool, the pairs (ahead, behind) that it orders the other way round than the defaults do."""

    swaps: Mapping[str, Sequence[tuple[str, str]]]

    def __str__(self) -> str:
        alike: dict[str, list[str]] = {}
        for title, pairs in self.swaps.items():
            alike.setdefault(listed([f"{a} above {b}" for a, b in pairs], 3), []).append(title)
        orders = [f"Under {listed(titles, 8)}: {order}." for order, titles in alike.items()]
        return " ".join(orders) or "No tool here reverses the order of any two systems."


def order_by_tool(tools: Sequence[Tool], write: Write) -> OrderByTool:
    """A swap counts only if the two scores print differently, under the tool and under the defaults."""

    def visible(tool: Tool, a: str, b: str) -> bool:
        return all(write(one.column.values[a]) != write(one.column.values[b]) for one in (tools[0], tool))

    swaps = {tool.title: [pair for pair in tool.swaps if visible(tool, *pair)] for tool in tools}
    return OrderByTool({title: pairs for title, pairs in swaps.items() if pairs})


@dataclass(frozen=True)
class LargestRule(Statement):
    """The rules that move a score most on the way to a tool's. `rules` is empty if none moves it."""

    tool: str
    system: str
    rules: tuple[str, ...]
    share: float | None  # of the whole gap; None where rules pull in opposite directions
    same_score: bool

    def __str__(self) -> str:
        if self.same_score:
            return f"{self.tool} gives {self.system} the same score" + ", as its rules cancel out" * bool(self.rules)
        if not self.rules:
            return f"The gap to {self.tool} is too small to lay on one rule"
        rules = "; ".join(map(inline, self.rules))
        if self.share is None:
            return f"The rules of {self.tool} pull both ways, and none moves the score more than this: {rules}"
        if len(self.rules) > 1:
            return f"{len(self.rules)} rules each make {percent(self.share)} of the gap to {self.tool}: {rules}"
        return f"One rule makes {percent(self.share)} of the gap to {self.tool}: {rules}"


def largest_rule(tool: str, system: str, steps: Sequence[tuple[str, float]], write: Write) -> LargestRule:
    """`steps` are those of `conventions.rule_by_rule`."""
    changes = {text: after - before for (_, before), (text, after) in pairwise(steps)}
    changes = {text: change for text, change in changes.items() if write(abs(change)) != write(0)}
    rules, gap = top({text: abs(change) for text, change in changes.items()}, write), steps[-1][1] - steps[0][1]
    one_way = rules and all(change * gap > 0 for change in changes.values())
    share = min(changes[rules[0]] / gap, 1) if one_way else None
    return LargestRule(tool, system, rules, share, write(steps[0][1]) == write(steps[-1][1]))
