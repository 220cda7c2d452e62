"""Each request is scored as a user with one list would be, whatever computes it."""

import numpy as np
import pandas as pd
import pytest

import metrics
import recscope
from metrics.analysis.chart_data import default_queries
from metrics.analysis.defaults import everything
from metrics.derived.remedies import halves
from metrics.derived.systems import run_table
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.queries import OverallScore
from metrics.engine.starting import start
from metrics.errors import InputError
from metrics.kernels import ragged
from metrics.study import configured
from metrics.study.requests import as_requests
from tests.by_request.studies import request_tables
from tests.engine.agreement import assert_same_answers
from tests.support import evaluate, score, table

RUN = table("request_id user item rank", "r1 u a 1, r2 u b 1, r3 u c 1, r4 v a 1")
TRUTH = table("request_id user item device", "r1 u a tv, r2 u b web, r3 u a web, r4 v b tv")


def codes(result):
    return {finding.code for finding in result.findings}


def test_a_mean_is_over_requests_or_over_users():
    for average, value, count in (("requests", 2 / 4, 4), ("users", (2 / 3 + 0) / 2, 2)):
        result = evaluate("hit_rate@1", run=RUN, truth=TRUTH, average=average)
        assert (result.scores.iloc[0, 0], result.counts.iloc[0, 0]) == (pytest.approx(value), count)
    assert result.per_user("hit_rate@1")["s"].to_dict() == {
        ("u", "r1"): 1,
        ("u", "r2"): 1,
        ("u", "r3"): 0,
        ("v", "r4"): 0,
    }


def test_what_is_known_of_a_user_holds_for_each_of_their_requests():
    inputs = {"run": RUN, "truth": TRUTH, "users": table("user plan", "u free, v paid")}
    assert (
        score("discovery@1", **inputs, history=table("user item", "u c, v d"), known=table("user item", "v a")) == 0.5
    )
    assert score("hit_rate@1", **inputs, segment="plan: free") == pytest.approx(2 / 3)
    assert score("hit_rate@1", **inputs, segment="device: web") == 0.5
    # Two of the three users have c, however many requests each makes.
    assert score("self_information@1", run=RUN[2:3], truth=TRUTH, history=table("user item", "u c, v c, w d")) == (
        pytest.approx(np.log2(3 / 2))
    )


def test_only_a_column_that_is_constant_within_each_request_is_a_fact():
    truth = table("request_id user item device shelf", "r1 u a tv x, r1 u b tv y, r2 u b web x")
    assert list(start(make_job(run={"s": RUN}, truth=truth)).metadata.user_columns) == ["device"]


def test_a_run_without_requests_is_scored_by_user_alone_and_on_each_request_beside_one_with_them():
    static = table("user item", "u a, v c")
    assert evaluate("hit_rate@1", run=static, truth=TRUTH).counts.iloc[0, 0] == 2
    assert evaluate("mrr", run=RUN[2:], truth=TRUTH[1:], column="request=").counts.iloc[0, 0] == 2
    both = evaluate("hit_rate@1", run={"s": RUN, "static": static}, truth=TRUTH)
    assert (both.scores.iloc[1, 0], both.counts.iloc[1, 0]) == (2 / 4, 4)
    assert "lists-by-user" in codes(both)


def test_a_file_may_give_only_the_request():
    run = RUN.drop(columns="user")
    assert score("hit_rate@1", run=run, truth=TRUTH, average="users") == pytest.approx(1 / 3)
    assert score("hit_rate@1", run=run, truth=TRUTH.drop(columns="user")) == 0.5
    assert score("hit_rate@1", run=RUN, truth=TRUTH.drop(columns="user"), average="users") == pytest.approx(1 / 3)
    for inputs in ((run, TRUTH.replace("r4", "r1")), (RUN.replace("r4", "r1"), TRUTH.drop(columns="user"))):
        with pytest.raises(InputError, match="several users have the same id"):
            score("mrr", run=inputs[0], truth=inputs[1])


def test_requests_under_two_names_are_refused_if_both_files_have_one_of_them():
    run, truth = (
        RUN.rename(columns={"request_id": "session"}),
        TRUTH.assign(session=TRUTH["request_id"], request_id=range(4)),
    )
    with pytest.raises(InputError, match=r"truth\.request=session"):
        score("mrr", run=run, truth=truth)
    assert score("mrr", run=run, truth=truth, column="truth.request=session") == 0.5


@pytest.mark.parametrize("header", ["request_id", "ImpressionID", "session", "query_id", "list_id"])
def test_several_lists_for_a_user_need_a_truth_with_requests(header):
    run, truth = RUN.rename(columns={"request_id": header}), table("user item", "u a, v a")
    with pytest.raises(InputError, match=f"column '{header}'.*next_item=.*snapshot={header}"):
        score("mrr", run=run, truth=truth)
    assert score("mrr", run=run[2:], truth=truth) == 0.5
    assert score("hit_rate@1", run=run, truth=TRUTH) == 0.5


def test_the_pages_of_one_list_are_one_list():
    assert score("mrr", run=RUN[:3].assign(rank=[1, 2, 3]), truth=table("user item", "u c")) == pytest.approx(1 / 3)


def test_requests_that_match_none_of_the_truth_are_serious():
    result = evaluate("mrr", run=RUN.assign(request_id=range(4)), truth=TRUTH, missing="skip")
    assert (result.findings[0].code, result.findings[0].level, result.findings[0].unit) == (
        "no-overlap",
        "serious",
        "request",
    )


def test_predictions_for_each_request():
    predictions = table("request_id user item prediction rating", "1 u a 1 2, 2 u a 5 5")
    assert score("mae", predictions=predictions) == 0.5


def test_every_metric_is_that_of_a_user_for_each_request():
    tables = request_tables()
    tables = {name: tables[name] for name in ("run", "truth", "items")}

    def apart(frame):
        return frame.assign(user=frame["user"] + "/" + frame["session_id"].astype(str)).drop(columns="session_id")

    own = {"run": {name: apart(run) for name, run in tables["run"].items()}, "truth": apart(tables["truth"])}
    ours, theirs = (metrics.evaluate(**inputs, all=True) for inputs in (tables, tables | own))
    assert ours.scores.notna().sum(axis=None) > 60
    pd.testing.assert_frame_equal(ours.scores, theirs.scores)
    pd.testing.assert_frame_equal(ours.counts, theirs.counts)


@pytest.mark.parametrize("average", ["requests", "users"])
def test_blocks_and_partitions_keep_a_users_requests_together(tmp_path, monkeypatch, average):
    tables = request_tables()
    runs = tables["run"] | {"static": tables["history"], "alone": tables["run"]["old"][:9]}
    for name, run in runs.items():
        run.sample(frac=1, random_state=0).to_csv(tmp_path / f"{name}.csv", index=False)
    job = make_job(**tables | {"run": {name: tmp_path / f"{name}.csv" for name in runs}}, average=average, k=3)
    whole = start(job)
    queries = [*map(whole.spec, everything(whole)), OverallScore(whole.spec("ndcg@2")), *default_queries(whole, [])]
    whole.ask(queries, whole.systems)
    monkeypatch.setattr(ragged, "MOST_COPIED", 0)
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 100)
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 400)
    spilled = start(job, executor=SpillExecutor())
    assert len(spilled._executor._partitions) > 2
    assert_same_answers(spilled, whole, queries)
    assert spilled.findings() == whole.findings()
    monkeypatch.setattr(configured, "BLOCK_USERS", 40)
    assert_same_answers(start(job), whole, queries)


def test_folds_and_seeds():
    truth = TRUTH.assign(fold=[0, 1, 1, 0])
    seeds = pd.concat([RUN.assign(seed=0), RUN.assign(seed=1, item="a")]).assign(fold=[0, 1, 1, 0] * 2)
    assert score("hit_rate@1", run=seeds, truth=truth) == 0.5
    web = evaluate("hit_rate@1", run=seeds, truth=truth, segment="device: web")
    assert (web.scores.iloc[0, 0], web.counts.iloc[0, 0]) == (0.5, 2)


def test_a_derived_system_is_written_with_its_requests():
    tables = request_tables()
    result = metrics.evaluate(**tables, metrics="ndcg", derive={"both": "fallback(fuse(old,new),popular())"})
    written = run_table(result._scored.evaluation, "both")
    assert score("ndcg", run={"s": written}, truth=tables["truth"]) == pytest.approx(result.scores.loc["both", "ndcg"])


def test_no_user_is_in_both_halves():
    evaluation = start(make_job(**request_tables()))
    user_of = evaluation.metadata.user_of
    first, second = (set(user_of[half]) for half in halves(evaluation, np.arange(len(user_of))))
    assert (len(first), len(second), first & second) == (16, 15, set())


def test_events_stay_by_user_and_a_log_of_propensities_says_why_it_cannot_serve():
    events = table("user system item event time", "u s a impression 1, u s a click 2, v s a impression 1")
    logged = table("user item position reward propensity", "u a 1 1 0.5")
    result = evaluate(["ctr", "ips"], run=RUN, truth=TRUTH, events=events, logged=logged)
    assert result.scores.iloc[0, 0] == 0.5
    assert "which of a user's requests" in result.unavailable.iloc[0, 1]


def test_arrays_with_requests():
    run = recscope.from_arrays([[0], [1], [2], [0]], users=list("uuuv"), items=list("abc"), requests=RUN["request_id"])
    assert score("hit_rate@1", run=run, truth=TRUTH) == 0.5
    with pytest.raises(InputError, match="requests: names a request twice"):
        recscope.from_arrays([[0], [1]], users=list("uu"), requests=[1, 1])


def test_sentences_count_requests_and_their_users():
    summary = str(recscope.evaluate({"s": RUN, "user model": RUN.assign(item="a")}, truth=TRUTH, k=1))
    assert "4 requests from 2 users" in summary
    assert "4 users" not in summary
    said = "Users who miss, of 9 requests from 2 users, by user, under user knn: see the user's history and “user 7”"
    assert as_requests(said, ["user knn"]) == said.replace("Users who", "Requests that")
