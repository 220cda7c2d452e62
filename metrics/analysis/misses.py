"""Why liked items are missed: by cause, item, age, tier and category, and what a better order could gain.

With seeds or folds, each run's misses get their own causes, and a count is the mean over the runs.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metrics.analysis.aggregations import miss_counts
from metrics.analysis.aggregations.miss_counts import AGES, FATES, UNKNOWN
from metrics.analysis.catalog import describe_items
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.lacks import Lack, lack_of
from metrics.measures.pooled import weights
from metrics.study.attributes import Labels
from metrics.study.catalog import TIERS

# A miss has the first of these causes that holds.
CAUSES = ("no-list", "below-cutoff", "new-item", "never-listed", "other")
COLUMNS = ["found", *CAUSES]
MOST_CATEGORIES = 12
NOTHING_LIKED = Lack("no user of the audience has a relevant item", setting="threshold")


def _liked_items(evaluation: Evaluation, systems: Sequence[str], k: int | None) -> pd.DataFrame:
    """system, item, age and tier, with the counts of `COLUMNS`. `items` is 1, shared among a system's runs."""
    runs = {system: evaluation.runs_of(system) for system in systems}
    answers = evaluation.ask_runs([miss_counts.liked_items(k)], [run for own in runs.values() for run in own])
    frames = []
    for system, own in runs.items():
        counted = [run for run in own if isinstance(answers[run][0], pd.DataFrame)]
        for run, weight in zip(counted, weights(counted), strict=True):
            frame = answers[run][0]
            listed = frame["lists"] > 0
            frame = frame.assign(**{"never-listed": frame["unlisted"] * ~listed, "other": frame["unlisted"] * listed})
            frames.append(frame[["item", "age", "tier"]].assign(system=system, items=weight, **frame[COLUMNS] * weight))
    if not frames:
        raise Unavailable(next(iter(answers.values()))[0].lack)
    if not any(map(len, frames)):
        raise Unavailable(NOTHING_LIKED)
    return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


def by_system(evaluation: Evaluation, systems: Sequence[str], k: int | None) -> pd.DataFrame:
    """A row for each system with lists: the liked items that it found in the top k, and its misses by cause."""
    return _liked_items(evaluation, systems, k).groupby("system", sort=False)[COLUMNS].sum().round(9)


def by_item(evaluation: Evaluation, system: str, k: int | None, cause: str | None = None) -> pd.DataFrame:
    """The missed items, most missed first: `describe_items`, misses (of this cause, if one is given), liked and age."""
    rows = _liked_items(evaluation, [system], k)
    counts = rows.groupby("item")[COLUMNS].sum().round(9)
    misses = counts[[cause] if cause else list(CAUSES)].sum(axis=1)
    misses = misses[misses > 0].sort_values(ascending=False, kind="stable")
    frame = describe_items(evaluation.metadata, misses.index.to_numpy())
    frame = frame.assign(misses=misses, liked=counts.sum(axis=1).reindex(frame.index))
    if (rows["age"] == UNKNOWN).any():
        return frame
    return frame.assign(age=np.take(AGES, rows.groupby("item")["age"].first().reindex(frame.index)))


def groupings(evaluation: Evaluation, system: str, k: int | None) -> list[str]:
    """Those of "age", "tier" and "category" that the inputs allow. One that puts all items in one group comes last."""
    rows = _liked_items(evaluation, [system], k)
    known = [name for name in ("age", "tier") if (rows[name] != UNKNOWN).all()]
    known += ["category"] * ("categories" in evaluation.metadata.item_columns)
    return sorted(known, key=lambda name: name != "category" and rows[name].nunique() < 2)


def by_group(evaluation: Evaluation, system: str, k: int | None, grouping: str) -> pd.DataFrame:
    """As `by_system`, with a row for each group of one of the `groupings`, and the number of its liked `items`.

    An item counts in each of its categories.
    """
    rows, columns = _liked_items(evaluation, [system], k), [*COLUMNS, "items"]
    if grouping == "category":
        if (column := evaluation.metadata.item_columns.get("categories")) is None:
            raise Unavailable(lack_of("categories"))
        labels = Labels.of(column)
        counts = labels.matrix[rows["item"].to_numpy()].T @ rows[columns].to_numpy(float)
        table = pd.DataFrame(counts, labels.names, columns).round(9)
        order = table[list(CAUSES)].sum(axis=1)[table.any(axis=1)].sort_values(ascending=False, kind="stable")
        if order.empty:
            raise Unavailable("no liked item has a category")
        return table.loc[order.index[:MOST_CATEGORIES]]
    if (rows[grouping] == UNKNOWN).any():
        raise Unavailable(lack_of("history" if (rows["tier"] == UNKNOWN).any() else "history dates"))
    table = rows.groupby(grouping)[columns].sum().round(9)
    table = table.rename(dict(enumerate(AGES if grouping == "age" else TIERS)))
    return table.loc[sorted(table.index, key=lambda group: group != "new")]


def users_who_missed(
    evaluation: Evaluation, system: str, k: int | None, item: int, cause: str | None = None
) -> pd.DataFrame:
    """The users who liked the item with this code and did not get it: user, and its rank in their list if it is there.

    With seeds or folds, those whom any run failed, with the best of those runs' ranks.
    """
    rows = evaluation.table(miss_counts.users_who_missed(k, int(item)), [system])
    if cause:
        rows = rows[rows["fate"] == FATES.index(cause if cause in FATES else "unlisted")]
    rank = rows["rank"].where(rows["rank"] > 0).groupby(rows["user"]).min().sort_values(kind="stable")
    users = evaluation.metadata.users["user"].take(rank.index.to_numpy())
    return pd.DataFrame({"user": users.to_pylist(), "rank": rank.to_numpy()})


def perfect_order(evaluation: Evaluation, systems: Sequence[str], k: int | None) -> pd.DataFrame:
    """Per system, its nDCG `now`, and the `best` that any order of its own lists could reach."""
    runs = {system: evaluation.runs_of(system) for system in systems}
    answers = evaluation.ask_runs([miss_counts.perfect_order(k)], [run for own in runs.values() for run in own])
    frames = {run: row[0].iloc[0] for run, row in answers.items() if isinstance(row[0], pd.DataFrame)}
    if not frames:
        raise Unavailable(next(iter(answers.values()))[0].lack)
    means = {run: sums[["now", "best"]] / sums["users"] for run, sums in frames.items() if sums["users"]}
    counted = {system: kept for system, own in runs.items() if (kept := [run for run in own if run in means])}
    if not counted:
        raise Unavailable(NOTHING_LIKED)
    rows = [np.dot(weights(own), [means[run] for run in own]) for own in counted.values()]
    return pd.DataFrame(rows, list(counted), ["now", "best"])
