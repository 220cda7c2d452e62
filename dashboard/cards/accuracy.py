"""Cards of the curves of lists and of predicted ratings."""

from __future__ import annotations

from dashboard.cards.card import Card, View, legend_notes
from dashboard.cards.scores import leader
from dashboard.charts.lines import curves
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from metrics.analysis import curves as data
from metrics.analysis.statements.base import Focus, focus_on
from metrics.analysis.statements.curves import course, curve_leader, largest_error
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.wording import formatter, percent
from metrics.measures.spec import write_spec

TRUE_RATE, FALSE_RATE = Axis("True positive rate", percent=True), Axis("False positive rate", percent=True)


def precision_recall(view: View, points: int, raw: bool) -> Card:
    frame = data.precision_recall(view.evaluation, view.systems, points, raw)
    statement = curve_leader(frame, view.focus, "precision", "recall level", 1, percent)
    what = "the precision at the hit that reaches" if raw else "the best precision on offer from"
    reading = f"Over the whole lists: {what} each level of recall. A higher curve is better."
    y = Axis("Precision" if raw else "Interpolated precision", zero=True)
    return Card(statement, reading, curves(frame, view.palette, Axis("Recall", percent=True), y))


def list_roc(view: View) -> Card:
    frame = data.list_roc(view.evaluation, view.systems)
    found = frame.groupby("system", sort=False)["y"].max().to_dict()
    reading = "Liked items found against other items shown, as k grows. The dotted line is chance."
    notes = legend_notes(found, percent)
    chart = curves(frame, view.palette, FALSE_RATE, TRUE_RATE, diagonal=[0, frame["x"].max()], notes=notes)
    return Card(who_leads("share of liked items found", found, view.focus, 0, percent), reading, chart)


def prediction_roc(view: View) -> Card:
    frame, column = data.prediction_roc(view.evaluation, view.systems), view.column("prediction_auc")
    notes = legend_notes(column.values, formatter(column.values.values()), "AUC")
    reading = "As the cut falls, a good system gains liked items first. The dotted line is chance."
    chart = curves(frame, view.palette, FALSE_RATE, TRUE_RATE, diagonal=[0, 1], notes=notes)
    return Card(leader(view, column), reading, chart)


def error_spread(view: View) -> Card:
    frame, column = data.error_spread(view.evaluation, view.systems), view.column("mae")
    x, y = Axis("Predicted minus true rating"), Axis("Share of predictions", percent=True, zero=True)
    reading = "A tall, narrow peak at 0 is best. To the right of it, the system predicts too high."
    notes = legend_notes(column.values, formatter(column.values.values()), "MAE")
    return Card(leader(view, column), reading, curves(frame, view.palette, x, y, at=0, notes=notes))


def _rating_focus(view: View) -> Focus:
    """The cards of predicted ratings speak first of the best predictor, whatever the main metric is."""
    return focus_on(view.evaluation, view.spec("rmse"), view.systems, view.baseline)


def error_by_rating(view: View) -> Card:
    frame = data.by_true_rating(view.evaluation, view.systems, "missed")
    chart = curves(frame, view.palette, Axis("True rating"), Axis("Mean absolute error ↓", zero=True))
    reading = "How far predictions are off at each true rating. Rare ratings usually fare worst."
    return Card(largest_error(frame, _rating_focus(view)), reading, chart)


def predicted_by_true(view: View) -> Card:
    frame = data.by_true_rating(view.evaluation, view.systems, "predicted")
    statement = course(frame, _rating_focus(view), "the mean prediction", "a true rating of", "{:.3g}".format)
    reading = "Perfect predictions lie on the dotted line. A flat curve predicts much the same for everything."
    ends = [frame["x"].min(), frame["x"].max()]
    chart = curves(frame, view.palette, Axis("True rating"), Axis("Mean prediction"), diagonal=ends)
    return Card(statement, reading, chart)


def at_cut(view: View, metric: str, cut: float) -> str:
    """The metric's spec at this cut, which is just its name if the cut is the study's own."""
    return metric if cut == view.evaluation.metadata.settings["cut"] else write_spec(metric, cut=cut)


def confusion(view: View, cut: float) -> Card:
    counts = data.confusion(view.evaluation, view.systems, cut)
    matrices = [
        Matrix(
            ["Liked", "Not liked"],
            ["Predicted liked", "Predicted not"],
            Matrix.texts_of(cells, "{:,.0f}".format),
            cells / cells.sum() * [[2, -2], [-2, 2]],
            system,
            values=cells,
        )
        for system, cells in counts.items()
    ]
    right = view.column(at_cut(view, "accuracy", cut))
    reading = f"Predictions of {cut:g} or more count as liked. Top left and bottom right (blue) are the right calls."
    return Card(leader(view, right, percent), reading, matrices)
