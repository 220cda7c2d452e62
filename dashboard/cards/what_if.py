"""Cards on systems that are only tried: remedies, and the trade-off curve of a re-ranking."""

from __future__ import annotations

from numbers import Real

from dashboard.cards.card import Card, axis_of, card
from dashboard.cards.options import RUN, Chosen, MetricPicker, Option, Picker
from dashboard.cards.scores import points_of
from dashboard.charts import points as points_chart
from dashboard.charts.style import palette_of
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.statements.scores import Front, trade_off
from metrics.analysis.view import View
from metrics.analysis.wording import formatter, inline, listed, opening, p_value, percent, unmarked, why_withheld
from metrics.derived.recipes import Recipe, free_name
from metrics.derived.remedies import Remedies, accuracy_metric, find_remedies
from metrics.derived.systems import possible, with_derived
from metrics.derived.trade_off import AIMS, Curve, trade_off_curve
from metrics.errors import InputError, Unavailable
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent

METHODS = {"Less popular items": "popularity", "More variety (MMR)": "mmr", "Calibrated": "calibrated"}


def search(view: View, system: str | None = None, progress: Progress = silent) -> Remedies:
    """The remedies for a system, by default the leader. The first call scores about fifteen recipes."""
    if view.withholding:
        raise Unavailable(f"no remedy is tried, as {why_withheld(view.withholding)}")
    system = system or view.standing(accuracy_metric(view.evaluation, view.metric)).leader
    return find_remedies(view.evaluation, view.metric, view.systems, system, view.test_config.alpha, progress)


def how_chosen(remedies: Remedies) -> str:
    """Say how the remedies were chosen and tested."""
    users = f"a sample of {remedies.sample:,} users" if remedies.sample else "the users"
    return (
        f"One half of {users} chose {remedies.chosen} of {len(remedies.tried)} recipes. "
        "The figures are from the other half: paired t-tests, with Holm's correction."
    )


def remedies_sheet(remedies: Remedies, level: str) -> Sheet:
    """A row for each recipe that is offered. `level` is that of the intervals, such as "95%"."""
    differences = [comparison.difference for _, comparison in remedies.offered]
    write = formatter([value for one in differences for value in (one.estimate, one.low, one.high)], signed=True)
    rows = [
        [
            Cell(str(candidate.recipe)),
            Cell(write(one.difference.estimate), one.difference.estimate),
            Cell(percent(one.lift, signed=True), one.lift),
            Cell(f"{write(one.difference.low)} to {write(one.difference.high)}"),
            Cell(p_value(one.p_adjusted), one.p_adjusted),
        ]
        for candidate, one in remedies.offered
    ]
    titles = f"{remedies.spec.label} difference", "Relative", f"{level} interval", "Adjusted p"
    return Sheet([Head("Recipe", False), *map(Head, titles)], rows)


@card("What might help", plot=None, system=RUN)
def remedies(view: View, system: str, progress: Progress = silent) -> Card:
    """What might help. Raises Unavailable if nothing can be tried, as in a saved evaluation."""
    found = search(view, system, progress)
    rows = [[Cell(str(one.recipe)), Cell(opening(unmarked(one.words)))] for one in found.tried]
    tried = Sheet([Head("Recipe tried", False), Head("What it does", False)], rows)
    if not found.offered:
        reading = "A recipe is offered only if it wins in each half of the users, and by more than luck among so many."
        return Card(found.statement, reading, Sheet([], []), tried)
    return Card(found.statement, how_chosen(found), remedies_sheet(found, view.test_config.level), tried)


def curve_of(view: View, system: str, method: str, across: Spec, progress: Progress = silent) -> Curve:
    """What re-ranking at each strength does to `across` and to accuracy; with no truth, to the main metric."""
    judged = "relevant" in view.evaluation.metadata.users.column_names
    up = accuracy_metric(view.evaluation, view.metric) if judged else view.metric
    return trade_off_curve(view.evaluation, system, method, across, up, progress)


def _methods(view: View, chosen: Chosen) -> dict[str, str]:
    """The methods of re-ranking, with those that the inputs allow first."""
    evaluation = view.evaluation.raw
    recipes = {label: Recipe.of("rerank", chosen["system"], method=method) for label, method in METHODS.items()}
    return {label: METHODS[label] for label in sorted(recipes, key=lambda one: not possible(evaluation, recipes[one]))}


@card(
    "Re-rank",
    system=RUN,
    method=Picker("Towards", "rerank", offer=_methods, default="popularity"),
    across=MetricPicker("Across", "across-{method}", default=lambda _, chosen: AIMS[chosen["method"]]),
    strength=Option(),
)
def strength_curve(
    view: View, system: str, method: str, *, across: Spec, strength: float | None, progress: Progress = silent
) -> Card:
    """The trade-off as a system is re-ranked by "popularity", "mmr" or "calibrated", with one `strength` ringed.

    `across` is the metric that is bought: by default, the one that the method aims at.
    """
    if strength is not None and not (isinstance(strength, Real) and 0 < strength <= 1):
        raise InputError(f"strength cannot be {strength!r}. Give a number above 0 and at most 1.")
    curve = curve_of(view, system, method, across, progress)
    strength, x, y = (
        curve.nearest(strength or curve.usual_strength),
        view.standing(curve.across),
        view.standing(curve.up),
    )
    points, front = points_of(x, y), list(found.points) if isinstance(found := trade_off(x, y), Front) else []
    palette, statement = palette_of(view, curve.system, *front), curve.statement(strength)
    axes = axis_of(x.spec), axis_of(y.spec)
    chart = points_chart.trade_off(points, front, palette, *axes, reach=list(curve.points.values()))
    chart = points_chart.with_path(chart, curve.points, strength, palette.colour(curve.system), *axes)
    reading = " ".join(f"{move.spec.label}: {' → '.join(move.texts)}." for move in (statement.paid, statement.bought))
    reading += " The solid line runs through every strength, and the ring marks this one."
    return Card(statement, reading + " The dotted line is the systems' Pareto front." * (len(front) > 1), chart)


def preview(view: View, recipe: Recipe) -> str:
    """What a recipe would score, beside the systems that it is made from. Raises InputError if it cannot be made."""
    name = free_name("new", view.evaluation.systems)
    others = recipe.systems or view.order[:1]
    scores = with_derived(view.evaluation, {name: recipe}).scores(view.metric, [name, *others])
    if (own := scores.pop(name)).value is None:
        return f"It would have no {inline(view.metric.label)}: {own.lack}."
    write = formatter([own.value, *(score.value for score in scores.values())])
    beside = listed([f"{write(score.value)} for {other}" for other, score in scores.items()])
    return f"Its {inline(view.metric.label)} would be {write(own.value)}, against {beside}."
