"""Checking the settings, and what each does to a score."""

import pytest

from metrics import InputError
from metrics.study.settings import Settings
from tests.support import evaluate, pairs, rated, score, table


def test_text_and_python_values_mean_the_same():
    typed = Settings.of(k="5", threshold="3.5", ties=" Worst", tiers="0.1, 0.5", gain_map="5:3, 4:1", seed=None)
    assert typed == Settings.of(k=5, threshold=3.5, ties="worst", tiers=(0.1, 0.5), gain_map={4: 1, 5: 3})
    assert typed == Settings(k=5, threshold=3.5, ties="worst", tiers=(0.1, 0.5), gain_map=((4, 1), (5, 3)))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("k", value) for value in (0, 2.5, True, "ten", 10**400)],
        *[("tiers", value) for value in ("0.8,0.2", "0.5", "0,1", 3)],
        *[("gain_map", value) for value in ("4", "4:-1", "4:1,4:2", "a:b", 7)],
        ("threshold", float("nan")),
        ("no_relevant", "drop"),
        ("preset", "trec"),
        ("item_to_item", "maybe"),
        ("seed", -1),
    ],
)
def test_a_bad_value_is_refused_under_its_keyword(name, value):
    with pytest.raises(InputError, match=f"^{name}= cannot be"):
        Settings.of(**{name: value})


def test_a_misspelt_setting_or_primitive_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean threshold"):
        Settings.of(treshold=4)
    with pytest.raises(InputError, match="Did you mean popular"):
        evaluate("mrr", run={"popular": pairs(u="a")}, primitive="poplar")


@pytest.mark.parametrize(("order", "rank"), [(None, 2), ("rank", 2), ("score", 3), ("file", 1)])
def test_order(order, rank):
    run = table("user item rank score", "u a 20 1, u b 10 2, u c 30 3")
    assert score("mrr", run=run, truth=pairs(u="a"), order=order) == 1 / rank


def test_equal_ranks_fall_back_on_the_score():
    assert score("mrr", run=table("user item rank score", "u a 1 1, u b 1 2"), truth=pairs(u="a")) == 1 / 2


@pytest.mark.parametrize(("ties", "rank"), [(None, 2), ("id", 3), ("worst", 4), ("best", 1)])
def test_ties(ties, rank):
    # As text, 9 and 8 come before 10, and 1 after it.
    assert score("mrr", run=rated("score", u="1:0 10:0 8:0 9:0"), truth=pairs(u="10"), ties=ties) == 1 / rank


@pytest.mark.parametrize(("ties", "gain"), [("best", 9), ("worst", 5)])
def test_best_and_worst_ties_follow_the_mapped_gains(ties, gain):
    assert score("cg@1", run=rated("score", u="a:1 b:1"), truth=rated(u="a:4 b:5"), gain_map="4:9", ties=ties) == gain


@pytest.mark.parametrize(
    ("settings", "users"),
    [
        ({}, 2),
        ({"missing": "skip"}, 1),
        ({"no_relevant": "zero"}, 4),
        ({"no_relevant": "zero", "missing": "skip"}, 2),
        ({"no_relevant": "zero", "audience": "all"}, 5),
    ],
)
def test_who_is_averaged(settings, users):
    run, truth = pairs(hit="a", cold="a", stranger="a"), rated(hit="a:1", lost="a:1", cold="a:0", both="a:0")
    result = evaluate(["mrr", "e_measure@1"], run=run, truth=truth, **settings)
    assert result.scores.loc["s"].tolist() == pytest.approx([1 / users, 1 - 1 / users])
    assert result.counts.loc["s"].tolist() == [users, users]


def test_derived_values_are_reported():
    result = evaluate("mrr", run=pairs(u="a"), truth=rated(u="a:5 b:4 c:3 d:_"), history=pairs(u="z"), gain_map="5:2")
    wanted = {
        "g_max": 4,
        "neutral": 4,
        "cut": 0.5,
        "similarity": "history",
        "gain-map": {"5": 2},
        "no-relevant": "skip",
    }
    assert {name: result.settings[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("column", "value", "share"),
    [
        ("GENRES", "drama", 3 / 4),
        ("year", "1999.0", 2 / 4),
        ("title", "Up", 1 / 4),
        ("year", "1066", None),
        ("x", "y", None),
    ],
)
def test_a_column_goes_by_its_header_and_a_value_that_no_item_has_is_null(column, value, share):
    items = table("item title genres year", "a Up Drama 1999, b Heat Crime|Drama 1999, c Jaws Drama _, d Big _ 2004")
    assert score(f"attribute_share(column={column},value={value})", run=pairs(u="a b c d"), items=items) == share
