"""Faults in the data: each is reported, and the score is still right."""

from math import log2

import pytest

from tests.support import DEMO, START, evaluate, pairs, rated, table

CLEAN = {
    "run": rated("score", u="a:2 x:1", v="x:2 b:1"),
    "truth": rated(u="a:1", v="b:1"),
    "history": pairs(u="h", v="h"),
    "items": table("item title", "a A, b B, c C, x X"),
    "k": 2,
}


def scores(**items):
    return rated("score", **items)


def timed(rows):
    frame = table("user item time", rows)
    return frame.assign(time=frame["time"] + START)


# What differs from the clean study; its findings as code -> (level, count); and scores.
FAULTS = {
    "nothing": ({}, {}, {"mrr": 3 / 4}),
    "repeated truth rows": (
        {"truth": rated(u="a:1 a:3 a:_", v="b:1")},
        {"duplicate-rows": ("warning", 2)},
        {"map": 3 / 4, "cg": 2},
    ),
    "repeated list items": (
        {"run": scores(u="a:1 x:2 a:3", v="x:4 x:3 b:2")},
        {"duplicate-rows": ("warning", 2)},
        {"recall": 1, "mrr": 3 / 4},
    ),
    "repeated history rows": (
        {"history": pairs(u="h", v="h", w="x x x")},
        {"duplicate-rows": ("info", 2)},
        {"average_popularity": 1 / 2},
    ),
    "repeated predictions": (
        {"predictions": rated("prediction", u="a:1 a:3", v="b:1")},
        {"duplicate-rows": ("warning", 1)},
        {"mae": 1},
    ),
    "a repeated item": (
        {"items": table("item year", "a 1, a 2, b 1, x 1")},
        {"duplicate-rows": ("warning", 1)},
        {"attribute_share(column=year,value=1)": 1},
    ),
    "more relevant items than k": ({"truth": pairs(u="a x c", v="x b c")}, {}, {"ndcg": 1}),
    "relevant items that are not listed": ({"truth": pairs(u="a c", v="x c")}, {}, {"ndcg": 1 / (1 + 1 / log2(3))}),
    "negative and close scores": ({"run": scores(u="x:-2 a:-0.1", v="x:0.500000001 b:0.500000002")}, {}, {"mrr": 1}),
    "a user with nothing relevant": ({"truth": rated(u="a:1", v="b:0")}, {"no-relevant": ("info", 1)}, {"mrr": 1}),
    "nothing relevant at all": ({"threshold": 9}, {"no-relevant": ("serious", 2)}, {"mrr": None}),
    "users on one side only": (
        {"run": scores(u="a:2 x:1", w="b:2 c:1")},
        {"missing-lists": ("warning", 1), "unknown-users": ("info", 1)},
        {"ndcg": 1 / 2, "user_coverage": 1 / 2, "aggregate_diversity": 2},
    ),
    "most users have no list": (
        {"truth": pairs(u="a", v="b", w="a", y="a", z="a")},
        {"missing-lists": ("serious", 3)},
        {"hit_rate": 2 / 5},
    ),
    "a short list": ({"run": scores(u="a:1", v="x:2 b:1")}, {"short-lists": ("warning", 1)}, {"precision": 1 / 2}),
    "ties": ({"run": scores(u="a:1 x:1", v="x:2 b:1")}, {"tied-scores": ("warning", 1)}, {"mrr": 3 / 4}),
    "ranks settle equal scores": (
        {"run": table("user item score rank", "u x 1 2, u a 1 1, v b 1 1, v x 1 2")},
        {},
        {"mrr": 1},
    ),
    "ranks against scores": (
        {"run": table("user item score rank", "u a 1 1, u x 2 2, v b 2 1, v x 1 2")},
        {"rank-score-conflict": ("warning", 1)},
        {"mrr": 1},
    ),
    "an item outside the catalogue": (
        {"run": scores(u="a:2 new:1", v="x:2 b:1")},
        {"unknown-items": ("warning", 1)},
        {"catalog_coverage": 3 / 5, "aggregate_diversity": 3},
    ),
    "no catalogue": ({"history": None, "items": None}, {"assumed-catalog": ("warning", 0)}, {"catalog_coverage": 1}),
    "a missing input": ({"history": None}, {}, {"self_information": None, "rmse": None}),
    "a leak": (
        {"history": pairs(u="a", v="h")},
        {"already-seen": ("warning", 1), "truth-in-history": ("serious", 1)},
        {"precision": 1 / 2},
    ),
    "some truth before the history": (
        {"truth": timed("u a 1, v b 9"), "history": timed("u h 5, v h 5")},
        {"truth-before-history": ("warning", 1)},
        {"mrr": 3 / 4},
    ),
    "all truth before the history": (
        {"truth": timed("u a 1, v b 1"), "history": timed("u h 5, v h 5")},
        {"truth-before-history": ("serious", 2)},
        {"mrr": 3 / 4},
    ),
    "a blank score": ({"run": scores(u="a:_ x:1", v="x:2 b:1")}, {"missing-values": ("warning", 1)}, {"mrr": 1 / 2}),
    "a blank prediction": (
        {"predictions": rated("prediction", u="a:3", v="b:_")},
        {"missing-predictions": ("warning", 1)},
        {"rmse": 2, "prediction_coverage": 1 / 2},
    ),
    "no item in common": (
        {"run": scores(u="17:2 18:1", v="17:2 18:1")},
        {"no-overlap": ("serious", 2), "unknown-items": ("warning", 2)},
        {"recall": 0},
    ),
    "no hit, with the right ids": ({"run": scores(u="c:2 x:1", v="c:2 x:1")}, {}, {"recall": 0}),
    "a history of other users": ({"history": pairs(w="h")}, {"no-overlap": ("warning", 1)}, {"confidence": None}),
    "lost leading zeros": (
        {"run": pairs(u="83907 12", v="12 83907"), "truth": pairs(u="0083907", v="12"), "items": None},
        {"ids-matched": ("warning", 1)},
        {"mrr": 1},
    ),
    "007 and 7 in one file": (
        {"run": pairs(u="7 007", v="007 7"), "truth": pairs(u="007", v="7"), "items": None},
        {},
        {"mrr": 1 / 2},
    ),
    "zeros that cannot be restored": (
        {"run": pairs(u="7 a", v="7 a"), "truth": pairs(u="007 a", v="07 a"), "items": None},
        {"ids-ambiguous": ("serious", 1), "unknown-items": ("warning", 1)},
        {"recall": 1 / 2},
    ),
    "NA and null are ids": (
        {"run": pairs(NA="None null"), "truth": pairs(NA="null"), "history": pairs(NA="h", v="None"), "items": None},
        {},
        {"mrr": 1 / 2},
    ),
    "the same run twice": (
        {"run": {"s": CLEAN["run"], "copy": CLEAN["run"][::-1]}},
        {"identical-systems": ("warning", 0)},
        {"mrr": 3 / 4},
    ),
    "events of another system": (
        {"events": timed("u a 1, u a 2").assign(event="impression", system=["s", "old"])},
        {"unknown-systems": ("info", 1), "several-arms": ("warning", 1)},
        {"return_rate": 0},
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_is_reported_and_scored_rightly(fault):
    changes, findings, wanted = FAULTS[fault]
    result = evaluate(list(wanted), **CLEAN | changes)
    assert {finding.code: (finding.level, finding.count) for finding in result.findings} == findings
    got = {text: None if result.unavailable.at["s", text] else result.scores.at["s", text] for text in wanted}
    assert got == pytest.approx(wanted)


@pytest.mark.parametrize("kind", ["run", "truth", "history"])
def test_swapped_columns(kind):
    study = CLEAN | {"history": pairs(u="b", v="a")}
    swapped = study[kind].rename(columns={"user": "item", "item": "user"})
    found = evaluate("mrr", **study | {kind: swapped}).findings
    assert ("swapped-columns", "serious") in [(finding.code, finding.level) for finding in found]


def test_users_and_items_numbered_alike_are_not_taken_for_swapped():
    run, truth = table("user item", "1 2, 2 3, 3 1"), table("user item", "1 2, 2 1, 3 3")
    assert evaluate("mrr", run=run, truth=truth, history=table("user item", "1 3, 2 2, 3 2"), k=1).findings == []


def test_findings_come_gravest_first_with_their_system_and_examples():
    run = {"s": CLEAN["run"], "late": scores(u="a:2 x:1", w="b:2 c:1")}
    found = evaluate("mrr", **CLEAN | {"run": run, "threshold": 9}).findings
    assert [(finding.code, finding.system, [row["user"] for row in finding.examples]) for finding in found] == [
        ("no-relevant", None, ["u", "v"]),
        ("missing-lists", "late", ["v"]),
        ("unknown-users", "late", ["w"]),
    ]


def test_the_demo_raises_no_warning():
    assert [finding.message for finding in evaluate(None, folder=DEMO).findings if finding.level != "info"] == []
