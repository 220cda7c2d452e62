"""Is a difference more than chance? Paired tests, intervals and corrections."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metrics.errors import InputError
from metrics.kernels.arrays import Array
from metrics.lacks import Lack
from metrics.measures.averaging import Over
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score, by_user, present, restrict
from metrics.measures.overlap import weakest
from metrics.measures.pooled import Pooled
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.run_key import RunKey
from metrics.stats.arms import arm_gap
from metrics.stats.randomization import sign_flip_p
from metrics.stats.replicates import Estimate, Uncertainty, leverage, on_shared_folds, over_scores, over_users, runs_of
from metrics.study.settings import parse_choice

TESTS = {"t": "paired t-test", "randomization": "paired randomisation test", "wilcoxon": "Wilcoxon signed-rank test"}
DELTA = "delta"  # the test of a quotient of sums
# The tests of systems with several runs. The last two are for metrics that have no value for each user.
REPLICATE_TESTS = {
    "users+seeds": "t-test over users and seeds",
    "users+folds": "t-test over users and folds",
    "users+seeds+folds": "t-test over users, seeds and folds",
    "seeds": "Welch's t-test over seeds",
    "folds": "paired t-test over folds",
}
TWO_SAMPLE = "two-sample"  # the test of metrics from events, whose arms hold different users
TEST_NAMES = TESTS | {DELTA: "delta-method t-test by user", TWO_SAMPLE: "two-sample t-test by user"} | REPLICATE_TESTS
CORRECTIONS = {"holm": "Holm's correction", "bh": "the Benjamini–Hochberg correction", "none": "no correction"}
# It stands for both outcomes where two predictors cannot be set on the same rows.
OTHER_ROWS = Score(None, 0, Lack("they predict different rows, and a saved evaluation cannot pick out the shared ones"))
POWER = 0.8
NAN = math.nan
NOISE = 1e-12  # the relative error of sums taken in another order


@dataclass(frozen=True)
class TestConfig:
    """The significance test, the correction for multiple comparisons, and the level."""

    __test__ = False  # pytest would collect it by its name

    test: str = "t"
    correction: str = "holm"
    alpha: float = 0.05

    @classmethod
    def of(cls, test: Any = None, correction: Any = None, alpha: Any = None) -> TestConfig:
        """Check what the user gave. None stands for the default."""
        if alpha is not None and not (isinstance(alpha, numbers.Real) and 0 < float(alpha) < 1):
            raise InputError(argument("alpha") + f" cannot be '{alpha}'. Give a number between 0 and 1, such as 0.05.")
        test = str(test or cls.test).lower().replace("randomisation", "randomization")
        correction = parse_choice("correction", correction or cls.correction, tuple(CORRECTIONS))
        return cls(parse_choice("test", test, tuple(TESTS)), correction, float(alpha or cls.alpha))

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.alpha):.4g}%"


@dataclass(frozen=True)
class Difference:
    """System minus baseline, over the users for whom both have a value. NaN marks what cannot be had."""

    estimate: float = NAN
    base: float = NAN  # the baseline's score over the same users
    low: float = NAN
    high: float = NAN
    p: float = NAN
    detectable: float = NAN  # the smallest true difference that this many users show four times in five
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None
    users: int | None = None
    test: str | None = None  # the key in TEST_NAMES of the test that gave p
    ranks_disagree: bool = False  # Wilcoxon's signed ranks do not point the way that the mean does
    seeds: tuple[int, ...] = (1, 1)  # of the system, and of the baseline
    folds: int = 1  # that both have
    uncertainty: Uncertainty | None = None  # what users, seeds and folds each add, if there are several runs
    instead_of: str | None = None  # the test that was asked for, if it cannot count seeds or folds
    doubt: str = ""  # why it was not tested, though the metric has a test
    requests: int | None = None  # of those users, if the study has requests; wins, ties and losses then count these
    noun: str = "user"  # what the users are called

    @property
    def replicated(self) -> bool:
        return max(*self.seeds, self.folds) > 1

    def reversed(self) -> Difference:
        """Baseline minus system."""
        ends = {"low": -self.high, "high": -self.low}
        counts = {"wins": self.losses, "losses": self.wins}
        runs = {"seeds": self.seeds[::-1], "uncertainty": self.uncertainty and self.uncertainty.reversed()}
        return replace(self, estimate=-self.estimate, base=self.base + self.estimate, **ends, **counts, **runs)  # type: ignore[arg-type]


def adjust(p: Sequence[float] | Array, correction: str) -> Array:
    """Correct p-values for the number of tests. A NaN does not count as a test, and is returned as NaN."""
    adjusted = np.array(p, float)
    order = np.argsort(adjusted, kind="stable")[: np.count_nonzero(~np.isnan(adjusted))]
    rising, count = adjusted[order], len(order)
    if correction == "holm":
        rising = np.maximum.accumulate(rising * (count - np.arange(count)))
    elif correction == "bh":
        rising = np.minimum.accumulate((rising * count / np.arange(1, count + 1))[::-1])[::-1]
    adjusted[order] = np.minimum(rising, 1)
    return adjusted


def t_quantile(df: float, probability: float) -> float:
    """A quantile of Student's t with `df` degrees of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(df, probability))


def mean_and_error(values: Array) -> tuple[float, float]:
    """The mean and its standard error, without squaring anything large."""
    scale = float(max(values.max(initial=0), -values.min(initial=0))) or 1.0
    if len(values) < 2:
        return float(values[0]) if len(values) else NAN, NAN
    values = values / scale
    values -= (mean := values.mean())
    return float(mean) * scale, math.sqrt(np.einsum("i,i", values, values) / (len(values) - 1) / len(values)) * scale


def interval(outcome: Outcome, alpha: float) -> tuple[float, float]:
    """The 1 − alpha t-interval of one system's score. A quotient of sums gets that of the delta method."""
    if isinstance(outcome, Ratio):
        return _run_interval(outcome, alpha)
    if not isinstance(outcome, Mean):
        return NAN, NAN
    if alpha not in outcome.intervals:
        outcome.intervals[alpha] = (
            _pooled_interval(outcome, alpha) if isinstance(outcome, Pooled) else _run_interval(outcome, alpha)
        )
    return outcome.intervals[alpha]


def _run_interval(outcome: Mean | Ratio, alpha: float) -> tuple[float, float]:
    if isinstance(summed := by_user(outcome), Mean):
        return _mean_interval(summed, alpha)
    return _ratio_interval(summed, alpha, over_requests=isinstance(outcome, Mean))


def _mean_interval(outcome: Mean, alpha: float) -> tuple[float, float]:
    values = _among(outcome.per_user, present(outcome))
    if len(values) < 2:
        return NAN, NAN
    mean, error = mean_and_error(values)
    margin = t_quantile(len(values) - 1, 1 - alpha / 2) * error
    return max(mean - margin, 0.0 if values.min() >= 0 else -math.inf), mean + margin


def _ratio_interval(ratio: Ratio, alpha: float, over_requests: bool) -> tuple[float, float]:
    kept = present(ratio)
    numerator, users = ratio.numerator[kept], int(kept.sum())
    denominator = np.ones(users) if ratio.link == "total" else ratio.denominator[kept]
    if users < 2 or not denominator.any():
        return NAN, NAN
    quotient = mean_and_error(numerator)[0] / denominator.mean()
    error = (
        _quotient_error(numerator - quotient * denominator, denominator if over_requests else None) / denominator.mean()
    )
    ends = quotient + np.array([-1, 1]) * t_quantile(users - 1, 1 - alpha / 2) * error
    if numerator.min() >= 0:
        ends = np.maximum(ends, 0)
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = ratio.combine(ends * (users if ratio.link == "total" else 1), np.ones(2))
    return float(low), float(high)


def _quotient_error(residuals: Array, requests: Array | None) -> float:
    """The standard error of the users' mean residual: the delta method's, or given their `requests` the jackknife's."""
    if requests is None or len(requests) < 2:
        return mean_and_error(residuals)[1]
    return float(np.linalg.norm(residuals * leverage(requests))) / math.sqrt(len(requests) * (len(requests) - 1))


def _pooled_interval(outcome: Pooled, alpha: float) -> tuple[float, float]:
    if len(outcome.replicates) == 1:
        return interval(next(iter(outcome.replicates.values())), alpha)
    if not (estimate := over_users(outcome.replicates)) or not estimate.uncertainty:
        return NAN, NAN
    margin = estimate.uncertainty.margin(1 - alpha / 2)
    return max(estimate.value - margin, -math.inf if (outcome.per_user < 0).any() else 0.0), estimate.value + margin


Pair = tuple[Spec, Outcome, Outcome]  # the metric, the system's outcome, the baseline's


def measure_differences(pairs: Sequence[Pair], test_config: TestConfig, seed: int) -> list[Difference]:
    """Test each pair by the test that suits its metric and its runs.

    Pairs over as many users share the randomisation test's flips, but each result is as if it were tested alone.

    Example:
        >>> (gap,) = measure_differences([(spec, Mean(ours), Mean(theirs))], TestConfig(), seed=0)
        >>> gap.estimate, gap.low, gap.high, gap.p
    """
    pairs = [_on_shared_folds(pair) for pair in pairs]
    measured = [_measure(pair, test_config) for pair in pairs]
    flipped: dict[int, list[int]] = {}
    for at, difference in enumerate(measured):
        if difference.test == "randomization":
            flipped.setdefault(difference.users or 0, []).append(at)
    for places in _batches(flipped):
        columns = [np.subtract(*_paired(pairs[at])[:2]) for at in places]
        for at, p in zip(places, sign_flip_p(np.column_stack(columns), seed), strict=True):
            measured[at] = replace(measured[at], p=float(p))
    return measured


def _measure(pair: Pair, test_config: TestConfig) -> Difference:
    """One pair's difference. The p of the randomisation test is filled in later."""
    spec, ours, theirs = pair
    if ours is OTHER_ROWS:
        return Difference(users=0, doubt=str(OTHER_ROWS.lack))
    if not (isinstance(ours, Mean | Ratio) and isinstance(theirs, Mean | Ratio)):
        return _of_scores(pair, test_config)
    overlap = weakest(one.score("").overlap for one in (ours, theirs)) if spec.over is Over.LOGGED else None
    if overlap and overlap.doubt:
        gap = _of_scores(pair, test_config)
        return Difference(gap.estimate, gap.base, doubt=overlap.doubt)
    if isinstance(ours, Pooled) or isinstance(theirs, Pooled):
        return _of_runs(spec, ours, theirs, test_config)
    if spec.over is Over.EVENTS:
        return _of_arms(_counted(pair, _users(pair)), ours, theirs, test_config.alpha)
    if isinstance(ours, Ratio):
        gap = _of_runs(spec, ours, theirs, test_config)
        return replace(gap, test=gap.test and DELTA, uncertainty=None, instead_of=None)
    return _of_means(_counted(pair, _users(pair)), *_paired(pair), test_config)


def _paired(pair: Pair) -> tuple[Array, Array, Array | None]:
    """The two systems' values for each user who has both, whose means are the scores; and the users' weights, if any.

    In a mean over requests, a user's value is their total, and their weight is their number of requests. Both are
    divided by the mean number of requests.
    """
    users = _users(pair)
    ours, theirs = (by_user(restrict(one, users)) if one.units else one for one in pair[1:])  # type: ignore[arg-type, union-attr]
    users = present(ours) if pair[1].units else users  # type: ignore[arg-type, union-attr]
    if not (isinstance(ours, Ratio) and isinstance(theirs, Ratio) and users.any()):
        return _among(ours.per_user, users), _among(theirs.per_user, users), None  # type: ignore[union-attr]
    usual = ours.denominator[users].mean()
    return ours.numerator[users] / usual, theirs.numerator[users] / usual, ours.denominator[users] / usual


def _on_shared_folds(pair: Pair) -> Pair:
    """Per-user outcomes cut down to the folds that both systems have. Where that leaves one run, it stands alone."""
    spec, ours, theirs = pair
    if not (isinstance(ours, Pooled) and isinstance(theirs, Pooled)):
        return pair
    shared = zip((ours, theirs), on_shared_folds(ours.replicates, theirs.replicates), strict=True)
    ours, theirs = (
        next(iter(runs.values())) if len(runs) == 1 else whole if len(runs) == len(whole.replicates) else Pooled(runs)
        for whole, runs in shared
    )
    return spec, ours, theirs


def _of_runs(spec: Spec, ours: Mean | Ratio, theirs: Mean | Ratio, test_config: TestConfig) -> Difference:
    """The t-test over users and any seeds and folds. A quotient of sums is made linear by the delta method."""
    runs = [runs_of(ours), runs_of(theirs)]
    if not all(runs):
        return Difference(users=0, folds=0)
    if not all(isinstance(outcome, Pooled) for outcome in (ours, theirs)):  # so there is one fold
        runs = [{replace(run, fold=None): outcome for run, outcome in own.items()} for own in runs]
    users = _users((spec, ours, theirs))
    difference = _counted((spec, ours, theirs), users)
    if not (estimate := over_users(*runs)):
        return difference
    # Sums in another order differ in the last digits, which is no difference.
    value = estimate.value if abs(estimate.value) > NOISE * abs(estimate.base) else 0.0
    if (own := estimate.uncertainty) and own.error <= NOISE * abs(estimate.base):
        own = Uncertainty(tuple(replace(term, variance=0.0, noise=0.0) for term in own.terms))
    return _tested(difference, estimate._replace(value=value, uncertainty=own), test_config)


def _of_scores(pair: Pair, test_config: TestConfig) -> Difference:
    """The difference in a metric that has no value for each user. Only seeds or folds can test it."""
    spec, *outcomes = pair
    scores = [outcome.score(spec.undefined) for outcome in outcomes]
    runs = [score.replicates or {RunKey(""): score.value} for score in scores if score.value is not None]
    if len(runs) < 2:
        return Difference()
    ours, theirs = on_shared_folds(*runs)
    return _tested(Difference(), over_scores(ours, theirs), test_config) if ours else Difference(folds=0)


def _tested(difference: Difference, estimate: Estimate, test_config: TestConfig) -> Difference:
    """The difference with the t-test of an estimate from several runs."""
    value, base, uncertainty, seeds, folds = estimate
    difference = replace(difference, estimate=value, base=base, seeds=seeds, folds=folds)
    if uncertainty is None:
        return difference
    margin, sources = uncertainty.margin(1 - test_config.alpha / 2), (term.source for term in uncertainty.terms)
    test = "+".join(dict.fromkeys(sources))
    return replace(
        difference,
        low=value - margin,
        high=value + margin,
        p=uncertainty.p(value),
        detectable=margin + uncertainty.margin(POWER),
        test=test if test in REPLICATE_TESTS else "t",
        uncertainty=uncertainty,
        instead_of=None if test_config.test == "t" else test_config.test,
    )


def _batches(groups: dict[int, list[int]]) -> Iterator[list[int]]:
    """Split each group of pairs into batches of at most about ten million values."""
    for users, places in groups.items():
        step = max(1, 10_000_000 // users)
        yield from (places[start : start + step] for start in range(0, len(places), step))


def _users(pair: Pair) -> Array:
    """Flags the users with a value under both systems; for events under either, as each user meets only one."""
    spec, *outcomes = pair
    ours, theirs = map(present, outcomes)  # type: ignore[arg-type]
    return ours | theirs if spec.over is Over.EVENTS else ours & theirs


def _among(values: Array, users: Array) -> Array:
    return values if users.all() else values[users]


def _counted(pair: Pair, users: Array) -> Difference:
    """The wins, ties and losses among the flagged users."""
    spec, *outcomes = pair
    ours, theirs = (_among(o.per_user, users) for o in outcomes)  # type: ignore[union-attr]
    # Sums in another order differ in the last digits, which is no win.
    noise, lead = NOISE * np.maximum(np.abs(ours), np.abs(theirs)), ours - theirs
    above, below = int(np.count_nonzero(lead > noise)), int(np.count_nonzero(-lead > noise))
    wins, losses = (below, above) if spec.metric.direction == "lower" else (above, below)
    ties = int(np.count_nonzero(np.abs(lead) <= noise))
    counts = Difference(wins=wins, ties=ties, losses=losses, users=len(ours))
    units = getattr(outcomes[0], "units", None)
    return replace(counts, users=units.having(users), requests=len(ours), noun=units.noun) if units else counts


def _of_means(
    difference: Difference, ours: Array, theirs: Array, weights: Array | None, test_config: TestConfig
) -> Difference:
    differences, users = ours - theirs, len(ours)
    if not difference.wins and not difference.losses:
        differences = np.zeros(users)
    mean, error = mean_and_error(differences)
    if weights is not None:
        error = _quotient_error(differences - mean * weights, weights)
    difference = replace(difference, estimate=mean, base=mean_and_error(theirs)[0])
    if users < 2:
        return difference
    difference = _t_tested(difference, error, users - 1, test_config.alpha)
    if test_config.test == "wilcoxon" and differences.any():
        p, direction = _signed_rank_test(ours, theirs)
        mean_direction = np.sign(mean) * (abs(mean) > NOISE * np.abs(differences).max())
        difference = replace(difference, p=p, ranks_disagree=bool(direction != mean_direction))
    return replace(difference, test=test_config.test)


def _t_tested(difference: Difference, error: float, df: float, alpha: float) -> Difference:
    """The difference with the interval and p of Student's t, given its standard error."""
    from scipy.special import stdtr

    estimate, margin = difference.estimate, t_quantile(df, 1 - alpha / 2) * error
    t = abs(estimate) / error if error else math.inf if estimate else 0.0
    p, detectable = 2 * float(stdtr(df, -t)), margin + t_quantile(df, POWER) * error
    return replace(difference, low=estimate - margin, high=estimate + margin, p=p, detectable=detectable)


def _of_arms(difference: Difference, ours: Mean | Ratio, theirs: Mean | Ratio, alpha: float) -> Difference:
    """The larger p and the wider interval of Student's and Welch's tests."""
    estimate, base, tests = arm_gap(ours, theirs)
    difference = replace(difference, estimate=0.0 if abs(estimate) <= NOISE * abs(base) else estimate, base=base)
    if not (tested := [_t_tested(difference, error, df, alpha) for error, df in tests]):
        return difference
    return replace(max(tested, key=lambda one: one.high), p=max(one.p for one in tested), test=TWO_SAMPLE)


def _signed_rank_test(ours: Array, theirs: Array) -> tuple[float, float]:
    """Wilcoxon's p, and the sign of the sum of the signed ranks.

    Differences that are equal but for rounding, as 0.3 − 0.2 and 0.4 − 0.3 are, get the same rank.
    """
    from scipy.stats import rankdata, wilcoxon

    order = np.argsort(np.abs(ours - theirs))
    differences, noise = (ours - theirs)[order], NOISE * np.maximum(np.abs(ours), np.abs(theirs))[order]
    real = np.abs(differences) > noise
    steps = np.diff(np.abs(differences[real]), prepend=-np.inf) > noise[real]
    # The test needs only the order of the sizes, so each is replaced by its place among the distinct ones.
    signed = np.zeros(len(differences))
    signed[real] = np.sign(differences[real]) * np.cumsum(steps)
    ranks = rankdata(np.abs(signed[real])) * np.sign(signed[real])
    return float(wilcoxon(signed).pvalue), float(np.sign(ranks.sum()))
