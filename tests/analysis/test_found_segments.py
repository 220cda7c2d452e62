"""The search finds a planted fault, and stays silent on noise."""

import numpy as np
import pandas as pd
import pytest

import recscope
from metrics.analysis.conditions import narrowed
from metrics.analysis.found_segments import find_segments
from metrics.errors import Unavailable
from tests.analysis.helpers import evaluation, hitting, liking_a, view_of
from tests.support import SHARED_DATA


def world(seed, users=8000, usual=0.4, fault=None, **inputs):
    """Two systems that hit for the `usual` share of users; `new` for the `fault` share of those over 52 on tv."""
    rng = np.random.default_rng(seed)
    facts = pd.DataFrame(
        {"user": range(users), "age": rng.integers(18, 71, users), "spend": rng.lognormal(0, 2, users)}
    )
    facts["platform"], facts["country"] = (
        rng.choice(["web", "ios", "android", "tv"], users),
        rng.choice(list("abcdefghijkl"), users),
    )
    planted = ((facts["platform"] == "tv") & (facts["age"] > 52)).to_numpy()
    chances = {"new": np.where(planted, usual if fault is None else fault, usual), "old": usual}
    runs = {name: hitting(rng.random(users) < chance) for name, chance in chances.items()}
    return view_of(evaluation(runs, truth=liking_a(users), users=facts, **inputs), "hit_rate", "old"), planted


def overlap(view, found, planted):
    flags = narrowed(view.evaluation, found.conditions).metadata.audience
    return (flags & planted).sum() / (flags | planted).sum()


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_fault_is_found_once_for_each_kind(seed):
    view, planted = world(seed, fault=0.1)
    found = find_segments(view, "new")
    assert [one.kind for one in found] == ["weak", "loses"]
    assert all("platform: tv" in one.conditions and overlap(view, one, planted) > 0.7 for one in found)
    assert found[0].held_out.difference == pytest.approx(-0.3, abs=0.08)
    assert found[0].held_out.users == pytest.approx(found[0].users / 2, rel=0.15)


def test_a_planted_gain_is_a_win():
    view, planted = world(0, fault=0.8)
    (won,) = [one for one in find_segments(view, "new") if one.kind == "wins"]
    assert overlap(view, won, planted) > 0.7 and str(won).startswith("new beats old for the ")


@pytest.mark.parametrize(("users", "usual"), [(8000, 0.4), (1000, 0.03)])
def test_noise_gives_nothing_in_95_of_100_worlds(users, usual):
    assert sum(bool(find_segments(world(seed, users, usual)[0], "new")) for seed in range(40)) <= 2


def test_a_system_that_loses_everywhere_alike_loses_in_no_segment():
    view, _ = world(0)
    runs = {
        "new": hitting(np.random.default_rng(1).random(8000) < 0.1),
        "old": hitting(np.random.default_rng(2).random(8000) < 0.5),
    }
    facts = pd.DataFrame(
        {"user": range(8000), **{name: own.to_pandas() for name, own in view.evaluation.metadata.user_columns.items()}}
    )
    assert find_segments(view_of(evaluation(runs, truth=liking_a(8000), users=facts), "hit_rate", "old"), "new") == []


def test_users_with_no_list_are_found_however_low_the_scores_are():
    rng = np.random.default_rng(0)
    history = pd.DataFrame({"user": range(40, 1000), "item": "h"})
    runs = {"popular": hitting(rng.random(1000) < 0.12), "model": hitting(rng.random(1000) < 0.05)[40:]}
    found = find_segments(view_of(evaluation(runs, truth=liking_a(1000), history=history), "hit_rate"))
    assert str(found[0]) == "model gives nothing to the 40 new users with no history"


def test_a_fact_made_from_the_truth_is_not_searched():
    truth = pd.concat([liking_a(400), liking_a(200).assign(item="b")])
    with pytest.raises(Unavailable, match="history or a users table"):
        find_segments(view_of(evaluation({"s": hitting([True] * 400)}, truth=truth), "recall"))


def test_a_serious_finding_leaves_only_the_weak_spots():
    view, _ = world(0, fault=0.1, history=liking_a(8000))
    assert view.withholding and [one.kind for one in find_segments(view, "new")] == ["weak"]


@pytest.mark.skipif(not (SHARED_DATA / "yoochoose").is_dir(), reason="the YOOCHOOSE sessions are not here")
@pytest.mark.filterwarnings("ignore::recscope.DataWarning")
def test_repeats_are_found_among_real_next_clicks():
    result = recscope.evaluate(SHARED_DATA / "yoochoose", next_item=True, missing="skip", k=20)
    sentence = result.segments().found["sentence"][0]
    assert "whose next item is new" in sentence and "other 35%, where it is a repeat" in sentence
    assert "a hit for 44% against 93%" in sentence
