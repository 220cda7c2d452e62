"""Cards of the curves of lists and of predicted ratings."""

from __future__ import annotations

from dashboard.cards.card import Card, View
from dashboard.cards.scores import lead, spread
from dashboard.charts.lines import curves
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from metrics.analysis import curves as data
from metrics.analysis.wording import number, percent
from metrics.measures.spec import write_spec

TRUE_RATE, FALSE_RATE = Axis("True positive rate", percent=True), Axis("False positive rate", percent=True)


def precision_recall(view: View, points: int, raw: bool) -> Card:
    frame = data.precision_recall(view.evaluation, view.systems, points, raw)
    heights = frame.groupby("system", sort=False)["y"].mean()
    heading = f"{heights.idxmax()} keeps the highest precision as recall grows"
    if heights.nunique() == 1:
        heading = f"Precision averages {number(heights.iloc[0])} along the curve"
    what = "the precision at the hit that reaches" if raw else "the best precision on offer from"
    reading = f"Over the whole lists: {what} each level of recall. A higher curve is better."
    y = Axis("Precision" if raw else "Interpolated precision", zero=True)
    return Card(heading, reading, curves(frame, view.palette, Axis("Recall", percent=True), y))


def list_roc(view: View) -> Card:
    frame = data.list_roc(view.evaluation, view.systems)
    found = frame.groupby("system", sort=False)["y"].max().to_dict()
    reading = "Liked items found against other items shown, as k grows. The dotted line is chance."
    chart = curves(frame, view.palette, FALSE_RATE, TRUE_RATE, diagonal=[0, frame["x"].max()])
    return Card(spread("The share of liked items found", found, percent), reading, chart)


def prediction_roc(view: View) -> Card:
    frame, column = data.prediction_roc(view.evaluation, view.systems), view.column("prediction_auc")
    notes = {system: f" ({value:.3f})" for system, value in column.values.items()}
    reading = (
        "As the cut falls, a good system gains liked items first. The legend has each AUC; the dotted line is chance."
    )
    return Card(lead(column), reading, curves(frame, view.palette, FALSE_RATE, TRUE_RATE, diagonal=[0, 1], notes=notes))


def error_spread(view: View) -> Card:
    frame = data.error_spread(view.evaluation, view.systems)
    x, y = Axis("Predicted minus true rating"), Axis("Share of predictions", percent=True, zero=True)
    reading = "A tall, narrow peak at 0 is best. To the right of it, the system predicts too high."
    return Card(lead(view.column("mae")), reading, curves(frame, view.palette, x, y, at=0))


def error_by_rating(view: View) -> Card:
    frame = data.by_true_rating(view.evaluation, view.systems, "missed")
    worst = frame.groupby("x")["y"].mean().idxmax()
    chart = curves(frame, view.palette, Axis("True rating"), Axis("Mean absolute error ↓", zero=True))
    reading = "How far predictions are off at each true rating. Rare ratings usually fare worst."
    return Card(f"Errors are largest where the true rating is {worst:.3g}", reading, chart)


def predicted_by_true(view: View) -> Card:
    frame = data.by_true_rating(view.evaluation, view.systems, "predicted")
    ends, means = [frame["x"].min(), frame["x"].max()], frame.groupby("x")["y"].mean()
    heading = (
        f"As true ratings rise from {ends[0]:.3g} to {ends[1]:.3g}, "
        f"predictions go from {means.iloc[0]:.3g} to {means.iloc[-1]:.3g}"
    )
    reading = "Perfect predictions lie on the dotted line. A flat curve predicts much the same for everything."
    return Card(
        heading, reading, curves(frame, view.palette, Axis("True rating"), Axis("Mean prediction"), diagonal=ends)
    )


def at_cut(view: View, metric: str, cut: float) -> str:
    """The metric's plain name where the cut is the usual one."""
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
        )
        for system, cells in counts.items()
    ]
    right = view.column(at_cut(view, "accuracy", cut)).values
    reading = f"Predictions of {cut:g} or more count as liked. Top left and bottom right (blue) are the right calls."
    return Card(spread("The share of right calls", right, percent), reading, matrices)
