"""Splits of small tables worked by hand, and the rules that hold for any table."""

import numpy as np
import pyarrow as pa
import pytest

from metrics.baselines.interactions import Interactions
from metrics.baselines.splits import split_interactions
from metrics.errors import InputError


def split(rows, method, share=0.2, seed=0):
    """Rows are (user, item, rating[, time])."""
    columns = dict(zip(("user", "item", "rating", "time"), zip(*rows, strict=True), strict=False))
    data = pa.table({role: np.array(v, float if role in ("rating", "time") else None) for role, v in columns.items()})
    return split_interactions(Interactions.from_table(data), method, share, seed, "ratings.csv")


def rows_of(side):
    return [tuple(row.values()) for row in side.table().to_pylist()]


def test_equal_times_stay_together_at_the_cut_nearest_the_share():
    rows = [("u", item, 1, time) for item, time in zip("abcdefghij", [1, 2, 3, 4, 5, 6, 7, 7, 7, 8], strict=True)]
    assert [row[1] for row in rows_of(split(rows, "time", 0.2).truth)] == ["j"]
    assert [row[1] for row in rows_of(split(rows, "time", 0.3).truth)] == list("ghij")


def test_a_pair_on_both_sides_of_the_cut_stays_in_the_history_without_its_later_rating():
    rows = [("u", "a", 5, 9), ("u", "a", 2, 1), ("u", "a", 3, 2), ("u", "b", 1, 8), ("u", "b", 4, 9)]
    sides = split(rows, "time", 0.5)
    assert rows_of(sides.history) == [("u", "a", 3, 1)]
    assert rows_of(sides.truth) == [("u", "b", 4, 8)]
    assert [(finding.code, finding.count) for finding in sides.findings] == [("duplicate-rows", 3)]


def test_leave_last_out_takes_all_of_the_last_time_but_never_a_whole_user():
    rows = [("u", "a", 1, 1), ("u", "b", 1, 2), ("u", "c", 1, 2), ("v", "a", 1, 5), ("w", "a", 1, 3), ("w", "b", 1, 3)]
    sides = split(rows, "last")
    assert rows_of(sides.truth) == [("u", "b", 1, 2), ("u", "c", 1, 2)]
    assert [finding.code for finding in sides.findings] == ["no-time-cut"]


def test_random_takes_the_share_of_each_user_and_follows_the_seed():
    rows = [(user, item, 1) for user in range(20) for item in range(10)] + [(99, 0, 1)]
    truth = rows_of(split(rows, "random", 0.3).truth)
    assert sorted(int(row[0]) for row in truth) == sorted(list(range(20)) * 3)
    assert truth == rows_of(split(rows, "random", 0.3).truth) != rows_of(split(rows, "random", 0.3, seed=1).truth)


def test_rows_with_no_time_go_to_neither_side():
    sides = split([("u", "a", 1, 1), ("u", "b", 1, np.nan), ("u", "c", 1, 2)], "time")
    assert (len(sides.history), len(sides.truth)) == (1, 1)
    assert [(finding.code, finding.count) for finding in sides.findings] == [("missing-values", 1)]


@pytest.mark.parametrize(("times", "method"), [((1, 2), "time"), ((1, 1), "random"), ((np.nan, np.nan), "random")])
def test_auto_splits_by_time_only_where_times_differ(times, method):
    assert split([("u", "a", 1, times[0]), ("u", "b", 1, times[1])], "auto").method == method


@pytest.mark.parametrize(
    ("rows", "method", "words"),
    [
        ([("u", "a", 1), ("u", "b", 1)], "time", 'needs times.*split="random"'),
        ([("u", "a", 1), ("u", "b", 1)], "last", "needs times"),
        ([("u", "a", 1, 1), ("u", "b", 1, 1)], "time", "same time"),
        ([("u", "a", 1, 1), ("v", "b", 1, 2)], "last", "two different times"),
        ([("u", "a", 1), ("v", "b", 1)], "random", "two different items"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(rows, method, words):
    with pytest.raises(InputError, match=f"ratings.csv.*{words}"):
        split(rows, method)


@pytest.mark.parametrize("method", ["time", "last", "random"])
@pytest.mark.parametrize("seed", range(5))
def test_every_pair_lands_on_exactly_one_side(method, seed):
    rows = np.random.default_rng(seed).integers(1, 12, size=(150, 4)).tolist()
    sides = split(rows, method)
    history, truth = rows_of(sides.history), rows_of(sides.truth)
    assert sorted(row[:2] for row in history + truth) == sorted({(str(row[0]), str(row[1])) for row in rows})
    if method != "random":
        assert all(old[3] < new[3] for old in history for new in truth if method == "time" or old[0] == new[0])
