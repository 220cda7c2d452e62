"""The test that counts seeds and folds: against its formula, against SciPy, and in simulation."""

import numpy as np
import pytest
from scipy import stats

from metrics.measures import families as families
from metrics.measures.outcomes import Mean, Ratio, Score
from metrics.measures.pooled import Pooled, pool_scores
from metrics.measures.spec import parse_spec
from metrics.run_key import RunKey
from metrics.stats.significance import TestConfig, interval, measure_differences
from metrics.study.settings import Settings

NDCG, GINI, RMSE = (parse_spec(text, Settings()) for text in ("ndcg", "gini", "rmse"))


def keyed(values, make, folds=None):
    """`values` by fold and then by seed."""
    names = folds or ([None] if len(values) == 1 else "0123456789")
    return {
        RunKey("s", str(seed), fold): make(one)
        for fold, seeds in zip(names, values, strict=False)
        for seed, one in enumerate(seeds)
    }


def pooled(values, folds=None):
    runs = keyed(values, lambda one: Mean(np.array(one, float)), folds)
    return Pooled(runs) if len(runs) > 1 or folds else next(iter(runs.values()))


def difference(ours, theirs, spec=NDCG, test="t"):
    return measure_differences([(spec, ours, theirs)], TestConfig(test), 0)[0]


def textbook(per_user, *layouts):
    """The p-value from the users' differences, and a two-way layout for each set of seeds or folds."""
    users = len(per_user)
    variance = per_user.var(ddof=1) / users
    below = variance**2 / (users - 1)
    for x in layouts:
        between = x.mean(axis=1).var(ddof=1) / len(x)
        residuals = x - x.mean(axis=0) - x.mean(axis=1, keepdims=True) + x.mean()
        noise = (residuals**2).sum() / ((users - 1) * (len(x) - 1)) / x.size
        if between > noise:
            variance, below = variance + between - noise, below + between**2 / (len(x) - 1)
    return 2 * stats.t.sf(abs(per_user.mean()) / variance**0.5, variance**2 / below)


def test_a_case_worked_by_hand():
    # The users' differences are 2, 3, 4, so V_users = 1/3. The seeds' means are 2 and 4, so V_seeds = 1, with no noise.
    # V = 4/3, and df = (16/9) / (1/18 + 1) = 32/19.
    found = difference(pooled([[[1, 2, 3], [3, 4, 5]]]), pooled([[[0, 0, 0]]]))
    assert (found.estimate, found.seeds, found.users, found.test) == (3, (2, 1), 3, "users+seeds")
    assert found.p == pytest.approx(2 * stats.t.sf(3 / (4 / 3) ** 0.5, 32 / 19))
    assert found.high == pytest.approx(3 + stats.t.ppf(0.975, 32 / 19) * (4 / 3) ** 0.5)
    assert interval(pooled([[[1, 2, 3], [3, 4, 5]]]), 0.05) == pytest.approx((0, found.high))


@pytest.mark.parametrize("seed", range(20))
def test_the_formula_holds_for_any_numbers_of_seeds_and_folds(seed):
    rng = np.random.default_rng(seed)
    folds, counts = rng.integers(1, 4), (rng.integers(2, 5), rng.integers(1, 4))
    a, b = (rng.random((folds, seeds, 30)) + rng.normal(0, 0.07, (folds, seeds, 1)) for seeds in counts)
    gaps = a.mean(axis=1) - b.mean(axis=1)
    layouts = [x for x in (a.mean(axis=0), b.mean(axis=0), gaps) if len(x) > 1]
    found = difference(pooled(a), pooled(b))
    assert (found.estimate, found.p) == pytest.approx((gaps.mean(), textbook(gaps.mean(axis=0), *layouts)))
    assert difference(pooled(b), pooled(a)).low == pytest.approx(found.reversed().low)


def test_identical_seeds_give_the_paired_t_test():
    a, b = np.random.default_rng(0).random((2, 40))
    assert difference(pooled([[a, a, a]]), pooled([[b, b]])).p == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_systems_are_compared_on_the_folds_that_both_have():
    a, b = np.random.default_rng(1).random((2, 2, 1, 40))
    found = difference(pooled(a, "01"), pooled(b, "12"), test="wilcoxon")
    assert (found.test, found.folds) == ("wilcoxon", 1)
    assert found.p == pytest.approx(stats.wilcoxon(a[1, 0], b[0, 0]).pvalue)
    apart = difference(pooled(a, "01"), pooled(b, "23"))
    assert apart.folds == 0 and np.isnan([apart.estimate, apart.p]).all()


@pytest.mark.parametrize("test", ["randomization", "wilcoxon"])
def test_other_tests_fall_back_and_say_so(test):
    a, b = map(pooled, np.random.default_rng(2).random((2, 1, 3, 40)))
    found = difference(a, b, test=test)
    assert (found.p, found.test, found.instead_of) == (difference(a, b).p, "users+seeds", test)


def test_one_number_for_all_users_is_tested_on_the_runs_scores():
    def scored(values):
        return pool_scores(keyed(values, Score))

    a, b = [0.5, 0.56, 0.51], [0.4, 0.48, 0.47, 0.3]
    welch = difference(scored([a]), scored([b]), GINI)
    assert (welch.test, welch.p) == ("seeds", pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue))
    assert difference(scored([a]), Score(0.4), GINI).p == pytest.approx(stats.ttest_1samp(a, 0.4).pvalue)
    paired = difference(scored([[x] for x in a]), scored([[x] for x in b]), GINI)
    assert (paired.test, paired.p) == ("folds", pytest.approx(stats.ttest_rel(a, b[:3]).pvalue))
    assert np.isnan(difference(scored([[0.5, 0.5]]), Score(0.4), GINI).p)


def test_a_quotient_of_sums_agrees_with_the_bootstrap_where_seeds_are_alike():
    rng = np.random.default_rng(3)
    rows = rng.integers(1, 9, 1500).astype(float)
    a, b = (Ratio(rows * rng.gamma(2, scale, 1500), rows, rows, "root") for scale in (0.5, 0.45))
    found, resampled = difference(Pooled(keyed([[a, a]], lambda one: one)), b, RMSE), difference(a, b, RMSE)
    assert found.estimate == pytest.approx(resampled.estimate)
    assert found.high - found.low == pytest.approx(resampled.high - resampled.low, rel=0.05)


def simulated(design, gap, repeats):
    """The shares of pairs that this test, and a t-test on each user's mean, call different. There are 300 users."""
    rng, found = np.random.default_rng(0), []
    shape = {"seeds": (1, 3), "folds": (5, 1), "folds of other users": (5, 1), "both": (3, 3)}[design]
    for _ in range(repeats):
        x = rng.normal(0, 0.2, 300) + rng.normal(0, 0.05, (2, 1, 1, 300)) + rng.normal(0, 0.1, (2, *shape, 300))
        x += rng.normal(0, 0.02, (2, *shape, 1))  # the luck of each training run
        x[0] += gap
        if design == "folds of other users":
            x = np.where(np.arange(300) % 5 == np.arange(5)[:, None, None], x, np.nan)
        a, b = map(pooled, x)
        gaps = a.per_user - b.per_user
        found.append((difference(a, b).p < 0.05, abs(gaps.mean()) > 1.968 * gaps.std(ddof=1) / 300**0.5))
    return np.mean(found, axis=0)


@pytest.mark.parametrize("design", ["seeds", "folds", "folds of other users", "both"])
def test_false_alarms_stay_near_5_percent_and_a_real_gap_is_found(design):
    alarms, naive = simulated(design, 0, 600)
    # Seeds that are drawn anew in each fold count in both terms, which errs on the safe side.
    assert (0.005 if design == "both" else 0.025) <= alarms <= 0.075
    assert naive > 0.15
    assert simulated(design, 0.08, 100)[0] >= 0.85
