"""Cards of users and groups of users."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dashboard.cards.card import Card, View, axis_of
from dashboard.cards.scores import spread
from dashboard.charts import bars
from dashboard.charts.lines import curves
from dashboard.charts.points import cloud
from dashboard.charts.style import NEUTRAL, Axis
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import comparison_sheet
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis import segments, user_scores
from metrics.analysis.comparing import compare_pairs
from metrics.analysis.wording import formatter, inline, listed, percent
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig

MOST_SEGMENTS = 15


def distribution(view: View, cumulative: bool) -> Card:
    spec = view.metric
    values = user_scores.per_user_values(view.evaluation, spec, view.systems)
    zeros, medians = user_scores.zeros_and_medians(values)
    many_zeros = spec.sign > 0 and max(zeros.values()) > 0.05
    if many_zeros:
        heading = spread(f"The share of users who score 0 on {inline(spec.label)}", zeros, percent)
    else:
        heading = spread(f"The middle user's {inline(spec.label)}", medians)
    if cumulative:
        frame, reading = user_scores.cumulative(values), "The share of users who score this much or less."
    else:
        frame = user_scores.histogram(values, count_zeros=not many_zeros)
        reading = "The share of users at each score" + (", apart from those at 0." if many_zeros else ".")
    points, y = frame.rename(columns={"value": "x", "share": "y"}), Axis("Share of users", percent=True, zero=True)
    chart = curves(points, view.palette, axis_of(spec), y, shape="hv" if cumulative else "hvh")
    return Card(heading, f"{reading} A mean can hide many users who get nothing.", chart)


def _sides(view: View, system: str, differences: np.ndarray) -> list[str]:
    """The colour of whichever system does better."""
    colours = {1: view.palette.colour(system), 0: NEUTRAL, -1: view.palette.colour(view.baseline)}
    return [colours[int(side)] for side in np.sign(np.round(differences, 12)) * (view.metric.sign or 1)]


def user_against_user(view: View, system: str) -> Card:
    """A point's `customdata` is its user's code."""
    spec, baseline = view.metric, view.baseline
    values = user_scores.per_user_values(view.evaluation, spec, [system, baseline], every=True)
    cells = user_scores.grid_points(values[baseline], values[system])
    names = view.evaluation.metadata.users["user"].take(cells["row"].to_numpy()).to_pylist()
    near = [f", and {count - 1:,} more near them" if count > 1 else "" for count in cells["count"]]
    cells["text"] = [f"User {name}{more}" for name, more in zip(names, near, strict=True)]
    gap = compare_pairs(view.evaluation, [spec], [(system, baseline)], TestConfig())[0][0].difference
    wins, losses = ((count or 0) / (gap.users or 1) for count in (gap.wins, gap.losses))
    more, less = ("better", "worse") if spec.sign else ("higher", "lower")
    heading = f"{system} is {more} than {baseline} for {percent(wins)} of users, and {less} for {percent(losses)}"
    colours = _sides(view, system, (cells["y"] - cells["x"]).to_numpy())
    chart = cloud(cells, colours, Axis(f"{spec.label} under {baseline}"), Axis(f"Under {system}"), diagonal=True)
    return Card(
        heading,
        f"Each dot is a user, or several alike. Above the line, {system} scores higher. Select one to open it.",
        chart,
    )


def difference_spread(view: View, system: str) -> Card:
    spec, baseline = view.metric, view.baseline
    values = user_scores.per_user_values(view.evaluation, spec, [system, baseline], every=True)
    bins = user_scores.histogram({system: values[system] - values[baseline]}, around_zero=True, count_zeros=False)
    gap = compare_pairs(view.evaluation, [spec], [(system, baseline)], TestConfig())[0][0].difference
    heading = f"For {percent((gap.ties or 0) / (gap.users or 1))} of users the two score the same"
    colours = _sides(view, system, bins["value"].to_numpy())
    chart = bars.histogram(bins, colours, Axis(f"Difference in {inline(spec.label)}"), Axis("Users"))
    return Card(heading, f"For the rest, their score under {system} minus that under {baseline}.", chart)


def correlations(view: View, specs: Sequence[Spec], system: str) -> Card:
    table = user_scores.metric_correlations(view.evaluation, specs, system)
    names, apart = list(table.index), np.where(np.eye(len(table), dtype=bool), np.nan, table.to_numpy())
    row, column = np.unravel_index(np.nan_to_num(apart, nan=-2).argmax(), apart.shape)
    write = formatter([0.5], 2)
    heading = f"{names[row]} and {names[column]} go together most ({write(apart[row, column])})"
    reading = f"Rank correlation over the users of {system}: 1 if two metrics always agree, −1 if they always disagree."
    return Card(heading, reading, [Matrix(names, names, Matrix.texts_of(apart, write), apart)])


def _quoted(groups: Sequence[str]) -> str:
    return listed([f"“{group}”" for group in groups], 3)


def by_group(view: View, grouping: str) -> Card:
    spec = view.metric
    table = segments.by_segment(view.evaluation, spec, view.systems, grouping, view.test_config.alpha)
    gaps, write = segments.service_gaps(table, spec), formatter(table["value"])
    heading = f"By {inline(grouping)}, there are too few large groups to compare"
    usual, exceptions = segments.leaders(table, spec) if len(gaps) else ("", {})
    if exceptions:
        others = [f"{system} leads {_quoted(groups)}" for system, groups in exceptions.items()]
        heading = f"By {inline(grouping)}, {usual} leads most groups, but {listed(others, 3)}"
    elif len(own := gaps[gaps["system"] == usual]):
        best, high, worst, low = own.iloc[0][["best", "best_value", "worst", "worst_value"]]
        heading = f"By {inline(grouping)}, {usual} scores from {write(low)} for “{worst}” to {write(high)} for “{best}”"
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
    reading += " Taste is the share of a user's history that is head items." if grouping == segments.TASTE else ""
    return Card(
        heading, reading, bars.grouped_points(table, view.palette, grouping, axis_of(spec)), details if rows else None
    )


def where_it_loses(view: View, system: str) -> Card:
    found = segments.search(view.evaluation, view.metric, system, view.baseline, view.test_config)
    if lost := [str(segment) for segment, one in found.items() if one.standing in ("worse", "lower")]:
        verb = "loses to" if view.metric.sign else "is below"
        heading = f"{system} clearly {verb} {view.baseline} among the users with {_quoted(lost)}"
    else:
        heading = f"In none of {len(found)} segments does {system} clearly lose to {view.baseline}"
        segment, worst = next(iter(found.items()))
        if worst.difference.estimate * (view.metric.sign or 1) < 0:
            heading += f"; it does worst for “{segment}”"
    rows = {f"{segment} (n = {one.difference.users:,})": one for segment, one in found.items()}
    shown = dict(list(rows.items())[:MOST_SEGMENTS])
    reading = (
        f"{system} minus {view.baseline} where it does worst. A filled marker with ▲ or ▼ is more than chance after "
        f"correcting for all {len(found)} segments tried."
    )
    chart = bars.forest(shown, view.palette, Axis(f"Difference in {inline(view.metric.label)}"))
    sheet = comparison_sheet({"": list(found.values())}, view.test_config)
    cells = [[Cell(str(segment)), *row[2:]] for segment, row in zip(found, sheet.rows, strict=True)]
    return Card(heading, reading, chart, Sheet([Head("Segment", False), *sheet.heads[2:]], cells))
