"""Ranks and concordant pairs within each group, for rank correlations. Sorting avoids visiting every pair."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from metrics.kernels.arrays import Array, changes, dense_rank, sort_order
from metrics.kernels.ragged import Ragged


def _tie_groups(*columns: Array) -> Ragged:
    return Ragged(np.append(np.flatnonzero(changes(*columns)), len(columns[0])))


def average_ranks(rows: Ragged, values: Array) -> Array:
    """Ranks from 1 within each group. Equal values share the mean of their ranks."""
    order = sort_order(rows.owner, values)
    equal = _tie_groups(rows.owner, values[order])
    ranks = np.empty(rows.size)
    ranks[order] = np.repeat(rows.position[equal.starts] + (equal.lengths + 1) / 2, equal.lengths)
    return ranks


@dataclass(frozen=True, eq=False)
class PairCounts:
    """The number of pairs of each kind in each group. A pair tied in both columns is in `tied_x` and in `tied_y`."""

    total: Array
    concordant: Array
    discordant: Array
    tied_x: Array
    tied_y: Array


def count_pairs(rows: Ragged, x: Array, y: Array) -> PairCounts:
    x, y = dense_rank(x), dense_rank(y)
    order = sort_order(rows.owner, x, y)

    def tied(*columns: Array) -> Array:
        return rows.sum(_tie_groups(rows.owner, *columns).position)

    total = rows.lengths * (rows.lengths - 1) / 2
    tied_x, tied_both = tied(x[order]), tied(x[order], y[order])
    tied_y = tied(y[sort_order(rows.owner, y)])
    discordant = rows.sum(_inversions(rows, y[order]))
    return PairCounts(total, total - tied_x - tied_y + tied_both - discordant, discordant, tied_x, tied_y)


def _inversions(rows: Ragged, values: Array) -> Array:
    """For each value, how many larger ones precede it in its group. Counted as in a bottom-up merge sort."""
    count = np.zeros(rows.size)
    span, length = int(values.max(initial=0)) + 1, rows.lengths[rows.owner]
    width, index = 1, np.flatnonzero(length > 1)
    while len(index):
        position = rows.position[index]
        block, is_right = (index - position % (2 * width)) * span, position & width > 0
        keys = block + values[index]
        left = np.sort(keys[~is_right])
        count[index[is_right]] += np.searchsorted(left, block[is_right] + span) - np.searchsorted(
            left, keys[is_right], "right"
        )
        width *= 2
        index = index[length[index] > width]
    return count
