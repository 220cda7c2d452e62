"""Putting lists in order, against `sorted`."""

import math

import numpy as np
import pytest

from metrics.study.ordering import order_lists
from metrics.study.runs import Run
from tests.kernels.segments import flat, nested, random_lists


def random_run(seed):
    rng = np.random.default_rng(seed)
    offsets, score = flat(random_lists(rng, 60, 5), float)
    score[score == 5] = np.nan
    return Run(offsets, rng.permutation(len(score)).astype(np.int32), score, rng.integers(1, 7, len(score)), None)


def rows_of(run):
    columns = (nested(run, column) for column in (run.item, run.score, run.rank))
    return [list(zip(*own, strict=True)) for own in zip(*columns, strict=True)]


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize("by", ["rank", "score"])
def test_order_and_ties(by, by_id):
    def key(row):
        return row[2] if by == "rank" else 0, math.inf if math.isnan(row[1]) else -row[1]

    run = random_run(0)
    ordered = order_lists(run, by, False, (lambda _, item: 1000 - item) if by_id else None)
    wanted = [sorted(rows, key=lambda row: (key(row), -row[0] * by_id)) for rows in rows_of(run)]
    assert nested(run, ordered.lists.item) == [[row[0] for row in rows] for rows in wanted]
    np.testing.assert_array_equal(ordered.lists.score, [row[1] for rows in wanted for row in rows])
    scored = [[key(row) for row in rows if not math.isnan(row[1])] for rows in wanted]
    assert ordered.tied.tolist() == [len(set(keys)) < len(keys) for keys in scored]


def test_file_order_is_kept_and_the_run_is_never_changed():
    run = random_run(1)
    order_lists(run, "score", False, None)
    assert np.array_equal(order_lists(run, "file", False, None).lists.item, random_run(1).item)


@pytest.mark.parametrize("by", ["rank", "score"])
def test_only_a_higher_score_at_a_worse_rank_is_a_conflict(by):
    offsets, score = flat([[3, 2, 1], [1, 2, 3], [2, 2, 2], [3, 1, 2]], float)
    run = Run(offsets, np.arange(12, dtype=np.int32), score, np.array([1, 2, 3, 3, 2, 1, 1, 2, 3, 1, 2, 3]), None)
    assert order_lists(run, by, False, None).conflicting.tolist() == [False, False, False, True]
