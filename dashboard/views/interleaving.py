"""Judge an interleaving test, plan one, or build its lists."""

import pyarrow as pa
import streamlit as st

from dashboard.cards import service
from dashboard.cards.options import having
from dashboard.session import visit
from dashboard.widgets import downloads
from dashboard.widgets.cards import ask_all
from dashboard.widgets.choices import pick_replicate
from dashboard.widgets.frame import banners, current_view, title
from dashboard.widgets.panel import asked_for, folded, missing, panel, show_finding
from metrics.analysis.view import View
from metrics.errors import Unavailable
from metrics.findings import Finding
from metrics.inputs import Table
from metrics.interleaving.serving import build_lists
from metrics.interleaving.verdict import judge_table
from metrics.lacks import lack_of
from metrics.stats.significance import TestConfig

SHOWN_ROWS = 200
SAMPLED_USERS = 30_000


def warn(findings: list[Finding]) -> None:
    for finding in findings:
        if finding.level != "info":
            show_finding(finding)


def show_judgement(view: View | None, log: Table) -> None:
    alpha, seed = (view.test_config.alpha, view.evaluation.settings.seed) if view else (TestConfig.alpha, 0)
    judgement = None
    with panel("The logged test", view) as logged:
        judgement = visit.current().workspace.memo.get((alpha, seed), lambda: judge_table(log, alpha=alpha, seed=seed))
        logged.palette = service.teams_palette(view, judgement)
        logged.show(service.winner(judgement, alpha))
        warn(judgement.findings)
    if judgement and len(judgement.curve):
        with panel("As impressions accumulate", view) as running:
            running.palette = service.teams_palette(view, judgement)
            running.show(service.preference_curve(judgement, running.palette))


def show_lists(view: View, pair: tuple[str, str], method: str) -> None:
    with panel("Build the lists", view) as building:
        built = view.evaluation.memo.get(
            ("build", view.k, pair, method), lambda: build_lists(view.evaluation, pair, method=method)
        )
        reading = "Log each row shown, and its click."
        if len(built.lists) > SHOWN_ROWS:
            reading += f" These are the first {SHOWN_ROWS} of the download's {len(built.lists):,} rows."
        building.heading(f"{pair[0]} and {pair[1]}, mixed and ready to serve", reading)
        warn([finding for finding in built.findings if finding.code in ("unequal-teams", "missing-lists")])
        rows = built.lists
        st.dataframe(rows.head(SHOWN_ROWS), hide_index=True, height=250)
        if visit.current().read_only:  # the lists are as good as the study's files
            return
        downloads.table_menu(
            "interleaved", lambda: pa.Table.from_pandas(rows, preserve_index=False), len(rows), exact=True
        )


def show_next_test(view: View) -> None:
    view = pick_replicate(view)
    having(view, "run", 2)
    judged = view.evaluation.raw.configured.study.truth is not None
    with panel(service.power.topic, view) as planning:
        chosen = ask_all(planning, service.power, view)
        pair, method = (chosen["other"], chosen["system"]), chosen["method"]
        if not judged:
            raise Unavailable(lack_of("truth"))
        place = st.container()
        most = None if asked_for(view, "Simulate all users", view.k, pair, method) else SAMPLED_USERS
        with place:
            planning.show(service.power(view, **chosen, most_users=most))
        plan = service.planned(view, pair, method, chosen["power"], most)
        warn([finding for finding in plan.findings if finding.code in ("no-difference", "designs-disagree")])
    with folded("Build the interleaved lists of these two") as is_open:
        if is_open:
            show_lists(view, pair, method)


# A log can be judged with no system loaded.
title("Interleaving")
view, log = current_view(), visit.current().workspace.table("interleaving")
if view:
    banners(view)
if log is None:
    missing("The logged test", lack_of("interleaving"))
else:
    show_judgement(view, log)
try:
    if view is None:
        raise Unavailable(lack_of("two runs"))
    show_next_test(view)
except Unavailable as error:
    missing("Plan and build", error.lack)
