"""Each recipe's lists: by hand, against ranx, and against a naive greedy search."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.derived.helpers import lists_of
from tests.support import DAY, START, pairs, rated, table

RANX = json.loads(Path(__file__).with_name("ranx.json").read_text())  # written by record_ranx.py
RUNS = {"a": pairs(u="x y", v="y"), "b": pairs(u="z y w", v="x", w="z")}
INPUTS = {
    "truth": pairs(u="x", v="x", w="x"),
    "history": pairs(u="p q", v="y"),
    "users": table("user plan", "u free, v paid, w paid"),
    "items": table("item blocked", "x 1, y 0, z 0, w 0"),
}


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("fallback(a,b)", {"u": "x y z w", "v": "y x", "w": "z"}),
        ("route(a,b,history_below=2)", {"u": "x y", "v": "x", "w": "z"}),
        ("route(b,a,history_below=1)", {"u": "z y w", "v": "x"}),
        ("route(a,b,segment='plan: free')", {"u": "z y w", "v": "y"}),
        ("fuse(a,b)", {"u": "y x z w", "v": "y x", "w": "z"}),
        ("fuse(a,b,weights=1:2)", {"u": "y z w x", "v": "x y", "w": "z"}),
        ("without(a,seen=true)", {"u": "x y"}),
        ("without(a,blocked=true)", {"u": "y", "v": "y"}),
        ("without(fallback(a,b))", {"u": "y z w", "w": "z"}),
    ],
)
def test_by_hand(recipe, expected):
    assert lists_of(recipe, RUNS, **INPUTS) == expected


@pytest.mark.parametrize("options", RANX["fused"])
def test_fusion_equals_that_of_ranx_apart_from_ties(options):
    runs = {
        name: pd.DataFrame([(u, *row) for u in run for row in run[u].items()], columns=["user", "item", "score"])
        for name, run in RANX["runs"].items()
    }
    ours, theirs = lists_of(f"fuse(a,b,c,{options})", runs), RANX["fused"][options]
    assert ours.keys() == theirs.keys()
    for user, scores in theirs.items():
        assert sorted(ours[user].split()) == sorted(scores)
        assert [scores[item] for item in ours[user].split()] == pytest.approx(sorted(scores.values(), reverse=True))


def test_recent_popularity_counts_users_in_the_window_and_breaks_ties_by_popularity_then_id():
    history = table("user item time", "p old 0, q old 0, r old 0, p hot 9, q hot 10, r b 8, r b 9, r b 10, s a 8")
    inputs = {"history": history.assign(time=START + DAY * history["time"]), "truth": pairs(u="a", p="a")}
    runs = {"s": pairs(u="a")}
    assert lists_of("popular(days=2)", runs, **inputs) == {"u": "hot a b old", "p": "a b"}
    assert lists_of("popular(days=1)", runs, **inputs)["u"] == "hot b old a"
    assert lists_of("popular()", runs, **inputs)["u"] == "old hot a b"


@pytest.mark.parametrize(("strength", "expected"), [(0, "x y z"), (0.4, "y x z"), (0.9, "z y x")])
def test_re_ranking_against_popularity(strength, expected):
    # The scaled scores are 1, 0.75 and 0; the shares of the greatest popularity 1, 0.5 and 0.
    runs, history = {"a": rated("score", u="x:9 y:8 z:5")}, pairs(p="x y", q="x")
    assert lists_of(f"rerank(a,strength={strength})", runs, history=history) == {"u": expected}


def greedy(scores, strength, cost):
    scaled = {
        item: (score - min(scores.values())) / (np.ptp([*scores.values()]) or 1) for item, score in scores.items()
    }
    placed = []
    while left := [item for item in sorted(scaled, key=scaled.get, reverse=True) if item not in placed]:
        placed.append(max(left, key=lambda item: (1 - strength) * scaled[item] - strength * cost(placed, item)))
    return placed


@pytest.mark.parametrize("strength", [0.3, 0.8])
@pytest.mark.parametrize("method", ["mmr", "calibrated"])
def test_greedy_re_ranking_equals_a_naive_search(method, strength):
    rng = np.random.default_rng(0)
    vectors, genres = rng.normal(size=(20, 3)), [rng.choice(4, rng.integers(1, 3), replace=False) for _ in range(20)]
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    items = pd.DataFrame(vectors).add_prefix("emb_")
    items = items.assign(item=range(20), categories=["|".join(f"g{g}" for g in own) for own in genres])
    scores = {u: {int(i): rng.normal() for i in rng.choice(20, 1 + u % 8, replace=False)} for u in range(16)}
    past = {user: rng.choice(20, 3, replace=False) for user in scores}

    def mix(own):
        return np.mean([np.bincount(genres[item], minlength=4) / len(genres[item]) for item in own], axis=0)

    def cost(user, placed, item):
        if method == "mmr":
            return max((unit[item] @ unit[other] for other in placed), default=0)
        p = mix(past[user])
        q = 0.99 * mix([*placed, item]) + 0.01 * p
        return np.sum(p[p > 0] * np.log2(p[p > 0] / q[p > 0]))

    run = pd.DataFrame([(u, *row) for u in scores for row in scores[u].items()], columns=["user", "item", "score"])
    inputs = {"items": items, "history": pd.DataFrame(past).melt(var_name="user", value_name="item")}
    whole, top = (
        lists_of(f"rerank(a,method={method},strength={strength}{d})", {"a": run}, **inputs) for d in ("", ",depth=2")
    )
    for user, own in scores.items():
        expected = greedy(own, strength, lambda placed, item, user=user: cost(user, placed, item))
        rest = [item for item in sorted(own, key=own.get, reverse=True) if item not in expected[:2]]
        assert [*map(int, whole[str(user)].split())] == expected
        assert [*map(int, top[str(user)].split())] == expected[:2] + rest


def test_no_recipe_reads_the_truth_even_where_the_rule_for_ties_does():
    runs = {"a": rated("score", u="x:1 y:1"), "b": pairs(u="z")}
    assert lists_of("fallback(a,b)", runs, truth=pairs(u="y"), ties="best") == {"u": "x y z"}
