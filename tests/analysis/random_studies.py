"""Seeded studies that are awkward to speak of: twins, near twins, crossing curves, missing lists, skipped rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from metrics.analysis.view import View
from metrics.stats.significance import TestConfig
from tests.analysis.helpers import evaluation
from tests.support import DAY, START

USERS, ITEMS, DEPTH = 120, 150, 12
LEAK = "truth-in-history"
LINEUPS = (
    ("early", "steady", "random"),
    ("steady", "twin"),
    ("steady",),
    ("steady", "twin", "near", "niche"),
    ("early", "cold", "niche", "random"),
    ("steady", "random"),
    ("cold", "near", "early"),
)
METRICS = ("ndcg", "rmse", "precision", "gini", "head_share", "catalog_coverage", "spearman", "mrr")


@dataclass
class Study:
    view: View
    runs: dict  # the latest lists: user, item, rank
    predictions: dict
    truth: pd.DataFrame
    items: pd.DataFrame
    history: pd.DataFrame
    users: np.ndarray  # those of the truth who are in the segment
    snapshots: dict  # all lists: user, item, rank, snapshot

    def lists(self, system):
        run = self.runs[system]
        return run[(run["rank"] <= self.view.k) & run["user"].isin(self.users)]

    @cached_property
    def on_shared_rows(self):
        """The evaluation with only those predictions for whose rows cold has one."""
        predictions = {name: own.loc[self.predictions["cold"].index] for name, own in self.predictions.items()}
        found = evaluation(self.runs, predictions=predictions, truth=self.truth, threshold=3)
        return found.within(np.isin(np.array(found.metadata.users["user"].to_pylist(), int), self.users))


def _lists(rng, liked, chances, pool):
    """At each rank, a liked item with that rank's chance, and otherwise one of the pool."""
    rows = []
    for user in range(USERS + 3):  # the last three are not in the truth
        good = list(liked.get(user, ()))
        filler = [item for item in rng.permutation(pool) if item not in good]
        for rank, chance in enumerate(chances, 1):
            rows.append((user, (good if good and rng.random() < chance else filler).pop(), rank))
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


def random_study(seed):
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(1, ITEMS + 1)
    drawn = [rng.choice(ITEMS, 9, replace=False, p=weights / weights.sum()) for _ in range(USERS)]
    leak = seed % 12 > 9  # the history holds some of the truth; every other time that is accepted
    history = pd.DataFrame(
        [(u, i) for u, own in enumerate(drawn) for i in own[5 - leak : 6 + u % 4]], columns=["user", "item"]
    )
    truth = pd.DataFrame([(u, i) for u, own in enumerate(drawn) for i in own[:5]], columns=["user", "item"])
    truth = truth.assign(rating=rng.integers(1, 6, len(truth)), time=START + DAY * rng.integers(0, 3, len(truth)) + 60)
    liked = truth[truth["rating"] >= 3].groupby("user")["item"].agg(list).to_dict()
    # The last 15 items are the rarest of 16 genres; every fourth study blocks no item that exists.
    genres = [f"g{item % 15}" if item < ITEMS - 15 else "docs" for item in range(ITEMS)]
    items = pd.DataFrame(
        {"item": range(ITEMS), "categories": genres, "blocked": np.arange(ITEMS) == (39, 149, 0, -1)[seed % 4]}
    )

    steady = _lists(rng, liked, [0.25] * DEPTH, np.arange(40))
    early = _lists(rng, liked, [0.6] + [0.03] * (DEPTH - 1), np.arange(70))
    near = steady.copy()
    near.loc[DEPTH - 1, "item"] = ITEMS - 1
    every = {
        "steady": steady,
        "twin": steady,
        "near": near,
        "early": early,
        "cold": steady[steady["user"] % 6 > 0],
        # It serves the free plan best, and otherwise lists only documentaries. Its lists are short.
        "niche": _lists(rng, {u: own for u, own in liked.items() if u < 50}, [0.9] * 7, np.arange(ITEMS - 15, ITEMS)),
        "random": _lists(rng, {}, [0] * DEPTH, np.arange(ITEMS)),
    }
    runs = {name: every[name] for name in LINEUPS[seed % len(LINEUPS)]}
    errors = rng.normal(0, 1, (2, len(truth)))
    noise = {"early": errors[1], "niche": errors[1] * 1.2, "random": errors[1] * 3, "near": errors[0] * 1.0001}
    predictions = {
        name: truth[["user", "item"]].assign(prediction=truth["rating"] + noise.get(name, errors[0])) for name in runs
    }
    if "cold" in runs:  # it skips the rows that it gets most wrong
        predictions["cold"] = predictions["cold"][np.abs(errors[0]) < 1.2]

    def with_snapshots(name):
        middle = every["random" if seed % 2 else name]
        days = [runs[name], middle[middle["user"].isin(runs[name]["user"])], runs[name]]
        if name == "near":  # it ends a day before the others
            days = days[::2]
        elif name == "twin":  # on the second day it gives the free plan no list
            days[1] = days[1][days[1]["user"] >= 50]
        return pd.concat([run.assign(snapshot=START + DAY * day) for day, run in enumerate(days)])

    users = pd.DataFrame(
        {"user": range(USERS + 3), "plan": ["free"] * 50 + ["paid"] * 65 + ["trial"] * 5 + ["gone"] * 3}
    )
    found = evaluation(
        snapshots := {name: with_snapshots(name) for name in runs},
        predictions=predictions,
        truth=truth,
        history=history,
        items=items,
        users=users.assign(changed_at=START + DAY) if seed % 3 else users,
        threshold=3,
        allow=LEAK if seed % 12 == 11 else None,
        k=(10, 1, 3)[seed % 3],
    )
    shown = np.arange(USERS if seed % 5 < 4 else (15, 0)[seed // 5 % 2])
    if len(shown) < USERS:
        found = found.within(np.isin(np.array(found.metadata.users["user"].to_pylist(), int), shown))
    config = TestConfig(*(rng.choice(choices).item() for choices in (["t", "wilcoxon"], ["holm", "none"])))
    view = View(found, found.systems, found.spec(METRICS[seed % len(METRICS)]), rng.choice(list(runs)).item(), config)
    return Study(view, runs, predictions, truth, items, history, shown, snapshots)
