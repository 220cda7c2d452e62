"""Ranks and pair counts within each user, by sorting and not by visiting pairs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from metrics.kernels.arrays import Array, changes, dense_rank, sort_order
from metrics.kernels.ragged import Ragged


def _equal_stretches(*columns: Array) -> Ragged:
    return Ragged(np.append(np.flatnonzero(changes(*columns)), len(columns[0])))


def average_ranks(rows: Ragged, values: Array) -> Array:
    """From 1 within each segment; equal values share the mean of their ranks."""
    order = sort_order(rows.owner, values)
    equal = _equal_stretches(rows.owner, values[order])
    ranks = np.empty(rows.size)
    ranks[order] = np.repeat(rows.position[equal.starts] + (equal.lengths + 1) / 2, equal.lengths)
    return ranks


@dataclass(frozen=True, eq=False)
class PairCounts:
    """Per segment. A pair tied in both columns is in `tied_x` and in `tied_y`."""

    total: Array
    concordant: Array
    discordant: Array
    tied_x: Array
    tied_y: Array


def count_pairs(rows: Ragged, x: Array, y: Array) -> PairCounts:
    x, y = dense_rank(x), dense_rank(y)
    order = sort_order(rows.owner, x, y)

    def tied(*columns: Array) -> Array:
        return rows.sum(_equal_stretches(rows.owner, *columns).position)

    total = rows.lengths * (rows.lengths - 1) / 2
    tied_x, tied_both = tied(x[order]), tied(x[order], y[order])
    tied_y = tied(y[sort_order(rows.owner, y)])
    discordant = rows.sum(_larger_before(rows, y[order]))
    return PairCounts(total, total - tied_x - tied_y + tied_both - discordant, discordant, tied_x, tied_y)


def _larger_before(rows: Ragged, values: Array) -> Array:
    """Per value, the larger ones earlier in its segment: merge sort's inversion count, a level at a time."""
    count = np.zeros(rows.size)
    span, length = int(values.max(initial=0)) + 1, rows.lengths[rows.owner]
    width, index = 1, np.flatnonzero(length > 1)
    while len(index):
        position = rows.position[index]
        block, late = (index - position % (2 * width)) * span, position & width > 0
        keys = block + values[index]
        early = np.sort(keys[~late])
        count[index[late]] += np.searchsorted(early, block[late] + span) - np.searchsorted(early, keys[late], "right")
        width *= 2
        index = index[length[index] > width]
    return count
