"""One log with a label and a score for each system, and MIND's files."""

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import InputError
from metrics.inputs import Upload, guess_kind
from metrics.inputs.layouts.score_columns import system_names
from tests.by_request.studies import text
from tests.support import score

ROWS = "1,u,a,1,.2,.9 1,u,b,0,.8,.1 2,u,a,0,.6,.7 2,u,c,1,.7,.3 2,u,d,0,.1,.1 3,v,a,0,.5,.5 3,v,b,0,.4,.4"
LOG = text(f"request_id,user_id,item_id,clicked,old_score,new_score {ROWS}")
BEHAVIOURS = Upload(
    "behaviors.tsv",
    b"1\tU1\t11/15/2019 8:55:22 AM\tN1 N2\tN5-0 N6-1 N7-0\n2\tU1\t11/15/2019 9:10:00 AM\tN1 N2\tN5-0 N8-1\n"
    b"3\tU2\t11/15/2019 9:30:00 AM\t\tN6-0 N7-1 N1-0\n",
)


@pytest.mark.parametrize(
    "header",
    [
        "request_id,user_id,item_id,clicked,old_score,new_score",
        "ImpressionID,UserID,NewsID,Label,scoreOld,newScore",
        "query_id,customer_id,product_id,is_click,pred_old,pctr.new",
        "session_id,user,item,purchased,old_prob,new_logit",
    ],
)
def test_each_score_column_is_a_system(header):
    result = metrics.evaluate(impressions=text(f"{header} {ROWS}"), k=3)
    assert result.scores.rename(index=str.lower).iloc[:, :2].to_dict() == {
        "mrr@3": {"old": 0.75, "new": 0.75},
        "auc(among=listed)@all": {"old": 0.5, "new": 0.75},
    }


def test_names():
    headers = ["score", "a_score", "a_pred", "BM25 score", "score (v2)", "deep_score_v2", "predator_score"]
    assert system_names(headers) == ["score", "a_score", "a_pred", "BM25", "v2", "deep_v2", "predator"]


def test_a_log_with_no_label_or_no_scores_is_refused():
    with pytest.raises(InputError, match=r"no label column.*rating=HEADER"):
        metrics.evaluate(impressions=text("request,user,item,a_score 1,u,a,.5"))
    with pytest.raises(InputError, match="as in old_score"):
        metrics.evaluate(impressions=text("request,user,item,clicked,bm25 1,u,a,1,.5"))
    named = metrics.evaluate(impressions=text("request,user,item,clicked,bm25 1,u,a,1,.5"), column="score=bm25")
    assert list(named.scores.index) == ["bm25"]


def test_the_order_of_the_rows_breaks_no_tie():
    """With the click first among five and a constant score, MRR is that of chance: (1 + 1/2 + ... + 1/5) / 5."""
    at = np.arange(5000)
    log = pd.DataFrame({"request": at // 5, "user": at // 50, "item": at % 5, "clicked": at % 5 == 0, "score": 1.0})
    result = metrics.evaluate(impressions=log, metrics="mrr")
    assert (value := result.scores.iloc[0, 0]) == pytest.approx(137 / 300, abs=0.03)
    assert not [finding for finding in result.findings if finding.level == "serious"]
    assert score("mrr", impressions=log[::-1]) == value != score("mrr", impressions=log, seed=1)
    assert score("mrr", impressions=log, ties="worst") == pytest.approx(0.2)


def test_in_a_folder_and_in_partitions(tmp_path):
    (tmp_path / "impressions.csv").write_bytes(LOG.data)
    evaluation = start(make_job(tmp_path), executor=SpillExecutor())
    assert evaluation.scores(evaluation.spec("mrr"), ["old"])["old"].value == 0.75
    (tmp_path / "truth.csv").write_text("user,item\nu,a\n")
    assert list(metrics.evaluate({"s": {"u": ["a"]}}, folder=tmp_path).scores.index) == ["s"]


@pytest.mark.parametrize("ranks", ["1 [2,1,3]\n2 [1,2]\n3 [1,3,2]\n", "3 [1, 3, 2]\r\n1 [2, 1, 3]\r\n2 [1, 2]"])
@pytest.mark.parametrize("kind", ["truth", "impressions"])
def test_minds_files(ranks, kind):
    run = {"s": Upload("prediction.txt", ranks.encode())}
    result = metrics.evaluate(run, **{kind: BEHAVIOURS}, history=BEHAVIOURS)
    assert result.scores.iloc[0, :2].tolist() == pytest.approx([(1 + 1 / 2 + 1 / 3) / 3, 1 / 3])
    assert result.per_user("mrr").index.tolist() == [("U1", "1"), ("U1", "2"), ("U2", "3")]


def test_ranks_for_other_candidates_are_refused():
    with pytest.raises(InputError, match=r"p.txt: has 2 ranks for 'U1 / 1', which has 3 candidates"):
        metrics.evaluate({"s": Upload("p.txt", b"1 [2,1]\n2 [1,2]\n")}, truth=BEHAVIOURS)
    with pytest.raises(InputError, match=r"line 1.*no label"):
        metrics.evaluate({"s": {"U1": ["N1"]}}, truth=Upload("b.tsv", b"1\tU1\t11/15/2019 8:55:22 AM\tN1\tN5 N6\n"))


def test_uploads_are_recognised():
    uploads = [LOG, Upload("impressions.csv", LOG.data), BEHAVIOURS, Upload("prediction.txt", b"1 [2,1,3]\n2 [1,2]\n")]
    assert list(map(guess_kind, uploads)) == ["impressions", "impressions", "truth", "run"]


@pytest.mark.parametrize(
    ("log", "scores"),
    [
        (
            "model,request,user,item,clicked,score x,1,u,a,1,.2 x,1,u,b,0,.8 y,1,u,a,1,.9 y,1,u,b,0,.8",
            {"x": 0.5, "y": 1},
        ),
        ("seed,request,user,item,clicked,a_score 0,1,u,a,1,.2 0,1,u,b,0,.8 1,1,u,a,1,.9 1,1,u,b,0,.8", {"a": 0.75}),
        ("fold,request,user,item,clicked,a_score 0,1,u,a,1,.2 0,1,u,b,0,.8 1,2,u,a,1,.3", {"a": 0.75}),
        ("request;user;item;relevance_score;a_score 1;u;a;1;0,2 1;u;b;0;0,8", {"a": 0.5}),
        ('request,user,items,labels,a_score 1,u,"[a,b]","[1,0]","[0.2,0.8]"', {"a": 0.5}),
        ("impression_id,item,label,a_score 1,a,1,.2 1,b,0,.8", {"a": 0.5}),
    ],
)
def test_other_layouts(log, scores):
    result = metrics.evaluate(impressions=text(log))
    assert result.scores["mrr@10"].to_dict() == scores
    assert "auc(among=listed)@all" in result.scores
    assert "duplicate-rows" not in {finding.code for finding in result.findings}


def test_minds_dates_have_the_month_first_and_a_header_may_be_added():
    data = b"id\tuser\ttime\thistory\timpressions\n" + BEHAVIOURS.data.replace(b"11/15", b"11/09")
    assert score("mrr", run={"s": Upload("p", b"2 [1,2]\n")}, truth=Upload("b", data), missing="skip") == 0.5
