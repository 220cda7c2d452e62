"""A system's seeds and folds one by one, for the charts that show their spread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec

import numpy as np

from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.inputs.sources.storage import natural

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
Curves = Callable[Concatenate[Evaluation, Sequence[str], P], "pd.DataFrame"]


def replicate_names(evaluation: Evaluation, systems: Sequence[str]) -> list[str]:
    """The seeds and folds of these systems, such as "fold=0,seed=2". A bare fold is left out if it has seeds."""
    runs = [run for system in systems if len(own := evaluation.runs_of(system)) > 1 for run in own]
    seeded = {run.fold for run in runs if run.seed}
    return sorted({run.replicate for run in runs if run.seed or run.fold not in seeded}, key=natural)


def each_replicate(evaluation: Evaluation, systems: Sequence[str]) -> Iterator[tuple[Evaluation, list[str]]]:
    """The evaluation of each seed and fold, with the systems that have a run of it. Every run comes once."""
    having: dict[str, list[str]] = {}
    for run in (run for system in systems for run in evaluation.runs_of(system)):
        having.setdefault(run.replicate, []).append(run.system)
    return ((evaluation.of_replicate(name), own) for name, own in having.items())


def with_band(mean: pd.DataFrame, runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Add `low` and `high` to curves of system, x and y: the range of the `runs`' curves, or NaN for a single run."""
    mean = mean.reset_index(drop=True)
    for system, own in mean.groupby("system", sort=False):
        curves = [one.sort_values("x", kind="stable") for run in runs if len(one := run[run["system"] == system])]
        if len(curves) > 1:
            x, *theirs = (frame["x"].to_numpy().astype(own["x"].dtype).astype(float) for frame in (own, *curves))
            heights = [np.interp(x, at, one["y"], np.nan, np.nan) for at, one in zip(theirs, curves, strict=True)]
            mean.loc[own.index, "low"] = np.nanmin([own["y"], *heights], axis=0)
            mean.loc[own.index, "high"] = np.nanmax([own["y"], *heights], axis=0)
    return mean


def banded(curves: Curves[P]) -> Curves[P]:
    """Give a function of curves the band of `with_band`."""

    @wraps(curves)
    def with_bands(evaluation: Evaluation, systems: Sequence[str], /, *more: P.args, **named: P.kwargs) -> pd.DataFrame:
        mean, runs = curves(evaluation, systems, *more, **named), []
        for one, own in each_replicate(evaluation, [name for name in systems if len(evaluation.runs_of(name)) > 1]):
            with suppress(Unavailable):
                runs.append(curves(one, own, *more, **named))
        return with_band(mean, runs) if runs else mean

    return with_bands
