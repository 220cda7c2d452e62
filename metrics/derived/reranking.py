"""A system's lists in a new order, which trades its scores against popularity, similarity or miscalibration.

`strength` is the weight of what is traded. Only the first `depth` places are filled anew (None means all), and the
other items follow in their old order. Ties keep the old order too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from metrics.derived.combining import by_score, in_blocks, scaled
from metrics.kernels.arrays import Array, divide, ranges, sort_order
from metrics.kernels.ragged import Lists, Ragged, Sets
from metrics.study.attributes import Labels, matrix
from metrics.study.similarity import Similarity

SMOOTHING = 0.01  # the default of the metric `miscalibration`
CALIBRATED_SLOTS = 1 << 15
SPARE = 8  # the fewest items below the places to fill that are tried at first

# Takes lists of one length as a matrix, with their users. It returns a function that is told the column just placed
# in each row (None at first), and gives the cost of placing each item next.
Costs = Callable[[Array, Array], Callable[[Array | None], Array | float]]


def against_popularity(lists: Lists, strength: float, depth: int | None, popularity: Array) -> Lists:
    """By (1 − strength) × scaled score − strength × popularity / greatest popularity."""
    cost = strength * divide(popularity, popularity.max(initial=0))

    def block(first: int, last: int) -> Lists:
        part = lists.between(first, last)
        value = (1 - strength) * scaled(part) - cost[part.item]
        if depth is None:
            return by_score(Lists(part.offsets, part.item, value))
        slots = by_score(Lists(part.offsets, np.arange(part.size), value)).item
        place = np.empty(part.size, np.int64)
        place[slots] = np.minimum(part.position, depth)
        return _by_place(part, place)

    return in_blocks(block, lists.offsets)


def mmr(lists: Lists, strength: float, depth: int | None, similarity: Similarity) -> Lists:
    """Maximal marginal relevance (Carbonell and Goldstein 1998): the cost is the greatest similarity to those above."""

    def costs(items: Array, _: Array) -> Callable[[Array | None], Array | float]:
        similar_to, greatest = similarity.among(items), np.full(items.shape, -np.inf)
        return lambda placed: 0.0 if placed is None else np.maximum(greatest, similar_to(placed), out=greatest)

    return _greedy(lists, strength, depth, costs, similarity.block_slots, similarity.slight)


def calibrated(lists: Lists, strength: float, depth: int | None, history: Sets, categories: Labels) -> Lists:
    """Calibrated recommendations (Steck 2018): the cost is the miscalibration of the list with the item added."""

    def costs(items: Array, users: Array) -> _Miscalibration:
        return _Miscalibration(items, history.pick(history.starts[users], history.lengths[users]), categories)

    return _greedy(lists, strength, depth, costs, CALIBRATED_SLOTS)


def _by_place(lists: Lists, place: Array) -> Lists:
    return Lists(lists.offsets, lists.item[sort_order(lists.owner, place)], None)


def _of_equal_length(lists: Lists) -> Iterator[tuple[Array, Array]]:
    """For each length of list, its users and the matrix of their slots."""
    for length in np.unique(lists.lengths[lists.lengths > 0]).tolist():
        users = np.flatnonzero(lists.lengths == length)
        yield users, lists.starts[users, None] + np.arange(length)


def _greedy(
    lists: Lists, strength: float, depth: int | None, costs: Costs, block_slots: int, slight: bool = False
) -> Lists:
    """Fill each place with the item that has the highest (1 − strength) × scaled score − strength × cost.

    Costs that are `slight` are small and never negative, so items far down seldom rise. Only the top of each list is
    tried then, and the whole list where the next item's score alone could have won a place.
    """
    # Users with lists of one length take each step together, so they are brought side by side.
    users = sort_order(lists.lengths)

    def block(first: int, last: int) -> Lists:
        own = users[first:last]
        part = lists.pick(lists.starts[own], lists.lengths[own])
        worth, place = (1 - strength) * scaled(part), np.empty(part.size, np.int64)

        def fill(among: Array, slots: Array, steps: int) -> Array:
            """Place `steps` of each row's slots, and return the least value that won a place in each."""
            free, cost_after, rows = worth[slots], costs(part.item[slots], own[among]), np.arange(len(slots))
            placed, value, least = None, np.empty(slots.shape), np.full(len(slots), np.inf)
            for step in range(steps):
                np.multiply(cost_after(placed), -strength, out=value)
                placed = np.add(value, free, out=value).argmax(axis=1)
                free[rows, placed], place[slots[rows, placed]] = -np.inf, step
                np.minimum(least, value[rows, placed], out=least)
            return least

        for among, slots in _of_equal_length(part):
            place[slots] = steps = min(depth or part.size, slots.shape[1])
            if slight and 2 * (top := steps + max(steps // 2, SPARE)) <= slots.shape[1]:
                unsure = fill(among, slots[:, :top], steps) < worth[slots[:, top]]
                among, slots = among[unsure], slots[unsure]
                place[slots] = steps
            if len(among):
                fill(among, slots, steps)
        return _by_place(part, place)

    made = in_blocks(block, np.append(0, np.cumsum(lists.lengths[users])), block_slots)
    back = np.argsort(users)
    return made.pick(made.starts[back], made.lengths[back])


class _Miscalibration:
    """The costs of `calibrated`.

    The divergence has a term for each category of a user's history. Adding an item changes all terms alike, as the list
    grows, and those of the item's own categories further. Only that second part is worked out for each item.
    """

    def __init__(self, items: Array, history: Sets, categories: Labels) -> None:
        past = (matrix(history, len(categories.sets)) @ categories.mix).sorted_indices()
        self.terms = terms = Sets(past.indptr.astype(np.int64), past.indices)
        self.wanted = past.data / terms.sum(past.data)[terms.owner]
        self.has_categories = categories.sets.lengths[items] > 0
        # An entry for each category of each item that its user's history has too.
        own = categories.sets.pick(categories.sets.starts[items.ravel()], categories.sets.lengths[items.ravel()])
        term = terms.find(own.owner // items.shape[1], own.item)
        self.slot, self.term, self.share = own.owner[term >= 0], term[term >= 0], 1 / own.lengths[own.owner[term >= 0]]
        self.entries = Ragged.by_owner(self.slot, items.size)
        self.listed, self.count = np.zeros(terms.size), np.zeros(len(items))

    def __call__(self, placed: Array | None) -> Array:
        users, width = self.has_categories.shape
        if placed is not None:
            slots = np.arange(users) * width + placed
            entries = ranges(self.entries.starts[slots], self.entries.lengths[slots])
            self.listed[self.term[entries]] += self.share[entries]
            self.count += self.has_categories.ravel()[slots]
        wanted, count = self.wanted, self.count[self.terms.owner]
        now, grown = ((1 - SMOOTHING) * self.listed / n + SMOOTHING * wanted for n in (np.maximum(count, 1), count + 1))
        same, diluted = (self.terms.sum(wanted * np.log2(wanted / shown))[:, None] for shown in (now, grown))
        rise = ((1 - SMOOTHING) / (count + 1) / grown)[self.term] * self.share
        relief = np.bincount(self.slot, wanted[self.term] * np.log2(1 + rise), users * width).reshape(users, width)
        return np.where(self.has_categories, diluted - relief, same)
