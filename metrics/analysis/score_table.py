"""The scores that were asked for, and their per-user values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.analysis.comparing import Comparison, against_baseline, choose_system
from metrics.analysis.view_state import ViewState
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score
from metrics.measures.spec import Spec
from metrics.messages import as_flag
from metrics.progress import Progress, silent
from metrics.stats.significance import TestConfig


class ScoreTable:
    """Some metrics of an evaluation, each under the text that asked for it. It needs no pandas."""

    def __init__(
        self,
        evaluation: Evaluation,
        texts: Sequence[str],
        comparing: Mapping[str, Any] | None = None,
        progress: Progress = silent,
        view: ViewState | None = None,
        chosen: Sequence[Spec] = (),
    ) -> None:
        self.evaluation, self.comparing = evaluation, dict(comparing or {})
        self.view = view or ViewState()  # what the dashboard showed when it saved these scores
        self.chosen = chosen  # the metric that it judged by
        self.specs = {text: evaluation.spec(text) for text in texts}
        answers = evaluation.ask(list(self.specs.values()), evaluation.systems, progress)
        self.outcomes = {system: dict(zip(self.specs, row, strict=True)) for system, row in answers.items()}
        self.scores: dict[str, dict[str, Score]] = {
            system: {text: outcome.score(self.specs[text].undefined) for text, outcome in row.items()}
            for system, row in self.outcomes.items()
        }
        self.depth = max((spec.k or 0 for spec in self.specs.values()), default=0) or evaluation.settings.k
        self.findings = evaluation.findings(self.depth)

    def to_dict(self) -> dict[str, Any]:
        """As `evaluate --format json` prints it."""
        rows = self.scores.items()
        return {
            "scores": {system: {text: score.value for text, score in row.items()} for system, row in rows},
            "counts": {system: {text: score.count for text, score in row.items()} for system, row in rows},
            "unavailable": {system: {text: s.reason for text, s in row.items() if s.reason} for system, row in rows},
            "replicates": self.replicates(),
            "findings": [finding.worded(as_flag).to_dict() for finding in self.findings],
            "settings": self.evaluation.metadata.settings,
            "specs": {text: spec.key for text, spec in self.specs.items()},
        }

    def replicates(self) -> dict[str, dict[str, dict[str, Any]]]:
        """For each system with several runs, and each metric: the `sd`, and the `values` of its seeds and folds."""
        return {
            system: {
                text: {"sd": score.sd, "values": {run.replicate: value for run, value in score.replicates.items()}}
                for text, score in row.items()
            }
            for system, row in self.scores.items()
            if len(self.evaluation.runs_of(system)) > 1
        }

    def test_config(self, **given: Any) -> TestConfig:
        """The test, correction and alpha: as given, else as the folder sets them."""
        chosen = self.comparing | {name: value for name, value in given.items() if value is not None}
        return TestConfig.of(chosen.get("test"), chosen.get("correction"), chosen.get("alpha"))

    def baseline(self, name: str | None = None) -> str:
        named = self.comparing.get("baseline") if name is None else name
        return choose_system("baseline", named, self.evaluation.systems)

    def compare(self, baseline: str, test_config: TestConfig) -> dict[str, list[Comparison]]:
        systems = self.evaluation.systems
        if len(systems) < 2:
            raise InputError(f"A comparison needs two systems, and there is only '{systems[0]}'. Add another run.")
        comparisons = against_baseline(self.evaluation, list(self.specs.values()), systems, baseline, test_config)
        return dict(zip(self.specs, comparisons, strict=True))


def per_user_table(evaluation: Evaluation, specs: Mapping[str, Spec], systems: Sequence[str]) -> pa.Table:
    """user, system, and a column for each metric that has per-user values. A row with no value is left out."""
    answers = evaluation.ask(list(specs.values()), systems)
    users = evaluation.metadata.users["user"]
    kept = [at for at in range(len(specs)) if any(isinstance(row[at], Mean | Ratio) for row in answers.values())]
    parts = []
    for system, row in answers.items():
        values = {list(specs)[at]: values_of(row[at], len(users)) for at in kept}
        filled = np.flatnonzero(~np.isnan(list(values.values())).all(axis=0)) if values else np.zeros(0, int)
        columns = {text: pa.array(column[filled], from_pandas=True) for text, column in values.items()}
        parts.append(pa.table({"user": users.take(filled), "system": pa.repeat(system, len(filled)), **columns}))
    return pa.concat_tables(parts)


def values_of(outcome: Outcome, users: int) -> np.ndarray:
    return outcome.per_user if isinstance(outcome, Mean | Ratio) else np.full(users, np.nan)
