"""Which groups of users are served well, and which badly?"""

import streamlit as st

from dashboard.cards import people
from dashboard.widgets.cards import card
from dashboard.widgets.frame import by_user, results_page
from dashboard.widgets.panel import note
from metrics.analysis.view import View


def show(view: View) -> None:
    view = by_user(view)
    people.groupings(view)
    card(people.by_group, view)
    card(people.where_it_loses, view)
    with st.container(key="controls-hint"):
        note("To see the whole dashboard for one segment, choose it under Users in the sidebar.")


results_page("Segments", show)
