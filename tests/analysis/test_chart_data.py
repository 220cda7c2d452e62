"""The data of the charts, worked by hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from metrics.analysis import catalog, conventions, curves, one_user, user_scores
from metrics.analysis.resolving import resolve_view
from metrics.analysis.view_state import ViewState
from metrics.analysis.wording import formatter, percent
from tests.analysis.helpers import evaluation
from tests.support import DAY, START, pairs, rated, table


@pytest.fixture
def study():
    """Popularity is a 3, b 1, c 1, d 0. So a is the head, b and c are mid, and d is the tail."""
    return evaluation(
        {"s": pairs(u="c d b", v="c b d"), "t": pairs(u="a c", v="b a")},
        truth=rated(u="c:5 b:4", v="d:3"),
        history=pairs(u="a", v="a", w="a b c"),
        items=table("item title categories blocked", "a A x no, b B x|y no, c C y no, d D y yes"),
        k=2,
    )


def points(frame, system):
    return frame.loc[frame["system"] == system, ["x", "y"]].to_numpy()


def test_precision_against_recall_and_a_metric_against_k(study):
    # u hits at ranks 1 and 3, v at rank 3.
    assert points(curves.precision_recall(study, ["s"], 3, False), "s")[:, 1] == pytest.approx([2 / 3, 2 / 3, 1 / 2])
    assert points(curves.against_k(study, study.spec("recall"), ["s"]), "s").tolist() == [[1, 0.25], [2, 0.25], [3, 1]]
    rising = evaluation({"s": pairs(u="x a b")}, truth=pairs(u="a b"))
    assert points(curves.precision_recall(rising, ["s"], 3, True), "s")[:, 1] == pytest.approx([1 / 2, 1 / 2, 2 / 3])
    assert points(curves.precision_recall(rising, ["s"], 3, False), "s")[:, 1] == pytest.approx([2 / 3] * 3)


def test_the_lorenz_curve_and_the_tiers(study):
    # s lists a 0, b 1, c 2 and d 1 times.
    curve = catalog.lorenz(study.metadata, catalog.exposure(study, ["s"]))
    assert curve["share"].tolist() == [0, 0, 0.25, 0.5, 1] and curve["gini"][0] == 0.375
    assert catalog.popularity_curve(study.metadata)[1].to_numpy().tolist() == [[1, 0.6], [2, 0.4], [1, 0]]


def test_transitions_and_overlap(study):
    shares, counts = catalog.transition_matrices(study, ["s"], "consecutive")["s"]
    assert counts.tolist() == [0, 2, 0] and shares[1].tolist() == [0, 0.5, 0.5] and np.isnan(shares[0]).all()
    assert catalog.overlap(resolve_view(study, ViewState())).to_numpy().tolist() == [[1, 0.5], [0.5, 1]]


def test_the_mix_of_an_attribute(study):
    listed, references = catalog.attribute_mix(study, ["s"], "categories")
    assert listed.loc["s"].to_dict() == {"y": 1, "x": 0.25}
    assert references.to_numpy().tolist() == [[0.75, 0.5], [0, 1]]
    assert catalog.attribute_mix(study, ["s"], "categories", spread=True)[0].loc["s", "x"] == 0.125


def test_items_and_blocked_rows(study):
    items = catalog.item_table(study, "s").set_index("item")
    assert items["lists"].to_dict() == {"c": 2, "b": 1, "d": 1, "a": 0} and items.loc["c", "hit_rate"] == 0.5
    assert catalog.blocked_rows(study, ["s", "t"]).to_pylist() == [
        {"system": "s", "user": "u", "rank": 2, "item": "d", "title": "D"}
    ]


def test_one_user(study):
    record = one_user.user_record(study, one_user.find_user(study, "v"), ["t"])
    listed = record.lists["t"]
    assert listed[["title", "tier", "hit", "seen"]].to_numpy().tolist() == [
        ["B", "mid", False, False],
        ["A", "head", False, True],
    ]
    assert listed["distance"].tolist() == pytest.approx([1 - 0.5**0.5] * 2)
    assert record.truth["item"].tolist() == ["d"] and record.history["item"].tolist() == ["a"]


def test_the_roc_curve_is_scikit_learns_and_keeps_its_area_when_thinned():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"user": 1, "item": range(3000), "rating": rng.integers(0, 2, 3000)})
    scores = rows["rating"] + rng.normal(0, 1, 3000)
    coarse, fine = scores.round(1), scores.clip(lower=0)
    study = evaluation(
        predictions={"coarse": rows.assign(prediction=coarse), "fine": rows.assign(prediction=fine)}, truth=rows
    )
    found = curves.prediction_roc(study, study.systems)
    expected = roc_curve(rows["rating"], coarse, drop_intermediate=False)
    assert points(found, "coarse") == pytest.approx(np.column_stack(expected[:2]))
    x, y = points(found, "fine").T
    assert len(x) < 310 and np.trapezoid(y, x) == pytest.approx(roc_auc_score(rows["rating"], fine), abs=0.001)


def test_errors_and_the_confusion_matrix():
    study = evaluation(
        predictions={"p": rated("prediction", u="a:4 b:3 c:2 d:4")}, truth=rated(u="a:5 b:5 c:1 d:5"), threshold=4
    )
    assert points(curves.by_true_rating(study, ["p"], "missed"), "p") == pytest.approx(np.array([[1, 1], [5, 4 / 3]]))
    assert points(curves.error_spread(study, ["p"]), "p").tolist() == [[-2, 0.25], [-1, 0.5], [1, 0.25]]
    assert curves.confusion(study, ["p"], 4)["p"].tolist() == [[2, 1], [0, 1]]


def test_snapshots_and_recovery():
    days = START + DAY * np.arange(3)
    study = evaluation(
        {"s": pd.DataFrame({"user": "u", "item": ["a", "a", "c"], "snapshot": days})},
        truth=pd.DataFrame({"user": "u", "item": ["a", "b", "c"], "time": days + 60}),
        users=pd.DataFrame({"user": ["u"], "changed_at": days[1]}),
    )
    assert curves.over_time(study, ["s"], "hit")["y"].tolist() == [1, 0, 1]
    assert curves.over_time(study, ["s"], "novel")["y"].tolist() == [0, 1]
    curve = curves.recovery(study, ["s"])
    assert points(curve, "s").tolist() == [[0, 1], [1, 0], [2, 1]]
    assert curves.lists_to_recover(curve) == {"s": 2}


def test_each_tools_rule_is_named_and_a_change_of_order_is_noticed():
    # By rating, a's hit is worth more; with binary gains, b's earlier one.
    study = evaluation({"a": pairs(u="x p"), "b": pairs(u="q x")}, truth=rated(u="p:5 q:1"), k=3)
    tools = {tool.preset: tool for tool in conventions.under_each_tool(study, "ndcg", ["a", "b"])}
    assert tools["trec_eval"].swaps == [] and tools["rectools"].swaps == [("b", "a")]
    second = 1 / np.log2(3)
    steps = [value for _, value in conventions.rule_by_rule(study, "ndcg", "b", "rectools")]
    # The first two rules, on rows rated 0 and on gaps between ranks, change nothing here.
    assert steps == pytest.approx([*[1 / (5 + second)] * 3, 1 / (1 + second), 1 / (1.5 + second)])


def test_many_users_reach_a_chart_as_few_points_that_count_them_all():
    x, y = np.random.default_rng(0).random((2, 100_000))
    cells, bins = user_scores.grid_points(x, y), user_scores.histogram({"s": x})
    assert len(cells) <= 51**2 and cells["count"].sum() == bins["users"].sum() == 100_000
    assert np.abs(x - y).argmax() in cells["row"].to_numpy()
    assert len(user_scores.cumulative({"s": x})) <= 200


def test_numbers_have_few_digits_and_the_same_decimals():
    values = [0.0767, 0.0035, None]
    assert list(map(formatter([0.0767, 0.05]), values)) == ["0.0767", "0.0035", "–"]
    assert formatter([1200.0, 30.0])(1200.0) == "1,200" and formatter([0.5], signed=True)(-0.25) == "−0.250"
    assert [percent(share) for share in (0.256, 0.031, 0.998, 0)] == ["26%", "3.1%", "99.8%", "0%"]
