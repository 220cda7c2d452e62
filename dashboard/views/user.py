"""One user's history, truth, lists and scores."""

import streamlit as st

from dashboard.cards import one_user
from dashboard.cards.card import View
from dashboard.cards.scores import by_standing
from dashboard.cures import error_text
from dashboard.markup import part
from dashboard.widgets.choices import pick_replicate, text
from dashboard.widgets.frame import results_page
from dashboard.widgets.items import item_table
from dashboard.widgets.panel import card, controls, note, notice, panel
from metrics.analysis.one_user import UserRecord, find_user, first_user, user_attributes, user_record
from metrics.analysis.statements.catalog import found_for_user
from metrics.analysis.wording import counted
from metrics.errors import InputError, Unavailable
from metrics.lacks import lack_of

HIDDEN = ["popularity", "blocked"]


def show_truth(view: View, record: UserRecord) -> None:
    with panel("Truth", view) as table:
        if (truth := record.truth) is None:
            raise Unavailable(lack_of("truth"))
        table.heading(f"They liked {truth['relevant'].sum():,} of {counted(len(truth), 'item')} in the truth")
        predictions = {view.palette.label(system): own for system, own in record.predictions.items()}
        item_table(truth.drop(columns=HIDDEN, errors="ignore"), 300, predictions)


def show_history(view: View, record: UserRecord) -> None:
    with panel("History", view) as table:
        if (history := record.history) is None:
            raise Unavailable(lack_of("history"))
        table.heading(f"The systems knew of {counted(len(history), 'item')}")
        item_table(history.drop(columns=HIDDEN, errors="ignore"), 300)


def show(view: View) -> None:
    example = first_user(view.evaluation)
    with controls("user"):
        name = text("User id", "id", placeholder=example, width=280) or example
        view = pick_replicate(view)
    try:
        user = find_user(view.evaluation, name)
    except InputError as error:
        notice("warning", "No such user.", error_text(error))
        return
    if attributes := user_attributes(view.evaluation, user):
        note(" · ".join(f"{column}: {value}" for column, value in attributes.items()))
    record, first = None, st.container()
    with panel("Their lists", view) as lists:
        record = user_record(view.evaluation, user, by_standing(view))
        if not record.in_segment:
            with first:
                cure = "So they have no scores here. To see those, clear “Users” in the sidebar."
                notice("warning", "This user is outside the chosen segment.", cure)
        if not record.lists:
            raise Unavailable(lack_of("run"))
        reading = "Under each item: its popularity tier, its categories, and its mean distance to the rest of the list."
        lists.heading(found_for_user(name, record), reading)
        st.html(part("lists", one_user.lists(record), view.palette))
    if record is None or record.in_segment:
        card("Their scores", one_user.scores, view, user, name)
    if record:
        # The predictions stand in the truth's table, so it comes first when they are what is judged.
        with first if "predictions" in view.metric.needs else st.container():
            show_truth(view, record)
        show_history(view, record)


results_page("One user", show)
