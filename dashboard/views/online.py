"""What did the systems earn online, and what would they have earned?"""

from dashboard.cards import ab_tests, off_policy
from dashboard.cards.card import View
from dashboard.session import visit
from dashboard.tables.sheet import Sheet
from dashboard.widgets.choices import switch, text
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, controls, folded, missing, pair, panel, show_grouped
from metrics.analysis.ab_tests import ab_specs, offline_metric
from metrics.lacks import lack_of
from metrics.study.checks.arms import ASSUMED_SPLIT, SAMPLE_RATIO, SEVERAL_ARMS

ESTIMATORS = {"IPS": "ips", "SNIPS": "snips", "Doubly robust": "doubly_robust"}


def show_findings(view: View) -> None:
    """The serious findings, the sample ratio first, and the warnings about the two logs."""
    logs = {source.label for source in view.evaluation.metadata.sources if source.kind in ("events", "logged")}
    findings = [
        one
        for one in view.evaluation.findings()
        if one.level == "serious" or one.code in (ASSUMED_SPLIT, SEVERAL_ARMS) or one.source in logs
    ]
    show_grouped(sorted(findings, key=lambda one: one.code != SAMPLE_RATIO))


def show_split(view: View) -> None:
    with panel("The split of users", view) as split:
        found = ab_tests.split(view)
        split.heading(found.statement, found.reading)
        if not visit.current().workspace.saved:
            with split.controls():
                hint = "The planned share of each arm, such as 90:10 or old=90:new=10."
                text("Expected split", "expected-split", placeholder="equal", help=hint, width=240)
        with folded("Users in each arm") as is_open:
            if is_open and isinstance(found.body, Sheet):
                split.body(found.body)


def show_ab_test(view: View) -> None:
    if view.evaluation.metadata.split:
        show_split(view)
    card("A/B test", ab_tests.verdict, view)
    if not (specs := {spec.label: spec for spec in ab_specs(view.evaluation, view.systems_with("events"))[::-1]}):
        return
    with controls("online"):
        online = switch("Online metric", specs, "online-metric", label_visibility="collapsed")
    if not offline_metric(view.evaluation, view.metric, view.systems_with("events")):
        card("Each arm", ab_tests.arm_bars, view, online)
        return
    left, right = pair("arms", view)
    with left:
        card("Each arm", ab_tests.arm_bars, view, online)
    with right:
        card("Offline against online", ab_tests.agreement, view, online)


def show_estimates(view: View) -> None:
    card("Can the log speak for the runs?", off_policy.trust, view)
    with panel("Off-policy estimates", view) as estimates:
        with estimates.controls():
            estimator = switch("Estimator", ESTIMATORS, "estimator", label_visibility="collapsed")
        estimates.show(off_policy.estimates(view, estimator))


def show(view: View) -> None:
    show_findings(view)
    if view.systems_with("events"):
        show_ab_test(view)
    if view.systems_with("logged"):
        show_estimates(view)
    if not view.systems_with("events"):
        missing("A/B test", view.traced(lack_of("events")))
    if not view.systems_with("logged"):
        needs = ["logged"] if view.systems_with("run") else ["run", "logged"]
        missing("Off-policy estimates", view.traced(lack_of(*needs)))


results_page("Online tests", show, findings=False)
