"""A seeded synthetic log with propensities, and the estimates that it must give."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.data import ITEMS

ROWS_PER_USER, POSITIONS, CANDIDATES = 100, 10, 20
EXPECTED = "_expected.json"  # a study folder ignores names that start so


def write_logged_study(folder: Path, users: int, seed: int = 0) -> Path:
    """A run, its predictions for each user's candidates, and a log of those in no order. A finished one is kept."""
    if (folder / EXPECTED).exists():
        return folder
    rng, rows = np.random.default_rng(seed), users * ROWS_PER_USER
    items = (rng.integers(ITEMS, size=(users, 1)) + 97 * np.arange(CANDIDATES)) % ITEMS
    predicted, chances = 0.1 * rng.random((users, CANDIDATES)), rng.dirichlet(np.full(CANDIDATES, 5))
    user, place, shown = (
        rng.integers(users, size=rows),
        rng.integers(POSITIONS, size=rows),
        rng.choice(CANDIDATES, rows, p=chances),
    )
    reward = (rng.random(rows) < predicted[user, shown]).astype(np.int8)
    owner, rank = np.indices((users, POSITIONS)).reshape(2, -1)
    tables = {
        "runs/als": {"user": owner, "item": items[owner, rank], "rank": rank + 1},
        "predictions/als": {
            "user": np.repeat(np.arange(users), CANDIDATES),
            "item": items.ravel(),
            "prediction": predicted.ravel(),
        },
        "logged": {
            "user": user,
            "item": items[user, shown],
            "position": place + 1,
            "reward": reward,
            "propensity": chances[shown],
        },
    }
    for name, columns in tables.items():
        (path := folder / f"{name}.parquet").parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path)
    weight = (shown == place) / chances[shown]
    expected = {
        "ips": (weight * reward).mean(),
        "snips": weight @ reward / weight.sum(),
        "doubly_robust": (predicted[user, place] + weight * (reward - predicted[user, shown])).mean(),
    }
    (folder / EXPECTED).write_text(json.dumps(expected))
    return folder


def check_estimates(scores: Mapping[str, float], folder: Path) -> None:
    for name, expected in json.loads((folder / EXPECTED).read_text()).items():
        if not math.isclose(scores[name], expected, rel_tol=1e-9):
            sys.exit(f"recscope disagrees on {name}: it gives {scores[name]}, against {expected}.")
