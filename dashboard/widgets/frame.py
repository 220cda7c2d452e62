"""What stands around every page: the styles, the sidebar, the title and the banners."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from dashboard import server
from dashboard.charts.style import palette_of
from dashboard.cures import error_text
from dashboard.markup import styles
from dashboard.resources import STATIC
from dashboard.session import url, visit
from dashboard.session.visit import Visit
from dashboard.state.resolving import resolve
from dashboard.tables.scores import recipe_notes
from dashboard.widgets.choices import choose, chosen
from dashboard.widgets.health import show_serious
from dashboard.widgets.panel import NOTES_SHOWN, missing, note, notice, progress
from dashboard.widgets.sidebar import Controls, Sidebar
from dashboard.widgets.studies import study_notices, study_switch
from metrics.analysis import user_scores
from metrics.analysis.view import View
from metrics.analysis.wording import inline, sample_size
from metrics.errors import InputError, Unavailable
from metrics.study.settings import Settings

NO_SYSTEM = "Add a run for each system, and a truth to judge them by, on the Data page."


def run(page: StreamlitPage) -> None:
    prefetcher = server.current().prefetcher
    with prefetcher.page():
        _run(page)
    if (view := current_view()) and view.evaluation.has_raw and view.evaluation.raw.configured.is_large:
        prefetcher.prepare(view)


def _run(page: StreamlitPage) -> None:
    st.logo(str(STATIC / "logo.svg"), icon_image=str(STATIC / "icon.svg"), size="large")
    st.session_state.pop(NOTES_SHOWN, None)
    try:
        visitor = visit.current()
        url.follow(visitor, page.url_path)
        st.html(f"<style>{styles('parts', 'app', *['present'] * (chosen('present') == 'true'))}</style>")
        _prepare(visitor)
        with st.container():
            for message in dict.fromkeys(visitor.messages):
                notice("serious", "That did not work.", message)
            study_notices(visitor)
        visitor.messages.clear()
        page.run()
    except Exception:
        logging.getLogger("recscope").exception("The page %s failed", page.title)
        text = "Your files are safe, and the other pages work. The server's log has the details."
        notice("serious", "Recscope hit a fault of its own on this page.", text)


def _prepare(visitor: Visit) -> None:
    """Work out the view, or why there is none, and draw the sidebar."""
    with visitor.reporting():
        visitor.refresh()
    visitor.resolved = visitor.failure = None
    with progress() as report, st.spinner("Reading the study"):
        try:
            if visitor.workspace.has_systems:
                visitor.resolved = resolve(visitor.workspace, visitor.view, report)
        except InputError as error:
            visitor.failure = error_text(error)
    visitor.keep_view()
    if visitor.resolved:
        visitor.workspace = visitor.workspace.setting_aside(visitor.resolved.refusals)
    with st.sidebar:
        study_switch(visitor)
        if visitor.resolved:
            Sidebar(visitor, visitor.resolved).show()
        elif visitor.failure:
            Controls(visitor).conventions(Settings(), expanded=True)
        if visitor.resolved and st.button("Present", icon=":material/slideshow:", help="The study in six screens."):
            visitor.choose({"present": True, "screen": None})
            st.switch_page("views/overview.py")


def current_view() -> View | None:
    return resolved.view if (resolved := visit.current().resolved) else None


def title(text: str) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        st.title(text, anchor=False, width="content")
        if chosen("present") == "true":
            st.button(
                "Show the controls", icon=":material/tune:", type="tertiary", on_click=choose, args=("present", None)
            )


def why_no_view() -> None:
    if reason := visit.current().failure:
        notice("serious", "There are no results.", reason)
    else:
        notice("info", "Nothing to compare yet.", NO_SYSTEM)


def banners(view: View, folded: bool = True) -> None:
    workspace = visit.current().workspace
    show_serious(view)
    if unused := [file.name for file in workspace.files if file.token in workspace.problems]:
        notice("warning", f"Not used: {', '.join(unused)}.", "The Data page says why.")
    for error in workspace.refused.values():
        notice("warning", "A derived system is left out.", error_text(error))
    view_notices(folded=folded)
    for text in recipe_notes(view.evaluation.metadata.recipes, view.systems):
        note(text)


def view_notices(segment: bool = True, folded: bool = True) -> None:
    """Says which choices are not followed, and whether only some systems or users are shown."""
    if resolved := visit.current().resolved:
        for name, problem in resolved.problems.items():
            if name != "add":  # that one stands beside its control
                notice("warning", "A choice is not followed.", problem)
        if "baseline" not in resolved.problems:
            stand_in_notice(resolved.view, chosen("baseline"))
        if folded and resolved.folded:
            shown = f"{len(resolved.view.systems):,} of {len(resolved.all_settings):,} systems are shown"
            text = "They were chosen on the data that scores them, which flatters a model with many settings."
            notice("info", f"{shown}: each model at its best {inline(resolved.view.metric.label)}.", text)
        if segment and resolved.segment:
            segment_notice(resolved.view, resolved.segment)


def segment_notice(view: View, segment: str) -> None:
    """Say which users are shown and how many, beside a button that shows everyone again."""
    metadata, text = view.evaluation.metadata, f"{segment}."
    if view.users() < metadata.audience_size:
        text += f" {view.metric.label} is over {view.sample()}."
    if view.evaluation.picked_by_scores:
        text += " They were picked by their scores, so nothing is tested and no winner is named."
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        notice("info", f"Only one segment is shown, with {sample_size(*metadata.size_of(metadata.audience))}.", text)
        if view.evaluation.conditions:
            st.button("Show everyone", icon=":material/close:", on_click=choose, args=("segment", None))


def stand_in_notice(view: View, wanted: str | None) -> None:
    """Say so if another system stands in for the baseline that was wanted, which lacks the main metric."""
    if wanted not in (None, view.baseline) and len(view.scored()) > 1:
        label = palette_of(view).label
        why = f"{label(wanted or '')} has no {inline(view.metric.label)}. To choose, change “Baseline” in the sidebar."
        notice("info", f"The baseline here is {label(view.baseline)}.", why)


def by_user(view: View) -> View:
    """The view for a page that needs a value for each user. The page says so if that takes another metric."""
    if (usable := user_scores.by_user(view)).metric != view.metric:
        text = f"{view.metric.label} is one number for all users together. Choose another under Judge by."
        notice("info", f"This page shows {inline(usable.metric.label)}.", text)
        stand_in_notice(usable, view.baseline)
    return usable


def results_page(heading: str, show: Callable[[View], None], folded: bool = True, raw: bool = False) -> None:
    """A page that needs a study. If it raises Unavailable, the page says which file would fill it.

    `folded` is off for a page that shows all settings even under “One row per model”. A `raw` page is of no use
    without the raw lists.
    """
    title(heading)
    if not (view := current_view()):
        why_no_view()
        st.page_link("views/data.py", label="Go to Data", icon=":material/folder_open:")
        return
    with st.spinner("Checking the data"):
        banners(view, folded)
    try:
        show(replace(view, evaluation=view.evaluation.raw) if raw else view)
    except Unavailable as error:
        missing(heading, error.lack)
