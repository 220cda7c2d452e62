"""Cards of per-user scores."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dashboard.cards.card import Card, Selection, axis_of, card, legend_notes
from dashboard.cards.options import CHALLENGER, Option, Picker, system_choice
from dashboard.charts import histograms
from dashboard.charts.lines import curves
from dashboard.charts.points import cloud
from dashboard.charts.style import NEUTRAL, Axis, palette_of
from dashboard.tables.matrix import Matrix
from metrics.analysis import user_scores
from metrics.analysis.comparing import Comparison, compare_pairs
from metrics.analysis.conditions import between, on_score
from metrics.analysis.defaults import PROFILE, headline
from metrics.analysis.statements.differences import UserSplit, UserTies
from metrics.analysis.statements.matrices import closest_pair
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.user_scores import by_user
from metrics.analysis.view import View
from metrics.analysis.view_state import as_text
from metrics.analysis.wording import formatter, inline, percent
from metrics.stats.significance import TestConfig

MOST_ROWS = 20  # of histograms


def _in_bins(score: str, bins: pd.DataFrame, ends: Sequence[float]) -> list[str]:
    """Write the conditions for a range that was dragged over one histogram. It takes each bar whose middle it holds."""
    held = bins[bins["value"].between(min(ends), max(ends))]
    if held.empty or len(held) == len(bins):
        return []
    first, last = held.iloc[0], held.iloc[-1]
    low, high = (
        None if first.name == bins.index[0] else first["low"],
        None if last.name == bins.index[-1] else last["high"],
    )
    if first["low"] == last["high"]:
        return between(score, last["high"], last["high"])
    if low is None or first["low"] == first["high"]:
        return between(score, low, high)
    return [f"{score} > {as_text(low)}", *between(score, None, high)]


def _in_range(score: str, values: pd.Series, ends: Sequence[float]) -> list[str]:
    """Write the conditions for one side of a dragged box, to about a hundredth of the axis. An end past all is open."""
    digits = 2 - math.floor(math.log10(values.max() - values.min() or 1) + 0.5)
    low, high = (round(end, digits) + 0.0 for end in sorted(ends))
    return between(score, low if min(ends) > values.min() else None, high if max(ends) < values.max() else None)


@card(
    "The spread over users",
    report="More on the users",
    prepare=by_user,
    cumulative=Picker("Show", "spread", offer={"Histogram": False, "Cumulative": True}, default=False),
)
def distribution(view: View, *, cumulative: bool) -> Card:
    """How the scores spread over users."""
    spec = view.metric
    values = user_scores.values_of_runs(view.evaluation, spec, view.order)
    zeros, medians = user_scores.zeros_and_medians(values)
    many_zeros = spec.sign > 0 and max(zeros.values()) > 0.05
    if many_zeros:
        statement = who_leads(f"share of users at 0 on {inline(spec.label)}", zeros, view.focus_on(spec), -1, percent)
        notes = legend_notes(zeros, percent, "at 0:")
    else:
        write = formatter(medians.values())
        statement = who_leads(f"median {inline(spec.label)}", medians, view.focus_on(spec), spec.sign, write)
        notes = legend_notes(medians, write, "median")
    if cumulative:
        points, y = user_scores.cumulative(values), Axis("Share of users", percent=True, zero=True)
        points = points.rename(columns={"value": "x", "share": "y"})
        chart = curves(points, palette_of(view), axis_of(spec), y, shape="hv", notes=notes)
        return Card(statement, "The share of users who score this much or less.", chart)
    rows = [name for at, name in enumerate(values) if at < MOST_ROWS or name in getattr(statement, "quoted", ())]
    bins = user_scores.histogram({name: values[name] for name in rows})
    reading = (
        "The share of users at each score, which a mean hides." + " The pale bar, at 0, may be cut short." * many_zeros
    )
    reading += f" Of {len(values):,} systems, these are the best and the heading's." * (len(rows) < len(values))
    gesture = (
        "Drag across a row to pick those users" + ", by their mean over the runs" * view.evaluation.metadata.replicated
    )

    def picks(selection: Selection) -> list[str]:
        for box in selection["box"][:1]:
            system = rows[int(box["yref"].removeprefix("y") or 1) - 1]
            return _in_bins(on_score(spec, system), bins[bins["system"] == system], box["x"])
        return []

    chart = histograms.in_rows(bins, palette_of(view), axis_of(spec), notes, many_zeros)
    return Card(statement, reading, chart, picks=picks, gesture=f"{gesture}.")


def _sides(view: View, system: str, differences: np.ndarray) -> list[str]:
    """The colour of whichever system does better."""
    palette = palette_of(view, system)
    colours = {1: palette.colour(system), 0: NEUTRAL, -1: palette.colour(view.baseline)}
    return [colours[int(side)] for side in np.sign(np.round(differences, 12)) * (view.metric.sign or 1)]


def _counted(view: View, system: str) -> Comparison:
    """The system against the baseline, for its counts of users. Those do not depend on the test."""
    return compare_pairs(view.evaluation, [view.metric], [(system, view.baseline)], TestConfig())[0][0]


@card("System against baseline", prepare=by_user, system=CHALLENGER)
def user_against_user(view: View, system: str) -> Card:
    """Each user's score under a system against that under the baseline."""
    spec, baseline = view.metric, view.baseline
    values = user_scores.per_user_values(view.evaluation, spec, [system, baseline], every=True)
    cells = user_scores.grid_points(values[baseline], values[system])
    names = view.evaluation.metadata.users["user"].take(cells["row"].to_numpy()).to_pylist()
    near = [f", and {count - 1:,} more near them" if count > 1 else "" for count in cells["count"]]
    cells["text"] = [f"User {name}{more}" for name, more in zip(names, near, strict=True)]
    colours = _sides(view, system, (cells["y"] - cells["x"]).to_numpy())
    short = palette_of(view).label
    chart = cloud(cells, colours, Axis(f"{spec.label} under {short(baseline)}"), Axis(f"Under {short(system)}"), True)
    chart.update_layout(dragmode="select", selectdirection="d")

    def picks(selection: Selection) -> list[str]:
        sides = [(name, axis, box) for box in selection["box"][:1] for name, axis in ((system, "y"), (baseline, "x"))]
        return [text for name, axis, box in sides for text in _in_range(on_score(spec, name), paired[axis], box[axis])]

    paired = pd.DataFrame({"x": values[baseline], "y": values[system]}, copy=False)
    reading = f"Each dot is a user, or several alike. Above the line, {system} scores higher."
    return Card(
        UserSplit(_counted(view, system)), reading, chart, picks=picks, gesture="Drag a box to pick those users."
    )


@card("The difference per user", prepare=by_user, system=CHALLENGER)
def difference_spread(view: View, system: str) -> Card:
    """How the difference between a system and the baseline spreads over users."""
    spec, baseline = view.metric, view.baseline
    values = user_scores.per_user_values(view.evaluation, spec, [system, baseline], every=True)
    bins = user_scores.histogram({system: values[system] - values[baseline]}, count_zeros=False)
    colours = _sides(view, system, bins["value"].to_numpy())
    chart = histograms.coloured(bins, colours, Axis(f"Difference in {inline(spec.label)}"), Axis("Users"))

    def picks(selection: Selection) -> list[str]:
        signs = ["<" if point["x"] < 0 else ">" for point in selection["points"][:1]]
        return [f"{on_score(spec, system)} {sign} {on_score(spec, baseline)}" for sign in signs]

    reading = f"For the rest, their score under {system} minus that under {baseline}."
    gesture = "Click a bar to pick the users on its side of 0."
    return Card(UserTies(_counted(view, system)), reading, chart, picks=picks, gesture=gesture)


@card(
    "Correlation between metrics",
    system=system_choice("correlated", lambda view, _: view.order),
    metrics=Option(default=()),
)
def correlations(view: View, system: str, *, metrics: Sequence[str]) -> Card:
    """The rank correlation between metrics, over one system's users."""
    specs = map(view.spec, metrics or [str(view.metric), *headline(view.evaluation), *PROFILE.values()])
    table = user_scores.metric_correlations(view.evaluation, list(dict.fromkeys(specs)), system)
    names, apart = list(table.index), table.mask(np.eye(len(table), dtype=bool))
    write = formatter([0.5], 2)
    reading = f"Rank correlation over the users of {system}: 1 if two metrics always agree, −1 if they always disagree."
    matrix = Matrix(names, names, Matrix.texts_of(apart, write), apart, values=apart)
    return Card(closest_pair(apart, "correlation", write), reading, [matrix])
