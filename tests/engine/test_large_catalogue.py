"""A catalogue so large that the counts of its items are kept without their zeros."""

import pandas as pd
import pytest

import metrics
from metrics.kernels.arrays import BLOCK
from metrics.study import configured


@pytest.mark.parametrize("block", [1, 100])
def test_counts_of_items_add_up_over_blocks_of_users(monkeypatch, block):
    monkeypatch.setattr(configured, "BLOCK_USERS", block)
    run = pd.DataFrame({"user": [1, 1, 2, 2], "item": [0, 5, 5, BLOCK - 1], "rank": [1, 2, 1, 2]})
    items = pd.DataFrame({"item": range(BLOCK)})
    scores = metrics.evaluate(run, items=items, metrics=["catalog_coverage@2", "gini(items=listed)@2"]).scores
    # The counts are 1, 1 and 2, so the Gini index is (−2 × 1 + 0 × 1 + 2 × 2) / (3 × 4).
    assert scores.iloc[0].tolist() == pytest.approx([3 / BLOCK, 1 / 6])
