"""The baselines with several seeds and folds."""

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.baselines import fit_study, make_study
from metrics.baselines.simple import baseline_runs
from metrics.inputs import Entry, read
from tests.replicates.studies import stacked
from tests.support import START, pairs


@pytest.fixture
def ratings():
    """20 users with 6 of 15 items each, all at different times."""
    rng = np.random.default_rng(0)
    items = rng.random((20, 15)).argsort(axis=1)[:, :6].ravel()
    return pd.DataFrame({"user": np.repeat(np.arange(20), 6), "item": items, "time": START + rng.permutation(120)})


def sides(study):
    history, truth = (study.inputs[kind].to_pandas() for kind in ("history", "truth"))
    return [(history[history["fold"] == fold], own) for fold, own in truth.groupby("fold")]


def test_random_folds_hold_out_every_pair_once(ratings):
    folds = sides(fit_study(ratings.assign(fold=[0, 1] * 60), split="random", folds=3))
    assert sorted(pd.concat([truth for _, truth in folds])["time"]) == sorted(ratings["time"])
    for history, truth in folds:
        assert truth.groupby("user").size().tolist() == [2] * 20
        assert len(history) == 80 and history.merge(truth, on=["user", "item"]).empty


def test_time_folds_are_windows_with_only_their_past_as_history(ratings):
    folds = sides(fit_study(ratings, test_share=0.3, folds=3))
    for (history, truth), first in zip(folds, (84, 96, 108), strict=True):
        assert sorted(history["time"] - START) == list(range(first))
        assert sorted(truth["time"] - START) == list(range(first, first + 12))


def test_an_early_fold_lists_no_item_of_the_future(ratings):
    ratings.loc[ratings["time"].idxmax(), "item"] = 99
    lists = fit_study(ratings, folds=2).inputs["run"]["random"].to_pandas()
    assert set(lists.loc[lists["item"] == "99", "fold"]) == {1}


def test_the_folder_scores_as_the_tables_do_and_is_replaced_whole(ratings, tmp_path):
    study = make_study(ratings, tmp_path, seed=5, seeds=2, folds=2, k=3)
    runs = metrics.evaluate(tmp_path, metrics="ndcg@3").replicates
    assert runs.groupby("system").size().to_dict() == {
        "factors": 4,
        "item-knn": 2,
        "popularity": 2,
        "recent-popularity": 2,
        "random": 4,
    }
    assert set(runs["seed"].dropna()) == {"5", "6"} and runs[runs["system"] == "random"]["value"].nunique() > 2
    assert sorted(metrics.evaluate(**study.inputs, metrics="ndcg@3").replicates["value"]) == sorted(runs["value"])
    make_study(ratings, tmp_path, overwrite=True)
    assert len(metrics.evaluate(tmp_path, metrics="ndcg@3").replicates) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 0}, "whole number"),
        ({"seeds": 1.5}, "whole number"),
        ({"folds": 2, "split": "last"}, "only one last item"),
    ],
)
def test_impossible_counts_are_refused(ratings, options, message):
    with pytest.raises(metrics.InputError, match=message):
        fit_study(ratings, **options)


def test_more_folds_than_pairs_are_refused():
    with pytest.raises(metrics.InputError, match="too few items or times for 5 folds"):
        fit_study(pairs(u="a b", v="b c"), folds=5)


def test_added_baselines_learn_from_their_own_fold():
    sets = [pairs(u="a", v="b"), pairs(u="b", v="a")]
    tables = [*read(Entry("history", stacked("fold", sets))), *read(Entry("truth", stacked("fold", sets[::-1])))]
    popular = {run.fold: run.source["item"].to_pylist() for run in baseline_runs(tables) if run.system == "popularity"}
    assert popular == {"0": ["b", "a"], "1": ["a", "b"]}
