"""Do the lists stay fresh, keep up, and earn trust?"""

from dashboard.cards import scores, service
from dashboard.cards.card import View
from dashboard.widgets.choices import switch
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, folded, missing, panel
from metrics.lacks import lack_of

OVER_TIME = ("learning_rate", "time_to_hit", "temporal_novelty", "temporal_diversity")
TRUST = ("familiarity", "return_rate", "survey_trust", "training_user_coverage", "training_item_coverage")


def show(view: View) -> None:
    if view.systems_with("snapshots"):
        with panel("Snapshot by snapshot", view) as course:
            with course.controls():
                shows = {"Accuracy": "hit", "Temporal novelty": "novel", "Temporal diversity": "changed"}
                what = switch("Show", shows, "over-time", label_visibility="collapsed")
            course.show(service.over_time(view, what))
        card("After a change of taste", service.recovery, view)
        card("In figures", scores.table, view, OVER_TIME, intervals=True)
    else:
        missing("Over time", view.traced(lack_of("snapshots")))
    card("Trust", scores.table, view, TRUST, intervals=True)
    with folded("Is confidence earned?") as is_open:
        if is_open:
            card("Confidence against hits", service.confidence, view)
            card("Confidence", scores.bars, view, "confidence")


results_page("Over time", show)
