"""A/B logs: how they are read, the check on the split, and the verdict."""

import numpy as np
import pandas as pd
import pytest

import recscope
from metrics import InputError
from tests.online.logs import ab_log
from tests.support import evaluate, pairs, score, table

pytestmark = pytest.mark.filterwarnings("ignore::recscope.DataWarning")


def arms(**users):
    names = [name for name, count in users.items() for _ in range(count)]
    return pd.DataFrame({"user": range(len(names)), "item": "a", "variant": names, "clicked": 0})


def codes(events, **more):
    return [finding.code for finding in evaluate("ctr", events=events, **more).findings]


@pytest.mark.parametrize(("arm", "flag"), [("variant", "clicked"), ("arm", "click"), ("Bucket", "is_click")])
def test_a_row_for_each_impression(arm, flag):
    log = table(f"user item time {arm} {flag}", "u a 1 old 1, u b 1 old 0, u c 1 old _, v a 2 new true")
    assert evaluate("ctr", events=log).scores["ctr"].to_dict() == pytest.approx({"new": 1, "old": 1 / 3})


def test_an_event_column_is_not_mixed_with_a_clicked_one():
    log = table("user item time event system label", "u a 1 impression s good, u b 1 impression s 1, u a 2 click s _")
    assert score("ctr", events=log) == 0.5
    assert score("ctr", events=log.assign(label=[1, 1, 0]), column="clicked=label") == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("columns", "named", "revenue", "warned"),
    [
        ("other revenue", None, (4 + 6) / 2, False),
        ("purchased price", None, 6 / 2, False),
        ("other price", None, np.nan, True),
        ("other price", "value=price", (4 + 6) / 2, False),
    ],
)
def test_what_counts_as_paid_in_a_row_for_each_impression(columns, named, revenue, warned):
    log = table(f"user item variant clicked {columns}", "u a s 1 0 4, u b s 1 1 6, v a s 0 0 0")
    result = evaluate("revenue_per_user", events=log, column=named)
    assert result.scores.iloc[0, 0] == pytest.approx(revenue, nan_ok=True)
    assert any(finding.level == "warning" for finding in result.findings) == warned


def test_purchases_without_values():
    log = table("user item time event system value", "u a 1 purchase s _, v a 1 survey s 5")
    assert score("revenue_per_user", events=log) is None and score("conversion_rate", events=log) == 0.5
    result = evaluate("revenue_per_user", events=pd.concat([log, log[:1].assign(value=8)]))
    assert result.scores.iloc[0, 0] == 4 and [(one.code, one.count) for one in result.findings] == [
        ("missing-values", 1)
    ]


def test_the_split_is_off_from_a_p_of_one_in_a_thousand():
    # Chi-square is 4 d² / 1000 for a gap of d from 500, and its critical value 10.83.
    assert codes(arms(old=552, new=448)) == [] and codes(arms(old=553, new=447)) == ["sample-ratio"]


@pytest.mark.parametrize(
    ("split", "found"),
    [
        ("old=9:new=1", []),
        ({"new": 0.1, "old": 0.9}, []),
        ("new=90%, old=10%", ["sample-ratio"]),
        ("90:10", ["assumed-split"]),
        ([1, 9], ["sample-ratio", "assumed-split"]),
        ("70/30", ["sample-ratio", "assumed-split"]),
        ("50:50", ["sample-ratio"]),
    ],
)
def test_an_expected_split(split, found):
    assert codes(arms(old=180, new=20), expected_split=split) == found


@pytest.mark.parametrize(
    ("split", "words"),
    [
        *((text, "a share above 0 for each arm") for text in ("90", "1:0", "1:", "old=1:2", "old=1:old=2", "-1:2", 5)),
        ("1:1:1", "3 shares, but the arms of the events are new, old"),
        ("old=1:nwe=1", "'nwe', which is no arm"),
    ],
)
def test_a_bad_split_is_refused(split, words):
    with pytest.raises(InputError, match=words):
        codes(arms(old=2, new=2), expected_split=split)


def test_users_in_several_arms_are_counted():
    (finding,) = evaluate("ctr", events=arms(old=3, new=3).assign(user=[1, 2, 3, 2, 3, 4])).findings
    assert (finding.code, finding.count) == ("several-arms", 2)


def test_a_log_alone_is_judged_on_revenue_too_and_by_segment(tmp_path):
    log = ab_log(np.random.default_rng(0), old=(1000, 0.05, 0.3, 20), new=(1000, 0.07, 0.2, 5))
    users = pd.DataFrame({"user": range(2000), "plan": ["free", "paid"] * 1000})
    result = recscope.evaluate(events=log, users=users)
    assert (
        result.verdict.headline.startswith("A higher click rate, less revenue per user: new against old")
        and not result.verdict.clear
    )
    result.save(tmp_path / "ab.recscope")
    recscope.load(tmp_path / "ab.recscope").report(tmp_path / "ab.html")
    page = (tmp_path / "ab.html").read_text()
    assert page.index("Users are split as expected: 1,000 in new") < page.rindex(
        "A higher click rate, less revenue per user"
    )
    paid = log[(log["user"] % 2 == 1) & (log["variant"] == "new")]
    assert score("revenue_per_user", events=log, users=users, segment="plan: paid") == pytest.approx(
        paid["revenue"].sum() / 500
    )


def test_prices_must_be_numbers_and_an_item_may_have_none_or_several_providers():
    inputs = {
        "run": pairs(u="a b c"),
        "truth": pairs(u="a b"),
        "items": table("item price maker", "a 3 x|y, b _ x, c 1 _"),
    }
    assert score("hit_value", **inputs) == 3 and score("hit_value(column=maker)", **inputs) is None
    assert score("gini(column=maker)", **inputs) == pytest.approx(1 / (2 * 3))  # x has two slots and y one
