"""Are the lists varied, within one and between users?"""

import streamlit as st

from dashboard.cards import catalog, scores
from dashboard.cards.card import View
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, folded, pair

METRICS = ("ils", "inverse_similarity", "mmr", "category_coverage", "subtopic_recall", "alpha_ndcg", "miscalibration")


def show(view: View) -> None:
    view.column("catalog_coverage")
    left, right = pair("diversity", view)
    with left:
        card("Within a list", scores.bars, view, "ild")
    with right:
        card("Between users", scores.bars, view, "inter_user_diversity")
    card("Overlap between systems", catalog.overlap, view)
    st.page_link("views/items.py", label="The mix of categories is on Items", icon=":material/category:")
    with folded("More diversity metrics") as is_open:
        if is_open:
            card("Diversity in figures", scores.table, view, METRICS)


results_page("Diversity", show)
