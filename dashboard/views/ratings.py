"""Are the predicted ratings right?"""

import math

from dashboard.cards import accuracy, scores
from dashboard.widgets.cards import card
from dashboard.widgets.choices import number
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import notice, pair, panel
from metrics.analysis.curves import prediction_range
from metrics.analysis.view import View


def choose_cut(view: View) -> float:
    usual = float(view.evaluation.metadata.settings["cut"])
    ends = [*prediction_range(view.evaluation, view.systems), usual]
    if min(ends) == max(ends):
        return usual
    decimals = max(0, 2 - math.floor(math.log10(max(ends) - min(ends))))
    step = 10.0**-decimals
    low, high = math.floor(min(ends) / step) * step, math.ceil(max(ends) / step) * step
    label = "Predictions from here up mean liked"
    return round(
        number(
            label, "cut", min(low, usual), max(high, usual), usual, True, step=step, format=f"%.{decimals}f", width=420
        ),
        12,
    )


def show_confusion(view: View) -> None:
    with panel("Liked or not", view) as matrices:
        with matrices.controls():
            cut = choose_cut(view)
        matrices.show(accuracy.confusion(view, cut))
        names = ("accuracy", "prediction_precision", "prediction_recall", "prediction_f")
        matrices.body(scores.table(view, [accuracy.at_cut(view, name, cut) for name in names]).body)


def show(view: View) -> None:
    view.standing("rmse")
    card(
        scores.table,
        view,
        "Errors",
        metrics=["rmse", "mae", "mse", "prediction_coverage", "log_loss", "brier"],
        intervals=True,
    )
    left, right = pair("errors", view)
    with left:
        card(accuracy.error_spread, view)
        card(accuracy.predicted_by_true, view)
    with right:
        card(accuracy.error_by_rating, view)
        card(scores.against_k, view, "Error among the k highest predictions", of="mae")
    if view.lacks_threshold:
        notice("info", "Liked or not.", "To see how well predictions tell likes, set “Relevant from” in the sidebar.")
    else:
        card(accuracy.prediction_roc, view)
        show_confusion(view)
    card(scores.table, view, "Rank correlation", metrics=["spearman", "kendall", "ndpm", "gauc"], intervals=True)


results_page("Ratings", show)
