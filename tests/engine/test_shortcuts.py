"""The shortcuts of sorting, joining and cutting, against plain Python."""

import threading
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from metrics.kernels import arrays, matching, threads
from metrics.kernels.arrays import offsets_of, sort_in_halves, sort_order, sort_within
from metrics.kernels.ragged import Lists, Ragged, Sets
from metrics.kernels.threads import in_order
from metrics.study.ordering import order_lists, rough_order
from metrics.study.runs import Run
from metrics.study.vocabulary import Vocabulary

LENGTHS = {"equal": [7, 0, 7, 7], "padded": [7, 5, 0, 6, 7], "lopsided": [1, 40, 0, 2, 1], "empty": [0, 0]}
shapes = pytest.mark.parametrize("lengths", [np.array(lengths) for lengths in LENGTHS.values()], ids=LENGTHS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def segments(lengths):
    return [range(first, last) for first, last in pairwise(offsets_of(lengths).tolist())]


@pytest.mark.parametrize("size", [0, 7, 8, 101])
def test_sort_in_halves_and_packing_in_blocks(rng, monkeypatch, size):
    monkeypatch.setattr(arrays, "BLOCK", 4)
    first, second = rng.integers(0, 5, (2, size))
    assert sort_order(first, second).tolist() == sorted(range(size), key=lambda row: (first[row], second[row]))
    expected = sorted(first)
    for _ in ("in disorder", "in order"):
        sort_in_halves(first)
        assert first.tolist() == expected


@shapes
@pytest.mark.parametrize("kind", [np.uint32, np.int64, np.uint64])
def test_sort_within(rng, lengths, kind):
    keys = (np.repeat(np.arange(len(lengths)), lengths) * 10 + rng.integers(0, 10, lengths.sum())).astype(kind)
    assert sort_within(keys.copy(), lengths).tolist() == sorted(keys.tolist())


@shapes
def test_rough_order(rng, lengths):
    key = rng.choice([-np.inf, -2.5, -1e-300, -0.0, 0.0, 1, 1.001, 1e300, np.inf], lengths.sum())
    expected = [row for rows in segments(lengths) for row in sorted(rows, key=key.__getitem__)]
    assert rough_order(Ragged(offsets_of(lengths)), key).tolist() == expected


@shapes
def test_scores_that_differ_only_in_their_last_bits(rng, lengths):
    score = 1 + rng.integers(0, 4, lengths.sum()) * np.finfo(float).eps
    run = Run(offsets_of(lengths), np.arange(len(score), dtype=np.int32), score, None, None)
    expected = [row for rows in segments(lengths) for row in sorted(rows, key=lambda row: -score[row])]
    assert order_lists(run, "score", False, None).lists.item.tolist() == expected


def test_blocks_in_order_beside_blocks_that_are_not():
    lengths = np.full(3, arrays.BLOCK)
    item = np.arange(lengths.sum(), dtype=np.int32)
    score = np.where(item // arrays.BLOCK == 1, item, -item).astype(float)
    lists = order_lists(Run(offsets_of(lengths), item, score, None, None), "score", False, None).lists
    expected = np.lexsort([-score, item // arrays.BLOCK])
    assert np.array_equal(lists.item, expected) and np.array_equal(lists.score, score[expected])


@shapes
@pytest.mark.parametrize("items", [9, 2**24 - 1, 2**27 - 1, 2**31 - 1])
def test_match_with_narrow_and_wide_keys_that_are_full(rng, monkeypatch, lengths, items):
    monkeypatch.setattr(matching, "BLOCK", 32)
    lengths = np.tile(lengths, 20)
    item = (items - 1 - rng.integers(0, 9, lengths.sum())).astype(np.int32)
    sets = Sets.of(rng.integers(0, len(lengths), 200), items - 1 - rng.integers(0, 9, 200), len(lengths))
    ranks, again = matching.match(Lists(offsets_of(lengths), item, None), sets, items)
    lists = [item[rows].tolist() for rows in segments(lengths)]
    pairs = zip(sets.owner, sets.item, strict=True)
    assert ranks.tolist() == [lists[user].index(one) + 1 if one in lists[user] else 0 for user, one in pairs]
    assert again.tolist() == [row for rows in segments(lengths) for row in rows if item[row] in item[rows[0] : row]]


def test_codes_are_never_those_of_an_array_that_is_gone():
    vocabulary = Vocabulary(pa.array(range(100)))
    assert [vocabulary.codes(pa.array([number]))[0] for number in range(100)] == list(range(100))


@pytest.mark.parametrize("wanted", [[], ["u7", "x", None, "u0", "u7"], [f"u{n}" for n in range(150, 0, -3)]])
def test_few_ids_among_many(wanted):
    names = [f"u{n}" for n in range(100)]
    codes = Vocabulary(pa.array(names)).codes(pa.array(wanted, pa.string()))
    assert codes.tolist() == [names.index(name) if name in names else -1 for name in wanted]


def test_work_within_work_takes_only_idle_threads(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    together = threading.Barrier(2, timeout=60)

    def in_line(_):
        together.wait()
        inner = threads.parallel(lambda _: threading.get_ident(), "ab")
        together.wait()
        return set(inner) == {threading.get_ident()}

    def spread(_):
        return sorted(threads.parallel(lambda _: together.wait(), "ab"))

    assert threads.parallel(in_line, "ab") == [True, True]
    assert threads.parallel(spread, "a", tick=lambda: None) == [[0, 1]]


def test_in_order_hands_on_the_results_before_an_error():
    results = in_order(lambda job: 1 / job, [1, 2, 0])
    assert (next(results), next(results)) == (1, 0.5)
    with pytest.raises(ZeroDivisionError):
        next(results)
