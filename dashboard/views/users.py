"""Each user's facts and scores."""

import math

import numpy as np
import streamlit as st

from dashboard import escape
from dashboard.cards import people
from dashboard.cards.options import CHALLENGER
from dashboard.charts.style import palette_of
from dashboard.widgets import downloads
from dashboard.widgets.cards import ask, card, show_card
from dashboard.widgets.choices import chosen, number, pick, switch
from dashboard.widgets.frame import by_user, results_page
from dashboard.widgets.items import LAZY_ROWS
from dashboard.widgets.panel import folded, pair, panel
from dashboard.widgets.users import user_rows
from metrics.analysis import user_scores
from metrics.analysis.conditions import on_score
from metrics.analysis.defaults import headline
from metrics.analysis.facts import TASTE
from metrics.analysis.score_table import per_user_table
from metrics.analysis.view import View
from metrics.analysis.wording import counted


def show_rows(view: View, codes: np.ndarray) -> None:
    """Show these rows of `user_table`, with the scores before the facts and under the systems' short names."""
    metadata = view.evaluation.metadata
    rows = user_scores.user_table(view, codes).drop_columns(metadata.ids.column_names)
    rows = rows.append_column("user", metadata.users["user"].take(codes))
    scores = {on_score(view.metric, system): palette_of(view).label(system) for system in view.order}
    names = [*(name for name in scores if name in rows.column_names)]
    names += [name for name in rows.column_names if name not in (*scores, "user")]
    columns = {}
    for at, name in enumerate(names):  # by number, since Streamlit gives some names a meaning of its own
        label, column = escape.line(scores.get(name, name)), st.column_config
        form = "%.3f" if name in scores else "percent" if name == TASTE else None
        columns[str(at)] = column.NumberColumn(label, format=form) if form else column.Column(label)
    user_rows(rows.select(["user", *names]).rename_columns(["user", *columns]).to_pandas(), "users", columns)


def show_table(view: View) -> None:
    with panel("User by user", view) as table:
        others = [name for name in view.scored() if name != view.baseline] if view.baseline in view.scored() else []
        system = challenger if (challenger := chosen("system-challenger")) in others else next(iter(others), None)
        orders = user_scores.orders(view, system)
        with (row := table.controls()):
            order = pick("Show first", list(orders), "user-rows", width=300)
            rows = orders[order]()
            pages = math.ceil(len(rows) / LAZY_ROWS)
            page = number("Page", "user-page", 1, pages, 1, width=130) if pages > 1 else 1
        gaps = f" Differences are between {system} and {view.baseline}." * (order in user_scores.BY_GAP)
        within = f" A heading sorts only this page of {LAZY_ROWS:,}." if pages > 1 else ""
        heading = f"{view.metric.label} and the facts of {counted(len(rows), 'user')}"
        if len(rows) == view.evaluation.metadata.audience_size > view.users():
            heading += f", of whom {view.users():,} are scored"
        table.heading(heading, f"Click a row to open that user.{gaps}{within}")
        show_rows(view, rows[(page - 1) * LAZY_ROWS : page * LAZY_ROWS])
        with row:
            offer_downloads(view, rows)


def offer_downloads(view: View, rows: np.ndarray) -> None:
    """Offer all pages of the table, and under its own label the headline metrics of the same segment."""
    downloads.table_menu("users", lambda: user_scores.user_table(view, rows), len(rows))
    specs = {text: view.spec(text) for text in (str(view.metric), *headline(view.evaluation))}
    size, label = view.evaluation.metadata.users.num_rows * len(view.systems), "All users and headline metrics"
    downloads.table_menu("per-user", lambda: per_user_table(view.evaluation, specs, view.systems), size, label)


def show(view: View) -> None:
    view = by_user(view)
    if len(view.scored()) > 1:
        left, right = pair("users", view)
        with left:
            card(people.distribution, view)
        with right, panel("System against baseline", view) as box:
            with box.controls():
                system = ask(CHALLENGER, view)
                forms = {"Scatter": people.user_against_user, "Differences": people.difference_spread}
                kind = switch("Show", forms, "pairs-as", label_visibility="collapsed")
            show_card(box, kind(view, system))
    else:
        card(people.distribution, view)
    show_table(view)
    with folded("Which metrics go together?") as is_open:
        if is_open:
            card(people.correlations, view)


results_page("Users", show)
