"""How much of the catalogue gets a chance?"""

from dashboard.cards import catalog, scores
from dashboard.widgets.cards import card
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import folded, pair
from metrics.analysis.catalog import provider_columns
from metrics.analysis.view import View

METRICS = ("catalog_coverage", "weighted_catalog_coverage", "user_coverage", "aggregate_diversity", "gini", "entropy")


def show(view: View) -> None:
    view.standing("catalog_coverage")
    left, right = pair("coverage", view)
    with left:
        card(scores.bars, view, "Coverage", of="catalog_coverage", share=True)
    with right:
        card(catalog.lorenz, view)
    history = bool(view.standings(["head_share"])[0].values)
    chosen = card(catalog.transitions, view) if history else {}
    with folded("More coverage metrics") as is_open:
        if is_open:
            card(scores.table, view, "Coverage in figures", metrics=[*METRICS, "average_popularity"])
    if provider_columns(view.evaluation.metadata):
        card(catalog.provider_lorenz, view)
    view.standing("head_share")
    left, right = pair("tail", view)
    with left:
        card(catalog.popularity, view)
    with right:
        card(catalog.tier_shares, view)
    if len(view.systems_with("run")) > 1:
        card(catalog.transition_difference, view, **chosen)


results_page("Coverage and long tail", show)
