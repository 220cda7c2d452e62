"""What a card is made from, and what it holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import plotly.graph_objects as go

from dashboard.charts.style import COLOURS, Axis, Palette
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import column_title
from dashboard.tables.sheet import Sheet
from metrics.analysis.defaults import usual_baseline
from metrics.analysis.leaderboard import MetricColumn, column_of, leaderboard
from metrics.analysis.statements.base import Focus, Statement, focus_on
from metrics.analysis.wording import Write, inline
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.lacks import Lack, lack_of
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig

# The inputs that a system has of its own, and so the needs that a system which is loaded but not chosen may meet.
OWN_INPUTS = {
    "run": "run",
    "two runs": "run",
    "snapshots": "snapshots",
    "predictions": "predictions",
    "events": "events",
    "logged": "logged",
}
MANY_LISTS = 300_000


@dataclass(frozen=True)
class Card:
    """A statement, and the chart or table that shows its evidence. All text is plain."""

    statement: Statement
    reading: str  # how to read it, in a line
    body: go.Figure | Sheet | list[Matrix]
    details: Sheet | None = None  # folded away

    @property
    def heading(self) -> str:
        return str(self.statement)


@dataclass(frozen=True)
class View:
    """A study as the reader has chosen to see it."""

    evaluation: Evaluation
    systems: Sequence[str]
    metric: Spec
    baseline: str
    test_config: TestConfig

    @cached_property
    def focus(self) -> Focus:
        return focus_on(self.evaluation, self.metric, self.systems, self.baseline)

    @cached_property
    def palette(self) -> Palette:
        return self.palette_with()

    def palette_with(self, *picked: str) -> Palette:
        """With more systems than colours, only the leader, the baseline and the chosen or `picked` ones get one."""
        loaded, recipes = list(self.evaluation.metadata.systems), self.evaluation.metadata.recipes
        if len(loaded) <= len(COLOURS):
            return Palette(loaded, recipes=recipes)
        chosen = self.systems if len(self.systems) <= len(COLOURS) else []
        return Palette(loaded, highlighted=[self.focus.order[0], self.baseline, *chosen, *picked], recipes=recipes)

    @property
    def is_slow(self) -> bool:
        """Whether scoring all runs takes seconds. The verdict then comes first, and its costs follow."""
        return self.evaluation.metadata.audience_size * len(self.evaluation.metadata.runs) > MANY_LISTS

    @property
    def k(self) -> int:
        return self.evaluation.settings.k

    def spec(self, metric: str | Spec) -> Spec:
        return self.evaluation.spec(metric) if isinstance(metric, str) else metric

    def column(self, metric: str | Spec, intervals: bool = False) -> MetricColumn:
        """The chosen systems' scores. Raises Unavailable if none has one."""
        alpha = self.test_config.alpha if intervals else None
        try:
            return column_of(self.evaluation, self.spec(metric), self.systems, alpha)
        except Unavailable as error:
            raise Unavailable(self.traced(error.lack)) from None

    def traced(self, lack: Lack) -> Lack:
        """The lack, laid on the choice of systems if those that are not chosen have all that it needs."""
        hidden = [inputs for name, inputs in self.evaluation.metadata.systems.items() if name not in self.systems]

        def met(need: str) -> bool:
            return any(need == "two systems" or OWN_INPUTS.get(need) in inputs for inputs in hidden)

        if lack.needs and not lack.system and all(map(met, lack.needs)):
            return Lack(f"this {lack}, and the chosen systems lack that", setting="system")
        return lack

    def needing(self, need: str) -> Unavailable:
        """The error to raise where the chosen systems lack a key of `NEEDS`."""
        return Unavailable(self.traced(lack_of(need)))

    def scored(self) -> list[str]:
        """The chosen systems that have a value of the main metric, best first."""
        return list(leaderboard(self.evaluation, [self.metric], self.systems)[0].values)

    def with_scored_baseline(self) -> View:
        """The same view; but if the baseline has no value of the main metric, with a baseline that has one."""
        scored = self.scored()
        if not scored or self.baseline in scored:
            return self
        return replace(self, baseline=usual_baseline([name for name in self.systems if name in scored]))

    def challengers(self) -> list[str]:
        """The systems to set against the baseline on the main metric, best first. Raises Unavailable if none is."""
        scored, label = list(self.column(self.metric).values), inline(self.metric.label)
        if self.baseline not in scored:
            raise Unavailable(Lack(f"the baseline {self.baseline} has no {label}", setting="baseline"))
        if others := [name for name in scored if name != self.baseline]:
            return others
        if len(self.systems) == 1:
            raise self.needing("two systems")
        everyone = self.evaluation.scores(self.metric, self.evaluation.systems).values()
        setting = "system" if sum(score.value is not None for score in everyone) > 1 else "metrics"
        raise Unavailable(Lack(f"of the chosen systems, only {self.baseline} has a value of {label}", setting=setting))

    def of_replicate(self, replicate: str) -> View:
        """The view of one seed and fold, without the systems that lack the fold."""
        evaluation = self.evaluation.of_replicate(replicate)
        systems = [name for name in self.systems if name in evaluation.systems]
        baseline = self.baseline if self.baseline in systems else usual_baseline(systems)
        return replace(self, evaluation=evaluation, systems=systems, baseline=baseline)

    def systems_with(self, what: str) -> list[str]:
        """The chosen systems that have a run, snapshots, predictions or events."""
        return [system for system in self.systems if what in self.evaluation.metadata.systems[system]]


def legend_notes(values: Mapping[str, float], write: Write, what: str = "") -> dict[str, str]:
    """Each system's value for the legend, so that the chart shows the numbers that its heading quotes."""
    return {system: f" ({what} {write(value)})".replace("( ", "(") for system, value in values.items()}


def axis_of(spec: Spec, percent: bool = False, zero: bool = False) -> Axis:
    return Axis(column_title(spec), percent, zero=zero)
