"""Ranks and pair counts against SciPy and a visit to every pair."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import rankdata

from metrics.kernels.order_statistics import average_ranks, count_pairs
from metrics.kernels.ragged import Values
from tests.kernels.segments import flat, nested, random_lists


@pytest.mark.parametrize(("longest", "levels"), [(0, 1), (4, 2), (70, 5), (70, 500)])
def test_ranks_and_pairs(longest, levels):
    rng = np.random.default_rng(levels)
    rows = Values(*flat(random_lists(rng, 12, longest, levels), float))
    x, y = rows.value, rng.integers(-levels, levels, rows.size) / 2
    assert nested(rows, average_ranks(rows, x)) == [rankdata(row).tolist() for row in nested(rows, x)]
    counts = count_pairs(rows, x, y)
    for n, columns in enumerate(zip(nested(rows, x), nested(rows, y), strict=True)):
        gaps = [(a[0] - b[0], a[1] - b[1]) for a, b in combinations(zip(*columns, strict=True), 2)]
        assert {name: column[n] for name, column in vars(counts).items()} == {
            "total": len(gaps),
            "concordant": sum(a * b > 0 for a, b in gaps),
            "discordant": sum(a * b < 0 for a, b in gaps),
            "tied_x": sum(a == 0 for a, _ in gaps),
            "tied_y": sum(b == 0 for _, b in gaps),
        }
