"""Are the rules kept, and do users respond?"""

import streamlit as st

from dashboard.cards import catalog, scores, service
from dashboard.session import visit
from dashboard.widgets import downloads
from dashboard.widgets.cards import ask, card
from dashboard.widgets.choices import choose, number, pick, switch, text
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import missing, note, notice, pair, panel, show_grouped
from metrics.analysis.catalog import blocked_rows
from metrics.analysis.statements import catalog as said
from metrics.analysis.view import View
from metrics.errors import Unavailable
from metrics.lacks import lack_of
from metrics.measures.spec import write_spec
from metrics.study.checks.runs import BLOCKED_OUTSIDE

MOST_VALUES = 1000
ONE_ITEM = "(one item)"
DOUBTS = ("no-overlap", "swapped-columns", BLOCKED_OUTSIDE)  # beside these findings, nothing is called all clear


def show_blocked(view: View, doubted: bool) -> None:
    with panel("Blocked items", view) as blocked:
        found = said.blocked(view.evaluation, view.systems)
        blocked.heading(found, "The goal is 0. Lists of users outside the audience are checked too.")
        if found.clear and not doubted:
            notice("good", f"All clear in the top {view.k}.")
        elif found.unchecked or not found.matched:
            notice("warning", "Check the blocklist.", "Its ids must be written as they are in the runs.")
        if not (found.inside or found.outside or found.earlier):
            return
        if found.inside:
            blocked.body(scores.table(view, ["blocked_count", "blocked_rate", "blocked_user_rate"]).body)
        if found.outside or found.earlier:
            note("The blocked metrics count only the audience's latest lists. The offending rows include all others.")
        if view.evaluation.has_raw:
            with blocked.controls():
                rows = blocked_rows(view.evaluation, view.systems)
                label = "Download the offending rows"
                downloads.table_menu("blocked", lambda: rows, rows.num_rows, label)


def pick_value(view: View, column: str, key: str) -> str:
    return pick("Value", catalog.values_of_column(view, {"column": column})[:MOST_VALUES], f"{key}-{column}")


def pick_target() -> float | None:
    if not switch("Target", {"None": False, "Set": True}, "has-target"):
        return None
    return number("Target share, %", "target", 0.0, 100.0, 25.0, step=5.0, format="%g", width=150) / 100


def show_shares(view: View) -> None:
    with panel("Against a target", view) as target:
        with target.controls():
            column = ask(catalog.against_target.options["column"], view)
            value = pick_value(view, column, "policy-value")
            share = pick_target()
        target.show(catalog.against_target(view, column, value, share))


def show_events(view: View) -> None:
    with panel("Leading users to a target", view) as reach:
        with reach.controls():
            column = pick("Target", [*view.evaluation.metadata.item_columns, ONE_ITEM], "reach-column", width=160)
            if column == ONE_ITEM:
                first = view.evaluation.metadata.items["item"][0].as_py()
                target = {"item": text("Item id", "reach-item", placeholder=first) or first}
            else:
                target = {"column": column, "value": pick_value(view, column, "reach-value")}
        reach.show(scores.bars(view, write_spec("target_rate", **target), share=True))
    left, right = pair("views", view)
    with left:
        card(catalog.lorenz, view, "How views are spread", from_top=True, of_views=True)
    with right, panel("How far users read", view) as reading:
        if (events := visit.current().workspace.table("events")) is None:
            raise Unavailable(lack_of("raw data"))
        with reading.controls():
            system = ask(service.READING_SYSTEM, view)
            estimate = service.reading_depth(view, system, events)
            if st.button(f"Use {estimate.p:.2f} for RBP"):
                choose("rbp-p", min(max(round(estimate.p, 2), 0.01), 0.99))
                st.switch_page("views/ranking.py")
        reading.show(service.persistence(view, system, log=events))


def show(view: View) -> None:
    doubts = [one for one in view.findings if one.code in DOUBTS and one.system in (None, *view.systems)]
    show_grouped([one for one in doubts if one.level != "serious"])  # every page shows the serious ones
    show_blocked(view, doubted=bool(doubts))
    show_shares(view)
    if view.systems_with("events"):
        show_events(view)
    else:
        missing("Targets and views", view.traced(lack_of("events")))


results_page("Policy", show)
