"""Are the rules kept, and do users respond?"""

import streamlit as st

from dashboard.cards import catalog, scores, service
from dashboard.cards.card import View
from dashboard.state import session
from dashboard.widgets import downloads
from dashboard.widgets.choices import PERSISTENT, pick, pick_column, pick_system
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, missing, notice, pair, panel
from metrics.analysis.catalog import attribute_values, blocked_rows
from metrics.analysis.wording import counted
from metrics.errors import Unavailable
from metrics.interleaving.persistence import estimate_persistence
from metrics.lacks import lack_of
from metrics.measures.spec import write_spec

MOST_VALUES = 1000
ONE_ITEM = "(one item)"


def show_blocked(view: View) -> None:
    with panel("Blocked items", view) as blocked:
        counts = {system: int(count) for system, count in view.column("blocked_count").values.items() if count}
        blocked.heading(
            f"{counted(len(counts), 'system')} would show blocked items" if counts else "No list holds a blocked item",
            "The goal is 0.",
        )
        if not counts:
            notice("good", f"All clear in the top {view.k}.")
            return
        table = scores.table(view, ["blocked_count", "blocked_rate", "blocked_user_rate"])
        blocked.body(table.body)
        if not session.workspace().saved:
            with blocked.controls():
                rows = sum(counts.values())
                label = "Download the offending rows"
                downloads.table_menu("blocked", lambda: blocked_rows(view.evaluation, view.systems), rows, label)


def pick_value(view: View, column: str, key: str) -> str:
    if not (values := attribute_values(view.evaluation.metadata, column)[:MOST_VALUES]):
        raise Unavailable(f"the column '{column}' is empty")
    return pick("Value", values, f"{key}-{column}")


def show_shares(view: View) -> None:
    with panel("Against a target", view) as target:
        with target.controls():
            column = pick_column(view, "policy-column")
            value = pick_value(view, column, "policy-value")
            share = st.number_input(
                "Target share, %", 0.0, 100.0, 25.0, 5.0, "%g", key="target", width=150, **PERSISTENT
            )
        target.show(catalog.against_target(view, column, value, share / 100))
    if view.evaluation.metadata.item_columns:
        card("The whole distribution", catalog.attribute_mix, view, column)


def show_events(view: View) -> None:
    left, right = pair("events", view)
    with left:
        card("Click-through", scores.bars, view, "ctr", share=True)
    with right, panel("Leading users to a target", view) as reach:
        with reach.controls():
            column = pick("Target", [*view.evaluation.metadata.item_columns, ONE_ITEM], "reach-column", width=160)
            if column == ONE_ITEM:
                first = view.evaluation.metadata.items["item"][0].as_py()
                target = {"item": st.text_input("Item id", key="reach-item", placeholder=first, **PERSISTENT) or first}
            else:
                target = {"column": column, "value": pick_value(view, column, "reach-value")}
        reach.show(scores.bars(view, write_spec("target_rate", **target), share=True))
    left, right = pair("views", view)
    with left:
        card("How views are spread", catalog.lorenz, view, of_views=True)
    with right, panel("How far users read", view) as reading:
        if (events := session.workspace().table("events")) is None:
            raise Unavailable(lack_of("raw data"))
        with reading.controls():
            system = pick_system(view, "reading-system", view.systems_with("events"))
            estimate = view.evaluation.memo.get(("persistence", system), lambda: estimate_persistence(events, system))
            if st.button(f"Use {estimate.p:.2f} for RBP"):
                st.session_state["rbp-p"] = min(max(round(estimate.p, 2), 0.01), 0.99)
                st.switch_page("views/ranking.py")
        reading.show(service.persistence(estimate))


def show(view: View) -> None:
    show_blocked(view)
    show_shares(view)
    if view.systems_with("events"):
        show_events(view)
    else:
        missing("Clicks and views", lack_of("events"))


results_page("Policy", show)
