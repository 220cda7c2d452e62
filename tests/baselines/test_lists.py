"""Top-k selection, against plain Python on the same scores."""

import numpy as np
import pytest
from scipy import sparse, stats

from metrics.baselines import lists
from metrics.baselines.lists import EMPTY, best_columns, by_popularity, fixed_lists, random_lists, scored_lists


def seen_matrix(seed, users=30, items=25):
    """From users who have seen nothing to one who has seen everything."""
    return np.random.default_rng(seed).random((users, items)) < np.linspace(0, 1, users)[:, None]


def unpadded(rows):
    return [[item for item in row if item != EMPTY] for row in rows.tolist()]


@pytest.mark.parametrize("width", [10, 1000])  # below and above the width at which a bar is set first
@pytest.mark.parametrize("levels", [2, 50, 10**6])
def test_best_columns_are_those_of_a_stable_sort(width, levels):
    rng = np.random.default_rng(0)
    barred = rng.random((40, width)) < np.linspace(0, 1, 40)[:, None] ** 0.1
    scores = np.where(barred, -np.inf, rng.integers(levels, size=(40, width)))
    np.testing.assert_array_equal(best_columns(scores, 5), np.argsort(-scores, axis=1, kind="stable")[:, :5])


@pytest.mark.parametrize("k", [1, 5, 40])
def test_scored_lists_are_the_best_unseen_items_with_ties_in_the_given_order(k, monkeypatch):
    monkeypatch.setattr(lists, "BLOCK_CELLS", 100)
    rng = np.random.default_rng(k)
    seen, scores = seen_matrix(k), rng.integers(4, size=(30, 25)).astype(float)
    order, users = rng.permutation(25)[:20], rng.permutation(30)
    sizes = []

    def score(block):
        sizes.append(scores[block].size)
        return scores[block]

    expected = [sorted((i for i in order if not seen[u, i]), key=lambda i: -scores[u, i])[:k] for u in users]
    assert unpadded(scored_lists(score, sparse.csr_array(seen), users, k, order)) == expected
    assert max(sizes) <= 100


@pytest.mark.parametrize("k", [1, 5, 40])
def test_fixed_lists_skip_what_was_seen(k):
    seen, order = seen_matrix(k), np.random.default_rng(0).permutation(25)[:20]
    expected = [[i for i in order if not row[i]][:k] for row in seen]
    assert unpadded(fixed_lists(order, sparse.csr_array(seen), np.arange(30), k)) == expected


def test_popularity_breaks_ties_by_code_and_leaves_out_items_that_no_one_has():
    seen = sparse.csr_array([[1, 0, 1, 1], [0, 0, 1, 0]])
    assert by_popularity(seen).tolist() == [2, 0, 3]


@pytest.mark.parametrize("k", [1, 4, 40])
def test_random_lists_are_as_long_as_can_be_and_hold_no_seen_or_repeated_item(k):
    seen = seen_matrix(k)
    drawn = random_lists(sparse.csr_array(seen), np.arange(30), k, np.random.default_rng(0))
    for row, items in zip(seen, unpadded(drawn), strict=True):
        assert len(set(items)) == len(items) == min(k, (~row).sum())
        assert not row[items].any()


@pytest.mark.parametrize("items", [8, 16])  # by shuffling, and by redrawing
def test_random_lists_give_every_unseen_item_the_same_chance_at_every_rank(items):
    seen = sparse.csr_array(np.tile(np.isin(np.arange(items), [0, 5]), (6000, 1)))
    drawn = random_lists(seen, np.arange(6000), 3, np.random.default_rng(1))
    for column in drawn.T:
        assert stats.chisquare(np.delete(np.bincount(column, minlength=items), [0, 5])).pvalue > 0.001
