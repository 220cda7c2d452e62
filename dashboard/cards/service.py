"""Cards of systems in service: over time, and in online tests."""

from __future__ import annotations

import pandas as pd

from dashboard.cards.card import Card, View
from dashboard.charts.lines import curves, running_estimates
from dashboard.charts.style import COLOURS, SERIES, Axis, Palette
from dashboard.tables.online import judgement_sheet, plan_sheet, records
from metrics.analysis import curves as data
from metrics.analysis.statements import curves as said
from metrics.analysis.statements.online import PreferenceSoFar, Preferred, ReadsOn, UsersNeeded
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.wording import percent
from metrics.interleaving import Judgement, Plan
from metrics.interleaving.persistence import Persistence

MOST_TICKS = 20
OVER_TIME = {
    "hit": ("Hit rate", "The share of lists with an item that the user liked before their next list came."),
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


def over_time(view: View, what: str) -> Card:
    frame, (title, reading) = data.over_time(view.evaluation, view.systems, what), OVER_TIME[what]
    latest = frame[frame["x"] == frame["x"].max()].set_index("system")["y"].to_dict()
    statement = who_leads(f"{title.lower()} at the last snapshot", latest, view.focus, int(what == "hit"), percent)
    y = Axis(title, percent=True, zero=True)
    return Card(statement, reading, curves(frame, view.palette, snapshot_axis(frame), y))


def recovery(view: View) -> Card:
    frame = data.recovery(view.evaluation, view.systems)
    x = Axis("Lists since the change of taste", ticks=frame["x"].unique())
    chart = curves(frame, view.palette, x, Axis("Hit rate", percent=True, zero=True), at=0.5)
    reading = "Users whose taste changed at the dotted line. A quick learner climbs back soon after it."
    return Card(said.recovery(frame, view.focus), reading, chart)


def confidence(view: View) -> Card:
    frame = data.hits_by_confidence(view.evaluation, view.systems)
    statement = said.course(frame, view.focus, "the share of hits", "confidence", "{:g}".format, percent)
    reading = "Recommendations by how strongly the user's history backs them. If confidence is earned, lines rise."
    y = Axis("Share that are hits", percent=True, zero=True)
    return Card(statement, reading, curves(frame, view.palette, Axis("Neighbour confidence"), y))


def persistence(estimate: Persistence) -> Card:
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


def running_preference(judgement: Judgement, palette: Palette) -> Card:
    frame = judgement.curve.rename(columns={"impressions": "x", "preference": "y"})
    row = records(judgement.comparisons)[0]
    statement = PreferenceSoFar(row["system"], row["impressions"], row["preference"])
    reading = "The band holds for each point alone: stopping when it first clears 0 finds false winners."
    y = Axis(f"Preference over {row['baseline']}")
    return Card(statement, reading, running_estimates(frame, palette, Axis("Impressions"), y))


def power(plan: Plan, model: str, wanted: float) -> Card:
    row = next(row for row in records(plan.needs) if row["click_model"] == model)
    statement = UsersNeeded(row["interleaving_users"], row["ab_users"])
    frame = plan.curves[plan.curves["click_model"] == model]
    frame = frame.rename(columns={"design": "system", "users": "x", "power": "y"})
    x, y = Axis("Users in the test (simulated)", log=True), Axis("Chance of finding the difference", percent=True)
    reading = f"Clicks are simulated from the truth; real users differ. The figures are for {wanted:.0%} power."
    return Card(
        statement,
        reading,
        curves(frame, Palette(["interleaving", "A/B"], SERIES), x, y),
        plan_sheet(plan.needs, wanted),
    )
