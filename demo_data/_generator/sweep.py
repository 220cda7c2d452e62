"""A small sweep of two models, as a validation study and a test study with the same lists."""

from __future__ import annotations

from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from demo_data._generator.systems import STAR_WEIGHTS
from metrics.baselines.factors import Factors
from metrics.baselines.lists import by_popularity, fixed_lists, scored_lists
from metrics.baselines.neighbours import ItemKNN

VIEWERS, K = 600, 10
FOLDERS = ("_sweep/validation", "_sweep/test")


def make_sweep(history: pd.DataFrame, truth: pd.DataFrame, shape: tuple[int, int]) -> dict[str, pd.DataFrame]:
    """Each table by its path, in codes. The earlier half of the truth is for validation, and the rest for the test."""
    seen = sparse.csr_array((STAR_WEIGHTS[history["rating"]], (history["user"], history["item"])), shape=shape)
    users, popular = np.arange(VIEWERS), by_popularity(seen)
    models: dict[str, Factors | ItemKNN] = {
        f"als_factors={factors}_reg={reg}": Factors(seen, factors=factors, regularization=reg, rounds=6)
        for factors, reg in product((4, 16, 64), (1, 10, 40))
    }
    models |= {f"knn_neighbours={count}": ItemKNN(seen, neighbours=count, shrink=2) for count in (5, 20, 80)}
    lists = {name: scored_lists(model.scores, seen, users, K, popular) for name, model in models.items()}
    lists["popularity"] = fixed_lists(popular, seen, users, K)
    places = {"user": np.repeat(users, K), "rank": np.tile(np.arange(1, K + 1), VIEWERS)}
    shared = {f"runs/{name}.parquet": pd.DataFrame({**places, "item": own.ravel()}) for name, own in lists.items()}
    shared["history.parquet"] = history.loc[history["user"] < VIEWERS, ["user", "item"]]
    truth = truth[truth["user"] < VIEWERS]
    early = truth["time"] < truth["time"].median()
    return {
        f"{folder}/{path}": table
        for folder, half in zip(FOLDERS, (truth[early], truth[~early]), strict=True)
        for path, table in (shared | {"truth.parquet": half[["user", "item", "rating"]]}).items()
    }
