"""The array tools against plain Python."""

from itertools import accumulate, pairwise

import numpy as np
import pytest

from metrics.kernels.arrays import BLOCK, changes, dense_rank, divide, find, offsets_of, ranges, sort_order, spans, take


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_divide_gives_the_fallback_for_a_zero_denominator():
    assert divide([1, 0, 3], [2, 0, 0], -1).tolist() == [0.5, -1, -1]
    assert divide(1, 0) == 0


def test_offsets_and_ranges(rng):
    starts, lengths = rng.integers(0, 50, 30), rng.integers(0, 4, 30)
    assert offsets_of(lengths).tolist() == [0, *accumulate(lengths)]
    assert ranges(starts, lengths).tolist() == [
        s + n for s, size in zip(starts, lengths, strict=True) for n in range(size)
    ]


def test_changes(rng):
    columns = rng.integers(0, 2, (2, 40))
    assert changes(*columns).tolist() == [a != b for a, b in pairwise([None, *zip(*columns, strict=True)])]


def test_take_across_blocks(rng):
    values, index = rng.random(100), rng.integers(0, 100, 2 * BLOCK + 5, dtype=np.int32)
    assert np.array_equal(take(values, index), values[index])


@pytest.mark.parametrize("keys", [[], [4], [1, 3, 8]])
def test_find(keys):
    assert find(np.array(keys), np.arange(10)).tolist() == [keys.index(n) if n in keys else -1 for n in range(10)]


@pytest.mark.parametrize("levels", [5, 500])
def test_dense_rank_puts_nan_last(rng, levels):
    values = rng.integers(0, levels, 300) - 2.5
    distinct = sorted(set(values))
    wanted = [len(distinct), *map(distinct.index, values), len(distinct)]
    assert dense_rank(np.array([np.nan, *values, np.nan])).tolist() == wanted


@pytest.mark.parametrize("scale", [1, -1, 0.5, 2**59], ids=["packed", "negative", "float", "too wide to pack"])
def test_sort_order_is_stable(rng, scale):
    first, second = rng.integers(0, 4, 200), rng.integers(0, 5, 200) * scale
    assert sort_order(first, second).tolist() == sorted(range(200), key=lambda row: (first[row], second[row]))


@pytest.mark.parametrize("longest", [2, 15, BLOCK], ids=["single rows", "short groups", "long groups"])
def test_sort_order_of_grouped_rows_is_lexsorts(rng, longest):
    groups = 4 * BLOCK // longest
    first = np.repeat(np.arange(groups), rng.integers(1, longest, groups))
    second = rng.integers(0, 5, len(first)) / 2
    assert np.array_equal(sort_order(first, second), np.lexsort((second, first)))


def test_spans_cover_all_segments_in_bounded_stretches(rng):
    lengths = rng.integers(0, 6, 100)
    cut = spans(offsets_of(lengths), rows=12, most=7)
    assert [n for span in cut for n in range(*span)] == list(range(100))
    assert all(0 < last - first <= 7 and lengths[first : last - 1].sum() <= 12 for first, last in cut)


def test_empty_input():
    nothing = np.zeros(0, np.int64)
    assert [len(a) for a in (sort_order(nothing), changes(nothing), ranges(nothing, nothing))] == [0, 0, 0]
    assert spans(offsets_of(nothing)) == []
