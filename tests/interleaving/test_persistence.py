"""RBP's persistence, from logs whose true value is known."""

import numpy as np
import pandas as pd
import pytest

from metrics.errors import Unavailable
from metrics.inputs import read
from metrics.inputs.table import Entry
from metrics.interleaving.persistence import estimate_persistence


def events_of(clicked, system="a"):
    """From a (users, positions) array of booleans."""
    user, place = np.indices(clicked.shape).reshape(2, -1)
    shown = pd.DataFrame({"user": user, "item": place, "time": 1e9, "system": system, "position": place + 1})
    return pd.concat([shown.assign(event="impression"), shown[clicked.ravel()].assign(event="click", time=1e9 + 5)])


def clicks_by(*counts):
    return np.arange(16)[:, None] < counts


def estimate(events, system=None):
    return estimate_persistence(read(Entry("events", events))[0], system)


def test_a_rate_that_halves():
    result = estimate(events_of(clicks_by(8, 4, 2, 1)))
    assert (result.p, result.clicks, result.impressions) == (pytest.approx(0.5), 15, 64)
    assert result.rates["fitted"].tolist() == pytest.approx([8 / 16, 4 / 16, 2 / 16, 1 / 16])


def test_a_position_that_is_shown_less_is_not_taken_for_one_that_is_read_less():
    events = events_of(clicks_by(8, 2)).query("position == 1 or user < 8")
    assert estimate(events).p == pytest.approx(0.5)


def test_clicks_take_their_position_from_the_impression_under_their_own_system():
    events = pd.concat([events_of(clicks_by(8, 4)), events_of(clicks_by(8, 2), "b")], ignore_index=True)
    events["position"] = events["position"].where(events["event"] == "impression")
    assert [estimate(events, system).p for system in ("a", "b", None)] == pytest.approx([4 / 8, 2 / 8, 6 / 16])


def test_the_estimate_and_its_error_match_repeated_experiments():
    rng = np.random.default_rng(0)
    results = []
    for _ in range(40):
        read_on = np.arange(8) < rng.geometric(0.3, (300, 1))
        results.append(estimate(events_of(read_on & (rng.random((300, 8)) < 0.4))))
    estimates = [result.p for result in results]
    assert np.mean(estimates) == pytest.approx(0.7, abs=0.01)
    assert np.mean([result.standard_error for result in results]) == pytest.approx(np.std(estimates), rel=0.3)


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        (events_of(clicks_by(8, 4)).drop(columns="position"), "position column"),
        (events_of(clicks_by(0, 0)), "clicks on them"),
        (events_of(clicks_by(8)), "two or more positions"),
        (events_of(clicks_by(8, 0)), "below the first"),
        (events_of(clicks_by(4, 4)), "does not fall"),
    ],
)
def test_what_cannot_be_estimated_says_why(events, reason):
    with pytest.raises(Unavailable, match=reason):
        estimate(events)
