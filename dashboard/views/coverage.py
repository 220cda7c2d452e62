"""How much of the catalogue gets a chance?"""

from dashboard.cards import catalog, scores
from dashboard.cards.card import View
from dashboard.widgets.choices import pick_column, pick_rival, pick_system, switch
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, folded, pair, panel
from metrics.analysis.catalog import provider_column

PAIRS = {"Rank to next": "consecutive", "Earlier to later": "all", "History to list": "history"}
ENDS = {"Most recommended first": True, "Least first": False}
METRICS = ("catalog_coverage", "weighted_catalog_coverage", "user_coverage", "aggregate_diversity", "gini", "entropy")


def show_transitions(view: View) -> None:
    options = PAIRS | ({"Seed to list": "seed"} if view.evaluation.settings.item_to_item else {})
    with panel("Moves between tiers", view) as moves:
        with moves.controls():
            pairs = switch("Pairs", options, "pairs")
        moves.show(catalog.transitions(view, pairs))
    if len(systems := view.systems_with("run")) > 1:
        with panel("The difference between two systems", view) as difference:
            with difference.controls():
                system = pick_system(view, "moves-system", systems)
                other = pick_rival(view, "moves-other", systems, system, "Minus")
            difference.show(catalog.transition_difference(view, pairs, system, other))


def show_providers(view: View) -> None:
    with panel("Providers", view) as spread:
        with spread.controls():
            column = pick_column(view, "provider-column", provider_column(view.evaluation.metadata))
        spread.show(catalog.lorenz(view, from_top=False, by=column))


def show(view: View) -> None:
    view.column("catalog_coverage")
    left, right = pair("coverage", view)
    with left:
        card("Coverage", scores.bars, view, "catalog_coverage", share=True)
    with right, panel("Lorenz curves", view) as spread:
        with spread.controls():
            from_top = switch("Show", ENDS, "lorenz", label_visibility="collapsed")
        spread.show(catalog.lorenz(view, from_top=from_top))
    with folded("More coverage metrics") as is_open:
        if is_open:
            card("Coverage in figures", scores.table, view, [*METRICS, "average_popularity"])
    if view.evaluation.metadata.item_columns:
        show_providers(view)
    view.column("head_share")
    left, right = pair("tail", view)
    with left:
        card("The long tail", catalog.popularity, view)
    with right:
        card("Tier shares", catalog.tier_shares, view)
    show_transitions(view)


results_page("Coverage and long tail", show)
