"""Cards that set the systems' scores side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dashboard.cards.card import Card, axis_of, card
from dashboard.cards.options import Chosen, MetricPicker, Option
from dashboard.charts import points as points_chart
from dashboard.charts.bars import ranked_bars
from dashboard.charts.lines import curves
from dashboard.charts.style import Axis, palette_of
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import column_title, explain, leaderboard_sheet
from metrics.analysis import curves as data
from metrics.analysis.defaults import AB_METRICS, COSTS, PROFILE
from metrics.analysis.eligibility import skipped_rows
from metrics.analysis.glossary import DIRECTIONS
from metrics.analysis.standing import Standing
from metrics.analysis.statements.curves import curve_leader
from metrics.analysis.statements.scores import Front, RowsDiffer, column_leader, table_leader, trade_off
from metrics.analysis.view import View
from metrics.analysis.wording import MISSING, formatter, inline, percent
from metrics.errors import Unavailable
from metrics.lacks import Lack
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent

DISCOVERY = ("self_information", "discovery", "serendipity", "unexpectedness")


def meaning(spec: Spec) -> str:
    return f"{spec.metric.summary} {DIRECTIONS[spec.metric.direction]}."


def price_of(view: View, chosen: Chosen | None = None) -> str:
    """Pick the metric to set the main one against: the first cost at which the leader is not the best as well."""
    name = view.metric.metric.name
    if name in AB_METRICS and not view.systems_with("run"):
        return "ctr" if name == "revenue_per_user" else "revenue_per_user"
    for text in COSTS.values():
        if text != name and (best := view.standings([text])[0].best) and view.order[0] not in best:
            return text
    return "inter_user_diversity" if name == "catalog_coverage" else "catalog_coverage"


def points_of(x: Standing, y: Standing) -> dict[str, tuple[float, float]]:
    """Pair each system's two scores. Raises Unavailable if none has both."""
    if not (points := {name: (value, y.values[name]) for name, value in x.values.items() if name in y.values}):
        why = f"no system has both {inline(x.spec.label)} and {inline(y.spec.label)}"
        raise Unavailable(Lack(why, setting="metrics"))
    return points


@card("The main metric", of=Option(), share=Option(default=False))
def bars(view: View, of: str | Spec | None, *, share: bool) -> Card:
    """Each system's score on the metric `of`, with its interval. `share` writes it as a percentage."""
    standing = view.standing(of, intervals=True)
    whiskers = f" Whiskers span the {view.test_config.level} interval." if standing.intervals else ""
    whiskers += " Each dot is one seed or fold." if standing.replicates else ""
    axis, runs = axis_of(standing.spec, share), standing.replicates
    chart = ranked_bars(
        standing.values, palette_of(view), axis, standing.intervals, replicates=runs, doubts=standing.doubts
    )
    return Card(column_leader(standing, percent if share else None), meaning(standing.spec) + whiskers, chart)


@card("In figures", plot=None)
def table(
    view: View,
    metrics: Sequence[str | Spec],
    intervals: bool = False,
    tested: bool = False,
    progress: Progress = silent,
) -> Card:
    """A table of scores. `tested` marks differences from the baseline. Metrics with no value are named beneath."""
    standings = view.standings(metrics, intervals, tested, progress)
    if not (shown := [one for one in standings if one.values]):
        raise Unavailable(view.traced(standings[0].lack))
    reading = "↑ means higher is better, ↓ lower." + " The best value is bold." * any(one.best for one in shown)
    reading += f" Small figures are {view.test_config.level} intervals." if intervals else ""
    return Card(
        table_leader(shown), f"{reading} Point at a metric for its meaning.", leaderboard_sheet(view, standings)
    )


def separate_contests(view: View, specs: Sequence[Spec], progress: Progress = silent) -> list[View]:
    """Split a leaderboard where no system has metrics on both sides, as with rankers and predictors.

    Each view has its own systems and `metrics`. That of the main metric comes first, and takes those with no value.
    """
    parts: list[tuple[set[str], set[Spec]]] = []
    for one in view.standings([view.metric, *specs], progress=progress):
        systems, own = set(one.values), {one.spec}
        met = [at for at, (theirs, _) in enumerate(parts) if theirs & systems or (not at and not (systems and theirs))]
        merged = systems.union(*(parts[at][0] for at in met)), own.union(*(parts[at][1] for at in met))
        parts = [part for at, part in enumerate(parts) if at not in met]
        parts.insert(met[0] if met else len(parts), merged)
    if len(parts) == 1:
        return [replace(view, metrics=specs)]
    views = []
    for systems, own in parts:
        if metrics := [spec for spec in specs if spec in own]:
            judged = view.judged_by(view.metric if view.metric in own else metrics[0])
            views.append(replace(judged.among([name for name in view.systems if name in systems]), metrics=metrics))
    return views


@card("In figures", plot=None, asks=DISCOVERY)
def discovery(view: View) -> Card:
    """The main metric beside novelty and serendipity."""
    return table(view, [view.metric, *DISCOVERY], intervals=True)


def _with_cutoff(view: View, chosen: Chosen) -> str | Spec:
    return view.metric if view.metric.k or not view.systems_with("run") else "ndcg"


@card("Against k", of=MetricPicker("Metric", "depth-metric", default=_with_cutoff))
def against_k(view: View, of: Spec, progress: Progress = silent) -> Card:
    """The metric `of` at each length of the list."""
    points = data.against_k(view.evaluation, of, view.systems, progress)
    statement = curve_leader(points, view.focus_on(of), inline(of.metric.title), "k", of.sign, "{:,.0f}".format)
    depths = sorted(set(points["x"].tolist()))
    deep = depths[-1] > 20
    x = Axis("k, the length of the list", log=deep, ticks=[k for k in depths if not deep or str(k)[0] in "125"])
    y = Axis(column_title(of).replace(f"@{of.k}", "", 1), zero=True)
    skipped = skipped_rows(view.evaluation, [of], view.systems)
    reading = "Each line is the score if lists were cut at k." + (f" {RowsDiffer(skipped)}." if skipped else "")
    return Card(statement, reading, curves(points, palette_of(view), x, y))


@card(
    "One metric against another",
    plot="trade_off",
    report="More on the costs",
    up=MetricPicker("Up", "trade-up"),
    across=MetricPicker("Across", "trade-across", default=price_of),
)
def trade(view: View, across: Spec, up: Spec, epithet: str = "") -> Card:
    """One metric against another, with the Pareto front."""
    x, y = view.standing(across), view.standing(up)
    points, statement = points_of(x, y), trade_off(x, y, epithet)
    front = list(statement.points) if isinstance(statement, Front) else []
    reading = f"Each point is a system. {across.metric.summary}"
    if len(front) > 1:
        reading = (
            "The dotted line is the Pareto front: no system that may be called best beats one on it on both metrics."
        )
    chart = points_chart.trade_off(points, front, palette_of(view, *front), axis_of(across), axis_of(up))
    return Card(statement, reading, chart)


@card("Profiles", report="More on the costs")
def profile(view: View) -> Card:
    """Each system on one metric of each family."""
    standings = view.standings(PROFILE.values())
    if not (shown := {word: one for word, one in zip(PROFILE, standings, strict=True) if one.values}):
        raise Unavailable(standings[0].lack)
    systems, nan = view.order, float("nan")
    writers = [(one.values, formatter(one.values.values())) for one in shown.values()]
    places = [one.places for one in shown.values()]
    matrix = Matrix(
        systems,
        list(shown),
        [[write(values[name]) if name in values else MISSING for values, write in writers] for name in systems],
        [[place.get(name, nan) for place in places] for name in systems],
        column_notes=[column_title(one.spec) for one in shown.values()],
        column_hints=[explain(one.spec) for one in shown.values()],
        systems=True,
        values=[[values.get(name, nan) for values, _ in writers] for name in systems],
    )
    reading = "One metric stands for each family. The bluer a cell, the nearer it is to the best in its column."
    return Card(table_leader(list(shown.values())), reading, [matrix])
