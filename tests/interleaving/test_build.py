"""Building lists from runs, through the public function."""

import pandas as pd
import pytest

from metrics.errors import InputError
from metrics.interleaving import build, judge


def run_of(**lists):
    return pd.DataFrame([(user, item) for user, items in lists.items() for item in items], columns=["user", "item"])


def many(items, users=200):
    return run_of(**{f"u{number}": items for number in range(users)})


def codes(result):
    return [finding.code for finding in result.findings]


def test_lists_follow_the_engines_order_and_keep_their_ids():
    scored = pd.DataFrame({"user": "007", "item": ["01", "02", "02", "03"], "score": [1, 3, 0, 2]})
    ranked = pd.DataFrame({"user": "007", "item": ["08", "09"], "rank": [5, 2]})
    result = build({"a": scored, "b": ranked}, k=5)
    lists = result.lists
    assert lists.columns.tolist() == ["user", "item", "rank", "team"]
    assert lists.groupby("team")["item"].agg(list).to_dict() == {
        "a": ["02", "03"],
        "b": ["09", "08"],
        "neither": ["01"],
    }
    assert (set(lists["user"]), lists["rank"].tolist()) == ({"007"}, [1, 2, 3, 4, 5])
    assert "duplicate-rows" in codes(result)


def test_everyone_with_a_list_is_served_whatever_the_truth():
    result = build({"a": run_of(u="pq", v="pq"), "b": run_of(u="rs")}, truth=run_of(u="pr"))
    assert result.lists.query("user == 'v'").to_numpy().tolist() == [["v", "p", 1, "neither"], ["v", "q", 2, "neither"]]
    assert [(f.code, f.system, f.count) for f in result.findings] == [("missing-lists", "b", 1)]


def test_the_seed_decides_the_coins():
    first, again, other = (build({"a": many("pq"), "b": many("rs")}, seed=seed).lists for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_only_balanced_lists_can_be_lopsided():
    runs = {"a": many("pqrs"), "b": many("qrsp")}
    assert codes(build(runs, k=3)) == []
    assert codes(build(runs, k=3, method="balanced")) == ["unequal-teams"]


def test_built_lists_with_clicks_added_are_a_log():
    lists = build({"a": many("pq"), "b": many("rst")}).lists
    row = judge(lists.assign(impression=1, clicked=lists["item"].isin(["p", "t"]))).comparisons.iloc[0]
    assert (row["system"], row["wins"], row["losses"], row["winner"]) == ("b", 0, 200, "a")


@pytest.mark.parametrize(
    ("names", "options", "words"),
    [
        (["als"], {}, "needs two runs"),
        (["als", "knn", "pop"], {}, "system=, from: als, knn, pop"),
        (["als", "knn"], {"system": ["als", "als"]}, "two different"),
        (["als", "knn"], {"system": ["als", "knm"]}, "Did you mean knn"),
        (["als", "knn"], {"method": "zip"}, "team-draft, balanced"),
        (["als", "neither"], {}, "Rename"),
    ],
)
def test_bad_requests_are_refused(names, options, words):
    with pytest.raises(InputError, match=words):
        build({name: run_of(u="pq") for name in names}, **options)
