"""What a card is made from, and what it holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from dashboard.charts.style import Axis, Palette
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import column_title
from dashboard.tables.sheet import Sheet
from metrics.analysis.leaderboard import MetricColumn, column_of
from metrics.engine.evaluation import Evaluation
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig


@dataclass(frozen=True)
class Card:
    """All text is plain."""

    heading: str
    reading: str  # how to read it, in a line
    body: go.Figure | Sheet | list[Matrix]
    details: Sheet | None = None  # folded away


@dataclass(frozen=True)
class View:
    """A study as the reader has chosen to see it."""

    evaluation: Evaluation
    systems: Sequence[str]
    metric: Spec
    baseline: str
    test_config: TestConfig

    @property
    def palette(self) -> Palette:
        return Palette(self.evaluation.systems)

    @property
    def k(self) -> int:
        return self.evaluation.settings.k

    def spec(self, metric: str | Spec) -> Spec:
        return self.evaluation.spec(metric) if isinstance(metric, str) else metric

    def column(self, metric: str | Spec, intervals: bool = False) -> MetricColumn:
        return column_of(
            self.evaluation, self.spec(metric), self.systems, self.test_config.alpha if intervals else None
        )

    def systems_with(self, what: str) -> list[str]:
        """The chosen systems that have a run, snapshots, predictions or events."""
        return [system for system in self.systems if what in self.evaluation.metadata.systems[system]]


def axis_of(spec: Spec, percent: bool = False, zero: bool = False) -> Axis:
    return Axis(column_title(spec), percent, zero=zero)
