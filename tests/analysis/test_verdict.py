"""The verdict's words, and the scores by group."""

import re

import numpy as np
import pandas as pd
import pytest

from metrics.analysis import segments
from metrics.analysis.verdict import rests_on, verdict
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import Unavailable
from metrics.stats.significance import TestConfig
from tests.analysis.helpers import evaluation, hitting, liking_a, view_of
from tests.support import SHARED_DATA


def plain(statement):
    return re.sub("[\u2068\u2069]", "", str(statement))


def said(runs, metric="hit_rate@1", **inputs):
    users = max(len(run) for run in runs.values())
    found = evaluation(runs, truth=liking_a(users), k=1, **inputs)
    result = verdict(view_of(found, metric, found.systems[-1]))
    return re.sub("[\u2068\u2069]", "", " | ".join(map(str, [result.headline, *result.points.values()]))), result


def first(count, of=100):
    return hitting(np.arange(of) < count)


def test_a_clear_lead_with_its_size_and_its_cost():
    varied = first(40).assign(item=lambda run: np.where(run["item"] == "a", "a", "x" + (run["user"] % 3).astype(str)))
    items = pd.DataFrame({"item": ["a", "x", "x0", "x1", "x2"]})
    text, result = said({"new": first(60), "varied": varied, "old": first(30)}, items=items)
    assert result.clear and text.startswith("new leads on hit rate@1")
    assert "new scores 0.600, 50% more than varied at 0.400, and 100% more than the baseline old at 0.300" in text
    assert "Beside varied, it has less coverage (40% of the catalogue against 80%)" in text


def test_no_clear_difference_names_the_smallest_gap_that_would_show():
    # Two of 100 differences are 1: the standard error is 0.01407, and the t quantiles sum to 2.829.
    text, result = said({"a": first(52), "b": first(50), "c": first(5)})
    assert not result.clear and text.startswith("No clear difference between a and b")
    assert "100 users can show a gap of about 0.0398" in text and "a is clearly ahead of c" in text


def test_identical_systems_one_system_and_untestable_metrics():
    assert said({"a": first(5), "b": first(5)})[0].startswith("No clear difference between a and b")
    assert said({"a": first(5)})[0].startswith("a scores 0.0500 on hit rate@1")
    assert "Not tested" in said({"a": first(50), "b": first(100)}, "catalog_coverage")[0]
    with pytest.raises(Unavailable, match="needs history"):
        said({"a": first(5)}, "self_information")


def test_no_winner_is_named_where_the_ranks_and_the_mean_disagree():
    # a finds all ten items for 20 users, and b one item for the other 80.
    truth = pd.DataFrame([(user, item) for user in range(100) for item in range(10)], columns=["user", "item"])
    runs = {"a": truth[truth["user"] < 20], "b": truth[(truth["user"] >= 20) & (truth["item"] == 0)]}
    found = evaluation(runs, truth=truth, allow="missing-lists")
    result = verdict(view_of(found, "precision", "b", TestConfig("wilcoxon")))
    assert not result.clear and plain(result.headline) == "No winner between a and b on precision@10"
    assert "disagree: a does better than b for 20 users and worse for 80" in plain(result.points["How sure"])


def test_the_verdict_names_the_choice_that_overturns_it():
    # new hits for the same 40 users as old, and for the 20 for whom old has no list.
    runs = {"new": first(60), "old": first(60).iloc[20:]}
    found = evaluation(runs, truth=liking_a(100), k=1)
    text = plain(rests_on(view_of(found, "hit_rate")))
    assert text == "The lead over old is not clear without the 20 users for whom a system has no list."


def test_a_lead_that_comes_from_the_order_of_ties():
    tied = pd.DataFrame([(user, item, 1.0) for user in range(40) for item in "ax"], columns=["user", "item", "score"])
    found = evaluation(
        {"flat": tied, "half": first(20, 40)}, truth=liking_a(40), k=1, ties="file", allow="ties-favour-truth"
    )
    text = plain(rests_on(view_of(found, "hit_rate")))
    assert text.startswith("half leads with equal scores in the worst order.")


@pytest.mark.skipif(not (SHARED_DATA / "movietweetings").is_dir(), reason="the MovieTweetings study is not here")
def test_on_real_data_the_lead_rests_on_the_cold_users():
    found = start(make_job(SHARED_DATA / "movietweetings", threshold=8))
    statement = rests_on(view_of(found, "ndcg"))
    without = statement.overturning["without the 44 users for whom a system has no list"]
    assert statement.standing.clear and without.obstacle.difference.p == pytest.approx(0.235, abs=0.0005)


def test_the_leader_of_equal_systems_is_rarely_called_clear():
    rng = np.random.default_rng(0)
    clear = [said({name: hitting(rng.random(100) < 0.4) for name in "abcd"})[1].clear for _ in range(60)]
    assert sum(clear) <= 3


@pytest.fixture
def grouped():
    """new hits for everyone but the 30 users on the free plan; old hits for every second user."""
    users = pd.DataFrame({"user": range(120), "plan": ["free"] * 30 + ["paid"] * 90, "age": np.arange(120) % 10})
    users["name"] = [f"person {number}" for number in range(120)]
    runs = {"new": hitting(np.arange(120) >= 30), "old": hitting(np.arange(120) % 2)}
    return evaluation(runs, truth=liking_a(120), users=users)


def test_scores_counts_and_the_gap_by_group(grouped):
    spec = grouped.spec("hit_rate")
    table = segments.by_segment(grouped, spec, grouped.systems, "plan", 0.05)
    assert table[["group", "system", "value", "users"]].to_numpy().tolist() == [
        ["free", "new", 0, 30],
        ["free", "old", 0.5, 30],
        ["paid", "new", 1, 90],
        ["paid", "old", 0.5, 90],
    ]
    tests = segments.challengers(grouped, spec, table, "plan", "new", TestConfig())
    assert {group: one.status for group, one in tests.items()} == {"free": "better", "paid": "worse"}


def test_a_column_of_names_makes_no_groups(grouped):
    assert segments.groupings(grouped.metadata) == ["plan", "age", "Items liked"]


def test_numbers_are_cut_into_bins_that_hold_everyone_once(grouped):
    bins = segments.groups(grouped.metadata, "age")
    assert list(bins) == ["0 to 1", "2 to 3", "4 to 5", "6 to 7", "8 to 9"]
    assert (sum(bins.values()) == 1).all()
