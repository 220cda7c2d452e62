"""What does accuracy cost?"""

from dashboard.cards import scores
from dashboard.cards.card import View
from dashboard.widgets.choices import pick_metric
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, panel


def show(view: View) -> None:
    with panel("One metric against another", view) as front:
        with front.controls():
            up = pick_metric(view, "Up", "trade-up", view.metric.metric.name)
            across = pick_metric(view, "Across", "trade-across", scores.price_of(view))
        front.show(scores.trade(view, across, up))
    card("Profiles", scores.profile, view)


results_page("Trade-offs", show)
