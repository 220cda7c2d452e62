"""The bias rating predictor: the mean rating, plus an offset for the user and one for the item."""

from __future__ import annotations

import numpy as np

ROUNDS = 15


class Bias:
    """Least-squares offsets for the `user` and `item` codes of each `rating`; `shape` is the number of each.

    Each offset is shrunk towards 0, as if it had `damping` more ratings at the mean.
    """

    def __init__(
        self, user: np.ndarray, item: np.ndarray, rating: np.ndarray, shape: tuple[int, int], *, damping: float = 5.0
    ) -> None:
        self.mean = float(rating.mean())
        self.scale = float(rating.min()), float(rating.max())
        self.users, self.items = np.zeros(shape[0]), np.zeros(shape[1])
        user_weight = np.bincount(user, minlength=shape[0]) + damping
        item_weight = np.bincount(item, minlength=shape[1]) + damping
        for _ in range(ROUNDS):
            self.items = np.bincount(item, rating - self.mean - self.users[user], shape[1]) / item_weight
            self.users = np.bincount(user, rating - self.mean - self.items[item], shape[0]) / user_weight

    def predict(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """A rating for each pair, within the range that was seen. A new user or item has no offset."""
        return np.clip(self.mean + self.users[user] + self.items[item], *self.scale)
