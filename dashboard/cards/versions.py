"""The card of a metric from snapshot to snapshot."""

from __future__ import annotations

import math

import pandas as pd

from dashboard.cards.card import Card, axis_of, card
from dashboard.cards.options import Chosen, Picker
from dashboard.cards.service import snapshot_axis
from dashboard.charts.experiments import versions_chart
from dashboard.charts.style import palette_of
from dashboard.tables.scores import column_title
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.experiments.versions import Versions, versions
from metrics.analysis.statements.differences import method
from metrics.analysis.statements.experiments import Regressions
from metrics.analysis.view import View
from metrics.analysis.wording import MISSING, formatter, p_value
from metrics.progress import Progress, silent


def _truths(view: View, chosen: Chosen) -> dict[str, bool | None]:
    both = {"Until the next list": True, "The whole truth": False}
    return {"As the data suggests": None} | (both if "truth" in view.metric.needs and view.evaluation.has_raw else {})


TIMELY = Picker(
    "Judge a list by",
    "version-truth",
    "By default a list is judged until the next, if most snapshots have truth rows in their time.",
    offer=_truths,
    look="menu",
    check=lambda view, given: None if isinstance(given, bool) else given,
)


def _steps_sheet(found: Versions) -> Sheet:
    scores, names = [point.score for point in found.points], found.names
    write, signed = formatter(scores), formatter(scores, signed=True)
    rows = []
    for point in found.points:
        texts = [MISSING] * 3
        if step := point.step:
            change = step.difference
            bounds = MISSING if math.isnan(change.low) else f"{signed(change.low)} to {signed(change.high)}"
            texts = [signed(change.estimate), bounds, p_value(step.p_adjusted)]
        own = names[point.time], f"{point.count:,}", write(point.score), *texts, point.status
        rows.append([Cell(point.system, system=True), *map(Cell, own)])
    numbers = map(Head, ("Users", column_title(found.spec), "Change", "Its interval", "Adjusted p"))
    steps = [point.step for point in found.points if point.step]
    notes = [f"A change is over the users who are scored at both snapshots. {method(steps)}"] if steps else []
    return Sheet([Head("System", False), Head("Snapshot", False), *numbers, Head("Verdict", False)], rows, notes)


@card("Version by version", plot="versions", report="Version by version", timely=TIMELY)
def by_version(view: View, *, timely: bool | None, progress: Progress = silent) -> Card:
    """The metric at each snapshot, with regressions ringed. `timely` judges a list only until the next one."""
    if not (systems := view.systems_with("snapshots")):
        raise view.needing("snapshots")
    found = versions(view.evaluation, view.metric, systems, view.test_config, timely, progress)
    statement = Regressions(found)
    flagged = {(point.system, point.time) for point in statement.found}
    frame = pd.DataFrame(
        [
            (p.system, found.moment(p.time), p.score, p.count, *p.bounds, (p.system, p.time) in flagged)
            for p in found.points
        ],
        columns=["system", "x", "y", "n", "low", "high", "flagged"],
    )
    reading = "Each snapshot is tested against the one before."
    if "truth" in view.metric.needs:
        truth = "what the user liked before their next list came" if found.timely else "the whole truth"
        reading = f"Each list is judged by {truth}, and each snapshot is tested against the one before."
    reading += f" Whiskers span the {view.test_config.level} interval." * bool(frame["low"].notna().any())
    flag = "Regression" if view.metric.sign else "Clear change"
    chart = versions_chart(frame, palette_of(view), snapshot_axis(frame), axis_of(view.metric, zero=True), flag)
    return Card(statement, reading, chart, _steps_sheet(found))
