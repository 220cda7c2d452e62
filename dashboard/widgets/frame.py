"""What stands around every page: the styles, the sidebar, the title and the banners."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from dashboard.cards.card import View
from dashboard.cures import error_text
from dashboard.markup import styles
from dashboard.resources import STATIC
from dashboard.state import session
from dashboard.widgets.panel import missing, notice, progress, show_finding
from dashboard.widgets.sidebar import Sidebar
from metrics.analysis.user_scores import per_user_metric
from metrics.analysis.wording import inline
from metrics.errors import InputError, Unavailable

MOST_BANNERS = 3
NO_SYSTEM = "Add a run for each system, and a truth to judge them by, on the Data page."


def run(page: StreamlitPage) -> None:
    st.logo(str(STATIC / "logo.svg"), icon_image=str(STATIC / "icon.svg"), size="large")
    try:
        _prepare()
        presenting = st.sidebar.toggle(
            "Present", key="present", bind="query-params", help="Hide the controls, and keep the findings and charts."
        )
        st.html(f"<style>{styles('parts', 'app', *['present'] * presenting)}</style>")
        for message in session.take_messages():
            notice("serious", "That did not work.", message)
        page.run()
    except Exception:
        logging.getLogger("recscope").exception("The page %s failed", page.title)
        text = "Your files are still loaded, and the other pages work. The server's log has the details."
        notice("serious", "Recscope hit a fault of its own on this page.", text)


def _prepare() -> None:
    """Leaves the view in the session state, or the reason why there is none."""
    workspace, view = session.workspace(), None
    with progress() as report, st.spinner("Reading the study"):
        sidebar = Sidebar(workspace, st.session_state.get("reset", False))
        try:
            has_system = any(file.entry.kind in ("run", "predictions", "events") for file in workspace.files)
            view = sidebar.view(report) if has_system or workspace.saved else None
        except InputError as error:
            st.session_state["view"] = error_text(error)
            return
    st.session_state["view"] = view
    if view:
        st.session_state["reset"] = False


def current_view() -> View | None:
    return view if isinstance(view := st.session_state.get("view"), View) else None


def title(text: str) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        st.title(text, anchor=False, width="content")
        if st.session_state.get("present"):
            leave = {"on_click": st.session_state.__setitem__, "args": ("present", False)}
            st.button("Show the controls", icon=":material/tune:", type="tertiary", **leave)  # type: ignore[arg-type]


def why_no_view() -> None:
    if isinstance(reason := st.session_state.get("view"), str):
        notice("serious", "There are no results.", reason)
    else:
        notice("info", "Nothing to compare yet.", NO_SYSTEM)


def banners(view: View) -> None:
    workspace = session.workspace()
    serious = [finding for finding in view.evaluation.findings() if finding.level == "serious"]
    for finding in serious[:MOST_BANNERS]:
        show_finding(finding)
    if len(serious) > MOST_BANNERS:
        notice("serious", f"{len(serious) - MOST_BANNERS} more serious findings are on the Data page.")
    if not workspace.saved and (unused := [file.name for file in workspace.files if file.token in workspace.problems]):
        notice("warning", f"Not used: {', '.join(unused)}.", "The Data page says why.")
    if not workspace.saved and (segment := st.session_state.get("segment")):
        notice("info", f"Only {view.evaluation.metadata.audience_size:,} users are shown.", f"{segment}.")


def by_user(view: View) -> View:
    """For the pages that need a value for each user."""
    metric = per_user_metric(view.evaluation, view.metric, view.systems)
    if metric != view.metric:
        text = f"{view.metric.label} is one number for all users together. Choose another under Judge by."
        notice("info", f"This page shows {inline(metric.label)}.", text)
    return replace(view, metric=metric)


def results_page(heading: str, show: Callable[[View], None]) -> None:
    """A page that needs a study. If it raises Unavailable, the page says which file would fill it."""
    title(heading)
    if not (view := current_view()):
        why_no_view()
        st.page_link("views/data.py", label="Go to Data", icon=":material/folder_open:")
        return
    with st.spinner("Checking the data"):
        banners(view)
    try:
        show(view)
    except Unavailable as error:
        missing(heading, error.lack)
