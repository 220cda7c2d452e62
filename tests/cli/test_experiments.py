"""`select`, and `evaluate` on several data sets."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metrics.run_key import RunKey
from tests.studies import sweep, write

BY_HITS = "-m", "hit_rate"
WIDE = "--where", "catalog_coverage>=50%"


@pytest.fixture(autouse=True)
def folders(recscope):
    sweep(Path("valid"))
    sweep(Path("test"), {"als_factors=8_reg=1": 90, "als_factors=16_reg=1": 70, "knn_k=5": 40})


@pytest.mark.parametrize(
    ("name", "model", "parameters"),
    [
        ("als_factors=16_reg=0.1", "als", {"factors": "16", "reg": "0.1"}),
        ("item_knn_k=5_min_sim=1e-3", "item_knn", {"k": "5", "min_sim": "1e-3"}),
        ("bpr,learning_rate=0.1/dim=8", "bpr", {"learning_rate": "0.1", "dim": "8"}),
        ("most_popular", "most_popular", {}),
    ],
)
def test_parameters_come_from_the_name(name, model, parameters):
    assert (RunKey(name).model, RunKey(name).parameters) == (model, parameters)


def test_each_model_gets_its_best_setting_and_the_score_is_called_flattered(recscope):
    answer = recscope("select", "valid", *BY_HITS, "--format", "json").json
    assert answer["best"] == "als_factors=16_reg=1" and answer["indistinguishable"] == ["als_factors=16_reg=10"]
    assert answer["chosen"]["knn"] == {"system": "knn_k=5", "parameters": {"k": "5"}, "score": 0.4, "confirmed": None}
    assert "selection-bias" in [finding["code"] for finding in answer["findings"]]


def test_a_condition_changes_the_winner_and_the_test_data_never_does(recscope):
    answer = recscope("select", "valid", *BY_HITS, *WIDE, "--confirm-on", "test", "--format", "json").json
    assert {model: own["system"] for model, own in answer["chosen"].items()} == {
        "als": "als_factors=8_reg=1",
        "knn": "knn_k=5",
    }
    answer = recscope("select", "valid", *BY_HITS, "--confirm-on", "test", "--format", "json").json
    assert answer["best"] == "als_factors=16_reg=1"
    assert (answer["chosen"]["als"]["score"], answer["chosen"]["als"]["confirmed"]) == (0.8, 0.7)
    assert "selection-bias" not in [finding["code"] for finding in answer["findings"]]


def test_the_lowest_wins_where_lower_is_better(recscope):
    assert recscope("select", "valid", "-m", "gini", "--format", "json").json["best"] == "als_factors=8_reg=10"


def test_what_cannot_be_chosen_or_confirmed_is_said(recscope):
    answer = recscope("select", "valid", "--where", "ndcg>1", "--format", "json").json
    assert (answer["best"], answer["chosen"], answer["findings"][-1]["code"]) == (None, {}, "none-eligible")
    assert "[selection-bias] Valid has the truth" in recscope("select", "valid", "--confirm-on", "valid").err
    assert "[not-confirmed]" in recscope("select", "valid", "--confirm-on", "study").err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["select", "valid", "--where", "coverage"], "--where cannot be 'coverage'"),
        (["select", "valid", "-m", "ndcg", "-m", "map"], "one metric"),
        (["select", "valid", "-m", "head_share"], "Neither direction"),
        (["select", "valid", "-m", "rmse"], "No system has a value of rmse"),
        (["select", "valid", "--confirm-on", "nowhere"], "nowhere"),
        (["evaluate", "valid", "valid"], "given twice"),
        (["evaluate", "valid", "nowhere"], "In the data set nowhere"),
        (["evaluate", "valid", "test", "--truth", "valid/truth.csv"], "--truth names a file of one data set"),
        (["evaluate", "valid", "test", "--save", "x"], "--save holds one data set"),
        (["evaluate", "valid", "test", "--baseline", "knn"], "--baseline names 'knn'"),
    ],
)
def test_bad_input(recscope, arguments, words):
    ran = recscope(*arguments)
    assert ran.status == 2 and words in ran.err


def test_saved_evaluations_serve_as_well(recscope):
    for name in ("valid", "test"):
        recscope("evaluate", name, *BY_HITS, "--save", f"{name}.recscope")
    for command in (["select", "valid{}", *WIDE, "--confirm-on", "test{}"], ["evaluate", "valid{}", "test{}"]):
        raw, saved = (recscope(*(word.format(end) for word in command), *BY_HITS) for end in ("", ".recscope"))
        assert raw.out == saved.out != ""


def test_mean_ranks_share_ties_and_leave_out_a_data_set_that_lacks_a_system(recscope):
    for name, hits in {"a/x": (9, 5, 1), "b/x": (5, 5, 9), "c": (1, 9)}.items():
        sweep(Path(name), dict(zip("pqr", hits, strict=False)))
    answer = recscope("evaluate", "a/x", "b/x", "c", *BY_HITS, "--format", "json").json
    assert [own["hit_rate"] for own in answer["mean_rank"].values()] == [(1 + 2.5) / 2, (2 + 2.5) / 2, (3 + 1) / 2]
    assert answer["datasets"]["a/x"] == recscope("evaluate", "a/x", *BY_HITS, "--format", "json").json
    assert "For hit rate@1 it leaves out c." in recscope("evaluate", "a/x", "b/x", "c", *BY_HITS).out


def seeded(name, **systems):
    """Each seed hits for as many of 100 users as its number says."""
    runs = [
        pd.DataFrame(
            {"system": system, "seed": seed, "user": range(100), "item": np.where(np.arange(100) < hits, "a", "b")}
        )
        for system, seeds in systems.items()
        for seed, hits in enumerate(seeds)
    ]
    return write(Path(name), {"runs/all": pd.concat(runs), "truth": {"user": range(100), "item": "a"}})


def test_the_papers_table_counts_seeds(recscope):
    seeded("clear", new=(79, 80, 81), old=(19, 20, 21))
    seeded("lucky", new=(30, 60, 90), old=(39, 40, 41))  # users alone would call this gap clear
    text = recscope("evaluate", "clear", "lucky", *BY_HITS, "--format", "latex").out
    row = next(line for line in text.splitlines() if line.startswith("new")).split(" & ")
    assert "textbf{0.8000}" in row[1] and "0.0100" in row[1] and "dagger" in row[1]
    assert "textbf{0.6000}" in row[2] and "0.3000" in row[2] and "dagger" not in row[2]
    assert "over 3 seeds" in text and "clear: k = 10; relevant above 0; 100 users." in text
    table = recscope("evaluate", "clear", "lucky", *BY_HITS, "--baseline", "old", "--format", "csv").out
    first = next(csv.DictReader(io.StringIO(table)))
    assert [float(first[key]) for key in ("score", "sd", "mean_rank")] == pytest.approx([0.8, 0.01, 1])
    assert first["tested_against"] == "old"
    assert recscope("select", "lucky", *BY_HITS, "--format", "json").json["indistinguishable"] == ["old"]


def test_the_report_names_the_best_setting_and_a_regression(recscope):
    recscope("report", sweep(Path("tuning")), *BY_HITS, "-o", "tuning.html")
    text = Path("tuning.html").read_text("utf-8")
    assert "factors=16, reg=1" in text and "flatters it" in text and "Version by version" not in text
    weeks = {"user": [*range(50)] * 2, "item": ["a"] * 55 + ["b"] * 45, "snapshot": [1] * 50 + [2] * 50}
    write(Path("weeks"), {"runs/s": weeks, "truth": {"user": range(50), "item": "a"}})
    recscope("report", "weeks", *BY_HITS, "-o", "weeks.html")
    assert "of s fell from 1.000 to 0.100 at snapshot 2" in Path("weeks.html").read_text("utf-8")
