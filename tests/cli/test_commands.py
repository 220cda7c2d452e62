"""The command line's fixed flags, JSON keys and exit codes."""

import shutil
import socket
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from dashboard.resources import DEMO
from recscope.cli.serve import server_options

GOOD, POOR = [1, 1, 0.5], [0.5, 0, 0]


def test_evaluate_prints_strict_json_keyed_as_typed(recscope):
    found = recscope("evaluate", "study", "-m", "MRR", "-m", "rmse", "--format", "json").json
    assert found["scores"]["good"] == {"MRR": pytest.approx(5 / 6), "rmse": None}
    assert found["counts"]["good"]["MRR"] == 3
    assert found["unavailable"]["good"] == {"rmse": "needs predictions"}
    assert found["settings"].items() >= {"k": 2, "no-relevant": "skip", "g_max": 5, "similarity": "history"}.items()


def test_findings_go_to_stderr_and_leave_the_status_at_0(recscope):
    ran = recscope("evaluate", "study", "--k", 3, "--format", "json")
    assert list(ran.json["scores"]["good"]) == ["mrr@3", "auc@all", "precision@3", "ndcg@3", "recall@3"]
    assert (
        ran.json["findings"][0].items()
        >= {"code": "short-lists", "level": "warning", "system": "good", "count": 3}.items()
    )
    assert "warning [short-lists] good" in ran.err


def test_all_lists_what_it_cannot_compute(recscope):
    out = recscope("evaluate", "study", "--all").out
    assert "*0.8333" in out and "needs predictions" in out and "needs events" in out


def test_many_metrics_of_long_named_systems_come_in_blocks(recscope):
    names = [f"{'x' * 60}{at}" for at in range(2)]
    runs, specs = [f"--run={name}=study/runs/good.csv" for name in names], [f"--metric=mrr@{k}" for k in range(2, 12)]
    lines = recscope("evaluate", *runs, *specs, "--truth", "study/truth.csv").out.splitlines()
    assert [line.count("0.8333") for line in lines if line.startswith(names[0])] == [5, 5]


def test_systems_are_named_by_flag_stem_or_folder(recscope):
    for path in ("a/recs.csv", "b/recs.csv", "lr=0.1.csv"):
        Path(path).parent.mkdir(exist_ok=True)
        shutil.copy("study/runs/good.csv", path)
    runs = ["a/recs.csv", "b/recs.csv", "lr=0.1.csv", "mine=lr=0.1.csv"]
    ran = recscope("evaluate", *(f"--run={run}" for run in runs), "--truth", "study/truth.csv", "--format", "json")
    assert list(ran.json["scores"]) == ["a", "b", "lr=0.1", "mine"]


def test_flags_win_over_the_folder(recscope):
    Path("study/recscope.toml").write_text('k = 1\nno-relevant = "zero"\nthreshold = 5\nmetric = ["mrr"]')
    assert recscope("evaluate", "study", "--format", "json").json["scores"]["good"] == {"mrr": pytest.approx(1 / 3)}
    ran = recscope("evaluate", "study", "--k", 2, "--run", "good=study/runs/poor.csv", "--format", "json")
    assert ran.json["scores"]["good"] == {"mrr": pytest.approx(1 / 6)}


@pytest.mark.parametrize("choice", ["item=thing", "run.item=thing"])
def test_a_column_can_be_named(recscope, choice):
    pd.read_csv("study/runs/good.csv", dtype=str).rename(columns={"item": "thing"}).to_csv("run.csv", index=False)
    ran = recscope(
        "evaluate", "--run=run.csv", "--truth=study/truth.csv", "--column", choice, "-m", "mrr", "--format=json"
    )
    assert ran.json["scores"]["run"]["mrr"] == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("evaluate study -m ndgc", "Did you mean ndcg"),
        ("evaluate study --k 0", "--k cannot be '0'"),
        ("evaluate study --run missing.csv", "missing.csv"),
        ("evaluate study --column truth.ratng=x", "Did you mean rating"),
        ("evaluate study --column item=nowhere", "has no column"),
        ("evaluate study --per-user nowhere/x.csv", "there is no folder nowhere"),
        ("evaluate study -m gini --per-user x.csv", "none of these metrics has per-user values"),
        ("evaluate study --format yaml", "yaml"),
        ("evaluate study --plugin nothing.py", "nothing.py"),
        ("evaluate --truth study/truth.csv", "no system"),
        ("evalute study", "Did you mean evaluate"),
        ("compare study --baseline god", "Did you mean good"),
        ("compare study --alpha 5", "--alpha"),
        ("compare --run study/runs/good.csv", "two systems"),
        ("check study", "nothing to check"),
        ("check study --require ndcg", "in quotes"),
        ("check study --no-worse ndcg", "--baseline"),
        ("check study --no-worse head_share --baseline good", "neither direction"),
        ("baselines study/history.csv -o study/runs", "--overwrite"),
        ("interleave judge study/truth.csv", "truth.csv"),
        ("study/truth.csv --no-browser", "neither a folder nor a zip"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(recscope, arguments, words):
    ran = recscope(*arguments.split())
    assert (ran.status, ran.out) == (2, "") and words in ran.err and "Traceback" not in ran.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("treshold = 4", "Did you mean threshold"),
        ("k = 'ten'", "k cannot be"),
        ("plugin = 'x.py'", "cannot be set"),
        ("k =", "TOML"),
    ],
)
def test_a_bad_settings_file_is_named(recscope, line, words):
    Path("study/recscope.toml").write_text(line)
    ran = recscope("evaluate", "study")
    assert ran.status == 2 and "recscope.toml" in ran.err and words in ran.err


def test_compare_gives_scipys_figures_against_the_first_system(recscope):
    found = recscope("compare", "study", "-m", "mrr", "-m", "gini", "--format", "json").json
    expected = stats.ttest_rel(POOR, GOOD)
    low, high = expected.confidence_interval()
    numbers = {"difference": -2 / 3, "low": low, "high": high, "p": expected.pvalue, "p_adjusted": expected.pvalue}
    names = {"metric": "mrr", "system": "poor", "baseline": "good", "wins": 0, "ties": 0, "losses": 3, "users": 3}
    assert found["comparisons"][0] == pytest.approx(names | numbers)
    assert found["comparisons"][1]["low"] is found["comparisons"][1]["p"] is None
    assert found["settings"].items() >= {"baseline": "good", "test": "t", "correction": "holm", "alpha": 0.05}.items()


@pytest.mark.parametrize(
    ("arguments", "status", "lines"),
    [
        ("--require mrr>=0.8 --system good", 0, ["PASS  good: MRR@2 at least 0.8. It is 0.833333"]),
        ("--require ndcg(gain=exp)@1>0.5", 1, ["PASS  good", "FAIL  poor"]),
        ("--require rmse<1 --system good", 1, ["FAIL  good: RMSE below 1. It has no value: needs predictions"]),
        # The difference is -0.667, with an interval of ±0.717 at 95% and ±0.487 at 90%.
        ("--no-worse mrr --baseline good", 1, ["UNSURE  poor: MRR@2 no worse than good"]),
        ("--no-worse mrr --baseline good --margin 1.39", 0, ["PASS  poor"]),
        ("--no-worse mrr --baseline good --margin 1.38", 1, ["UNSURE  poor"]),
        ("--no-worse mrr --baseline good --alpha 0.1", 1, ["FAIL  poor"]),
        ("--no-worse mrr --baseline good --alpha 0.1 --margin 0.17", 1, ["FAIL  poor"]),
        ("--no-worse mrr --baseline good --alpha 0.1 --margin 0.19", 1, ["UNSURE  poor"]),
        ("--no-worse mrr --baseline poor --alpha 0.1", 0, ["PASS  good"]),
        ("--no-worse e_measure --baseline good --alpha 0.3", 1, ["FAIL  poor"]),
        ("--no-worse rmse --baseline good", 1, ["FAIL  poor: RMSE no worse than good. It has no value"]),
    ],
)
def test_check_prints_a_line_per_condition(recscope, arguments, status, lines):
    ran = recscope("check", "study", *arguments.split())
    assert ran.status == status
    assert all(line.startswith(start) for line, start in zip(ran.out.splitlines()[:-2], lines, strict=True))


def test_a_saved_evaluation_is_compared_and_reported_without_the_runs(recscope):
    assert recscope("evaluate", "study", "-m", "mrr", "--save", "saved").status == 0
    shutil.rmtree("study")
    assert recscope("compare", "saved", "--format=json").json["comparisons"][0]["difference"] == pytest.approx(-2 / 3)
    assert recscope("report", "saved", "-o", "r.html").status == 0 and "0.833" in Path("r.html").read_text()
    assert "cannot change --threshold" in recscope("compare", "saved", "--threshold", 4).err


def test_baselines_make_a_study_with_no_leak(recscope):
    assert recscope("baselines", DEMO / "history.parquet", "-o", "made").status == 0
    found = recscope("evaluate", "made", "-m", "ndcg", "--format=json").json
    assert [finding["code"] for finding in found["findings"] if finding["level"] != "info"] == ["no-threshold"]
    assert found["scores"]["popularity"]["ndcg"] > 2 * found["scores"]["random"]["ndcg"]


def test_interleave_builds_judges_and_plans(recscope):
    assert recscope("interleave", "build", "study", "-o", "lists.csv").status == 0
    lists = pd.read_csv("lists.csv", dtype=str)
    assert list(lists) == ["user", "item", "rank", "team"] and set(lists["user"]) == {"007", "008", "009"}
    lists.assign(impression=1, clicked=lists["team"] == "good").to_csv("log.csv", index=False)
    row = recscope("interleave", "judge", "log.csv", "--baseline", "poor", "--format=json").json["comparisons"][0]
    expected = {"system": "good", "baseline": "poor", "wins": 3, "ties": 0, "losses": 0, "preference": 0.5, "p": 0.25}
    assert row.items() >= expected.items() and {"low", "high"} <= set(row)
    assert "Simulated" in recscope("interleave", "plan", "study").out


def test_a_plugin_adds_a_metric(recscope, own_metrics):
    Path("mine.py").write_text(
        "import metrics\n"
        "@metrics.register('hits', over='relevant')\n"
        "def hits(slots): return slots.groupby('user')['hit'].sum()"
    )
    scores = recscope("evaluate", "study", "--plugin", "mine.py", "-m", "hits@1", "--format=json").json["scores"]
    assert scores == {"good": {"hits@1": pytest.approx(2 / 3)}, "poor": {"hits@1": 0}}
    assert "hits" in [entry["name"] for entry in recscope("metrics", "--format=json").json["metrics"]]


def test_a_fault_of_its_own_is_no_failed_check(recscope, monkeypatch):
    monkeypatch.setattr("recscope.cli.inputs.run_job", lambda *_: 1 / 0)
    ran = recscope("check", "study", "--require", "mrr>0")
    assert ran.status == 3 and "ZeroDivisionError" in ran.err and "Traceback" not in ran.err


def test_the_server_is_private_unless_told_otherwise(recscope):
    options = server_options("127.0.0.1", 8501, [])
    assert options["server.address"] == "127.0.0.1" and "*" not in options["server.allowedHosts"]
    assert options["browser.gatherUsageStats"] is False and options["server.maxUploadSize"] >= 1024
    assert "*" not in server_options("0.0.0.0", 8501, ["recscope.example"])["server.allowedHosts"]


def test_a_port_in_use_is_refused(recscope):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = recscope("study", "--no-browser", "--port", taken.getsockname()[1])
    assert ran.status == 2 and "another --port" in ran.err
