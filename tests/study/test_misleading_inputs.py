"""Inputs whose scores look fine and mislead. Each is noticed in memory, in partitions and in a saved evaluation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from metrics.analysis.catalog import blocked_rows
from metrics.analysis.defaults import headline
from metrics.analysis.gates import Margin, Requirement, check_no_worse, check_requirement
from metrics.analysis.score_table import ScoreTable
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import InputError
from metrics.saved import open_saved
from metrics.saved.writing import write_saved
from tests.analysis.helpers import view_of
from tests.support import DAY, START, evaluate, pairs, rated, score, table

LISTED_AUC = "auc(among=listed)@all"


@pytest.fixture(params=["memory", "partitions", "saved"])
def opened(request, tmp_path, monkeypatch):
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 200)
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 100)

    def open_(*texts, **inputs):
        evaluation = start(make_job(**inputs), executor=SpillExecutor() if request.param == "partitions" else None)
        if request.param != "saved":
            return evaluation
        write_saved(ScoreTable(evaluation, texts or headline(evaluation)), tmp_path / "saved.recscope")
        return open_saved(tmp_path / "saved.recscope").evaluation

    return open_


def found(evaluation, code):
    return [finding for finding in evaluation.findings() if finding.code == code]


def value(evaluation, text):
    return evaluation.scores(evaluation.spec(text), ["s"])["s"].value


def candidates(users=30, length=12, catalog=200, complete=30):
    """The first item written is relevant for `complete` users; the others' relevant item is not listed."""
    rng = np.random.default_rng(0)
    items = np.array([rng.permutation(catalog)[: length + 1] for _ in range(users)])
    run = {"user": np.repeat(range(users), length), "item": items[:, :-1].ravel()}
    return {
        "run": {"s": pd.DataFrame(run | {"score": rng.integers(5, size=users * length)})},
        "truth": pd.DataFrame({"user": range(users), "item": [*items[:complete, 0], *items[complete:, -1]]}),
        "items": pd.DataFrame({"item": range(catalog)}),
        "ties": "file",
    }


def test_sampled_candidates_lead_with_the_auc_among_them(opened):
    study = candidates(complete=28)
    evaluation = opened(**study)
    assert [(f.level, f.system, f.count) for f in found(evaluation, "sampled-candidates")] == [("serious", "s", 28)]
    assert headline(evaluation)[1] == LISTED_AUC
    assert evaluation.spec(LISTED_AUC).label == "AUC among listed items (whole list)"
    scores = study["run"]["s"]["score"].to_numpy().reshape(30, 12)[:28]
    assert value(evaluation, LISTED_AUC) == pytest.approx(np.mean([roc_auc_score([1] + [0] * 11, s) for s in scores]))


@pytest.mark.parametrize("change", [{"complete": 24}, {"catalog": 20}, {"users": 5}, {"length": 1, "complete": 29}])
def test_ordinary_lists_are_not_sampled(opened, change):
    evaluation = opened(**candidates(**change))
    assert not found(evaluation, "sampled-candidates") and headline(evaluation)[1] == "auc@all"


def test_a_lucky_segment_is_not_sampled():
    assert not found(start(make_job(**candidates(complete=15))).within(np.arange(30) < 15), "sampled-candidates")


def test_one_sampled_run_among_others_keeps_the_usual_auc():
    study = candidates()
    study["run"]["short"] = study["run"]["s"].groupby("user").tail(3)
    assert "auc@all" in evaluate(None, **study).scores


def test_a_constant_scorer_gets_an_auc_of_a_half():
    study = candidates()
    study["run"]["s"]["score"] = 1
    assert evaluate(None, **study).scores.loc["s", ["ndcg@10", LISTED_AUC]].tolist() == [1, 0.5]


def test_listed_auc_with_tied_hits_and_blank_scores():
    # a and b beat y and z, and tie with x; c loses to x and y, and ties with z.
    run = rated("score", u="a:3 x:3 b:3 y:2 z:_ c:_")
    assert score(LISTED_AUC, run=run, truth=pairs(u="a b c d")) == pytest.approx((2.5 + 2.5 + 0.5) / 9)


SMALL = {"run": {"s": pairs(u="a b", v="a c", w="a z"), "clean": pairs(u="a b", v="c")}, "truth": pairs(u="b", v="c")}


@pytest.mark.parametrize(
    ("inputs", "units"),
    [
        ({"blocked": table("item", "tt1, tt2")}, ["item"]),
        ({"blocked": table("item", "tt1, z")}, []),
        ({"events": table("user item system event", "p tt1 s click").assign(time=START)}, ["item", "user"]),
        ({"events": table("user item system event", "u a other click").assign(time=START)}, []),
        ({"events": table("user item system event", "w z s click, p tt1 other click").assign(time=START)}, []),
    ],
)
def test_a_blocklist_or_log_that_matches_nothing(opened, inputs, units):
    assert [finding.unit for finding in found(opened(**SMALL, **inputs), "no-overlap")] == units


def test_blocked_items_outside_the_audience_fail_a_check(opened):
    evaluation = opened("blocked_count@1", "blocked_count@all", **SMALL, blocked=table("item", "z"), k=2)
    (finding,) = found(evaluation, "blocked-outside-audience")
    assert (finding.level, finding.system, finding.examples) == ("warning", "s", ({"user": "w", "item": "z"},))
    view = view_of(evaluation, "blocked_count", "clean")
    for text, passes in {"blocked_count": False, "blocked_count@all": False, "blocked_count@1": True}.items():
        gates = check_requirement(view, Requirement.of(f"{text}==0"), ["s", "clean"])
        assert [gate.passed for gate in gates] == [passes, True]
    assert not next(check_no_worse(view, "blocked_count", ["s"], Margin())).passed
    assert next(check_requirement(view, Requirement.of("mrr>0"), ["s"])).passed


def test_blocked_slots_cover_every_list():
    inputs = SMALL | {"blocked": table("item", "z, c")}
    rows = blocked_rows(start(make_job(**inputs)), ["s"])
    assert (rows["user"].to_pylist(), rows["rank"].to_pylist()) == (["v", "w"], [2, 2])
    everyone = start(make_job(**inputs, audience="all"))
    assert value(everyone, "blocked_count") == 2 and not found(everyone, "blocked-outside-audience")


@pytest.mark.parametrize(
    ("snapshots", "time", "wanted"),
    [
        ((1, 2), START, [None, None, 1]),
        ((1, 2), 2, [0.5, None, 1]),
        ((START, START + DAY), 2, [None, None, 1]),
        ((START, START + DAY), START + DAY, [0.5, 1, 1]),
    ],
)
def test_numbered_snapshots_are_no_clock(opened, snapshots, time, wanted):
    texts = ["learning_rate", "time_to_hit", "temporal_diversity"]
    run = table("user item snapshot", "u a {}, u b {}".format(*snapshots))
    evaluation = opened(*texts, run={"s": run}, truth=table("user item time", f"u b {time}"))
    assert [value(evaluation, text) for text in texts] == wanted
    numbered = ["s"] if snapshots == (1, 2) else []
    assert [finding.system for finding in found(evaluation, "numbered-snapshots")] == numbered
    assert evaluation.metadata.systems_with("numbered snapshots") == numbered


def refused(opened, **inputs):
    with pytest.raises(InputError) as caught:
        opened(**inputs).findings()
    return str(caught.value)


def serious(evaluation):
    return [finding.code for finding in evaluation.findings() if finding.level == "serious"]


def constant(users=20, **columns):
    """Three items for each user, the first of them relevant."""
    run = pd.DataFrame({"user": np.repeat(range(users), 3), "item": np.tile(range(3), users), **columns})
    return {"run": {"s": run}, "truth": pd.DataFrame({"user": range(users), "item": 0})}


@pytest.mark.parametrize("column", ["score", "rank"])
def test_ties_that_give_away_the_truth_need_a_rule(opened, column):
    study = constant(100, **{column: 1})
    assert "ties=" in refused(opened, **study)
    assert value(opened("mrr@3", **study, ties="worst"), "mrr@3") == pytest.approx(1 / 3)
    assert serious(opened(**study, ties="file")) == serious(opened(**study, preset="recbole")) == ["ties-favour-truth"]
    study["truth"].loc[99, "item"] = 1
    assert not serious(opened(**study))


def test_few_ties_may_favour_the_truth_by_chance(opened):
    assert not serious(opened(**constant(19, score=1)))


def test_ranks_that_were_given_to_equal_scores_in_file_order(opened):
    assert serious(opened(**constant(score=1, rank=[1, 2, 3] * 20))) == ["ties-favour-truth"]


@pytest.mark.parametrize("ranks", [[1, 5, 240], [0, 1, 0]])
def test_the_ranks_of_the_held_out_items_alone_are_refused(opened, ranks):
    truth = table("user item", "u a, v b, w c")
    assert "ranks that leave places empty" in refused(opened, run={"s": truth.assign(rank=ranks)}, truth=truth)


def test_the_ranks_of_the_held_out_items_can_be_scored_as_they_are():
    truth = table("user item", "u a, v b, w c")
    assert score("mrr@10", run=truth.assign(rank=[1, 5, 240]), truth=truth, preset="rectools") == pytest.approx(0.4)
    assert score("mrr@10", run=table("user item rank", "u x 2, u a 5, v b 3, w c 1"), truth=truth) == 2.5 / 3


def test_two_runs_end_to_end_are_refused_and_tied_ranks_are_not(opened):
    assert "start again" in refused(opened, run={"s": table("user item rank", "u a 1, u b 2, u c 1, u a 2")})
    merged = table("user item rank", "u a 1, u b 1, u c 2, u d 2, u e 3, u f 3")
    assert "start again" in refused(opened, run={"s": merged})
    assert "start again" in refused(opened, run={"s": merged.assign(score=[9, 3, 8, 2, 7, 1])})
    assert not serious(opened(run={"s": pd.concat([merged[::2], merged[::2]])}))
    assert not serious(opened(run={"s": table("user item rank", "u a 1, u b 1, u c 2, u d 2")}))


@pytest.mark.parametrize(("late", "codes"), [(1, []), (2, ["lists-after-truth"])])
def test_lists_that_are_mostly_later_than_the_truth(opened, late, codes):
    run = table("user item", "u a, v a, w a").assign(snapshot=[START + DAY] * late + [START - DAY] * (3 - late))
    assert serious(opened(run={"s": run}, truth=table("user item", "u a, v a, w b").assign(time=START))) == codes


def test_titles_are_matched_for_the_run_that_lists_them(opened):
    items = pd.DataFrame({"item": [1, 2, 3, 4, 300], "title": ["The Red Kite", "300", "Twin", "twin", "Été"]})
    named = pd.DataFrame({"user": list("uuuvvv"), "item": ["Twin", "300", "ÉTÉ", "Made Up", " the red kite", "Été"]})
    runs = {"s": named, "ids": pairs(u="300 2", v="1 300")}
    evaluation = opened("mrr@3", run=runs, truth=pairs(u="2 3", v="1"), items=items)
    scores = evaluation.scores(evaluation.spec("mrr@3"), ["s", "ids"])
    assert (scores["s"].value, scores["ids"].value) == (0.5, 0.75)
    assert [(one.system, one.count) for one in found(evaluation, "titles-matched")] == [("s", 4)]


def test_titles_stay_where_the_truth_uses_them_too():
    items = table("item title", "1 Up, 2 Heat")
    assert score("mrr@2", run=pairs(u="Up Heat"), truth=pairs(u="Heat"), items=items) == 0.5


def test_stars_without_a_threshold_name_the_rule(opened):
    study = {"run": {"s": pairs(u="a b")}, "truth": rated("rating", u="a:1 b:3 c:5")}
    (finding,) = found(opened(**study), "no-threshold")
    assert "above 0" in finding.message and 'threshold="4"' in finding.message
    assert not found(opened(**study, threshold=1), "no-threshold")


@pytest.mark.parametrize(("user", "discovery"), [("x", None), ("u", 0.5)])
def test_a_history_that_joins_nothing_gives_no_discovery(opened, user, discovery):
    study = {"run": {"s": pairs(u="a", v="b")}, "truth": pairs(u="a", v="b"), "history": pairs(**{user: "a"})}
    assert value(opened("discovery@1", **study), "discovery@1") == discovery
