"""Which users count towards a metric. This is decided here, so that no metric has its own rule."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum

import numpy as np

from metrics.kernels.arrays import Array
from metrics.measures.context import Context
from metrics.measures.outcomes import TOO_LARGE, Mean, Outcome, Ratio, Score


class Over(Enum):
    """The users behind a metric. The first four count a missing list as empty. An undefined value drops out."""

    REL = "users with a relevant item"
    GAIN = "users with a relevant item or a positive rating"
    CATEGORISED = "users with a relevant item that has a category"
    NOVEL = "users with a relevant item that they do not know"
    LIST = "users with a list"
    AUDIENCE = "users for whom it is defined"
    POOL = "all lists or rows together"
    EVENTS = "all events under the system"
    LOGGED = "all rows of the log with propensities"


def _eligible(context: Context, over: Over) -> Array:
    configured, truth = context.configured, context.configured.truth
    if over is Over.REL:
        return configured.relevant_count > 0
    if over is Over.GAIN:
        return truth.sum(configured.earning("all")) > 0
    if over is Over.NOVEL:
        return truth.sum(configured.novel) > 0
    return truth.sum(configured.relevant & (context.catalog.categories.sets.lengths[truth.item] > 0)) > 0


def _who(context: Context, over: Over) -> tuple[Array, Array | None]:
    """The users who count, and those of them who are scored as an empty list."""
    configured, settings = context.configured, context.settings
    if over in (Over.EVENTS, Over.LOGGED):
        return configured.segment, None
    if over in (Over.AUDIENCE, Over.POOL):
        return configured.audience, None
    listed = context.lengths > 0
    if over is Over.LIST:
        return listed, None
    eligible = _eligible(context, over)
    counted = eligible
    if settings.no_relevant == "zero" and over is not Over.NOVEL:
        counted = eligible | (configured.relevant_count == 0)
    return counted & (listed if settings.missing == "skip" else configured.audience), ~(eligible & listed)


def average(context: Context, result: Array | Outcome, over: Over, empty: float) -> Outcome:
    """Blank the users who do not count, and give the value of an empty list to those who count as one."""
    if isinstance(result, np.ndarray):
        result = Mean(result)
    if not isinstance(result, Mean | Ratio):
        return result
    counted, as_empty = context.shared(over, lambda: _who(context, over))
    values = result.per_user if isinstance(result, Mean) else result.numerator
    if as_empty is not None:
        values = np.where(as_empty, empty, values)
    if isinstance(result, Ratio) and result.rows is not None:
        counted = counted & ((result.rows > 0) | (values > 0))
    values = np.where(counted, values, np.nan)
    if np.isinf(values).any():
        return Score(None, 0, TOO_LARGE)
    return Mean(values) if isinstance(result, Mean) else replace(result, numerator=values)
