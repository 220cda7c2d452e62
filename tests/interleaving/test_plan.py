"""Planning through the public function, on studies small enough to work by hand."""

import numpy as np
import pandas as pd
import pytest

from metrics.errors import InputError
from metrics.interleaving import plan, power

TRUTH = pd.DataFrame({"user": "u", "item": ["good", "fair"], "rating": [5, 3]})


@pytest.fixture(autouse=True)
def fewer_drafts(monkeypatch):
    monkeypatch.setattr(power, "SLOTS", 100_000)


def runs_of(old, new):
    return {name: pd.DataFrame({"user": "u", "item": items}) for name, items in (("old", old), ("new", new))}


def test_a_plan_worked_by_hand():
    # Under the cascade the arms click with 0.4 and 0.6: 2·(0.24 + 0.24)·2.8016² / 0.2² = 188.4 users.
    # Interleaved, new wins with (0.6 + 0.6·0.6)/2 = 0.48 and loses with (0.4 + 0.4·0.4)/2 = 0.28:
    # (1.96·√0.76 + 0.8416·√0.72)² / 0.2² = 146.7 users.
    result = plan(runs_of(["fair"], ["good"]), truth=TRUTH, threshold=4, click_relevant=0.6, click_other=0.4)
    row = result.needs.set_index("click_model").loc["cascade"]
    assert (row["ab_users"], row["interleaving_users"]) == (190, 150)
    assert row["ratio"] == 1.3
    assert (row["baseline"], row["interleaving_favours"], row["ab_favours"]) == ("old", "new", "new")
    assert [finding.code for finding in result.findings if finding.level == "info"] == ["simulated"]

    curve = result.curves.query("click_model == 'cascade' and design == 'A/B'")
    assert ((curve["power"] >= 0.8) == (curve["users"] >= 189)).all()
    assert curve["power"].is_monotonic_increasing and curve["power"].iloc[-1] > 0.99


@pytest.mark.parametrize("method", ["team-draft", "balanced"])
def test_the_order_of_the_pair_changes_nothing(method):
    rng = np.random.default_rng(0)

    def lists(length, items):
        drawn = np.concatenate([rng.permutation(items)[:length] for _ in range(40)])
        return pd.DataFrame({"user": np.repeat(range(40), length), "item": drawn})

    inputs = {"run": {"a": lists(6, 10), "b": lists(5, 20)}, "truth": lists(2, 10), "method": method}
    one, other = plan(system=["a", "b"], **inputs), plan(system=["b", "a"], **inputs)
    assert one.needs["interleaving_favours"].tolist() == ["a", "a"]
    assert one.needs.drop(columns=["system", "baseline"]).equals(other.needs.drop(columns=["system", "baseline"]))
    assert one.curves.equals(other.curves)


def test_a_noisy_figure_gets_one_digit():
    # The users go with 1/effect², so an effect that is 1% or 4% unsure leaves them 2% or 8% unsure.
    assert [power.Signal(0.1, 1, 1, noise).digits for noise in (0.001, 0.004)] == [2, 1]


def test_a_cascade_ab_test_cannot_see_a_change_of_order():
    result = plan(runs_of(["bad", "good"], ["good", "bad"]), truth=TRUTH, k=2)
    assert result.needs["interleaving_favours"].tolist() == ["new", "new"]
    assert result.needs["ab_users"].isna().tolist() == [False, True]
    assert "no-difference" in [finding.code for finding in result.findings]


@pytest.mark.parametrize("method", ["team-draft", "balanced"])
def test_identical_systems_get_no_number(method):
    result = plan(runs_of(["good", "bad"], ["good", "bad"]), truth=TRUTH, method=method)
    assert result.needs[["interleaving_users", "ab_users", "ratio"]].isna().all(axis=None)
    assert result.curves["power"].max() == 0.05


def test_designs_that_favour_different_systems_are_flagged():
    # Interleaving sees only the first of old's items, and an A/B test the second too.
    result = plan(runs_of(["bad", "good", "fair"], ["good"]), truth=TRUTH)
    assert "designs-disagree" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"truth": None}, "truth="),
        ({"threshold": 9}, "Lower threshold="),
        ({"power": 80}, "power="),
        ({"click_other": 0.9}, "must be above"),
    ],
)
def test_bad_requests_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        plan(runs_of(["fair"], ["good"]), **{"truth": TRUTH, **options})
