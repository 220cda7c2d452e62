"""Statements about the catalogue: concentration, the mix of items, targets and blocked items."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from metrics.analysis.catalog import BULK, blocked_earlier
from metrics.analysis.leaderboard import column_of, top
from metrics.analysis.one_user import UserRecord
from metrics.analysis.standing import Focus
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import Write, counted, listed, percent
from metrics.engine.evaluation import Evaluation
from metrics.study.checks.runs import BLOCKED_OUTSIDE


@dataclass(frozen=True)
class Concentration(Statement):
    """For the leader and a rival, the smallest share of the catalogue that takes BULK of the slots or views."""

    what: str
    few: Mapping[str, float]
    column: str | None = None  # of the items table, if its values take the place of the items

    def __str__(self) -> str:
        (system, share), *rest = self.few.items()
        whole, verb = (f"the values of {self.column} take", "do") if self.column else ("the catalogue takes", "does")
        text = f"Under {system}, {percent(share)} of {whole} at least {percent(BULK)} of the {self.what}"
        return text + "".join(f"; under {other}, {percent(own)} {verb}" for other, own in rest)


def concentration(lorenz: pd.DataFrame, focus: Focus, what: str, column: str | None = None) -> Concentration:
    few = lorenz.groupby("system")["few"].first().to_dict()
    return Concentration(what, {name: few[name] for name in focus.spoken_of(few)}, column)


@dataclass(frozen=True)
class HeadTier(Statement):
    """How many items the most popular tier has, and its share of the history."""

    items: int
    catalog: int
    share: float

    def __str__(self) -> str:
        return (
            f"The head, {counted(self.items, 'item')} or {percent(self.items / self.catalog)} of the catalogue, "
            f"holds {percent(self.share)} of the history"
        )


@dataclass(frozen=True)
class TopTenth(Statement):
    """The share of a system's slots that go to the most popular tenth of the catalogue."""

    system: str
    share: float

    def __str__(self) -> str:
        return f"{self.system} gives {percent(self.share)} of its slots to the most popular tenth of the catalogue"


@dataclass(frozen=True)
class Departure(Statement):
    """The attribute value whose share departs furthest from the catalogue's: for the leader, and for any system."""

    furthest: Sequence[tuple[str, str, float, float]]  # system, value, its share of the lists, and of the catalogue

    def __str__(self) -> str:
        if not self.furthest:
            return "Every system's lists have the same mix as the catalogue"
        (system, value, share, usual), *rest = self.furthest
        text = f"{value} is {percent(share)} of the lists of {system}, against {percent(usual)} of the catalogue"
        return text + "".join(
            f"; {other} departs further, with {own} at {percent(part)} against {percent(base)}"
            for other, own, part, base in rest
        )


def departure(shares: pd.DataFrame, catalog: pd.Series, focus: Focus) -> Departure:
    """`shares` has a row per system, and a column for every value of the attribute."""
    gaps, found = (shares - catalog).abs(), {}
    for system in shares.index:
        value = gaps.loc[system].idxmax()
        if percent(shares.loc[system, value]) != percent(catalog[value]):
            found[system] = (system, value, shares.loc[system, value], catalog[value])
    if not found:
        return Departure([])
    sizes = gaps.max(axis=1)[list(found)].to_dict()
    leader, widest = focus.leader(found), top(sizes, "{:.2f}".format)
    return Departure([found[leader], *([] if leader in widest else [found[widest[0]]])])


@dataclass(frozen=True)
class Underlisted(Statement):
    """The group of items whose share of a system's lists is furthest below its share of the likes, or the catalogue."""

    system: str
    group: str
    shares: Mapping[str, float]  # of the Catalogue and the Lists; with a truth, of the Likes, and of any Hits

    def __str__(self) -> str:
        shares, due = {name: percent(own) for name, own in self.shares.items()}, _due(self.shares)
        if self.shares["Lists"] >= self.shares[due] or shares["Lists"] == shares[due]:
            return f"No group has less of the lists of {self.system} than of the {due.lower()}"
        hits = f", and {shares['Hits']} of its hits" if "Hits" in shares else ""
        whole = "liked items" if due == "Likes" else "catalogue"
        return (
            f"“{self.group}” is {shares[due]} of the {whole}, but {shares['Lists']} of the lists of {self.system}{hits}"
        )


def _due(shares: Collection[str]) -> str:
    return "Likes" if "Likes" in shares else "Catalogue"


def underlisted(system: str, shares: pd.DataFrame) -> Underlisted:
    """`shares` is from `catalog.group_shares`."""
    group = (shares["Lists"] - shares[_due(shares.columns)]).idxmin()
    return Underlisted(system, str(group), shares.loc[group].to_dict())


@dataclass(frozen=True)
class MeetsTarget(Statement):
    """The systems under which an attribute value has at least its target share."""

    value: str
    target: str
    reached: tuple[str, ...]
    systems: int

    def __str__(self) -> str:
        who = f"{len(self.reached)} of {counted(self.systems, 'system')}"
        names = f": {listed(self.reached)}" if 0 < len(self.reached) < self.systems else ""
        return f"{self.value} reaches its target of {self.target} under {who}{names}"


def meets_target(value: str, shares: Mapping[str, float], target: float, write: Write) -> MeetsTarget:
    reached = tuple(name for name, share in shares.items() if share >= target - 1e-12)
    return MeetsTarget(value, write(target), reached, len(shares))


@dataclass(frozen=True)
class MostListed(Statement):
    """The items that are in most of a system's lists."""

    system: str
    items: tuple[str, ...]
    lists: int
    users: int

    def __str__(self) -> str:
        if not self.items:
            return f"{self.system} shows these users nothing"
        each = "each of " * (len(self.items) > 1)
        return f"{self.system} shows {each}{listed(self.items, 2)} to {percent(self.lists / self.users)} of users"


def most_listed(system: str, items: pd.DataFrame, users: int) -> MostListed:
    """`items` are the rows of `catalog.item_table` that are in any list."""
    most = items[items["lists"] == items["lists"].max()]
    ids = "item " + most["item"].astype(str)
    names = most["title"].fillna(ids) if "title" in most else ids
    return MostListed(system, tuple(names), int(most["lists"].iloc[0]) if len(most) else 0, users)


@dataclass(frozen=True)
class NeverListed(Statement):
    """How many items of the catalogue are in none of a system's lists."""

    system: str
    items: int
    k: int

    def __str__(self) -> str:
        return f"{self.system} leaves {counted(self.items, 'item')} out of every top {self.k}"


@dataclass(frozen=True)
class Blocked(Statement):
    """Whether any list holds a blocked item. It is clear only if there was something to check against."""

    k: int
    # The blocked slots of each system that has any, most first:
    inside: Mapping[str, float]  # in the audience's latest lists
    outside: Mapping[str, float]  # in those of other users
    earlier: Mapping[str, float] | None  # in earlier snapshots; None if there are some that could not be checked
    matched: bool  # whether the blocklist names any known item
    unchecked: tuple[str, ...] = ()  # the systems whose item ids are not those of the other files

    @property
    def clear(self) -> bool:
        return self.matched and self.earlier == {} and not (self.inside or self.outside or self.unchecked)

    def __str__(self) -> str:
        if self.inside or self.outside:
            slots = Counter(self.inside) + Counter(self.outside)
            whom = "" if self.inside else " to users outside the audience"
            mended = [name for name in self.earlier or () if name not in slots]
            before = f"; {listed(mended)} did in earlier snapshots" * bool(mended)
            return f"{listed(list(_most_first(slots)))} would show blocked items{whom}{before}"
        if not self.matched:
            return "Nothing was checked: no blocked id matches an item"
        if self.unchecked:
            return f"Not checked: the item ids of {listed(self.unchecked)} do not match those of the other files"
        none = f"holds a blocked item in its top {self.k}"
        if self.earlier is None:
            return f"No latest list {none}; earlier snapshots were not saved, and are not checked"
        if self.earlier:
            total = counted(math.ceil(sum(self.earlier.values())), "blocked slot")
            return f"No latest list {none}, but earlier snapshots of {listed(list(self.earlier))} hold {total}"
        return f"No list {none}"


def _most_first(slots: Mapping[str, float]) -> dict[str, float]:
    return {name: slots[name] for name in sorted(slots, key=lambda name: -slots[name]) if slots[name]}


def blocked(evaluation: Evaluation, systems: Sequence[str]) -> Blocked:
    """Look for blocked items in every list. Raises Unavailable without a blocklist."""
    counts = column_of(evaluation, evaluation.spec("blocked_count"), systems).values
    timed = [name for name in systems if "snapshots" in evaluation.metadata.systems[name]]
    findings, metadata = evaluation.findings(), evaluation.metadata
    outside = {finding.system: finding.count for finding in findings if finding.code == BLOCKED_OUTSIDE}
    unmatched = {finding.source for finding in findings if finding.code == "no-overlap"}
    stray = any(source.kind == "blocked" and source.label in unmatched for source in metadata.sources)
    matched = bool(metadata.items["blocked"].to_numpy().any()) and not stray
    foreign = {finding.system for finding in findings if finding.code == "no-overlap" and finding.unit == "item"}
    covered = evaluation.scores(evaluation.spec("catalog_coverage"), systems)
    return Blocked(
        evaluation.settings.k,
        _most_first(counts),
        _most_first({name: outside.get(name, 0) for name in systems}),
        _most_first(blocked_earlier(evaluation, timed)) if evaluation.has_raw or not timed else None,
        matched,
        tuple(name for name in counts if name in foreign or covered[name].value == 0),
    )


@dataclass(frozen=True)
class FoundForUser(Statement):
    """How many of the items that one user liked are in any of their lists."""

    user: str
    liked: int
    found: int
    verb: str

    def __str__(self) -> str:
        if not self.liked:
            return f"What each system shows user {self.user}"
        liked = counted(self.liked, "item")
        return f"User {self.user} {self.verb} {liked}, and the systems together find {self.found or 'none'}"


def found_for_user(user: str, record: UserRecord, verb: str = "liked") -> FoundForUser:
    found = {item for frame in record.lists.values() if "hit" in frame for item in frame.index[frame["hit"]]}
    return FoundForUser(user, 0 if record.truth is None else int(record.truth["relevant"].sum()), len(found), verb)
