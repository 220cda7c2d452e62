"""Ragged arrays against lists of lists."""

from itertools import accumulate

import numpy as np
import pytest

from metrics.kernels.ragged import Sets, Values
from tests.kernels.segments import flat, nested, random_lists

LISTS = random_lists(np.random.default_rng(0))
ROWS = Values(*flat(LISTS))


def test_owner_and_position():
    places = [(owner, at) for owner, row in enumerate(LISTS) for at in range(len(row))]
    assert list(zip(ROWS.owner, ROWS.position, strict=True)) == places
    assert ROWS.owner_of(np.arange(ROWS.size)).tolist() == [owner for owner, _ in places]


def test_reductions():
    assert ROWS.sum(ROWS.value).tolist() == [sum(row) for row in LISTS]
    assert ROWS.reduce(np.maximum, ROWS.value, -1).tolist() == [max(row, default=-1) for row in LISTS]
    assert ROWS.first(ROWS.value, -1).tolist() == [row[0] if row else -1 for row in LISTS]
    means = [sum(row) / len(row) if row else np.nan for row in LISTS]
    assert ROWS.mean(ROWS.value).tolist() == pytest.approx(means, nan_ok=True)


def test_running_values():
    assert nested(ROWS, ROWS.scan(np.add, ROWS.value)) == [list(accumulate(row)) for row in LISTS]
    backward = [[max(row[at:]) for at in range(len(row))] for row in LISTS]
    assert nested(ROWS, ROWS.scan(np.maximum, ROWS.value, backward=True)) == backward
    before = [[row[:at].count(2) for at in range(len(row))] for row in LISTS]
    assert nested(ROWS, ROWS.count_before(ROWS.value == 2)) == before


def test_a_large_segment_does_not_swallow_the_next():
    rows = Values(*flat([[1e30], [1, 2]]))
    assert rows.scan(np.add, rows.value).tolist() == [1e30, 1, 3]


@pytest.mark.parametrize(
    ("part", "wanted"),
    [
        (ROWS.where(ROWS.value > 2), [[value for value in row if value > 2] for row in LISTS]),
        (ROWS.head(3), [row[:3] for row in LISTS]),
        (ROWS.head(np.arange(len(LISTS)) % 4), [row[: n % 4] for n, row in enumerate(LISTS)]),
        (ROWS.between(4, 11), LISTS[4:11]),
    ],
    ids=["where", "head", "head per segment", "between"],
)
def test_parts(part, wanted):
    assert nested(part, part.value) == wanted


def test_sets_from_shuffled_pairs_with_repeats():
    order = np.random.default_rng(1).permutation(ROWS.size)
    sets = Sets.of(ROWS.owner[order], ROWS.value[order], len(LISTS))
    assert nested(sets, sets.item) == [sorted(set(row)) for row in LISTS]
    owner, item = np.indices((len(LISTS), 7)).reshape(2, -1)
    assert sets.holds(owner, item).tolist() == [i in LISTS[n] for n, i in zip(owner, item, strict=True)]
