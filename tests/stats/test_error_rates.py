"""One simulation of every kind of test: how often it calls equal systems different, and how often it finds a gap."""

from functools import partial

import numpy as np
import pytest

from metrics.measures import families as families
from metrics.measures.outcomes import Mean, Ratio, Score
from metrics.measures.pooled import Pooled, pool_scores
from metrics.measures.spec import parse_spec
from metrics.run_key import RunKey
from metrics.stats.significance import TEST_NAMES, TestConfig, measure_differences
from metrics.study.settings import Settings

# Each kind of study takes a generator and the first system's true advantage, and gives two outcomes.


def lists(rng, gap, users, hits=0.6):
    """Like nDCG: many users score 0, and some are easier than others."""
    chance = hits * rng.random(users) + np.array([[gap], [0]])
    return map(Mean, (rng.random((2, users)) < chance) * rng.random((2, users)))


def ratings(rng, gap, users):
    """RMSE, where users have 1 to 30 rows and differ in how predictable they are."""
    rows, noise = rng.integers(1, 31, users).astype(float), rng.uniform(0.7, 1.3, users)
    return (Ratio((noise * scale) ** 2 * rng.chisquare(rows), rows, rows, "root") for scale in (1 - gap, 1))


def slots(rng, gap, users):
    """IPS, where each policy matches one in five of a user's 200 to 600 logged slots."""
    rows, keen = rng.integers(200, 601, users), rng.uniform(0.1, 0.3, users)
    return (Ratio(5.0 * rng.binomial(rows, keen * scale / 5), rows * 1.0, rows) for scale in (1 + gap, 1))


def trained(rng, gap, users, seeds, folds=1, luck=0.02, divided=False):
    """Each training run has its own luck. A system with one run has none. `divided` folds hold different users."""
    ease = rng.normal(0, 0.2, users)
    for count, shift in zip(seeds, (gap, 0), strict=True):
        x = ease + shift + rng.normal(0, 0.05, users) + rng.normal(0, 0.1, (folds, count, users))
        x += rng.normal(0, luck * (count * folds > 1), (folds, count, 1))
        if divided:
            x = np.where(np.arange(users) % folds == np.arange(folds)[:, None, None], x, np.nan)
        runs = {key: Mean(values) for key, values in by_run(x).items()}
        yield Pooled(runs) if len(runs) > 1 else Mean(x[0, 0])


def one_number(rng, gap, seeds, folds=1):
    """Like Gini, which has no value for each user."""
    for count, shift in zip(seeds, (gap, 0), strict=True):
        scores = rng.normal(shift, count * folds > 1, (folds, count))
        yield pool_scores({key: Score(float(value)) for key, value in by_run(scores).items()})


def by_run(values):
    folds, seeds = values.shape[:2]
    return {RunKey("s", str(s), str(f) if folds > 1 else None): values[f, s] for f, s in np.ndindex(folds, seeds)}


def arms(rng, gap, users, spread=0.5, rarer=1):
    """Revenue, where one user in ten buys. The first arm sells `rarer` times less often, at as many times the price."""
    first = np.arange(sum(users)) < users[0]
    buys = rng.random(len(first)) < np.where(first, 0.1 / rarer * (1 + gap), 0.1)
    spent = buys * np.where(first, rarer, 1) * rng.lognormal(3, spread, len(first))
    return (Mean(np.where(own, spent, np.nan)) for own in (first, ~first))


def clicks(rng, gap, users):
    """Click-through rate, where users differ in their impressions and in their keenness."""
    first = np.arange(sum(users)) < users[0]
    shown = rng.geometric(0.1, len(first))
    clicked = rng.binomial(shown, rng.uniform(0, 0.3, len(first)) * (1 + gap * first))
    return (Ratio(np.where(own, clicked, np.nan), shown * 1.0, shown) for own in (first, ~first))


# The test, the metric, the study, a true gap, and the least share of studies in which that gap must be found.
DESIGNS = [
    ("t", "ndcg", partial(lists, users=10), 0.7, 0.5),
    ("t", "ndcg", partial(lists, users=200), 0.2, 0.8),
    ("t", "ndcg", partial(lists, users=1000, hits=0.02), 0.03, 0.8),
    ("randomization", "ndcg", partial(lists, users=10), 0.7, 0.5),
    ("randomization", "ndcg", partial(lists, users=200), 0.2, 0.8),
    ("wilcoxon", "ndcg", partial(lists, users=20), 0.7, 0.7),
    ("wilcoxon", "ndcg", partial(lists, users=200), 0.2, 0.8),
    ("delta", "rmse", partial(ratings, users=3), 0.5, 0.4),
    ("delta", "rmse", partial(ratings, users=10), 0.25, 0.8),
    ("delta", "rmse", partial(ratings, users=200), 0.06, 0.8),
    ("delta", "ips", partial(slots, users=3), 1.5, 0.4),
    ("delta", "ips", partial(slots, users=30), 0.25, 0.8),
    ("users+seeds", "ndcg", partial(trained, users=300, seeds=(2, 1)), 0.2, 0.6),
    ("users+seeds", "ndcg", partial(trained, users=300, seeds=(2, 1), luck=0.005), 0.2, 0.8),
    ("users+seeds", "ndcg", partial(trained, users=3000, seeds=(2, 1), luck=0.005), 0.06, 0.6),
    ("users+seeds", "ndcg", partial(trained, users=300, seeds=(3, 1)), 0.08, 0.8),
    ("users+seeds", "ndcg", partial(trained, users=300, seeds=(2, 2)), 0.12, 0.8),
    ("users+seeds", "ndcg", partial(trained, users=300, seeds=(2, 5)), 0.12, 0.8),
    ("users+seeds", "ndcg", partial(trained, users=300, seeds=(3, 3)), 0.08, 0.8),
    ("users+seeds", "ndcg", partial(trained, users=10, seeds=(3, 3)), 0.16, 0.8),
    ("users+folds", "ndcg", partial(trained, users=300, seeds=(1, 1), folds=2), 0.3, 0.6),
    ("users+folds", "ndcg", partial(trained, users=300, seeds=(1, 1), folds=5), 0.08, 0.8),
    ("users+folds", "ndcg", partial(trained, users=300, seeds=(1, 1), folds=5, divided=True), 0.08, 0.8),
    ("users+seeds+folds", "ndcg", partial(trained, users=300, seeds=(3, 3), folds=3), 0.08, 0.8),
    ("seeds", "gini", partial(one_number, seeds=(3, 1)), 4, 0.8),
    ("seeds", "gini", partial(one_number, seeds=(3, 3)), 4, 0.8),
    ("seeds", "gini", partial(one_number, seeds=(2, 5)), 4, 0.6),
    ("folds", "gini", partial(one_number, seeds=(1, 1), folds=3), 5, 0.8),
    ("two-sample", "revenue_per_user", partial(arms, users=(2500, 2500), spread=1.5), 1.2, 0.7),
    ("two-sample", "revenue_per_user", partial(arms, users=(500, 4500), spread=1.5), 3, 0.7),
    ("two-sample", "revenue_per_user", partial(arms, users=(500, 4500), rarer=2), 1.2, 0.8),
    ("two-sample", "revenue_per_user", partial(arms, users=(4500, 500), rarer=2), 0.7, 0.7),
    ("two-sample", "ctr", partial(clicks, users=(10, 90)), 2, 0.6),
    ("two-sample", "ctr", partial(clicks, users=(500, 500)), 0.25, 0.8),
]


def called_different(test, metric, study, gap, studies):
    rng, spec = np.random.default_rng(0), parse_spec(metric, Settings())
    config = TestConfig(test if test in ("randomization", "wilcoxon") else "t")
    found = measure_differences([(spec, *study(rng, gap)) for _ in range(studies)], config, 0)
    assert {one.test for one in found} == {test}
    return np.mean([one.p < 0.05 for one in found])


def test_every_kind_of_test_has_a_design():
    assert {design[0] for design in DESIGNS} == set(TEST_NAMES)


@pytest.mark.parametrize(("test", "metric", "study", "gap", "power"), DESIGNS)
def test_false_alarms_stay_near_5_percent_and_a_real_gap_is_found(test, metric, study, gap, power):
    # Over 1,000 studies, a rate of 5% has a standard error of 0.7 points.
    assert called_different(test, metric, study, 0, 1000) <= 0.075
    assert called_different(test, metric, study, gap, 100) >= power
