"""Two models of how a user clicks, with the exact probability of each outcome.

`attraction` is a (lists, k) array: the chance of a click on each slot, once it is looked at.
`side` is 1 where a slot counts for the system, -1 for the baseline and 0 for neither.
No clicks are drawn, so the only noise in a plan comes from the random order of picks.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np


class ClickModel(Protocol):
    def clicks(self, attraction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the number of clicks on each list."""

    def outcomes(self, attraction: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chances that each interleaved list is won and lost."""


class PositionBased:
    """Looks at rank r with chance 1/r, whatever happened at the other ranks."""

    def clicks(self, attraction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = self._chances(attraction)
        return chance.sum(axis=1), (chance * (1 - chance)).sum(axis=1)

    def outcomes(self, attraction: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = self._chances(attraction).T
        k = len(chance)
        lead = np.zeros((2 * k + 1, len(side)))  # row k + n: the chance that the system is n clicks ahead
        lead[k] = 1
        for slot in range(k):
            low, high = k - slot, k + slot + 1
            up, down = (lead[low:high] * (chance[slot] * (side[:, slot] == sign)) for sign in (1, -1))
            lead[low:high] -= up + down
            lead[low + 1 : high + 1] += up
            lead[low - 1 : high - 1] += down
        return lead[k + 1 :].sum(axis=0), lead[:k].sum(axis=0)

    def _chances(self, attraction: np.ndarray) -> np.ndarray:
        return attraction / np.arange(1, attraction.shape[1] + 1)


class Cascade:
    """Reads from the top, and leaves at the first click."""

    def clicks(self, attraction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = 1 - np.prod(1 - attraction, axis=1)
        return chance, chance * (1 - chance)

    def outcomes(self, attraction: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = attraction.copy()
        chance[:, 1:] *= np.cumprod(1 - attraction[:, :-1], axis=1)
        return (chance * (side == 1)).sum(axis=1), (chance * (side == -1)).sum(axis=1)


CLICK_MODELS: dict[str, ClickModel] = {"position-based": PositionBased(), "cascade": Cascade()}
