"""Synthetic studies with requests."""

import numpy as np
import pandas as pd

from metrics.inputs import Upload


def text(rows, name="f.csv"):
    """A file whose lines are the words of `rows`."""
    return Upload(name, "\n".join(rows.split()).encode() + b"\n")


def request_tables(users=30, seed=0, items=25):
    """Two runs, a truth, a history and the rest. Sessions are numbered within each user, and one user has none."""
    rng = np.random.default_rng(seed)
    lists = [(f"u{user}", session) for user in range(users) for session in range(rng.integers(1, 6))]

    def rows(size, share=1.0):
        chosen = [(*one, item) for one in lists if rng.random() < share for item in rng.permutation(items)[:size]]
        return pd.DataFrame(chosen, columns=["user", "session_id", "item"])

    runs = {name: (run := rows(6, 0.95)).assign(score=rng.random(len(run))) for name in ("old", "new")}
    truth = rows(4, 0.95)
    truth = truth.assign(rating=rng.integers(0, 3, len(truth)), device=np.where(truth["session_id"] % 2, "tv", "web"))
    history = [(f"u{user}", item) for user in range(users + 1) for item in items + rng.permutation(9)[:4] - 2]
    return {
        "run": runs,
        "truth": truth,
        "history": pd.DataFrame(history, columns=["user", "item"]),
        "items": pd.DataFrame({"item": range(items + 9), "genre": rng.choice(list("xyz"), items + 9)}),
        "users": pd.DataFrame({"user": [f"u{user}" for user in range(users)], "plan": rng.choice(["a", "b"], users)}),
        "allow": "truth-in-history",
    }


def clicks(sessions=60, seed=0):
    """A log in which each click is mostly on the item after the last one, and each session has an hour of its own."""
    rng, rows = np.random.default_rng(seed), []
    for session in range(sessions):
        item = rng.integers(20)
        for step in range(rng.integers(2, 7)):
            rows.append((session, item, 1_700_000_000 + 3600 * session + step))
            item = (item + 1) % 20 if rng.random() < 0.8 else rng.integers(20)
    return pd.DataFrame(rows, columns=["session_id", "item", "time"])
