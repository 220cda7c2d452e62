"""The popularity and random runs for a study that is already loaded."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from metrics.baselines.interactions import Interactions, codes, sorted_ids
from metrics.baselines.lists import by_popularity, fixed_lists, random_lists
from metrics.errors import Unavailable
from metrics.inputs.table import Entry, Table
from metrics.lacks import lack_of
from metrics.study.settings import parse_setting
from metrics.study.vocabulary import IdColumn, Vocabulary


def baseline_runs(tables: Iterable[Table], *, k: int = 20, seed: int = 0) -> list[Entry]:
    """Runs named `popularity` (if there is a history) and `random`, for the truth's users, or else the runs'.

    `tables` are the study's, `k` is the length of the lists, and `seed` seeds the random ones. A name that is taken
    gets `-baseline` added. Each fold gets its own runs. Raises `Unavailable` if no list can be made.
    """
    k, seed = parse_setting("k", k), parse_setting("seed", seed)
    tables, entries = list(tables), []
    folds = dict.fromkeys(table.fold for table in tables if table.fold and table.kind in ("truth", "history"))
    for fold in folds or (None,):
        own = [table for table in tables if table.fold in (None, fold) or fold is None]
        entries += [replace(entry, fold=fold) for entry in _runs(own, k, seed)]
    return entries


def _runs(tables: list[Table], k: int, seed: int) -> list[Entry]:
    vocabularies = {role: _vocabulary(role, tables) for role in ("user", "item")}

    def columns(role: str, *kinds: str) -> list[pa.ChunkedArray]:
        return [vocabularies[role].restore(table.data[role]) for table in tables if table.kind in kinds]

    audience = columns("user", "truth") or columns("user", "run", "predictions")
    catalog = columns("item", "items", "history", "truth")
    if not audience:
        raise Unavailable(lack_of("truth"))
    if not catalog:
        raise Unavailable(lack_of("catalog"))

    user_ids, item_ids = sorted_ids(audience + columns("user", "history")), sorted_ids(catalog)
    users = np.unique(_coded(audience, user_ids))
    user, item = _coded(columns("user", "history"), user_ids), _coded(columns("item", "history"), item_ids)
    history = Interactions(user, item, None, None, user_ids, item_ids)
    seen = history.matrix()
    lists = {
        "popularity": fixed_lists(by_popularity(seen), seen, users, k),
        "random": random_lists(seen, users, k, np.random.default_rng(seed)),
    }
    taken = {table.system for table in tables}
    runs = {name: history.run(users, items) for name, items in lists.items()}
    entries = [Entry("run", run, _free_name(name, taken)) for name, run in runs.items() if run.num_rows]
    if not entries:
        raise Unavailable("needs an item that some user has not seen")
    return entries


def _vocabulary(role: str, tables: list[Table]) -> Vocabulary:
    """Match ids as the engine does, also where one file has lost their leading zeros."""
    files = [table for table in tables if table.kind != "interleaving" and role in table.data.column_names]
    ids = [(table.label, IdColumn.of(table.data[role].drop_null()).distinct) for table in files]
    return Vocabulary.of(role, ids)[0]


def _coded(columns: list[pa.ChunkedArray], ids: pa.Array) -> np.ndarray:
    return np.concatenate([np.empty(0, dtype=np.int64), *(codes(column, ids) for column in columns)])


def _free_name(name: str, taken: set[str | None]) -> str:
    while name in taken:
        name += "-baseline"
    return name
