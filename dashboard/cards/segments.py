"""Cards of segments: those found unasked, the chosen one beside the rest, and the groups by one fact."""

from __future__ import annotations

import pandas as pd

from dashboard.cards.card import Card, Selection, axis_of, card
from dashboard.cards.options import RUN, Chosen, Picker, system_choice
from dashboard.charts import bars
from dashboard.charts.data import with_data
from dashboard.charts.style import Axis, Palette, palette_of
from dashboard.tables.segments import found_sheet, gaps_sheet, how_found, profile_sheet
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis import against_rest as rest
from metrics.analysis import catalog, facts, misses, segments
from metrics.analysis.comparing import Comparison
from metrics.analysis.conditions import group_conditions
from metrics.analysis.found_segments import find_segments
from metrics.analysis.statements.differences import GroupWinners, group_leader, method
from metrics.analysis.statements.segments import AgainstRest, FoundFirst, GroupGaps, LikedAndGot, SetApart
from metrics.analysis.user_scores import by_user
from metrics.analysis.view import View
from metrics.analysis.wording import formatter, inline, percent
from metrics.errors import Unavailable
from metrics.lacks import lack_of
from metrics.stats.significance import Difference

MOST_ROWS = 8


def groupings(view: View, chosen: Chosen | None = None) -> list[str]:
    """The ways in which the users can be grouped. Raises Unavailable if there is none."""
    if not (names := facts.groupings(view.evaluation.metadata)):
        raise Unavailable(lack_of("user groups"))
    return names


def _first_that_splits(view: View, chosen: Chosen) -> str | None:
    return next((name for name in groupings(view) if len(facts.groups(view.evaluation.metadata, name)) > 1), None)


GROUPING = Picker("Group users by", "grouping", offer=groupings, look="menu", default=_first_that_splits)


@card(
    "Found for you",
    plot="where_it_loses",
    report="More on the users",
    prepare=by_user,
    system=system_choice("challenger", lambda view, _: view.scored()),
)
def found(view: View, system: str) -> Card:
    """The segments in which a system is weak, or loses to or beats the baseline by more than elsewhere."""
    all_found, rows = find_segments(view, system), {}
    for one in all_found:
        gap = one.held_out
        size = Difference(gap.difference, low=gap.low, high=gap.high, p=gap.p, users=gap.users)
        label = f"{one.system} {'is weak' if one.kind == 'weak' else one.kind}: {' and '.join(one.conditions)}"
        rows[label] = Comparison(view.metric, one.system, one.baseline or "", size, gap.p, view.test_config.alpha)
    sheet, axis = found_sheet(all_found, view), Axis(f"Difference from the rest in {inline(view.metric.label)}")
    chart = bars.forest(rows, palette_of(view, *(one.system for one in all_found)), axis)
    return Card(FoundFirst(all_found, system), how_found(view), chart, sheet if rows else None)


@card("Against the rest", plot=None, report="More on the users", prepare=by_user)
def against_rest(view: View) -> Card:
    """Each system's score in the chosen segment, beside its score for the rest of the audience."""
    gaps, picked = rest.against_rest(view), view.evaluation.picked_by_scores
    reading = f"{view.metric.label} for these users and for all others."
    reading += " Each p is that of Welch's t-test; the heading allows for their number, by Holm." * (not picked)
    return Card(AgainstRest(gaps, view.test_config.alpha, picked), reading, gaps_sheet(gaps, view.test_config.level))


@card("What sets them apart", plot="segment_profile", report="More on the users")
def profile(view: View) -> Card:
    """The facts in which the chosen segment differs most from the rest."""
    if not (traits := rest.profile(view.evaluation)):
        raise Unavailable("nothing else is known of these users")
    sizes, axis = {one.label: one.standardised for one in traits[:MOST_ROWS]}, Axis("Standardised difference")
    chart = bars.ranked_bars(sizes, Palette([]), axis, write=formatter([0.5], 2, signed=True))
    reading = "These users minus the rest, in standard deviations: 0.2 is small, and 0.8 large."
    data = pd.DataFrame([one.to_dict() for one in traits[:MOST_ROWS]])
    return Card(SetApart(traits), reading, with_data(chart, data), profile_sheet(traits))


@card("What they liked and what they got", plot=None, system=RUN)
def liked_and_got(view: View, system: str) -> Card:
    """The items that most users liked, beside those that a system lists for most of them."""
    users, evaluation = view.evaluation.metadata.audience_size, view.evaluation
    likes = misses.likes(evaluation, system, view.k)["liked"]
    lists = catalog.lists_holding(evaluation, system)
    liked, got = (own[own > 0].sort_values(ascending=False, kind="stable")[:MOST_ROWS] for own in (likes, lists))

    def cells(counts: pd.Series) -> list[list[Cell]]:
        names = catalog.item_names(catalog.describe_items(evaluation.metadata, counts.index.to_numpy()))
        filled = [[Cell(name), Cell(percent(count / users))] for name, count in zip(names, counts, strict=True)]
        return filled + [[Cell(""), Cell("")]] * (max(len(liked), len(got)) - len(counts))

    heads = [Head(view.worded("Liked most"), False), Head("By"), Head("Listed most", False), Head("For")]
    sheet = Sheet(heads, [[*left, *right] for left, right in zip(cells(liked), cells(got), strict=True)])
    statement = LikedAndGot(system, len(liked), len(got), len(liked.index.intersection(got.index)))
    return Card(statement, f"Shares of these users. An item is listed if it is in their top {view.k}.", sheet)


@card("Group by group", prepare=by_user, grouping=GROUPING)
def by_group(view: View, grouping: str) -> Card:
    """The scores in each group of users. `grouping` is "History length", say, or a column of the users table."""
    spec = view.metric
    table = segments.by_segment(view.evaluation, spec, view.systems, grouping, view.test_config.alpha)
    leader, names = view.focus.leader(set(table["system"])), list(table["group"].unique())
    contending = table[table["system"].isin(view.focus_on(spec).contenders(set(table["system"])))]
    tests = segments.challengers(view.evaluation, spec, contending, grouping, leader, view.test_config)
    reading = f"{spec.label} in each group of n users, with its {view.test_config.level} interval."
    if (table["users"] < segments.FEWEST_USERS).any() and (table["users"] >= segments.FEWEST_USERS).any():
        reading += f" The heading passes over groups of fewer than {segments.FEWEST_USERS} users."
    if tests and spec.sign:
        reading += f" In each, the best other system is set against {leader}. {method(list(tests.values()))}"
    reading += " Taste is the share of a user's history that is head items." if grouping == facts.TASTE else ""
    statement = group_leader(table, grouping, leader, tests)
    winners = statement.winners if isinstance(statement, GroupWinners) else ()
    chart = bars.grouped_points(table, palette_of(view, *winners), grouping, axis_of(spec))

    def picks(selection: Selection) -> list[str]:
        clicked = [names[round(point["x"])] for point in selection["points"]]
        return group_conditions(view.evaluation, grouping, clicked[0]) if clicked else []

    return Card(statement, reading, chart, picks=picks, gesture="Click a group to pick its users.")


@card("Gaps between groups", plot=None, prepare=by_user, grouping=GROUPING)
def group_gaps(view: View, grouping: str) -> Card:
    """Which systems serve one group of users clearly worse than the rest, and by how much."""
    worst, config = rest.group_gaps(view, grouping), view.test_config
    names = [group for group, _ in worst.values()]
    sheet = gaps_sheet({system: gap for system, (_, gap) in worst.items()}, config.level, names)
    reading = (
        f"{view.metric.label} in each group of {segments.FEWEST_USERS} users or more against the rest, "
        "by Welch's t-test with Holm's correction over all groups and systems."
    )
    return Card(GroupGaps(grouping, worst, config.alpha), reading, sheet)
