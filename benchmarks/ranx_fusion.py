"""Time ranx's fusion of a study's als and bpr runs, in ranx's own environment: `python ranx_fusion.py FOLDER`."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

import pandas as pd
from ranx import Run, fuse

CHECKED_USERS = 1000


def _runs(frames: list[pd.DataFrame]) -> list[Run]:
    return [Run.from_df(frame.astype({"user": object, "item": object}), "user", "item", "score") for frame in frames]


if __name__ == "__main__":
    paths = (Path(sys.argv[1], "runs", f"{name}.parquet") for name in ("als", "bpr"))
    frames = [pd.read_parquet(path).astype({"user": str, "item": str}) for path in paths]
    fuse(_runs([frame.head(100) for frame in frames]), None, "rrf")  # so that compiling is not timed
    runs = _runs(frames)
    clock, processor = time.perf_counter(), time.process_time()
    fused = fuse(runs, None, "rrf")
    times = {"clock": time.perf_counter() - clock, "processor": time.process_time() - processor}
    users = frames[0]["user"].unique()[:CHECKED_USERS]
    print(json.dumps(times | {"fused": {user: dict(fused[user]) for user in users}}))
