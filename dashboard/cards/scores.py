"""Cards that set the systems' scores side by side."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from dashboard.cards.card import Card, View, axis_of
from dashboard.charts.bars import ranked_bars
from dashboard.charts.lines import curves
from dashboard.charts.points import trade_off
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import column_title, explain, leaderboard_sheet, missing_notes
from metrics.analysis import curves as data
from metrics.analysis.defaults import COSTS, PROFILE
from metrics.analysis.glossary import DIRECTIONS
from metrics.analysis.leaderboard import MetricColumn, leaderboard, pareto_front, relative_standing
from metrics.analysis.wording import MISSING, formatter, inline, listed, percent
from metrics.errors import Unavailable
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent


def spread(label: str, values: Mapping[str, float], write: Callable[[float], str] | None = None) -> str:
    """A finding that names the two ends."""
    write = write or formatter(values.values())
    high, low = max(values, key=values.__getitem__), min(values, key=values.__getitem__)
    if write(values[high]) == write(values[low]):
        return f"{label} is {write(values[high])} for {high if len(values) == 1 else 'every system'}"
    return f"{label} runs from {write(values[low])} for {low} to {write(values[high])} for {high}"


def lead(column: MetricColumn, write: Callable[[float], str] | None = None) -> str:
    """A finding that names the best, where a direction is better."""
    if not (best := column.best):
        return spread(column.spec.label, column.values, write)
    value = (write or formatter(column.values.values()))(column.values[best[0]])
    return f"{listed(best)} {'has' if len(best) == 1 else 'share'} the best {inline(column.spec.label)}: {value}"


def meaning(spec: Spec) -> str:
    return f"{spec.metric.summary} {DIRECTIONS[spec.metric.direction]}."


def by_standing(view: View, spec: Spec | None = None) -> list[str]:
    """The systems, best first on a metric, by default the main one."""
    values = leaderboard(view.evaluation, [spec or view.metric], view.systems)[0].values
    return [*values, *(system for system in view.systems if system not in values)]


def price_of(view: View) -> str:
    """The metric to set the main one against: the first cost at which the leader is not the best as well."""
    leader, name = by_standing(view)[0], view.metric.metric.name
    for text in COSTS.values():
        best = leaderboard(view.evaluation, [view.spec(text)], view.systems)[0].best
        if text != name and best and leader not in best:
            return text
    return "inter_user_diversity" if name == "catalog_coverage" else "catalog_coverage"


def bars(view: View, metric: str | Spec, share: bool = False) -> Card:
    column = view.column(metric, intervals=True)
    whiskers = f" Whiskers span the {view.test_config.level} interval." if column.intervals else ""
    chart = ranked_bars(column.values, view.palette, axis_of(column.spec, share), column.intervals)
    heading = lead(column, percent if share else None)
    heading += f", with {column.close_second} close behind" if column.close_second else ""
    return Card(heading, meaning(column.spec) + whiskers, chart)


def table(
    view: View,
    metrics: Sequence[str | Spec],
    intervals: bool = False,
    tested: bool = False,
    by_metric: bool = False,
    progress: Progress = silent,
) -> Card:
    """Metrics with no value are named beneath, with the input that they need."""
    specs = list(dict.fromkeys(map(view.spec, metrics)))
    baseline = (view.baseline, view.test_config) if tested and len(view.systems) > 1 else None
    alpha = view.test_config.alpha if intervals else None
    columns = leaderboard(view.evaluation, specs, view.systems, intervals=alpha, baseline=baseline, progress=progress)
    if not (shown := [column for column in columns if column.values]):
        raise Unavailable(columns[0].lack)
    ranked = by_standing(view, view.metric if view.metric in specs else shown[0].spec)
    systems = [system for system in ranked if any(system in column.values for column in shown)]
    notes = missing_notes(columns, labels=True)
    sheet = leaderboard_sheet(shown, systems, tested=baseline, by_metric=by_metric)
    reading = "↑ means higher is better, ↓ lower. The best value is bold; point at a metric for its meaning."
    reading += f" Small figures are {view.test_config.level} intervals." if intervals else ""
    return Card(_most_wins(shown), reading, replace(sheet, notes=[*sheet.notes, *notes]))


def _most_wins(columns: Sequence[MetricColumn]) -> str:
    contested = [column for column in columns if column.best]
    if len(contested) < 2:
        return lead([*contested, *columns][0])
    winners = [system for column in contested for system in column.best]
    top = max(dict.fromkeys(winners), key=winners.count)
    if winners.count(top) == len(contested):
        return f"{top} is best on every metric here{' that has a winner' * (len(contested) < len(columns))}"
    first, wins = contested[0], winners.count(top)
    leads = f"{top} leads on {wins} of {len(contested)} metrics"
    if top not in first.best:
        leads = f"{first.best[0]} leads on {inline(first.spec.label)}, {top} on {wins} of the others"
    return f"No system is best at everything: {leads}"


def against_k(view: View, metric: str | Spec, progress: Progress = silent) -> Card:
    spec = view.spec(metric)
    points = data.against_k(view.evaluation, spec, view.systems, progress)
    ranked = points.sort_values("y", ascending=spec.sign < 0, kind="stable")
    leaders = ranked.groupby("x")["system"].first()
    word, title = "leads" if spec.sign else "is highest", spec.metric.title
    if points["system"].nunique() == 1:
        write = formatter(points["y"])
        heading = f"{title} goes from {write(points['y'].iloc[0])} to {write(points['y'].iloc[-1])} as k grows"
    elif points.groupby("x")["y"].nunique().max() == 1:
        heading = f"The systems have the same {inline(title)} at every k"
    elif leaders.nunique() == 1:
        heading = f"{leaders.iloc[0]} {word} on {inline(title)} at every k"
    else:
        other = leaders[leaders != leaders.iloc[-1]]
        heading = (
            f"{other.iloc[-1]} {word} on {inline(title)} at k = {other.index[-1]}, {leaders.iloc[-1]} from there on"
        )
    deep = leaders.index[-1] > 20
    x = Axis("k, the length of the list", log=deep, ticks=[k for k in leaders.index if not deep or str(k)[0] in "125"])
    y = Axis(column_title(spec).replace(f"@{spec.k}", "", 1), zero=True)
    return Card(heading, "Each line is the score if lists were cut at k.", curves(points, view.palette, x, y))


def trade(view: View, across: str | Spec, up: str | Spec) -> Card:
    x, y = view.column(across), view.column(up)
    if not (points := {name: (value, y.values[name]) for name, value in x.values.items() if name in y.values}):
        raise Unavailable("no system has both metrics")
    front, both = pareto_front(x, y), f"{inline(y.spec.label)} and {inline(x.spec.label)}"
    reading = f"Each point is a system. {x.spec.metric.summary}"
    if len(points) == 1 or not front:
        heading = spread(x.spec.label, x.values)
    elif len(front) == 1:
        heading = f"No trade-off: {front[0]} is best on both {both}"
    else:
        reading = "The dotted line is the Pareto front: no other system beats one on it on both metrics."
        best = front[-1]
        write = formatter(x.values.values())
        heading = (
            f"{best} is best on {inline(y.spec.label)}; {front[-2]} offers better {inline(x.spec.label)} "
            f"({write(points[front[-2]][0])} against {write(points[best][0])})"
        )
    return Card(heading, reading, trade_off(points, front, view.palette, axis_of(x.spec), axis_of(y.spec)))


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
    )
    reading = "One metric stands for each family. The bluer a cell, the nearer it is to the best in its column."
    return Card(_most_wins(list(shown.values())), reading, [matrix])
