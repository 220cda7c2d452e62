"""Do the good items come first?"""

from dashboard.cards import accuracy, scores
from dashboard.widgets.cards import card
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import folded, pair
from metrics.analysis.view import View

PLAIN = ("hit_rate", "f", "r_precision", "map", "gmap", "arhr", "aip", "err", "q_measure", "gap", "bpref", "infap")


def show(view: View) -> None:
    view.standing("ndcg")
    left, right = pair("ranking", view)
    with left:
        card(accuracy.precision_recall, view)
    with right:
        card(scores.against_k, view)
    card(accuracy.user_models, view)
    with folded("More ranking metrics, and the ROC curve") as is_open:
        if is_open:
            card(scores.table, view, "More ranking metrics", metrics=PLAIN)
            card(accuracy.list_roc, view)


results_page("Ranking", show)
