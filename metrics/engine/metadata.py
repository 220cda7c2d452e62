"""What an evaluation knows of its users, items and inputs, apart from any system's results."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.kernels.arrays import Array, divide, spans
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.ragged import Sets
from metrics.kernels.threads import parallel
from metrics.run_key import RunKey, by_system
from metrics.study.allocation import Allocation
from metrics.study.configured import ConfiguredStudy
from metrics.study.habits import Habit, habits_of
from metrics.study.requests import Units


@dataclass(frozen=True)
class Source:
    """One input, as the method of a report lists it."""

    kind: str
    label: str
    system: str | None
    digest: str


def _user_columns(configured: ConfiguredStudy) -> dict[str, Array]:
    columns = {"audience": configured.audience}
    if configured.study.truth is not None:
        columns["relevant"] = configured.relevant_count
    if (history := configured.study.history) is not None:
        columns["history"] = history.lengths
        key = "taste", configured.settings.tiers
        columns["taste"] = configured.catalog.memo.get(
            key, lambda: _head_share(history, configured.catalog.tiers(key[1]))
        )
    return columns


def _head_share(history: Sets, tiers: Array) -> Array:
    def block(span: tuple[int, int]) -> Array:
        return (part := history.between(*span)).mean(tiers.take(part.item) == 0)

    return np.concatenate([np.zeros(0), *parallel(block, spans(history.offsets))])


class StudyMetadata:
    """Row i of a table or column is about the user or item with code i, as entry i of an outcome is."""

    def __init__(self, configured: ConfiguredStudy, sources: Callable[[], list[Source]] = list) -> None:
        self._configured, self._sources = configured, sources

    @lazy
    def memo(self) -> Memo[Any]:
        """For what is worked out from the users, such as their groups."""
        return Memo()

    @lazy
    def runs(self) -> dict[RunKey, list[str]]:
        """The inputs that each run has, of "run" (lists), "snapshots", "predictions", "events" and "logged".

        A run whose snapshots are step numbers, not dates, has "numbered snapshots" as well.
        """
        study = self._configured.study
        present = {
            key: {
                "run": inputs.lists,
                "snapshots": "snapshot" in inputs.roles,
                "numbered snapshots": inputs.numbered,
                "predictions": inputs.predictions,
                "events": key.system in (study.events or ()),
                "logged": inputs.lists and study.logged is not None,
            }
            for key, inputs in study.inputs.items()
        }
        return {key: [name for name, given in inputs.items() if given] for key, inputs in present.items()}

    @lazy
    def systems(self) -> dict[str, list[str]]:
        """The same by system."""
        return {
            system: list(dict.fromkeys(name for run in runs for name in self.runs[run]))
            for system, runs in self.replicates.items()
        }

    @lazy
    def replicates(self) -> dict[str, list[RunKey]]:
        """Each system's runs, by fold and then by seed."""
        return by_system(self.runs)

    @property
    def replicated(self) -> bool:
        """Whether any system has several runs."""
        return len(self.runs) > len(self.replicates)

    @lazy
    def recipes(self) -> dict[str, str]:
        """The recipe of each derived system."""
        return self.settings.get("derive", {})

    def of_fold(self, fold: str | None) -> StudyMetadata:
        """The same runs, with the users and items as one fold has them."""
        if fold is None:
            return self
        other, own = copy.copy(self), self._folds.get(fold, self)
        other.users, other.items, other.memo = own.users, own.items, own.memo
        other.audience_size, other.catalog_size = own.audience_size, own.catalog_size
        return other

    @lazy
    def _folds(self) -> dict[str, StudyMetadata]:
        return {fold: StudyMetadata(configured) for fold, configured in self._configured.folds.items()}

    @lazy
    def settings(self) -> dict[str, Any]:
        """Every setting in force, and every value derived from the data."""
        return self._configured.describe()

    @lazy
    def split(self) -> Allocation | None:
        """How all users of the events are split among its arms; None with fewer than two."""
        return self._configured.split

    @lazy
    def sources(self) -> list[Source]:
        return self._sources()

    @lazy
    def users(self) -> pa.Table:
        """user, audience; with a truth, relevant; with a history, history (its length) and taste (its head share).

        With folds, each is the mean over the folds that score the user, and counts are rounded up.
        """
        folds = [_user_columns(fold) for fold in self._configured.folds.values() or [self._configured]]
        columns = folds[0]
        if len(folds) > 1:
            scored = np.array([fold["audience"] for fold in folds])
            counted = scored | ~scored.any(axis=0)
            for name in [name for name in columns if all(name in fold for fold in folds)]:
                values = np.array([fold[name] for fold in folds], float)
                kept = counted & ~np.isnan(values)
                mean = divide(values.sum(axis=0, where=kept), kept.sum(axis=0), np.nan)
                columns[name] = mean if name == "taste" else np.ceil(mean).astype(columns[name].dtype)
        return pa.table({"user": self._configured.study.users.text, **columns})

    @lazy
    def units(self) -> Units | None:
        """Whose request each row of `users` is; None if each is a user."""
        return self._configured.units

    @lazy
    def requests(self) -> pa.Table | None:
        """Each row's user, and its request or step or both; None if each row is a user."""
        requests = self._configured.study.requests
        return requests and requests.table

    @property
    def user_of(self) -> Array:
        """A code for each row's user, ascending. Split by it, so that no user is on both sides."""
        return self.units.user if self.units else np.arange(self.users.num_rows)

    @property
    def ids(self) -> pa.Table:
        """The columns that name each row in a file: user, and any request and step."""
        return self.users.select(["user"]) if self.requests is None else self.requests

    def size_of(self, rows: Array) -> tuple[int, int | None, str]:
        """Count the users of the flagged rows, and their requests if they have any. `sample_size` words the three."""
        count = int(np.count_nonzero(rows))
        return (self.units.having(rows), count, self.units.noun) if self.units else (count, None, "user")

    @lazy
    def items(self) -> pa.Table:
        """item, member (of the catalogue); where they are known, title, image, blocked, popularity and tier."""
        configured, catalog = self._configured, self._configured.catalog
        columns = {
            "item": catalog.items.text,
            "member": catalog.member,
            "title": catalog.titles,
            "image": catalog.images,
            "blocked": catalog.blocked,
        }
        if catalog.history is not None:
            columns |= {"popularity": catalog.popularity, "tier": catalog.tiers(configured.settings.tiers)}
        return pa.table({name: column for name, column in columns.items() if column is not None})

    @lazy
    def user_columns(self) -> Mapping[str, pa.Array]:
        return self._configured.study.user_columns

    @lazy
    def habits(self) -> Mapping[str, Habit]:
        """What more the history tells of each user, worked out on demand. With folds, it is the first one's history."""
        return habits_of(self._configured.study)

    @lazy
    def item_columns(self) -> Mapping[str, pa.Array]:
        """The categories and the attributes."""
        return self._configured.catalog.columns

    def systems_with(self, what: str) -> list[str]:
        return [name for name, inputs in self.systems.items() if what in inputs]

    @property
    def audience(self) -> Array:
        """Flags the users who are scored."""
        return self.users["audience"].to_numpy()

    @lazy
    def audience_size(self) -> int:
        return int(np.count_nonzero(self.audience))

    @lazy
    def catalog_size(self) -> int:
        return int(np.count_nonzero(self.items["member"].to_numpy()))
