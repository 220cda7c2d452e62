"""Cards of systems in service: over time, and in online tests."""

from __future__ import annotations

from dashboard.cards.card import Card, View
from dashboard.cards.scores import spread
from dashboard.charts.lines import curves, running_estimates
from dashboard.charts.style import SERIES, Axis, Palette
from dashboard.tables.online import judgement_sheet, plan_sheet, records
from metrics.analysis import curves as data
from metrics.analysis.wording import number, p_phrase, percent
from metrics.interleaving import Judgement, Plan
from metrics.interleaving.persistence import Persistence

OVER_TIME = {
    "hit": ("Hit rate", "The share of lists with an item that the user liked before their next list came."),
    "novel": (
        "Share never shown before",
        "How much of each list the user has not been recommended in any earlier one.",
    ),
    "changed": ("Share changed", "How much of each list differs from the user's previous one."),
}


def over_time(view: View, what: str) -> Card:
    frame, (title, reading) = data.over_time(view.evaluation, view.systems, what), OVER_TIME[what]
    latest = frame.groupby("system", sort=False)["y"].last().to_dict()
    chart = curves(frame, view.palette, Axis("Snapshot"), Axis(title, percent=True, zero=True))
    return Card(spread(f"At the last snapshot, the {title.lower()}", latest, percent), reading, chart)


def recovery(view: View) -> Card:
    frame, changed = data.recovery(view.evaluation, view.systems)
    x = Axis(
        "Lists since the change of taste" if changed else "Lists since the user's first", ticks=frame["x"].unique()
    )
    chart = curves(frame, view.palette, x, Axis("Hit rate", percent=True, zero=True), at=0.5 if changed else None)
    if not changed:
        heading = spread("The hit rate of the last list", frame.groupby("system")["y"].last().to_dict(), percent)
    elif not (lists := data.lists_to_recover(frame)):
        heading = "No system is seen to drop at the change of taste"
    elif back := {system: count for system, count in lists.items() if count}:
        first = min(back, key=back.__getitem__)
        heading = f"Of the systems that drop, {first} is the first back at its old hit rate, at list {back[first]}"
    else:
        heading = "No system that drops at the change is back at its old hit rate"
    reading = (
        "Users whose taste changed at the dotted line. A quick learner climbs back soon after it."
        if changed
        else "No user has a changed_at in the users table, so lists are counted from each user's first."
    )
    return Card(heading, reading, chart)


def confidence(view: View) -> Card:
    frame = data.hits_by_confidence(view.evaluation, view.systems)
    low, high = map(percent, data.pooled(frame).iloc[[0, -1]])
    heading = f"Items hit {low} of the time at the lowest confidence, and {high} at the highest"
    reading = "Recommendations by how strongly the user's history backs them. If confidence is earned, lines rise."
    y = Axis("Share that are hits", percent=True, zero=True)
    return Card(heading, reading, curves(frame, view.palette, Axis("Neighbour confidence"), y))


def persistence(estimate: Persistence) -> Card:
    names = {"rate": "observed", "fitted": "fitted"}
    frame = estimate.rates.rename(columns=names | {"position": "x"}).melt("x", [*names.values()], "system", "y")
    error = "" if estimate.standard_error is None else f" ± {estimate.standard_error:.2f}"
    reading = "Clicks by position. Better items at the top draw clicks there too, so true persistence is rather higher."
    y = Axis("Click-through rate", percent=True, zero=True)
    chart = curves(frame, Palette([*names.values()], SERIES), Axis("Position in the list"), y)
    return Card(f"Users read on to the next item with chance {estimate.p:.2f}{error}", reading, chart)


def winner(judgement: Judgement, alpha: float) -> Card:
    rows = records(judgement.comparisons)
    row = next((row for row in rows if row["winner"]), rows[0])
    heading = f"No clear winner between {row['system']} and {row['baseline']}"
    if row["winner"]:
        loser = row["baseline"] if row["winner"] == row["system"] else row["system"]
        counts = f"{max(row['wins'], row['losses']):,} impressions to {min(row['wins'], row['losses']):,}"
        heading = f"Users prefer {row['winner']} to {loser}: {counts} ({p_phrase(row['p'])})"
    reading = "An impression goes to the team with more clicks. Preference is 0 for a draw and +0.5 for winning all."
    return Card(heading, reading, judgement_sheet(judgement.comparisons, alpha))


def running_preference(judgement: Judgement, palette: Palette) -> Card:
    frame = judgement.curve.rename(columns={"impressions": "x", "preference": "y"})
    row = records(judgement.comparisons)[0]
    latest = number(row["preference"], signed=True)
    heading = f"After {row['impressions']:,} impressions, the preference for {row['system']} is {latest}"
    reading = "The band holds for each point alone: stopping when it first clears 0 finds false winners."
    y = Axis(f"Preference over {row['baseline']}")
    return Card(heading, reading, running_estimates(frame, palette, Axis("Impressions"), y))


def power(plan: Plan, model: str, wanted: float) -> Card:
    row = next(row for row in records(plan.needs) if row["click_model"] == model)
    few, many = row["interleaving_users"], row["ab_users"]
    heading = "Simulated: at least one design has no difference to find"
    if few and many:
        ratio = f", {row['ratio']:,g} times as many" if many > few else ", so here it saves nothing"
        heading = f"Simulated: interleaving needs {few:,} users and an A/B test {many:,}{ratio}"
    frame = plan.curves[plan.curves["click_model"] == model]
    frame = frame.rename(columns={"design": "system", "users": "x", "power": "y"})
    x, y = Axis("Users in the test (simulated)", log=True), Axis("Chance of finding the difference", percent=True)
    reading = f"Clicks are simulated from the truth; real users differ. The figures are for {wanted:.0%} power."
    return Card(
        heading, reading, curves(frame, Palette(["interleaving", "A/B"], SERIES), x, y), plan_sheet(plan.needs, wanted)
    )
