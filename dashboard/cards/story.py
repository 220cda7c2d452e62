"""The study as a story of a few screens, for people who do not know the metrics. Present and the report tell it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import plotly.graph_objects as go

from dashboard.cards import misses, one_user, people, scores, segments, what_if
from dashboard.charts.bars import forest
from dashboard.charts.style import FEW, Axis, palette_of
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import recipe_notes
from dashboard.tables.sheet import Sheet
from dashboard.tables.tiles import Row
from metrics.analysis.facts import groupings
from metrics.analysis.one_user import user_record
from metrics.analysis.statements.scores import RowsDiffer
from metrics.analysis.statements.verdict import Accepted, Certainty, Costs, Margin
from metrics.analysis.statements.what_if import Helps
from metrics.analysis.user_scores import by_user
from metrics.analysis.verdict import rests_on, verdict
from metrics.analysis.view import View
from metrics.errors import Unavailable
from metrics.lacks import lack_of

LEADERS = 3
ELSEWHERE = (Margin, RowsDiffer, Accepted, Costs)  # the parts of the verdict that are not about how sure it is


@dataclass(frozen=True)
class Screen:
    """Its heading and lines are statements. `reading` says how to read the body."""

    question: str
    heading: str
    lines: Sequence[str] = ()
    reading: str = ""
    body: go.Figure | Sheet | list[Matrix] | None = None
    rows: Sequence[Row] = ()  # in place of a body


def _better(view: View, question: str) -> Screen:
    found = verdict(view)
    lines = [str(said) for said in found.points.values() if isinstance(said, Margin | RowsDiffer | Accepted)]
    lines += recipe_notes(view.evaluation.metadata.recipes, view.order[:1])
    reading = f"{view.metric.label}: {view.worded(scores.meaning(view.metric))}"
    return Screen(question, str(found.headline), lines, reading, scores.bars(view, view.metric).body)


def _how_sure(view: View, question: str) -> Screen:
    found = verdict(view)
    others = rests_on(view)
    lines = [str(said) for said in (*found.points.values(), others) if said and not isinstance(said, ELSEWHERE)]
    if len(view.scored()) == 1:
        return Screen(question, f"Only {view.order[0]} has a score, so nothing is compared", lines)
    if not isinstance(certainty := found.points.get("How sure"), Certainty):
        return Screen(question, str(found.headline), lines)
    gaps = {f"against {palette_of(view).label(one.baseline)}": one for one in certainty.standing.against}
    chart = forest(
        gaps, palette_of(view), Axis(f"{palette_of(view).label(certainty.standing.leader)} minus the other system")
    )
    reading = f"Each bar is the {view.test_config.level} interval of a gap. A filled marker is a clear difference."
    return Screen(question, certainty.in_brief, lines, reading, chart)


def _for_whom(view: View, question: str) -> Screen:
    view = by_user(view)
    ways, which = groupings(view.evaluation.metadata), []
    if len(scored := view.scored()) > FEW:  # a room cannot tell more lines apart
        view = replace(view, systems=list(dict.fromkeys([*scored[:LEADERS], view.baseline])))
        which = [f"Shown and compared here: the {LEADERS} best of {len(scored)} systems, and the baseline."]
    card = segments.by_group(view, ways[0]) if ways else people.distribution(view)
    return Screen(question, card.heading, which, card.reading, card.body)


def _one_user(view: View, question: str) -> Screen:
    """It does not say who the user is, so that it can be shown in a room or passed on in a report."""
    view = view.of_replicate()
    found = one_user.example(view, "typical")
    record = user_record(view.evaluation, found.user, list(filter(None, one_user.rivals(view))))
    if not record.lists:
        raise Unavailable(lack_of("run"))
    return Screen(
        question, view.worded(str(found)), reading=one_user.reading(view, record), rows=one_user.lists(view, record)
    )


def _cost(view: View, question: str) -> Screen:
    found, card = verdict(view), scores.trade(view)
    if costs := next((said for said in found.points.values() if isinstance(said, Costs)), None):
        return Screen(question, costs.in_brief(view.order[0]), [str(costs)], card.reading, card.body)
    return Screen(question, card.heading, (), card.reading, card.body)


def _what_next(view: View, question: str) -> Screen:
    """The leader's main cause of misses, and the best remedy for it where any can be tried."""
    causes = misses.causes(view)
    try:
        found = what_if.search(view)
    except Unavailable:
        return Screen(question, causes.heading, (), causes.reading, causes.body)
    causes = misses.causes(view, found.system)
    if isinstance(helps := found.statement, Helps):
        return Screen(question, helps.in_brief, [helps.gain, f"{causes.heading}."], causes.reading, causes.body)
    return Screen(question, causes.heading, [f"{helps}."], causes.reading, causes.body)


SCREENS: dict[str, Callable[[View, str], Screen]] = {
    "Which is better?": _better,
    "How sure are we?": _how_sure,
    "For whom?": _for_whom,
    "What does a user see?": _one_user,
    "What does it cost?": _cost,
    "What next?": _what_next,
}


def screen(view: View, question: str) -> Screen:
    """Raises Unavailable if the inputs cannot answer the question."""
    return SCREENS[question](view, question)


def whole_story(view: View) -> list[Screen]:
    """The screens that the inputs allow."""
    screens = []
    for question in SCREENS:
        with suppress(Unavailable):
            screens.append(screen(view, question))
    return screens
