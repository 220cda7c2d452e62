"""The outcomes and scores of a system's seeds and folds, taken together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.measures.outcomes import Mean, Ratio, Score, present
from metrics.measures.overlap import weakest
from metrics.run_key import RunKey, by_fold


class Pooled(Mean):
    """The per-user outcomes of a system's replicates. A user's value is the mean over the seeds, then the folds."""

    replicates: Mapping[RunKey, Mean | Ratio]

    def __init__(self, replicates: Mapping[RunKey, Mean | Ratio]) -> None:
        vars(self).update(replicates=replicates, units=next((one.units for one in replicates.values()), None))

    @cached_property
    def per_user(self) -> Array:
        folds = by_fold(self.replicates).values()
        return mean_of_present([mean_of_present([outcome.per_user for outcome in seeds]) for seeds in folds])

    def score(self, undefined: str) -> Score:
        """The mean of the replicates' scores. It counts each user once, or else the rows of a mean replicate."""
        pooled = pool_scores({run: outcome.score(undefined) for run, outcome in self.replicates.items()})
        if pooled.value is None or any(getattr(one, "rows", None) is not None for one in self.replicates.values()):
            return pooled
        rows = np.any([present(one) for one in self.replicates.values()], axis=0)
        by_users = self.units and self.units.average == "users"
        return replace(pooled, count=self.units.having(rows) if self.units and by_users else int(rows.sum()))

    def map(self, change: Callable[[Mean | Ratio], Mean | Ratio]) -> Pooled:
        """Change each replicate's outcome, as by cutting it down to some users."""
        return Pooled({run: change(outcome) for run, outcome in self.replicates.items()})


def mean_of_present(columns: Sequence[Array]) -> Array:
    """Row by row, the mean of the values that are not NaN; NaN where all are."""
    stacked = np.array(columns, float)
    with np.errstate(over="ignore", invalid="ignore"):
        return divide(np.nansum(stacked, axis=0), (~np.isnan(stacked)).sum(axis=0), np.nan)


def weights(runs: Sequence[RunKey]) -> list[float]:
    """Each run's share in a mean over the seeds and then over the folds."""
    folds = by_fold(dict.fromkeys(runs))
    return [1 / (len(folds) * len(folds[run.fold])) for run in runs]


def pool_scores(scores: Mapping[RunKey, Score]) -> Score:
    """The mean over the seeds and then the folds, of the replicates that have a score."""
    values = {run: score.value for run, score in scores.items() if score.value is not None}
    if not values:
        return next(iter(scores.values()))
    shares, first = weights(list(values)), next(iter(values.values()))
    # Averaging the distances from one score leaves equal scores exactly as they are.
    value = first + float(np.dot(shares, [value - first for value in values.values()]))
    count = round(float(np.dot(shares, [scores[run].count for run in values])))
    return Score(value, count, replicates=values, overlap=weakest(score.overlap for score in scores.values()))
