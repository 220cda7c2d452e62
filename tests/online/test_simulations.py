"""Error rates and coverage, where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metrics.analysis.comparing import subset
from metrics.measures.outcomes import Mean
from metrics.measures.spec import parse_spec
from metrics.stats.significance import TestConfig, interval, measure_differences
from metrics.study.settings import Settings
from tests.analysis.helpers import evaluation
from tests.online.logs import always, slots

REVENUE = parse_spec("revenue_per_user", Settings())


def gap(ours, theirs):
    """Of two arms with no user in common."""
    arms = np.append(ours, np.full(len(theirs), np.nan)), np.append(np.full(len(ours), np.nan), theirs)
    return measure_differences([(REVENUE, *map(Mean, arms))], TestConfig(), 0)[0]


@pytest.mark.parametrize("scale", [0.2, 5])
def test_the_test_is_the_warier_of_students_and_welchs_and_the_paired_one_for_users_in_both(scale):
    ours, theirs = np.random.default_rng(0).lognormal(size=(2, 40)) * [[1], [scale]]
    found, both = gap(ours, theirs[:25]), [stats.ttest_ind(ours, theirs[:25], equal_var=one) for one in (True, False)]
    expected = max(both, key=lambda one: one.pvalue)
    assert (found.p, found.low, found.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    paired = measure_differences([(REVENUE, Mean(ours), Mean(theirs))], TestConfig(), 0)[0]
    assert paired.p == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)


def test_one_user_in_an_arm_proves_nothing():
    found = gap([9.0], [0.0, 0.0, 0.0])
    assert found.estimate == 9 and np.isnan(found.p)


def test_ips_is_unbiased_and_the_intervals_cover_the_true_value():
    repeats, users, chances, rewards = 600, 400, (0.5, 0.3, 0.19, 0.01), (0.1, 0.2, 0.3, 0.4)
    everyone = repeats * users  # one log, of which each stretch of users is a repeat
    runs = {"covered": always(2, everyone), "rare": always(3, everyone)}
    found = evaluation(
        runs,
        logged=slots(np.random.default_rng(0), everyone, chances, rewards, visits=4),
        predictions={"covered": runs["covered"].assign(prediction=0.2)},  # a reward model that is wrong
    )
    for name in ("ips", "snips", "doubly_robust"):
        whole = found.outcomes(found.spec(name), ["covered"])["covered"]
        parts = [subset(whole, slice(first, first + users)) for first in range(0, everyone, users)]
        values = pd.Series([part.score("").value for part in parts])
        assert abs(values.mean() - 0.3) < 3 * values.sem() < 0.005
        assert np.mean([not part.score("").doubt for part in parts]) > 0.99
        assert 0.93 <= np.mean([low <= 0.3 <= high for low, high in (interval(part, 0.05) for part in parts)]) <= 0.97
    rare = found.outcomes(found.spec("ips"), ["rare"])["rare"]
    doubts = {subset(rare, slice(first, first + users)).score("").doubt for first in range(0, everyone, users)}
    assert doubts == {"too little overlap to tell"}
