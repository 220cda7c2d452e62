"""A/B logs as teams export them. Every expected value is worked out by hand."""

import pandas as pd
import pytest

import recscope
from metrics import InputError
from metrics.inputs.kind_detection import guess_kind
from metrics.inputs.table import Upload
from tests.support import evaluate, pairs, table

pytestmark = pytest.mark.filterwarnings("ignore::recscope.DataWarning")
METRICS = ["ctr", "clicks_per_user", "conversion_rate", "revenue_per_user"]


def scored(columns, rows, **more):
    """Arm A's click rate, clicks per user, conversion and revenue, and the codes of the findings."""
    result = recscope.evaluate(events=table(columns, rows), metrics=METRICS, **more)
    values = [None if pd.isna(value) else value for value in result.scores.loc["A", METRICS]]
    return values, {finding.code for finding in result.findings}


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        ("user_id group converted", "1 A 1, 2 A 0, 3 A 0, 4 A 0", [None, None, 1 / 4, None]),
        ("userid test_group Converted", "1 A yes, 2 A no", [None, None, 1 / 2, None]),
        ("USER_ID VARIANT_NAME REVENUE", "1 A 0, 2 A 7", [None, None, 1 / 2, 7 / 2]),
        ("user variant clicked", "1 A 1, 2 A 0", [1 / 2, 1 / 2, None, None]),
        ("user variant clicked purchased", "1 A 1 0, 2 A 0 0", [1 / 2, 1 / 2, 0, None]),
        ("user variant clicked price revenue_usd", "1 A 1 9 6, 2 A 0 9 0", [1 / 2, 1 / 2, 1 / 2, 3]),
        ("user variant clicked orderValue", "1 A 1 10, 2 A 0 -4", [1 / 2, 1 / 2, 1 / 2, 3]),
        ("user group views clicks", "1 A 10 3, 2 A 30 1", [4 / 40, 2, None, None]),
        ("user group num_impressions n_clicks n_orders gmv", "1 A 8 2 2 30, 2 A 0 0 0 0", [2 / 8, 1, 1 / 2, 15]),
        ("user group clicks", "1 A 5, 2 A 0", [None, 5 / 2, None, None]),
        ("user date arm impressions clicks", "1 2024-03-01 A 4 1, 1 2024-03-02 A 6 2", [3 / 10, 3, None, None]),
        ("user arm event count", "1 A impression 40, 1 A click 4, 2 A click 0", [4 / 40, 2, None, None]),
        ("user arm event impressions", "1 A impression 10, 1 A click _", [1 / 10, 1, None, None]),
        ("user arm event value", "1 A purchase 10, 2 A refund 4, 3 A purchase -3", [None, None, 1 / 3, 1]),
        ("user item arm event value", "1 a A impression _, 1 _ _ order 8, 2 a B view _", [None, None, 1, 8]),
        ("user arm event value", "1 A view _, 1 B view _, 1 _ purchase 8", [None, None, 0, 0]),
    ],
)
def test_layouts(columns, rows, expected):
    assert scored(columns, rows)[0] == pytest.approx(expected)


def test_only_an_id_makes_a_repeat_count_once():
    rows = "e1 1 A purchase 5, e1 1 A purchase 5, e2 1 A purchase 5, _ 1 A purchase 1, _ 1 A purchase 1"
    for columns, revenue in (("event_id user arm event value", 12), ("note user arm event value", 17)):
        values, codes = scored(columns, rows)
        assert values[-1] == revenue and "duplicate-rows" in codes


def test_events_before_the_first_impression_are_left_out():
    rows = "1 A 3 purchase 50, 1 A 5 impression _, 1 A 5 purchase 2, 2 A 1 purchase 4"
    values, codes = scored("user arm time event value", rows)
    assert values[-1] == (2 + 4) / 2 and "early-events" in codes


def test_unused_numbers_are_named():
    log = table("user item group clicked retention_7 store_id", "1 a A 1 1 5, 2 a A 0 0 6")
    (found,) = [one for one in evaluate("ctr", events=log).findings if one.code == "unused-columns"]
    assert "retention_7" in found.message and "store_id" not in found.message


@pytest.mark.parametrize(
    ("columns", "rows", "words"),
    [
        ("user arm experiment_name clicked", "1 A x 1, 2 A y 0", "experiment_name"),
        ("user arm clicked count", "1 A 1 10, 2 A 0 10", "impressions.*count"),
        ("user arm revenue is_refund", "1 A 5 0, 2 A 5 1", "is_refund"),
        ("user arm clicked net_revenue gross_revenue", "1 A 1 4 5", "net_revenue.*gross_revenue"),
        ("user arm impressions clicks", "1 A 5 1, 2 A -5 0", "row 2.*impressions.*no count"),
        ("user arm retention", "1 A 1", "no event or clicked or purchased column"),
    ],
)
def test_what_has_two_readings_is_refused(columns, rows, words):
    with pytest.raises(InputError, match=words):
        scored(columns, rows)


def test_an_arm_that_shows_less_has_a_higher_rate_and_fewer_clicks():
    users = pd.RangeIndex(400)
    log = pd.DataFrame({"user": users, "group": ["control", "treatment"] * 200})
    log["impressions"], log["clicks"] = [20, 5] * 200, [3, 1, 5, 3] * 100
    assert str(recscope.evaluate(events=log).verdict).startswith(
        "A higher click rate, fewer clicks per user: treatment against control"
    )


def test_arms_need_not_be_runs():
    log = table("user group clicked", "u control 0, v treatment 1")
    runs = {"als": pairs(u="a", v="a"), "knn": pairs(u="a", v="b")}
    result = recscope.evaluate(runs, truth=pairs(u="a", v="b"), events=log, metrics=["recall", "ctr"])
    assert result.scores["ctr"].dropna().to_dict() == {"control": 0, "treatment": 1}
    assert result.verdict.baseline == "als"


@pytest.mark.parametrize("header", ["user_id,timestamp,group,converted", "USER_ID,VARIANT_NAME,revenue_usd"])
def test_an_upload_is_known_for_a_log(header):
    row = ",".join(["1"] * len(header.split(",")))
    assert guess_kind(Upload("ab_test.csv", f"{header}\n{row}\n".encode())) == "events"
