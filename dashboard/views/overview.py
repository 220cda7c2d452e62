"""The verdict and the leaderboard."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from dashboard.cards import scores, what_if
from dashboard.charts.style import palette_of
from dashboard.markup import styles
from dashboard.report.render import render_report
from dashboard.session import visit
from dashboard.state.resolving import Resolved
from dashboard.tables.decision import decision_sheet
from dashboard.tables.scores import leaderboard_sheet
from dashboard.tables.sheet import Sheet
from dashboard.widgets import downloads
from dashboard.widgets.cards import card
from dashboard.widgets.choices import TYPED, chosen, control
from dashboard.widgets.frame import current_view, results_page, view_notices
from dashboard.widgets.panel import controls, folded, note, notice, pair, panel, progress
from dashboard.widgets.story import show_story
from dashboard.widgets.verdict import verdict_above
from metrics.analysis.decision import Conditions, decide
from metrics.analysis.resolving import menu
from metrics.analysis.view import View
from metrics.analysis.wording import counted
from metrics.errors import Unavailable
from metrics.measures.spec import Spec


def export_menu(view: View, specs: Sequence[Spec], stem: str) -> None:
    def sheet(format: str) -> Sheet:
        return leaderboard_sheet(view, view.standings(specs, tested=format != "csv"), digits=4, by_metric=False)

    downloads.sheet_menu(stem, view, sheet)


def show_leaderboard(view: View, resolved: Resolved) -> None:
    others: list[View] = []
    with panel("Leaderboard", view) as board:
        with board.controls():
            added = visit.current().view.all("add")
            options = list(dict.fromkeys([*menu(view.evaluation), *added]))
            look = {"placeholder": "Add metrics", "label_visibility": "collapsed", "help": TYPED}
            control(st.multiselect, "Add metrics", "add", added, options, accept_new_options=True, **look)
            export_menu(view, view.metrics, "leaderboard")
        if problem := resolved.problems.get("add"):
            notice("warning", "", problem)
        with progress() as report:
            first, *others = scores.separate_contests(view, view.metrics, report)
        board.show(scores.table(first, first.metrics, intervals=True, tested=True))
    for other in others:
        with panel(f"Leaderboard by {other.metric.label}", view) as board:
            board.show(replace(scores.table(other, other.metrics, intervals=True, tested=True), reading=""))


def show_share(view: View, resolved: Resolved) -> None:
    workspace = visit.current().workspace
    with controls("share"):
        place = st.container(width="content")
        per_user = st.checkbox("Include each user's scores", key="report-users")  # never set by a link
        if workspace.demo:
            st.space("stretch")
            st.page_link("views/data.py", label="This is the demo. Load your own files", icon=":material/upload:")
    with place:
        name = downloads.file_name(["report", workspace.title, *filter(None, [resolved.segment])], "html")
        downloads.button("Download the report", lambda: render_report(view, workspace.title, per_user), name, True)


def show_decision(view: View, resolved: Resolved) -> None:
    """The decision of the study's `[check]`, as the command gives it, whichever systems and users are shown."""
    workspace = visit.current().workspace
    if workspace.job.check:
        with panel("Ship or not", view) as box:
            everyone = replace(view, evaluation=resolved.view.evaluation.everyone)
            decision = decide(everyone, Conditions.of(workspace.job.check), workspace.job.comparing.get("baseline"))
            box.heading(
                decision.headline, "By the conditions under [check] in the study's recscope.toml, for all users."
            )
            box.body(decision_sheet(decision))


def show_results(view: View) -> None:
    metadata, findings = view.evaluation.metadata, view.findings
    resolved = visit.current().resolved
    assert resolved is not None
    show_decision(view, resolved)
    show_share(view, resolved)
    show_leaderboard(view, resolved)
    left, right = pair("overview", view)
    with left, panel("The main metric", view) as box:
        box.show(scores.bars(view))
        box.heading(
            f"{view.metric.label} of each system", f"Whiskers, if any, span the {view.test_config.level} interval."
        )
    with right:
        card(scores.trade, view, "The price", across=scores.price_of(view), up=view.metric)
    with folded("Every metric") as is_open:
        if is_open:
            with panel("All that the inputs allow", view) as full, progress() as report:
                every = [view.spec(text) for text in menu(view.evaluation).values()]
                with full.controls():
                    export_menu(view, every, "all-metrics")
                full.show(scores.table(view, every, progress=report))
    if warnings := sum(finding.level == "warning" for finding in findings):
        notice("warning", f"The data raised {counted(warnings, 'warning')}.", "The Data page says what each does.")
    users, items = view.sample(), counted(metadata.catalog_size, "item")
    note(f"{view.metric.label} is over {users}. The catalogue has {items}.")


def show_remedy(view: View) -> None:
    with suppress(Unavailable), progress() as report:
        found = what_if.search(view, progress=lambda _, done: report("Trying what might help", done))
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(
                "good" if found.offered else "info", "What might help.", palette_of(view).shorten(f"{found.statement}.")
            )
            st.page_link("views/what_if.py", label="What if", icon=":material/lightbulb:")


def show(view: View) -> None:
    with verdict_above(view):
        remedy = st.container()
        show_results(view)
    with remedy:  # last, as it scores more systems than all the rest of the page
        show_remedy(view)


if chosen("present") == "true" and (presented := current_view()):
    st.html(f"<style>{styles('story')}</style>")
    view_notices(segment=False)
    show_story(presented)
else:
    results_page("Overview", show)
