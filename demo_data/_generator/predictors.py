"""Each system's rating predictor, fitted on the history alone."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from demo_data._generator.films import Films
from metrics.baselines.bias import Bias
from metrics.baselines.neighbours import ItemKNN


def make_predictions(
    films: Films, history: pd.DataFrame, pairs: pd.DataFrame, shape: tuple[int, int], rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """For each system, the stars that it expects for each (user, item) row of `pairs`."""
    rater, rated, stars = (history[column].to_numpy() for column in ("user", "item", "rating"))
    user, item = pairs["user"].to_numpy(), pairs["item"].to_numpy()
    bias = Bias(rater, rated, stars, shape)
    base = bias.predict(user, item)
    seen = sparse.csr_array((np.ones(len(stars)), (rater, rated)), shape=shape)
    residuals = sparse.csr_array((stars - bias.predict(rater, rated), (rater, rated)), shape=shape)

    similarity = ItemKNN(seen).similarity
    neighbours = (residuals @ similarity).toarray()[user, item] / ((seen @ similarity).toarray()[user, item] + 0.2)

    content = (_ridge(seen, residuals, films.features, 4.0)[user] * films.features[item]).sum(axis=1)

    film_factors = rng.normal(0, 0.1, (shape[1], 8))
    for _ in range(12):
        viewer_factors = _ridge(seen, residuals, film_factors, 8.0)
        film_factors = _ridge(seen.T, residuals.T, viewer_factors, 8.0)
    factors = (viewer_factors[user] * film_factors[item]).sum(axis=1)

    predictions = {
        "popularity": bias.mean + bias.items[item],
        "item-knn": base + neighbours,
        "factors": base + factors,
        "content": base + content,
        "diverse": base + (factors + content) / 2,  # like its lists, it draws on the factors and the genres
        "random": rng.normal(stars.mean(), stars.std(), len(user)),
    }
    return {name: np.clip(values, 1, 5).round(2) for name, values in predictions.items()}


def _ridge(seen: sparse.sparray, targets: sparse.sparray, features: np.ndarray, penalty: float) -> np.ndarray:
    """For each row, the ridge regression of its targets on the features of the columns that it has seen."""
    size = features.shape[1]
    outer = (features[:, :, None] * features[:, None, :]).reshape(len(features), -1)
    gram = (seen @ outer).reshape(-1, size, size) + penalty * np.eye(size)
    return np.linalg.solve(gram, (targets @ features)[:, :, None])[:, :, 0]
