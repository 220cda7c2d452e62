"""Which users are served well, and which badly?"""

import streamlit as st

from dashboard.cards import misses, segments
from dashboard.cards.options import RUN
from dashboard.charts.style import palette_of
from dashboard.tables.segments import how_found
from dashboard.widgets.cards import ask, ask_all, card
from dashboard.widgets.frame import by_user, results_page
from dashboard.widgets.panel import controls, note, pair, panel
from dashboard.widgets.segment import add_conditions
from metrics.analysis.found_segments import Found, find_segments
from metrics.analysis.statements.segments import FoundFirst
from metrics.analysis.view import View


def show_chosen(view: View) -> None:
    """Show how the chosen users are served, who they are, what they liked and got, and why it was missed."""
    left, right = pair("chosen", view)
    with left:
        card(segments.against_rest, view)
    with right:
        card(segments.profile, view)
    if view.systems_with("run") and view.evaluation.has_raw:
        with controls("chosen"):
            system = ask(RUN, view)
        left, right = pair("liked", view)
        with left:
            card(segments.liked_and_got, view, system=system)
        with right:
            card(misses.causes, view, "Why it was missed", system=system)
    st.page_link("views/users.py", label="Open one of them, or download them all", icon=":material/group:")


def show_found(view: View) -> None:
    """List the found segments, each once with all that was found in it, and with a button that picks it."""
    with panel(segments.found.topic, view) as box:
        system = ask_all(box, segments.found, view)["system"]
        by_conditions = dict[tuple[str, ...], list[Found]]()
        for one in find_segments(view, system):
            by_conditions.setdefault(tuple(one.conditions), []).append(one)
        heading = "Where the scores stand out" if by_conditions else FoundFirst([], system)
        rival = " The best other system is set against this one, the baseline." * (system == view.baseline)
        box.heading(heading, how_found(view) + rival * (len(view.scored()) > 1))
        for conditions, found in by_conditions.items():
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                sentences = st.container()
                for one in found:
                    with sentences.container(gap=None):
                        st.text(palette_of(view).shorten(view.worded(f"{one}.")))
                        note(palette_of(view).shorten(view.worded(one.evidence(view.test_config.level))))
                st.button("Select", f"once-found-{conditions}", None, add_conditions, (conditions,))


def show(view: View) -> None:
    view = by_user(view)
    if view.evaluation.conditions:
        show_chosen(view)
    segments.groupings(view)
    found = st.container()
    chosen = card(segments.by_group, view)
    if not view.evaluation.picked_by_scores:
        card(segments.group_gaps, view, **chosen)
        with found:  # last, so that the search delays nothing else
            show_found(view)


results_page("Segments", show)
