"""The two outcomes that a comparison tests. Predictors are compared on the rows that both predict."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from metrics.analysis.aggregations.rating_counts import predicted_by_true
from metrics.engine.evaluation import Evaluation
from metrics.lacks import lack_of
from metrics.measures.context import Context
from metrics.measures.outcomes import Outcome, Ratio, Score
from metrics.measures.spec import JointSpec, Spec
from metrics.stats.significance import OTHER_ROWS, Pair

MOST_SAVED = 5  # predictors, since each pair of them takes columns of per-user values


@dataclass(frozen=True)
class OnSharedRows(JointSpec):
    """A metric of predictions, over the truth rows that every run of `systems` predicts."""

    systems: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"shared rows {json.dumps(self.systems)} {super().key}"

    def compute(self, context: Context) -> Outcome:
        configured, inputs = context.configured, context.study.inputs

        def narrowed() -> Context:
            runs = [run for run in inputs if run.system in self.systems and inputs[run].predictions]
            skipped = np.any([np.isnan(configured.predicted(run).truth_score) for run in runs], axis=0)
            other = Context(configured, context.run, context.k, context.has_cutoff)
            other.pairs = other.predicted_among(configured.judged & ~skipped)
            return other

        if context.run.system not in self.systems or not inputs[context.run].predictions:
            return Score(None, 0, lack_of("predictions"))
        return self.alone.compute(context.shared(self.systems, narrowed))


def paired_outcomes(evaluation: Evaluation, wanted: Sequence[tuple[Spec, tuple[str, str]]]) -> list[Pair]:
    """For each metric and pair of systems, the metric with the two outcomes to test against each other."""
    specs = list(dict.fromkeys(spec for spec, _ in wanted))
    asked = [*specs, *[evaluation.spec("prediction_coverage")] * any(spec.rests_on_predicted_rows for spec in specs)]
    answers = evaluation.ask(asked, list(dict.fromkeys(name for _, pair in wanted for name in pair)))
    pairs: list[Pair] = []
    for spec, names in wanted:
        outcomes = [answers[name][specs.index(spec)] for name in names]
        scored = spec.rests_on_predicted_rows and all(one.score("").value is not None for one in outcomes)
        if scored and any(answers[name][-1].score("").value != 1 for name in names):
            outcomes = _on_shared_rows(evaluation, spec, names) or outcomes
        pairs.append((spec, outcomes[0], outcomes[1]))
    return pairs


def shared_row_queries(evaluation: Evaluation, specs: Sequence[Spec]) -> list[OnSharedRows]:
    """List what a saved evaluation needs to compare its predictors on these metrics; nothing if there are too many."""
    predictors = sorted(evaluation.metadata.systems_with("predictions"))
    if not 1 < len(predictors) <= MOST_SAVED:
        return []
    covered = evaluation.scores(evaluation.spec("prediction_coverage"), predictors)
    pairs = [pair for pair in combinations(predictors, 2) if any(covered[name].value != 1 for name in pair)]
    return [OnSharedRows.of(spec, pair) for spec in specs if spec.rests_on_predicted_rows for pair in pairs]


def _on_shared_rows(evaluation: Evaluation, spec: Spec, names: tuple[str, str]) -> list[Outcome]:
    """The outcomes of two predictors of which one may skip rows; none if their own will do."""
    shared = list(evaluation.outcomes(OnSharedRows.of(spec, tuple(sorted(names))), names).values())
    if not any(isinstance(one, Score) and one.value is None for one in shared):  # as it is if they were not saved
        return shared
    return [] if _predict_alike(evaluation, names) else [OTHER_ROWS] * 2


def _predict_alike(evaluation: Evaluation, names: tuple[str, str]) -> bool:
    """Whether two saved systems predict the same rows, going by their number for each user and each true rating."""
    counts: dict[str | None, set[bytes]] = {}  # by fold
    runs = [run for name in names for run in evaluation.runs_of(name)]
    for run, (errors, table) in evaluation.ask_runs([evaluation.spec("mae"), predicted_by_true()], runs).items():
        if isinstance(errors, Ratio):
            by_rating = [] if isinstance(table, Score) else table.groupby("rating")["rows"].sum()
            counts.setdefault(run.fold, set()).add(np.append(errors.denominator, by_rating).tobytes())
    return all(len(own) == 1 for own in counts.values())
