"""Scores side by side. Who is best is for the standing to say."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from metrics.analysis.wording import Write
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.lacks import Lack
from metrics.measures.outcomes import Score
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.stats.significance import interval

K = TypeVar("K")


def top(values: Mapping[K, float], write: Write, sign: int = 1) -> tuple[K, ...]:
    """The keys whose value prints like the highest one, or with a negative `sign` like the lowest."""
    best = (min if sign < 0 else max)(values.values(), default=math.nan)
    return tuple(key for key, value in values.items() if write(value) == write(best))


@dataclass(frozen=True)
class MetricColumn:
    """One metric for all systems."""

    spec: Spec
    scores: Mapping[str, Score]
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # only those that exist

    @property
    def values(self) -> dict[str, float]:
        """Best first; highest first where neither direction is better."""
        values = {system: score.value for system, score in self.scores.items() if score.value is not None}
        return dict(sorted(values.items(), key=lambda pair: -(self.spec.sign or 1) * pair[1]))

    @property
    def replicates(self) -> dict[str, dict[str, float]]:
        """For each system with several runs, their scores by seed and fold."""
        several = {system: score.replicates for system, score in self.scores.items() if score.sd is not None}
        return {system: {run.replicate: value for run, value in own.items()} for system, own in several.items()}

    @property
    def doubts(self) -> dict[str, str]:
        """For each system whose off-policy estimate decides nothing, why."""
        return {system: score.doubt for system, score in self.scores.items() if score.doubt}

    @property
    def lack(self) -> Lack:
        """Why the first system has no value, for a column in which none has."""
        return next(iter(self.scores.values())).lack or Lack()


def leaderboard(
    evaluation: Evaluation,
    specs: Sequence[Spec],
    systems: Sequence[str],
    *,
    intervals: float | None = None,
    progress: Progress = silent,
) -> list[MetricColumn]:
    """Score the systems, with a column for each metric. `intervals` is the alpha of the intervals to add."""
    answers = evaluation.ask(specs, systems, progress)
    columns = []
    for at, spec in enumerate(specs):
        outcomes = {system: answers[system][at] for system in systems}
        bounds = {system: interval(outcomes[system], intervals) for system in systems} if intervals else {}
        bounds = {system: pair for system, pair in bounds.items() if all(map(math.isfinite, pair))}
        scores = {system: outcome.score(spec.undefined) for system, outcome in outcomes.items()}
        columns.append(MetricColumn(spec, scores, bounds))
    return columns


def column_of(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], intervals: float | None = None
) -> MetricColumn:
    """One metric's column. Raises Unavailable if no system has a value."""
    column = leaderboard(evaluation, [spec], systems, intervals=intervals)[0]
    if not column.values:
        raise Unavailable(column.lack)
    return column
