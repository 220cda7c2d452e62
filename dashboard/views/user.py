"""One user's history, truth, lists and scores."""

import pandas as pd
import streamlit as st

from dashboard.cards import one_user
from dashboard.cards.card import View
from dashboard.cards.scores import by_standing
from dashboard.cures import error_text
from dashboard.markup import part
from dashboard.widgets.frame import results_page
from dashboard.widgets.items import item_table
from dashboard.widgets.panel import card, controls, note, notice, panel
from metrics.analysis.one_user import find_user, first_user, user_attributes, user_record
from metrics.analysis.wording import counted
from metrics.errors import InputError, Unavailable
from metrics.lacks import lack_of


def show_items(view: View, topic: str, frame: pd.DataFrame | None, heading: str) -> None:
    with panel(topic, view) as table:
        if frame is None:
            raise Unavailable(lack_of(topic.lower()))
        table.heading(heading.format(items=counted(len(frame), "item"), liked=frame.get("relevant", pd.Series()).sum()))
        item_table(frame.drop(columns=["popularity", "blocked"], errors="ignore"), height=300)


def show(view: View) -> None:
    if wanted := st.session_state.pop("wanted-user", None):
        st.session_state["id"] = wanted
    example = first_user(view.evaluation)
    with controls("user"):
        name = st.text_input("User id", key="id", placeholder=example, bind="query-params", width=280) or example
    try:
        user = find_user(view.evaluation, name)
    except InputError as error:
        notice("warning", "No such user.", error_text(error))
        return
    if attributes := user_attributes(view.evaluation, user):
        note(" · ".join(f"{column}: {value}" for column, value in attributes.items()))
    record = None
    with panel("Their lists", view) as lists:
        record = user_record(view.evaluation, user, by_standing(view))
        if not record.lists:
            raise Unavailable(lack_of("run"))
        reading = "Under each item: its popularity tier, its categories, and its novelty beside the rest of the list."
        lists.heading(one_user.lists_heading(record, name), reading)
        st.html(part("lists", one_user.lists(record), view.palette))
    card("Their scores", one_user.scores, view, user, name)
    if record is None:
        return
    show_items(view, "Truth", record.truth, "They liked {liked} of {items} that the systems did not see")
    show_items(view, "History", record.history, "The systems knew of {items}")


results_page("One user", show)
