"""The screens of the story, each with the chart that is made for its sentence. Present and the report show them."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import plotly.graph_objects as go

from dashboard import escape
from dashboard.cards import one_user, scores, what_if
from dashboard.charts.bars import forest, ranked_bars
from dashboard.charts.pictograms import per_square, squares
from dashboard.charts.style import Axis, Palette, palette_of
from dashboard.tables.scores import recipe_notes
from dashboard.tables.tiles import Row
from metrics.analysis import story as told
from metrics.analysis.one_user import user_record
from metrics.analysis.statements.base import Statement
from metrics.analysis.statements.verdict import Accepted, Certainty, Costs, Headline, RestsOn
from metrics.analysis.statements.what_if import Helps
from metrics.analysis.verdict import Ruling, whole_verdict
from metrics.analysis.view import View
from metrics.analysis.wording import counted, inline, opening
from metrics.derived.remedies import accuracy_metric
from metrics.errors import Unavailable

MOST_TILES = 10


@dataclass(frozen=True)
class Screen:
    """One statement for a room. The analyst's sentences behind it are its `method`."""

    statement: Statement
    body: go.Figure | list[Row] | None
    method: Sequence[str]
    note: str = ""  # a line under the figure
    question: str = ""
    heading: str = ""  # the statement, in the view's wording
    figure: tuple[str, str] | None = None


def room_palette(view: View) -> Palette:
    """The view's palette, with the systems under their display names."""
    return replace(palette_of(view), public=True)


def _bare(chart: go.Figure) -> go.Figure:
    """The chart without the scale of a unit that a room would not know."""
    return chart.update_layout(hovermode=False).update_xaxes(showticklabels=False, showgrid=False)


def _require_accuracy(view: View) -> None:
    if accuracy_metric(view.evaluation, view.metric) != view.metric:
        raise Unavailable("hits say nothing of a contest on this metric")


def _better(view: View, found: Ruling, palette: Palette) -> Screen:
    method = [f"{found.headline}.", f"{view.metric.label}: {scores.meaning(view.metric)}"]
    method += [str(one) for one in found.points.values() if not isinstance(one, Costs | RestsOn)]
    method += recipe_notes(view.evaluation.metadata.recipes, view.order[:1])
    note = f"{found.point(Accepted) or ''} What decides: {inline(view.metric.metric.summary)}"
    if not isinstance(headline := found.headline, Headline):
        return Screen(headline, ranked_bars(view.standing().values, palette, Axis()), method, note)
    first = told.comes_first(view, headline.standing, headline.fragile)
    if first.reached:
        return Screen(first, squares(first.reached, palette), method, note)
    return Screen(first, _bare(ranked_bars(first.values, palette, Axis(), write=first.write)), method, note)


def _how_sure(view: View, found: Ruling, palette: Palette) -> Screen:
    certainty, others = found.point(Certainty), found.point(RestsOn)
    if not certainty or (certainty.standing.obstacle or certainty.standing.against[0]).status == "untested":
        raise Unavailable("no test was run")
    sure = told.HowSure(certainty.standing, others)
    axis = Axis(f"How far {palette.label(sure.standing.leader)} is ahead of its closest rival")
    rows = {opening(choice): one.reversed() if one.spec.sign < 0 else one for choice, one in sure.gaps.items()}
    note = "Each bar spans where the true gap may lie. A filled dot is a clear lead."
    chart, colour = forest(rows, palette, axis), palette.colour(sure.standing.leader)
    for trace, one in zip(chart.data, sure.gaps.values(), strict=True):
        dot = {"symbol": "circle" if one.status == "better" else "circle-open", "size": 22, "line": {"width": 3}}
        trace.update(marker=dot | {"color": colour}, error_x={"color": colour, "thickness": 4, "width": 0})
    chart.layout.annotations = [
        {"text": "No gap", "x": 0, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    ]
    labels = ["<br>".join(map(escape.chart, textwrap.wrap(label, 26))) + " " for label in rows]
    chart.update_layout(margin={"r": 8, "t": 32}, yaxis={"ticktext": labels})
    return Screen(sure, _bare(chart), [str(one) for one in (certainty, others) if one], note)


def _for_whom(view: View, found: Ruling, palette: Palette) -> Screen:
    try:
        left = told.left_out(view, view.lead())
    except Unavailable:
        return _weak_spot(view, palette)
    note = f"A square is {per_square(left.hits):,} of them, coloured if they find something that they like."
    method = [f"Without them: {Headline(left.rest)}."] if left.rest else []
    return Screen(
        left, squares(left.hits, palette), ["These users are in the truth, but not in the run.", *method], note
    )


def _weak_spot(view: View, palette: Palette) -> Screen:
    worst = told.served_worst(view, view.standing().leader)
    found, sides = worst.found, Palette(told.SIDES, [palette.colour(worst.found.system)] * 2)
    method = [f"{found}.", "One half of the users found this group.", found.evidence(view.test_config.level)]
    if worst.reached:
        return Screen(worst, squares(worst.reached, sides), method)
    return Screen(worst, _bare(ranked_bars(dict(zip(told.SIDES, found.scores, strict=True)), sides, Axis())), method)


def _one_user(view: View, found: Ruling, palette: Palette) -> Screen:
    """It does not say who the user is, so that it can be shown in a room or passed on in a report."""
    _require_accuracy(view)
    systems = told.contest(view, view.standing())[:2]
    view = view.of_replicate()
    better = told.served_better(view, systems)
    record = user_record(view.evaluation, better.user, systems)
    lists, (*before, after) = one_user.lists(view, record), one_user.portrait(view, record, MOST_TILES)
    shared = set.intersection(*({tile.title for tile in row.tiles} for row in lists)) if len(lists) > 1 else set()
    lists = [
        replace(row, tiles=[replace(t, faint=t.title in shared and not t.hit) for t in row.tiles]) for row in lists
    ]
    rows = [*before[-1:], *lists, after]
    method = [
        "Of those users, this is the middle one by the size of the gain, and then by the length of their history."
    ]
    return Screen(better, rows, method, "Faded items are in both lists." * bool(shared))


def _cost(view: View, found: Ruling, palette: Palette) -> Screen:
    costs = found.point(Costs)
    cost = told.gives_up(view, view.standing().leader, costs)
    method = [str(costs or f"Coverage is the share of the catalogue that is in some user's top {view.k}.")]
    if not cost.counts:
        return Screen(cost, _bare(ranked_bars(cost.values, palette, Axis(cost.cost), write=lambda _: "")), method)
    unit = counted(per_square(cost.counts), "item" if cost.cost == "Coverage" else "user")
    return Screen(cost, squares(cost.counts, palette), method, f"A square is {unit}.")


def _what_next(view: View, found: Ruling, palette: Palette) -> Screen:
    _require_accuracy(view)
    if not isinstance(helps := (remedies := what_if.search(view)).statement, Helps):
        raise Unavailable("nothing is shown to help")
    gap, today = helps.comparison.difference, palette.label(helps.system)
    values = {"With the change": gap.base + gap.estimate, f"Today: {today}": gap.base}
    chart = ranked_bars(values, palette, Axis(), write=lambda _: "")
    chart.update_traces(marker_color=["#009E73", palette.colour(helps.system)], selector={"type": "bar"})
    return Screen(told.WorthTrying(helps), _bare(chart), [f"{helps}.", what_if.how_chosen(remedies)])


SCREENS: dict[str, Callable[[View, Ruling, Palette], Screen]] = {
    "Which is better?": _better,
    "How sure are we?": _how_sure,
    "For whom?": _for_whom,
    "What does a user see?": _one_user,
    "What does it cost?": _cost,
    "What next?": _what_next,
}


def story(view: View) -> Iterator[Screen]:
    """Make the screens that have something to say. Where no winner may be named, that is all that there is to say.

    Raises Unavailable if no system has a value of the main metric.
    """
    found = whole_verdict(view)
    for question, make in list(SCREENS.items())[: None if found.leader else 1]:
        with suppress(Unavailable):
            made = make(view, found, room_palette(view))
            figure = made.statement.figure if isinstance(made.statement, told.Scene) else None
            yield replace(
                made,
                question=question,
                heading=told.worded(view, str(made.statement)),
                figure=figure and (figure[0], told.worded(view, figure[1])),
                note=told.worded(view, made.note),
                method=[*map(view.worded, made.method)],
            )
