"""Lists of the most popular items: the baselines', the recipe `popular`'s, and the default primitive system's."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, offsets_of, ranges, sort_order
from metrics.kernels.matching import holds
from metrics.kernels.ragged import Lists, Sets, Values


def popularity_order(users: Array, id_rank: Array, recent_users: Array | None = None) -> Array:
    """The items that have any users: those with most recent users first, then with most users, then by `id_rank`."""
    order = sort_order(*(own.max(initial=0) - own for own in (recent_users, users) if own is not None), id_rank)
    return order[users[order] > 0]


def recent_users(user: Array, item: Array, time: Array, span: float, items: int) -> Array:
    """Per item, the number of its users in the last `span` of a log."""
    recent = time >= np.nanmax(time) - span
    return np.bincount(Sets.of(user[recent], item[recent], int(user.max()) + 1).item, minlength=items)


def first_unseen(order: Array, seen: Sets, k: Array | int, items: int) -> Lists:
    """Each user's first k items of `order` that they have not seen. `items` is the number of item codes."""
    lengths = np.minimum(np.where(k, k + seen.lengths, 0), len(order))
    lists = Lists(offsets_of(lengths), order.astype(np.int32)[ranges(np.zeros_like(lengths), lengths)], None)
    return lists.where(~holds(lists, seen, items)).head(k)


def seen_places(place: Array, seen: Sets, reach: int) -> Values:
    """For `rank_among_unseen`: each user's seen items whose `place` in the order is below `reach`, as sorted keys."""
    near = seen.where((place < reach).take(seen.item))
    return Values(near.offsets, np.sort((near.owner << 32) | place[near.item]))


def rank_among_unseen(seen: Values, user: Array, place: Array) -> Array:
    """The rank that `first_unseen` gives the item at each place for each user, or 0, without making the lists.

    It is the item's place, less the seen items that come before it.
    """
    keys = (user.astype(np.int64) << 32) | place
    at = np.searchsorted(seen.value, keys)
    return np.where(np.append(seen.value, -1)[at] != keys, place - (at - seen.starts[user]) + 1, 0)
