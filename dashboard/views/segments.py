"""Which groups of users are served well, and which badly?"""

import streamlit as st

from dashboard.cards import people
from dashboard.cards.card import View
from dashboard.widgets.choices import pick, pick_challenger
from dashboard.widgets.frame import by_user, results_page
from dashboard.widgets.panel import note, panel
from dashboard.widgets.verdict import with_scored_baseline
from metrics.analysis.segments import groupings
from metrics.errors import Unavailable
from metrics.lacks import lack_of


def show(view: View) -> None:
    view = with_scored_baseline(by_user(view))
    if not (names := groupings(view.evaluation.metadata)):
        raise Unavailable(lack_of("user groups"))
    with panel("Group by group", view) as groups:
        with groups.controls():
            grouping = pick("Group users by", names, "grouping")
        groups.show(people.by_group(view, grouping))
    with panel("Where it loses to the baseline", view) as losses:
        with losses.controls():
            system = pick_challenger(view)
        losses.show(people.where_it_loses(view, system))
    with st.container(key="controls-hint"):
        note("To see the whole dashboard for one segment, choose it under Users in the sidebar.")


results_page("Segments", show)
