"""What does accuracy cost?"""

from dashboard.cards import scores
from dashboard.widgets.cards import card
from dashboard.widgets.frame import results_page
from metrics.analysis.view import View


def show(view: View) -> None:
    card(scores.trade, view)
    card(scores.profile, view)


results_page("Trade-offs", show)
