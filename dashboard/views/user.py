"""Who one user is, what each system shows them, and their scores."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.cards import one_user
from dashboard.charts.style import palette_of
from dashboard.cures import error_text
from dashboard.markup import part
from dashboard.session import visit
from dashboard.widgets.cards import card
from dashboard.widgets.choices import chosen, control, pick_replicate, text
from dashboard.widgets.frame import results_page
from dashboard.widgets.items import item_table
from dashboard.widgets.panel import controls, folded, missing, notice, panel
from metrics.analysis.example_users import Example
from metrics.analysis.one_user import UserRecord, find_user, requests_of, title_of, user_attributes, user_record
from metrics.analysis.statements.catalog import found_for_user
from metrics.analysis.view import View
from metrics.analysis.wording import counted, opening
from metrics.errors import InputError, Unavailable
from metrics.kernels.arrays import Array
from metrics.lacks import lack_of

MOST_REQUESTS = 30
HIDDEN = ["popularity", "blocked"]
EXAMPLES: dict[Example, str] = {"typical": "A typical user", "win": "The biggest win", "loss": "The biggest loss"}


def show_truth(view: View, record: UserRecord) -> None:
    with panel("Truth", view) as table:
        if (truth := record.truth) is None:
            raise Unavailable(lack_of("truth"))
        table.heading(
            view.worded(f"They liked {truth['relevant'].sum():,} of {counted(len(truth), 'item')} in the truth")
        )
        predictions = {palette_of(view).label(system): own for system, own in record.predictions.items()}
        item_table(truth.drop(columns=HIDDEN, errors="ignore"), 300, predictions)


def show_history(view: View, record: UserRecord) -> None:
    with panel("History", view) as table:
        if (history := record.history) is None:
            raise Unavailable(lack_of("history"))
        table.heading(f"The systems knew of {counted(len(history), 'item')}")
        item_table(history.drop(columns=HIDDEN, errors="ignore"), 300)


def take_example() -> None:
    visit.current().choose({"page.example": st.session_state["example"], "id": None})


def pick_user(view: View, row: DeltaGenerator) -> tuple[int, str]:
    """The user's code, and why they are shown. An id that is typed goes before an example."""
    offered = list(EXAMPLES)[: 3 if len(view.systems) > 1 else 1]
    example = next((one for one in offered if one == chosen("example")), offered[0])
    st.session_state["example"] = None if chosen("id") else example
    with row:
        labels = {example: view.worded(label) for example, label in EXAMPLES.items()}
        st.segmented_control("Show", offered, format_func=labels.__getitem__, key="example", on_change=take_example)
        name = text("User id", "id", placeholder="or type an id", width=280)
    if name:
        return find_user(view.evaluation, name), "The user that you chose"
    try:
        found = one_user.example(view, example)
    except Unavailable as error:
        if example != "typical":
            raise
        missing("No user can be called typical", error.lack)
        return int(view.evaluation.metadata.users["audience"].to_numpy().argmax()), "The first user"
    return found.user, str(found)


def pick_request(view: View, row: DeltaGenerator, shown: int) -> Array:
    """Offer the requests of the same user that lie around the one that is shown, and return their rows."""
    rows = requests_of(view.evaluation, shown)
    first = max(0, min(rows.tolist().index(shown) - MOST_REQUESTS // 2, len(rows) - MOST_REQUESTS))
    labels = view.evaluation.metadata.users["user"].take(rows := rows[first : first + MOST_REQUESTS]).to_pylist()
    with row:
        control(
            st.selectbox, "Request", "id", labels[rows.tolist().index(shown)], labels, widget_key="request", width=280
        )
    return rows


def show_requests(view: View, rows: Array, shown: int) -> None:
    with panel("Their requests", view) as table:
        metadata, count = view.evaluation.metadata, len(requests_of(view.evaluation, shown))
        who = f"{metadata.units and metadata.units.noun.capitalize()} “{metadata.ids['user'][shown].as_py()}”"
        cut = f"These are the {len(rows)} around the one that is shown. " * (len(rows) < count)
        table.heading(f"{who} made {counted(count, 'request')}", f"{cut}They stand in order. Choose one above.")
        table.body(one_user.requests(view, rows, shown))


def show_person(view: View, user: int, why: str, record: UserRecord | None) -> None:
    with panel("Who they are", view) as who:
        attributes = [f"{column}: {value}" for column, value in user_attributes(view.evaluation, user).items()]
        who.heading(why, " · ".join([opening(title_of(view.evaluation, user)), *attributes]))
        if record and (rows := one_user.portrait(view, record)):
            st.html(part("tiles", rows, palette_of(view)))


def show(view: View) -> None:
    with (row := controls("user")):
        view = pick_replicate(view)
    try:
        user, why = pick_user(view, row)
    except InputError as error:
        notice("warning", "No such user.", error_text(error))
        return
    name, record = view.evaluation.metadata.users["user"][user].as_py(), None
    requests = pick_request(view, row, user) if view.evaluation.metadata.units else None
    first = st.container()
    with panel("Their lists", view) as lists:
        record = user_record(view.evaluation, user, view.order)
        if not record.lists:
            raise Unavailable(lack_of("run"))
        found = found_for_user(name, record, view.worded("liked"))
        heading = found if requests is None else f"What each system listed for {title_of(view.evaluation, user)}"
        lists.heading(heading, one_user.reading(view, record))
        st.html(part("tiles", one_user.lists(view, record), palette_of(view)))
    with first:
        if record and not record.in_segment:
            cure = "So they have no scores here. To see those, clear “Users” in the sidebar."
            notice("warning", view.worded("This user is outside the chosen segment."), cure)
        show_person(view, user, why, record)
        # The predictions stand in the truth's table, so it comes first when they are what is judged.
        if record and (judged := "predictions" in view.metric.needs):
            show_truth(view, record)
    if record is None or record.in_segment:
        card(one_user.scores, view, user=user)
    if requests is not None:
        show_requests(view, requests, user)
    if record:
        with folded("Their truth and history in full") as is_open:
            if is_open:
                if not judged:
                    show_truth(view, record)
                show_history(view, record)


results_page("One user", show)
