"""The tests, intervals and corrections, against SciPy and hand calculations."""

import numpy as np
import pytest
from scipy import stats

from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import parse_spec
from metrics.stats.significance import TestConfig, adjust, interval, measure_differences
from metrics.study.settings import Settings

NDCG, RMSE, CTR = (parse_spec(name, Settings()) for name in ("ndcg", "rmse", "ctr"))


def gap(ours, theirs, spec=NDCG, seed=0, **test_config):
    pair = [values if isinstance(values, Ratio) else Mean(np.array(values, float)) for values in (ours, theirs)]
    return measure_differences([(spec, *pair)], TestConfig(**test_config), seed)[0]


@pytest.fixture
def samples():
    rng = np.random.default_rng(1)
    theirs = rng.random(60)
    return theirs + rng.normal(0.04, 0.2, 60), theirs


def test_the_t_test_and_its_interval_equal_scipys(samples):
    found, expected = gap(*samples, alpha=0.1), stats.ttest_rel(*samples)
    assert found.p == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(0.9))


def test_wilcoxon_equals_scipys(samples):
    assert gap(*samples, test="wilcoxon").p == pytest.approx(stats.wilcoxon(*samples).pvalue)


def test_wilcoxon_does_not_rank_rounding_error():
    # 0.3 − 0.2 is a little under 0.1, and 0.4 − 0.3 a little over.
    assert gap([0.3] * 200, [0.2] * 100 + [0.4] * 100, test="wilcoxon").p == 1
    rng = np.random.default_rng(5)
    for users in (8, 40, 300):
        ours, theirs = rng.integers(0, 8, (2, users))
        found = gap(ours * 0.1, theirs / 10, test="wilcoxon")
        assert found.p == pytest.approx(stats.wilcoxon(ours, theirs).pvalue)


def test_wilcoxon_says_when_its_ranks_and_the_mean_disagree():
    # The mean is +0.12. The 80 losses have the ranks 1 to 80, which sum to 3,240 of 5,050.
    found = gap([1] * 20 + [0] * 80, [0] * 20 + [0.1] * 80, test="wilcoxon")
    assert found.estimate == pytest.approx(0.12) and found.p < 0.05 and found.ranks_disagree
    assert not gap([1] * 80 + [0] * 20, [0] * 80 + [0.1] * 20, test="wilcoxon").ranks_disagree


def test_randomisation_is_exact_for_few_users_and_near_scipys_for_many(samples):
    # Of the 16 ways to sign 1, 2, 3 and 4, only all plus and all minus reach 10.
    assert gap([1, 2, 3, 4], [0, 0, 0, 0], test="randomization").p == 2 / 16
    expected = stats.permutation_test(
        samples, lambda a, b, axis: (a - b).mean(axis), permutation_type="samples", n_resamples=50_000, random_state=0
    )
    found = gap(*samples, test="randomization")
    assert found.p == pytest.approx(expected.pvalue, abs=0.02)
    assert found == gap(*samples, test="randomization") != gap(*samples, test="randomization", seed=1)


def test_randomisation_counts_flips_that_tie_with_the_observed_sum():
    # 130 wins and 100 losses of 0.1 each are a sign test.
    found = gap([0.1] * 130 + [0] * 100, [0] * 130 + [0.1] * 100, test="randomization")
    assert found.p == pytest.approx(stats.binomtest(130, 230).pvalue, abs=0.007)


def test_pairs_are_the_users_with_both_values_and_wins_follow_the_direction():
    ours, theirs = [3, 1, 2, np.nan, 9], [1, 0, 2, 5, np.nan]
    higher, lower = gap(ours, theirs), gap(ours, theirs, RMSE)
    assert (higher.estimate, higher.users, higher.wins, higher.ties, higher.losses) == (1, 3, 2, 1, 0)
    assert (lower.estimate, lower.wins, lower.losses) == (1, 0, 2)


@pytest.mark.parametrize("test", ["t", "randomization", "wilcoxon"])
def test_identical_systems_have_p_1_and_one_user_has_none(test):
    same = gap([0.2, 0.5, 0], [0.2, 0.5, 0], test=test)
    assert (same.p, same.low, same.high) == (1, 0, 0)
    assert np.isnan(gap([1], [0], test=test).p)


def test_corrections():
    p = [0.04, 0.01, np.nan, 0.03]
    assert adjust(p, "holm") == pytest.approx([0.06, 0.03, np.nan, 0.06], nan_ok=True)
    assert adjust(p, "none") == pytest.approx(p, nan_ok=True)
    many = np.random.default_rng(0).random(20) ** 3
    assert adjust(many, "bh") == pytest.approx(stats.false_discovery_control(many))


def test_randomisation_has_no_least_p():
    for wins, losses in ((20, 1), (130, 70), (1000, 700)):
        found = gap([0.1] * wins + [0] * losses, [0] * wins + [0.1] * losses, test="randomization")
        assert found.p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, rel=0.25, abs=0)
    # Only all plus and all minus reach the sum of 40 gains.
    assert gap(np.arange(1, 41), np.zeros(40), test="randomization").p == pytest.approx(2 / 2**40, rel=0.5, abs=0)


def test_a_quotient_of_sums_worked_by_hand():
    # The quotients are 9/6 and 6/6. The users' gaps of 0, 2 and 1, less half their rows, are −0.5, 1 and −0.5.
    # So the variance is 1.5/6² × 3/2 = 1/16, and t is 2.
    rows = np.array([1.0, 2, 3])
    found = gap(Ratio(np.array([1.0, 4, 4]), rows), Ratio(rows, rows), RMSE, test="wilcoxon")
    assert (found.estimate, found.p, found.test) == (0.5, pytest.approx(2 * stats.t.sf(2, 2)), "delta")
    assert found.high == pytest.approx(0.5 + 4.3027 / 4, rel=1e-4)


def test_a_quotient_of_sums_over_many_users_gets_scipys_bootstrap_interval_and_no_least_p():
    users = 300
    rng = np.random.default_rng(2)
    rows = rng.integers(1, 9, users).astype(float)
    ours, theirs = rows * rng.gamma(4, 0.25, users), rows * rng.gamma(4, 0.26, users)

    def difference(a, b, n, axis=-1):
        return np.sqrt(a.sum(axis) / n.sum(axis)) - np.sqrt(b.sum(axis) / n.sum(axis))

    found = gap(Ratio(ours, rows, rows, "root"), Ratio(theirs, rows, rows, "root"), RMSE)
    expected = stats.bootstrap(
        (ours, theirs, rows), difference, paired=True, method="percentile", n_resamples=3000, random_state=0
    )
    assert found.estimate == pytest.approx(difference(ours, theirs, rows))
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=0.2 * expected.standard_error)
    assert gap(Ratio(ours, rows, rows, "root"), Ratio(2 * theirs, rows, rows, "root"), RMSE).p < 1e-20


def test_an_online_test_compares_users_who_met_one_system_each():
    clicks, none, shown = np.tile([1.0, 0], 100), np.full(200, np.nan), np.ones(400)
    found = gap(Ratio(np.append(clicks, none), shown), Ratio(np.append(none, clicks / 2), shown), CTR)
    # The standard error is the root of 0.25/200 + 0.0625/200.
    assert (found.estimate, found.users) == (0.25, 400)
    assert found.high - found.low == pytest.approx(2 * 1.96 * 0.03953, rel=0.05)


def test_one_scores_interval_is_scipys(samples):
    expected = stats.ttest_1samp(samples[1], 0).confidence_interval(0.95)
    assert interval(Mean(samples[1]), 0.05) == pytest.approx(expected)


def test_the_smallest_detectable_difference_is_found_four_times_in_five():
    rng = np.random.default_rng(4)
    smallest = np.mean([gap(rng.normal(0, 1, 100), np.zeros(100)).detectable for _ in range(50)])
    found = stats.ttest_1samp(rng.normal(smallest, 1, (2000, 100)), 0, axis=1).pvalue < 0.05
    assert found.mean() == pytest.approx(0.8, abs=0.03)
