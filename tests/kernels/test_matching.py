"""The join of lists to sets against `list.index`."""

import numpy as np
import pytest

from metrics.kernels.arrays import BLOCK
from metrics.kernels.matching import match
from metrics.kernels.ragged import Lists, Sets
from tests.kernels.segments import flat, nested, random_lists


@pytest.mark.parametrize(
    ("count", "longest", "items"),
    [(40, 9, 8), (40, 0, 8), (40, 9, 2**31 - 1), (BLOCK // 200, 900, 1000)],
    ids=["small", "no rows", "most items", "several blocks"],
)
def test_ranks_and_repeats(count, longest, items):
    rng, levels = np.random.default_rng(0), min(items, 1000)
    # From the top of the range, where the packed keys are widest.
    listed = [[items - 1 - n for n in row] for row in random_lists(rng, count, longest, min(levels, longest + 1))]
    sought = [sorted({items - 1 - n for n in row}) for row in random_lists(rng, count, 5, min(levels, longest + 2))]
    lists, sets = Lists(*flat(listed, np.int32), None), Sets(*flat(sought, np.int32))
    ranks, again = match(lists, sets, items)
    wanted = [[row.index(i) + 1 if i in row else 0 for i in own] for row, own in zip(listed, sought, strict=True)]
    assert nested(sets, ranks) == wanted
    first = {}
    for slot, pair in enumerate(zip(lists.owner.tolist(), lists.item.tolist(), strict=True)):
        first.setdefault(pair, slot)
    assert again.tolist() == sorted(set(range(lists.size)) - set(first.values()))
