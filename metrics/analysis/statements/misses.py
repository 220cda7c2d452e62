"""Statements about the liked items that a system missed."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from metrics.analysis.leaderboard import top
from metrics.analysis.misses import CAUSES, COLUMNS
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import Write, formatter, listed, percent

CAUSE_NAMES = dict(
    zip(CAUSES, ("No list", "Ranked too low", "New item", "Never listed", "Listed for others"), strict=True)
)
CAUSE_WORDS = {
    "no-list": "the user has no list",
    "below-cutoff": "the item is in the user's list, but too far down",
    "new-item": "the item is in nobody's history",
    "never-listed": "it lists the item for nobody",
    "other": "it lists the item, but only for other users",
}


def count(value: float) -> str:
    """A count, which has a decimal if it is a mean over seeds or folds."""
    return f"{value:,.1f}".removesuffix(".0")


@dataclass(frozen=True)
class MainCause(Statement):
    """`causes` are those with the largest share of the misses: several if they print alike, none if none is missed."""

    system: str
    liked: float
    missed: float
    causes: tuple[str, ...]
    share: float

    def __str__(self) -> str:
        if not self.causes:
            return f"{self.system} misses no liked item"
        which = "The main cause" if len(self.causes) == 1 else "The main causes"
        size = f"{percent(self.share)} of the misses{' each' * (len(self.causes) > 1)}"
        why = "; ".join(CAUSE_WORDS[cause] for cause in self.causes)
        return f"{self.system} misses {percent(self.missed / self.liked)} of the liked items. {which} ({size}): {why}"


def main_cause(system: str, counts: pd.Series) -> MainCause:
    """`counts` is the system's row of `misses.by_system`."""
    missed = float(counts[list(CAUSES)].sum())
    shares = {cause: float(counts[cause]) / missed for cause in CAUSES if counts[cause]}
    return MainCause(system, float(counts.sum()), missed, top(shares, percent), max(shares.values(), default=0))


@dataclass(frozen=True)
class MostMissed(Statement):
    """The items or groups with the most misses. `found` is the share of the likes found there, if there is just one."""

    system: str
    kind: str  # such as "item" or "tier"
    names: tuple[str, ...]
    misses: float
    found: float | None = None
    densest: tuple[str, float] | None = None  # another group, if that alone has most misses for each liked item
    cause: str | None = None  # if only its misses are counted

    def __str__(self) -> str:
        if not self.names:
            return f"{self.system} has no such misses"
        times = f"{count(self.misses)} {'miss' if self.misses == 1 else 'misses'}{' each' * (len(self.names) > 1)}"
        found = "" if self.found is None else f"; {percent(self.found)} of its likes are found"
        why = f" as “{CAUSE_NAMES[self.cause].lower()}”" if self.cause else ""
        most = f"The {self.kind} that {self.system} misses most{why}: {listed(self.names, 3)} ({times}{found})"
        return most + (f". Per item: {self.densest[0]} ({count(self.densest[1])} each)" if self.densest else "")


def most_missed_item(system: str, items: pd.DataFrame, cause: str | None = None) -> MostMissed:
    """`items` is from `misses.by_item`."""
    most = items[items["misses"].round(1) == items["misses"].round(1).max()]
    names = most["title"].fillna(most["item"]) if "title" in most else most["item"]
    return MostMissed(system, "item", tuple(names), float(most["misses"].max()) if len(most) else 0, cause=cause)


def most_missed_group(system: str, kind: str, groups: pd.DataFrame) -> MostMissed:
    """`groups` is from `misses.by_group`."""
    misses = groups[list(CAUSES)].sum(axis=1)
    names = top({str(name): float(own) for name, own in misses.items() if own}, count)
    found = float(groups.loc[names[0], "found"] / groups.loc[names[0], COLUMNS].sum()) if len(names) == 1 else None
    each = misses / groups["items"]
    dense = top({str(name): float(own) for name, own in each.items() if own}, count)
    densest = (dense[0], float(each.max())) if len(dense) == 1 and dense[0] not in names else None
    return MostMissed(system, kind, names, float(misses.max()), found, densest)


@dataclass(frozen=True)
class Headroom(Statement):
    """What the best order of a system's own lists would score."""

    system: str
    label: str
    now: float
    best: float
    write: Write

    def __str__(self) -> str:
        now, best = self.write(self.now), self.write(self.best)
        lift = f"re-ranking of its own lists would lift the {self.label} of {self.system}"
        return f"No {lift} above {now}" if now == best else f"A perfect {lift} from {now} to {best}"


def headroom(system: str, label: str, table: pd.DataFrame) -> Headroom:
    """`table` is from `misses.perfect_order`."""
    now, best = table.loc[system].tolist()
    return Headroom(system, label, now, best, formatter(table.to_numpy().ravel().tolist()))
