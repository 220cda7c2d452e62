"""A metric at each snapshot of a system's lists, and each snapshot tested against the one before."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from metrics.analysis.aggregations import time_counts
from metrics.analysis.aggregations.snapshot_scores import AtSnapshot
from metrics.analysis.comparing import Comparison, corrected, differences_in
from metrics.analysis.wording import inline
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.lacks import Lack
from metrics.measures.outcomes import Score
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.stats.significance import TestConfig, interval

LAST_SECOND = 9e9  # dates further from 1970 than this cannot be drawn


@dataclass(frozen=True)
class Version:
    """One system at one snapshot. `step` tests it against the system's previous one, which scored `before`."""

    system: str
    time: float
    score: float
    count: int
    bounds: tuple[float, float]
    before: float | None = None
    step: Comparison | None = None

    @property
    def status(self) -> str:
        """That of the step, or "first"."""
        return self.step.status if self.step else "first"

    @property
    def change(self) -> tuple[float, float]:
        """The scores before and after the step: over the users who are scored at both, as its test is, if any are."""
        if self.step is None or math.isnan((gap := self.step.difference).estimate):
            return self.before or 0, self.score
        return gap.base, gap.base + gap.estimate


@dataclass(frozen=True)
class Versions:
    """`points` are by system, oldest first. `timely` is as in `AtSnapshot`."""

    spec: Spec
    points: Sequence[Version]
    timely: bool
    dated: bool

    def moment(self, time: float) -> datetime | float:
        seconds = min(max(time, -LAST_SECOND), LAST_SECOND)
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds) if self.dated else time

    @property
    def names(self) -> Mapping[float, str]:
        """Each snapshot as it is written: a number, or a date with the time of day only where that is needed."""
        moments = {point.time: self.moment(point.time) for point in self.points}
        styles = ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S") if self.dated else (".6g", ".12g")
        written = [{time: format(moment, style) for time, moment in moments.items()} for style in styles]
        return next((names for names in written if len(set(names.values())) == len(names)), written[-1])


def varies_by_snapshot(spec: Spec) -> bool:
    """Whether the metric scores one list of each user."""
    return bool({"run", "two runs"} & set(spec.needs)) and not {"snapshots", "events"} & set(spec.needs)


def snapshot_queries(evaluation: Evaluation, spec: Spec, timely: bool | None = None) -> list[AtSnapshot]:
    """A query for each snapshot of any system, and then one for each that tells whether a system has lists there.

    By default they are timely if most snapshots have truth in their time. Where users have their own snapshot times,
    equal stretches of time stand for them.
    """
    counts = evaluation.table(time_counts.by_snapshot(evaluation.settings.k), evaluation.systems)
    judged = "judged" in counts and counts["judged"].notna().all()  # every system's snapshots are on the truth's clock
    counts = time_counts.pool_times(counts.drop(columns="system").groupby("time", as_index=False).sum())
    if timely is None:
        timely = judged and (counts["judged"] > 0).mean() > 0.5
    timely = bool(timely and judged and "truth" in spec.needs)
    edges = [*counts["time"].astype(float).tolist(), math.inf]
    specs = spec, evaluation.spec("aggregate_diversity").at(spec.k)
    return [AtSnapshot.of(one, *period, timely) for one in specs for period in pairwise(edges)]


def versions(
    evaluation: Evaluation,
    spec: Spec,
    systems: Sequence[str],
    test_config: TestConfig,
    timely: bool | None = None,
    progress: Progress = silent,
) -> Versions:
    """Score each system at each snapshot, and test it against the one before, corrected across all steps.

    Raises Unavailable if no snapshot has a score.
    """
    if not varies_by_snapshot(spec):
        raise Unavailable(Lack(f"{inline(spec.label)} is no score of a single list", setting="metrics"))
    queries = snapshot_queries(evaluation, spec, timely)
    answers = evaluation.ask(queries, systems, progress)
    periods = len(queries) // 2
    # A system that made no list at all in a period keeps another schedule. It has no point there, and not a 0.
    scores: dict[tuple[str, int], Score] = {
        (system, at): answers[system][at].score(spec.undefined)
        for system in systems
        for at, listed in enumerate(answers[system][periods:])
        if listed.score("").value != 0
    }
    if not (values := {place: score.value for place, score in scores.items() if score.value is not None}):
        raise Unavailable(next((score.lack for score in scores.values() if score.lack), Lack(spec.undefined)))
    previous = {now: then for then, now in pairwise(values) if then[0] == now[0]}
    pairs = [(spec, answers[system][at], answers[system][then[1]]) for (system, at), then in previous.items()]
    differences = differences_in(evaluation, pairs, test_config)
    tested = corrected(spec, [(system, system) for system, _ in previous], differences, test_config)
    steps = {now: (values[then], step) for (now, then), step in zip(previous.items(), tested, strict=True)}
    points = [
        Version(
            system,
            queries[at].start,
            value,
            scores[system, at].count,
            interval(answers[system][at], test_config.alpha),
            *steps.get((system, at), ()),
        )
        for (system, at), value in values.items()
    ]
    counts = evaluation.table(time_counts.by_snapshot(evaluation.settings.k), systems)
    return Versions(spec, points, queries[0].timely, time_counts.are_dates(counts))
