"""The models, against their dense formulas and scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity

from metrics.baselines import lists
from metrics.baselines.bias import Bias
from metrics.baselines.factors import Factors
from metrics.baselines.neighbours import ItemKNN


@pytest.fixture
def weights():
    rng = np.random.default_rng(0)
    dense = rng.random((40, 15)) * (rng.random((40, 15)) < 0.4)
    dense[0], dense[:, 3] = 0, 0  # a cold user and a cold item
    return dense


def test_item_knn_sums_the_cosines_to_the_nearest_items(weights, monkeypatch):
    monkeypatch.setattr(lists, "BLOCK_CELLS", 15)
    cosine = cosine_similarity(weights.T)
    np.fill_diagonal(cosine, 0)
    cosine[cosine < np.sort(cosine, axis=1)[:, [-4]]] = 0
    model = ItemKNN(sparse.csr_array(weights), neighbours=4, shrink=0)
    np.testing.assert_allclose(model.scores(np.arange(40)), weights @ cosine, atol=1e-5)


def test_shrinkage_damps_a_single_shared_user():
    model = ItemKNN(sparse.csr_array([[1.0, 1.0]]), shrink=9)
    assert model.similarity[0, 1] == pytest.approx(1 / (1 + 9))


def test_item_knn_holds_no_item_by_item_array():
    items = 20_000  # dense, that would be 1.6 GB
    matrix = sparse.csr_array((np.ones(items), (np.arange(items) // 4, np.arange(items))))
    tracemalloc.start()
    model = ItemKNN(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.similarity.nnz == 3 * items
    assert peak < 50e6


def test_factors_reach_the_weighted_least_squares_answer(weights):
    model = Factors(sparse.csr_array(weights), factors=3, regularization=2, confidence=5, rounds=30)
    for item, column in enumerate(weights.T):
        ridge = Ridge(alpha=2, fit_intercept=False).fit(model.users, column > 0, sample_weight=1 + 5 * column)
        np.testing.assert_allclose(model.items[item], ridge.coef_, atol=1e-3)
    assert np.abs(model.items).max() > 0.1
    assert not model.scores(np.array([0])).any()


def test_bias_is_ridge_regression_on_user_and_item_indicators(weights):
    user, item = np.nonzero(weights)
    rating = np.ceil(5 * weights[user, item])
    design = np.hstack([np.eye(40)[user], np.eye(15)[item]])
    ridge = Ridge(alpha=5, fit_intercept=False).fit(design, rating - rating.mean())
    model = Bias(user, item, rating, weights.shape)
    np.testing.assert_allclose(model.predict(user, item), rating.mean() + ridge.predict(design), atol=1e-4)
    assert model.predict(np.array([0]), np.array([3])) == pytest.approx(rating.mean())
