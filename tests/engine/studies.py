"""Small untidy studies: ties, repeats, blanks, strangers and absentees, in shuffled rows and several layouts."""

import numpy as np
import pandas as pd

from metrics.analysis.chart_data import default_queries
from metrics.analysis.defaults import everything
from metrics.errors import InputError
from metrics.measures.options import Choice, Flag
from metrics.measures.registry import REGISTRY
from metrics.measures.spec import write_spec
from tests.engine.agreement import assert_same_answers, assert_same_metadata

USERS, ITEMS = 40, 30


def pairs(rng, rows, users=range(USERS)):
    items = (ITEMS * rng.random(rows) ** 2).astype(int)
    return pd.DataFrame({"user": rng.choice(users, rows), "item": items})


def run(rng, rows=400, users=range(2, USERS + 3)):
    """Few distinct scores, so that the order of the file decides much."""
    return pairs(rng, rows, users).assign(score=rng.integers(0, 4, rows) / 4)


def write_parts(frame, folder, parts, suffix):
    folder.mkdir(parents=True)
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), parts)):
        path = folder / f"part-{number}.{suffix}"
        frame.iloc[rows].to_csv(path, index=False) if suffix == "csv" else frame.iloc[rows].to_parquet(
            path, index=False
        )


def write_full(folder, seed=0):
    """Every kind of input."""
    rng = np.random.default_rng(seed)
    (folder / "runs").mkdir(parents=True)
    (folder / "predictions").mkdir()
    truth = pairs(rng, 250).assign(rating=rng.choice([1, 2, 3, 4, 5, np.nan], 250), time=rng.integers(0, 500, 250))
    truth.to_csv(folder / "truth.csv", index=False)
    pairs(rng, 200, range(USERS + 9)).assign(time=rng.integers(0, 50, 200)).to_csv(folder / "history.csv", index=False)
    pairs(rng, 50).to_csv(folder / "known.csv", index=False)
    items = pd.DataFrame({"item": range(ITEMS - 2), "categories": rng.choice(["a", "b", "a|c", ""], ITEMS - 2)})
    items = items.assign(
        blocked=items.item % 7 == 0, emb_0=rng.normal(size=ITEMS - 2), emb_1=rng.normal(size=ITEMS - 2)
    )
    items.to_csv(folder / "items.csv", index=False)
    users = pd.DataFrame({"user": range(USERS), "changed_at": rng.choice([150, np.nan], USERS), "age": range(USERS)})
    users.to_csv(folder / "users.csv", index=False)
    kinds = rng.choice(["impression", "impression", "click", "view", "purchase"], 300)
    events = pairs(rng, 300).assign(time=rng.integers(0, 300_000, 300), event=kinds, value=rng.random(300))
    events.assign(system=rng.choice(["parts", "timed"], 300)).to_csv(folder / "events.csv", index=False)

    write_parts(run(rng).assign(rank=rng.integers(1, 9, 400)), folder / "runs" / "parts", 3, "parquet")
    timed = run(rng, 600).assign(snapshot=rng.choice([100, 200, 300], 600))
    timed.to_parquet(folder / "runs" / "timed.parquet", row_group_size=70)
    # Only the last users, so most partitions have no row of it.
    run(rng, 40, range(USERS - 4, USERS)).drop(columns="score").to_csv(folder / "runs" / "few.csv", index=False)
    for name in ("parts", "timed"):
        predicted = pd.concat([truth[["user", "item"]].sample(200, random_state=seed), pairs(rng, 30)])
        predicted = predicted.assign(prediction=rng.integers(2, 11, 230) / (2 if name == "parts" else 10))
        predicted.to_csv(folder / "predictions" / f"{name}.csv", index=False)
    logged = pairs(rng, 500).assign(position=rng.integers(1, 4, 500), reward=rng.integers(0, 4, 500))
    logged.assign(propensity=rng.integers(1, 9, 500) / 8).to_csv(folder / "logged.csv", index=False)
    (folder / "recscope.toml").write_text("k = 5\nthreshold = 4\n")
    return folder


def every_query(evaluation, variants=False):
    """The whole registry and the charts' data; with `variants`, also each other word of each option."""
    specs = [evaluation.spec(text) for text in everything(evaluation)]
    for name, metric in REGISTRY.items() if variants else ():
        texts = [f"{name}@all"]
        for option, kind in metric.options.items():
            words = kind.words[1:] if isinstance(kind, Choice) else [not kind.default] if isinstance(kind, Flag) else []
            texts += [write_spec(name, **{option: word}) for word in words]
        for text in texts:
            try:
                specs.append(evaluation.spec(text))
            except InputError:  # options that do not go together
                continue
    return default_queries(evaluation, specs)


def assert_same(ours, theirs, queries):
    assert_same_metadata(ours, theirs)
    assert_same_answers(ours, theirs, queries)
    for k in (None, 12):
        assert ours.findings(k) == theirs.findings(k)
