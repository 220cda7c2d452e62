"""Lists made from several systems' lists. All arguments have a list for each of the same users."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from metrics.kernels.arrays import Array, changes, divide, offsets_of, ranges, sort_order, spans
from metrics.kernels.ragged import Lists
from metrics.kernels.threads import parallel
from metrics.study.ordering import order_lists
from metrics.study.runs import Run


def scaled(lists: Lists) -> Array:
    """Each user's scores mapped to 0..1 by their least and greatest.

    Scores that are all equal give 0, and so does a blank among others. Positions stand in where a list has no scores,
    or where its order overrules them, as ranks do distances.
    """

    def each(values: Array) -> Array:
        return np.repeat(values, lists.lengths)

    def by_position() -> Array:
        last = each(lists.lengths - 1)
        return divide(last - lists.position, last)

    if lists.score is None:
        return by_position()
    # Halving is exact, and keeps the range of very large scores finite.
    score = np.nan_to_num(lists.score.astype(float), copy=False, nan=np.nan) / 2
    least, greatest = lists.reduce(np.fmin, score, 0), lists.reduce(np.fmax, score, 0)
    values = np.fmax(divide(score - each(least), each(greatest - least)), 0)
    rises = np.flatnonzero(values[1:] > values[:-1]) + 1
    unusable, owner = np.isnan(least), lists.owner_of(rises)
    unusable[owner[rises != lists.starts[owner]]] = True
    return np.where(each(unusable), by_position(), values) if unusable.any() else values


def by_score(lists: Lists) -> Lists:
    """Highest score first. Ties keep their order."""
    return order_lists(Run(lists.offsets, lists.item, lists.score, None, None), "score", False, None).lists


def in_blocks(make: Callable[[int, int], Lists], offsets: Array, rows: int = 1 << 16) -> Lists:
    """Join what `make(first, last)` gives for consecutive blocks of users, each with about `rows` of `offsets`."""
    parts = parallel(lambda span: make(*span), spans(offsets, rows) or [(0, 0)])
    lengths, item = (np.concatenate([getattr(part, name) for part in parts]) for name in ("lengths", "item"))
    scores = [part.score for part in parts if part.score is not None]
    return Lists(offsets_of(lengths), item, np.concatenate(scores) if scores else None)


def _chained(parents: Sequence[Lists], values: Sequence[Array] | None = None) -> Lists:
    """For each user, the parents' lists end to end, with `values` as their scores."""
    offsets = offsets_of(np.sum([parent.lengths for parent in parents], axis=0))
    item, score = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
    starts = offsets[:-1]
    for at, parent in enumerate(parents):
        places = ranges(starts, parent.lengths)
        item[places], starts = parent.item, starts + parent.lengths
        if values is not None:
            score[places] = values[at]
    return Lists(offsets, item, None if values is None else score)


def _first_slots(chain: Lists) -> Array:
    """For each slot, the first slot of the same list that holds its item."""
    pair = chain.owner * (int(chain.item.max(initial=0)) + 1) + chain.item
    order, first = sort_order(pair), np.empty(chain.size, np.int64)
    new = changes(pair[order])
    first[order] = order[new][np.cumsum(new) - 1]
    return first


def _blockwise(parents: Sequence[Lists], combine: Callable[[list[Lists]], Lists]) -> Lists:
    offsets = np.sum([parent.offsets for parent in parents], axis=0)
    return in_blocks(lambda first, last: combine([parent.between(first, last) for parent in parents]), offsets)


def fallback(parents: Sequence[Lists]) -> Lists:
    """The first parent's items, then those of the second that are not yet listed, and so on."""

    def combine(parts: list[Lists]) -> Lists:
        chain = _chained(parts)
        return chain.where(_first_slots(chain) == np.arange(chain.size))

    return _blockwise(parents, combine)


def route(usual: Lists, other: Lists, flags: Array) -> Lists:
    """`other`'s list for the flagged users, and `usual`'s for the rest. It has scores if both have."""
    parts = [usual.head(usual.lengths * ~flags), other.head(other.lengths * flags)]
    scores = [part.score for part in parts if part.score is not None]
    return _chained(parts, scores if len(scores) == len(parts) else None)


def fuse(parents: Sequence[Lists], method: str, weights: Sequence[float], c: float = 60) -> Lists:
    """Rank fusion, with ties in the order of `fallback`.

    `method` is rrf (Cormack et al. 2009), sum or mnz (Fox and Shaw 1994), or borda (Aslam and Montague 2001).
    """

    def combine(parts: list[Lists]) -> Lists:
        chain = _chained(parts)
        first = _first_slots(chain)
        kept = first == np.arange(chain.size)
        union = chain.where(kept)

        def total(values: Sequence[Array], factors: Sequence[float] = weights) -> Array:
            weighted = _chained(parts, [factor * own for factor, own in zip(factors, values, strict=True)])
            return np.bincount(first, weighted.score, chain.size)[kept]

        if method == "rrf":
            score = total([1 / (c + part.rank) for part in parts])
        elif method == "sum":
            score = total([scaled(part) for part in parts])
        elif method == "mnz":
            score = total([scaled(part) for part in parts], [1] * len(parts)) * total([np.ones(1)] * len(parts))
        else:
            # The items that a parent does not list share the points that it has left over.
            left = [(union.lengths - part.lengths + 1) / 2 for part in parts]
            above = [(union.lengths - own)[p.owner] - p.position for p, own in zip(parts, left, strict=True)]
            score = total(above) + np.dot(weights, left)[union.owner]
        return by_score(Lists(union.offsets, union.item, score.astype(float, copy=False)))

    return _blockwise(parents, combine)
