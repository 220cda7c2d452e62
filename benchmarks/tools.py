"""Time one tool on one case. This runs in the tool's own environment, so it imports nothing from `benchmarks`.

    python tools.py TOOL CASE FOLDER OUT.npz

Each tool gets a run and a truth as DataFrames, and returns a frame with a row per user and a column per metric.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

CUTOFFS = (10, 100)
NAMES = [f"{name}@{k}" for name in ("precision", "recall", "map", "mrr", "ndcg") for k in CUTOFFS]


def recscope(run: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    import metrics

    result = metrics.evaluate({"run": run}, truth=truth, metrics=NAMES)
    return pd.DataFrame({name: result.per_user(name)["run"] for name in NAMES})


def _nested(frame: pd.DataFrame, value: str) -> dict[str, dict[str, Any]]:
    """{user: {item: value}}, several times faster than by `groupby`. Each id becomes text only once."""
    (user, users), (item, items) = frame["user"].factorize(), frame["item"].factorize()
    order = np.argsort(user, kind="stable")
    keys = items.astype(str).to_numpy(object)[item[order]].tolist()
    values, ends = frame[value].to_numpy()[order].tolist(), np.cumsum(np.bincount(user)).tolist()
    spans = zip(users.astype(str).tolist(), [0, *ends[:-1]], ends, strict=True)
    return {name: dict(zip(keys[a:b], values[a:b], strict=True)) for name, a, b in spans}


def pytrec_eval(run: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    from pytrec_eval import RelevanceEvaluator

    theirs = {"precision": "P", "recall": "recall", "map": "map_cut", "ndcg": "ndcg_cut"}
    measures = {f"{measure}.{','.join(map(str, CUTOFFS))}" for measure in theirs.values()} | {"recip_rank"}
    scores = RelevanceEvaluator(_nested(truth, "rating"), measures).evaluate(_nested(run, "score"))
    frame = pd.DataFrame(list(scores.values()), list(scores))
    columns = {f"{name}@{k}": frame[f"{measure}_{k}"] for name, measure in theirs.items() for k in CUTOFFS}
    # Its reciprocal rank has no cut-off, but one follows from the value.
    return pd.DataFrame(columns | {f"mrr@{k}": frame.recip_rank.where(frame.recip_rank >= 1 / k, 0) for k in CUTOFFS})


def rectools(run: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    from rectools.metrics import MAP, MRR, NDCG, Precision, Recall
    from rectools.metrics.base import merge_reco
    from rectools.metrics.classification import calc_confusions

    rank = run.groupby("user", sort=False)["score"].rank(method="first", ascending=False).astype(int)
    reco = pd.DataFrame({"user_id": run["user"], "item_id": run["item"], "rank": rank})
    # One merge serves all metrics, as in its `calc_metrics`, which gives only means.
    merged = merge_reco(reco, pd.DataFrame({"user_id": truth["user"], "item_id": truth["item"]}))
    fitted, columns = MAP.fit(merged, max(CUTOFFS)), {}
    for k in CUTOFFS:
        confusion = calc_confusions(merged, k)
        columns[f"precision@{k}"] = Precision(k).calc_per_user_from_confusion_df(confusion)
        columns[f"recall@{k}"] = Recall(k).calc_per_user_from_confusion_df(confusion)
        columns[f"map@{k}"] = MAP(k).calc_per_user_from_fitted(fitted)
        columns[f"mrr@{k}"] = MRR(k).calc_per_user_from_merged(merged)
        columns[f"ndcg@{k}"] = NDCG(k, divide_by_achievable=True).calc_per_user_from_merged(merged)
    return pd.DataFrame(columns)


def ranx(run: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    from ranx import Qrels, Run, evaluate

    qrels, ranked = Qrels(_nested(truth, "rating")), Run(_nested(run, "score"))
    return pd.DataFrame(evaluate(qrels, ranked, NAMES, return_mean=False, save_results_in_run=False), [*qrels.keys()])


TOOLS: dict[str, Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]] = {
    tool.__name__: tool for tool in (recscope, pytrec_eval, rectools, ranx)
}


def _as_text(ids: pd.Series, prefix: str) -> pd.Series:
    codes, distinct = ids.factorize()
    return pd.Series((prefix + distinct.astype(str)).take(codes))


def _prepared(frame: pd.DataFrame, case: str) -> pd.DataFrame:
    if case == "shuffled":
        frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    if case in ("strings", "shuffled"):
        frame = frame.assign(user=_as_text(frame["user"], "user-"), item=_as_text(frame["item"], "item-"))
    return frame


def main(tool: str, case: str, folder: str, out: str) -> None:
    run, truth = (pd.read_parquet(Path(folder, name)) for name in ("runs/als.parquet", "truth.parquet"))
    if case != "parquet":
        # Warm up on 200 users, so that neither imports nor compilation are timed.
        TOOLS[tool](*(_prepared(frame[frame["user"] < 200].reset_index(drop=True), case) for frame in (run, truth)))
        run, truth = _prepared(run, case), _prepared(truth, case)
    start = time.perf_counter()
    values = TOOLS[tool](run, truth)
    seconds = time.perf_counter() - start
    order = np.argsort([int(str(user).removeprefix("user-")) for user in values.index.tolist()])
    np.savez(out, seconds=seconds, **{name: values[name].to_numpy(float)[order] for name in NAMES})


if __name__ == "__main__":
    main(*sys.argv[1:])
