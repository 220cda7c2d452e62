"""Cosine similarity between items, in bounded blocks and never as an item × item matrix."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from metrics.core.arrays import Array, divide, offsets_of, ranges, sort_order, spans
from metrics.core.attributes import matrix
from metrics.core.catalog import Catalog
from metrics.core.memo import lazy
from metrics.core.ragged import Lists, Sets, Values
from metrics.core.threads import parallel
from metrics.errors import Unavailable

# Numbers held at once by one thread.
CELLS = 1 << 21
_NEEDS = {
    "embedding": "needs item embeddings",
    "category": "needs item categories",
    "history": "needs history",
    "auto": "needs history, item categories or embeddings",
}
Reduce = Callable[[Values], Array]


def choose_similarity(catalog: Catalog, wanted: str = "auto") -> str | None:
    has = {
        "embedding": catalog.embedding is not None,
        "category": "categories" in catalog.columns,
        "history": catalog.history is not None,
    }
    return next((kind for kind, present in has.items() if present and wanted in (kind, "auto")), None)


def similarity_of(catalog: Catalog, wanted: str) -> Similarity:
    if (kind := choose_similarity(catalog, wanted)) is None:
        raise Unavailable(_NEEDS[wanted])

    def build() -> Similarity:
        if catalog.embedding is not None and kind == "embedding":
            # Scaled first, so that squaring overflows nothing.
            vectors = divide(catalog.embedding, np.abs(catalog.embedding).max(axis=1, keepdims=True))
            return Vectors(divide(vectors, np.linalg.norm(vectors, axis=1, keepdims=True)))
        if catalog.history is not None and kind == "history":
            return SharedUsers(catalog.history, catalog.popularity)
        sets, width = catalog.categories.sets, len(catalog.categories.names)
        unit = matrix(sets, width, sets.lengths[sets.owner] ** -0.5)
        return Vectors(unit.toarray() if width <= 64 else unit)

    return catalog.memo.get(("similarity", kind), build)


class Similarity:
    def against(self, item: Array, pool: Array, starts: Array, lengths: Array, reduce: Reduce) -> Array:
        """For each item, `reduce` of its similarities to `lengths` items of `pool` from `starts` on."""
        raise NotImplementedError

    def to_earlier(self, lists: Lists, reduce: Reduce) -> Array:
        """Per slot, `reduce` of its similarities to the items above it."""
        return self.against(lists.item, lists.item, lists.starts[lists.owner], lists.position, reduce)

    def to_sets(self, lists: Lists, sets: Sets | Lists, reduce: Reduce) -> Array:
        """Per slot, `reduce` of its similarities to the user's items in `sets`."""
        return self.against(lists.item, sets.item, sets.starts[lists.owner], sets.lengths[lists.owner], reduce)

    def sum_to_sets(self, lists: Lists, sets: Sets | Lists) -> Array:
        return self.to_sets(lists, sets, lambda sims: sims.sum(sims.value))

    def sum_within(self, lists: Lists) -> Array:
        """Per list, the sum over its unordered pairs."""
        return lists.sum(self.to_earlier(lists, lambda sims: sims.sum(sims.value)))


def _row_dots(left: Any, right: Any) -> Array:
    if isinstance(left, np.ndarray):
        return np.einsum("ij,ij->i", left, right)
    return np.asarray(left.multiply(right).sum(axis=1)).ravel()


@dataclass(eq=False)
class Vectors(Similarity):
    """Short unit vectors, dense or sparse. Sums of similarities come from sums of vectors."""

    unit: Any

    @lazy
    def _rows(self) -> int:
        """How many vectors make a block."""
        width = self.unit.shape[1] if isinstance(self.unit, np.ndarray) else 16
        return max(CELLS // 4 // width, 1)

    def _dots(self, left: Any, left_rows: Array, right_rows: Array) -> Array:
        blocks = (slice(start, start + self._rows) for start in range(0, len(left_rows), self._rows))
        dots = [_row_dots(left[left_rows[block]], self.unit[right_rows[block]]) for block in blocks]
        return np.concatenate([np.zeros(0), *dots])

    def _summed(self, sets: Sets | Lists) -> Any:
        return matrix(Sets(sets.offsets, sets.item), self.unit.shape[0]) @ self.unit

    def against(self, item: Array, pool: Array, starts: Array, lengths: Array, reduce: Reduce) -> Array:
        def block(span: tuple[int, int]) -> Array:
            part = slice(*span)
            others = pool[ranges(starts[part], lengths[part])]
            sims = self._dots(self.unit, np.repeat(item[part], lengths[part]), others)
            return reduce(Values(offsets_of(lengths[part]), sims.clip(-1, 1)))

        return np.concatenate([np.zeros(0), *parallel(block, spans(offsets_of(lengths)))])

    def sum_to_sets(self, lists: Lists, sets: Sets | Lists) -> Array:
        def block(span: tuple[int, int]) -> Array:
            part = lists.between(*span)
            return self._dots(self._summed(sets.between(*span)), part.owner, part.item)

        return np.concatenate([np.zeros(0), *parallel(block, spans(lists.offsets, most=self._rows))])

    def sum_within(self, lists: Lists) -> Array:
        def squared_norms(span: tuple[int, int]) -> Array:
            summed = self._summed(lists.between(*span))
            return _row_dots(summed, summed)

        norms = np.concatenate([np.zeros(0), *parallel(squared_norms, spans(lists.offsets, most=self._rows))])
        return (norms - lists.sum(_row_dots(self.unit, self.unit)[lists.item])) / 2


class SharedUsers(Similarity):
    """Cosine over the items' history users. A sum of such vectors is as long as the audience, so it takes real pairs."""

    def __init__(self, history: Sets, popularity: Array) -> None:
        self.by_user = matrix(history, len(popularity), np.ones(history.size, np.int32))
        self.by_item = self.by_user.T.tocsr()
        self.weight = divide(1, np.sqrt(popularity))

    def against(self, item: Array, pool: Array, starts: Array, lengths: Array, reduce: Reduce) -> Array:
        # In item order, the users that an item shares with all others are counted once for all its slots.
        order = sort_order(item)
        item, starts, lengths = item[order], starts[order], lengths[order]
        result = np.zeros(len(item))

        def block(span: tuple[int, int]) -> None:
            part = slice(*span)
            distinct, row = np.unique(item[part], return_inverse=True)
            others = pool[ranges(starts[part], lengths[part])]
            shared = self._shared(distinct, np.repeat(row, lengths[part]), others)
            sims = shared * np.repeat(self.weight[item[part]], lengths[part]) * self.weight[others]
            result[order[part]] = reduce(Values(offsets_of(lengths[part]), np.minimum(sims, 1)))

        parallel(block, spans(offsets_of(lengths), CELLS // 2))
        return result

    def _shared(self, distinct: Array, row: Array, others: Array) -> Array:
        """How many users have both `distinct[row]` and `others`. `row` is ascending."""
        items = len(self.weight)
        height = max(CELLS // items, 1)
        table = np.zeros(height * items, np.int32)
        shared = np.zeros(len(row), np.int32)
        for first in range(0, len(distinct), height):
            counts = self.by_item[distinct[first : first + height]] @ self.by_user
            cells = np.repeat(np.arange(counts.shape[0]) * items, np.diff(counts.indptr)) + counts.indices
            asked = slice(*np.searchsorted(row, [first, first + height]))
            # Only the filled cells are written and wiped, so the work does not grow with the catalogue squared.
            table[cells] = counts.data
            shared[asked] = table[(row[asked] - first) * items + others[asked]]
            table[cells] = 0
        return shared
