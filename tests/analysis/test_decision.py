"""The gate passes only what is shown to be no worse."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import recscope
from metrics.analysis.comparing import corrected
from metrics.analysis.gates import Gate, Margin, _judged
from metrics.measures.outcomes import Mean
from metrics.measures.spec import parse_spec
from metrics.stats.significance import TestConfig, measure_differences
from metrics.study.settings import Settings
from recscope.cli.commands import app
from tests import studies
from tests.analysis.helpers import hitting, liking_a

HIT_RATE = parse_spec("hit_rate", Settings())


def simulated(seed, users, new, margin, studies=400):
    """The gates of some studies in which the baseline hits for 40% of the users."""
    rng = np.random.default_rng(seed)
    pairs = [(HIT_RATE, *(Mean(1.0 * (rng.random(users) < p)) for p in (new, 0.4))) for _ in range(studies)]
    for gap in measure_differences(pairs, TestConfig(), 0):
        (one,) = corrected(HIT_RATE, [("new", "old")], [gap], TestConfig())
        yield _judged(Gate("fail", "new", "hit_rate", "", ""), one, Margin.of(margin))


@pytest.mark.parametrize("users", [10, 100, 3000])
@pytest.mark.parametrize(("margin", "new"), [("10%", 0.36), (0.05, 0.35), (None, 0.38)])
def test_a_loss_at_the_margin_passes_at_most_about_alpha_of_the_time(users, margin, new):
    assert np.mean([gate.passed for gate in simulated(users, users, new, margin)]) <= 0.06


def test_an_equal_system_passes_with_as_many_users_as_the_gate_asks_for():
    # The differences have a variance of 0.48, so 80% power at a margin of 0.04 takes 2.8² × 0.48 / 0.04² = 2,352 users.
    few = [gate for gate in simulated(0, 300, 0.4, 0.04) if abs(gate.numbers["difference"]) < 0.001]
    assert few and all(gate.outcome == "unsure" and 2000 <= gate.numbers["users_needed"] <= 2800 for gate in few)
    assert np.mean([gate.passed for gate in simulated(1, 2352, 0.4, 0.04)]) == pytest.approx(0.8, abs=0.06)
    assert np.mean([gate.passed for gate in simulated(2, 10_000, 0.4, 0.04, 100)]) > 0.98


@pytest.fixture
def outage(tmp_path):
    """new gains 300 of the 2,000 users, and loses all 40 on tv. The 3 on watches lose too, but are too few to tell."""
    user = np.arange(2000)
    platform = np.select([user < 40, user < 43], ["tv", "watch"], [f"phone {at % 20}" for at in user])
    runs = {"runs/old": hitting(user < 1000), "runs/new": hitting((user >= 43) & (user < 1300))}
    tables = {**runs, "truth": liking_a(2000), "users": pd.DataFrame({"user": user, "platform": platform})}
    return studies.write(tmp_path, tables, '[check]\nno-worse = "hit_rate"\nmargin = "2%"')


def test_an_outage_on_one_platform_fails_though_the_mean_gains(outage):
    result = recscope.evaluate(outage)
    assert result.check() and repr(result.check()).endswith("Pass: new met every condition.")
    checked = result.check(each_segment="Platform")
    by_segment = {one["segment"]: one["outcome"] for one in checked.to_dict()["conditions"]}
    assert not checked and checked.outcome == "fail" and len(by_segment) == 23
    assert [by_segment[name] for name in (None, "platform: tv", "platform: watch")] == ["pass", "fail", "unsure"]
    assert checked.to_markdown().startswith("### ❌ Fail: new failed 1 of 2 checks\n\n| Result")
    assert "Too small to tell, which does not fail" in checked.to_markdown()

    ran = CliRunner().invoke(app, ["check", str(outage), "--each-segment", "platform", "--format", "json"])
    assert ran.exit_code == 1 and json.loads(ran.stdout)["conditions"] == checked.to_dict()["conditions"]


@pytest.mark.parametrize(("margin", "outcome"), [("25%", "pass"), ("24%", "fail"), (0.25, "pass"), (None, "fail")])
def test_coverage_is_held_to_a_margin_of_its_value(margin, outcome):
    runs = {"old": pd.DataFrame({"user": range(4), "item": list("abcd")})}
    runs["new"] = runs["old"].assign(item=list("abcc"))
    result = recscope.evaluate(runs, items=pd.DataFrame({"item": list("abcd")}), metrics="catalog_coverage")
    assert result.check(no_worse="catalog_coverage", margin=margin).outcome == outcome


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"margin": "lots"}, "margin= cannot be 'lots'"),
        ({"margin": -1}, "margin= cannot be"),
        ({"each_segment": "platfrom"}, "Did you mean platform"),
        ({"baseline": ["old", "new"]}, "one for each"),
        ({"system": "old", "baseline": "old"}, "other than the baseline"),
    ],
)
def test_a_bad_condition_is_refused(outage, given, words):
    with pytest.raises(recscope.InputError, match=words):
        recscope.evaluate(outage).check(**given)
