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


def habits_of(study: Study) -> dict[str, Callable[[], pa.Array]]:
    """List those of `HABITS` that the inputs allow, each with the function that works out its value for every user."""
    catalog, habits = study.catalog, {}

    def by_row(work: Callable[[Catalog], pa.Array]) -> pa.Array:
        by_user = catalog.memo.get(work.__name__, lambda: work(catalog))
        return by_user if study.requests is None else by_user.take(study.user_of)

    if catalog.dated_history is not None:
        habits["idle_days"] = partial(by_row, _idle_days)
    if catalog.history is not None and "categories" in catalog.columns:
        habits["commonest_category"] = partial(by_row, _commonest_category)
    return dict(habits)


def _idle_days(catalog: Catalog) -> pa.Array:
    """Count the whole days from each user's last row in the history to the history's end."""
    log = catalog.dated_history
    assert log is not None and catalog.history is not None
    last = np.full(len(catalog.history), np.nan)
    np.fmax.at(last, log.user, log.time)
    return pa.array((log.end - last) // DAY, from_pandas=True)


def _commonest_category(catalog: Catalog) -> pa.Array:
    """Find the category that most items of each user's history have. Of equals, it is the first by name."""
    history, labels = catalog.history, catalog.categories
    assert history is not None
    width = len(labels.names)

    def block(span: tuple[int, int]) -> Array:
        counts = matrix(history.between(*span), len(catalog.items)) @ labels.matrix
        best, filled = np.full(counts.shape[0], -1), np.diff(counts.indptr) > 0
        ranked = counts.data.astype(np.int64) * width + (width - 1 - counts.indices)
        best[filled] = width - 1 - np.maximum.reduceat(ranked, counts.indptr[:-1][filled]) % width
        return best

    codes = np.concatenate([np.zeros(0, int), *parallel(block, spans(history.offsets))])
    return pa.array(labels.names, pa.string()).take(pa.array(codes, mask=codes < 0))
