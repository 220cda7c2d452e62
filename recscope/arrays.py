"""Runs from what models give: top-k arrays, or embeddings."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from metrics.errors import InputError
from metrics.inputs.formats.matrices import as_array, id_column, interactions, ranked_lists
from metrics.kernels.top_k import top_products
from recscope.progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd


def from_arrays(
    ids: Any, scores: Any = None, *, users: Any = None, items: Any = None, requests: Any = None, steps: Any = None
) -> pd.DataFrame:
    """Make a run of top-k arrays, such as those of implicit's `recommend`, FAISS's `search` or `torch.topk`.

    Flat `ids`, `scores` and `users` of one length are pairs, as LightFM's `predict` scores them, ordered by score.
    So are rows whose scores are sorted neither way, as in `from_arrays(np.arange(n), model.predict(user, items))`.

    Args:
        ids: A row of items for each user, best first. -1 is padding.
        scores: The score of each item in `ids`; negate distances. An item at minus infinity or at the lowest float32
            was masked, and is left out.
        users: The id of each row's user. The default is the row numbers.
        items: The id of each column number that `ids` may hold. By default the numbers are the ids.
        requests: The id of each row's request or session, where a user has several lists.
        steps: For `next_item=True`, each row's place in its sequence. The lowest is the list made after one event.

    Returns:
        A table of user, any request and step, item, rank and score. It has no rank where the scores decide.

    Raises:
        InputError: The arrays do not fit together.
    """
    return ranked_lists(ids, scores, users, items, requests, steps).to_pandas()


def from_factors(
    user_factors: Any,
    item_factors: Any,
    k: int = 100,
    *,
    exclude: Any = None,
    users: Any = None,
    items: Any = None,
    item_biases: Any = None,
) -> pd.DataFrame:
    """Make a run of each user's k items with the highest dot product.

    It is exact, and ranks a block of users at a time, so it never holds a users × items matrix.

    Args:
        user_factors: A row of factors for each user.
        item_factors: A row of factors for each item.
        k: The length of each list. A list is shorter if fewer items are left.
        exclude: A sparse users × items matrix, usually the training data. Its non-zero entries are never recommended.
        users: The id of each row of `user_factors`. The default is the row numbers.
        items: The id of each row of `item_factors`. The default is the row numbers.
        item_biases: A number for each item that is added to its scores, as in LightFM.

    Returns:
        A table of user, item, rank and score, to give to `evaluate`.

    Raises:
        InputError: The arrays do not fit together, or a factor is not finite.
    """
    left, right = _factors(user_factors, "user_factors"), _factors(item_factors, "item_factors")
    if left.shape[1] != right.shape[1]:
        raise InputError(
            f"user_factors has shape {left.shape} and item_factors {right.shape}. Give both a column for each factor."
        )
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k cannot be {k!r}. Give a whole number from 1 up.")
    for name, given, rows in (("users", users, left), ("items", items, right), ("item_biases", item_biases, right)):
        if given is not None and (count := len(id_column(given, name))) != len(rows):
            raise InputError(f"{name}: has {count:,} values for {len(rows):,} rows of factors. Give one for each row.")
    if item_biases is not None:
        biases = _factors(as_array(item_biases, "item_biases")[:, None], "item_biases")
        left, right = np.pad(left, ((0, 0), (0, 1)), constant_values=1), np.hstack([right, biases])
    if exclude is not None:
        if not hasattr(exclude, "tocsr") or exclude.shape != (len(left), len(right)):
            raise InputError(
                f"exclude: must be a SciPy sparse matrix of {len(left):,} users × {len(right):,} items, like the "
                "factors. For some of the users, give the same rows of both."
            )
        exclude = interactions(exclude)
    with progress_bar() as report:
        ids, scores = top_products(left, right, min(k, len(right)), exclude, lambda done: report("Ranking", done))
    return from_arrays(ids, scores, users=users, items=items)


def _factors(values: Any, name: str) -> np.ndarray:
    array = as_array(values, name)
    if array.ndim != 2 or array.dtype.kind not in "fiu" or not array.size:
        raise InputError(f"{name}: is {array.dtype} of shape {array.shape}. Give a matrix of numbers.")
    if len(broken := np.flatnonzero(~np.isfinite(array).all(axis=1))):
        raise InputError(f"{name}, row {broken[0]}: holds NaN or infinity. Check whether the training diverged.")
    return array.astype(np.result_type(array, np.float32), copy=False)
