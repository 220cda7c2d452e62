"""Curves, each as a frame with the columns system, x and y."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from metrics.analysis.aggregations import list_counts, rating_counts, time_counts
from metrics.analysis.chart_data import cutoffs, takes_cutoff
from metrics.analysis.replicates import banded
from metrics.engine.evaluation import Evaluation
from metrics.engine.queries import OverallScore
from metrics.errors import Unavailable
from metrics.kernels.arrays import divide
from metrics.lacks import Lack, lack_of
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent

DROP = 0.75  # a hit rate below this share of the old one has dropped
DEEPEST_PREDICTIONS = 20  # the last k of a metric that has no lists to end with
FEWEST_ROWS = 30  # behind a point that a heading quotes, or that the confidence curve draws


def _curve(table: pd.DataFrame, x: str, part: str, whole: str, least: int = 1) -> pd.DataFrame:
    """The curve of `part` over `whole`, at the points where `whole` reaches `least`. The column n holds `whole`."""
    table = table[table[whole] >= least]
    if table.empty:
        raise Unavailable("too few users or rows are behind it")
    return pd.DataFrame({"system": table["system"], "x": table[x], "y": table[part] / table[whole], "n": table[whole]})


def against_k(evaluation: Evaluation, spec: Spec, systems: Sequence[str], progress: Progress = silent) -> pd.DataFrame:
    """Score a metric at each cut-off. A line ends where its system's lists do, or it would seem to be overtaken."""
    if not takes_cutoff(spec):
        raise Unavailable(f"{spec.label} takes no cut-off")
    ends, points = dict.fromkeys(systems, DEEPEST_PREDICTIONS), []
    if "run" in spec.needs:
        with suppress(Unavailable):
            ends |= evaluation.table(list_counts.list_lengths(), systems).groupby("system")["length"].max().to_dict()
    for end in dict.fromkeys(ends.values()):
        depths, alike = cutoffs(evaluation, int(end)), [name for name in systems if ends[name] == end]
        for name, found in evaluation.ask([OverallScore(spec.at(k)) for k in depths], alike, progress).items():
            points += [(name, k, answer.score(spec.undefined)) for k, answer in zip(depths, found, strict=True)]
    points.sort(key=lambda point: systems.index(point[0]))
    rows = [(name, k, score.value) for name, k, score in points if score.value is not None]
    runs = [list(score.replicates.values()) for _, _, score in points if score.value is not None]
    if not rows:
        raise Unavailable(points[0][2].lack or "no system has a value")
    frame = pd.DataFrame(rows, columns=["system", "x", "y"])
    band = {name: [end(own) if len(own) > 1 else np.nan for own in runs] for name, end in (("low", min), ("high", max))}
    return frame.assign(**band) if max(map(len, runs)) > 1 else frame


@banded
def precision_recall(evaluation: Evaluation, systems: Sequence[str], points: int, raw: bool) -> pd.DataFrame:
    """Precision at each recall level, over the whole lists: interpolated, or `raw` at the hit that reaches it."""
    table = evaluation.table(list_counts.precision_by_recall(None, points, list_counts.rounding(evaluation)), systems)
    return _curve(table, "recall", "raw" if raw else "interpolated", "users")


def _from_origin(frame: pd.DataFrame) -> pd.DataFrame:
    origins = pd.DataFrame({"system": frame["system"].unique(), "x": 0.0, "y": 0.0})
    return pd.concat([origins, frame], ignore_index=True)


@banded
def list_roc(evaluation: Evaluation, systems: Sequence[str]) -> pd.DataFrame:
    table = evaluation.table(list_counts.rates_by_depth(), systems)
    table["rate"] = divide(table["false"], table["users"])
    return _from_origin(_curve(table, "rate", "true", "users").drop_duplicates())


@banded
def prediction_roc(evaluation: Evaluation, systems: Sequence[str]) -> pd.DataFrame:
    table = evaluation.table(rating_counts.rates_by_cut(), systems)
    totals = table.groupby("system")[["positive", "negative"]].transform("max")
    if not (usable := (totals > 0).all(axis=1)).any():
        raise Unavailable(Lack("the predicted rows are all relevant or all not", setting="threshold"))
    rates = (table[["negative", "positive"]] / totals)[usable]
    return _from_origin(
        pd.DataFrame({"system": table["system"][usable], "x": rates["negative"], "y": rates["positive"]})
    )


@banded
def error_spread(evaluation: Evaluation, systems: Sequence[str]) -> pd.DataFrame:
    table = evaluation.table(rating_counts.error_spread(), systems)
    table["all"] = table.groupby("system")["rows"].transform("sum")
    return _curve(table, "error", "rows", "all")


@banded
def by_true_rating(evaluation: Evaluation, systems: Sequence[str], what: str) -> pd.DataFrame:
    """The mean of `what`, "predicted" or "missed" (the absolute error), at each true rating."""
    table = evaluation.table(rating_counts.predicted_by_true(), systems)
    return _curve(table.groupby(["system", "rating"], as_index=False).sum(), "rating", what, "rows")


def prediction_range(evaluation: Evaluation, systems: Sequence[str]) -> tuple[float, float]:
    cuts = evaluation.table(rating_counts.rates_by_cut(), systems)["cut"]
    return float(cuts.min()), float(cuts.max())


def confusion(evaluation: Evaluation, systems: Sequence[str], cut: float) -> dict[str, np.ndarray]:
    """Per system, rows [[relevant and predicted, relevant only], [predicted only, neither]]."""
    matrices = {}
    for system, own in evaluation.table(rating_counts.confusion(None, cut), systems).groupby("system", sort=False):
        matrices[str(system)] = np.bincount(2 * ~own["relevant"] + ~own["predicted"], own["rows"], 4).reshape(2, 2)
    return matrices


@banded
def over_time(evaluation: Evaluation, systems: Sequence[str], what: str) -> pd.DataFrame:
    """At each snapshot: "hit" (rate), or the share of the lists that is "novel" or "changed"."""
    table = evaluation.table(time_counts.by_snapshot(evaluation.settings.k), systems)
    if what not in table:
        raise Unavailable(lack_of("truth", "truth times"))
    if what != "hit" and not table["later"].any():
        raise Unavailable("no user has two lists")
    if time_counts.are_dates(table):
        table["time"] = pd.to_datetime(table["time"].clip(-9e9, 9e9), unit="s")
    return _curve(table, "time", what, "judged" if what == "hit" else "later")


def last_values(curves: pd.DataFrame) -> tuple[str, dict[str, float]]:
    """Every system's value at the last snapshot that all have, or else at its own last; and words for when that is."""
    table = curves.pivot_table("y", "x", "system", sort=False).sort_index()
    if (shared := table.dropna()).empty:
        return "each system's own last snapshot", table.ffill().iloc[-1].to_dict()
    return "the last snapshot" + " that all have" * bool(shared.index[-1] < table.index[-1]), shared.iloc[-1].to_dict()


def recovery(evaluation: Evaluation, systems: Sequence[str]) -> pd.DataFrame:
    """Hit rate by lists since the change of taste, for the users who have one."""
    table = evaluation.table(time_counts.recovery(evaluation.settings.k), systems)
    if not table["changed"].any():
        raise Unavailable("no user has a changed_at in the users table")
    return _curve(table[table["changed"]], "step", "hit", "judged")


def lists_to_recover(curve: pd.DataFrame) -> dict[str, int | None]:
    """For each system whose hit rate drops at the change, the first list at which it is back; None if there is none."""
    found: dict[str, int | None] = {}
    for system, own in curve.groupby("system", sort=False):
        before, after = own.loc[own["x"] <= 0, "y"].mean(), own[own["x"] > 0]
        if len(after) and after["y"].iloc[0] < DROP * before:
            back = after.loc[after["y"] >= before, "x"]
            found[str(system)] = int(back.iloc[0]) if len(back) else None
    return found


@banded
def hits_by_confidence(evaluation: Evaluation, systems: Sequence[str]) -> pd.DataFrame:
    table = evaluation.table(list_counts.hits_by_confidence(evaluation.settings.k), systems)
    return _curve(table, "confidence", "hits", "slots", FEWEST_ROWS)
