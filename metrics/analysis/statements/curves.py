"""Statements about curves, given as frames with the columns system, x and y."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from metrics.analysis.curves import lists_to_recover
from metrics.analysis.eligibility import Aside, leaving_out
from metrics.analysis.leaderboard import top
from metrics.analysis.standing import Focus
from metrics.analysis.statements.base import Contest, Statement, superlative
from metrics.analysis.wording import Write, agreeing, formatter, listed, opening


def _curve_of(frame: pd.DataFrame, system: str) -> dict[float, float]:
    return frame[frame["system"] == system].set_index("x")["y"].sort_index().to_dict()


def _place(along: str, x: str) -> str:
    """A place on the x axis: "k = 5", or "recall level 50%"."""
    return f"{along} = {x}" if len(along) == 1 else f"{along} {x}"


@dataclass(frozen=True)
class Course(Statement):
    """The two ends of one system's curve, each as printed (x, y)."""

    label: str
    along: str
    system: str
    first: tuple[str, str]
    last: tuple[str, str]

    def __str__(self) -> str:
        start = f"{opening(self.label)} of {self.system} is {self.first[1]} at {_place(self.along, self.first[0])}"
        return start if self.first == self.last else f"{start}, and {self.last[1]} at {self.last[0]}"


def course(
    frame: pd.DataFrame, focus: Focus, label: str, along: str, write_x: Write, write_y: Write | None = None
) -> Course:
    """Where the leader's curve starts and ends."""
    system = focus.leader(set(frame["system"]))
    curve = _curve_of(frame, system)
    write_y = write_y or formatter(curve.values())
    first, last = ((write_x(x), write_y(curve[x])) for x in (min(curve), max(curve)))
    return Course(label, along, system, first, last)


@dataclass(frozen=True)
class SameCurves(Statement):
    """The curves of these systems cannot be told apart."""

    label: str
    along: str
    systems: tuple[str, ...]

    def __str__(self) -> str:
        return f"{listed(self.systems)} have the same {self.label} at every {self.along}"


@dataclass(frozen=True)
class StaysAhead(Contest):
    """No other curve is ever ahead of these. With `caught`, another is level with them somewhere."""

    label: str
    along: str
    sign: int
    systems: tuple[str, ...]
    caught: bool
    aside: Mapping[str, Aside]

    def __str__(self) -> str:
        verb = agreeing(self.systems, "has or shares" if self.caught else "has", "share")
        return f"{verb} the {superlative(self.sign)} {self.label} at every {self.along}{leaving_out(self.aside)}"


@dataclass(frozen=True)
class Crosses(Contest):
    """No curve is ahead everywhere. `ahead` gives two places, as printed, and who is ahead at each."""

    label: str
    along: str
    sign: int
    ahead: Mapping[str, tuple[str, ...]]
    aside: Mapping[str, Aside]

    def __str__(self) -> str:
        (x, first), (later, second) = self.ahead.items()
        return (
            f"The lead changes: {agreeing(first, 'has', 'share')} the {superlative(self.sign)} "
            f"{self.label} at {_place(self.along, x)}, and {listed(second)} at {later}{leaving_out(self.aside)}"
        )


def curve_leader(frame: pd.DataFrame, focus: Focus, label: str, along: str, sign: int, write_x: Write) -> Statement:
    """Who is ahead along the curves, at the four digits that a chart shows for a point."""
    write, systems = "{:.4g}".format, set(frame["system"])
    at = {x: own.set_index("system")["y"].to_dict() for x, own in frame.groupby("x")}
    contenders = focus.contenders(systems)
    found = {x: focus.best(values, write, sign) for x, values in at.items()}
    ahead = {x: best for x, (best, _) in found.items()}
    aside = {name: why for _, passed in found.values() for name, why in passed.items()}
    if len(systems) == 1 or (len(contenders) == 1 and aside):
        return course(frame, focus, label, along, write_x)
    always = tuple(name for name in contenders if all(name in best for best in ahead.values()))
    if len(always) == len(contenders) > 1:
        return SameCurves(label, along, always)
    if always:
        return StaysAhead(label, along, sign, always, any(best != always for best in ahead.values()), aside)
    # The telling places are those with the fewest systems level at the top.
    places = sorted(ahead, key=lambda x: (len(ahead[x]), -x))
    other = min(reversed(places), key=lambda x: (set(ahead[x]) >= set(ahead[places[0]]), len(ahead[x])))
    return Crosses(label, along, sign, {write_x(x): ahead[x] for x in sorted([other, places[0]])}, aside)


@dataclass(frozen=True)
class LargestError(Statement):
    """The true ratings at which one system's mean error is largest."""

    system: str
    ratings: tuple[float, ...]
    error: str

    def __str__(self) -> str:
        where = listed([f"{rating:.3g}" for rating in self.ratings])
        return f"The mean error of {self.system} is largest, {self.error}, for true ratings of {where}"


def largest_error(frame: pd.DataFrame, focus: Focus) -> LargestError:
    system = focus.leader(set(frame["system"]))
    curve = _curve_of(frame, system)
    write = formatter(curve.values())
    return LargestError(system, top(curve, write), write(max(curve.values())))


@dataclass(frozen=True)
class Recovery(Contest):
    """For each system whose hit rate drops at a change of taste, the list at which it is back, or None."""

    back_at: Mapping[str, int | None]

    def __str__(self) -> str:
        if not self.back_at:
            return "No system's hit rate drops by more than a quarter at the change of taste"
        if not (back := {name: step for name, step in self.back_at.items() if step}):
            return "No system that drops at the change is back at its old hit rate"
        first = agreeing(top(back, str, -1), "is", "are")
        return f"Of the systems that drop, {first} the first back at the old hit rate, at list {min(back.values())}"


def recovery(frame: pd.DataFrame, focus: Focus) -> Recovery:
    """A system at chance level has nothing to recover, so it counts only if no other drops."""
    found = lists_to_recover(frame)
    return Recovery({name: found[name] for name in focus.contenders(found)})
