"""A factor model for implicit feedback, fitted by alternating least squares (Hu, Koren and Volinsky 2008)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from metrics.baselines.lists import blocks
from metrics.kernels.ragged import Ragged

GRADIENT_STEPS = 3  # each solve starts from the last round's answer, so a few steps are enough


class Factors:
    """Minimises Σ c·(p − user·item)² + regularization·(|users|² + |items|²) over every cell of the matrix.

    p is 1 where the matrix has a weight w and 0 elsewhere; c is 1 + confidence·w. Each vector has `factors` numbers,
    starts at random from `seed`, and is updated `rounds` times.
    """

    def __init__(
        self,
        matrix: sparse.csr_array,
        *,
        factors: int = 32,
        regularization: float = 30.0,
        confidence: float = 4.0,
        rounds: int = 8,
        seed: int = 0,
    ) -> None:
        by_user = (matrix * confidence).astype(np.float32)
        by_item = by_user.T.tocsr()
        self.users = np.zeros((matrix.shape[0], factors), dtype=np.float32)
        self.items = np.random.default_rng(seed).normal(0, 0.1, (matrix.shape[1], factors)).astype(np.float32)
        self.items[np.diff(by_item.indptr) == 0] = 0
        for _ in range(rounds):
            _als_step(self.users, self.items, by_user, regularization)
            _als_step(self.items, self.users, by_item, regularization)

    def scores(self, users: np.ndarray) -> np.ndarray:
        """A row of item scores for each user; all zero for one with no history."""
        return self.users[users] @ self.items.T


def _als_step(free: np.ndarray, fixed: np.ndarray, extra: sparse.csr_array, regularization: float) -> None:
    """Update all rows of `free` in place by conjugate gradients, with `fixed` held still. `extra` holds c − 1."""
    gram = fixed.T @ fixed + np.float32(regularization) * np.eye(fixed.shape[1], dtype=np.float32)
    row = Ragged(extra.indptr).owner

    def weighted_sum(weights: np.ndarray) -> np.ndarray:
        return sparse.csr_array((weights, extra.indices, extra.indptr), shape=extra.shape) @ fixed

    def apply_normal_matrix(vectors: np.ndarray) -> np.ndarray:
        dots = np.empty(extra.nnz, dtype=np.float32)
        for block in blocks(extra.nnz, 8 * fixed.shape[1]):  # small enough to stay in the processor's cache
            dots[block] = _dots(vectors.take(row[block], axis=0), fixed.take(extra.indices[block], axis=0))
        return vectors @ gram + weighted_sum(extra.data * dots)

    residual = weighted_sum(extra.data + 1) - apply_normal_matrix(free)
    direction = residual.copy()
    error = _dots(residual, residual)
    for _ in range(GRADIENT_STEPS):
        moved = apply_normal_matrix(direction)
        step = _ratio(error, _dots(direction, moved))
        free += step * direction
        residual -= step * moved
        previous, error = error, _dots(residual, residual)
        direction = residual + _ratio(error, previous) * direction


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotients as a column, with 0 for the rows that have converged."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 1e-20)[:, None]
