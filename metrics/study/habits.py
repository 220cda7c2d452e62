"""What a user's history tells of them, beyond its length."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from metrics.kernels.arrays import Array, spans
from metrics.kernels.threads import parallel
from metrics.study.attributes import matrix
from metrics.study.catalog import Catalog
from metrics.study.study import DAY, Study

HABITS = ("idle_days", "commonest_category")
Habit = Callable[[Array | None], pa.Array]  # gives the values of these rows, or with None of all


def habits_of(study: Study) -> dict[str, Habit]:
    """List those of `HABITS` that the inputs allow."""
    catalog, habits = study.catalog, dict[str, Habit]()

    def by_row(work: Callable[[Catalog, Array | None], pa.Array], rows: Array | None) -> pa.Array:
        if rows is not None:
            return work(catalog, rows if study.user_of is None else study.user_of[rows])
        by_user = catalog.memo.get(work.__name__, lambda: work(catalog, None))
        return by_user if study.user_of is None else by_user.take(study.user_of)

    if catalog.dated_history is not None:
        habits["idle_days"] = partial(by_row, _idle_days)
    if catalog.history is not None and "categories" in catalog.columns:
        habits["commonest_category"] = partial(by_row, _commonest_category)
    return habits


def _idle_days(catalog: Catalog, users: Array | None) -> pa.Array:
    """Count the whole days from each user's last row in the history to the history's end."""
    log = catalog.dated_history
    assert log is not None and catalog.history is not None
    last = np.full(len(catalog.history), np.nan)
    np.fmax.at(last, log.user, log.time)
    return pa.array((log.end - (last if users is None else last[users])) // DAY, from_pandas=True)


def _commonest_category(catalog: Catalog, users: Array | None) -> pa.Array:
    """Find the category that most items of each user's history have. Of equals, it is the first by name."""
    assert catalog.history is not None
    history, labels = catalog.history if users is None else catalog.history.only(users), catalog.categories
    width = len(labels.names)

    def block(span: tuple[int, int]) -> Array:
        counts = matrix(history.between(*span), len(catalog.items)) @ labels.matrix
        best, filled = np.full(counts.shape[0], -1), np.diff(counts.indptr) > 0
        ranked = counts.data.astype(np.int64) * width + (width - 1 - counts.indices)
        best[filled] = width - 1 - np.maximum.reduceat(ranked, counts.indptr[:-1][filled]) % width
        return best

    codes = np.concatenate([np.zeros(0, int), *parallel(block, spans(history.offsets))])
    return pa.array(labels.names, pa.string()).take(pa.array(codes, mask=codes < 0))
