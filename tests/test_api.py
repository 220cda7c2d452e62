"""The public Python API, which later releases must keep."""

import inspect
import subprocess
import sys

import pandas as pd
import pytest

import metrics
import recscope
from recscope.cli.inputs import SHARED
from tests import studies
from tests.support import pairs, rated

RUNS = {"a": pairs(u="x y", v="x y"), "b": pairs(u="y z", v="z x")}
TRUTH = rated(u="x:5", v="y:2")


def test_the_public_names():
    assert {"evaluate", "load", "register", "Result", "Finding", "InputError"} <= set(metrics.__all__)
    assert set(SHARED) - {"plugin", "cache"} <= set(inspect.signature(recscope.evaluate).parameters)


@pytest.mark.parametrize("module", ["metrics", "recscope.cli.commands"])
def test_importing_it_loads_no_heavy_library(module):
    code = f"import sys, {module}; print({{'pandas', 'scipy', 'streamlit', 'plotly'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_scores_counts_reasons_and_per_user_values():
    result = metrics.evaluate(RUNS, truth=TRUTH, metrics=["mrr@2", "rmse"])
    assert result.scores["mrr@2"].to_dict() == {"a": 0.75, "b": 0} and result.scores["rmse"].isna().all()
    assert result.counts.loc["a"].tolist() == [2, 0]
    assert result.unavailable.loc["a"].tolist() == [None, "needs predictions"]
    assert result.per_user("mrr@2").to_dict() == {"a": {"u": 1, "v": 0.5}, "b": {"u": 0, "v": 0}}
    assert result.compare(baseline="b").loc[0, ["system", "difference", "wins"]].tolist() == ["a", 0.75, 2]
    assert [finding.code for finding in result.findings] == ["assumed-catalog"]


def test_a_folder_a_list_of_paths_or_one_frame(tmp_path):
    folder = studies.by_hand(tmp_path)
    for given in (
        {"run": folder},
        {"folder": folder},
        {"run": [folder / "runs/good.csv"], "truth": folder / "truth.csv"},
    ):
        assert metrics.evaluate(**given, metrics="mrr").scores.loc["good", "mrr"] == pytest.approx(5 / 6)
    assert metrics.evaluate(RUNS["a"], truth=TRUTH, metrics="mrr").scores["mrr"].tolist() == [0.75]


def test_the_callers_frames_are_never_changed():
    run = pd.DataFrame({"user": [2, 1, 1], "item": [7, 8, 9], "score": [0.1, 0.2, 0.3]})
    truth = pd.DataFrame({"user": [2, 1], "item": [7, 8], "rating": [1.0, 4.0]})
    before = run.copy(), truth.copy()
    metrics.evaluate({"a": run}, truth=truth, history=truth, predictions={"a": run}, all=True)
    assert run.equals(before[0]) and truth.equals(before[1])


@pytest.mark.parametrize(
    "arguments",
    [
        {"metrics": ["ndgc"]},
        {"metrics": 5},
        {"k": -1},
        {"truth": 3},
        {"ties": "random"},
        {"column": ["x"]},
        {"history": "absent.csv"},
    ],
)
def test_bad_input_raises_input_error(arguments):
    with pytest.raises(metrics.InputError):
        metrics.evaluate(RUNS, **{"truth": TRUTH} | arguments)


def test_a_pooled_metric_says_that_it_has_no_per_user_values():
    with pytest.raises(metrics.InputError, match="one number for all users"):
        metrics.evaluate(RUNS).per_user("gini")


def test_a_metric_of_ones_own(own_metrics):
    @metrics.register("price", direction="lower", needs="items")
    def price(slots):
        return slots.groupby("user")["price"].mean()

    items = pd.DataFrame({"item": ["x", "y", "z"], "price": [1, 2, 6]})
    result = metrics.evaluate(RUNS, items=items, metrics=["price", "price@1"])
    assert result.scores.to_numpy().tolist() == [[1.5, 1], [3.75, 4]]
    assert result.compare("a").loc[0, "losses"] == 2
    assert "needs an items table" in metrics.evaluate(RUNS, metrics="price").unavailable.loc["a", "price"]


def test_a_faulty_metric_of_ones_own_is_explained(own_metrics):
    metrics.register("raises")(lambda slots: slots["nothing"])
    metrics.register("scalar")(lambda slots: 1.0)
    reasons = metrics.evaluate(RUNS, metrics=["raises", "scalar"]).unavailable.loc["a"]
    assert "KeyError" in reasons["raises"] and "test_api.py" in reasons["raises"] and "Series" in reasons["scalar"]
    with pytest.raises(metrics.InputError, match="already"):
        metrics.register("ndcg")
