"""What the commands say of seeds and folds."""

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.analysis.verdict import verdict
from recscope import evaluate
from tests.analysis.helpers import view_of
from tests.replicates.studies import SEEDS, TRUTH, random_files, stacked, write


@pytest.fixture
def seeded(tmp_path):
    return write(tmp_path / "s", {"truth.csv": TRUTH[0], "runs/a.csv": stacked("seed", SEEDS), "runs/b.csv": SEEDS[2]})


def hitting(users, hits):
    """A run that is right for these users, of whom all like item 1."""
    return pd.DataFrame({"user": np.arange(users), "item": np.isin(np.arange(users), hits) * 1})


def lucky_seeds():
    """1,000 users. The hit rates of a are 0.3, 0.5 and 0.7, and those of b 0.44, 0.45 and 0.46."""
    runs = {"a": (300, 500, 700), "b": (440, 450, 460)}
    return {name: [hitting(1000, range(hits)) for hits in own] for name, own in runs.items()}, hitting(
        1000, range(1000)
    )


def points(runs, truth, metric="hit_rate@1"):
    evaluation = metrics.evaluate(runs, truth=truth)._scored.evaluation
    found = verdict(view_of(evaluation, metric, "b"))
    return found.clear, {question: str(answer) for question, answer in found.points.items()}


def test_every_format_has_the_sd(recscope, seeded):
    def printed(format):
        return recscope("evaluate", seeded, "-m", "mrr", "--format", format)

    values = {"seed=0": 1, "seed=1": 0.75, "seed=2": 0.5}
    assert printed("json").json["replicates"] == {"a": {"mrr": {"sd": 0.25, "values": values}}}
    assert printed("csv").out == "system,mrr,mrr sd\na,0.75,0.25\nb,0.5,\n"
    assert "*0.7500 ± 0.2500" in printed("table").out and "**0.7500** ± 0.2500" in printed("markdown").out
    assert r"\textbf{0.7500} \ensuremath{\pm} 0.2500" in printed("latex").out
    assert "standard deviation over 3 seeds" in printed("table").out
    assert evaluate(seeded, metrics="mrr").to_dict() == {"a/mrr": 0.75, "a/mrr_sd": 0.25, "b/mrr": 0.5}


def test_the_verdict_says_when_the_seeds_differ_more_than_the_systems():
    clear, said = points(*lucky_seeds())
    assert not clear and "1,000 users and 3 seeds can show" in said["How sure"]
    assert said["Seeds"].startswith("The seeds differ more than a and b do: sd 0.2000 for a, against a gap of 0.0500.")
    assert "More seeds would do most to settle it" in said["Seeds"]


def test_the_verdict_asks_for_users_when_the_seeds_agree():
    runs = {"a": [hitting(20, range(11))] * 3, "b": [hitting(20, range(10, 20))] * 3}
    assert "More users would do most" in points(runs, hitting(20, range(20)))[1]["Seeds"]


def test_a_clear_lead_names_users_and_seeds():
    runs, truth = lucky_seeds()
    clear, said = points(runs | {"a": [hitting(1000, range(hits)) for hits in (800, 810, 820)]}, truth)
    assert clear and said["How sure"].startswith("Over 1,000 users and 3 seeds,") and "Seeds" not in said


def test_a_gate_is_unsure_of_an_unlucky_seed(recscope, tmp_path):
    runs, truth = lucky_seeds()
    files = {f"runs/{name}.csv": stacked("seed", own) for name, own in runs.items()}
    folder = write(tmp_path / "luck", files | {"truth.csv": truth})
    ran = recscope("check", folder, "--no-worse", "hit_rate@1", "--baseline", "a", "--require", "hit_rate@1>0.4")
    assert ran.status == 1 and "UNSURE" in ran.out and "FAIL" not in ran.out and "The seeds differ more" in ran.out
    assert "It is 0.5, the mean of 3 seeds (sd 0.2)" in ran.out


def test_compare_and_the_report_count_folds_and_say_what_they_fell_back_on(recscope, tmp_path):
    folder = write(tmp_path / "folds", random_files())
    arguments = "compare", folder, "-m", "ndcg", "-m", "gini", "--test", "wilcoxon"
    rows = recscope(*arguments, "--format", "json").json["comparisons"]
    tested = [(row["seeds"], row["baseline_seeds"], row["folds"], row["test"]) for row in rows[::2]]
    assert tested == [(2, 3, 2, "users+seeds+folds"), (2, 3, 2, "folds")]
    out = recscope(*arguments).out
    assert "40 users, 2 to 3 seeds and 2 folds" in out and "40 users, 3 seeds of als and 2 folds" in out
    assert "Wilcoxon signed-rank test cannot count seeds" in out and "Folds share training data" in out
    assert recscope("report", folder, "-o", "r.html").status == 0
    report = (tmp_path / "r.html").read_text()
    assert "t-test over users, seeds and folds" in report and "Mean ± standard deviation" in report


def test_the_truth_flag_is_repeated_for_each_fold(recscope, tmp_path):
    write(tmp_path, {"fold=0/t.csv": TRUTH[0], "fold=1/t.csv": TRUTH[1], "t.csv": TRUTH[1], "a.csv": SEEDS[0]})

    def score(first, second):
        ran = recscope("evaluate", "--run=a.csv", "--truth", first, "--truth", second, "-m", "mrr", "--format=json")
        return ran.json["scores"]["a"]["mrr"]

    assert score("fold=0/t.csv", "fold=1/t.csv") == (1 + 0.5) / 2
    assert "given twice" in recscope("evaluate", "--run=a.csv", "--truth=a.csv", "--truth=t.csv").err


def test_a_finding_about_all_settings_of_a_sweep_is_printed_once(recscope, tmp_path):
    write(tmp_path / "s", {"truth.csv": TRUTH[0]} | {f"runs/a_f={f}.csv": SEEDS[0] for f in range(8)})
    ran = recscope("evaluate", "s", "-m", "mrr@5", "--format=json")
    (line,) = [line for line in ran.err.splitlines() if "short-lists" in line]
    assert "a_f=0, a_f=1, a_f=2 and 5 others" in line and "2 users each" in line
    assert [finding["code"] for finding in ran.json["findings"]].count("short-lists") == 8
