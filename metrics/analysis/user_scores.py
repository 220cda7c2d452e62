"""Per-user scores, binned so that a chart never gets a point per user."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from metrics.analysis.pairing import paired_outcomes
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, changes, sort_order
from metrics.lacks import Lack
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import Spec
from metrics.stats.replicates import runs_of

BINS = 20
GRID = 50
QUANTILES = 200
STAND_INS = ("ndcg", "mae", "ild", "self_information")


def per_user_outcomes(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], every: bool = False
) -> dict[str, Mean | Ratio]:
    """Those of the systems that have per-user values. Unavailable if none has, or with `every` if any has not.

    With `every`, two systems are set against each other, so they get the outcomes that a comparison tests.
    """
    found, lack, outcomes = {}, None, evaluation.outcomes(spec, systems)
    if every and len(outcomes) == 2:
        first, second = outcomes
        _, *pair = paired_outcomes(evaluation, [(spec, (first, second))])[0]
        outcomes = dict(zip(outcomes, pair, strict=True))
    pooled = Lack(f"{spec.label} is one number for all users together", setting="metrics")
    for system, outcome in outcomes.items():
        if why := outcome.score(spec.undefined).lack:
            lack = replace(why, system=system) if every else lack or why
        elif isinstance(outcome, Mean | Ratio):
            found[system] = outcome
        else:
            lack = pooled
    if lack and (every or not found):
        raise Unavailable(lack)
    return found


def per_user_metric(evaluation: Evaluation, spec: Spec, systems: Sequence[str]) -> Spec:
    """`spec` if it has a value for each user, or else the first of STAND_INS that has."""
    outcomes = evaluation.outcomes(spec, systems).values()
    if any(not isinstance(one, Mean | Ratio) and one.score(spec.undefined).value is not None for one in outcomes):
        for other in map(evaluation.spec, STAND_INS):
            with suppress(Unavailable):
                per_user_outcomes(evaluation, other, systems)
                return other
    per_user_outcomes(evaluation, spec, systems)
    return spec


def per_user_values(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], every: bool = False
) -> dict[str, Array]:
    return {name: outcome.per_user for name, outcome in per_user_outcomes(evaluation, spec, systems, every).items()}


def values_of_runs(evaluation: Evaluation, spec: Spec, systems: Sequence[str]) -> dict[str, Array]:
    """Each system's per-user values, those of its seeds and folds end to end.

    A user's mean over them would hide how many users get nothing from any one training.
    """
    outcomes = per_user_outcomes(evaluation, spec, systems).items()
    return {name: np.concatenate([one.per_user for one in runs_of(own).values()]) for name, own in outcomes}


def _present(values: Array) -> Array:
    return values[np.isfinite(values)]


def histogram(values: Mapping[str, Array], around_zero: bool = False, count_zeros: bool = True) -> pd.DataFrame:
    """system, value (a bin's middle), users, share. The bins are the same for all, and 0 is the middle of one."""
    kept = {name: _present(column) for name, column in values.items()}
    levels = np.unique(np.concatenate(list(kept.values())).round(12))
    if not len(levels):
        raise Unavailable("no user has a value")
    if len(levels) > BINS + 1:
        low, high = (-np.abs(levels).max(), np.abs(levels).max()) if around_zero else (levels[0], levels[-1])
        levels = np.linspace(low, high, (2 * BINS if around_zero else BINS) + 1)
    edges = levels[:-1] / 2 + levels[1:] / 2
    frames = []
    for name, column in kept.items():
        users = np.bincount(
            np.searchsorted(edges, column if count_zeros else column[np.abs(column) > 1e-12]), minlength=len(levels)
        )
        frames.append(
            pd.DataFrame({"system": name, "value": levels, "users": users, "share": users / max(len(column), 1)})
        )
    return pd.concat(frames, ignore_index=True)


def cumulative(values: Mapping[str, Array]) -> pd.DataFrame:
    """system, value, and the share of users at or below it."""
    frames = []
    for name, column in values.items():
        if len(ordered := np.sort(_present(column))):
            marks = np.unique(ordered[np.linspace(0, len(ordered) - 1, QUANTILES).astype(int)])
            share = np.searchsorted(ordered, marks, side="right") / len(ordered)
            frames.append(pd.DataFrame({"system": name, "value": marks, "share": share}))
    return pd.concat(frames, ignore_index=True)


def grid_points(x: Array, y: Array) -> pd.DataFrame:
    """A point for each filled cell of a grid: x, y and row of the one furthest from x = y, and the cell's count."""
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if not len(rows):
        raise Unavailable("no user has both values")

    def cell(values: Array) -> Array:
        return ((values - values.min()) / (np.ptp(values) or 1) * GRID).round().astype(np.int64)

    key = cell(x[rows]) * (GRID + 1) + cell(y[rows])
    order = sort_order(key, -np.abs(x - y)[rows])
    starts = np.flatnonzero(changes(key[order]))
    shown = rows[order[starts]]
    return pd.DataFrame({"x": x[shown], "y": y[shown], "row": shown, "count": np.diff(starts, append=len(rows))})


def user_frame(evaluation: Evaluation, values: Mapping[str, Array]) -> pd.DataFrame:
    """A row per user with any value, indexed by id."""
    frame = pd.DataFrame(dict(values))
    frame.index = pd.Index(evaluation.metadata.users["user"].to_pandas(), name="user")
    return frame.dropna(how="all")


def largest_gaps(evaluation: Evaluation, spec: Spec, system: str, baseline: str, wins: bool) -> pd.DataFrame:
    """List the users whom the system serves better, or worse, than the baseline does. The largest gap comes first."""
    values = per_user_values(evaluation, spec, [system, baseline], every=True)
    frame = user_frame(evaluation, {"system": values[system], "baseline": values[baseline]}).dropna()
    frame["difference"] = frame["system"] - frame["baseline"]
    lead = frame["difference"] * (spec.sign or 1) * (1 if wins else -1)
    return frame.loc[lead[lead > 1e-12].sort_values(ascending=False, kind="stable").index]


def metric_correlations(evaluation: Evaluation, specs: Sequence[Spec], system: str) -> pd.DataFrame:
    """Spearman's correlation over the users between those metrics that vary from user to user, by label."""
    outcomes = zip(specs, evaluation.ask(specs, [system])[system], strict=True)
    frame = pd.DataFrame({spec.label: one.per_user for spec, one in outcomes if isinstance(one, Mean | Ratio)})
    frame = frame.loc[:, frame.nunique() > 1].dropna()
    if frame.shape[1] < 2 or len(frame) < 3:
        raise Unavailable("needs two metrics that vary from user to user")
    return frame.rank().corr()


def zeros_and_medians(values: Mapping[str, Array]) -> tuple[dict[str, float], dict[str, float]]:
    """Per system, the share of users at 0, and the middle user's value."""
    kept = {name: present for name, column in values.items() if len(present := _present(column))}
    if not kept:
        raise Unavailable("no user has a value")
    return {n: float((v == 0).mean()) for n, v in kept.items()}, {n: float(np.median(v)) for n, v in kept.items()}
