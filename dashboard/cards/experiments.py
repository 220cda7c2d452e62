"""Cards of sweeps, of the choice among their settings, and of several data sets."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dashboard.cards.card import Card, axis_of, card
from dashboard.cards.options import Option, Picker
from dashboard.cards.scores import points_of
from dashboard.charts.experiments import along_parameter, front_of_settings
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from dashboard.tables.paper import paper_sheet
from dashboard.tables.selection import selection_sheet
from metrics.analysis.experiments.datasets import DataSet
from metrics.analysis.experiments.selection import Selection, select
from metrics.analysis.experiments.sweeps import Sweep, by_model, sweeps_of
from metrics.analysis.standing import Standing
from metrics.analysis.statements.experiments import Chosen, HowClear, LongFront, best_rank, peak
from metrics.analysis.statements.scores import Front, trade_off
from metrics.analysis.view import View
from metrics.analysis.wording import MISSING, inline, listed
from metrics.errors import Unavailable
from metrics.lacks import Lack
from metrics.measures.spec import Spec

MOST_NAMED = 4  # systems of a Pareto front that a heading names


def _models(view: View, chosen: Mapping[str, Any]) -> list[str]:
    """The models with several settings, that of the best system first."""
    if not (sweeps := sweeps_of(view.order)):
        raise Unavailable("no model has several settings, with names such as als_factors=16 and als_factors=32")
    return list(sweeps)


def _parameters(other: str) -> Callable[[View, Mapping[str, Any]], list[str]]:
    """Offer the chosen model's varied parameters, less the one that the option `other` has."""

    def offer(view: View, chosen: Mapping[str, Any]) -> list[str]:
        varied = sweeps_of(view.systems)[chosen["model"]].varied
        if other and len(varied) < 2:
            raise Unavailable(f"only one parameter of {chosen['model']} varies")
        return [name for name in varied if name != chosen.get(other)]

    return offer


MODEL = Picker("Model", "model", offer=_models, look="menu")


@card("The best setting", plot=None, report="The best setting")
def choice(view: View, selection: Selection | None = None) -> Card:
    """Each model's best setting. With no `selection`, it is chosen with no condition."""
    flattered = ""
    if selection is None:
        if not (sweeps_of(view.systems) and view.metric.sign):
            raise Unavailable("there is no sweep to choose from")
        selection, flattered = select(view), " It was chosen on the data that scores it, which flatters it."
    reading = f"{HowClear(selection)}{flattered * bool(selection.best)}"
    return Card(Chosen(selection), reading, selection_sheet(selection, names=False))


def _column(view: View, sweep: Sweep, parameters: Sequence[str]) -> Standing:
    if not sweep.by_place(column := view.standing(view.metric), parameters):
        why = f"no setting of {sweep.model} has {listed([*parameters, f'a value of {inline(view.metric.label)}'])}"
        raise Unavailable(Lack(why, setting="metrics"))
    return column


@card(
    "One parameter",
    plot="parameter",
    model=MODEL,
    name=Picker("Parameter", "parameter", offer=_parameters(""), look="menu"),
)
def against_parameter(view: View, name: str, *, model: str) -> Card:
    """A model's score against one of the parameters in its systems' names."""
    column = _column(view, sweep := sweeps_of(view.systems)[model], [name])
    values, places = column.values, sweep.by_place(column, [name])
    scores = {value: {system: values[system] for system in own} for (value,), own in places.items()}
    reading = "Each dot is a setting. The line joins the best at each value, whatever the other parameters."
    chart = along_parameter(scores, Axis(name), axis_of(column.spec))
    return Card(peak(sweep, column, [name]), reading, chart)


@card(
    "Two parameters",
    model=MODEL,
    down=Picker("Down", "heat-down", offer=_parameters("across"), look="menu"),
    across=Picker("Across", "heat-across", offer=_parameters("down"), look="menu"),
)
def heat_map(view: View, down: str, across: str, *, model: str) -> Card:
    """A model's score at each combination of two parameters."""
    column = _column(view, sweep := sweeps_of(view.systems)[model], [down, across])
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


@card("All settings", plot="all_settings", across=Option(default="catalog_coverage"))
def front(view: View, across: str | Spec, selection: Selection | None = None) -> Card:
    """Every setting on the metric and on `across`, coloured by model, with the Pareto front."""
    x, y = view.standing(across), view.standing(view.metric)
    points, statement = points_of(x, y), trade_off(x, y)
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
        selection.eligible if selection and selection.best else points,
        bound,
        axis_of(x.spec),
        axis_of(y.spec),
    )
    return Card(statement, reading, chart)


def across_datasets(datasets: Sequence[DataSet], main: str) -> Card:
    """The paper's table. The heading is about the metric with the text `main`."""
    reading = "Each data set is scored and tested alone. The best value is bold."
    return Card(best_rank(datasets, main), reading, paper_sheet(datasets, 3))
