"""Small files to try the uploader with, cut from the demo."""

from __future__ import annotations

import functools
import io
import zipfile

import pandas as pd

from dashboard.resources import DEMO

USERS = 200


@functools.cache
def example_study() -> bytes:
    """A zipped study folder of CSV files."""
    tables = {name: pd.read_parquet(DEMO / f"{name}.parquet") for name in ("truth", "history")}
    tables["users"] = pd.read_csv(DEMO / "users.csv").drop(columns="changed_at")
    for system in ("popularity", "item-knn", "factors"):
        run = pd.read_parquet(DEMO / "runs" / f"{system}.parquet")
        tables[f"runs/{system}"] = run[run["snapshot"] == run["snapshot"].max()].drop(columns="snapshot")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in tables.items():
            archive.writestr(f"{name}.csv", table[table["user"] <= USERS].to_csv(index=False))
        for name in ("items.csv", "recscope.toml"):
            archive.writestr(name, (DEMO / name).read_bytes())
    return packed.getvalue()
