"""What a metric returns: per-user values, or sums that add up across users, so that partitions can be merged."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from metrics.kernels.arrays import BLOCK, Array, divide
from metrics.kernels.memo import lazy
from metrics.lacks import Lack
from metrics.measures.overlap import Overlap
from metrics.run_key import RunKey
from metrics.study.requests import Units

T = TypeVar("T")

TOO_LARGE = Lack("the value is too large for a floating-point number")


@dataclass(frozen=True)
class Score:
    """A metric's value, with the number of users or rows behind it; or None, with what is lacking."""

    value: float | None
    count: int = 0
    lack: Lack | None = None
    replicates: Mapping[RunKey, float] = field(default_factory=dict, compare=False)  # the scores that it is the mean of
    overlap: Overlap | None = field(default=None, compare=False)  # of an off-policy estimate

    @property
    def doubt(self) -> str:
        """Why the value should decide nothing; usually empty."""
        return self.overlap.doubt if self.overlap else ""

    @property
    def sd(self) -> float | None:
        """The sample standard deviation of the replicates' scores; None with fewer than two."""
        return statistics.stdev(self.replicates.values()) if len(self.replicates) > 1 else None

    @classmethod
    def of(cls, value: float, count: float, undefined: str) -> Score:
        if math.isfinite(value):
            return cls(float(value), int(count))
        return cls(None, 0, Lack(undefined) if math.isnan(value) else TOO_LARGE)

    @property
    def reason(self) -> str | None:
        return None if self.lack is None else str(self.lack)

    def score(self, undefined: str) -> Score:
        return self


@dataclass(frozen=True, eq=False)
class Mean:
    """The mean of a value per user. NaN marks a user who is not averaged. With `units`, the values are of requests."""

    per_user: Array
    units: Units | None = None

    borrowed = ("units",)

    def score(self, undefined: str) -> Score:
        return Score.of(*self._mean_and_count, undefined)

    @lazy
    def _mean_and_count(self) -> tuple[float, int]:
        values = by_user(self).per_user if self.units and self.units.average == "users" else self.per_user
        values = values[~blank] if (blank := np.isnan(values)).any() else values
        with np.errstate(over="ignore"):
            return values.mean() if len(values) else math.nan, len(values)

    @lazy
    def intervals(self) -> dict[float, tuple[float, float]]:
        """Those that have been worked out, by alpha."""
        return {}


@dataclass(frozen=True, eq=False)
class Ratio:
    """A function of two sums over users. A NaN numerator marks a user who is left out.

    `link` says what the value is: the quotient, its root, exp(quotient) − `shift`, or the numerator's total.
    `rows` counts each user's rows, where the result should count rows and not users.
    An off-policy estimate has `overlap`, with a row for each user and a column for each field of `Overlap`.
    """

    numerator: Array
    denominator: Array
    rows: Array | None = None
    link: Literal["ratio", "root", "exp", "total"] = "ratio"
    shift: float = 0.0
    overlap: Array | None = None
    units: Units | None = None

    borrowed = ("units",)

    def with_columns(self, column: Callable[[str], Array]) -> Ratio:
        """Make the ratio for other users. `column` gives each of its per-user arrays, by name."""
        arrays: dict[str, Any] = {name: column(name) for name, own in vars(self).items() if isinstance(own, np.ndarray)}
        return replace(self, **arrays)

    def combine(self, numerator: Array, denominator: Array) -> Array:
        if self.link == "total":
            return numerator
        quotient = divide(numerator, denominator, np.nan)
        if self.link == "exp":
            return np.maximum(np.exp(quotient) - self.shift, 0)
        return np.sqrt(quotient) if self.link == "root" else quotient

    @property
    def per_user(self) -> Array:
        return self.combine(self.numerator, self.denominator)

    def score(self, undefined: str) -> Score:
        kept = ~np.isnan(self.numerator)
        if not kept.any():
            return Score(None, 0, Lack(undefined))
        with np.errstate(over="ignore", invalid="ignore"):
            value = self.combine(self.numerator[kept].sum(), self.denominator[kept].sum())
        score = Score.of(float(value), kept.sum() if self.rows is None else self.rows[kept].sum(), undefined)
        return score if self.overlap is None else replace(score, overlap=Overlap.of(self.overlap[kept]))


@dataclass(frozen=True, eq=False)
class Tally:
    """A function of counts per item or category. `finish` gets the tally of all users, and returns NaN if undefined."""

    counts: Array
    size: int  # lists or events
    finish: Callable[[Tally], float]
    longest: int = 0
    sparse: tuple[Array, int] | None = None  # the places that `counts` are for, and the number of all

    def packed(self) -> Tally:
        """Leave out the zeros of a large catalogue, until the tallies of all partitions are merged."""
        if self.counts.ndim > 1 or len(self.counts) < BLOCK:
            return self
        at = np.flatnonzero(self.counts).astype(np.int32)
        return replace(self, counts=self.counts[at], sparse=(at, len(self.counts)))

    def score(self, undefined: str) -> Score:
        return Score.of(self.finish(merge_outcomes([self]) if self.sparse else self), self.size, undefined)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class AucScores:
    """The sorted scores of relevant and of other rows: what a pooled AUC needs."""

    positive: Array
    negative: Array
    ties: float

    def score(self, undefined: str) -> Score:
        below = np.searchsorted(self.negative, self.positive, side="left").sum()
        level = np.searchsorted(self.negative, self.positive, side="right").sum() - below
        value = divide(below + self.ties * level, len(self.positive) * len(self.negative), np.nan)
        return Score.of(float(value), len(self.positive) + len(self.negative), undefined)


Outcome = Score | Mean | Ratio | Tally | AucScores


def present(outcome: Mean | Ratio) -> Array:
    """Flags the users who count."""
    return ~np.isnan(outcome.numerator if isinstance(outcome, Ratio) else outcome.per_user)


def restrict(outcome: Mean | Ratio, users: Array) -> Mean | Ratio:
    """The outcome for the flagged users alone."""
    if isinstance(outcome, Mean):
        return Mean(np.where(users, outcome.per_user, np.nan), outcome.units)
    return replace(outcome, numerator=np.where(users, outcome.numerator, np.nan))


def with_units(answer: T, units: Units | None) -> T:
    """Tell an outcome whose requests its values are. Any other answer stays as it is."""
    return replace(answer, units=units) if units and isinstance(answer, Mean | Ratio) else answer


def by_user(outcome: Mean | Ratio) -> Mean | Ratio:
    """Turn an outcome over requests into one over their users, with the same score. Tests and intervals use this.

    A mean over requests is the quotient of two sums over users: their values, and their numbers of requests.
    """
    if (units := outcome.units) is None:
        return outcome
    kept = present(outcome)
    requests = units.total(kept, kept)
    if isinstance(outcome, Ratio):
        sums = outcome.with_columns(lambda name: units.total(getattr(outcome, name), kept))
    else:
        sums = Ratio(units.total(outcome.per_user, kept), requests)
    sums = replace(sums, numerator=np.where(requests > 0, sums.numerator, np.nan), units=None)
    return Mean(sums.per_user) if isinstance(outcome, Mean) and units.average == "users" else sums


def merge_outcomes(parts: Sequence[Outcome]) -> Outcome:
    """One outcome from those of consecutive partitions of the users."""
    # A Score is a constant of the study, or a reason why there is no value.
    first = next((part for part in parts if isinstance(part, Score)), parts[0])

    def joined(name: str) -> Array:
        return np.concatenate([getattr(part, name) for part in parts])

    if isinstance(first, Mean):
        return Mean(joined("per_user"))
    if isinstance(first, Ratio):
        return first.with_columns(joined)
    if isinstance(first, AucScores):
        return AucScores(np.sort(joined("positive")), np.sort(joined("negative")), first.ties)
    if isinstance(first, Tally):
        tallies = [part for part in parts if isinstance(part, Tally)]
        kinds = {tally.counts.dtype for tally in tallies}
        counts = np.zeros(first.sparse[1] if first.sparse else first.counts.shape, np.result_type(*kinds))
        for tally in tallies:
            counts[tally.sparse[0] if tally.sparse else ...] += tally.counts
        return Tally(counts, sum(t.size for t in tallies), first.finish, max(t.longest for t in tallies))
    return first
