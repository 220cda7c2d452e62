"""Are the lists varied, within one and between users?"""

from dashboard.cards import catalog, scores
from dashboard.cards.card import View
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, folded, pair, panel
from metrics.errors import Unavailable
from metrics.lacks import lack_of

METRICS = ("ils", "inverse_similarity", "mmr", "category_coverage", "subtopic_recall", "alpha_ndcg", "miscalibration")


def show(view: View) -> None:
    view.column("catalog_coverage")
    left, right = pair("diversity", view)
    with left:
        card("Within a list", scores.bars, view, "ild")
    with right:
        card("Between users", scores.bars, view, "inter_user_diversity")
    with panel("The category mix", view) as mix:
        if "categories" not in view.evaluation.metadata.item_columns:
            raise Unavailable(lack_of("categories"))
        mix.show(catalog.attribute_mix(view, "categories", divided=True))
    card("Overlap between systems", catalog.overlap, view)
    with folded("More diversity metrics") as is_open:
        if is_open:
            card("Diversity in figures", scores.table, view, METRICS)


results_page("Diversity", show)
