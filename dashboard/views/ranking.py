"""Do the good items come first?"""

from typing import Any

from dashboard.cards import accuracy, scores
from dashboard.cards.card import View
from dashboard.widgets.choices import number, pick, pick_metric, toggle
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, folded, pair, panel, progress
from metrics.analysis.chart_data import POINTS
from metrics.measures.spec import write_spec

PLAIN = ("hit_rate", "f", "r_precision", "map", "gmap", "arhr", "aip", "err", "q_measure", "gap", "bpref", "infap")


def tuned(view: View) -> list[str]:
    """Metrics with the parameters that the user has moved; the others keep their plain names."""
    defaults = {name: view.spec(name).options for name in ("rbp", "hlu", "ndcg")}
    hint = "RBP: the chance that a user reads on to the next item."
    p = number("Persistence", "rbp-p", 0.01, 0.99, defaults["rbp"]["p"], slider=True, help=hint, width=220)
    hint = "Half-life utility: the rank that half of the users reach."
    half_life = number("Half-life", "half", 2, 50, int(defaults["hlu"]["half_life"]), slider=True, help=hint, width=220)
    hint = "nDCG and DCG: the rating itself, 2 to its power less 1, or 1 for every hit."
    gain = pick("Gain", ["linear", "exp", "binary"], "gain", defaults["ndcg"]["gain"], help=hint, width=140)
    moved: dict[str, dict[str, Any]] = {"rbp": {"p": p}, "hlu": {"half_life": half_life}, "ndcg": {"gain": gain}}
    moved = {name: {} if options.items() <= defaults[name].items() else options for name, options in moved.items()}
    same = {"ndcg": "ndcg", "dcg": "ndcg", "rbp": "rbp", "hlu": "hlu", "hlu_normalized": "hlu"}
    return [write_spec(name, **moved[source]) for name, source in same.items()]


def show(view: View) -> None:
    view.column("ndcg")
    left, right = pair("ranking", view)
    with left, panel("Precision and recall", view) as curve:
        with curve.controls():
            points = number("Points", "points", 2, 101, POINTS, width=130)
            raw = toggle("Raw curve", "raw", help="Without interpolation.")
        curve.show(accuracy.precision_recall(view, int(points), raw))
    with right, panel("Against k", view) as depth, progress() as report:
        with depth.controls():
            spec = pick_metric(view, "Metric", "depth-metric", "ndcg")
        depth.show(scores.against_k(view, spec, report))
    with panel("Models of the user", view) as models:
        with models.controls():
            texts = tuned(view)
        models.show(scores.table(view, texts, intervals=True))
    with folded("More ranking metrics, and the ROC curve") as is_open:
        if is_open:
            card("More ranking metrics", scores.table, view, PLAIN)
            card("ROC of the lists", accuracy.list_roc, view)


results_page("Ranking", show)
