"""Cards of an A/B test."""

from __future__ import annotations

import math
from dataclasses import replace

from dashboard.cards import scores
from dashboard.cards.card import Card, axis_of, card
from dashboard.cards.options import Chosen, Picker, having
from dashboard.charts.bars import ranked_bars
from dashboard.charts.points import trade_off
from dashboard.charts.style import palette_of
from dashboard.tables.scores import MARKS, explain
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis import ab_tests as data
from metrics.analysis.comparing import Comparison
from metrics.analysis.defaults import usual_baseline
from metrics.analysis.leaderboard import MetricColumn
from metrics.analysis.statements import ab_tests as said
from metrics.analysis.statements.differences import method
from metrics.analysis.view import View
from metrics.analysis.wording import MISSING, inline, p_value, percent
from metrics.errors import Unavailable
from metrics.lacks import Lack


def of_arms(view: View) -> View:
    """The view of the chosen systems that have events, with a baseline among them."""
    if not (arms := view.systems_with("events")):
        raise view.needing("events")
    return replace(
        view, of_events=True, systems=arms, baseline=view.baseline if view.baseline in arms else usual_baseline(arms)
    )


@card("The split of users", plot=None, report="Online tests", prepare=of_arms)
def split(view: View) -> Card:
    """How the users of the events divide among all its arms, whichever are chosen."""
    if not (found := view.evaluation.metadata.split):
        raise Unavailable("there are no two arms whose users were counted")
    total = sum(found.users.values())
    rows = [
        [
            Cell(arm, system=True),
            Cell(f"{users:,}", users),
            Cell(f"{users / total:.1%}"),
            Cell(f"{found.planned[arm]:.1%}"),
        ]
        for arm, users in found.users.items()
    ]
    sheet = Sheet([Head("Arm", False), Head("Users"), Head("Share"), Head("Expected")], rows)
    reading = "Users should reach the arms by chance alone. If they did not, the arms differ in more than the system."
    return Card(said.ArmSizes(found), reading, sheet)


def _cell(column: MetricColumn, arm: str, against: Comparison | None) -> Cell:
    if (value := column.values.get(arm)) is None:
        return Cell(MISSING, hint=column.scores[arm].reason or "")
    write, note = said.writer(column.spec, list(column.values.values())), "baseline" * (against is None)
    if against and not math.isnan((gap := against.difference).low):
        signed = said.writer(column.spec, list(column.values.values()), difference=True)
        note = f"{signed(gap.estimate)} ({signed(gap.low)} to {signed(gap.high)})"
    return Cell(write(value), value, mark=MARKS.get(against.status, "") if against else "", note=note)


def _size(totals: dict[str, float]) -> Cell:
    """An arm's users, over what they did in all."""
    note = "; ".join(f"{noun} {total:,.0f}" for noun, total in totals.items() if noun != "users")
    return Cell(f"{totals['users']:,}", totals["users"], note=note) if totals else Cell(MISSING)


def _details(view: View, rows: dict[str, list[Comparison]]) -> Sheet:
    cells = [
        [
            Cell(one.spec.label, hint=explain(one.spec)),
            Cell(one.system, system=True),
            Cell(percent(one.lift, signed=True)),
            Cell(p_value(one.p_adjusted)),
            Cell(one.status),
            Cell(f"{users:,}" if (users := data.users_to_settle(one)) else MISSING),
        ]
        for own in zip(*rows.values(), strict=True)
        for one in own
    ]
    heads = [Head("Metric", False), Head("Arm", False), Head("Lift"), Head("Adjusted p"), Head("Verdict", False)]
    hint = f"The users of the arm and of {view.baseline} that would show a gap of this size four times in five."
    return Sheet([*heads, Head("Users to settle it", hint=hint)], cells)


@card("A/B test", plot=None, report="Online tests", prepare=of_arms)
def verdict(view: View) -> Card:
    """Each arm against the baseline on clicks, conversion and revenue. With one arm, it has only the values."""
    if len(view.systems) == 1:
        return scores.table(view, data.ab_specs(view.evaluation, view.systems) or ["ctr"], intervals=True)
    rows = data.arms_against(view)
    columns = [view.standing(spec) for spec in data.ab_specs(view.evaluation, view.systems)]
    totals = {arm: data.totals(view.evaluation, arm) for arm in (view.baseline, *rows)}
    cells = [
        [
            Cell(arm, system=True),
            _size(own),
            *(_cell(column, arm, rows[arm][at] if arm in rows else None) for at, column in enumerate(columns)),
        ]
        for arm, own in totals.items()
    ]
    heads = [
        Head("Arm", False),
        Head("Users, and totals"),
        *(Head(c.spec.label, hint=explain(c.spec)) for c in columns),
    ]
    notes = [f"{needed}."] if (needed := said.to_settle(list(rows.values()))) else []
    notes.append(str(method([one for row in rows.values() for one in row])))
    reading = (
        f"Small figures are the difference from {view.baseline} and its {view.test_config.level} interval, by user; "
        "for rates, in points. ▲ is clearly better and ▼ clearly worse."
    )
    statement = said.ArmsCompared(list(rows.values()))
    return Card(statement, reading, Sheet(heads, cells, notes), _details(view, rows))


def _online_metrics(view: View, chosen: Chosen) -> dict[str, str]:
    """The metrics of an A/B test that the events tell of, the weightiest first."""
    specs = data.ab_specs(view.evaluation, having(view, "events")) or [view.spec("ctr")]
    return {spec.label: spec.metric.name for spec in specs[::-1]}


ONLINE_METRIC = Picker("Online metric", "online-metric", offer=_online_metrics)


@card("Each arm", plot="arms", prepare=of_arms, of=ONLINE_METRIC)
def arm_bars(view: View, of: str) -> Card:
    """Each arm of an A/B test on "ctr", "clicks_per_user", "conversion_rate" or "revenue_per_user".

    The default is the last of these that it has.
    """
    column = view.standing(of, intervals=True)
    if len(view.systems) == 1:
        return scores.bars(view, column.spec)
    rows = data.arms_against(view).values()
    if not all(own := [[one for one in row if one.spec == column.spec] for row in rows]):
        raise Unavailable(f"the {inline(column.spec.label)} is 0 in every arm")
    axis = axis_of(column.spec, percent=column.spec.metric.name in said.RATES)
    write = said.writer(column.spec, list(column.values.values()))
    chart = ranked_bars(column.values, palette_of(view), axis, column.intervals, write=write)
    reading = f"{column.spec.metric.summary} Whiskers span the {view.test_config.level} interval."
    return Card(said.ArmsCompared(own), reading, chart)


@card("Offline against online", plot="offline_against_online", report="Online tests", of=ONLINE_METRIC)
def agreement(view: View, of: str) -> Card:
    """Each system's offline score against its online one. `of` is as for `arms`."""
    arms = of_arms(view).systems
    if not (offline := data.offline_metric(view.evaluation, view.metric, arms)):
        raise Unavailable(Lack("needs runs and a truth for two of the arms", ("run", "truth")))
    x, y = view.standing(offline), view.standing(of)
    if len(values := {name: value for name, value in x.values.items() if name in y.values}) < 2:
        why = f"fewer than two systems have both {inline(x.spec.label)} and {inline(y.spec.label)}"
        raise Unavailable(Lack(why, setting="system"))
    statement = said.orders_agree(x.spec, values, of_arms(view).each_pair(y.spec))
    points = {name: (value, y.values[name]) for name, value in values.items()}
    up = axis_of(y.spec, percent=y.spec.metric.name in said.RATES)
    reading = "Each point is a system: offline across, online up. Close pairs can change places by chance."
    return Card(statement, reading, trade_off(points, [], palette_of(view), axis_of(x.spec), up))
