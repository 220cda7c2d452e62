"""Every test and interval has the user as its unit."""

import numpy as np
import pytest
from scipy import stats

from metrics.analysis.comparing import subset
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.pooled import Pooled
from metrics.measures.spec import parse_spec
from metrics.run_key import RunKey
from metrics.stats.significance import TestConfig, interval, measure_differences
from metrics.study.requests import Units
from metrics.study.settings import Settings
from tests.support import evaluate, table

SPEC = parse_spec("mrr", Settings())


def gap(ours, theirs, test="t"):
    return measure_differences([(SPEC, ours, theirs)], TestConfig(test), 0)[0]


def test_the_jackknife_by_hand():
    """The users' sums are 2, 0 and 1, over 3, 1 and 2 requests. Without each, the mean of 1/2 is 1/3, 3/5 and 1/2."""
    truth = table("user request item", "u 1 a, u 2 a, u 3 a, v 1 a, w 1 a, w 2 a")
    runs = {"old": truth.assign(item="b"), "new": truth.assign(item=list("aabbab"))}
    (row,) = evaluate("hit_rate@1", run=runs, truth=truth).compare().to_dict("records")
    error = np.sqrt(2 / 3 * (1 / 6**2 + 1 / 10**2))
    assert (row["difference"], row["users"], row["requests"], row["wins"], row["ties"]) == (0.5, 3, 6, 3, 3)
    assert row["high"] == pytest.approx(0.5 + stats.t.ppf(0.975, 2) * error)
    ours = Mean(np.array([1.0, 1, 0, 0, 1, 0]), Units(np.array([0, 0, 0, 1, 2, 2]), 3))
    seeds = Pooled({RunKey("s", seed): ours for seed in "01"})
    assert interval(ours, 0.05)[1] == pytest.approx(row["high"]) == interval(seeds, 0.05)[1]
    assert row["p"] == pytest.approx(2 * stats.t.sf(0.5 / error, 2))


@pytest.mark.parametrize("test", ["t", "randomization", "wilcoxon"])
@pytest.mark.parametrize("average", ["requests", "users"])
def test_copies_of_a_request_are_no_more_evidence(test, average):
    ours, theirs = np.random.default_rng(0).random((2, 40))
    ours[3] = np.nan
    units, odd = Units(np.repeat(np.arange(40), 5), 40, average), np.arange(40) % 2 == 1
    kinds = (
        lambda values, units: Mean(values, units),
        lambda values, units: Ratio(values, np.nan_to_num(values) + 1, units=units),
        lambda values, units: Pooled({RunKey("s", str(n)): Mean(values**n, units) for n in (1, 2, 3)}),
    )
    for kind in kinds:
        once = [subset(kind(values, None), odd) for values in (ours, theirs)]
        copied = [subset(kind(np.repeat(values, 5), units), np.repeat(odd, 5)) for values in (ours, theirs)]
        a, b = gap(*copied, test), gap(*once, test)
        assert (a.estimate, a.low, a.p, a.users) == pytest.approx((b.estimate, b.low, b.p, b.users))
        assert interval(copied[0], 0.05) == pytest.approx(interval(once[0], 0.05))


def false_alarms(average, studies=1000, users=100):
    """The shares of studies in which equal systems are called different: by user, and if requests were independent.

    Each system suits each user more or less, and a user has from 1 to about 50 requests.
    """
    rng, alarms = np.random.default_rng(0), []
    for _ in range(studies):
        user = np.repeat(np.arange(users), rng.geometric(0.1, users))
        hits = (rng.random((2, len(user))) < rng.beta(2, 4, (2, users))[:, user]).astype(float)
        units = Units(user, users, average)
        alarms.append([gap(Mean(hits[0], own), Mean(hits[1], own)).p < 0.05 for own in (units, None)])
    return np.mean(alarms, axis=0)


@pytest.mark.parametrize("average", ["requests", "users"])
def test_false_alarms_stay_near_five_percent(average):
    by_user, by_request = false_alarms(average)
    assert 0.03 < by_user < 0.07
    assert by_request > 0.2
