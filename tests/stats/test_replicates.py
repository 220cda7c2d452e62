"""The test that counts seeds and folds: against its formula and against SciPy."""

import numpy as np
import pytest
from scipy import optimize, stats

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


def terms(x):
    """Of a two-way layout, the variance of the mean of its rows, and the part of that which the residuals explain."""
    residuals = x - x.mean(axis=0) - x.mean(axis=1, keepdims=True) + x.mean()
    noise = (residuals**2).sum() / ((x.shape[1] - 1) * (len(x) - 1)) / x.size
    return x.mean(axis=1).var(ddof=1) / len(x), noise


def textbook(a, b):
    """The p-value by the manual's formula. The systems' values are by fold, seed and user."""
    gaps = a.mean(axis=1) - b.mean(axis=1)
    users = gaps.mean(axis=0).var(ddof=1) / gaps.shape[1]
    seeded = [x.mean(axis=0) for x in (a, b) if x.shape[1] > 1]
    seeds = sum(max(0, between - noise) for between, noise in map(terms, seeded))
    counts = np.array([len(x) for x in seeded])
    df = (1 / counts).sum() ** 2 / (1 / counts**2 / (counts - 1)).sum()
    parts = [(max(seeds, terms(seeded[0])[1] / 10) if list(counts) == [2] else seeds, df)]
    if len(gaps) > 1:
        parts.append((terms(gaps)[0], len(gaps) - 1))
        users -= min(terms(gaps))
    parts.append((max(users, 0), gaps.shape[1] - 1))
    return optimize.brentq(
        lambda p: sum(v * stats.t.isf(p / 2, df) ** 2 for v, df in parts) - gaps.mean() ** 2, 1e-9, 1
    )


def test_a_case_worked_by_hand():
    # The users' differences are 2, 3, 4, so V_users = 1/3. The seeds' means are 2 and 4, so V_seeds = 1, with no noise.
    # Student's t at 0.975 is 4.3027 with two degrees of freedom, and 12.7062 with one.
    pair = pooled([[[1, 2, 3], [3, 4, 5]]]), pooled([[[0, 0, 0]]])
    found = difference(*pair)
    assert (found.estimate, found.seeds, found.users, found.test) == (3, (2, 1), 3, "users+seeds")
    assert found.high == pytest.approx(3 + (4.3027**2 / 3 + 12.7062**2) ** 0.5, rel=1e-5)
    assert measure_differences([(NDCG, *pair)], TestConfig(alpha=found.p), 0)[0].low == pytest.approx(0, abs=1e-8)
    assert interval(pooled([[[1, 2, 3], [3, 4, 5]]]), 0.05) == pytest.approx((0, found.high))


@pytest.mark.parametrize("seed", range(20))
def test_the_formula_holds_for_any_numbers_of_seeds_and_folds(seed):
    rng = np.random.default_rng(seed)
    folds, counts = rng.integers(1, 4), (rng.integers(2, 5), rng.integers(1, 4))
    a, b = (rng.random((folds, seeds, 30)) + rng.normal(0, 0.07, (folds, seeds, 1)) for seeds in counts)
    gaps = a.mean(axis=1) - b.mean(axis=1)
    found = difference(pooled(a), pooled(b))
    assert (found.estimate, found.p) == pytest.approx((gaps.mean(), textbook(a, b)))
    assert difference(pooled(b), pooled(a)).low == pytest.approx(found.reversed().low)


def test_identical_seeds_give_the_paired_t_test():
    a, b = np.random.default_rng(0).random((2, 40))
    assert difference(pooled([[a, a, a]]), pooled([[b, b]])).p == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_identical_seeds_lend_no_freedom_to_the_other_systems():
    a, b, c = np.random.default_rng(0).random((3, 40))
    ours = pooled([[a, b + 0.3]])
    assert difference(ours, pooled([[c] * 5])).p == pytest.approx(difference(ours, pooled([[c]])).p)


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


def test_a_quotient_of_sums_gets_the_test_of_one_run_where_seeds_are_alike():
    rng = np.random.default_rng(3)
    rows = rng.integers(1, 9, 1500).astype(float)
    a, b = (Ratio(rows * rng.gamma(2, scale, 1500), rows, rows, "root") for scale in (0.5, 0.45))
    found, alone = difference(Pooled(keyed([[a, a]], lambda one: one)), b, RMSE), difference(a, b, RMSE)
    assert (found.low, found.high, found.p) == pytest.approx((alone.low, alone.high, alone.p))
