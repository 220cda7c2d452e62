"""Why a system may not be called best on a metric, whatever its score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from metrics.analysis.wording import listed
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
OUTCOMES = {"truth", "events", "logged"}  # a metric that needs one of these shows up random lists by itself
SPREAD = ("Coverage", "Parity between items")  # but in these families random lists win even so


class Aside(StrEnum):
    """The reason for setting a system aside, in words that follow its name."""

    CHANCE = "at chance level"
    SKIPS = "for skipping rows that others predict"
    DOUBT = "for too little evidence in the log"


def set_aside(evaluation: Evaluation, spec: Spec, systems: Sequence[str]) -> dict[str, Aside]:
    """Find those of the systems that may not be called best on the metric, each with its reason."""
    if "logged" in spec.needs:
        return {name: Aside.DOUBT for name, score in evaluation.scores(spec, systems).items() if score.doubt}
    if skipped := skipped_rows(evaluation, [spec], systems):
        return {name: Aside.SKIPS for name, rows in skipped.rows.items() if rows > FEW_ROWS * skipped.of}
    unearned = spec.metric.family in SPREAD or not OUTCOMES & set(spec.needs)
    return at_chance(evaluation, systems) if unearned else {}


def at_chance(evaluation: Evaluation, systems: Sequence[str]) -> dict[str, Aside]:
    """Find those of the systems whose lists are no more accurate than random ones.

    There are none without a truth, and none if all are: random lists may be compared with each other.
    """

    def compute() -> set[str]:
        users, spec = evaluation.metadata.users, evaluation.spec("precision")
        outcomes = evaluation.outcomes(spec, evaluation.metadata.systems_with("run"))
        means = {name: one for name, one in outcomes.items() if isinstance(one, Mean) and one.score("").count > 1}
        if not means:
            return set()
        seen = users["history"].to_numpy() if "history" in users.column_names else 0
        by_luck = users["relevant"].to_numpy() / np.maximum(evaluation.metadata.catalog_size - seen, 1)
        scores = {name: np.nanmean(one.per_user) for name, one in means.items()}
        return {
            name
            for name, one in means.items()
            if scores[name] < RIVAL * max(scores.values())
            and interval(Mean(one.per_user, one.units), 0.05)[0]
            <= CHANCE_MARGIN * by_luck[~np.isnan(one.per_user)].mean()
        }

    chance = evaluation.memo.get(("chance", evaluation.settings.k), compute) if len(systems) > 1 else set()
    return {} if chance >= set(systems) else {name: Aside.CHANCE for name in systems if name in chance}


@dataclass(frozen=True)
class SkippedRows:
    """The truth rows that each system has no prediction for, though another system has one."""

    rows: Mapping[str, int]
    of: int  # the rows that any system predicts
    complete: Array = field(compare=False)  # flags the users of whom no system skips a row


def skipped_rows(evaluation: Evaluation, specs: Sequence[Spec], systems: Sequence[str]) -> SkippedRows | None:
    """Count the skipped rows. None if there are none, or if none of the metrics rests on predicted rows."""
    if not any(spec.rests_on_predicted_rows for spec in specs):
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


def aside_clauses(aside: Mapping[str, Aside]) -> str:
    """Name the systems with their reasons, as in "random, at chance level"."""
    return "; and ".join(f"{listed(names)}, {why}" for why in Aside if (names := [n for n in aside if aside[n] is why]))


def leaving_out(aside: Mapping[str, Aside]) -> str:
    """Word the clause that ends a claim from which these systems were left out; empty if there are none."""
    return f" (leaving out {aside_clauses(aside)})" if aside else ""
