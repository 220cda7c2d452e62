"""Make the synthetic demo study. From the checkout: python -m demo_data.make [FOLDER]"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from demo_data._generator.films import make_films
from demo_data._generator.online import make_events, make_interleaving, make_logged
from demo_data._generator.predictors import make_predictions
from demo_data._generator.sweep import FOLDERS, make_sweep
from demo_data._generator.systems import make_lists
from demo_data._generator.viewers import make_viewers
from demo_data._generator.viewing import CHANGED_AT, LIKED, SNAPSHOTS, make_viewing

SEED = 2025
SETTINGS = f"# A synthetic film service. Ratings are 1 to 5 stars.\nthreshold = {LIKED}\n"


def make_tables(seed: int = SEED) -> dict[str, pd.DataFrame]:
    """Every table of the study, by its path in the folder."""
    # A stream for each stage, so that a change to one leaves the others as they were.
    streams = iter(np.random.default_rng(seed).spawn(8))
    films = make_films(next(streams))
    viewers = make_viewers(films, next(streams))
    viewing = make_viewing(viewers, next(streams))
    lists = make_lists(films, viewing.history, viewing.browsing, next(streams))
    latest = {name: snapshots[-1] for name, snapshots in lists.items() if "seed=" not in name}
    pairs = viewing.truth[["user", "item"]].sort_values(["user", "item"])
    predictions = make_predictions(films, viewing.history, pairs, viewing.browsing[0].shape, next(streams))

    coded = {
        "history.parquet": viewing.history,
        "truth.parquet": viewing.truth,
        "known.parquet": viewing.known,
        "events.parquet": make_events(latest, viewers.after, films.table["price"].to_numpy(), next(streams)),
        "interleaving.parquet": make_interleaving(latest, viewers.after, next(streams)),
        "logged.parquet": make_logged({name: own[-1] for name, own in lists.items()}, viewers.after, next(streams)),
        **{f"runs/{name}.parquet": _run(snapshots) for name, snapshots in lists.items()},
        **{f"predictions/{name}.parquet": pairs.assign(prediction=stars) for name, stars in predictions.items()},
        **make_sweep(viewing.history, viewing.truth, viewing.browsing[0].shape),
    }
    for path in ("runs/factors.parquet", "predictions/factors.parquet"):
        coded[path] = coded[path].assign(seed=0)
    changed_at = np.where(viewers.changing, str(np.datetime64(CHANGED_AT, "s").astype("datetime64[D]")), "")
    return {
        "items.csv": films.table,
        "users.csv": viewers.table.assign(changed_at=changed_at),
        **{path: _published(table) for path, table in coded.items()},
    }


def _run(lists: np.ndarray) -> pd.DataFrame:
    by_user = lists.transpose(1, 0, 2)
    user, snapshot, place = np.indices(by_user.shape).reshape(3, -1)
    return pd.DataFrame({"user": user, "item": by_user.ravel(), "rank": place + 1, "snapshot": SNAPSHOTS[snapshot]})


def _published(table: pd.DataFrame) -> pd.DataFrame:
    """Ids from 1 in place of codes from 0, and dates in place of seconds."""
    dates = {column: pd.to_datetime(table[column], unit="s") for column in ("time", "snapshot") if column in table}
    return table.assign(user=table["user"] + 1, item=table["item"] + 1, **dates)


def write(folder: Path) -> None:
    """Write the study into a folder, over an earlier copy."""
    for name, table in make_tables().items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".csv":
            table.to_csv(path, index=False, lineterminator="\n")
            continue
        data = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
        # Stored plainly, the lists that a viewer keeps from one snapshot to the next compress to little.
        plain = "item" if name.startswith("runs/") else None
        dictionary = [column for column in data.column_names if column not in ("user", plain)]
        pq.write_table(data, path, compression="zstd", compression_level=12, use_dictionary=dictionary)
    for study in (".", *FOLDERS):
        (folder / study / "recscope.toml").write_text(SETTINGS, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    write(parser.parse_args().folder)
