"""The sums behind the charts of predicted ratings. Bins come from the truth's scale, so all partitions share them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metrics.engine.queries import aggregation, sums, uncut
from metrics.kernels.arrays import Array
from metrics.measures.context import Context

if TYPE_CHECKING:
    import pandas as pd

NEEDS = "predictions, truth"
LEVELS = 21  # with more ratings than this, they are binned
STEPS = 20  # bins across the scale
ROC_POINTS = 300


def _step(c: Context) -> float:
    levels = c.configured.scale.levels
    return float(levels[-1] / STEPS - levels[0] / STEPS) if len(levels) > 1 else 1 / STEPS


def _binned(values: Array, step: float, centre: float = 0.0) -> Array:
    """The nearest step. Far outliers share the outermost bins."""
    return centre + np.round((values - centre) / step).clip(-2 * STEPS, 2 * STEPS) * step


def _true_level(c: Context) -> Array:
    levels = c.configured.scale.levels
    return c.pairs.rating if len(levels) <= LEVELS else _binned(c.pairs.rating, _step(c), levels[0])


@aggregation(NEEDS, opening=uncut)
def error_spread(c: Context) -> pd.DataFrame:
    return sums({"error": _binned(c.pairs.prediction - c.pairs.rating, _step(c))}, rows=1)


@aggregation(NEEDS, opening=uncut)
def predicted_by_true(c: Context) -> pd.DataFrame:
    pairs, levels = c.pairs, c.configured.scale.levels
    keys = {
        "rating": _true_level(c),
        "prediction": _binned(pairs.prediction, _step(c), levels[0] if len(levels) else 0),
    }
    return sums(keys, rows=1, predicted=pairs.prediction, missed=np.abs(pairs.prediction - pairs.rating))


@aggregation(NEEDS, opening=lambda evaluation: [(None, evaluation.metadata.settings["cut"])])
def confusion(c: Context, cut: float) -> pd.DataFrame:
    return sums({"relevant": c.pairs.relevant, "predicted": c.pairs.prediction >= cut}, rows=1)


@aggregation(NEEDS)
def user_predictions(c: Context, user: int) -> pd.DataFrame:
    """The predictions for one user's truth rows, by item. Only the user's own partition has any."""
    truth, at = c.configured.truth, user - c.study.first_user
    rows = np.arange(*truth.offsets[at : at + 2]) if 0 <= at < len(truth) else np.arange(0)
    predictions = c.configured.predicted(c.run).truth_score[rows]
    known = ~np.isnan(predictions)
    return sums({"item": truth.item[rows][known]}, prediction=predictions[known])


def _roc(counts: pd.DataFrame) -> pd.DataFrame:
    """The rows from each cut up, at cuts spread evenly over the rows."""
    curve = counts.iloc[::-1].reset_index(drop=True)
    curve[["positive", "negative"]] = curve[["positive", "negative"]].cumsum()
    if len(curve) <= ROC_POINTS:
        return curve
    passed = (curve["positive"] + curve["negative"]).to_numpy()
    marks = np.searchsorted(passed, np.linspace(0, passed[-1], ROC_POINTS))
    # The point before a large tie is a corner of the curve.
    jumps = marks[np.diff(passed, prepend=0)[marks] > passed[-1] / ROC_POINTS]
    return curve.iloc[np.union1d(marks, (jumps - 1).clip(0))].reset_index(drop=True)


def _rows_at_cut(curve: pd.DataFrame) -> pd.DataFrame:
    """The rows from each cut up to the next."""
    return curve.assign(**{name: np.diff(curve[name], prepend=0) for name in ("positive", "negative")})


@aggregation(NEEDS, finish=_roc, unfinish=_rows_at_cut, opening=uncut)
def rates_by_cut(c: Context) -> pd.DataFrame:
    return sums({"cut": c.pairs.prediction}, positive=c.pairs.relevant * 1, negative=~c.pairs.relevant * 1)
