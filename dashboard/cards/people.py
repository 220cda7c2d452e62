"""Cards of users and groups of users."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dashboard.cards.card import Card, axis_of, card, legend_notes
from dashboard.cards.options import (
    CHALLENGER,
    Choice,
    Chosen,
    Option,
    system_choice,
)
from dashboard.charts import bars
from dashboard.charts.lines import curves
from dashboard.charts.points import cloud
from dashboard.charts.style import NEUTRAL, Axis, palette_of
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import comparison_sheet
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis import segments, user_scores
from metrics.analysis.comparing import Comparison, compare_pairs
from metrics.analysis.defaults import PROFILE, headline
from metrics.analysis.statements.differences import (
    GroupWinners,
    LosingSegments,
    UserSplit,
    UserTies,
    group_leader,
    method,
)
from metrics.analysis.statements.matrices import closest_pair
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.view import View
from metrics.analysis.wording import counted, formatter, inline, percent
from metrics.errors import Unavailable
from metrics.lacks import lack_of
from metrics.stats.significance import TestConfig

MOST_SEGMENTS = 15


def by_user(view: View) -> View:
    """Judge by a metric that has a value for each user: the main one if it has."""
    return view.judged_by(user_scores.per_user_metric(view.evaluation, view.metric, view.systems))


def groupings(view: View, chosen: Chosen | None = None) -> list[str]:
    """The ways in which the users can be grouped. Raises Unavailable if there is none."""
    if not (names := segments.groupings(view.evaluation.metadata)):
        raise Unavailable(lack_of("user groups"))
    return names


@card(
    "The spread over users",
    report="More on the users",
    prepare=by_user,
    cumulative=Choice("Show", "spread", offer={"Histogram": False, "Cumulative": True}, default=False),
)
def distribution(view: View, *, cumulative: bool) -> Card:
    """How the scores spread over users."""
    spec = view.metric
    values = user_scores.values_of_runs(view.evaluation, spec, view.systems)
    zeros, medians = user_scores.zeros_and_medians(values)
    many_zeros = spec.sign > 0 and max(zeros.values()) > 0.05
    if many_zeros:
        statement = who_leads(f"share of users at 0 on {inline(spec.label)}", zeros, view.focus_on(spec), -1, percent)
        notes = legend_notes(zeros, percent, "at 0:")
    else:
        write = formatter(medians.values())
        statement = who_leads(f"median {inline(spec.label)}", medians, view.focus_on(spec), spec.sign, write)
        notes = legend_notes(medians, write, "median")
    if cumulative:
        frame, reading = user_scores.cumulative(values), "The share of users who score this much or less."
    else:
        frame = user_scores.histogram(values, count_zeros=not many_zeros)
        reading = "The share of users at each score" + (", apart from those at 0." if many_zeros else ".")
    points, y = frame.rename(columns={"value": "x", "share": "y"}), Axis("Share of users", percent=True, zero=True)
    chart = curves(points, palette_of(view), axis_of(spec), y, shape="hv" if cumulative else "hvh", notes=notes)
    return Card(statement, f"{reading} A mean can hide many users who get nothing.", chart)


def _sides(view: View, system: str, differences: np.ndarray) -> list[str]:
    """The colour of whichever system does better."""
    palette = palette_of(view, system)
    colours = {1: palette.colour(system), 0: NEUTRAL, -1: palette.colour(view.baseline)}
    return [colours[int(side)] for side in np.sign(np.round(differences, 12)) * (view.metric.sign or 1)]


def _counted(view: View, system: str) -> Comparison:
    """The system against the baseline, for its counts of users. Those do not depend on the test."""
    return compare_pairs(view.evaluation, [view.metric], [(system, view.baseline)], TestConfig())[0][0]


@card("System against baseline", prepare=by_user, system=CHALLENGER)
def user_against_user(view: View, system: str) -> Card:
    """Each user's score under a system against that under the baseline."""
    spec, baseline = view.metric, view.baseline
    values = user_scores.per_user_values(view.evaluation, spec, [system, baseline], every=True)
    cells = user_scores.grid_points(values[baseline], values[system])
    names = view.evaluation.metadata.users["user"].take(cells["row"].to_numpy()).to_pylist()
    near = [f", and {count - 1:,} more near them" if count > 1 else "" for count in cells["count"]]
    cells["text"] = [f"User {name}{more}" for name, more in zip(names, near, strict=True)]
    colours = _sides(view, system, (cells["y"] - cells["x"]).to_numpy())
    chart = cloud(cells, colours, Axis(f"{spec.label} under {baseline}"), Axis(f"Under {system}"), diagonal=True)
    return Card(
        UserSplit(_counted(view, system)),
        f"Each dot is a user, or several alike. Above the line, {system} scores higher.",
        chart,
    )


@card("The difference per user", prepare=by_user, system=CHALLENGER)
def difference_spread(view: View, system: str) -> Card:
    """How the difference between a system and the baseline spreads over users."""
    spec, baseline = view.metric, view.baseline
    values = user_scores.per_user_values(view.evaluation, spec, [system, baseline], every=True)
    bins = user_scores.histogram({system: values[system] - values[baseline]}, around_zero=True, count_zeros=False)
    colours = _sides(view, system, bins["value"].to_numpy())
    chart = bars.histogram(bins, colours, Axis(f"Difference in {inline(spec.label)}"), Axis("Users"))
    return Card(
        UserTies(_counted(view, system)),
        f"For the rest, their score under {system} minus that under {baseline}.",
        chart,
    )


@card(
    "Correlation between metrics",
    system=system_choice("correlated", lambda view, _: view.order),
    metrics=Option(default=()),
)
def correlations(view: View, system: str, *, metrics: Sequence[str]) -> Card:
    """The rank correlation between metrics, over one system's users."""
    specs = map(view.spec, metrics or [str(view.metric), *headline(view.evaluation), *PROFILE.values()])
    table = user_scores.metric_correlations(view.evaluation, list(dict.fromkeys(specs)), system)
    names, apart = list(table.index), table.mask(np.eye(len(table), dtype=bool))
    write = formatter([0.5], 2)
    reading = f"Rank correlation over the users of {system}: 1 if two metrics always agree, −1 if they always disagree."
    matrix = Matrix(names, names, Matrix.texts_of(apart, write), apart, values=apart)
    return Card(closest_pair(apart, "correlation", write), reading, [matrix])


@card("Group by group", prepare=by_user, grouping=Choice("Group users by", "grouping", offer=groupings, look="menu"))
def by_group(view: View, grouping: str) -> Card:
    """The scores in each group of users. `grouping` is "History length", say, or a column of the users table."""
    spec = view.metric
    table = segments.by_segment(view.evaluation, spec, view.systems, grouping, view.test_config.alpha)
    gaps, write = segments.service_gaps(table, spec), formatter(table["value"])
    leader = view.focus.leader(set(table["system"]))
    contending = table[table["system"].isin(view.focus_on(spec).contenders(set(table["system"])))]
    tests = segments.challengers(view.evaluation, spec, contending, grouping, leader, view.test_config)
    rows = [
        [
            Cell(row.system, system=True),
            Cell(f"{row.best} ({write(row.best_value)})"),
            Cell(f"{row.worst} ({write(row.worst_value)})"),
            Cell(write(row.gap)),
        ]
        for row in gaps.itertuples()
    ]
    ends = ("Best served", "Worst served") if spec.sign else ("Highest", "Lowest")
    heads = [Head("System", False), *(Head(text, False) for text in ends), Head("Gap")]
    details = Sheet(heads, rows, [f"Groups of fewer than {segments.FEWEST_USERS} users are left out."])
    reading = f"{spec.label} in each group of n users, with its {view.test_config.level} interval."
    if len(gaps) and (table["users"] < segments.FEWEST_USERS).any():
        reading += f" The heading passes over groups of fewer than {segments.FEWEST_USERS} users."
    if tests and spec.sign:
        reading += f" In each, the best other system is set against {leader}. {method(list(tests.values()))}"
    reading += " Taste is the share of a user's history that is head items." if grouping == segments.TASTE else ""
    statement = group_leader(table, grouping, leader, tests)
    winners = statement.winners if isinstance(statement, GroupWinners) else ()
    chart = bars.grouped_points(table, palette_of(view, *winners), grouping, axis_of(spec))
    return Card(statement, reading, chart, details if rows else None)


@card("Where it loses to the baseline", report="More on the users", prepare=by_user, system=CHALLENGER)
def where_it_loses(view: View, system: str) -> Card:
    """The segments in which a system does worst against the baseline."""
    found = segments.search(view.evaluation, view.metric, system, view.baseline, view.test_config)
    found = dict(zip(found, view.barred(list(found.values())), strict=True))
    rows = {f"{segment} (n = {one.difference.users:,})": one for segment, one in found.items()}
    shown = dict(list(rows.items())[:MOST_SEGMENTS])
    reading = (
        f"{system} minus {view.baseline} where it does worst, of {counted(len(found), 'segment')} tried. "
        f"A filled marker is a clear difference. {method(list(found.values()))}"
    )
    if luck := training_luck(list(found.values())[:1]):
        reading += f" The first is tested over {luck.comparison.sample}." + f" {luck}" * luck.notable
    chart = bars.forest(shown, palette_of(view, system), Axis(f"Difference in {inline(view.metric.label)}"))
    sheet = comparison_sheet({"": list(found.values())}, view.test_config)
    cells = [[Cell(str(segment)), *row[2:]] for segment, row in zip(found, sheet.rows, strict=True)]
    statement = LosingSegments({str(segment): one for segment, one in found.items()})
    return Card(statement, reading, chart, Sheet([Head("Segment", False), *sheet.heads[2:]], cells))
