"""The most popular items, of all time or of the history's last days."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, offsets_of, sort_order
from metrics.kernels.matching import match
from metrics.kernels.ragged import Lists, Sets
from metrics.study.catalog import Catalog
from metrics.study.study import DAY

LENGTH = 100


def popular(catalog: Catalog, days: float | None, history: Sets, served: Array) -> Lists:
    """For each user flagged in `served`, the top `LENGTH` items less their own. The score is an item's users."""
    users = catalog.popularity
    if days is not None:
        users = catalog.memo.get(("recent popularity", days), lambda: _recent_users(catalog, days))
    top = sort_order(users.max() - users, catalog.popularity_rank)[:LENGTH]
    top = top[catalog.popularity[top] > 0]
    item = np.tile(top.astype(np.int32), np.count_nonzero(served))
    lists = Lists(offsets_of(served * len(top)), item, users.astype(float)[item])
    return lists.where(~holds(lists, history, len(catalog.items)))


def holds(lists: Lists, sets: Sets, items: int) -> Array:
    """Flags the slots whose item is in their user's set. `items` is the number of item codes."""
    rank, flags = match(lists, sets, items)[0], np.zeros(lists.size, bool)
    rows = np.flatnonzero(rank)
    flags[lists.starts[sets.owner_of(rows)] + rank[rows] - 1] = True
    return flags


def _recent_users(catalog: Catalog, days: float) -> Array:
    log = catalog.dated_history
    assert log is not None and catalog.history is not None
    recent = log.time >= log.end - days * DAY
    pairs = Sets.of(log.user[recent], log.item[recent], len(catalog.history))
    return np.bincount(pairs.item, minlength=len(catalog.items))
