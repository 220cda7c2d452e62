"""Study folders for the tests of the dashboard, the report and the command line."""

import numpy as np
import pandas as pd

from dashboard.resources import DEMO

# Markdown, HTML, LaTeX, Plotly and spreadsheets would each act on some of this.
HOSTILE = "<img src=x onerror=document.title=1>**b** [l](x) $a$ :red[c] %{x} \\in & 50%"


def write(folder, tables, settings=""):
    for name, table in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    if settings:
        (folder / "recscope.toml").write_text(settings)
    return folder


def rows(text, *columns):
    return pd.DataFrame([row.split() for row in text.split(",")], columns=columns)


def by_hand(folder):
    """Three users. good has a hit at ranks 1, 1 and 2, so MRR 5/6; poor at 2, none and none, so MRR 1/6."""
    return write(
        folder,
        {
            "truth": rows("007 a 5, 008 b 4, 009 c 5", "user", "item", "rating"),
            "history": rows("007 x, 008 x, 009 x, 007 y", "user", "item"),
            "runs/good": rows("007 a, 007 b, 008 b, 008 c, 009 a, 009 c", "user", "item"),
            "runs/poor": rows("007 c, 007 a, 008 a, 008 c, 009 a, 009 b", "user", "item"),
        },
        "k = 2",
    )


def from_demo(folder, systems=2, users=300, truth=True):
    """The demo's latest lists. Past six systems, each is a copy with some noise and a long name."""
    tables = {name: pd.read_parquet(DEMO / f"{name}.parquet") for name in ("history", *["truth"] * truth)}
    tables["users"] = pd.read_csv(DEMO / "users.csv")
    rng = np.random.default_rng(0)
    names = ["factors", "popularity", "item-knn", "content", "diverse", "random"]
    for at in range(systems):
        run = pd.read_parquet(DEMO / "runs" / f"{names[at % 6]}.parquet")
        run = run.loc[run["snapshot"] == run["snapshot"].max(), ["user", "item", "rank"]]
        name = names[at] if at < 6 else f"{names[at % 6]}_dim=128_lr=0.00{at}_reg=0.05_negatives=uniform_seed={at}"
        tables[f"runs/{name}"] = run.assign(rank=run["rank"] + (at >= 6) * rng.normal(0, at / 2, len(run)))
        if truth:
            predicted = pd.read_parquet(DEMO / "predictions" / f"{names[at % 6]}.parquet")
            noise = (at >= 6) * rng.normal(0, at / 60, len(predicted))
            tables[f"predictions/{name}"] = predicted.assign(prediction=predicted["prediction"] + noise)
    tables = {name: table[table["user"] <= users] for name, table in tables.items()}
    return write(folder, tables | {"items": pd.read_csv(DEMO / "items.csv")}, "threshold = 4")


def hostile(folder):
    """Every id, title, attribute and system name is markup."""
    users, items = [f"{HOSTILE} u{n}" for n in range(3)], [f"=1+{n}" for n in range(4)]
    lists = [
        (name, user, items[(n + shift + r) % 4])
        for shift, name in enumerate([HOSTILE, "=cmd"])
        for n, user in enumerate(users)
        for r in range(2)
    ]
    return write(
        folder,
        {
            "runs/all": pd.DataFrame(lists, columns=["system", "user", "item"]),
            "truth": {"user": users, "item": items[:3]},
            "history": {"user": users, "item": items[3]},
            "items": {
                "item": items,
                "title": HOSTILE,
                "categories": HOSTILE,
                HOSTILE: ["p", "q"] * 2,
                "blocked": "yes",
            },
            "users": {"user": users, HOSTILE: [HOSTILE, "b", "b"]},
        },
    )


def one_row(folder):
    return write(folder, {"truth": rows("u a", "user", "item"), "runs/only": rows("u b", "user", "item")})


def nothing_relevant(folder):
    by_hand(folder)
    (folder / "recscope.toml").write_text("threshold = 9")
    return folder


def no_overlap(folder):
    run = rows("p q, p r", "user", "item")
    return write(folder, {"truth": rows("u a, v b", "user", "item"), "runs/a": run, "runs/b": run})


def only_predictions(folder):
    columns = "user", "item", "prediction", "rating"
    a, b = rows("u i 4 5, u j 2 1, v i 3 3", *columns), rows("u i 3 5, u j 3 1, v i 3 3", *columns)
    return write(folder, {"predictions/a": a, "predictions/b": b})


def only_events(folder):
    log = rows("u i 1 impression a, u i 2 click a, v i 1 impression b", "user", "item", "time", "event", "system")
    return write(folder, {"events": log})


SWEEP = {
    "als_factors=8_reg=1": 50,
    "als_factors=8_reg=10": 20,
    "als_factors=16_reg=1": 80,
    "als_factors=16_reg=10": 79,
    "knn_k=5": 40,
}


def sweep(folder, hits=SWEEP):
    """100 users like the one item a. A system lists it for its first `hits` users, and for each other their own item.

    So the more hits, the less coverage: 50 hits cover 51 of the 81 items that the default systems list.
    """
    users, liked = np.arange(100), f"a in {folder.name}"
    runs = {f"runs/{name}": {"user": users, "item": np.where(users < n, liked, users)} for name, n in hits.items()}
    return write(folder, runs | {"truth": {"user": users, "item": liked}}, "k = 1")
