"""Are the predicted ratings right?"""

import streamlit as st

from dashboard.cards import accuracy, scores
from dashboard.cards.card import View
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, pair, panel
from metrics.analysis.curves import prediction_range
from metrics.core.spec import write_spec


def show_confusion(view: View) -> None:
    with panel("Liked or not", view) as matrices:
        usual = float(view.evaluation.roster.settings["cut"])
        ends = [*prediction_range(view.evaluation, view.systems), usual]
        low, high = round(min(ends), 2), round(max(ends), 2)
        with matrices.controls():
            cut = st.slider("Predictions from here up mean liked", low, high, usual, width=420) if low < high else usual
        matrices.show(accuracy.confusion(view, cut))
    names = ("accuracy", "prediction_precision", "prediction_recall", "prediction_f")
    card("At this cut", scores.table, view, [name if cut == usual else write_spec(name, cut=cut) for name in names])


def show(view: View) -> None:
    view.column("rmse")
    card("Errors", scores.table, view, ["rmse", "mae", "mse", "prediction_coverage", "log_loss", "brier"], True)
    left, right = pair("errors", view)
    with left:
        card("The spread of errors", accuracy.error_spread, view)
        card("Predicted against true", accuracy.predicted_by_true, view)
    with right:
        card("Error by true rating", accuracy.error_by_rating, view)
        card("Error among the k highest predictions", scores.against_k, view, "mae")
    card("ROC", accuracy.prediction_roc, view)
    show_confusion(view)
    card("Rank correlation", scores.table, view, ["spearman", "kendall", "ndpm", "gauc"], True)


results_page("Ratings", show)
