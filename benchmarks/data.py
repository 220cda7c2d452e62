"""Seeded synthetic studies of any size. They are made a block of users at a time, so memory does not grow."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from metrics.kernels.arrays import Array

WORK = Path(__file__).parent / ".work"
USERS, ITEMS, DEPTH = 100_000, 50_000, 100
SERVED_DEPTH = 20
BLOCK_USERS = 10_000
MAX_TRUTH, MAX_HISTORY = 15, 55  # a user has from 5 to this many: 10 and 30 on average
CATEGORIES = 20
# How strongly a system favours the items of the truth, and how strongly popular ones.
SYSTEMS = {"als": (1.2, 0.9), "bpr": (1.15, 0.8), "item-knn": (0.9, 0.7), "content": (0.5, 0.3), "popular": (0.3, 1.1)}


def write_study(
    folder: Path,
    users: int = USERS,
    systems: Sequence[str] = tuple(SYSTEMS),
    with_catalog: bool = True,
    seed: int = 0,
    served: bool = False,
) -> Path:
    """A study folder of Parquet files: truth and runs, and if `with_catalog`, history and items with categories.

    `served` makes the short, ranked lists of a live service in place of long, scored ones, and adds a users table.
    A folder that is already there is kept.
    """
    if folder.exists():
        return folder
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    (draft / "runs").mkdir(parents=True)
    with ExitStack() as stack:
        writers: dict[str, pq.ParquetWriter] = {}
        for first in range(0, users, BLOCK_USERS):
            for name, table in _block(np.arange(first, min(first + BLOCK_USERS, users)), systems, seed, served):
                if with_catalog or name != "history":
                    if name not in writers:
                        writers[name] = stack.enter_context(pq.ParquetWriter(draft / f"{name}.parquet", table.schema))
                    writers[name].write_table(table)
    if with_catalog:
        pq.write_table(_items(np.random.default_rng(seed)), draft / "items.parquet")
    if served:
        pq.write_table(_users(np.random.default_rng(seed), users), draft / "users.parquet")
    return draft.rename(folder)


@cache
def _sampling_table(skew: float) -> Array:
    """An array to draw items from, in which each item's frequency follows a power law of its popularity rank."""
    weights = np.cumsum((np.arange(ITEMS) + 20.0) ** -skew)
    # Multiplying by a prime permutes the ids, so that they are unrelated to popularity.
    return np.searchsorted(weights, np.linspace(0, weights[-1], 1 << 21, endpoint=False)) * 7919 % ITEMS


def _draw(rng: np.random.Generator, shape: tuple[int, int], skew: float) -> Array:
    return _sampling_table(skew)[rng.integers(len(_sampling_table(skew)), size=shape)]


def _without_repeats(items: Array) -> Array:
    """Each row with -1 in place of an item that occurs earlier in it."""
    order = np.argsort(items, axis=1, kind="stable")
    ordered = np.take_along_axis(items, order, 1)
    ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]] = -1
    result = np.empty_like(items)
    np.put_along_axis(result, order, ordered, 1)
    return result


def _rows(users: Array, items: Array) -> dict[str, Array]:
    return {"user": np.repeat(users, (items >= 0).sum(axis=1)), "item": items[items >= 0]}


def _own_items(rng: np.random.Generator, count: int) -> Array:
    """A row for each user: the history, and then the truth."""
    own = _draw(rng, (count, MAX_HISTORY + MAX_TRUTH), 0.9)
    own[:, :MAX_HISTORY][np.arange(MAX_HISTORY) >= rng.integers(5, MAX_HISTORY + 1, (count, 1))] = -1
    own[:, MAX_HISTORY:][np.arange(MAX_TRUTH) >= rng.integers(5, MAX_TRUTH + 1, (count, 1))] = -1
    return _without_repeats(own)


def _known(rng: np.random.Generator, users: Array, own: Array) -> Iterator[tuple[str, pa.Table]]:
    truth = _rows(users, own[:, MAX_HISTORY:])
    yield "truth", pa.table(truth | {"rating": rng.integers(1, 6, len(truth["user"]))})
    yield "history", pa.table(_rows(users, own[:, :MAX_HISTORY]))


def _run(rng: np.random.Generator, users: Array, own: Array, skill: float, skew: float, depth: int) -> pa.Table:
    pool = _without_repeats(np.hstack([own, _draw(rng, (len(users), 2 * depth), skew)]))[:, MAX_HISTORY:]
    score = rng.normal(size=pool.shape) + skill * (np.arange(pool.shape[1]) < MAX_TRUTH)
    top = np.argsort(np.where(pool >= 0, -score, np.inf), axis=1)[:, :depth]
    # Scores stay apart even as 32-bit floats, so no tool's rule for ties comes into play.
    score = np.take_along_axis(score, top, 1) - np.arange(depth) * 1e-4
    items = np.take_along_axis(pool, top, 1)
    return pa.table(_rows(users, items) | {"score": score[items >= 0]})


def _block(users: Array, systems: Sequence[str], seed: int, served: bool) -> Iterator[tuple[str, pa.Table]]:
    rng = np.random.default_rng([seed, users[0]])
    yield from _known(rng, users, own := _own_items(rng, len(users)))
    for system in systems:
        rng = np.random.default_rng([seed, users[0], list(SYSTEMS).index(system) + 1])
        run = _run(rng, users, own, *SYSTEMS[system], SERVED_DEPTH if served else DEPTH)
        yield f"runs/{system}", _ranked(run) if served else run


def _ranked(run: pa.Table) -> pa.Table:
    user = run["user"].to_numpy()
    return run.drop_columns("score").append_column("rank", [np.arange(len(user)) - np.searchsorted(user, user) + 1])


def _users(rng: np.random.Generator, count: int) -> pa.Table:
    country = pa.array(["DE", "FR", "IT", "ES", "PL"]).take(rng.integers(5, size=count))
    plan = pa.array(["free", "paid"]).take(rng.integers(2, size=count))
    return pa.table({"user": np.arange(count), "country": country, "plan": plan, "age": rng.integers(18, 80, count)})


def write_tables(folder: Path, tables: Iterable[tuple[str, pa.Table]]) -> None:
    """Write each table as Parquet under its path. The folder appears only when it is whole."""
    shutil.rmtree(draft := folder.with_name(f"{folder.name}.draft"), ignore_errors=True)
    for name, table in tables:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, draft / f"{name}.parquet")
    draft.rename(folder)


def sweep_tables(
    count: int, runs: Mapping[str, tuple[float, float]], depth: int, seed: int = 0
) -> Iterator[tuple[str, pa.Table]]:
    """Each table of a study of `count` users, by its path. `runs` describes systems as `SYSTEMS` does."""
    rng, users = np.random.default_rng(seed), np.arange(count)
    yield from _known(rng, users, own := _own_items(rng, count))
    yield "items", _items(rng)
    for system, (skill, skew) in runs.items():
        yield f"runs/{system}", _run(rng, users, own, skill, skew, depth)


def _items(rng: np.random.Generator) -> pa.Table:
    share = 1 / np.arange(1, CATEGORIES + 1)
    drawn = rng.choice(CATEGORIES, (ITEMS, 3), p=share / share.sum())
    kept = rng.integers(1, 4, ITEMS)
    categories = ["|".join(f"Genre {c + 1}" for c in np.unique(row[:n])) for row, n in zip(drawn, kept, strict=True)]
    return pa.table({"item": np.arange(ITEMS), "title": [f"Item {i}" for i in range(ITEMS)], "categories": categories})
