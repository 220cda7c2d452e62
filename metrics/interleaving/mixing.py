"""Team-draft and balanced interleaving, for all users at once.

Lists are (users, width) arrays of item codes with no repeat in a row, padded on the right with `EMPTY`.
Each method returns the mixed lists and, slot for slot, the team that a click there counts for.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

EMPTY = -1
FIRST, SECOND, NEITHER = 0, 1, 2

Mixer = Callable[[np.ndarray, np.ndarray, int, np.random.Generator], tuple[np.ndarray, np.ndarray]]


def team_draft(
    first: np.ndarray, second: np.ndarray, k: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """In each round the teams, in random order, each take their best item that is not yet taken.

    A round counts only if both teams would have had an item to pick in either order. After that the rest of the
    longer list fills the slots for neither team, so that a list does not win by its length alone.
    """
    lists, twin = _paired(first, second, k)
    users, k = len(first), min(k, 2 * lists.shape[2])
    free = lists != EMPTY
    left = free.sum(axis=2)
    everyone = np.arange(users)
    items, teams = np.full((users, k), EMPTY), np.full((users, k), NEITHER, dtype=np.int8)

    for slot in range(k):
        top = free.argmax(axis=2)
        if slot % 2 == 0:
            turn = rng.integers(2, size=users)
            contested = (twin[FIRST, everyone, top[FIRST]] == top[SECOND]) & (slot + 1 < k)
            fair = left.min(axis=0) >= 1 + contested
        else:
            turn = 1 - turn
        user = np.flatnonzero(left.any(axis=0))
        team = np.where(left[turn[user], user] > 0, turn[user], 1 - turn[user])
        place = top[team, user]
        items[user, slot] = lists[team, user, place]
        teams[user, slot] = np.where(fair[user], team, NEITHER)

        free[team, user, place] = False
        left[team, user] -= 1
        other = twin[team, user, place]
        shared = other != EMPTY
        free[1 - team[shared], user[shared], other[shared]] = False
        left[1 - team[shared], user[shared]] -= 1
    return items, teams


def balanced(first: np.ndarray, second: np.ndarray, k: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A random team starts; then both lists are read rank by rank, skipping what is already placed.

    An item counts for the team that ranks it higher. It counts for neither when both rank it alike, or
    when it comes from below the end of the shorter list.
    """
    lists, twin = _paired(first, second, k)
    users, width = lists.shape[1:]
    starter = rng.integers(2, size=(users, 1))
    step = np.arange(2 * width)
    user, team, place = np.arange(users)[:, None], (starter + step) % 2, step // 2
    item, other = lists[team, user, place], twin[team, user, place]

    placed_before = (other != EMPTY) & ((other < place) | ((other == place) & (team != starter)))
    new = (item != EMPTY) & ~placed_before
    depth = (lists != EMPTY).sum(axis=2).min(axis=0)
    team = np.where((other == place) | (place >= depth[:, None]), NEITHER, team)

    k = min(k, 2 * width)
    slot = np.cumsum(new, axis=1) - 1
    row, column = np.nonzero(new & (slot < k))
    items, teams = np.full((users, k), EMPTY), np.full((users, k), NEITHER, dtype=np.int8)
    items[row, slot[row, column]] = item[row, column]
    teams[row, slot[row, column]] = team[row, column]
    return items, teams


MIXERS: dict[str, Mixer] = {"team-draft": team_draft, "balanced": balanced}


def _paired(first: np.ndarray, second: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Both lists as one (2, users, width) array, and each item's place in the user's other list, or `EMPTY`."""
    width = max(1, min(k, max(first.shape[1], second.shape[1])))
    joined = np.full((len(first), 2 * width), EMPTY)
    joined[:, : min(width, first.shape[1])] = first[:, :width]
    joined[:, width : width + min(width, second.shape[1])] = second[:, :width]

    order = np.argsort(joined, axis=1, kind="stable")
    ordered = np.take_along_axis(joined, order, axis=1)
    row, column = np.nonzero((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != EMPTY))
    in_first, in_second = order[row, column], order[row, column + 1] - width
    twin = np.full((2, len(first), width), EMPTY)
    twin[FIRST, row, in_first] = in_second
    twin[SECOND, row, in_second] = in_first
    return np.stack([joined[:, :width], joined[:, width:]]), twin
