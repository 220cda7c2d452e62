"""Logs with propensities: how they are read, and when they decide nothing."""

import numpy as np
import pandas as pd
import pytest

import recscope
from dashboard.cards import off_policy
from metrics import InputError
from metrics.analysis.gates import Margin, Requirement, check_no_worse, check_requirement
from metrics.inputs import Upload, guess_kind
from tests.analysis.helpers import evaluation, view_of
from tests.analysis.readers import grid
from tests.online.logs import always, slots
from tests.support import SHARED_DATA, evaluate, pairs, rated, score, table

HEADER = "user item position reward propensity"
OPEN_BANDIT = SHARED_DATA / "openbandit"
USERS = 1500


@pytest.mark.skipif(not OPEN_BANDIT.exists(), reason="needs the Open Bandit sample")
def test_open_bandit_pipelines_estimates():
    published = {  # by obp 0.5.7
        "ips": [0.008475708212165735, 0.004524319929417733],
        "ips(clip=10)": [0.0022214463333119065, 0.004516407819353731],
        "snips": [0.007975464838382147, 0.005073857088247245],
        "doubly_robust": [0.007874300719253349, 0.005034278710503376],
    }
    result = recscope.evaluate(OPEN_BANDIT, metrics=list(published))
    assert pytest.approx(np.array(list(published.values())), rel=1e-12) == result.scores.to_numpy().T
    assert result.verdict.headline.startswith(
        "Too little overlap to tell for clicked, which rests on an effective 23 of"
    )


def test_positions_count_from_zero_if_any_is_zero():
    run = pairs(u="a b")
    assert score("ips", run=run, logged=table(HEADER, "u b 1 1 0.5, u x 0 1 0.5")) == 1
    assert score("ips", run=run, logged=table(HEADER, "u b 1 1 0.5, u x 2 1 0.5")) == 0


def test_neither_k_nor_the_audience_limits_the_log():
    assert score("ips", run=pairs(u="a b"), truth=pairs(v="a"), logged=table(HEADER, "u b 2 3 0.5"), k=1) == 6


@pytest.mark.parametrize(
    ("row", "words"),
    [
        *((f"u a 1 1 {value}", "'propensity': .* is no propensity") for value in ("0", "-0.1", "1.01", "_")),
        *((f"u a {value} 1 0.5", "'position': .* is no position") for value in ("-1", "1.5", "_")),
    ],
)
def test_a_bad_row_is_refused_with_its_place(row, words):
    with pytest.raises(InputError, match=f"row 2, column {words}"):
        score("ips", run=pairs(u="a"), logged=table(HEADER, f"u a 1 1 1, {row}"))


def test_blank_rewards_and_missing_predictions_count_as_zero_and_are_reported():
    logged = table(HEADER, "u a 1 _ 0.5, u b 2 1 0.5")
    result = evaluate("doubly_robust", run=pairs(u="a b"), predictions=rated("prediction", u="a:0.5"), logged=logged)
    assert result.scores.iloc[0, 0] == (0.5 - 2 * 0.5 + 2) / 2
    assert {("missing-values", 1), ("missing-predictions", 1)} <= {(one.code, one.count) for one in result.findings}


def test_star_ratings_are_no_model_of_clicks():
    inputs = {"run": pairs(u="a"), "predictions": rated("prediction", u="a:4")}
    assert score("doubly_robust", **inputs, logged=table(HEADER, "u a 1 1 0.5")) is None
    assert score("doubly_robust", **inputs, logged=table(HEADER, "u a 1 5 0.5")) == 4 + 2 * (5 - 4)


@pytest.mark.parametrize("kind", ["run", "truth", "history", "events", "items"])
def test_a_propensity_in_another_table_is_reported_with_the_cure(kind, tmp_path):
    events = table("user item time event system", "u a 1 click s")
    inputs = {"run": pairs(u="a"), "truth": pairs(u="a"), "history": pairs(u="b"), "events": events}
    inputs |= {"items": table("item title", "a A")}
    inputs[kind].assign(pscore=0.5).to_csv(path := tmp_path / "s.csv", index=False)
    (finding,) = [one for one in evaluate("ndcg", **inputs | {kind: path}).findings if "propensities" in one.summary]
    assert (finding.code, finding.source) == ("unused-columns", "s.csv") and "logged=" in finding.action


@pytest.mark.parametrize(
    ("name", "header", "kind"),
    [
        ("export.csv", "user,item_id,position,click,propensity_score", "logged"),
        ("clicks.csv", "user,item,position,reward,pscore", "logged"),
        ("export.csv", "user,item,time,variant,clicked", "events"),
        ("ab_test.csv", "user,item,time,variant,clicked", "events"),
    ],
)
def test_an_upload_is_known_by_its_columns(name, header, kind):
    assert guess_kind(Upload(name, f"{header}\nu,a,1,1,1\n".encode())) == kind


@pytest.fixture(scope="module")
def inputs():
    """`lucky` looks best on a few rows. The log never shows the item of `unseen` to the odd users."""
    logged = slots(np.random.default_rng(0), USERS, (0.5, 0.49, 0.01), (0.1, 0.25, 0.5))
    runs = {"poor": always(0, USERS), "good": always(1, USERS), "lucky": always(2, USERS)}
    users = pd.DataFrame({"user": range(USERS), "size": ["small"] * 60 + ["large"] * (USERS - 60)})
    return {"run": runs | {"unseen": always([1, 9] * (USERS // 2), USERS)}, "logged": logged, "users": users}


def test_a_run_without_overlap_wins_and_loses_nothing(inputs):
    result = recscope.evaluate(**inputs, metrics="ips")
    assert result.scores["ips"].idxmax() == "lucky" and (result.verdict.leader, result.verdict.clear) == ("good", True)
    assert {one.system for one in result.findings if one.code == "little-overlap"} == {"lucky", "unseen"}
    assert result.compare(baseline="poor").set_index("system")["p"].notna().to_dict() == {
        "good": True,
        "lucky": False,
        "unseen": False,
    }
    found = view_of(evaluation(**inputs), "ips", "poor")
    gates = [*check_requirement(found, Requirement.of("ips>0.2"), ["good", "lucky"])]
    gates += check_no_worse(found, "ips", ["good", "lucky"], Margin())
    assert [(gate.passed, "too little overlap" in gate.detail) for gate in gates] == [(True, False), (False, True)] * 2


def test_overlap_is_judged_within_a_segment(inputs):
    result, rows = (
        recscope.evaluate(**inputs, metrics="ips", segment="size: small"),
        inputs["logged"].query("user < 60"),
    )
    assert result.scores.loc["good", "ips"] == pytest.approx((rows["reward"] * (rows["item"] == 1)).mean() / 0.49)
    assert result.verdict.headline.startswith("Too little overlap to tell") and not result.verdict.clear


def test_propensities_that_are_too_small_are_noticed(inputs):
    logged = inputs["logged"].assign(propensity=inputs["logged"]["propensity"] / 2)
    findings = evaluate("ips", run=always(1, USERS), logged=logged).findings
    assert any(one.summary.startswith("the propensities do not fit the log") for one in findings)


def test_the_table_of_trust_is_saved(inputs, tmp_path):
    recscope.evaluate(**inputs, metrics="gini").save(tmp_path / "log.recscope")
    row = grid(off_policy.trust(recscope.load(tmp_path / "log.recscope")._scored.viewed()).body).loc["lucky"]
    matched = (inputs["logged"]["item"] == 2).sum()  # of equal weight, so they are the effective rows too
    assert row.iloc[:3].tolist() == [str(matched), f"{matched / (2 * USERS):.1%}", f"{5 / matched:.0%}"]
    assert row["Evidence"] == "too little overlap to tell"
