"""Between lists of lists and ragged arrays."""

from itertools import pairwise

import numpy as np


def flat(lists, dtype=None):
    """Offsets and values."""
    return np.cumsum([0, *map(len, lists)]), np.array([value for row in lists for value in row], dtype)


def nested(rows, values):
    return [values[start:end].tolist() for start, end in pairwise(rows.offsets)]


def random_lists(rng, count=30, longest=9, levels=6):
    """Empty at both ends, where off-by-one faults show."""
    return [[], *(rng.integers(0, levels, rng.integers(0, longest + 1)).tolist() for _ in range(count - 2)), []]
