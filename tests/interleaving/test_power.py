"""The click models by hand, and the promised power against experiments with drawn clicks."""

import numpy as np
import pytest
from scipy import stats

from metrics.interleaving import power
from metrics.interleaving.click_models import Cascade, PositionBased
from metrics.interleaving.mixing import FIRST, SECOND, team_draft
from metrics.interleaving.power import Signal, ab_signals, interleaving_signals

ATTRACTION, SIDE = np.array([[0.5, 0.8, 0.3]]), np.array([[1, -1, 1]])


def test_position_based_odds():
    # The chances of a click are 0.5, 0.4 and 0.1. The system gets 0, 1 or 2 with 0.45, 0.5 and 0.05.
    np.testing.assert_allclose(PositionBased().clicks(ATTRACTION), [[1.0], [0.25 + 0.24 + 0.09]])
    np.testing.assert_allclose(PositionBased().outcomes(ATTRACTION, SIDE), [[0.5 * 0.6 + 0.05], [0.45 * 0.4]])


def test_cascade_odds():
    # The first click is at each rank with 0.5, 0.4 and 0.03.
    np.testing.assert_allclose(Cascade().clicks(ATTRACTION), [[0.93], [0.93 * 0.07]])
    np.testing.assert_allclose(Cascade().outcomes(ATTRACTION, SIDE), [[0.53], [0.4]])


def test_the_textbook_sample_size():
    # A gap of half a standard deviation takes 62.8 users in each arm by the normal formula.
    signal = Signal(effect=0.5, null_spread=2.0, spread=2.0)
    assert signal.users(0.8, 0.05) == 126
    assert signal.power(125, 0.05) < 0.8 < signal.power(126, 0.05)


def draw_clicks(model, attraction, rng):
    if model == "position-based":
        return rng.random(attraction.shape) < attraction / np.arange(1, attraction.shape[1] + 1)
    clicks = rng.random(attraction.shape) < attraction
    return clicks & (clicks.cumsum(axis=1) == 1)


@pytest.mark.parametrize("model", ["position-based", "cascade"])
def test_experiments_of_the_planned_size_succeed_four_times_in_five(model, monkeypatch):
    monkeypatch.setattr(power, "SLOTS", 200_000)
    rng = np.random.default_rng(0)
    relevant = rng.random((300, 8)) < [0.15] * 4 + [0.25] * 4
    baseline, system = np.tile([0, 1, 2, 3], (300, 1)), np.tile([4, 5, 6, 0], (300, 1))
    trials = 400

    def attraction(users, items):
        return np.where(relevant[users[:, None], items], 0.7, 0.05)

    size = interleaving_signals(baseline, system, attraction, team_draft, 4, rng)[model].users(0.8, 0.05)
    users = rng.integers(300, size=trials * size)
    items, teams = team_draft(baseline[users], system[users], 4, rng)
    clicks = draw_clicks(model, attraction(users, items), rng)
    lead = ((clicks & (teams == SECOND)).sum(axis=1) - (clicks & (teams == FIRST)).sum(axis=1)).reshape(trials, -1)
    p = 2 * stats.binom.cdf((lead < 0).sum(axis=1), (lead != 0).sum(axis=1), 0.5)
    assert np.mean(p < 0.05) == pytest.approx(0.8, abs=0.07)

    size = ab_signals(baseline, system, attraction)[model].users(0.8, 0.05) // 2
    arms = []
    for lists in (baseline, system):
        users = rng.integers(300, size=trials * size)
        arms.append(draw_clicks(model, attraction(users, lists[users]), rng).sum(axis=1).reshape(trials, -1))
    assert np.mean(stats.ttest_ind(*arms, axis=1).pvalue < 0.05) == pytest.approx(0.8, abs=0.07)
