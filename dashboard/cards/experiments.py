"""Cards of sweeps, of the choice among their settings, and of several data sets."""

from __future__ import annotations

import math
from collections.abc import Sequence

from dashboard.cards.card import Card, View, axis_of
from dashboard.charts.experiments import along_parameter, front_of_settings
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from dashboard.tables.paper import paper_sheet
from dashboard.tables.selection import selection_sheet
from metrics.analysis.experiments.datasets import DataSet
from metrics.analysis.experiments.selection import Selection
from metrics.analysis.experiments.sweeps import Sweep, by_model
from metrics.analysis.leaderboard import MetricColumn
from metrics.analysis.statements.experiments import Chosen, HowClear, LongFront, best_rank, peak
from metrics.analysis.statements.scores import Front, trade_off
from metrics.analysis.wording import MISSING, inline, listed
from metrics.errors import Unavailable
from metrics.lacks import Lack
from metrics.measures.spec import Spec

MOST_NAMED = 4  # systems of a Pareto front that a heading names


def choice(selection: Selection) -> Card:
    return Card(Chosen(selection), str(HowClear(selection)), selection_sheet(selection, names=False))


def _column(view: View, sweep: Sweep, parameters: Sequence[str]) -> MetricColumn:
    if not sweep.by_place(column := view.column(view.metric), parameters):
        why = f"no setting of {sweep.model} has {listed([*parameters, f'a value of {inline(view.metric.label)}'])}"
        raise Unavailable(Lack(why, setting="metrics"))
    return column


def against_parameter(view: View, sweep: Sweep, parameter: str) -> Card:
    column = _column(view, sweep, [parameter])
    values, places = column.values, sweep.by_place(column, [parameter])
    scores = {value: {system: values[system] for system in own} for (value,), own in places.items()}
    reading = "Each dot is a setting. The line joins the best at each value, whatever the other parameters."
    chart = along_parameter(scores, Axis(parameter), axis_of(column.spec))
    return Card(peak(sweep, column, [parameter]), reading, chart)


def heat_map(view: View, sweep: Sweep, down: str, across: str) -> Card:
    column = _column(view, sweep, [down, across])
    statement, scores = peak(sweep, column, [down, across]), column.values
    places = sweep.by_place(column, [down, across])
    values = {place: scores[own[0]] for place, own in places.items()}
    best, worst = values[statement.best[0]], values[statement.worst[0]]
    shades = {place: (value - worst) / (best - worst) if best != worst else 0.5 for place, value in values.items()}
    rows, columns = sweep.values(down), sweep.values(across)
    matrix = Matrix(
        [f"{down}={value}" for value in rows],
        [f"{across}={value}" for value in columns],
        [[statement.printed.get((row, value), MISSING) for value in columns] for row in rows],
        [[shades.get((row, value), math.nan) for value in columns] for row in rows],
        values=[[values.get((row, value), math.nan) for value in columns] for row in rows],
    )
    reading = f"The bluer a cell, the {'better' if column.spec.sign else 'higher'}."
    reading += " Each holds the best of the settings with those two values." * (max(map(len, places.values())) > 1)
    return Card(statement, reading, [matrix])


def front(view: View, across: Spec, selection: Selection | None = None) -> Card:
    """All settings of all models. `selection` must have no condition but on `across`."""
    x, y = view.column(across), view.column(view.metric)
    ups = y.values
    if not (points := {name: (value, ups[name]) for name, value in x.values.items() if name in ups}):
        raise Unavailable(
            Lack(f"no system has both {inline(x.spec.label)} and {inline(y.spec.label)}", setting="metrics")
        )
    statement = trade_off(x, y, view.focus)
    on_front = list(statement.points) if isinstance(statement, Front) else []
    if isinstance(statement, Front) and len(on_front) > MOST_NAMED:
        statement = LongFront(statement, len(points))
    models = by_model(name for name in view.systems if name in points)
    bound = selection.conditions[0][0].bound if selection and selection.conditions else None
    reading = "Each point is a setting."
    reading += " The larger ones, joined by a line, are the Pareto front." * (len(on_front) > 1)
    reading += " Pale points miss the condition." * (bound is not None)
    chart = front_of_settings(
        {model: {name: points[name] for name in own} for model, own in models.items()},
        on_front,
        selection.best if selection else None,
        selection.eligible if selection else points,
        bound,
        axis_of(x.spec),
        axis_of(y.spec),
    )
    return Card(statement, reading, chart)


def across_datasets(datasets: Sequence[DataSet], main: str) -> Card:
    """The paper's table. The heading is about the metric with the text `main`."""
    reading = "Each data set is scored and tested alone. The best value is bold."
    return Card(best_rank(datasets, main), reading, paper_sheet(datasets, 3))
