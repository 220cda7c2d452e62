"""Split interactions into a history and a truth that share no (user, item) pair."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from metrics.baselines.interactions import Interactions
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.kernels.ragged import Ragged
from metrics.messages import argument

METHODS = ("auto", "time", "last", "random")


@dataclass(frozen=True, eq=False)
class Split:
    """The history and the truth. `method` is the one that was used, so never `auto`."""

    history: Interactions
    truth: Interactions
    method: str
    findings: tuple[Finding, ...]


def split_folds(rows: Interactions, method: str, test_share: float, seed: int, label: str, folds: int) -> list[Split]:
    """Splits whose truths share no pair: each user's items dealt out at random, or windows of time in order."""
    if folds == 1:
        return [split_interactions(rows, method, test_share, seed, label)]
    if method == "last":
        raise InputError(
            "A user has only one last item, so the 'last' split makes no "
            + argument("folds")
            + ". Use "
            + argument("split", "time")
            + " or "
            + argument("split", "random")
            + "."
        )
    window = test_share / folds
    splits = [split_interactions(rows, method, window, seed, label, (folds - 1, folds))]
    for later in range(1, folds):
        if rows.time is not None and splits[0].truth.time is not None and splits[0].method == "time":
            # Coded anew, so that no model knows of an item that comes only later.
            rows = Interactions.from_table(rows.take(rows.time < splits[0].truth.time.min()).table())
        try:
            share, fold = window / (1 - later * window), (folds - 1 - later, folds)
            splits.insert(0, split_interactions(rows, splits[0].method, share, seed, label, fold))
        except InputError:
            raise InputError(
                f"{label}: there are too few items or times for {folds} folds. Lower " + argument("folds") + "."
            ) from None
    return splits


def split_interactions(
    rows: Interactions, method: str, test_share: float, seed: int, label: str, fold: tuple[int, int] | None = None
) -> Split:
    """Put each (user, item) pair on the side of its first row. `label` names the input in messages.

    With `fold`, a number and the count of folds, the random split holds out that fold in place of a share.
    """
    timed = rows.time is not None and bool(np.isfinite(rows.time).any())
    findings: list[Finding] = []
    if method == "auto":
        method = "time" if rows.time is not None and timed and np.nanmin(rows.time) < np.nanmax(rows.time) else "random"
    if method != "random":
        cure = "Name the column with " + argument("column", "time=HEADER") + ", or use " + argument("split", "random")
        rows = rows.take(with_times(rows, label, cure + ".", findings, method))
    time = np.zeros(len(rows)) if rows.time is None else rows.time
    order = np.lexsort((time, rows.item, rows.user))
    rows, time = rows.take(order), time[order]
    is_first = np.diff(rows.user * rows.shape[1] + rows.item, prepend=-1) != 0
    first, pair = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    pairs = rows.take(first)

    if method == "random":
        held = _random_fold(pairs.user, *fold, seed) if fold else _random_share(pairs.user, test_share, seed)
        usable = np.ones(len(rows), dtype=bool)
    else:
        boundary = (
            split_time(time[first], test_share) if method == "time" else _last_times(pairs, time[first])[rows.user]
        )
        late = time >= boundary
        held = late[first]
        usable = held[pair] | ~late  # a rating given after the boundary must not reach the history
    if not held.any():
        raise InputError(f"{label}: nothing can be held out, because " + _WHY_EMPTY[method])

    if rows.rating is not None:
        pairs = replace(pairs, rating=np.fmax.reduceat(np.where(usable, rows.rating, np.nan), first))
    if repeats := len(rows) - len(pairs):
        action = "Each pair counts once, at its first time, with its highest rating on that side of the cut."
        summary = "rows repeat a (user, item) pair"
        findings.append(Finding("duplicate-rows", "info", summary, repeats, action=action, source=label))
    if timed and method != "time":
        effect = "The models learn from rows that are later than some of the truth, which tends to flatter them."
        summary = f"the {method!r} split has no single cut in time"
        findings.append(Finding("no-time-cut", "info", summary, effect=effect, source=label))
    return Split(pairs.take(~held), pairs.take(held), method, tuple(findings))


def with_times(rows: Interactions, label: str, cure: str, findings: list[Finding], method: str = "time") -> np.ndarray:
    """Flag the rows that have a time, and add a finding about the others. With none, refuse and give the `cure`."""
    if rows.time is None or (blank := np.isnan(rows.time)).all():
        raise InputError(f"{label}: the {method!r} split needs times, and no column holds any. " + cure)
    if count := int(blank.sum()):
        action = "They were left out, as they could lie on either side of the cut."
        findings.append(Finding("missing-values", "warning", "rows have no time", count, action=action, source=label))
    return ~blank


_WHY_EMPTY = {
    "time": "every (user, item) pair has the same time. Use " + argument("split", "random") + ".",
    "last": "no user has items at two different times. Use "
    + argument("split", "time")
    + " or "
    + argument("split", "random")
    + ".",
    "random": "no user has two different items. Check the user and item columns, or use "
    + argument("split", "time")
    + ".",
}


def split_time(time: np.ndarray, test_share: float) -> float:
    """The time at which the truth starts: the one that comes closest to `test_share` and leaves some history."""
    moments, counts = np.unique(time, return_counts=True)
    if len(moments) < 2:
        return np.inf
    held = len(time) - np.cumsum(counts)[:-1]
    return float(moments[1:][np.argmin(np.abs(held - test_share * len(time)))])


def _last_times(pairs: Interactions, time: np.ndarray) -> np.ndarray:
    """Each user's last time, or infinity where holding it out would leave them no history."""
    earliest, latest = np.full(pairs.shape[0], np.inf), np.full(pairs.shape[0], -np.inf)
    np.minimum.at(earliest, pairs.user, time)
    np.maximum.at(latest, pairs.user, time)
    return np.where(earliest < latest, latest, np.inf)


def _random_share(user: np.ndarray, test_share: float, seed: int) -> np.ndarray:
    """Flag `test_share` of each user's pairs, rounded at random, but never all of them. `user` must be sorted."""
    rng = np.random.default_rng(seed)
    counts = np.bincount(user)
    quota = np.minimum(np.floor(counts * test_share + rng.random(len(counts))), counts - 1)
    if len(counts) and quota.max() < 1 < counts.max():  # a tiny file whose every share was rounded down
        quota[counts.argmax()] = 1
    held = np.empty(len(user), dtype=bool)
    held[np.lexsort((rng.random(len(user)), user))] = Ragged.by_owner(user, len(counts)).position < quota[user]
    return held


def _random_fold(user: np.ndarray, fold: int, folds: int, seed: int) -> np.ndarray:
    """Flag one fold of the pairs, shuffled within each user and dealt out in turn. A user's only pair is in none."""
    dealt = np.flatnonzero(np.bincount(user)[user] > 1)
    order = dealt[np.lexsort((np.random.default_rng(seed).random(len(dealt)), user[dealt]))]
    held = np.zeros(len(user), dtype=bool)
    held[order[folds - 1 - fold :: folds]] = True
    return held
