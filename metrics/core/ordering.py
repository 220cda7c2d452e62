"""Putting each list in order: by rank, by score or as written, with a rule for ties."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metrics.core.arrays import Array, sort_order, spans
from metrics.core.ragged import Lists
from metrics.core.runs import Run
from metrics.core.threads import parallel

# (list numbers, items) -> a key that is smaller for the row that wins a tie
TieBreak = Callable[[Array, Array], Array]


@dataclass(eq=False)
class Ordered:
    lists: Lists
    tied: Array  # the lists whose order rests on the rule for ties
    conflicting: Array  # the lists whose ranks and scores disagree


def order_lists(run: Run, by: str, float32: bool, tie_break: TieBreak | None) -> Ordered:
    """Order each segment of `run`. `by` is rank, score or file, and names a column that the run has."""
    tied, conflicting = np.zeros(len(run), bool), np.zeros(len(run), bool)
    if by == "file":
        return Ordered(Lists(run.offsets, run.item, run.score), tied, conflicting)

    def block(span: tuple[int, int]) -> Array | None:
        first, last = span
        part = run.between(first, last)
        if part.size < 2:
            return None
        # Entry i is about rows i and i + 1.
        together = np.ones(part.size + 1, bool)
        together[part.offsets] = False
        together = together[1:-1]
        keys, order = _keys(part, by, float32), None
        if (together & ~(keys[0][1:] > keys[0][:-1])).any():
            last_key = [tie_break(part.owner + first, part.item)] if tie_break else []
            order = sort_order(part.owner, *keys, *last_key).astype(np.int32)
            part = part.gather(part.offsets, order)
            keys = [key[order] for key in keys]
            level = together & (part.item[1:] != part.item[:-1])
            for key in keys:
                level &= key[1:] == key[:-1]
            tied[first + part.owner_of(np.flatnonzero(level))] = True
        if part.rank is not None and part.score is not None:
            rank, score = part.rank, part.score
            rises = (score[1:] > score[:-1]) & (rank[1:] > rank[:-1])
            falls = (score[1:] < score[:-1]) & (rank[1:] < rank[:-1])
            conflicting[first + part.owner_of(np.flatnonzero(together & (rises | falls)))] = True
        return order

    blocks = spans(run.offsets)
    orders = parallel(block, blocks)
    item, score = run.item, run.score
    if any(order is not None for order in orders):
        item, score = item.copy(), None if score is None else score.copy()
        for (first, last), order in zip(blocks, orders, strict=True):
            rows = slice(run.offsets[first], run.offsets[last])
            for column in (item, score):
                if order is not None and column is not None:
                    column[rows] = column[rows][order]
    return Ordered(Lists(run.offsets, item, score), tied, conflicting)


def _keys(run: Run, by: str, float32: bool) -> list[Array]:
    """Ascending sort keys. Equal ranks fall back on the score, and blanks (NaN) sort last."""
    keys = [run.rank] if by == "rank" and run.rank is not None else []
    if run.score is not None:
        with np.errstate(over="ignore"):
            keys.append(-run.score.astype(np.float32) if float32 else -run.score)
    return keys
