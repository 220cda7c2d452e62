"""A serious finding withholds the winner, so a sound study has none, and one whose numbers mean nothing has one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metrics import baselines
from metrics.api import open_job
from metrics.engine.job import make_job
from tests.support import DEMO, SHARED_DATA, START, pairs, rated

SOUND = {
    "demo": {"folder": DEMO},
    "films": {"folder": SHARED_DATA / "movietweetings"},
    "films, tens only": {"folder": SHARED_DATA / "movietweetings", "threshold": 10},
    "bandit": {"folder": SHARED_DATA / "openbandit"},
    "TREC": {"run": SHARED_DATA / "trec_eval/results.test", "truth": SHARED_DATA / "trec_eval/qrels.test"},
}


def serious(**inputs):
    if not all(value.exists() for value in inputs.values() if isinstance(value, Path)):
        pytest.skip("the data is absent")
    return [finding.code for finding in open_job(make_job(**inputs)).findings() if finding.level == "serious"]


def ratings(users=60, each=100):
    rng = np.random.default_rng(0)
    items = np.concatenate([rng.choice(400, each, replace=False) for _ in range(users)])
    times = START + rng.integers(10**7, size=len(items))
    return pd.DataFrame({"user": np.repeat(range(users), each), "item": items, "time": times})


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_study(name):
    assert serious(**SOUND[name]) == []


def test_the_awkward_study_has_only_its_leak():
    assert serious(folder=SHARED_DATA / "awkward") == ["truth-in-history"]


@pytest.mark.parametrize("split", ["time", "last", "random"])
def test_a_study_of_baselines(split):
    rows = ratings()
    again = rows.sample(frac=0.3, random_state=0).assign(time=lambda rows: rows["time"] + 10**6)
    assert serious(**baselines.fit_study(pd.concat([rows, again]), split=split).inputs) == []


def test_a_random_split_is_sound_and_a_history_from_the_future_is_not():
    rows = ratings().sort_values("time")
    run = {"s": rows.assign(item=rows["item"] + 1).groupby("user").head(10)[["user", "item"]]}
    for held_out, codes in [(rows.sample(frac=0.2, random_state=0), []), (rows[1000:2000], ["truth-before-history"])]:
        assert serious(run=run, truth=held_out, history=rows.drop(held_out.index)) == codes


TRUTH = rated("rating", u="a:1", v="a:1", w="a:5")


@pytest.mark.parametrize(
    ("inputs", "codes"),
    [
        ({"history": pairs(u="a", v="a", w="a")}, ["truth-in-history"]),
        ({"threshold": 5}, []),
        ({"threshold": 6}, ["no-relevant"]),
        ({"run": {"s": pairs(u="a")}}, ["missing-lists"]),
        ({"run": {"s": pairs(u="a"), "t": pairs(u="b a")}, "missing": "skip"}, []),
        ({"run": {"s": pairs(u="a"), "t": pairs(u="a", v="a", w="a")}, "missing": "skip"}, ["missing-lists"]),
    ],
)
def test_what_is_serious(inputs, codes):
    assert serious(**{"run": {"s": pairs(u="a", v="a", w="a")}, "truth": TRUTH} | inputs) == codes


@pytest.mark.parametrize(("split", "codes"), [("90:10", []), ("10:90", ["sample-ratio"])])
def test_unnamed_shares_start_with_the_control(split, codes):
    events = pd.DataFrame({"user": range(200), "item": 1, "time": START, "system": ["old"] * 180 + ["new"] * 20})
    assert serious(events=events.assign(event="impression"), expected_split=split) == codes
