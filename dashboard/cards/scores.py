"""Cards that set the systems' scores side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dashboard.cards.card import Card, View, axis_of
from dashboard.charts import points as points_chart
from dashboard.charts.bars import ranked_bars
from dashboard.charts.lines import curves
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import column_title, explain, leaderboard_sheet, missing_notes
from metrics.analysis import curves as data
from metrics.analysis.defaults import AB_METRICS, COSTS, PROFILE
from metrics.analysis.glossary import DIRECTIONS
from metrics.analysis.leaderboard import MetricColumn, leaderboard, relative_standing
from metrics.analysis.statements.base import Statement, skipped_rows
from metrics.analysis.statements.curves import curve_leader
from metrics.analysis.statements.scores import Front, column_leader, table_leader, trade_off, unfair_winner
from metrics.analysis.wording import MISSING, Write, formatter, inline, percent
from metrics.errors import Unavailable
from metrics.lacks import Lack
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent


def leader(view: View, column: MetricColumn, write: Write | None = None) -> Statement:
    """What to say of one metric."""
    skipped = skipped_rows(view.evaluation, [column.spec], view.systems)
    return unfair_winner([column], skipped) or column_leader(column, view.focus, write)


def meaning(spec: Spec) -> str:
    return f"{spec.metric.summary} {DIRECTIONS[spec.metric.direction]}."


def by_standing(view: View, spec: Spec | None = None) -> list[str]:
    """The systems, best first on a metric, by default the main one."""
    values = leaderboard(view.evaluation, [spec or view.metric], view.systems)[0].values
    return [*values, *(system for system in view.systems if system not in values)]


def price_of(view: View) -> str:
    """The metric to set the main one against: the first cost at which the leader is not the best as well."""
    first, name = view.focus.order[0], view.metric.metric.name
    if name in AB_METRICS and not view.systems_with("run"):
        return "ctr" if name == "revenue_per_user" else "revenue_per_user"
    for text in COSTS.values():
        best = leaderboard(view.evaluation, [view.spec(text)], view.focus.contenders(view.systems))[0].best
        if text != name and best and first not in best:
            return text
    return "inter_user_diversity" if name == "catalog_coverage" else "catalog_coverage"


def bars(view: View, metric: str | Spec, share: bool = False) -> Card:
    column = view.column(metric, intervals=True)
    whiskers = f" Whiskers span the {view.test_config.level} interval." if column.intervals else ""
    whiskers += " Each dot is one seed or fold." if column.replicates else ""
    axis = axis_of(column.spec, share)
    chart = ranked_bars(
        column.values, view.palette, axis, column.intervals, replicates=column.replicates, doubts=column.doubts
    )
    return Card(leader(view, column, percent if share else None), meaning(column.spec) + whiskers, chart)


def table(
    view: View,
    metrics: Sequence[str | Spec],
    intervals: bool = False,
    tested: bool = False,
    by_metric: bool = False,
    progress: Progress = silent,
) -> Card:
    """A table of scores. `tested` marks differences from the baseline. Metrics with no value are named beneath."""
    specs = list(dict.fromkeys(map(view.spec, metrics)))
    baseline = (view.baseline, view.test_config) if tested and len(view.systems) > 1 else None
    alpha = view.test_config.alpha if intervals else None
    columns = leaderboard(view.evaluation, specs, view.systems, intervals=alpha, baseline=baseline, progress=progress)
    if not (shown := [column for column in columns if column.values]):
        raise Unavailable(view.traced(columns[0].lack))
    ranked = by_standing(view, view.metric if view.metric in specs else shown[0].spec)
    systems = [system for system in ranked if any(system in column.values for column in shown)]
    skipped = skipped_rows(view.evaluation, [column.spec for column in shown], view.systems)
    sheet = leaderboard_sheet(shown, systems, by_metric=by_metric)
    notes = [*sheet.notes, *([f"{skipped}."] if skipped else []), *missing_notes(columns, labels=True)]
    reading = "↑ means higher is better, ↓ lower. The best value is bold; point at a metric for its meaning."
    reading += f" Small figures are {view.test_config.level} intervals." if intervals else ""
    statement = unfair_winner(shown, skipped) or table_leader(shown, view.focus)
    return Card(statement, reading, replace(sheet, notes=notes))


def against_k(view: View, metric: str | Spec, progress: Progress = silent) -> Card:
    spec = view.spec(metric)
    points = data.against_k(view.evaluation, spec, view.systems, progress)
    statement = curve_leader(points, view.focus, inline(spec.metric.title), "k", spec.sign, "{:,.0f}".format)
    depths = sorted(set(points["x"].tolist()))
    deep = depths[-1] > 20
    x = Axis("k, the length of the list", log=deep, ticks=[k for k in depths if not deep or str(k)[0] in "125"])
    y = Axis(column_title(spec).replace(f"@{spec.k}", "", 1), zero=True)
    skipped = skipped_rows(view.evaluation, [spec], view.systems)
    reading = "Each line is the score if lists were cut at k." + (f" {skipped}." if skipped else "")
    return Card(statement, reading, curves(points, view.palette, x, y))


def trade(view: View, across: str | Spec, up: str | Spec, epithet: str = "") -> Card:
    """One metric against another. `epithet` words the best on `across`, as "the most novel" does."""
    x, y = view.column(across), view.column(up)
    if not (points := {name: (value, y.values[name]) for name, value in x.values.items() if name in y.values}):
        raise Unavailable(
            Lack(f"no system has both {inline(x.spec.label)} and {inline(y.spec.label)}", setting="metrics")
        )
    statement = trade_off(x, y, view.focus, epithet)
    front = list(statement.points) if isinstance(statement, Front) else []
    reading = f"Each point is a system. {x.spec.metric.summary}"
    if len(front) > 1:
        reading = "The dotted line is the Pareto front: no other system beats one on it on both metrics."
    return Card(
        statement,
        reading,
        points_chart.trade_off(points, front, view.palette_with(*front), axis_of(x.spec), axis_of(y.spec)),
    )


def profile(view: View) -> Card:
    columns = leaderboard(view.evaluation, [view.spec(text) for text in PROFILE.values()], view.systems)
    if not (shown := {word: column for word, column in zip(PROFILE, columns, strict=True) if column.values}):
        raise Unavailable(columns[0].lack)
    systems, nan = by_standing(view), float("nan")
    writers = [(column.values, formatter(column.values.values())) for column in shown.values()]
    standings = [relative_standing(column) for column in shown.values()]
    matrix = Matrix(
        systems,
        list(shown),
        [[write(values[name]) if name in values else MISSING for values, write in writers] for name in systems],
        [[standing.get(name, nan) for standing in standings] for name in systems],
        column_notes=[column_title(column.spec) for column in shown.values()],
        column_hints=[explain(column.spec) for column in shown.values()],
        systems=True,
        values=[[values.get(name, nan) for values, _ in writers] for name in systems],
    )
    reading = "One metric stands for each family. The bluer a cell, the nearer it is to the best in its column."
    skipped = skipped_rows(view.evaluation, [column.spec for column in shown.values()], view.systems)
    statement = unfair_winner(list(shown.values()), skipped) or table_leader(list(shown.values()), view.focus)
    return Card(statement, reading, [matrix])
