"""A next-item study from a log of clicks."""

import pandas as pd
import pytest

import metrics
from metrics.baselines import fit_study, make_study
from metrics.errors import InputError
from tests.by_request.studies import clicks
from tests.support import table

# The last five of these thirteen clicks are held out. Before them, b follows a twice and c follows it once.
SESSIONS = {1: "abac", 2: "abdd", 3: "cacdb"}
LOG = pd.DataFrame([(s, item) for s, items in SESSIONS.items() for item in items], columns=["session_id", "item"])
LOG = LOG.assign(time=range(len(LOG))).sample(frac=1, random_state=0)


def test_each_system_by_hand():
    inputs = fit_study(LOG, next_item=True, test_share=5 / 13, k=3).inputs
    assert "".join(inputs["truth"]["item"].to_pylist()) == "cacdb"
    lists = {name: run.to_pandas().groupby("step")["item"].sum().tolist() for name, run in inputs["run"].items()}
    assert lists == {
        "popularity": ["abc"] * 4,
        "last-seen": ["cab", "acb", "cab", "dca"],
        "markov": ["abc", "bca", "abc", "dab"],
    }
    assert metrics.evaluate(**inputs, metrics="mrr").scores["mrr"]["last-seen"] == (1 / 2 + 1 / 2 + 0 + 0) / 4


def test_sessions_within_users_and_one_that_spans_the_cut():
    log = table("user session item time", "u 1 a 1, u 1 b 2, u 1 c 3, u 1 d 4, u 2 a 5, u 2 b 6")
    inputs = fit_study(log, next_item=True, test_share=4 / 6).inputs
    assert metrics.evaluate(**inputs).per_user("mrr")["markov"].to_dict() == {("u", "1", 1): 0, ("u", "2", 1): 1}


def test_the_folder_says_what_it_is_and_keeps_other_settings(tmp_path):
    (tmp_path / "recscope.toml").write_text("k = 1 # mine\n")
    make_study(clicks(), tmp_path, next_item=True, overwrite=True)
    assert metrics.evaluate(folder=tmp_path, metrics="hit_rate").scores["hit_rate"].idxmax() == "markov"
    make_study(clicks(), tmp_path, overwrite=True)
    assert (tmp_path / "recscope.toml").read_text() == "k = 1 # mine\n"
    assert "markov" not in metrics.evaluate(folder=tmp_path).scores.index


@pytest.mark.parametrize(
    ("log", "options", "words"),
    [
        (LOG.drop(columns="time"), {}, "needs times"),
        (LOG, {"test_share": 0.01}, "no session has two events after the cut"),
        (LOG, {"folds": 2}, "Leave out folds="),
    ],
)
def test_refusals(log, options, words):
    with pytest.raises(InputError, match=words):
        fit_study(log, next_item=True, **options)
