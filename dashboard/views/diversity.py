"""Are the lists varied, within one and between users?"""

import streamlit as st

from dashboard.cards import catalog, scores
from dashboard.widgets.cards import card
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import folded, pair
from metrics.analysis.view import View

METRICS = ("ils", "inverse_similarity", "mmr", "category_coverage", "subtopic_recall", "alpha_ndcg", "miscalibration")


def show(view: View) -> None:
    view.standing("catalog_coverage")
    left, right = pair("diversity", view)
    with left:
        card(scores.bars, view, "Within a list", of="ild")
    with right:
        card(scores.bars, view, "Between users", of="inter_user_diversity")
    card(catalog.overlap, view)
    st.page_link("views/items.py", label="The mix of categories is on Items", icon=":material/category:")
    with folded("More diversity metrics") as is_open:
        if is_open:
            card(scores.table, view, "Diversity in figures", metrics=METRICS)


results_page("Diversity", show)
