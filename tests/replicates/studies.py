"""Small studies with seeds and folds."""

import numpy as np
import pandas as pd

from tests.support import pairs

# Both users like a in fold 0, and b in fold 1.
TRUTH = [pairs(u="a", v="a"), pairs(u="b", v="b")]
# In fold 0 their MRR is 1, 3/4 and 1/2; in fold 1 it is 1/2, 3/4 and 1.
SEEDS = [pairs(u="a b", v="a b"), pairs(u="a b", v="b a"), pairs(u="b a", v="b a")]


def write(folder, files):
    for name, frame in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_csv(folder / name, index=False)
    return folder


def stacked(column, frames):
    return pd.concat([frame.assign(**{column: at}) for at, frame in enumerate(frames)])


def random_files(folds=2, users=40, items=15):
    """By path: a truth and history for each fold; `als` with 3 seeds, `bpr` with 2, and `pop` for all folds at once."""
    rng = np.random.default_rng(0)

    def rows(length):
        chosen = rng.random((users, items)).argsort(axis=1)[:, :length]
        return pd.DataFrame({"user": np.repeat(np.arange(users), length), "item": chosen.ravel()})

    def run():
        return rows(5).assign(rank=np.tile(np.arange(1, 6), users))

    files = {
        "runs/pop.csv": run(),
        "users.csv": pd.DataFrame({"user": range(users), "plan": ["free", "paid"] * (users // 2)}),
        "items.csv": pd.DataFrame({"item": range(items), "categories": list("xyz") * 5, "blocked": [1] + [0] * 14}),
    }
    for fold in range(folds):
        truth = rows(3).assign(rating=rng.integers(1, 6, 3 * users))
        files |= {f"fold={fold}/truth.csv": truth, f"fold={fold}/history.csv": rows(2)}
        for system, seeds in (("als", 3), ("bpr", 2)):
            files |= {f"fold={fold}/runs/{system}/seed={seed}.csv": run() for seed in range(seeds)}
        for seed in range(3):
            predicted = truth[["user", "item"]].assign(prediction=rng.uniform(1, 5, len(truth)))
            files[f"fold={fold}/predictions/als/seed={seed}.csv"] = predicted
    return files
