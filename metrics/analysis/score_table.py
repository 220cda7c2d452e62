"""The scores that were asked for, and their per-user values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.analysis.comparing import Comparison
from metrics.analysis.conditions import narrowed
from metrics.analysis.resolving import resolve_view, spec_named
from metrics.analysis.view import View
from metrics.analysis.view_state import ViewState
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score
from metrics.measures.spec import Spec
from metrics.messages import as_flag
from metrics.progress import Progress, silent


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

    def where(self, conditions: Sequence[str]) -> ScoreTable:
        """Score the same metrics for the users who meet these conditions too."""
        return ScoreTable(narrowed(self.evaluation, conditions), list(self.specs), self.comparing, view=self.view)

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

    def viewed(self, **given: Any) -> View:
        """Make the view of these scores, under the study's own choices with the given ones on top.

        The keywords are `systems`, `metric`, `baseline`, `best_settings` and the statistics. A baseline that is given
        here is shown, and stays the baseline even if it lacks the main metric.
        """
        baseline, systems = given.get("baseline"), given.pop("systems", None) or []
        systems = [systems] if isinstance(systems, str) else list(systems)
        choices = ViewState.of(self.comparing | {"display_name": self.view.all("display-name")})
        with suppress(InputError):  # the dashboard keeps a metric that it cannot follow, too
            choices = choices.changed(
                {"metric": (kept := self.view.get("metric")) and str(spec_named(self.evaluation, kept))}
            )
        if systems and (own := choices.get("baseline")) in self.evaluation.systems and own not in systems:
            choices = choices.without(["baseline"])
        choices |= ViewState.of(given | {"system": systems and [*systems, baseline]})
        view = resolve_view(self.evaluation, choices, list(dict.fromkeys(self.specs.values())))
        return view if baseline is None else replace(view, baseline=str(baseline))

    def compare(self, view: View) -> dict[str, list[Comparison]]:
        """Test each system against the view's baseline, on each of these metrics."""
        if len(view.systems) < 2:
            raise InputError(f"A comparison needs two systems, and there is only '{view.systems[0]}'. Add another run.")
        return dict(zip(self.specs, view.compare(list(self.specs.values())), strict=True))


def per_user_table(evaluation: Evaluation, specs: Mapping[str, Spec], systems: Sequence[str]) -> pa.Table:
    """user, any request and step, system, and each metric that has per-user values. Empty rows are left out."""
    answers = evaluation.ask(list(specs.values()), systems)
    users = evaluation.metadata.ids
    kept = [at for at in range(len(specs)) if any(isinstance(row[at], Mean | Ratio) for row in answers.values())]
    parts = []
    for system, row in answers.items():
        values = {list(specs)[at]: values_of(row[at], len(users)) for at in kept}
        filled = np.flatnonzero(~np.isnan(list(values.values())).all(axis=0)) if values else np.zeros(0, int)
        columns = {text: pa.array(column[filled], from_pandas=True) for text, column in values.items()}
        ids = {role: users[role].take(filled) for role in users.column_names}
        parts.append(pa.table({**ids, "system": pa.repeat(system, len(filled)), **columns}))
    return pa.concat_tables(parts)


def values_of(outcome: Outcome, users: int) -> np.ndarray:
    return outcome.per_user if isinstance(outcome, Mean | Ratio) else np.full(users, np.nan)
