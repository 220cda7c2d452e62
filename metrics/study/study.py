"""A study: all inputs in integer codes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol
from uuid import UUID, uuid4

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.kernels.arrays import Array, ranges, take
from metrics.kernels.disk_cache import NO_DISK
from metrics.kernels.memo import Memo, lazy, size_of
from metrics.kernels.ragged import Lists, Ragged, Sets
from metrics.run_key import RunKey, by_system
from metrics.study.catalog import Catalog
from metrics.study.list_names import Naming
from metrics.study.ranking import Ranking
from metrics.study.requests import Requests
from metrics.study.runs import Run, RunRows
from metrics.study.titles import Titles
from metrics.study.vocabulary import IdColumn, Vocabulary

DAY = 86_400
EVENT_KINDS = ("impression", "click", "view", "purchase", "refund", "survey")


@dataclass(eq=False)
class Truth(Sets):
    rating: Array  # NaN if unjudged
    time: Array | None
    seen: Array | None = None  # whether the item is in the user's history, if there is one


@dataclass(frozen=True, eq=False)
class RatingScale:
    """The judged ratings of the whole truth."""

    levels: Array
    mean: float
    rated: bool  # False if the file has no rating column

    @property
    def suggested_threshold(self) -> float | None:
        """Four of five stars, or eight of ten, where the ratings look like either."""
        if len(self.levels) < 3 or self.levels[0] < 0 or (self.levels * 2 % 1).any():
            return None
        return {4: 4.0, 5: 4.0, 9: 8.0, 10: 8.0}.get(math.ceil(self.levels[-1]))


@dataclass(eq=False)
class Events(Ragged):
    """One system's events, by user."""

    item: Array  # -1 if there is none
    time: Array
    kind: Array  # an index into EVENT_KINDS; -1 for any other
    session: Array
    value: Array | None
    times: Array | None  # how many like events each stands for; None if one

    def of_kind(self, *kinds: str) -> Array:
        return np.isin(self.kind, [EVENT_KINDS.index(kind) for kind in kinds])

    def counted(self, kind: str) -> Array:
        """How many events of this kind each row stands for."""
        return self.of_kind(kind) * (1.0 if self.times is None else self.times)


@dataclass(eq=False)
class Logged(Ragged):
    """The slots that the logging system showed, by user."""

    item: Array
    place: Array  # in the list, from 0
    reward: Array
    propensity: Array


class Derivation(Protocol):
    """How a derived run is made from others. As text, it is the recipe."""

    def lists(self, configured: Any) -> Lists:
        """The lists of a `ConfiguredStudy`'s users, in order and without repeats."""

    @property
    def among(self) -> Array | None:
        """Flags the users who get a list, if only a sample is to be scored."""

    @property
    def similarity(self) -> str | None:
        """The kind of item similarity that it uses, if any."""

    def down_to(self, k: int, configured: Any) -> RunInputs | None:
        """A run that is much quicker to make, and differs only in the order below rank k; None if there is none."""


@dataclass(frozen=True)
class RunInputs:
    """The tables that were given for one run. The tokens are those of their summaries, and None if they are absent."""

    lists: UUID | None = None
    predictions: UUID | None = None
    roles: frozenset[str] = frozenset()  # the columns of the lists
    trec: bool = False
    dated: bool = False
    derivation: Derivation | None = field(default=None, compare=False)  # a derived run has this in place of rows
    trial: bool = field(default=False, compare=False)  # a derived run that is scored once, and so never held whole

    @property
    def numbered(self) -> bool:
        """Whether the run has snapshots that are step numbers and not dates."""
        return "snapshot" in self.roles and not self.dated


@dataclass(eq=False)
class Study:
    """All inputs of an evaluation, with users and items as integer codes. Ragged fields have a group per user.

    In a study with `requests`, each of the `users` is one request, and `user_of` says whose. All that is said of a
    user's row, here and in the metrics, then holds for a request's.

    A study knows no setting, so one serves every k, threshold and preset. Where the runs are too large for memory,
    `runs` and `predictions` are empty here, and are filled in each partition.

    A study with folds holds all the runs and its first fold's tables. Each run is scored in `of_fold`. All folds share
    the codes of users and items.
    """

    users: Vocabulary
    catalog: Catalog
    inputs: Mapping[RunKey, RunInputs]
    listed_users: Array  # flags the users who are in any run
    kinds: frozenset[str] = frozenset()  # of the tables that all runs share
    truth: Truth | None = None
    scale: RatingScale | None = None
    truth_dated: bool = False  # whether the truth has times that are dates
    history: Sets | None = None
    known_table: Sets | None = None
    knows_audience: bool = False  # whether those two have any user of the truth, or without one, of the runs
    changed_at: Array | None = None
    user_columns: Mapping[str, pa.Array] = field(default_factory=dict)
    events: Mapping[str, Events] | None = None  # by system
    outcomes: frozenset[str] = frozenset()  # which of "clicks", "purchases" and "purchase values" the events tell of
    logged: Logged | None = None
    top_reward: float = 0.0  # in the whole of `logged`
    runs: Mapping[RunKey, Run] = field(default_factory=dict)
    predictions: Mapping[RunKey, Run] = field(default_factory=dict)
    titles: Mapping[tuple[str, RunKey], Titles] = field(default_factory=dict)  # of the runs that list titles
    requests: Requests | None = None  # of the whole study
    user_of: Array | None = None  # the code in `requests.users` of each request's user
    namings: Mapping[tuple[str, RunKey], Naming] = field(default_factory=dict)  # of the runs, if there are requests
    previous_item: Array | None = None  # of each request for a next item, the last that had been seen; -1 for no event
    real_candidates: bool = False  # whether the truth holds all that each request chose among, and the runs rank that
    candidates: Lists | None = None  # those, in the order to which MIND's ranks refer
    folds: Mapping[str, Study] = field(default_factory=dict)  # each fold's tables, without runs
    findings: tuple[Finding, ...] = ()
    first_user: int = 0  # in a partition, the code that its first user has in the whole study
    sampled: Array | None = None  # in a sample, the codes of its users, counted from `first_user`
    token: UUID = field(default_factory=uuid4)  # the same for studies that differ only in their runs
    gains: Memo[Memo[Any]] = field(default_factory=Memo)  # work on the truth, by relevance rules
    derived: Memo[Ranking] = field(default_factory=Memo)
    disk = NO_DISK  # no field, so that a changed copy of the study writes nothing under the same token

    @property
    def items(self) -> Vocabulary:
        return self.catalog.items

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(run.system for run in self.inputs))

    @property
    def runs_with_lists(self) -> list[RunKey]:
        return [run for run, inputs in self.inputs.items() if inputs.lists]

    def with_ids(self, rows: RunRows) -> RunRows:
        """The rows with the items' ids in place of their titles, if the run lists those."""
        if (titles := self.titles.get((rows.summary.kind, rows.summary.key))) is None:
            return rows
        return replace(rows, item=replace(rows.item, distinct=titles.as_ids(rows.item.distinct)))

    def coded(self, rows: RunRows) -> Run:
        """Code a whole run, with a list for each row of the study."""
        if self.requests is None:
            return self.with_ids(rows).coded(self.users, self.items)
        listed, run = self.coded_lists(rows)
        return run.spread(listed, len(self.users))

    def coded_lists(self, rows: RunRows) -> tuple[Array, Run]:
        """Code some of a run. Returns the study's rows for which it has lists, ascending, and those lists alone."""
        rows, requests, shared = self.with_ids(rows), self.requests, False
        if requests is None:
            codes = self.users.codes(rows.user.distinct)
        else:
            naming = self.namings[rows.summary.kind, rows.summary.key]
            shared = (named := naming.requests(rows.user.distinct)).type.num_fields == 1
            codes = requests.users.codes(named) if shared else requests.rows(named)
            rows = self.folds.get(rows.summary.key.fold or "", self)._ranked(rows, codes) if naming.ranks else rows
        listed, owner = np.unique(codes, return_inverse=True)
        run = rows.grouped(take(owner.astype(np.int32), rows.user.index), len(listed), self.items)
        if not (requests and shared):
            return listed, run
        counts = np.diff(requests.offsets)[listed]
        return ranges(requests.offsets[listed], counts), run.only(np.repeat(np.arange(len(listed)), counts))

    def _ranked(self, rows: RunRows, codes: Array) -> RunRows:
        """Read a run's items as the ranks of each request's candidates. `codes` gives the request of each list."""
        assert self.candidates is not None
        request, sizes = rows.user.rows(codes), self.candidates.lengths
        given = np.bincount(request, minlength=len(sizes))
        if len(wrong := np.flatnonzero((given > 0) & (given != sizes))):
            raise InputError(
                f"{rows.summary.label}: has {given[wrong[0]]:,} ranks for '{self.users.names(wrong)[0]}', "
                f"which has {sizes[wrong[0]]:,} candidates in the truth. Check that both files are of the same split."
            )
        item = IdColumn(self.items.ids, self.candidates.item[self.candidates.starts[request] + rows.rank - 1])
        return replace(rows, item=item, rank=rows.item.rows(rows.item.distinct.cast(pa.int32()).to_numpy()))

    def peers(self, run: RunKey) -> list[RunKey]:
        """A run with lists for each system: this one, and those to compare it with. Its other seeds are no rivals."""
        return [run.counterpart(runs) for runs in by_system(self.runs_with_lists).values()]

    def of_fold(self, fold: str | None) -> Study:
        """One fold's tables and runs, as a study with no folds."""
        return self._fold_studies[fold] if fold is not None and self.folds else self

    @lazy
    def _fold_studies(self) -> dict[str, Study]:
        def own(fold: str, by_run: Mapping[RunKey, Any]) -> dict[RunKey, Any]:
            return {run: value for run, value in by_run.items() if run.fold == fold}

        studies = {
            f: replace(tables, inputs=own(f, self.inputs), runs=own(f, self.runs), predictions=own(f, self.predictions))
            for f, tables in self.folds.items()
        }
        for study in studies.values():
            study.disk = self.disk
        return studies

    @lazy
    def rankings(self) -> Memo[Ranking]:
        # Room for every run in one order, and for some in a second.
        runs = [*self.runs.values(), *self.predictions.values()]
        return Memo(room=sum(2 * size_of(run) + 8 * (self.truth.size if self.truth else 0) for run in runs))

    def with_runs(self, derived: Mapping[RunKey, RunInputs]) -> Study:
        """The same study with these derived runs too. The two share the rankings of the loaded runs."""
        folds = {fold: replace(tables, derived=Memo()) for fold, tables in self.folds.items()}
        study = replace(self, inputs={**self.inputs, **derived}, folds=folds, derived=Memo())
        study.disk = self.disk
        for fold in (None, *folds):
            study.of_fold(fold).rankings = self.of_fold(fold).rankings
        return study

    def own(self, values: Array) -> Array:
        """Pick this part's users from an array with a value for each user of the whole study."""
        values = values[self.first_user :]
        return values[: len(self.users)] if self.sampled is None else values[self.sampled]

    def between(self, first: int, last: int) -> Study:
        """The partition with these users. The catalogue and the rating scale stay those of the whole."""
        part = self._part(self.users.between(first, last), slice(first, last), lambda rows: rows.between(first, last))
        part.folds = {fold: tables.between(first, last) for fold, tables in self.folds.items()}
        if self.sampled is None:
            part.first_user += first
        else:
            part.sampled = self.sampled[first:last]
        return part

    def only(self, users: Array) -> Study:
        """The study of a sample of the users. It must have no folds."""
        part = self._part(Vocabulary(self.users.ids.take(users)), users, lambda rows: rows.only(users))
        part.sampled = users
        return part

    def _part(self, users: Vocabulary, part: slice | Array, cut: Callable[[Any], Any]) -> Study:
        return replace(
            self,
            users=users,
            listed_users=self.listed_users[part],
            truth=self.truth and cut(self.truth),
            history=self.history and cut(self.history),
            known_table=self.known_table and cut(self.known_table),
            changed_at=None if self.changed_at is None else self.changed_at[part],
            user_columns={},
            user_of=None if self.user_of is None else self.user_of[part],
            events=self.events and {name: cut(events) for name, events in self.events.items()},
            logged=self.logged and cut(self.logged),
            runs={key: cut(run) for key, run in self.runs.items()},
            predictions={key: cut(run) for key, run in self.predictions.items()},
            findings=(),
            gains=Memo(),
            derived=Memo(),
        )
