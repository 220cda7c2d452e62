"""The six systems' lists. Each is fitted afresh at every snapshot, on the history and the browsing so far."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from demo_data._generator.films import Films
from metrics.baselines.factors import Factors
from metrics.baselines.lists import by_popularity, fixed_lists, random_lists, scored_lists
from metrics.baselines.neighbours import ItemKNN

K = 20
MORE_SEEDS = (1, 2)  # of the factor model, beside 0
CANDIDATES = 100  # how many of the factor model's films the re-ranker chooses from
STAR_WEIGHTS = np.array([0, 0.1, 0.25, 0.6, 1.0, 1.3])  # how much a rating of 1 to 5 says "more like this"
# Older signals are multiplied by these each fortnight. The content system forgets faster than the others.
SLOW_DECAY, FAST_DECAY = 0.85, 0.5


def make_lists(
    films: Films, history: pd.DataFrame, browsing: list[sparse.csr_array], rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """For each run a (snapshots, viewers, K) array of film codes. None is shown the truth."""
    shape = browsing[0].shape
    seen = sparse.csr_array((STAR_WEIGHTS[history["rating"]], (history["user"], history["item"])), shape=shape)
    signals, recent = seen, seen
    snapshots = []
    for browsed in browsing:
        snapshots.append(_fit_all(films, seen, signals, recent, rng))
        signals = SLOW_DECAY * signals + browsed
        recent = FAST_DECAY * recent + browsed
    return {name: np.stack([lists[name] for lists in snapshots]) for name in snapshots[0]}


def _fit_all(
    films: Films, seen: sparse.csr_array, signals: sparse.csr_array, recent: sparse.csr_array, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    users = np.arange(seen.shape[0])
    popular = by_popularity(signals)
    allowed = popular[films.table["blocked"].to_numpy()[popular] == "no"]  # only the re-ranker checks this
    fit = partial(Factors, signals, factors=24, regularization=20, rounds=8)
    factors = fit(seed=0)
    candidates = scored_lists(factors.scores, seen, users, CANDIDATES, allowed)

    features = films.features - films.features.mean(axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    profiles = recent @ features
    return {
        "popularity": fixed_lists(popular, seen, users, K),
        "item-knn": scored_lists(ItemKNN(signals, neighbours=40, shrink=2).scores, seen, users, K, popular),
        "factors": scored_lists(factors.scores, seen, users, K, popular),
        **{f"factors_seed={seed}": scored_lists(fit(seed=seed).scores, seen, users, K, popular) for seed in MORE_SEEDS},
        # Rounding lets popularity, and not float error, order the films that have the same attributes.
        "content": scored_lists(lambda block: (profiles[block] @ features.T).round(9), seen, users, K, popular),
        "diverse": _diversify(candidates, films.genres),
        "random": random_lists(seen, users, K, rng),
    }


def _diversify(candidates: np.ndarray, genres: np.ndarray, penalty: float = 0.9) -> np.ndarray:
    """Greedy re-ranking: a candidate's score falls with its rank, and with each similar film already chosen."""
    users = np.arange(len(candidates))
    vectors = genres[candidates]
    score = np.tile(-np.log(np.arange(candidates.shape[1]) + 5.0), (len(candidates), 1))
    lists = np.empty((len(candidates), K), dtype=np.int64)
    for slot in range(K):
        best = score.argmax(axis=1)
        lists[:, slot] = candidates[users, best]
        score -= penalty * np.einsum("ucg,ug->uc", vectors, vectors[users, best])
        score[users, best] = -np.inf
    return lists
