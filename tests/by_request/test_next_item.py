"""A log of events as the truth, and runs with a list for each step."""

import pytest

import metrics
import recscope
from metrics.analysis import misses
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import InputError
from tests.by_request.studies import text
from tests.support import SHARED_DATA, evaluate, score, table

# In order of time, session 1 is a, b, a and session 2 is c, d. Session 3 has no next item.
LOG = table("session_id item time", "1 a 3, 1 a 1, 1 b 2, 2 c 1, 2 d 1, 3 e 1")
RUN = text("session_id,step,item,rank 1,0,b,1 1,0,x,2 1,1,x,1 1,1,a,2 2,0,x,1 2,0,c,2")


@pytest.mark.parametrize(
    "run",
    [
        RUN,
        text("session_id,step,item,score 1,2,a,.1 1,2,x,.2 1,1,b,.9 1,1,x,.5 2,1,x,.2 2,1,c,.1 2,2,d,.1"),
        text("SessionId;Position;Recommendations;Scores 1;0;b,x;0.9,0.1 1;1;x,a;0.3,0.2 2;0;x,c;0.5,0.4"),
        text("session,position,item,rank 1,0,b,1 1,0,x,2 1,1,x,1 1,1,a,2 2,0,x,1 2,0,c,2"),
        text("session,pos,rec_1,rec_2 1,1,b,x 1,2,x,a 2,1,x,c"),
        text("session,prefix_length,item 1,1,b|x 1,2,x|a 2,1,x|c"),
        recscope.from_arrays([["b", "x"], ["x", "a"], ["x", "c"]], users=[1, 1, 2], steps=[0, 1, 0]),
    ],
)
def test_each_event_but_the_first_is_a_request(run):
    result = evaluate("mrr", run={"s": run}, truth=LOG, next_item=True)
    assert result.per_user("mrr")["s"].to_dict() == {("1", 1): 1, ("1", 2): 0.5, ("2", 1): 0}
    with pytest.raises(InputError, match=r"several lists for a user.*next_item="):
        evaluate("mrr", run={"s": run}, truth=LOG)


def test_the_facts_of_a_request():
    inputs = {"run": {"s": RUN}, "truth": LOG.assign(device=list("xxyyxx"), rating=0), "next_item": True}
    assert score("mrr", **inputs, segment="Repeat: yes") == 0.5
    assert score("mrr", **inputs, segment="Step: 1") == 0.5
    assert score("mrr", **inputs, segment="device: y") == 1
    known = evaluate("mrr", **inputs, history=table("session_id item", "1 b, 1 b, 1 x"), segment="Repeat: yes")
    assert known.scores.iloc[0, 0] == 0.75
    assert not {"truth-in-history", "already-seen", "duplicate-rows"} & {finding.code for finding in known.findings}


def test_sessions_within_users_are_sequences():
    log = table("user session item", "u 1 a, u 1 b, u 2 c, u 2 a, v 1 a, v 1 c")
    run = table("user session step item", "u 1 1 b, u 2 1 a, v 1 1 b")
    assert score("mrr", run=run, truth=log, next_item=True, average="users") == 0.5
    with pytest.raises(InputError, match=r"not the column 'session'.*truth.request="):
        score("mrr", run=run.drop(columns="session"), truth=log, next_item=True)
    whole = table("user step item", "u 1 b, u 2 c, u 3 x, v 1 x")
    assert score("mrr", run=whole, truth=log, next_item=True, column="truth.request=") == 0.5


@pytest.mark.parametrize(
    ("run", "truth", "words"),
    [
        (text("session,item 1,a"), LOG, "none does.*step=HEADER"),
        (RUN, None, "needs the log of events"),
        (RUN, LOG[2:4], "no sequence has a second event"),
        (text("session,step,item 1,first,a 1,second,b"), LOG, "not all whole numbers"),
    ],
)
def test_refusals(run, truth, words):
    with pytest.raises(InputError, match=words):
        evaluate("mrr", run={"s": run}, truth=truth, next_item=True)


def test_steps_that_begin_late_are_serious():
    result = evaluate("mrr", run=table("session step item", "1 7 b, 1 8 a, 2 7 d"), truth=LOG, next_item=True)
    assert (result.findings[0].code, result.findings[0].level) == ("assumed-steps", "serious")


def test_a_folder_may_say_so(tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "s.csv").write_bytes(RUN.data)
    LOG.to_csv(tmp_path / "truth.csv", index=False)
    (tmp_path / "recscope.toml").write_text("next-item = true\n")
    assert metrics.evaluate(folder=tmp_path, metrics="mrr").scores.iloc[0, 0] == 0.5


@pytest.mark.skipif(not (SHARED_DATA / "yoochoose").exists(), reason="needs the YOOCHOOSE sample")
def test_real_sessions():
    result = recscope.evaluate(SHARED_DATA / "yoochoose", next_item=True, missing="skip", metrics="hit_rate@20")
    assert result.scores.iloc[:, 0].to_dict() == pytest.approx({"gru4rec": 221 / 387, "vsknn": 236 / 387})
    assert "387 requests from 99 sessions" in str(result)
    assert "repeat" in str(result.segments()).lower()


def test_two_whole_numbers_in_a_cell_are_no_decimal():
    run = text("SessionId;Position;Recommendations 1;0;2,9 1;1;9,3")
    assert score("mrr", run={"s": run}, truth=table("session item", "1 1, 1 2, 1 3"), next_item=True) == 0.75


def test_misses_leave_out_the_requests_that_the_scores_leave_out():
    for missing, lacking in (("zero", 2), ("skip", 0)):
        job = make_job(run={"s": text("session,step,item 1,1,b")}, truth=LOG, next_item=True, missing=missing)
        assert misses.by_system(start(job), ["s"], 10).loc["s", ["found", "no-list"]].tolist() == [1, lacking]
