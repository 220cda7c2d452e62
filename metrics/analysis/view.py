"""A study as its reader sees it. The command, Python, the pages and the report all judge the systems through it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations

import numpy as np

from metrics.analysis.comparing import Comparison, compare_pairs
from metrics.analysis.defaults import usual_baseline
from metrics.analysis.eligibility import at_chance, set_aside
from metrics.analysis.experiments.sweeps import best_settings
from metrics.analysis.leaderboard import MetricColumn, leaderboard
from metrics.analysis.standing import Focus, Standing
from metrics.analysis.wording import inline, listed, sample_size, why_withheld
from metrics.engine.evaluation import PICKED, Evaluation
from metrics.errors import Unavailable
from metrics.findings import Finding
from metrics.kernels.arrays import Array
from metrics.kernels.memo import lazy
from metrics.lacks import Lack, lack_of
from metrics.measures.outcomes import Mean, Ratio, present
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.stats.significance import TestConfig
from metrics.study.requests import as_requests
from metrics.study.settings import Settings

MANY_LISTS = 300_000
MOST_SHOWN = 30  # systems, where a sweep is cut down to a shortlist
AS_RATED = {
    "liked": "rated",
    "Liked": "Rated",
    "they like": "they rated",
    "to like": "to rate",
    "user likes": "user rates",
    "its likes": "its rated items",
}


@dataclass(frozen=True)
class View:
    """The systems to show, the metric to judge them by, the baseline and the test. `resolve_view` makes it."""

    evaluation: Evaluation
    systems: Sequence[str]
    metric: Spec
    baseline: str
    test_config: TestConfig
    metrics: Sequence[Spec] = ()  # those of its leaderboard
    checked: Evaluation | None = None  # whose findings count, where `evaluation` only tries another choice
    of_events: bool = False  # whether it is shown for its systems' events, whatever its metric
    display_names: Mapping[str, str] = field(default_factory=dict)  # for the story and for papers

    @property
    def of_requests(self) -> bool:
        """Whether what it counts are requests. Events are counted by user in any study."""
        return self.evaluation.metadata.units is not None and not self.of_events and "events" not in self.metric.needs

    @property
    def k(self) -> int:
        return self.evaluation.settings.k

    @property
    def is_slow(self) -> bool:
        """Whether scoring all runs takes seconds. The verdict then comes first, and its costs follow."""
        return self.evaluation.metadata.audience_size * len(self.evaluation.metadata.runs) > MANY_LISTS

    def spec(self, metric: str | Spec | None) -> Spec:
        """Parse a metric under the study's settings. None stands for the main metric."""
        return self.evaluation.spec(metric) if isinstance(metric, str) else metric or self.metric

    def systems_with(self, what: str) -> list[str]:
        """The chosen systems that have a run, snapshots, predictions, events or a log with propensities."""
        return [system for system in self.systems if what in self.evaluation.metadata.systems[system]]

    def scored(self) -> list[str]:
        """The chosen systems that have a value of the main metric, the leader first."""
        scores = self.evaluation.scores(self.metric, self.systems)
        return [name for name in self.order if scores[name].value is not None]

    # Other views of the same study

    def among(self, systems: Sequence[str]) -> View:
        """Show only these systems. The baseline stays if it is one of them and has a score."""
        scores = self.evaluation.scores(self.metric, systems)
        usable = [name for name in systems if scores[name].value is not None] or systems
        baseline = self.baseline if self.baseline in usable else usual_baseline(usable)
        return replace(self, systems=systems, baseline=baseline)

    @lazy
    def shortlist(self) -> View:
        """Show as many systems as a chart can hold: the baseline, each model's best setting, and the next best."""
        if len(self.systems) <= MOST_SHOWN:
            return self
        shown = list(dict.fromkeys([self.baseline, *best_settings(self.order), *self.order]))[:MOST_SHOWN]
        return self.among([name for name in self.systems if name in shown])

    def only_shown(self, count: int) -> str:
        """Say that a chart has just this many systems of the `shortlist`, if that leaves any out."""
        which = f" Shown are {count} of {len(self.systems)} systems: the baseline, each model's best and the next best."
        return which * (count < len(self.systems) > MOST_SHOWN)

    def judged_by(self, metric: str | Spec | None) -> View:
        """Judge by another metric, against a baseline that has it."""
        return self if self.spec(metric) == self.metric else replace(self, metric=self.spec(metric)).among(self.systems)

    def of_replicate(self, replicate: str | None = None) -> View:
        """Show one seed and fold, by default the first, without the systems that lack the fold."""
        evaluation = self.evaluation.of_replicate(replicate)
        return replace(self, evaluation=evaluation).among([name for name in self.systems if name in evaluation.systems])

    # Who may be called best

    @lazy
    def findings(self) -> list[Finding]:
        """What was noticed in the data, down to the deepest cut-off of the view's metrics. The gravest come first."""
        depth = max(spec.k or 0 for spec in self.metrics or [self.metric])
        return (self.checked or self.evaluation).findings(depth)

    @lazy
    def serious(self) -> list[Finding]:
        """The serious findings about the shared files and the chosen systems, accepted or not."""
        return [one for one in self.findings if one.level == "serious" and one.system in (None, *self.systems)]

    @property
    def withholding(self) -> list[Finding]:
        """The findings that allow no winner: serious ones that were not accepted, and users picked by their scores."""
        return [one for one in self.serious if not one.accepted] + [one for one in self.findings if one.code == PICKED]

    @lazy
    def order(self) -> list[str]:
        """The systems, best first on the main metric. Those that are set aside follow, and then those with no score."""
        values = leaderboard(self.evaluation, [self.metric], self.systems)[0].values
        aside = set_aside(self.evaluation, self.metric, self.systems)
        return list(dict.fromkeys([*sorted(values, key=aside.__contains__), *self.systems]))

    @lazy
    def focus(self) -> Focus:
        """The focus of a statement about the lists whose numbers are no metric, such as a share or a curve."""
        return Focus(self.order, self.baseline, at_chance(self.evaluation, self.systems))

    def focus_on(self, metric: str | Spec) -> Focus:
        """The focus of a statement about a metric."""
        return Focus(self.order, self.baseline, set_aside(self.evaluation, self.spec(metric), self.systems))

    def users(self, metric: str | Spec | None = None) -> int:
        """Count the users that a metric, by default the main one, is over; or their requests, if they have any."""
        return int(np.count_nonzero(self._counted(metric)))

    def sample(self, metric: str | Spec | None = None) -> str:
        """Word what a metric is over: "1,280 users", or "387 requests from 99 sessions"."""
        return sample_size(*self.evaluation.metadata.size_of(self._counted(metric)))

    def _counted(self, metric: str | Spec | None) -> Array:
        outcomes = self.evaluation.outcomes(self.spec(metric), self.systems).values()
        if not (per_user := [one for one in outcomes if isinstance(one, Mean | Ratio)]):
            return self.evaluation.metadata.users["audience"].to_numpy()
        return reduce(np.logical_or, map(present, per_user))

    def judge(self, column: MetricColumn) -> Standing:
        """Apply the view's rules to some scores."""
        spec = column.spec
        rules = {"focus": self.focus_on(spec), "users": self.users(spec), "withholding": self.withholding}
        return Standing(spec, column.scores, column.intervals, **rules)  # type: ignore[arg-type]

    def standings(
        self, metrics: Iterable[str | Spec], intervals: bool = False, tested: bool = False, progress: Progress = silent
    ) -> list[Standing]:
        """Work out the standing on each metric. `tested` adds each system's test against the baseline."""
        specs, alpha = list(dict.fromkeys(map(self.spec, metrics))), self.test_config.alpha if intervals else None
        columns = leaderboard(self.evaluation, specs, self.systems, intervals=alpha, progress=progress)
        rows = self.compare(specs) if tested else [[] for _ in specs]
        return [
            replace(self.judge(column), comparisons={one.system: one for one in row})
            for column, row in zip(columns, rows, strict=True)
        ]

    def standing(self, metric: str | Spec | None = None, intervals: bool = False) -> Standing:
        """Work out the standing on one metric, by default the main one. Raises Unavailable if no system has a value."""
        if not (found := self.standings([self.spec(metric)], intervals)[0]).values:
            raise Unavailable(self.traced(found.lack))
        return found

    # What is clear. Each pair of systems has one answer, from the first of three families of tests that holds it:
    # the baseline against each system, the leader against each rival, and all pairs.

    def barred(self, comparisons: Sequence[Comparison]) -> list[Comparison]:
        """Keep each comparison's numbers, but take away its winner where the standing allows none."""
        aside = {spec: set_aside(self.evaluation, spec, self.systems) for spec in {one.spec for one in comparisons}}

        def bar(one: Comparison) -> str:
            ahead = one.system if one.gain > 0 else one.baseline
            why = aside[one.spec].get(ahead) if abs(one.gain) > 0 else None
            return why_withheld(self.withholding) if self.withholding else f"{ahead} is set aside, {why}" if why else ""

        return [replace(one, bar=bar(one)) for one in comparisons]

    def compare(self, specs: Sequence[Spec]) -> list[list[Comparison]]:
        """Test each system against the baseline, on each metric."""
        pairs = [(name, self.baseline) for name in self.systems if name != self.baseline]
        return list(map(self.barred, compare_pairs(self.evaluation, specs, pairs, self.test_config)))

    def _answers(self, spec: Spec, pairs: Sequence[tuple[str, str]], earlier: Iterable[Comparison]) -> list[Comparison]:
        """Test a family of pairs. A pair that an earlier family holds keeps the answer that it got there."""
        known = {(one.system, one.baseline): one for first in earlier for one in (first, first.reversed())}
        own = self.barred(compare_pairs(self.evaluation, [spec], pairs, self.test_config)[0])
        return [known.get(pair, one) for pair, one in zip(pairs, own, strict=True)]

    def lead(self, metric: str | Spec | None = None, intervals: bool = False) -> Standing:
        """Work out the standing on one metric, with the leader tested against each rival."""
        found = self.standing(metric, intervals)
        leader, *rivals = found.ranked
        if not (rivals and found.spec.sign):
            return found
        # Picking the leader from the data needs no further correction: it must beat the runner-up on a two-sided test.
        earlier = self.compare([found.spec])[0] if self.baseline in found.ranked else []
        against = self._answers(found.spec, [(name, leader) for name in rivals], earlier)
        return replace(found, against=[one.reversed() for one in against])

    def each_pair(self, metric: str | Spec | None = None) -> dict[tuple[str, str], Comparison]:
        """Test every two systems that have the metric. Each pair is there both ways round."""
        found = self.lead(metric)
        earlier = [*found.against, *self.compare([found.spec])[0]]
        answers = self._answers(found.spec, list(combinations(sorted(found.values), 2)), earlier)
        return {(one.system, one.baseline): one for first in answers for one in (first, first.reversed())}

    # What the numbers rest on

    @property
    def lacks_threshold(self) -> bool:
        """Whether the ratings look like stars, and even the lowest counts as relevant."""
        return any(finding.code == "no-threshold" for finding in self.findings)

    def worded(self, text: str) -> str:
        """Say "requests" where the rows are those, and "rated" for "liked" where every star rating is relevant.

        Names and “quotations” stay as they are.
        """
        if self.of_requests:
            text = as_requests(text, self.evaluation.systems)
        if not self.lacks_threshold:
            return text
        kept = "|".join([*map(re.escape, sorted(self.evaluation.systems, key=len, reverse=True)), "“[^”]*”"])
        return re.sub(rf"(?<!\w)(?:({kept})|{'|'.join(AS_RATED)})(?!\w)", lambda m: m[1] or AS_RATED[m[0]], text)

    def protocol(self, standings: Sequence[Standing] = ()) -> list[str]:
        """Word the settings, the segment and the users, for a caption or a file's name.

        The users are those of the main metric. Any of the `standings` that is over others is named with its own.
        """
        settings, segment = self.evaluation.settings, self.evaluation.metadata.settings.get("segment")
        relevant = "relevant above 0" if settings.threshold is None else f"relevant from {settings.threshold:g}"
        usual = Settings.of(preset=settings.preset, k=settings.k, threshold=settings.threshold).to_dict()
        changed = [
            f"{name} {value}" for name, value in settings.to_dict().items() if value != usual[name] and name != "allow"
        ]
        preset = [f"preset {settings.preset}"] * (settings.preset != "default")
        accepted = dict.fromkeys(f"serious finding {one.code} accepted" for one in self.serious if one.accepted)
        users, others = self.users(), dict[int, list[str]]()
        for one in standings:
            if one.values and one.users != users:
                others.setdefault(one.users, []).append(inline(one.spec.label))
        also = "; ".join(f"{count:,} for {listed(labels)}" for count, labels in others.items())
        over = self.sample() + f" ({also})" * bool(also)
        return [f"k = {settings.k}", relevant, *preset, *changed, *accepted, *filter(None, [segment]), over]

    # Why something cannot be shown

    def traced(self, lack: Lack) -> Lack:
        """Lay a lack on the choice of systems, if those that are not chosen have all that it needs."""
        hidden = [inputs for name, inputs in self.evaluation.metadata.systems.items() if name not in self.systems]

        def met(need: str) -> bool:
            return any(need == "two systems" or need.replace("two runs", "run") in inputs for inputs in hidden)

        if lack.needs and not lack.system and all(map(met, lack.needs)):
            return Lack(f"this {lack}, and the chosen systems lack that", setting="system")
        return lack

    def needing(self, need: str) -> Unavailable:
        """Make the error to raise where the chosen systems lack a key of `NEEDS`."""
        return Unavailable(self.traced(lack_of(need)))

    def challengers(self) -> list[str]:
        """The systems to set against the baseline on the main metric, best first. Raises Unavailable if none is."""
        self.standing()
        scored, label = self.scored(), inline(self.metric.label)
        if self.baseline not in scored:
            raise Unavailable(Lack(f"the baseline {self.baseline} has no {label}", setting="baseline"))
        if others := [name for name in scored if name != self.baseline]:
            return others
        if len(self.systems) == 1:
            raise self.needing("two systems")
        everyone = self.evaluation.scores(self.metric, self.evaluation.systems).values()
        setting = "system" if sum(score.value is not None for score in everyone) > 1 else "metrics"
        raise Unavailable(Lack(f"of the chosen systems, only {self.baseline} has a value of {label}", setting=setting))
