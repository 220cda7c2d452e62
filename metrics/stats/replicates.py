"""The uncertainty of a score or a difference, from its users and any seeds or folds. See docs/replicates.md."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.measures.outcomes import Mean, Ratio, by_user, present, restrict
from metrics.measures.pooled import Pooled
from metrics.run_key import RunKey, by_fold

T = TypeVar("T")
Source = Literal["users", "seeds", "folds"]
TWO_SEEDS_FLOOR = 0.1  # of their noise. Two seeds alone agree by luck too often for their term to be taken as 0


@dataclass(frozen=True)
class Term:
    """The variance of a mean over `count` users, seeds or folds. `noise` is the part that the users' term has too."""

    source: Source
    count: int
    variance: float
    noise: float = 0.0
    side: int | None = None  # of seeds: 0 for the system's, 1 for the baseline's

    @property
    def sd(self) -> float:
        """The standard deviation of one seed's or fold's score."""
        return math.sqrt(self.variance * self.count)


@dataclass(frozen=True)
class Uncertainty:
    """The independent sources of chance in an estimate."""

    terms: tuple[Term, ...]
    welch: bool = False  # whether each system's seeds weigh by their own variance, as with no term of users

    @property
    def variance(self) -> float:
        return sum(max(0.0, term.variance - term.noise) for term in self.terms)

    @property
    def error(self) -> float:
        return math.sqrt(self.variance)

    def _parts(self) -> list[tuple[float, float]]:
        """The standard error that folds, seeds and users each add, with its degrees of freedom.

        Both systems' seeds make one part. Seeds that all gave the same result are one run, and add no freedom.
        Folds keep their noise, which the users give up: it is so large that taking it off would often leave nothing.
        """
        parts = []
        kept = sum(min(term.variance, term.noise) for term in self.terms if term.source == "folds")
        for source, moved in (("folds", kept), ("seeds", 0.0), ("users", -kept)):
            terms = [t for t in self.terms if t.source == source and t.variance + t.noise > 1e-20 * self.variance]
            variance = sum(max(0.0, term.variance - term.noise) for term in terms) + moved
            if source == "seeds" and [term.count for term in terms] == [2]:
                variance = max(variance, TWO_SEEDS_FLOOR * terms[0].noise)
            if terms and variance > 0:
                # Welch's rule. Unless `welch` is set, it takes both systems' seeds to vary alike.
                shares = np.array([term.variance / variance if self.welch else 1 / term.count for term in terms])
                df = shares.sum() ** 2 / (shares**2 / [term.count - 1 for term in terms]).sum()
                parts.append((math.sqrt(variance), float(df)))
        return parts

    def margin(self, probability: float) -> float:
        """Half the interval that ends at this quantile. Each part's error is widened by its own Student's t.

        One t for the sum, as Satterthwaite's, is too small just when two or three seeds happen to agree.
        """
        return _margin(self._parts(), 1 - probability)

    def p(self, value: float) -> float:
        """The two-sided p of an estimate: the alpha at which its interval ends at 0."""
        from scipy.special import stdtr

        if not value or not (parts := self._parts()):
            return 0.0 if value else 1.0
        # The tail is no smaller than any one part would make it.
        low, high = max(float(stdtr(df, -abs(value) / error)) for error, df in parts), 0.5
        if len(parts) == 1 or not low:
            return 2 * low
        for _ in range(40):
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (middle, high) if _margin(parts, middle) > abs(value) else (low, middle)
        return 2 * high

    def doubled(self, source: Source) -> Uncertainty:
        """What to expect with twice as many users, seeds or folds."""
        averaged_out = sum(term.noise for term in self.terms if term.source == source) / 2

        def expected(term: Term) -> Term:
            if term.source == source:
                return replace(term, count=2 * term.count, variance=term.variance / 2, noise=term.noise / 2)
            if term.source == "users":
                return replace(term, variance=max(term.variance - averaged_out, term.variance / 2))
            fall = term.noise / 2 if source == "users" else 0.0
            return replace(term, variance=max(0.0, term.variance - fall), noise=term.noise - fall)

        return replace(self, terms=tuple(map(expected, self.terms)))

    def reversed(self) -> Uncertainty:
        return replace(self, terms=tuple(t if t.side is None else replace(t, side=1 - t.side) for t in self.terms))


def _margin(parts: Sequence[tuple[float, float]], tail: float) -> float:
    from scipy.special import stdtrit

    return math.hypot(*(error * stdtrit(df, tail) for error, df in parts))


class Estimate(NamedTuple):
    """The first system's score, less the second's if there is one. `uncertainty` is None if nothing measures it."""

    value: float
    base: float  # the last system's score
    uncertainty: Uncertainty | None
    seeds: tuple[int, ...]
    folds: int


def runs_of(outcome: Mean | Ratio) -> Mapping[RunKey, Mean | Ratio]:
    return outcome.replicates if isinstance(outcome, Pooled) else {RunKey(""): outcome}


def on_shared_folds(*systems: Mapping[RunKey, T]) -> list[dict[RunKey, T]]:
    shared = set.intersection(*({run.fold for run in runs} for runs in systems))
    return [{run: value for run, value in runs.items() if run.fold in shared} for runs in systems]


def leverage(requests: Array) -> Array:
    """The factor that turns each user's part in the error of a mean over requests into the jackknife's.

    A user with many requests pulls the mean towards their own, which hides some of their distance from it. The factor
    is 1 where all users have as many.
    """
    return divide(1 - 1 / len(requests), 1 - requests / requests.sum(), 1.0)


def linearised(outcome: Mean | Ratio, users: Array) -> Array:
    """A run's score over the flagged users, followed by each user's part in its error; NaN if it has no score.

    For a mean, a user's part is the distance from it over the number of users. A quotient of sums is made linear by
    the delta method. Parts add across seeds and folds, also where these hold different users.
    Of an outcome over requests, `users` flags requests, and the parts are still those of their users.
    """
    over_requests = isinstance(outcome, Mean) and outcome.units
    if units := outcome.units:
        outcome, users = by_user(restrict(outcome, users)), np.ones(units.count, bool)
    kept, row = np.flatnonzero(users & present(outcome)), np.zeros(1 + len(users))
    if not len(kept):
        return row + np.nan
    if isinstance(outcome, Mean):
        outcome = Ratio(outcome.per_user, np.broadcast_to(1.0, len(users)))
    above = outcome.numerator[kept]
    below = np.ones(len(above)) if outcome.link == "total" else outcome.denominator[kept]
    row[0] = score = float(outcome.combine(above.sum(), below.sum()))
    slope = {"ratio": 1, "root": 0.5 / score if score else 0, "exp": score + outcome.shift, "total": len(above)}
    row[1:][kept] = slope[outcome.link] * (above - above.sum() / below.sum() * below) / below.sum()
    if over_requests:
        row[1:][kept] *= leverage(below)
    return row


def _between(source: Source, rows: Array, users: int, side: int | None = None) -> Term:
    """The term of some seeds or folds, from a row of `linearised` for each."""
    count, squares = len(rows), ((rows - rows.mean(axis=0)) ** 2).sum(axis=0)
    variance, noise = squares[0], squares[1:].sum() * users / (users - 1)
    return Term(source, count, float(variance / (count - 1) / count), float(noise / (count - 1) / count), side=side)


def _by_seed(folds: Sequence[Array]) -> Array:
    """Each seed's distance from its fold's mean, averaged over the folds. The nth seeds of all folds go together."""
    rows = np.zeros((max(map(len, folds)), folds[0].shape[1]))
    for seeds in folds:
        rows[: len(seeds)] += (seeds - seeds.mean(axis=0)) / len(folds)
    return rows


def over_users(*systems: Mapping[RunKey, Mean | Ratio]) -> Estimate | None:
    """From the per-user outcomes of one system's runs, or of two systems' on the same folds. None without a value."""
    grouped = [by_fold(runs) for runs in systems]
    scored: list[list[Array]] = []  # by fold and system, a row for each seed
    counted = []
    with np.errstate(all="ignore"):
        for fold in grouped[0]:
            flags = np.all([np.any([present(one) for one in own[fold]], axis=0) for own in grouped], axis=0)
            rows = [np.array([linearised(one, flags) for one in own[fold]]) for own in grouped]
            if all(map(len, rows := [own[np.isfinite(own[:, 0])] for own in rows])):
                scored.append(rows)
                counted.append(flags)
        if not scored:
            return None
        gaps = np.array([ours.mean(axis=0) - sum(other.mean(axis=0) for other in rest) for ours, *rest in scored])
        units, flags = next(iter(systems[0].values())).units, np.any(counted, axis=0)
        mean, users = gaps.mean(axis=0), units.having(flags) if units else int(flags.sum())
        seeds = [_by_seed(own) for own in zip(*scored, strict=True)]
        base = statistics.fmean(rows[-1][:, 0].mean() for rows in scored)
        estimate = Estimate(float(mean[0]), base, None, tuple(map(len, seeds)), len(scored))
        if users < 2:
            return estimate
        terms = [Term("users", users, float((mean[1:] ** 2).sum()) * users / (users - 1))]
        terms += [_between("seeds", own, users, side) for side, own in enumerate(seeds) if len(own) > 1]
        terms += [_between("folds", gaps, users)] if len(gaps) > 1 else []
    measured = all(math.isfinite(term.variance + term.noise) for term in terms)
    return estimate._replace(uncertainty=Uncertainty(tuple(terms)) if measured else None)


def over_scores(ours: Mapping[RunKey, float], theirs: Mapping[RunKey, float]) -> Estimate:
    """From the scores of two systems' runs on the same folds: paired over the folds, or else Welch's over the seeds."""
    grouped = by_fold(ours), by_fold(theirs)
    means = np.array([[statistics.mean(own[fold]) for fold in grouped[0]] for own in grouped])
    seeds, gaps = tuple(max(map(len, own.values())) for own in grouped), means[0] - means[1]
    if len(gaps) > 1:
        terms = [Term("folds", len(gaps), statistics.variance(gaps.tolist()) / len(gaps))]
    else:
        terms = [
            Term("seeds", len(runs), statistics.variance(runs.values()) / len(runs), side=side)
            for side, runs in enumerate((ours, theirs))
            if len(runs) > 1
        ]
    uncertainty = Uncertainty(tuple(terms), welch=True)
    # Scores that do not vary but for rounding say nothing about chance.
    varies = uncertainty.error > 1e-12 * np.abs(means).max()
    return Estimate(float(gaps.mean()), float(means[1].mean()), uncertainty if varies else None, seeds, len(gaps))
