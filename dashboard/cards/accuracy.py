"""Cards of the curves of lists and of predicted ratings."""

from __future__ import annotations

from dashboard.cards import scores
from dashboard.cards.card import Card, card, legend_notes
from dashboard.cards.options import NumberInput, Option, Picker, Switch
from dashboard.charts.lines import curves
from dashboard.charts.style import Axis, palette_of
from dashboard.tables.matrix import Matrix
from metrics.analysis import curves as data
from metrics.analysis.aggregations.list_counts import POINTS
from metrics.analysis.standing import Focus
from metrics.analysis.statements.curves import course, curve_leader, largest_error
from metrics.analysis.statements.scores import column_leader, who_leads
from metrics.analysis.view import View
from metrics.analysis.wording import formatter, percent
from metrics.measures.spec import write_spec

USER_MODELS = {"ndcg": "gain", "dcg": "gain", "rbp": "p", "hlu": "half_life", "hlu_normalized": "half_life"}
TRUE_RATE, FALSE_RATE = Axis("True positive rate", percent=True), Axis("False positive rate", percent=True)


@card(
    "Precision and recall",
    report="The scores in full",
    points=NumberInput("Points", "points", low=2, high=101, default=POINTS),
    raw=Switch("Raw curve", "raw", "Without interpolation."),
)
def precision_recall(view: View, points: int, *, raw: bool) -> Card:
    """Precision at `points` levels of recall. `raw` leaves out the interpolation."""
    frame = data.precision_recall(view.evaluation, view.systems, int(points), raw)
    statement = curve_leader(frame, view.focus, "precision", "recall level", 1, percent)
    what = "the precision at the hit that reaches" if raw else "the best precision on offer from"
    reading = f"Over the whole lists: {what} each level of recall. A higher curve is better."
    y = Axis("Precision" if raw else "Interpolated precision", zero=True)
    return Card(statement, reading, curves(frame, palette_of(view), Axis("Recall", percent=True), y))


@card(
    "Models of the user",
    plot=None,
    asks=list(USER_MODELS),
    p=NumberInput(
        "Persistence",
        "rbp-p",
        "RBP: the chance that a user reads on to the next item.",
        low=0.01,
        high=0.99,
        slider=True,
        default=lambda view, _: view.spec("rbp").options["p"],
    ),
    half_life=NumberInput(
        "Half-life",
        "half",
        "Half-life utility: the rank that half of the users reach.",
        low=2,
        high=50,
        slider=True,
        default=lambda view, _: int(view.spec("hlu").options["half_life"]),
    ),
    gain=Picker(
        "Gain",
        "gain",
        "nDCG and DCG: the rating itself, 2 to its power less 1, or 1 for every hit.",
        offer=lambda *_: ["linear", "exp", "binary"],
        look="menu",
        default=lambda view, _: view.spec("ndcg").options["gain"],
    ),
)
def user_models(view: View, p: float, half_life: int, gain: str) -> Card:
    """The metrics that model how far a user reads. Those whose option was not moved keep their plain names."""
    moved = {"p": p, "half_life": half_life, "gain": gain}
    texts = [
        write_spec(name, **({} if view.spec(name).options[option] == moved[option] else {option: moved[option]}))
        for name, option in USER_MODELS.items()
    ]
    return scores.table(view, texts, intervals=True)


@card("ROC of the lists")
def list_roc(view: View) -> Card:
    """The ROC curve of the lists, as k grows."""
    frame = data.list_roc(view.evaluation, view.systems)
    found = frame.groupby("system", sort=False)["y"].max().to_dict()
    reading = "Liked items found against other items shown, as k grows. The dotted line is chance."
    notes = legend_notes(found, percent)
    chart = curves(frame, palette_of(view), FALSE_RATE, TRUE_RATE, diagonal=[0, frame["x"].max()], notes=notes)
    return Card(who_leads("share of liked items found", found, view.focus, 0, percent), reading, chart)


@card("ROC")
def prediction_roc(view: View) -> Card:
    """The ROC curve of the predicted ratings."""
    frame, column = data.prediction_roc(view.evaluation, view.systems), view.standing("prediction_auc")
    notes = legend_notes(column.values, formatter(column.values.values()), "AUC")
    reading = "As the cut falls, a good system gains liked items first. The dotted line is chance."
    chart = curves(frame, palette_of(view), FALSE_RATE, TRUE_RATE, diagonal=[0, 1], notes=notes)
    return Card(column_leader(column), reading, chart)


@card("The spread of errors")
def error_spread(view: View) -> Card:
    """The distribution of predicted minus true ratings."""
    frame, column = data.error_spread(view.evaluation, view.systems), view.standing("mae")
    x, y = Axis("Predicted minus true rating"), Axis("Share of predictions", percent=True, zero=True)
    reading = "A tall, narrow peak at 0 is best. To the right of it, the system predicts too high."
    notes = legend_notes(column.values, formatter(column.values.values()), "MAE")
    return Card(column_leader(column), reading, curves(frame, palette_of(view), x, y, at=0, notes=notes))


def _rating_focus(view: View) -> Focus:
    """The cards of predicted ratings speak first of the best predictor, whatever the main metric is."""
    return view.judged_by("rmse").focus_on("rmse")


@card("Error by true rating")
def error_by_rating(view: View) -> Card:
    """The mean absolute error at each true rating."""
    frame = data.by_true_rating(view.evaluation, view.systems, "missed")
    chart = curves(frame, palette_of(view), Axis("True rating"), Axis("Mean absolute error ↓", zero=True))
    reading = "How far predictions are off at each true rating. Rare ratings usually fare worst."
    return Card(largest_error(frame, _rating_focus(view)), reading, chart)


@card("Predicted against true")
def predicted_by_true(view: View) -> Card:
    """The mean prediction at each true rating."""
    frame = data.by_true_rating(view.evaluation, view.systems, "predicted")
    statement = course(frame, _rating_focus(view), "the mean prediction", "a true rating of", "{:.3g}".format)
    reading = "Perfect predictions lie on the dotted line. A flat curve predicts much the same for everything."
    ends = [frame["x"].min(), frame["x"].max()]
    chart = curves(frame, palette_of(view), Axis("True rating"), Axis("Mean prediction"), diagonal=ends)
    return Card(statement, reading, chart)


def at_cut(view: View, metric: str, cut: float) -> str:
    """The metric's spec at this cut, which is just its name if the cut is the study's own."""
    return metric if cut == view.evaluation.metadata.settings["cut"] else write_spec(metric, cut=cut)


@card("Liked or not", cut=Option(default=lambda view, _: view.evaluation.metadata.settings["cut"]))
def confusion(view: View, cut: float) -> Card:
    """Confusion matrices, where a prediction from `cut` up means liked. The default is the threshold."""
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
    right = view.standing(at_cut(view, "accuracy", cut))
    reading = f"Predictions of {cut:g} or more count as liked. Top left and bottom right (blue) are the right calls."
    return Card(column_leader(right, percent), reading, matrices)
