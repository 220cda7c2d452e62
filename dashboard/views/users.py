"""Per-user scores."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from dashboard import escape
from dashboard.cards import people
from dashboard.charts.style import palette_of
from dashboard.widgets import downloads
from dashboard.widgets.cards import card
from dashboard.widgets.choices import choose, chosen, switch
from dashboard.widgets.frame import by_user, results_page
from dashboard.widgets.panel import folded, pair, panel
from metrics.analysis import user_scores
from metrics.analysis.defaults import headline
from metrics.analysis.score_table import per_user_table
from metrics.analysis.view import View
from metrics.analysis.wording import counted

MOST_GAPS = 100
SELECTABLE_ROWS = 10_000


def open_point(view: View, key: str) -> None:
    if points := [point for point in st.session_state[key].selection.points if "customdata" in point]:
        row = max(points, key=lambda point: abs(point["y"] - point["x"]))["customdata"]
        code = row["0"] if isinstance(row, dict) else row[0]
        st.session_state["opened"] = view.evaluation.metadata.users["user"][int(code)].as_py()


def open_row(users: Sequence[str], key: str) -> None:
    selection = st.session_state[key].selection
    if rows := [*selection.rows, *(row for row, _ in selection.cells)]:
        st.session_state["opened"] = users[rows[0]]


def user_table(frame: pd.DataFrame, headers: Sequence[str], key: str) -> None:
    columns = {
        name: st.column_config.NumberColumn(
            escape.line(text), help=escape.streamlit(text), format="%.3f", alignment="left"
        )
        for name, text in zip(frame, headers, strict=True)
    }
    # Streamlit can fetch a long table in parts, or let its rows be selected, but not both.
    selecting: dict[str, Any] = (
        {} if len(frame) > SELECTABLE_ROWS else {"on_select": partial(open_row, frame.index, key)}
    )
    st.dataframe(
        frame.reset_index(),  # a click on an index would select nothing
        hide_index=True,
        column_config={"user": st.column_config.TextColumn("User", pinned=True), **columns},
        key=key,
        selection_mode=["single-row", "single-cell"],
        lazy=not selecting,
        placeholder="–",
        **selecting,
    )


def offer_downloads(view: View, frame: pd.DataFrame, headers: Sequence[str], stem: str) -> None:
    """The table as it is shown, and under its own label every user's headline metrics."""
    columns = [frame.index, *(frame[name] for name in frame)]
    downloads.table_menu(stem, lambda: pa.table([*map(pa.array, columns)], ["user", *headers]), len(frame))
    specs = {text: view.spec(text) for text in (str(view.metric), *headline(view.evaluation))}
    rows, label = view.evaluation.metadata.users.num_rows * len(view.systems), "All users and headline metrics"
    downloads.table_menu("per-user", lambda: per_user_table(view.evaluation, specs, view.systems), rows, label)


def show_table(view: View) -> None:
    with panel("User by user", view) as table:
        values = user_scores.per_user_values(view.evaluation, view.metric, view.systems)
        others = [name for name in view.scored() if name != view.baseline]
        shows = {"All users": None} | ({"Largest wins": True, "Largest losses": False} if others else {})
        with (controls := table.controls()):
            wins = switch("Show", shows, "user-rows", label_visibility="collapsed")
        reading = "Select a row to open that user; press a heading to sort."
        if wins is None:
            frame = user_scores.user_frame(view.evaluation, {f"s{at}": own for at, own in enumerate(values.values())})
            if len(frame) > SELECTABLE_ROWS:
                reading = "Press a heading to sort. To open a user, type their id on One user."
            table.heading(f"{view.metric.label} for each of {counted(len(frame), 'user')}", reading)
            user_table(frame, [*map(palette_of(view).label, values)], "all-users")
            with controls:
                offer_downloads(view, frame, list(values), "users")
            return
        system = challenger if (challenger := chosen("system-challenger")) in others else others[0]
        frame, verb = (
            user_scores.largest_gaps(view.evaluation, view.metric, system, view.baseline, wins),
            "gains" if wins else "loses",
        )
        if len(frame) > MOST_GAPS:
            reading += f" These are the first {MOST_GAPS}; the download has them all."
        table.heading(
            f"{system} {verb} against {view.baseline} for {counted(len(frame), 'user')}, most of all these", reading
        )
        user_table(
            frame.head(MOST_GAPS), [*map(palette_of(view).label, (system, view.baseline)), "Difference"], "gap-users"
        )
        with controls:
            offer_downloads(
                view, frame, [system, view.baseline, "difference"], f"{'wins' if wins else 'losses'} of {system}"
            )


def show(view: View) -> None:
    if user := st.session_state.pop("opened", None):
        choose("id", user)
        st.switch_page("views/user.py")
    view = by_user(view)
    card(people.distribution, view)
    if len(view.scored()) > 1:
        left, right = pair("users", view)
        with left:
            picked = card(people.user_against_user, view, on_select=partial(open_point, view))
        with right:
            card(people.difference_spread, view, **picked)
    show_table(view)
    with folded("Which metrics go together?") as is_open:
        if is_open:
            card(people.correlations, view)


results_page("Users", show)
