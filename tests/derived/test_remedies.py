"""Remedies find what is there, and offer nothing where nothing is."""

import numpy as np
import pandas as pd
import pytest

from metrics.analysis.view import View
from metrics.derived import remedies
from metrics.derived.remedies import find_remedies, halves
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import Unavailable
from metrics.stats.significance import TestConfig
from tests.analysis.helpers import evaluation, hitting, liking_a
from tests.replicates.studies import stacked
from tests.support import DAY, SHARED_DATA, START

USERS, ITEMS = 400, 80


def noise(seed, trend=False):
    """Uniform lists, history and truth. With a `trend`, five items fill the last days, and part of the truth."""
    rng = np.random.default_rng(seed)

    def rows(length):
        items = rng.random((USERS, ITEMS)).argsort(axis=1)[:, :length]
        return pd.DataFrame({"user": np.repeat(np.arange(USERS), length), "item": items.ravel()})

    history, truth = rows(6).assign(time=START + DAY * rng.uniform(0, 100, 6 * USERS)), rows(4)
    if trend:
        history.loc[history["time"] > START + 99.5 * DAY, "item"] %= 5
        history.loc[history["item"] < 5, "time"] = START + 100 * DAY
        truth.loc[::4, "item"] %= 5
    return {"run": {name: rows(15) for name in "abcd"}, "history": history, "truth": truth.drop_duplicates()}


def search(found, system=None):
    view = View(found, found.systems, found.spec("ndcg"), found.systems[0], TestConfig())
    return find_remedies(found, view.metric, found.systems, system or view.standing().leader)


def test_pure_noise_often_wins_the_first_half_but_is_hardly_ever_offered():
    found = [search(evaluation(**noise(seed)), [None, "a"][seed % 2]) for seed in range(40)]
    assert all(len(one.tried) > 10 for one in found) and sum(one.chosen > 0 for one in found) >= 5
    assert sum(bool(one.offered) for one in found) <= 1  # no test can promise none


def test_a_trend_is_found_whatever_the_order_of_the_rows_and_in_a_sample_too(monkeypatch):
    inputs = noise(0, trend=True)
    found = search(evaluation(**inputs)).to_list()
    assert found[0]["recipe"].startswith("popular(days=") and found[0]["users"] == USERS / 2
    assert found[0]["low"] > 0
    turned = search(evaluation(**inputs | {name: inputs[name][::-1] for name in ("truth", "history")})).to_list()
    assert turned == [pytest.approx(one) for one in found]
    monkeypatch.setattr(remedies, "MOST_USERS", 300)
    sampled = search(evaluation(**inputs))
    assert sampled.sample == 300 and sampled.to_list()[0]["users"] == 150
    in_folds = search(evaluation(**inputs | {"truth": stacked("fold", [inputs["truth"]] * 4)}))
    assert in_folds.sample == 300 * 3 / 4


@pytest.mark.parametrize(("helped", "offered"), [((0,), 0), ((1,), 0), ((0, 1), 1)])
def test_a_recipe_must_win_in_both_halves(helped, offered):
    """`own` never hits, and a fusion with `other` hits wherever that does."""
    runs, truth = {"own": hitting([False] * 100), "other": hitting([False] * 100)}, liking_a(100)
    first = evaluation(runs, truth=truth)
    flags = np.any([halves(first, np.arange(100))[half] for half in helped], axis=0)
    users = np.array(first.metadata.users["user"].to_pylist(), int)[flags]
    found = search(evaluation(runs | {"other": hitting(np.isin(range(100), users))}, truth=truth), "own")
    assert (found.chosen, len(found.offered)) == (0 in helped, offered)
    if offered:
        assert found.to_list()[0]["difference"] == pytest.approx(1 / np.log2(3))


def test_longer_lists_alone_are_no_remedy():
    found = evaluation(**noise(0))
    tried = find_remedies(found, found.spec("ndcg@all"), found.systems, found.systems[0])
    assert tried.spec.k == 10 and not tried.offered


def test_too_few_users_are_not_split():
    with pytest.raises(Unavailable, match="40 scored users"):
        search(evaluation({"a": hitting([True] * 39), "b": hitting([False] * 39)}, truth=liking_a(39)))


@pytest.mark.skipif(not (SHARED_DATA / "movietweetings").exists(), reason="MovieTweetings is not here")
def test_on_movietweetings_recent_popularity_comes_out():
    found = search(start(make_job(SHARED_DATA / "movietweetings", threshold=8)))
    assert found.system == "popular" and found.to_list()[0]["recipe"].startswith("popular(days=")
