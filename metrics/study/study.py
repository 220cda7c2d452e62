"""All inputs in integer codes. A study knows no setting, so one serves every k, threshold and preset."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa

from metrics.findings import Finding
from metrics.kernels.arrays import Array
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.ragged import Ragged, Sets
from metrics.study.catalog import Catalog
from metrics.study.ranking import Ranking
from metrics.study.runs import Run
from metrics.study.vocabulary import Vocabulary

DAY = 86_400
EVENT_KINDS = ("impression", "click", "view", "purchase", "survey")


@dataclass(eq=False)
class Truth(Sets):
    rating: Array  # NaN if unjudged
    time: Array | None


@dataclass(frozen=True, eq=False)
class RatingScale:
    """The judged ratings of the whole truth."""

    levels: Array
    mean: float
    rated: bool  # False if the file has no rating column


@dataclass(eq=False)
class Events(Ragged):
    """One system's events, by user."""

    item: Array  # -1 if there is none
    time: Array
    kind: Array  # an index into EVENT_KINDS; -1 for any other
    session: Array
    value: Array | None

    def of_kind(self, *kinds: str) -> Array:
        return sum(self.kind == EVENT_KINDS.index(kind) for kind in kinds) > 0  # type: ignore[return-value]


@dataclass(frozen=True)
class System:
    """What a system brings."""

    run_roles: frozenset[str] | None = None
    trec: bool = False
    predictions: bool = False


@dataclass(eq=False)
class Study:
    users: Vocabulary
    catalog: Catalog
    systems: Mapping[str, System]
    listed_users: Array  # those in any run
    truth: Truth | None = None
    scale: RatingScale | None = None
    history: Sets | None = None
    known_table: Sets | None = None
    changed_at: Array | None = None
    user_columns: Mapping[str, pa.Array] = field(default_factory=dict)
    events: Mapping[str, Events] | None = None
    runs: Mapping[str, Run] = field(default_factory=dict)
    predictions: Mapping[str, Run] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    @property
    def items(self) -> Vocabulary:
        return self.catalog.items

    @property
    def listing_systems(self) -> list[str]:
        return [name for name, system in self.systems.items() if system.run_roles is not None]

    @lazy
    def rankings(self) -> Memo[Ranking]:
        # Room for a run and predictions per system, under the four ways in which the presets order them.
        return Memo(4 * sum(1 + system.predictions for system in self.systems.values()))

    def between(self, first: int, last: int) -> Study:
        """The part of the study about these users. The catalogue and the scale stay those of the whole."""
        part = slice(first, last)
        return replace(
            self,
            users=self.users.between(first, last),
            listed_users=self.listed_users[part],
            truth=self.truth and self.truth.between(first, last),
            history=self.history and self.history.between(first, last),
            known_table=self.known_table and self.known_table.between(first, last),
            changed_at=None if self.changed_at is None else self.changed_at[part],
            user_columns={},
            events=self.events and {name: events.between(first, last) for name, events in self.events.items()},
            runs={name: run.between(first, last) for name, run in self.runs.items()},
            predictions={name: run.between(first, last) for name, run in self.predictions.items()},
            findings=(),
        )
