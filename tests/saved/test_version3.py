"""A version 3 file opens whole in every release. It was written once, and must never be made again.

It is a next-item study. Each of these requests is a hit at rank 1 for "new" (+) or a miss (−); "old" always misses.

    user  session  events   new
    u     1        a b a    + +
    u     2        c d      −
    v     1        a b      −
    w     1        b c b    + −
"""

import math
from pathlib import Path

import pytest
from scipy import stats

import recscope
from metrics.analysis.segments import groups
from metrics.saved import open_saved
from tests.by_request.studies import request_tables
from tests.saved.test_version2 import version

FIXTURE = Path(__file__).with_name("version3.recscope")


def test_scores_are_over_requests_and_tests_over_users():
    result = recscope.load(FIXTURE)
    assert version(FIXTURE) == 3
    assert result.per_user("hit_rate@1")["new"].to_dict() == {
        ("u", "1", 1): 1,
        ("u", "1", 2): 1,
        ("u", "2", 1): 0,
        ("v", "1", 1): 0,
        ("w", "1", 1): 1,
        ("w", "1", 2): 0,
    }
    (row,) = result.compare().to_dict("records")
    assert (row["difference"], row["users"], row["requests"]) == (0.5, 3, 6)
    # Without u, v or w the difference would be 1/3, 3/5 or 1/2.
    assert row["p"] == pytest.approx(2 * stats.t.sf(0.5 / math.sqrt(2 / 3 * (1 / 6**2 + 1 / 10**2)), 2))
    assert "6 requests from 3 users" in str(result)


def test_the_facts_of_its_requests():
    repeats = groups(open_saved(FIXTURE).evaluation.metadata, "Repeat")
    assert repeats["yes"].tolist() == [False, True, False, False, False, True]


@pytest.mark.parametrize("average", ["requests", "users"])
def test_a_round_trip(tmp_path, average):
    result = recscope.evaluate(**request_tables(), average=average)
    result.save(tmp_path / "saved")
    again = recscope.load(tmp_path / "saved")
    assert again.compare().equals(result.compare())
    assert again.scores.equals(result.scores)
