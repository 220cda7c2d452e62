"""Putting each list in order: by rank, by score or as written, with a rule for ties."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metrics.kernels.arrays import Array, sort_order, sort_within, spans
from metrics.kernels.ragged import Lists, Ragged
from metrics.kernels.threads import parallel
from metrics.study.runs import Run

# (list numbers, items) -> a key that is smaller for the row that wins a tie
TieBreak = Callable[[Array, Array], Array]


@dataclass(eq=False)
class Ordered:
    lists: Lists
    tied: Array  # the lists whose order rests on the rule for ties
    conflicting: Array  # the lists whose ranks and scores disagree


def order_lists(run: Run, by: str, float32: bool, tie_break: TieBreak | None) -> Ordered:
    """Order each group of `run`. `by` is rank, score or file, and names a column that the run has."""
    tied, conflicting = np.zeros(len(run), bool), np.zeros(len(run), bool)
    if by == "file":
        return Ordered(Lists(run.offsets, run.item, run.score), tied, conflicting)

    # Memory that is never written costs nothing, so these are free for a run that is in order.
    item, score = np.empty_like(run.item), None if run.score is None else np.empty_like(run.score)

    def keep(span: tuple[int, int], part: Run) -> None:
        rows = slice(run.offsets[span[0]], run.offsets[span[1]])
        item[rows] = part.item
        if score is not None:
            score[rows] = part.score

    def block(span: tuple[int, int]) -> bool:
        first, last = span
        part = run.between(first, last)
        if part.size < 2:
            return False
        # Entry i is about rows i and i + 1.
        together = np.ones(part.size + 1, bool)
        together[part.offsets] = False
        together = together[1:-1]
        keys = _keys(part, by, float32)
        if moved := bool((together & ~(keys[0][1:] > keys[0][:-1])).any()):
            order = rough_order(part, keys[0])
            leading = keys[0].take(order)
            # Where nothing else breaks a tie, equal keys in the order of the file are right as well.
            rising = leading[1:] > leading[:-1] if tie_break or len(keys) > 1 else leading[1:] >= leading[:-1]
            if (together & ~rising).any():
                order = sort_order(
                    part.owner, *keys, *([tie_break(part.owner + first, part.item)] if tie_break else [])
                )
            keep(span, part := part.gather(part.offsets, order))
            level = together & (part.item[1:] != part.item[:-1])
            for key in (key.take(order) for key in keys):
                level &= key[1:] == key[:-1]
            tied[first + part.owner_of(np.flatnonzero(level))] = True
        if part.rank is not None and part.score is not None:
            rank, score = part.rank, part.score
            rises = (score[1:] > score[:-1]) & (rank[1:] > rank[:-1])
            falls = (score[1:] < score[:-1]) & (rank[1:] < rank[:-1])
            conflicting[first + part.owner_of(np.flatnonzero(together & (rises | falls)))] = True
        return moved

    blocks = spans(run.offsets)
    moved = parallel(block, blocks)
    if not any(moved):
        return Ordered(Lists(run.offsets, run.item, run.score), tied, conflicting)
    for span, done in zip(blocks, moved, strict=True):
        if not done:
            keep(span, run.between(*span))
    return Ordered(Lists(run.offsets, item, score), tied, conflicting)


def rough_order(rows: Ragged, key: Array) -> Array:
    """The stable order within each group by the key's leading bits, which is nearly always that by the key.

    The group, those bits and the position fit one integer, so no slow `argsort` is needed. Check the result.
    """
    segment_bits, position_bits = len(rows).bit_length(), int(rows.lengths.max(initial=0)).bit_length()
    bits = np.add(key, 0.0, dtype=float).view(np.int64)  # -0.0 becomes 0.0
    bits ^= (bits >> 63) | np.iinfo(np.int64).min  # as unsigned integers, these rise as the floats do
    packed = bits.view(np.uint64) >> (segment_bits + position_bits) << position_bits
    starts = np.repeat(rows.starts, rows.lengths)
    packed |= (np.arange(rows.size) - starts).view(np.uint64)
    packed |= np.repeat(np.arange(len(rows), dtype=np.uint64) << (64 - segment_bits), rows.lengths)
    return (sort_within(packed, rows.lengths) & ((1 << position_bits) - 1)).view(np.int64) + starts


def _keys(run: Run, by: str, float32: bool) -> list[Array]:
    """Ascending sort keys. Equal ranks fall back on the score, and blanks (NaN) sort last."""
    keys = [run.rank] if by == "rank" and run.rank is not None else []
    if run.score is not None:
        with np.errstate(over="ignore"):
            keys.append(-run.score.astype(np.float32) if float32 else -run.score)
    return keys
