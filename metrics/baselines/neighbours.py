"""Item-kNN: an item scores the sum of its similarities to the user's items."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from metrics.baselines.lists import best_columns, blocks
from metrics.kernels.ragged import Ragged


class ItemKNN:
    """Keeps each item's nearest `neighbours`, by cosine over a user x item `matrix` of positive weights.

    `shrink` is added to the cosine's denominator, so that one shared user does not make two rare items look identical.
    """

    def __init__(self, matrix: sparse.csr_array, *, neighbours: int = 100, shrink: float = 10.0) -> None:
        self.matrix = matrix.astype(np.float32)
        self.similarity = _nearest(self.matrix, neighbours, shrink)

    def scores(self, users: np.ndarray) -> np.ndarray:
        """A row of item scores for each user; all zero for one with no history."""
        return (self.matrix[users] @ self.similarity).toarray()


def _nearest(matrix: sparse.csr_array, neighbours: int, shrink: float) -> sparse.csr_array:
    """A sparse item x item matrix whose row i holds the items most similar to i."""
    items = matrix.shape[1]
    by_item = matrix.T.tocsr()
    norms = np.sqrt(by_item.multiply(by_item).sum(axis=1))
    parts = []
    for block in blocks(items, items):
        shared = by_item[block] @ matrix
        rows = Ragged(shared.indptr)
        item = rows.owner + block.start
        cosine = shared.data / (norms[item] * norms[shared.indices] + shrink)
        cosine[item == shared.indices] = 0

        # With the non-zeros moved to the left, the dense block is as wide as its fullest row, not the catalogue.
        packed = np.zeros((len(rows), rows.lengths.max()), dtype=np.float32)
        packed[rows.owner, rows.position] = cosine
        best = best_columns(packed, neighbours)
        row, column = np.nonzero(np.take_along_axis(packed, best, axis=1))
        kept = shared.indptr[row] + best[row, column]
        parts.append(sparse.csr_array((cosine[kept], (row, shared.indices[kept])), shape=shared.shape))
    return sparse.vstack(parts, format="csr")
