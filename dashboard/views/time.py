"""Do the lists stay fresh, keep up, and earn trust?"""

from dashboard.cards import scores, service, versions
from dashboard.widgets.cards import card
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import folded, missing
from metrics.analysis import curves
from metrics.analysis.view import View
from metrics.errors import Unavailable
from metrics.lacks import lack_of

OVER_TIME = ("learning_rate", "time_to_hit", "temporal_novelty", "temporal_diversity")


def has_changes_of_taste(view: View) -> bool:
    try:
        curves.recovery(view.evaluation, view.systems)
    except Unavailable:
        return False
    return True


def show(view: View) -> None:
    if view.systems_with("snapshots"):
        card(versions.by_version, view)
        card(service.over_time, view)
        if has_changes_of_taste(view):
            card(service.recovery, view)
        card(scores.table, view, "In figures", metrics=OVER_TIME, intervals=True)
    else:
        missing("Over time", view.traced(lack_of("snapshots")))
    card(service.trust, view)
    with folded("Is confidence earned?") as is_open:
        if is_open:
            card(service.confidence, view)
            card(scores.bars, view, "Confidence", of="confidence")


results_page("Over time", show)
