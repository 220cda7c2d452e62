"""Top-k lists of unseen items: from a model's scores, from one order for all, or at random.

Lists are a (users, k) array of item codes, padded with `EMPTY` where a user has fewer than k unseen items.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from metrics.kernels.ragged import Ragged, Sets
from metrics.measures.popular import first_unseen, popularity_order

EMPTY = -1
BLOCK_CELLS = 2_000_000  # the most scores held at once
SAMPLE_PER_RANK = 16  # `best_columns` takes its threshold from the first k times this many columns

Scorer = Callable[[np.ndarray], np.ndarray]  # user codes -> a (users, items) array; higher is better


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Split `rows` rows into slices of at most `BLOCK_CELLS` cells, and at least one row."""
    step = max(1, BLOCK_CELLS // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def best_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k highest scores, best first. Equal scores go to the earlier column."""
    k = min(k, scores.shape[1])
    if k == 0:
        return np.empty((len(scores), 0), dtype=np.int64)
    sample = SAMPLE_PER_RANK * k
    if scores.shape[1] < 4 * sample:
        return _select(scores, k)

    # Only scores above the k-th best of the first columns can be in the top k, and filtering is cheaper than selecting.
    threshold = np.partition(scores[:, :sample], -k, axis=1)[:, [-k]]
    candidate = scores > threshold
    candidate[:, :sample] = scores[:, :sample] >= threshold
    row, column = np.divmod(np.flatnonzero(candidate), scores.shape[1])
    rows = Ragged.by_owner(row, len(scores))
    packed = np.full((len(scores), rows.lengths.max(initial=k)), -np.inf, dtype=scores.dtype)
    packed[row, rows.position] = scores[row, column]
    return column[rows.starts[:, None] + _select(packed, k)]


def _select(scores: np.ndarray, k: int) -> np.ndarray:
    threshold = np.partition(scores, -k, axis=1)[:, [-k]]
    chosen = scores >= threshold
    surplus = np.count_nonzero(chosen, axis=1) - k
    overfull = np.flatnonzero(surplus)
    tied = scores[overfull] == threshold[overfull]
    tie_rank = np.cumsum(tied, axis=1, dtype=np.int32)
    chosen[overfull] &= ~tied | (tie_rank <= tie_rank[:, [-1]] - surplus[overfull, None])
    columns = (np.flatnonzero(chosen) % scores.shape[1]).reshape(-1, k)
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)


def by_popularity(seen: sparse.csr_array, recent_users: np.ndarray | None = None) -> np.ndarray:
    """Order the items of a user x item matrix by their users. Ties go to the lower code, and so to the lower id."""
    return popularity_order(np.bincount(seen.indices, minlength=seen.shape[1]), np.arange(seen.shape[1]), recent_users)


def scored_lists(score: Scorer, seen: sparse.csr_array, users: np.ndarray, k: int, order: np.ndarray) -> np.ndarray:
    """Each user's best unseen items among those in `order`, which also breaks ties."""
    lists = np.full((len(users), min(k, len(order))), EMPTY)
    for block in blocks(len(users), seen.shape[1]):
        scores = score(users[block])
        own = seen[users[block]]
        scores[Ragged(own.indptr).owner, own.indices] = -np.inf
        scores = np.take(scores, order, axis=1)
        best = best_columns(scores, k)
        lists[block] = np.where(np.take_along_axis(scores, best, axis=1) > -np.inf, order[best], EMPTY)
    return lists


def fixed_lists(order: np.ndarray, seen: sparse.csr_array, users: np.ndarray, k: int) -> np.ndarray:
    """The first k unseen items of one order that all users share."""
    own = seen[users].sorted_indices()
    found = first_unseen(order, Sets(own.indptr.astype(np.int64), own.indices), k, seen.shape[1])
    lists = np.full((len(users), min(k, len(order))), EMPTY)
    lists[found.owner, found.position] = found.item
    return lists


def random_lists(seen: sparse.csr_array, users: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """k unseen items for each user, drawn uniformly without replacement."""
    own = seen[users]
    k = min(k, seen.shape[1])
    unseen = seen.shape[1] - np.diff(own.indptr)
    draws = np.empty((len(users), k), dtype=np.int64)

    # Redrawing repeats would take long where most of the unseen items are needed, so those are shuffled.
    few_unseen = unseen < 4 * k
    keys = rng.random((np.count_nonzero(few_unseen), 4 * k)) + (np.arange(4 * k) >= unseen[few_unseen, None])
    draws[few_unseen] = np.argsort(keys, axis=1)[:, :k]
    draws[~few_unseen] = _distinct_draws(unseen[~few_unseen], k, rng)
    return _nth_unseen(own, draws)


def _distinct_draws(limits: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """For each limit, k different numbers below it in random order."""
    draws = rng.integers(limits[:, None], size=(len(limits), k))
    pending = np.arange(len(limits))
    while len(pending):
        ordered = np.sort(draws[pending], axis=1)
        row, column = np.nonzero(ordered[:, 1:] == ordered[:, :-1])
        ordered[row, column] = rng.integers(limits[pending[row]])
        draws[pending] = ordered
        pending = pending[np.unique(row)]
    return rng.permuted(draws, axis=1)


def _nth_unseen(seen: sparse.csr_array, wanted: np.ndarray) -> np.ndarray:
    """For each row and each n in `wanted`, the row's n-th empty column (from 0), or `EMPTY` past the last."""
    seen = seen.sorted_indices()
    rows = Ragged(seen.indptr)
    stride = seen.shape[1] + 1
    # A filled column pushes the n-th empty one to the right if at most n empty ones come before it.
    empty_before = rows.owner * stride + seen.indices - rows.position
    pushes = np.searchsorted(empty_before, np.arange(len(wanted))[:, None] * stride + wanted, side="right")
    column = wanted + pushes - seen.indptr[:-1, None]
    return np.where(column < seen.shape[1], column, EMPTY)
