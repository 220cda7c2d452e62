"""Why are liked items missed?"""

from functools import partial

import pandas as pd
import pyarrow as pa
import streamlit as st

from dashboard.cards import misses
from dashboard.cards.card import Card
from dashboard.cards.options import RUN
from dashboard.widgets import downloads
from dashboard.widgets.cards import ask, card
from dashboard.widgets.choices import choose, chosen, pick
from dashboard.widgets.frame import results_page
from dashboard.widgets.items import LAZY_ROWS, item_table
from dashboard.widgets.panel import controls, note, pair, panel
from dashboard.widgets.users import user_rows
from metrics.analysis import misses as data
from metrics.analysis.catalog import item_names
from metrics.analysis.misses import CAUSE_NAMES, MissedBy, most_missed_item
from metrics.analysis.view import View

ANY = "Any cause"
CAUSES = {name: cause for cause, name in CAUSE_NAMES.items()}


def open_part(built: Card, key: str) -> None:
    """A click on a part of a bar chooses its system and its cause."""
    for point in st.session_state[key].selection.points[:1]:
        assert built.details is not None
        choose("system-run-system", built.details.rows[point["y"]][0].text)
        choose("cause", built.body.data[point["curve_number"]].name)  # type: ignore[union-attr]
        choose("missed-item", None)


def first_rows(frame: pd.DataFrame, what: str) -> pd.DataFrame:
    """A table whose rows can be selected is sent to the browser whole, so a long one is cut."""
    if len(frame) > LAZY_ROWS:
        note(f"The first {LAZY_ROWS:,} of {len(frame):,} {what}.")
    return frame.head(LAZY_ROWS)


def show_users(view: View, system: str, cause: str | None, items: pd.DataFrame) -> None:
    rows = items[items["item"] == chosen("missed-item")]
    item = (rows if len(rows) else items).iloc[0]
    who_missed = partial(data.who_missed, view.evaluation, system, misses.depth(view), int(str(item.name)))
    users = who_missed(cause)
    with panel("Who missed it", view) as table:
        title = item_names(items).loc[item.name]
        where = " in at least one seed or fold" * misses.replicated(view, [system])
        reading = f"They liked it, and it is not in their top {misses.depth(view)}{where}. Select one to open them."
        table.heading(MissedBy(title, len(who_missed()), cause, len(users)), reading)
        key = f"missed-by-{item.name}-{cause}"
        user_rows(first_rows(users, "users"), key, {"rank": "Listed at"}, blank="not listed")


def show_items(view: View, system: str) -> None:
    left, right = st.columns([3, 1])
    with left, panel("Most-missed items", view) as table:
        with table.controls():
            cause = CAUSES.get(pick("Cause", [ANY, *CAUSES], "cause", label_visibility="collapsed"))
            items = data.by_item(view.evaluation, system, misses.depth(view), cause)
            downloads.table_menu(
                f"missed by {system}", partial(pa.Table.from_pandas, items, preserve_index=False), len(items)
            )
        table.heading(most_missed_item(system, items, cause), "Select an item to see who missed it.")
        if items.empty:
            return
        key, items = f"missed-items-{system}-{cause}", first_rows(items, "items; the download has them all")
        item_table(
            items,
            key=key,
            on_select=lambda row: choose("missed-item", None if row is None else items["item"].iloc[row]),
        )
        if not view.evaluation.has_raw:
            note("A saved evaluation does not hold who missed each item.")
            return
        with right:
            show_users(view, system, cause, items)


def show(view: View) -> None:
    with controls("misses"):
        system = ask(RUN, view)
    built = misses.causes(view, system)
    with panel("Causes", view) as causes:
        causes.show(built, on_select=partial(open_part, built, causes.key))
        note("Click a part of a bar to see its items.")
    show_items(view, system)
    left, right = pair("misses", view)
    with left:
        card(misses.by_group, view, system=system)
    with right:
        card(misses.perfect_order, view, system=system)
    st.page_link("views/what_if.py", label="What would help?", icon=":material/lightbulb:")


results_page("Misses", show)
