"""Statements about curves, given as frames with the columns system, x and y."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from metrics.analysis.curves import FEWEST_ROWS, lists_to_recover
from metrics.analysis.eligibility import Aside, leaving_out
from metrics.analysis.leaderboard import top
from metrics.analysis.standing import Focus
from metrics.analysis.statements.base import Contest, Statement, superlative
from metrics.analysis.wording import Write, agreeing, formatter, listed, opening

MOST_PLACES = 8  # that a heading lists


def _curve_of(frame: pd.DataFrame, system: str) -> dict[float, float]:
    """One system's points, less those that too few rows are behind, unless that leaves none."""
    own = frame[frame["system"] == system]
    if "n" in own and (enough := own["n"] >= FEWEST_ROWS).any():
        own = own[enough]
    return own.set_index("x")["y"].sort_index().to_dict()


def _place(along: str, x: str) -> str:
    """A place on the x axis: "k = 5", or "recall level 50%"."""
    return f"{along} = {x}" if len(along) == 1 else f"{along} {x}"


def _tried(along: str, places: Sequence[str]) -> str:
    """All the places that were compared: "each k tried (1, 2 and 5)". Nothing is known of those between them."""
    if len(places) == 1:
        return _place(along, places[0])
    if len(places) > MOST_PLACES:
        return f"each {along} tried ({len(places)} from {places[0]} to {places[-1]})"
    return f"each {along} tried ({listed(places, MOST_PLACES)})"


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
    places: Sequence[str]

    def __str__(self) -> str:
        return f"{listed(self.systems)} have the same {self.label} at {_tried(self.along, self.places)}"


@dataclass(frozen=True)
class StaysAhead(Contest):
    """No other curve is ahead of these at any of the `places`. With `caught`, another is level with them somewhere."""

    label: str
    along: str
    sign: int
    systems: tuple[str, ...]
    places: Sequence[str]
    caught: bool
    aside: Mapping[str, Aside]

    def __str__(self) -> str:
        verb = agreeing(self.systems, "has or shares" if self.caught else "has", "share")
        where = _tried(self.along, self.places)
        return f"{verb} the {superlative(self.sign)} {self.label} at {where}{leaving_out(self.aside)}"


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
    """Say who is ahead where every contender has a point, at the four digits that a chart shows for one."""
    write, systems = "{:.4g}".format, set(frame["system"])
    at = {x: own.set_index("system")["y"].to_dict() for x, own in frame.groupby("x")}
    contenders = focus.contenders(systems)
    found = {x: focus.best(values, write, sign) for x, values in at.items() if values.keys() >= set(contenders)}
    ahead = {x: best for x, (best, _) in found.items()}
    aside = {name: why for _, passed in found.values() for name, why in passed.items()}
    if len(systems) == 1 or not found or (len(contenders) == 1 and aside):
        return course(frame, focus, label, along, write_x)
    always = tuple(name for name in contenders if all(name in best for best in ahead.values()))
    tried = [write_x(x) for x in ahead]
    if len(always) == len(contenders) > 1:
        return SameCurves(label, along, always, tried)
    if always:
        return StaysAhead(label, along, sign, always, tried, any(best != always for best in ahead.values()), aside)
    # The telling places are those with the fewest systems level at the top.
    places = sorted(ahead, key=lambda x: (len(ahead[x]), -x))
    other = min(reversed(places), key=lambda x: (set(ahead[x]) >= set(ahead[places[0]]), len(ahead[x])))
    return Crosses(label, along, sign, {write_x(x): ahead[x] for x in sorted([other, places[0]])}, aside)


@dataclass(frozen=True)
class LargestError(Statement):
    """The true ratings at which one system's mean error is largest. With `some_rare`, rare ones are left out."""

    system: str
    ratings: tuple[float, ...]
    error: str
    some_rare: bool

    def __str__(self) -> str:
        where = listed([f"{rating:.3g}" for rating in self.ratings])
        rare = f" (of those with {FEWEST_ROWS} rows or more)" * self.some_rare
        return f"The mean error of {self.system} is largest, {self.error}, for true ratings of {where}{rare}"


def largest_error(frame: pd.DataFrame, focus: Focus) -> LargestError:
    system = focus.leader(set(frame["system"]))
    curve = _curve_of(frame, system)
    write = formatter(curve.values())
    some_rare = len(curve) < len(frame[frame["system"] == system])
    return LargestError(system, top(curve, write), write(max(curve.values())), some_rare)


@dataclass(frozen=True)
class Recovery(Contest):
    """For each system whose hit rate drops at a change of taste, the list at which it is back, or None."""

    back_at: Mapping[str, int | None]
    aside: Mapping[str, Aside]  # the systems that drop too, and are left out

    def __str__(self) -> str:
        if not self.back_at:
            return "No system's hit rate drops by more than a quarter at the change of taste"
        aside = leaving_out(self.aside)
        if not (back := {name: step for name, step in self.back_at.items() if step}):
            return "No system that drops at the change is back at its old hit rate in the lists shown" + aside
        first = agreeing(top(back, str, -1), "is", "are")
        when = f"at list {min(back.values())}"
        return f"Of the systems that drop, {first} the first back at the old hit rate, {when}{aside}"


def recovery(frame: pd.DataFrame, focus: Focus) -> Recovery:
    """A system at chance level has nothing to recover, so it counts only if no other drops."""
    found = lists_to_recover(frame)
    kept = {name: found[name] for name in focus.contenders(found)}
    return Recovery(kept, {name: focus.aside[name] for name in found if name not in kept})
