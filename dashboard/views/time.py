"""Do the lists stay fresh, keep up, and earn trust?"""

from dashboard.cards import scores, service, versions
from dashboard.cards.card import View
from dashboard.session import visit
from dashboard.widgets.choices import pick, switch
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, folded, missing, panel, progress
from metrics.analysis import curves
from metrics.errors import Unavailable
from metrics.lacks import lack_of

OVER_TIME = ("learning_rate", "time_to_hit", "temporal_novelty", "temporal_diversity")
TRUST = ("familiarity", "return_rate", "survey_trust", "training_user_coverage", "training_item_coverage")
TRUTHS = {"As the data suggests": None, "Until the next list": True, "The whole truth": False}


def show_versions(view: View) -> None:
    with panel("Version by version", view) as box:
        timely = None
        if "truth" in view.metric.needs and not visit.current().workspace.saved:
            with box.controls():
                hint = "By default a list is judged until the next, if most snapshots have truth rows in their time."
                timely = TRUTHS[pick("Judge a list by", list(TRUTHS), "version-truth", help=hint)]
        with progress() as report:
            box.show(versions.by_version(view, timely, report))


def has_changes_of_taste(view: View) -> bool:
    try:
        curves.recovery(view.evaluation, view.systems)
    except Unavailable:
        return False
    return True


def show(view: View) -> None:
    if view.systems_with("snapshots"):
        show_versions(view)
        with panel("Snapshot by snapshot", view) as course:
            with course.controls():
                shows = {"Temporal novelty": "novel", "Temporal diversity": "changed", "Hit rate": "hit"}
                what = switch("Show", shows, "over-time", label_visibility="collapsed")
            course.show(service.over_time(view, what))
        if has_changes_of_taste(view):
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
