"""Cards of systems in service: over time, and in online tests."""

from __future__ import annotations

from typing import Any

import pandas as pd

from dashboard.cards import scores
from dashboard.cards.card import Card, card
from dashboard.cards.options import NumberInput, Picker, RawTable, having, system_choice, two_runs
from dashboard.charts.lines import curves, running_estimates
from dashboard.charts.style import COLOURS, SERIES, Axis, Palette, palette_of
from dashboard.tables.online import judgement_sheet, plan_sheet, records
from metrics.analysis import curves as data
from metrics.analysis.statements import curves as said
from metrics.analysis.statements.online import PreferenceSoFar, Preferred, ReadsOn, UsersNeeded
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.view import View
from metrics.analysis.wording import percent
from metrics.errors import Unavailable
from metrics.inputs import Table
from metrics.interleaving import Judgement, Plan
from metrics.interleaving.persistence import Persistence, estimate_persistence
from metrics.interleaving.planning import plan_test
from metrics.interleaving.verdict import judge_table

MOST_TICKS = 20
TRUST = ("familiarity", "return_rate", "survey_trust", "training_user_coverage", "training_item_coverage")
OVER_TIME = {
    "hit": ("Hit rate", "The share of users who liked a listed item before their next list. No list is a miss."),
    "novel": (
        "Share never shown before",
        "How much of each list the user has not been recommended in any earlier one.",
    ),
    "changed": ("Share changed", "How much of each list differs from the user's previous one."),
}


def snapshot_axis(frame: pd.DataFrame) -> Axis:
    """Numbered snapshots get a tick each."""
    numbers = sorted(set(frame["x"])) if frame["x"].dtype.kind != "M" else []
    return Axis("Snapshot", ticks=numbers if 0 < len(numbers) <= MOST_TICKS else None)


@card(
    "Snapshot by snapshot",
    what=Picker(
        "Show",
        "over-time",
        offer={"Hit rate": "hit", "Temporal novelty": "novel", "Temporal diversity": "changed"},
        default="hit",
    ),
)
def over_time(view: View, what: str) -> Card:
    """Snapshot by snapshot: the "hit" rate, or the share of each list that is "novel" or "changed"."""
    frame, (title, reading) = data.over_time(view.evaluation, view.systems, what), OVER_TIME[what]
    when, latest = data.last_values(frame)
    statement = who_leads(f"{title.lower()} at {when}", latest, view.focus, int(what == "hit"), percent)
    y = Axis(title, percent=True, zero=True)
    return Card(statement, reading, curves(frame, palette_of(view), snapshot_axis(frame), y))


@card("Trust", plot=None, asks=TRUST[:1])
def trust(view: View) -> Card:
    """The metrics that stand in for the users' trust."""
    return scores.table(view, TRUST, intervals=True)


@card("After a change of taste")
def recovery(view: View) -> Card:
    """The hit rate before and after a change of taste."""
    frame = data.recovery(view.evaluation, view.systems)
    x = Axis("Lists since the change of taste", ticks=frame["x"].unique())
    chart = curves(frame, palette_of(view), x, Axis("Hit rate", percent=True, zero=True), at=0.5)
    reading = "Users whose taste changed at the dotted line. A quick learner climbs back soon after it."
    return Card(said.recovery(frame, view.focus), reading, chart)


@card("Confidence against hits")
def confidence(view: View) -> Card:
    """The share of hits at each level of neighbour confidence."""
    frame = data.hits_by_confidence(view.evaluation, view.systems)
    statement = said.course(frame, view.focus, "the share of hits", "confidence", "{:g}".format, percent)
    reading = "Recommendations by how strongly the user's history backs them. If confidence is earned, lines rise."
    y = Axis("Share that are hits", percent=True, zero=True)
    return Card(statement, reading, curves(frame, palette_of(view), Axis("Neighbour confidence"), y))


READING_SYSTEM = system_choice("reading-system", lambda view, _: having(view, "events"))


def reading_depth(view: View, system: str, log: Table) -> Persistence:
    """Estimate how far users read under one system, from the events."""
    return view.evaluation.memo.get(("persistence", system), lambda: estimate_persistence(log, system))


@card("How far users read", log=RawTable("events"), system=READING_SYSTEM)
def persistence(view: View, system: str, *, log: Table) -> Card:
    """The click rate at each position under one system, and the persistence that fits it."""
    estimate = reading_depth(view, system, log)
    names = {"rate": "observed", "fitted": "fitted"}
    frame = estimate.rates.rename(columns=names | {"position": "x"}).melt("x", [*names.values()], "system", "y")
    reading = "Clicks by position. Better items at the top draw clicks there too, so true persistence is rather higher."
    y = Axis("Click-through rate", percent=True, zero=True)
    chart = curves(frame, Palette([*names.values()], SERIES), Axis("Position in the list"), y)
    return Card(ReadsOn(estimate.p, estimate.standard_error), reading, chart)


def winner(judgement: Judgement, alpha: float) -> Card:
    statement = Preferred(records(judgement.comparisons))
    reading = "An impression goes to the team with more clicks. Preference is 0 for a draw and +0.5 for winning all."
    return Card(statement, reading, judgement_sheet(judgement.comparisons, alpha))


def teams_palette(view: View | None, judgement: Judgement) -> Palette:
    """The loaded systems' looks, extended to the teams of the log, which need not be among them."""
    teams = [*judgement.comparisons["system"], *judgement.comparisons["baseline"]]
    names = list(dict.fromkeys([*(view.evaluation.systems if view else ()), *teams]))
    return Palette(names, highlighted=teams if len(names) > len(COLOURS) else None)


@card("As impressions accumulate", log=RawTable("interleaving"))
def running_preference(view: View, log: Table) -> Card:
    """The preference in an interleaving test as impressions accumulate. `log` defaults to the study folder's."""
    baseline = view.baseline if view.baseline in log.data["team"].unique().to_pylist() else None
    judged = judge_table(log, baseline=baseline, alpha=view.test_config.alpha, seed=view.evaluation.settings.seed)
    if judged.curve.empty:
        raise Unavailable("no impression of the log has a click")
    return preference_curve(judged, teams_palette(view, judged))


def preference_curve(judgement: Judgement, palette: Palette) -> Card:
    frame = judgement.curve.rename(columns={"impressions": "x", "preference": "y"})
    row = records(judgement.comparisons)[0]
    statement = PreferenceSoFar(row["system"], row["impressions"], row["preference"])
    reading = "The band holds for each point alone: stopping when it first clears 0 finds false winners."
    y = Axis(f"Preference over {row['baseline']}")
    return Card(statement, reading, running_estimates(frame, palette, Axis("Impressions"), y))


def planned(view: View, pair: tuple[str, str], method: str, power: float, most_users: int | None) -> Plan:
    """Simulate a test of two systems, once for each choice of these arguments."""
    chosen: dict[str, Any] = {
        "method": method,
        "power": power,
        "alpha": view.test_config.alpha,
        "most_users": most_users,
    }
    key = "plan", view.k, pair, *chosen.values()
    return view.evaluation.memo.get(key, lambda: plan_test(view.evaluation, pair, **chosen))


@card(
    "Plan a test (simulated)",
    **two_runs("test", "Against"),
    method=Picker("Mixing", "mixing", offer={"Team draft": "team-draft", "Balanced": "balanced"}, default="team-draft"),
    clicks=Picker(
        "Simulated clicks",
        "clicks",
        offer={"Position-based": "position-based", "Cascade": "cascade"},
        default="position-based",
    ),
    power=NumberInput("Power", "power", low=0.01, high=0.99, default=0.8),
)
def power(
    view: View, system: str, other: str, *, method: str, clicks: str, power: float, most_users: int | None = None
) -> Card:
    """The users that interleaving and an A/B test need, with "position-based" or "cascade" `clicks` simulated."""
    plan = planned(view, (other, system), method, power, most_users)
    row = next(row for row in records(plan.needs) if row["click_model"] == clicks)
    statement = UsersNeeded(row["interleaving_users"], row["ab_users"])
    frame = plan.curves[plan.curves["click_model"] == clicks]
    frame = frame.rename(columns={"design": "system", "users": "x", "power": "y"})
    x, y = Axis("Users in the test (simulated)", log=True), Axis("Chance of finding the difference", percent=True)
    reading = f"Clicks are simulated from the truth; real users differ. The figures are for {power:.0%} power."
    if most_users:
        reading += (
            f" They rest on a random sample of {most_users:,} of the {view.evaluation.metadata.audience_size:,} users."
        )
    return Card(
        statement,
        reading,
        curves(frame, Palette(["interleaving", "A/B"], SERIES), x, y),
        plan_sheet(plan.needs, power),
    )
