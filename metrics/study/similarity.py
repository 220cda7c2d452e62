"""Cosine similarity between items, in blocks whose size does not grow with the audience or the catalogue."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from metrics.errors import Unavailable
from metrics.kernels.arrays import BLOCK, Array, changes, counts_of, divide, offsets_of, sort_order, spans, take
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.ragged import Lists, Ragged, Sets
from metrics.kernels.threads import parallel
from metrics.kernels.tokens import token_of
from metrics.lacks import lack_of
from metrics.study.attributes import matrix
from metrics.study.catalog import Catalog

# Numbers held at once by one thread.
CELLS = 1 << 20
# History entries that are counted at once.
BAND = 1 << 23
# Counts of shared users that are kept for the next system, at two bytes each as a rule.
KEPT_CELLS = 1 << 27
# Sorting one entry costs about as much as zeroing this many cells of a table.
SORT_COST = 256
# Up to this many combinations of categories, their similarities are looked up in a table.
MOST_COMBINATIONS = 2048
LONG_HISTORY, MOST_LONG_HISTORIES = 1000, 512
NEEDS = {"embedding": "embeddings", "category": "categories", "history": "history", "auto": "similarity"}
# Each fold has a catalogue of its own, but the same categories.
_OF_FOLDS: Memo[Similarity] = Memo(0)


@dataclass(frozen=True)
class Reduce:
    """How to reduce each row of similarities to a number. `rows` may overwrite them; `padding` fills short rows."""

    rows: Callable[[Array], Array]
    padding: float

    def __call__(self, sims: Array, lengths: Array) -> Array:
        if (shortest := lengths.min()) < (width := sims.shape[1]):
            np.copyto(sims[:, shortest:], self.padding, where=np.arange(shortest, width) >= lengths[:, None])
        return self.rows(sims)


def row_sums(values: Array) -> Array:
    """The sum of each row. On short rows this is three times as fast as `sum(axis=1)`."""
    return np.einsum("ij->i", values)


SUM = Reduce(row_sums, 0)


def choose_similarity(catalog: Catalog, wanted: str = "auto") -> str | None:
    has = {
        "embedding": catalog.embedding is not None,
        "category": "categories" in catalog.columns,
        "history": catalog.history is not None,
    }
    return next((kind for kind, present in has.items() if present and wanted in (kind, "auto")), None)


def counts_shared_users(catalog: Catalog, wanted: str | None) -> bool:
    """Whether the similarity is `SharedUsers`, which is fast only when it is asked about all users at once."""
    return wanted is not None and choose_similarity(catalog, wanted) == "history"


def similarity_of(catalog: Catalog, wanted: str) -> Similarity:
    if (kind := choose_similarity(catalog, wanted)) is None:
        raise Unavailable(lack_of(NEEDS[wanted]))

    def build() -> Similarity:
        if catalog.embedding is not None and kind == "embedding":
            # Scaled first, so that squaring overflows nothing.
            vectors = divide(catalog.embedding, np.abs(catalog.embedding).max(axis=1, keepdims=True))
            return DenseVectors(divide(vectors, np.linalg.norm(vectors, axis=1, keepdims=True)), lowest=-1)
        if catalog.history is not None and kind == "history":
            return SharedUsers(catalog.history, catalog.popularity_rank)
        sets, width = catalog.categories.sets, len(catalog.categories.names)
        return _OF_FOLDS.get(token_of((sets.offsets, sets.item, width)), lambda: _by_categories(sets, width))

    return catalog.memo.get(("similarity", kind), build)


def _by_categories(sets: Sets, width: int) -> Similarity:
    unit = matrix(sets, width, sets.lengths[sets.owner] ** -0.5)
    if width > 64:
        return SparseVectors(unit)
    bits = matrix(sets, width, np.ones(sets.size, np.uint64)) @ (np.uint64(1) << np.arange(width, dtype=np.uint64))
    _, examples, combination = np.unique(bits, return_index=True, return_inverse=True)
    if len(examples) > MOST_COMBINATIONS:
        return DenseVectors(unit.toarray())
    return FewVectors(unit[examples].toarray(), combination)


class Similarity(ABC):
    lowest = 0.0
    slight = False  # whether most similarities are just above 0
    block_slots = BLOCK // 4  # the size of matrix on which `among` is fastest

    @abstractmethod
    def among(self, items: Array) -> Callable[[Array], Array]:
        """For a matrix of items, a function from a column per row to that item's similarities to its whole row."""

    @abstractmethod
    def against(self, lists: Lists, sets: Sets | Lists, lengths: Array, reduce: Reduce) -> Array:
        """Per slot, `reduce` of its similarities to the first `lengths` of the user's items in `sets`; 0 for none."""

    def to_earlier(self, lists: Lists, reduce: Reduce) -> Array:
        """Per slot, `reduce` of its similarities to the items above it."""
        return self.against(lists, lists, lists.position, reduce)

    def to_sets(self, lists: Lists, sets: Sets | Lists, reduce: Reduce) -> Array:
        """Per slot, `reduce` of its similarities to the user's items in `sets`."""
        return self.against(lists, sets, sets.lengths[lists.owner], reduce)

    def sum_to_sets(self, lists: Lists, sets: Sets | Lists) -> Array:
        return self.to_sets(lists, sets, SUM)

    def sum_within(self, lists: Lists) -> Array:
        """Per list, the sum over its unordered pairs."""
        return lists.sum(self.to_earlier(lists, SUM))


def _windows(pool: Array, lengths: Array) -> Array:
    """A view whose row i is `pool` from i on, wide enough for any of `lengths`."""
    width = int(lengths.max(initial=1))
    return sliding_window_view(np.append(pool, np.zeros(width, pool.dtype)), width)


def _batches(lengths: Array, cells: int) -> Iterator[tuple[Array, int]]:
    """Batches of rows of similar length, each with the width to pad to. Empty rows are left out."""
    rows = np.flatnonzero(lengths)
    kind = (2 * np.log2(lengths[rows])).astype(np.uint8)
    order = np.argsort(kind, kind="stable")
    for alike in np.split(rows[order], np.flatnonzero(changes(kind[order])))[1:]:
        width = int(lengths[alike].max())
        step = max(cells // width, 1)
        yield from ((alike[first : first + step], width) for first in range(0, len(alike), step))


class Vectors(Similarity):
    """Similarity of dense unit vectors. A sum of similarities is one dot product with a sum of vectors."""

    def __init__(self, unit: Any, width: int) -> None:
        self.unit = unit
        self._rows = max(CELLS // 2 // width, 1)  # the vectors that make a block

    @abstractmethod
    def _dots(self, left: Any, left_rows: Array, right: Any, right_rows: Array) -> Array:
        """The dot product of each pair of rows."""

    def _blocked_dots(self, left: Any, left_rows: Array, right: Any, right_rows: Array) -> Array:
        blocks = (slice(start, start + self._rows) for start in range(0, len(left_rows), self._rows))
        return np.concatenate([np.zeros(0), *(self._dots(left, left_rows[at], right, right_rows[at]) for at in blocks)])

    def _summed(self, sets: Sets | Lists) -> Any:
        return matrix(Sets(sets.offsets, sets.item), self.unit.shape[0]) @ self.unit

    def _squared_norms(self, vectors: Any) -> Array:
        rows = np.arange(vectors.shape[0])
        return self._blocked_dots(vectors, rows, vectors, rows)

    @lazy
    def _own_norms(self) -> Array:
        return self._squared_norms(self.unit)

    def sum_to_sets(self, lists: Lists, sets: Sets | Lists) -> Array:
        def block(span: tuple[int, int]) -> Array:
            part = lists.between(*span)
            return self._blocked_dots(self._summed(sets.between(*span)), part.owner, self.unit, part.item)

        return np.concatenate([np.zeros(0), *parallel(block, spans(lists.offsets, most=self._rows))])

    def sum_within(self, lists: Lists) -> Array:
        blocks = spans(lists.offsets, most=self._rows)
        norms = parallel(lambda span: self._squared_norms(self._summed(lists.between(*span))), blocks)
        return (np.concatenate([np.zeros(0), *norms]) - lists.sum(self._own_norms[lists.item])) / 2


class SparseVectors(Vectors):
    def __init__(self, unit: Any) -> None:
        super().__init__(unit, max(unit.nnz // unit.shape[0], 8))

    def _dots(self, left: Any, left_rows: Array, right: Any, right_rows: Array) -> Array:
        # A left row may be the sum of a whole history, so it is looked into and never copied.
        picked = right[right_rows]
        entries = Ragged(picked.indptr)
        return entries.sum(left[left_rows[entries.owner], picked.indices] * picked.data if picked.nnz else picked.data)

    def _summed(self, sets: Sets | Lists) -> Any:
        return super()._summed(sets).sorted_indices()

    def among(self, items: Array) -> Callable[[Array], Array]:
        def similar_to(column: Array) -> Array:
            chosen = np.repeat(items[np.arange(len(items)), column], items.shape[1])
            return self._blocked_dots(self.unit, chosen, self.unit, items.ravel()).reshape(items.shape)

        return similar_to

    def against(self, lists: Lists, sets: Sets | Lists, lengths: Array, reduce: Reduce) -> Array:
        item, starts = lists.item, sets.starts[lists.owner]
        result, windows = np.zeros(lists.size), _windows(sets.item, lengths)

        def block(batch: tuple[Array, int]) -> None:
            rows, width = batch
            others = windows[starts[rows], :width].ravel()
            sims = self._blocked_dots(self.unit, np.repeat(item[rows], width), self.unit, others)
            result[rows] = reduce(sims.reshape(-1, width), lengths[rows])

        parallel(block, _batches(lengths, BLOCK))
        return result


class DenseVectors(Vectors):
    def __init__(self, unit: Array, lowest: float = 0.0) -> None:
        super().__init__(unit, unit.shape[1])
        self.lowest, self.block_slots = lowest, min(CELLS // 2 // unit.shape[1], Similarity.block_slots)

    def _squared_norms(self, vectors: Any) -> Array:
        return np.einsum("ij,ij->i", vectors, vectors)

    def among(self, items: Array) -> Callable[[Array], Array]:
        vectors, rows = self.unit.take(items, axis=0), np.arange(len(items))
        return lambda column: (vectors @ vectors[rows, column, :, None])[:, :, 0]

    def _dots(self, left: Any, left_rows: Array, right: Any, right_rows: Array) -> Array:
        return np.einsum("ij,ij->i", left.take(left_rows, axis=0), right.take(right_rows, axis=0))

    def against(self, lists: Lists, sets: Sets | Lists, lengths: Array, reduce: Reduce) -> Array:
        # Lists of one length make a stack of small matrix products, which beats fetching two vectors per pair.
        result, windows = np.zeros(lists.size), _windows(sets.item, sets.lengths)

        def block(job: tuple[Array, int, int]) -> None:
            users, length, width = job
            others = self.unit.take(windows[sets.starts[users], :width], axis=0).mT
            height = max(CELLS // max(width, self.unit.shape[1]), 1)
            for first in range(0, length, height):
                slots = lists.starts[users, None] + np.arange(first, min(first + height, length))
                sims = self.unit.take(lists.item[slots], axis=0) @ others
                result[slots.ravel()] = reduce(sims.reshape(-1, width), lengths[slots.ravel()])

        jobs = []
        for length in np.unique(lists.lengths[lists.lengths > 0]).tolist():
            users, cells = np.flatnonzero(lists.lengths == length), BLOCK // max(length, self.unit.shape[1])
            jobs += [(users[rows], length, width) for rows, width in _batches(sets.lengths[users], cells)]
        parallel(block, jobs)
        return np.where(lengths > 0, result, 0)


class FewVectors(DenseVectors):
    """Items that share a few distinct vectors, whose similarities fit in a table. Item i has `distinct[code[i]]`."""

    def __init__(self, distinct: Array, code: Array) -> None:
        super().__init__(distinct[code])
        self.code, self.table = code.astype(np.int32), distinct @ distinct.T
        self.block_slots, self._distinct = Similarity.block_slots, distinct

    def _summed(self, sets: Sets | Lists) -> Any:
        return matrix(Sets(sets.offsets, self.code.take(sets.item)), len(self._distinct)) @ self._distinct

    def among(self, items: Array) -> Callable[[Array], Array]:
        code, rows = self.code[items].astype(np.intp), np.arange(len(items))
        return lambda column: self.table.take(code + code[rows, column, None] * len(self.table))

    def against(self, lists: Lists, sets: Sets | Lists, lengths: Array, reduce: Reduce) -> Array:
        table_row, starts = self.code[lists.item] * len(self.table), sets.starts[lists.owner]
        result, windows = np.zeros(lists.size), _windows(self.code[sets.item], lengths)

        def block(batch: tuple[Array, int]) -> None:
            rows, width = batch
            sims = self.table.take(windows[starts[rows], :width] + table_row[rows, None])
            result[rows] = reduce(sims, lengths[rows])

        parallel(block, _batches(lengths, BLOCK // 2))
        return result


def _longest(history: Sets) -> Array:
    """The few users whose histories hold so many pairs of items that they would slow the counting down."""
    pairs = history.lengths.astype(float) ** 2
    users = np.flatnonzero((history.lengths > LONG_HISTORY) & (pairs > pairs.sum() / MOST_LONG_HISTORIES))
    return users if pairs[users].sum() > pairs.sum() / 2 else users[:0]


class SharedUsers(Similarity):
    """Cosine over the items' history users. These vectors are too long to add up, so it is computed pair by pair.

    The users that a band of items shares with all others are counted once for all its slots. Items are numbered by
    `place`, most popular first, which keeps the busiest counts together in the processor's cache. A very long
    history would add the square of its length to that counting, so its user is a bit in each of their items' `bits`.
    """

    slight = True

    def __init__(self, history: Sets, place: Array) -> None:
        self.place, self.items = place.astype(np.min_scalar_type(len(place))), len(place)
        history = Sets(history.offsets, take(place, history.item))
        self.popularity = counts_of(history.item, self.items)
        self.weight = divide(1, np.sqrt(self.popularity))
        self.bits = np.zeros((-(-len(longest := _longest(history)) // 64), self.items), np.uint64)
        for at, user in enumerate(longest.tolist()):
            self.bits[at // 64, history.between(user, user + 1).item] |= np.uint64(1 << at % 64)
        history = history.head(np.where(np.isin(np.arange(len(history)), longest), 0, history.lengths))
        self.by_user = matrix(history, self.items, np.ones(history.size, np.uint8))
        self.by_item = self.by_user.T.tocsr()
        entries = self.by_item @ history.lengths
        self.bands = spans(offsets_of(entries + np.minimum(self.items, entries * SORT_COST) // 4), BAND)
        self._kept: Memo[Callable[[Array], Array]] = Memo(math.inf)  # KEPT_CELLS bounds it
        self.block_slots = BAND * 3 // 2  # each call may have to count a band again, so the calls are few and large

    def among(self, items: Array) -> Callable[[Array], Array]:
        place = self.place[items].astype(np.int64)
        weight, (count, width) = self.weight[place], place.shape
        # If all pairs fit in memory, the bands are counted once, and not for every column.
        pairs = self._to_own_row(place, np.arange(place.size)) if place.size * width <= KEPT_CELLS else None

        def similar_to(column: Array) -> Array:
            chosen = place.take(slots := np.arange(count) * width + column)
            sims = (self._to_own_row(place, slots) if pairs is None else pairs.take(slots, axis=0)).astype(float)
            if len(self.bits):
                sims += self._shared_bits(chosen, place)
            sims *= weight
            sims *= self.weight[chosen, None]
            return sims

        return similar_to

    def _to_own_row(self, place: Array, slots: Array) -> Array:
        """For some cells of a matrix of items, how many users each shares with every item of its row."""
        width, order = place.shape[1], sort_order(item := place.take(slots))
        item, step = item[order], max(BLOCK // 4 // width, 1)
        counts = np.empty((len(slots), width), np.min_scalar_type(self.popularity[0]))

        def fill(band: tuple[int, int]) -> None:
            begin, end = np.searchsorted(item, band)
            shared = self._shared(band) if begin < end else np.asarray
            for at in (slice(first, min(first + step, end)) for first in range(begin, end, step)):
                cells = place.take(slots[order[at]] // width, axis=0)
                cells += ((item[at] - band[0]) * self.items)[:, None]
                counts[order[at]] = shared(cells)

        parallel(fill, self.bands)
        return counts

    def _shared_bits(self, items: Array, others: Array) -> Any:
        """How many users with very long histories have both each item and each of its row of others."""
        return sum(np.bitwise_count(bits.take(others) & bits[items, None]).astype(np.uint32) for bits in self.bits)

    def _shared(self, band: tuple[int, int]) -> Callable[[Array], Array]:
        kept = band[1] * self.items <= KEPT_CELLS
        return self._kept.get(band, lambda: self._count(*band)) if kept else self._count(*band)

    def against(self, lists: Lists, sets: Sets | Lists, lengths: Array, reduce: Reduce) -> Array:
        item = self.place[lists.item].astype(np.int64)
        order = sort_order(item)
        item, starts, lengths = item[order], sets.starts[lists.owner[order]], lengths[order]
        result, windows = np.zeros(lists.size), _windows(take(self.place, sets.item), lengths)

        def block(band: tuple[int, int]) -> None:
            begin, end = np.searchsorted(item, band)
            if not lengths[begin:end].any():
                return
            shared = self._shared(band)
            for rows, width in _batches(lengths[begin:end], BLOCK // 4):
                rows = rows + begin
                cells = windows[starts[rows], :width].astype(np.int64)
                sims, more = self.weight.take(cells), self._shared_bits(item[rows], cells)
                cells += ((item[rows] - band[0]) * self.items)[:, None]
                sims *= shared(cells) + more if len(self.bits) else shared(cells)
                sims *= self.weight[item[rows], None]
                result[order[rows]] = reduce(sims, lengths[rows])

        parallel(block, self.bands)
        return result

    def _count(self, first: int, last: int) -> Callable[[Array], Array]:
        """Looks up how many users have both of two items, by the cell of a table with a row per item of the band."""
        from scipy.sparse import csr_array

        edges, height = self.by_item.indptr[first : last + 1], last - first
        histories = self.by_user[self.by_item.indices[edges[0] : edges[-1]]]
        offsets = histories.indptr[edges - edges[0]]
        if height * self.items > SORT_COST * histories.nnz:
            keys = np.sort(np.repeat(np.arange(height) * self.items, np.diff(offsets)) + histories.indices)
            return lambda cells: np.searchsorted(keys, cells, "right") - np.searchsorted(keys, cells)
        # Making the rows dense adds up their repeated entries, many times faster than a sparse product does.
        ones = histories.data.astype(np.min_scalar_type(self.popularity[first]), copy=False)
        return csr_array((ones, histories.indices, offsets), (height, self.items)).toarray().take
