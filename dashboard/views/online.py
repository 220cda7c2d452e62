"""What did the systems earn online, and what would they have earned?"""

import streamlit as st

from dashboard.cards import ab_tests, off_policy
from dashboard.session.visit import current
from dashboard.tables.sheet import Sheet
from dashboard.widgets.cards import ask, card
from dashboard.widgets.choices import text
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import controls, folded, missing, note, pair, panel, show_grouped
from metrics.analysis.ab_tests import ab_specs, offline_metric
from metrics.analysis.view import View
from metrics.lacks import lack_of
from metrics.study.checks.arms import ASSUMED_SPLIT, SEVERAL_ARMS
from metrics.study.settings import SETTINGS

ROLE_WORDS = {"system": "arm", "clicked": "clicks", "purchased": "purchases", "event_id": "event id"}


def show_findings(view: View) -> None:
    """Show the warnings about the two logs. The serious findings stand above every page."""
    logs = {source.label for source in view.evaluation.metadata.sources if source.kind in ("events", "logged")}
    about_logs = [one for one in view.findings if one.code in (ASSUMED_SPLIT, SEVERAL_ARMS) or one.source in logs]
    show_grouped(one for one in about_logs if one.level != "serious")


def show_columns() -> None:
    """Say what each column of the events was taken for."""
    for file in current().workspace.files:
        if file.entry.kind == "events" and file.contents.columns:
            roles = ", ".join(f"{header} as {ROLE_WORDS.get(role, role)}" for role, header in file.contents.columns)
            note(f"Read from {file.entry.label}: {roles}. The Data page can change this.")


def show_split(view: View) -> None:
    with panel("The split of users", view) as split:
        found = ab_tests.split(view)
        split.heading(found.statement, found.reading)
        if view.evaluation.has_raw:
            with split.controls():
                setting = SETTINGS["expected_split"]
                text(setting.label, "expected-split", placeholder="equal", help=setting.help, width=240)
        with folded("Users in each arm") as is_open:
            if is_open and isinstance(found.body, Sheet):
                split.body(found.body)


def show_ab_test(view: View) -> None:
    if view.evaluation.metadata.split:
        show_split(view)
    card(ab_tests.verdict, view)
    show_columns()
    if not ab_specs(view.evaluation, view.systems_with("events")):
        return
    with controls("online"):
        online = ask(ab_tests.ONLINE_METRIC, view)
    beside = offline_metric(view.evaluation, view.metric, view.systems_with("events"))
    left, right = pair("arms", view) if beside else (st.container(), None)
    with left:
        card(ab_tests.arm_bars, view, of=online)
    if right:
        with right:
            card(ab_tests.agreement, view, of=online)


def show(view: View) -> None:
    show_findings(view)
    if view.systems_with("events"):
        show_ab_test(view)
    if view.systems_with("logged"):
        card(off_policy.trust, view)
        card(off_policy.estimates, view)
    if not view.systems_with("events"):
        missing("A/B test", view.traced(lack_of("events")))
    if not view.systems_with("logged"):
        needs = ["logged"] if view.systems_with("run") else ["run", "logged"]
        missing("Off-policy estimates", view.traced(lack_of(*needs)))


results_page("Online tests", show)
