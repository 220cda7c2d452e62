"""Why liked items are missed: the sums for each run, the tables made of them, and the statements about those.

A miss is a relevant item of the audience that is not in the top k.
With seeds or folds, each run's misses get their own causes, and a count is the mean over the runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metrics.analysis.catalog import describe_items, item_columns, item_groups, item_names
from metrics.analysis.leaderboard import top
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import Write, counted, formatter, listed, percent
from metrics.engine.evaluation import Evaluation
from metrics.engine.queries import TableQuery, aggregation, at_k, sums
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, sort_order
from metrics.lacks import Lack, lack_of
from metrics.measures.context import Context
from metrics.measures.outcomes import Mean
from metrics.measures.pooled import weights
from metrics.measures.spec import parse_spec
from metrics.run_key import RunKey
from metrics.study.catalog import TIERS, Catalog
from metrics.study.configured import ConfiguredStudy
from metrics.study.study import DAY

# A miss has the first of these causes that holds.
CAUSES = ("no-list", "below-cutoff", "new-item", "never-listed", "other")
COLUMNS = ["found", *CAUSES]
MOST_CATEGORIES = 12
NOTHING_LIKED = Lack("no user of the audience has a relevant item", setting="threshold")
CAUSE_NAMES = dict(
    zip(CAUSES, ("No list", "Ranked too low", "New item", "Never listed", "Listed for others"), strict=True)
)
CAUSE_WORDS = {
    "no-list": "the user has no list",
    "below-cutoff": "the item is in the user's list, but too far down",
    "new-item": "the item is in nobody's history",
    "never-listed": "it lists the item for no user of the audience",
    "other": "it lists the item, but only for other users",
}
# What became of a liked item. Why it is unlisted depends on all users' lists, so that is settled after the merge.
FATES = ("found", "no-list", "below-cutoff", "new-item", "unlisted")
AGE_DAYS = (7, 30, 90, 365)
AGES = ("up to 7 days", "7 to 30 days", "30 to 90 days", "90 to 365 days", "over 365 days", "undated", "new")
UNKNOWN = -1


def _fates(c: Context) -> tuple[Array, Array]:
    """The scored users' relevant truth rows, and for each an index into `FATES`."""
    truth, ranking = c.configured.truth, c.ranking
    rank = ranking.truth_rank
    new = np.zeros(truth.size, bool) if c.study.history is None else (c.catalog.popularity == 0).take(truth.item)
    found = (rank > 0) & (rank <= c.lengths.take(truth.owner))
    holds = [found, (ranking.lists.lengths == 0).take(truth.owner), rank > 0, new]
    scored = c.lengths > 0 if c.settings.missing == "skip" else c.configured.audience
    rows = np.flatnonzero(c.configured.relevant & scored.take(truth.owner))
    return rows, np.select(holds, np.arange(len(holds), dtype=np.int8), len(holds)).take(rows).astype(np.int64)


def _ages(catalog: Catalog) -> Array:
    """Per item, an index into `AGES`: the time from its first row in the history to the history's end."""
    if (log := catalog.dated_history) is None:
        return np.full(len(catalog.items), UNKNOWN)
    first = np.full(len(catalog.items), np.nan)
    np.fmin.at(first, log.item, log.time)
    dated = np.searchsorted(AGE_DAYS, (log.end - first) / DAY)
    return np.select([catalog.popularity == 0, np.isnan(first)], [AGES.index("new"), AGES.index("undated")], dated)


def _only_liked(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame[list(FATES)].any(axis=1)].reset_index(drop=True)


@aggregation("run, truth", finish=_only_liked, opening=at_k)
def liked_items(c: Context) -> pd.DataFrame:
    """Per liked item, with its age and tier: the count of each fate, and the audience's lists that hold it anywhere.

    Those lists are everyone's, also under a segment: an item that others get is not one that is never listed.
    """
    everyone = ConfiguredStudy(c.study, c.settings).audience
    (rows, fate), lists, size = _fates(c), c.ranking.lists, len(c.study.items)
    liked = c.configured.truth.item.take(rows)
    listed = np.bincount(lists.head(lists.lengths * everyone).item, minlength=size)
    wanted = listed > 0
    wanted[liked] = True
    kept = np.flatnonzero(wanted).astype(np.int32)
    cell = fate * len(kept) + np.cumsum(wanted, dtype=np.int32).take(liked) - 1
    by_fate = np.bincount(cell, minlength=len(FATES) * len(kept)).astype(np.int32).reshape(len(FATES), len(kept))
    counts = dict(zip(FATES, by_fate, strict=True)) | {"lists": listed[kept].astype(np.int32)}
    age = c.catalog.memo.get("ages", lambda: _ages(c.catalog).astype(np.int8))[kept]
    tier = UNKNOWN if c.study.history is None else c.tiers[kept]
    return sums({"item": kept, "age": age, "tier": tier}, **counts)


@aggregation("run, truth")
def users_who_missed(c: Context, item: int) -> pd.DataFrame:
    """A row for each user who liked the item and did not get it, with its fate and its rank in their list, or 0."""
    (rows, fate), truth = _fates(c), c.configured.truth
    own = (truth.item[rows] == item) & (fate > 0)
    user, rank = c.study.first_user + truth.owner[rows[own]], c.configured.ranking(c.run).truth_rank[rows[own]]
    return sums({"user": user, "fate": fate[own], "rank": rank}, misses=1)


@aggregation("run, truth", opening=at_k)
def perfect_order(c: Context) -> pd.DataFrame:
    """The summed nDCG of the lists as they are, and with each list's own items in the order of their gains."""
    spec, matched = parse_spec("ndcg", c.settings).at(c.k), c.ranking.matched
    gain = c.configured.gain(str(spec.options["gains"]))[matched.row]
    earns = c.configured.earning(str(spec.options["gains"]))[matched.row]
    ideal = Context(c.configured, c.run, c.k)
    ideal.ranking = c.ranking.with_first(matched.row[sort_order(matched.owner, np.where(earns, -gain, 1.0))])
    now, best = (one.per_user if isinstance(one, Mean) else np.empty(0) for one in map(spec.compute, (c, ideal)))
    return sums({"k": [c.k or 0]}, users=np.count_nonzero(~np.isnan(now)), now=np.nansum(now), best=np.nansum(best))


def _of_runs(
    evaluation: Evaluation, systems: Sequence[str], query: TableQuery
) -> dict[str, dict[RunKey, pd.DataFrame]]:
    """Each system's frames by run. Raises Unavailable if no run has one."""
    answers = evaluation.ask_runs([query], [run for system in systems for run in evaluation.runs_of(system)])
    found: dict[str, dict[RunKey, pd.DataFrame]] = {}
    for run, (answer,) in answers.items():
        if isinstance(answer, pd.DataFrame):
            found.setdefault(run.system, {})[run] = answer
    if not found:
        raise Unavailable(next(iter(answers.values()))[0].lack)
    return found


def _causes(frame: pd.DataFrame) -> dict[str, Array]:
    """Per row of one run's `liked_items`, the counts of `COLUMNS`."""
    counts, shown = {fate: frame[fate].to_numpy() for fate in FATES}, frame["lists"].to_numpy() > 0
    counts |= {"never-listed": counts["unlisted"] * ~shown, "other": counts["unlisted"] * shown}
    return {name: counts[name] for name in COLUMNS}


def _liked_items(evaluation: Evaluation, system: str, k: int | None) -> pd.DataFrame:
    """item, age and tier, with the counts of `COLUMNS`. `items` is 1, shared among the system's runs."""
    runs = _of_runs(evaluation, [system], liked_items(k))[system]
    frames = [
        own[["item", "age", "tier"]].assign(items=weight, **{name: n * weight for name, n in _causes(own).items()})
        for own, weight in zip(runs.values(), weights(list(runs)), strict=True)
        if len(own)
    ]
    if not frames:
        raise Unavailable(NOTHING_LIKED)
    return pd.concat(frames, ignore_index=True)


def by_system(evaluation: Evaluation, systems: Sequence[str], k: int | None) -> pd.DataFrame:
    """A row for each system with lists: the liked items that it found in the top k, and its misses by cause."""
    rows = {
        system: np.dot(weights(list(runs)), [[n.sum() for n in _causes(own).values()] for own in runs.values()])
        for system, runs in _of_runs(evaluation, systems, liked_items(k)).items()
        if any(map(len, runs.values()))
    }
    if not rows:
        raise Unavailable(NOTHING_LIKED)
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="system"), COLUMNS).round(9)


def likes(evaluation: Evaluation, system: str, k: int | None) -> pd.DataFrame:
    """Count for each liked item, by its code, the users who `liked` it and those for whom the system `found` it."""
    counts = _liked_items(evaluation, system, k).groupby("item")[COLUMNS].sum()
    return pd.DataFrame({"liked": counts.sum(axis=1), "found": counts["found"]})


def by_item(evaluation: Evaluation, system: str, k: int | None, cause: str | None = None) -> pd.DataFrame:
    """The missed items, most missed first: `describe_items`, misses (of this cause, if one is given), liked and age."""
    rows = _liked_items(evaluation, system, k)
    counts = rows.groupby("item")[COLUMNS].sum().round(9)
    misses = counts[[cause] if cause else list(CAUSES)].sum(axis=1)
    misses = misses[misses > 0].sort_values(ascending=False, kind="stable")
    frame = describe_items(evaluation.metadata, misses.index.to_numpy())
    frame = frame.assign(misses=misses, liked=counts.sum(axis=1).reindex(frame.index))
    if (rows["age"] == UNKNOWN).any():
        return frame
    return frame.assign(age=np.take(AGES, rows.groupby("item")["age"].first().reindex(frame.index)))


def groupings(evaluation: Evaluation, system: str, k: int | None) -> list[str]:
    """List those of "age", "tier" and "category" that the inputs allow, and the other columns of the items table.

    An age or a tier that all items share comes last.
    """
    rows = _liked_items(evaluation, system, k)
    known = [name for name in ("age", "tier") if (rows[name] != UNKNOWN).all()]
    known += ["category" if name == "categories" else name for name in item_columns(evaluation.metadata)]
    return sorted(known, key=lambda name: name in ("age", "tier") and rows[name].nunique() < 2)


def by_group(evaluation: Evaluation, system: str, k: int | None, grouping: str) -> pd.DataFrame:
    """As `by_system`, with a row for each group of one of the `groupings`, and the number of its liked `items`.

    An item counts in each of its groups. Of a column, only the groups with most misses are kept.
    """
    rows, columns = _liked_items(evaluation, system, k), [*COLUMNS, "items"]
    if grouping not in ("age", "tier"):
        if grouping == "category" and "categories" not in evaluation.metadata.item_columns:
            raise Unavailable(lack_of("categories"))
        labels = item_groups(evaluation.metadata, "categories" if grouping == "category" else grouping)
        counts = labels.matrix[rows["item"].to_numpy()].T @ rows[columns].to_numpy(float)
        table = pd.DataFrame(counts, labels.names, columns).round(9)
        order = table[list(CAUSES)].sum(axis=1)[table.any(axis=1)].sort_values(ascending=False, kind="stable")
        if order.empty:
            raise Unavailable(f"no liked item has a {grouping}")
        return table.loc[order.index[:MOST_CATEGORIES]]
    if (rows[grouping] == UNKNOWN).any():
        raise Unavailable(lack_of("history" if (rows["tier"] == UNKNOWN).any() else "history dates"))
    table = rows.groupby(grouping)[columns].sum().round(9)
    table = table.rename(dict(enumerate(AGES if grouping == "age" else TIERS)))
    return table.loc[sorted(table.index, key=lambda group: group != "new")]


def who_missed(evaluation: Evaluation, system: str, k: int | None, item: int, cause: str | None = None) -> pd.DataFrame:
    """The users who liked the item with this code and did not get it: user, and its rank in their list if it is there.

    With seeds or folds, those whom any run failed, with the best of those runs' ranks.
    """
    rows = evaluation.table(users_who_missed(k, int(item)), [system])
    if cause:
        rows = rows[rows["fate"] == FATES.index(cause if cause in FATES else "unlisted")]
    rank = rows["rank"].where(rows["rank"] > 0).groupby(rows["user"]).min().sort_values(kind="stable")
    users = evaluation.metadata.users["user"].take(rank.index.to_numpy())
    return pd.DataFrame({"user": users.to_pylist(), "rank": rank.to_numpy()})


def ceilings(evaluation: Evaluation, systems: Sequence[str], k: int | None) -> pd.DataFrame:
    """Per system, its nDCG `now`, and the `best` that any order of its own lists could reach."""
    rows = {}
    for system, runs in _of_runs(evaluation, systems, perfect_order(k)).items():
        totals = {run: frame.iloc[0] for run, frame in runs.items()}
        if means := {run: own[["now", "best"]] / own["users"] for run, own in totals.items() if own["users"]}:
            rows[system] = np.dot(weights(list(means)), list(means.values()))
    if not rows:
        raise Unavailable(NOTHING_LIKED)
    return pd.DataFrame(list(rows.values()), list(rows), ["now", "best"])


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
    """`counts` is the system's row of `by_system`."""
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
        per_item = "Per item" + ", of those shown" * (self.kind not in ("item age", "popularity tier"))
        return most + (f". {per_item}: {self.densest[0]} ({count(self.densest[1])} each)" if self.densest else "")


def most_missed_item(system: str, items: pd.DataFrame, cause: str | None = None) -> MostMissed:
    """`items` is from `by_item`."""
    most = items[items["misses"].round(1) == items["misses"].round(1).max()]
    return MostMissed(system, "item", tuple(item_names(most)), max(most["misses"], default=0), cause=cause)


def most_missed_group(system: str, kind: str, groups: pd.DataFrame) -> MostMissed:
    """`groups` is from `by_group`."""
    misses = groups[list(CAUSES)].sum(axis=1)
    names = top({str(name): float(own) for name, own in misses.items() if own}, count)
    found = float(groups.loc[names[0], "found"] / groups.loc[names[0], COLUMNS].sum()) if len(names) == 1 else None
    each = misses / groups["items"]
    dense = top({str(name): float(own) for name, own in each.items() if own}, count)
    densest = (dense[0], float(each.max())) if len(dense) == 1 and dense[0] not in names else None
    return MostMissed(system, kind, names, float(misses.max()), found, densest)


@dataclass(frozen=True)
class MissedBy(Statement):
    """How many users missed one item; with a `cause`, how many of them missed it for that."""

    item: str
    users: int
    cause: str | None
    for_cause: int

    def __str__(self) -> str:
        why = f", {self.for_cause:,} of them as “{CAUSE_NAMES[self.cause].lower()}”" if self.cause else ""
        return f"{self.item}: {counted(self.users, 'user')}{why}"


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
    """`table` is from `ceilings`."""
    now, best = table.loc[system].tolist()
    return Headroom(system, label, now, best, formatter(table.to_numpy().ravel().tolist()))
