"""Per-user scores: in a table beside the users' facts, and binned so that a chart never gets a point per user."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metrics.analysis.conditions import on_score
from metrics.analysis.facts import fact_names, fact_of
from metrics.analysis.pairing import paired_outcomes
from metrics.analysis.view import View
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
BY_GAP = {"Largest differences": 0, "Largest wins": 1, "Largest losses": -1}
BY_VALUE = {"Highest": "descending", "Lowest": "ascending"}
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


def by_user(view: View) -> View:
    """Judge by a metric that has a value for each user: the main one if it has."""
    return view.judged_by(per_user_metric(view.evaluation, view.metric, view.systems))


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


def histogram(values: Mapping[str, Array], count_zeros: bool = True) -> pd.DataFrame:
    """Count each system's users in the same bins: system, value (a bin's middle), low, high, users and share.

    A bin holds what is above `low` and up to `high`. Where those are equal it holds that value alone, as each bin does
    if there are few values, and as the first does if the least value is 0.
    """
    kept = {name: _present(column) for name, column in values.items()}
    levels = np.unique(np.concatenate([np.unique(column.round(12)) for column in kept.values()]))
    if not len(levels):
        raise Unavailable("no user has a value")
    low = high = middle = levels
    if len(levels) > BINS + 1:
        rough = (levels[-1] / BINS - levels[0] / BINS) * (1 - 1e-9)
        step = next(size for one in (1, 2, 2.5, 5, 10) if (size := one * 10.0 ** np.floor(np.log10(rough))) >= rough)
        places = np.arange(np.ceil(levels[0] / step - 1e-9) - 1, np.ceil(levels[-1] / step - 1e-9) + 1)
        edges = np.array([float(f"{place * step:.13g}") + 0.0 for place in places])
        low, high, middle = edges[:-1].copy(), edges[1:], edges[1:] - step / 2
        low[0] = 0 if levels[0] == 0 else low[0]
    frames = []
    for name, column in kept.items():
        counted = (column if count_zeros else column[np.abs(column) > 1e-12]).round(12)
        users = np.bincount(np.searchsorted(high[:-1], counted), minlength=len(high))
        counts = {"users": users, "share": users / max(len(column), 1)}
        frames.append(pd.DataFrame({"system": name, "value": middle, "low": low, "high": high, **counts}))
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


def user_table(view: View, rows: Array | None = None) -> pa.Table:
    """Tabulate the ids, the facts and each system's main score of the users with these codes, by default the audience.

    A column has the name that a condition gives it, such as "History length" or "ndcg@10 of ease".
    """
    evaluation, ids, columns = view.evaluation, view.evaluation.metadata.ids, {}
    with suppress(Unavailable):
        view = by_user(view)
        values = per_user_values(evaluation, view.metric, view.order)
        columns = {on_score(view.metric, name): pa.array(own, from_pandas=True) for name, own in values.items()}
    metadata = evaluation.everyone.metadata
    facts = {name: fact_of(metadata, name).column for name in fact_names(metadata) if name not in ids.column_names}
    table = pa.table({**{name: ids[name] for name in ids.column_names}, **facts, **columns})
    return table.take(np.flatnonzero(evaluation.metadata.audience) if rows is None else rows)


def orders(view: View, system: str | None) -> dict[str, Callable[[], Array]]:
    """Name the orders in which the audience can be listed, each with the function that gives the users' codes so.

    The first is the most telling: by how far `system` and the baseline differ, or with no system by the best score.
    """
    evaluation, sign = view.evaluation, view.metric.sign or 1
    rows, everyone = np.flatnonzero(evaluation.metadata.audience), evaluation.everyone.metadata
    scores = per_user_values(evaluation, view.metric, view.order)

    def by_gap(name: str) -> Array:
        values = per_user_values(evaluation, view.metric, [system or "", view.baseline], every=True)
        lead = ((values[system or ""] - values[view.baseline]) * sign)[rows].round(12)
        if not BY_GAP[name]:
            size = np.abs(lead) + 1e-9 * sign * values[view.baseline][rows]  # among equals, the best served first
            return rows[np.argsort(-size, kind="stable")]
        return rows[np.argsort(-lead * BY_GAP[name], kind="stable")[: np.count_nonzero(lead * BY_GAP[name] > 0)]]

    def by_column(name: str, order: Any) -> Array:
        column = columns[name] if name in columns else fact_of(everyone, name).column
        return rows[pc.array_sort_indices(column.take(rows), order).to_numpy()]

    columns = {on_score(view.metric, name): pa.array(own, from_pandas=True) for name, own in scores.items()}
    lists = [name for name, column in everyone.user_columns.items() if pa.types.is_nested(column.type)]
    found: dict[str, Callable[[], Array]] = {name: partial(by_gap, name) for name in BY_GAP if system}
    for name in (*columns, *(name for name in fact_names(everyone) if name not in lists)):
        found |= {f"{word} {name}": partial(by_column, name, order) for word, order in BY_VALUE.items()}
    return found | {"All users": lambda: rows}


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
