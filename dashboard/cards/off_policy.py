"""Cards of off-policy estimates: how far they can be trusted, and what they say."""

from __future__ import annotations

import math

from dashboard.cards.card import Card, card
from dashboard.cards.options import Picker
from dashboard.charts.bars import ranked_bars
from dashboard.charts.style import Axis, palette_of
from dashboard.tables.scores import MARKS, explain, missing_notes
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.aggregations.log_counts import HEAVIEST
from metrics.analysis.comparing import Comparison
from metrics.analysis.defaults import ESTIMATORS
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.off_policy import against_logging, heaviest_share
from metrics.analysis.statements.differences import method
from metrics.analysis.statements.off_policy import WouldEarn, support
from metrics.analysis.view import View
from metrics.analysis.wording import formatter, percent
from metrics.measures.overlap import FEWEST_REWARDS, FEWEST_ROWS
from metrics.measures.spec import Spec

TRUST_HEADS = {
    "Effective rows": f"How many rows of equal weight would tell as much. It takes {FEWEST_ROWS}.",
    "Log matched": "The share of the log's rows whose item the run lists at the same position.",
    f"Weight of the top {HEAVIEST} rows": "Their share of all the weight.",
    "Mean weight": "It should be near 1. If it is far below, the log never shows much of what the run lists.",
    "Rewards to expect": f"Among the effective rows, at the whole log's rate. It takes {FEWEST_REWARDS}.",
}


@card("Can the log speak for the runs?", plot=None, report="Online tests")
def trust(view: View) -> Card:
    """How much of the log each run's estimate rests on."""
    statement = support(view.standing("ips"))
    rows = [
        [
            Cell(system, system=True),
            Cell(f"{own.effective_rows:,.0f}", own.effective_rows),
            Cell(percent(own.matched / own.rows)),
            Cell(percent(heaviest_share(view.evaluation, system))),
            Cell(f"{own.mean_weight:.2f}"),
            Cell(f"{own.expected_rewards:,.1f}"),
            Cell(own.doubt or "enough", alarm=bool(own.doubt)),
        ]
        for system, own in statement.overlaps.items()
    ]
    heads = [
        Head("Run", False),
        *(Head(text, hint=hint) for text, hint in TRUST_HEADS.items()),
        Head("Evidence", False),
    ]
    several = any(len(view.evaluation.runs_of(system)) > 1 for system in statement.overlaps)
    reading = "An estimate uses only the rows in which the log shows what the run would have. Rare ones weigh most."
    return Card(statement, reading, Sheet(heads, rows, ["Of several seeds or folds, the weakest is shown."] * several))


def _against_logging(view: View, spec: Spec) -> dict[str, Comparison]:
    compared = against_logging(view.evaluation, spec, view.systems, view.test_config).values()
    return {one.system: one for one in view.barred(list(compared))}


def _every_estimate(view: View, earned: float) -> Sheet:
    columns = leaderboard(
        view.evaluation, [*map(view.spec, ESTIMATORS)], view.systems, intervals=view.test_config.alpha
    )
    shown = [column for column in columns if column.values]
    write = formatter([earned, *(value for column in shown for value in column.values.values())])
    rows = [[Cell("The logging system"), *(Cell(write(earned), earned, note="earned") for _ in shown)]]
    for system in shown[0].values:
        rows.append([Cell(system, system=True)])
        for column in shown:
            one = _against_logging(view, column.spec).get(system)
            note = column.doubts.get(system) or " to ".join(map(write, column.intervals.get(system, ())))
            value, mark = column.values.get(system), MARKS.get(one.status, "") if one else ""
            rows[-1].append(Cell(write(value), value, mark=mark, note=note))
    heads = [Head("Run", False), *(Head(column.spec.label, hint=explain(column.spec)) for column in shown)]
    key = f"Small figures are {view.test_config.level} intervals. ▲ is clearly above the logging system, and ▼ below."
    return Sheet(heads, rows, [key, *missing_notes(columns)])


@card(
    "Off-policy estimates",
    plot="off_policy",
    report="Online tests",
    estimator=Picker(
        "Estimator",
        "estimator",
        offer=dict(zip(("IPS", "SNIPS", "Doubly robust"), ESTIMATORS, strict=True)),
        default="ips",
        check=lambda view, text: view.spec(text).metric.name,
    ),
)
def estimates(view: View, estimator: str) -> Card:
    """What each run would have earned, beside the logging system: by "ips", "snips" or "doubly_robust"."""
    column = view.standing(estimator, intervals=True)
    earned = next(iter(view.standing("logged_reward").values.values()))
    compared = _against_logging(view, column.spec)
    axis, marks = Axis(f"Reward per slot ({column.spec.label})"), {"logging system": earned}
    chart = ranked_bars(
        column.values, palette_of(view), axis, column.intervals, marks, None, column.replicates, column.doubts
    )
    reading = (
        f"The line is what the logging system did earn, {formatter([earned])(earned)} a slot. "
        f"Whiskers span the {view.test_config.level} interval, by user."
    )
    if tested := [one for one in compared.values() if not math.isnan(one.p_adjusted)]:
        reading += f" {method(tested)}"
    return Card(WouldEarn(compared), reading, chart, _every_estimate(view, earned))
