"""What all statements share: the base class, and the choice of the systems to speak of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from metrics.analysis.leaderboard import leaderboard, top
from metrics.analysis.wording import Write, listed
from metrics.engine.evaluation import Evaluation
from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import Spec
from metrics.run_key import by_fold
from metrics.stats.replicates import runs_of
from metrics.stats.significance import interval

# A system is at chance level if its precision is not clearly above CHANCE_MARGIN times that of random lists,
# and is below RIVAL times the best system's.
CHANCE_MARGIN = 1.5
RIVAL = 0.5
FEW_ROWS = 0.01  # a system may skip this share of the predicted rows and still be called best


class Statement(ABC):
    """A claim about the numbers shown, with its evidence."""

    @abstractmethod
    def __str__(self) -> str:
        """The claim in words."""


@dataclass(frozen=True)
class Focus:
    """The systems that a statement should speak of first, and those that it should not call best."""

    order: tuple[str, ...]  # best first on the main metric; those at chance level last
    baseline: str
    chance: frozenset[str] = field(default_factory=frozenset)

    def leader(self, among: Collection[str]) -> str:
        """The best of these systems on the main metric."""
        return next(name for name in self.order if name in among)

    def spoken_of(self, among: Collection[str]) -> list[str]:
        """The leader, and then the baseline or else the nearest rival."""
        leader = self.leader(among)
        others = [name for name in (self.baseline, *self.order) if name in among and name != leader]
        return [leader, *([name for name in others if name not in self.chance] or others)[:1]]

    def contenders(self, among: Collection[str]) -> list[str]:
        """Those that are not at chance level, in order; or all, if all are."""
        ordered = [name for name in self.order if name in among]
        return [name for name in ordered if name not in self.chance] or ordered

    def best(self, values: Mapping[str, float], write: Write, sign: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The best contenders, and the systems at chance level that score as well or better."""
        best = top({name: values[name] for name in self.contenders(values)}, write, sign)
        bar = values[best[0]]
        level = [name for name, own in values.items() if write(own) == write(bar) or (own - bar) * (sign or 1) > 0]
        return best, tuple(name for name in level if name not in best)


def superlative(sign: int) -> str:
    """The word for the top value, where higher is better (1), lower is (−1), or neither (0)."""
    return {1: "best", -1: "lowest", 0: "highest"}[sign]


def set_aside(systems: Sequence[str]) -> str:
    """The clause that ends a claim from which these systems were left out."""
    return f" (leaving out {listed(systems)}, at chance level)" if systems else ""


def focus_on(evaluation: Evaluation, spec: Spec, systems: Sequence[str], baseline: str) -> Focus:
    """The focus of a study that is judged by `spec`."""
    chance = at_chance(evaluation) & set(systems)
    ranked = dict.fromkeys([*leaderboard(evaluation, [spec], systems)[0].values, *systems])
    return Focus(tuple(sorted(ranked, key=chance.__contains__)), baseline, chance)


def at_chance(evaluation: Evaluation) -> frozenset[str]:
    """The systems whose lists are no more accurate than random ones. Without a truth there are none."""

    def compute() -> frozenset[str]:
        users, spec = evaluation.metadata.users, evaluation.spec("precision")
        outcomes = evaluation.outcomes(spec, evaluation.metadata.systems_with("run"))
        means = {name: one for name, one in outcomes.items() if isinstance(one, Mean) and one.score("").count > 1}
        if not means:
            return frozenset()
        seen = users["history"].to_numpy() if "history" in users.column_names else 0
        by_luck = users["relevant"].to_numpy() / np.maximum(evaluation.metadata.catalog_size - seen, 1)
        scores = {name: np.nanmean(one.per_user) for name, one in means.items()}
        return frozenset(
            name
            for name, one in means.items()
            if scores[name] < RIVAL * max(scores.values())
            and interval(Mean(one.per_user), 0.05)[0] <= CHANCE_MARGIN * by_luck[~np.isnan(one.per_user)].mean()
        )

    return evaluation.memo.get(("chance", evaluation.settings.k), compute)


@dataclass(frozen=True)
class SkippedRows(Statement):
    """Some systems have no prediction for truth rows that others predict, so their scores cover different rows."""

    rows: Mapping[str, int]
    of: int  # the rows that any system predicts
    complete: Array = field(compare=False)  # flags the users of whom no system skips a row

    def many(self, system: str) -> bool:
        """Whether the system skips too many rows to be called best."""
        return self.rows.get(system, 0) > FEW_ROWS * self.of

    def __str__(self) -> str:
        skips = listed([f"{name} skips {count:,}" for name, count in self.rows.items()])
        return f"The rating scores cover different rows: of {self.of:,}, {skips}"


def skipped_rows(evaluation: Evaluation, specs: Sequence[Spec], systems: Sequence[str]) -> SkippedRows | None:
    """None if all systems predict as many rows of each user, or if none of the metrics rests on those rows."""
    if not any(map(rests_on_predicted_rows, specs)):
        return None
    outcomes = evaluation.outcomes(evaluation.spec("rmse"), systems)
    folds: dict[str | None, dict[str, Array]] = {}  # the rows of each user that all of a system's seeds predict
    for name, outcome in outcomes.items():
        for fold, seeds in by_fold(runs_of(outcome) if isinstance(outcome, Mean | Ratio) else {}).items():
            rows = [np.where(np.isnan(one.numerator), 0, one.denominator) for one in seeds if isinstance(one, Ratio)]
            folds.setdefault(fold, {})[name] = np.min(rows, axis=0)
    most = {fold: np.max(list(own.values()), axis=0) for fold, own in folds.items()}
    short = {
        name: np.sum([most[f] - own[name] for f, own in folds.items() if name in own], axis=0) for name in outcomes
    }
    if not (skipped := {name: count for name, own in short.items() if (count := int(own.sum()))}):
        return None
    total = np.sum(list(most.values()), axis=0)
    return SkippedRows(skipped, int(total.sum()), (sum(short.values()) == 0) & (total > 0))


def rests_on_predicted_rows(spec: Spec) -> bool:
    return "predictions" in spec.needs and spec.metric.name != "prediction_coverage"
