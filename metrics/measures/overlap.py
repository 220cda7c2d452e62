"""How far a log can speak for a run that did not make it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from metrics.kernels.arrays import Array

FEWEST_ROWS = 100  # effective ones
FEWEST_REWARDS = 10  # expected among the effective rows; with fewer, intervals miss the true value too often
WEIGHT_SLACK = 0.1  # the mean weight may be this far from 1, beyond three standard errors

LITTLE_OVERLAP = "too little overlap to tell"
FEW_REWARDS = "too few rewards to tell"
WRONG_PROPENSITIES = "the propensities do not fit the log"


class Overlap(NamedTuple):
    """Sums over the rows of a log, for one run."""

    rows: float
    matched: float  # the rows whose item the run lists at the same position
    weight: float
    squares: float  # of the weights
    rewarded: float  # the rows with a reward, matched or not

    @classmethod
    def of(cls, per_user: Array) -> Overlap:
        """From an array with a row for each user and a column for each field."""
        return cls(*per_user.sum(axis=0).tolist())

    @property
    def effective_rows(self) -> float:
        """Kish's effective sample size."""
        return self.weight**2 / self.squares if self.squares else 0.0

    @property
    def mean_weight(self) -> float:
        """Near 1, if the propensities are right and the logging system could show all that the run does."""
        return self.weight / self.rows if self.rows else 0.0

    @property
    def expected_rewards(self) -> float:
        """Among the effective rows, at the whole log's rate. The run's own rewards would pick out lucky runs."""
        return self.effective_rows * self.rewarded / self.rows

    @property
    def doubt(self) -> str:
        """Why an estimate from these rows decides nothing; empty if it can."""
        if self.effective_rows < FEWEST_ROWS:
            return LITTLE_OVERLAP
        error = math.sqrt(max(self.squares / self.rows - self.mean_weight**2, 0) / self.rows)
        if abs(self.mean_weight - 1) > WEIGHT_SLACK + 3 * error:
            return LITTLE_OVERLAP if self.mean_weight < 1 else WRONG_PROPENSITIES
        return FEW_REWARDS if self.expected_rewards < FEWEST_REWARDS else ""


def weakest(overlaps: Iterable[Overlap | None]) -> Overlap | None:
    """Of a system's seeds and folds, the one that is least to be trusted."""
    return min(filter(None, overlaps), key=lambda one: (not one.doubt, one.effective_rows), default=None)
