"""Cards that say whether a difference is real."""

from __future__ import annotations

import math
from collections.abc import Sequence

from dashboard.cards.card import Card, card
from dashboard.charts.bars import forest
from dashboard.charts.style import Axis, palette_of
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import MARKS
from metrics.analysis.comparing import Comparison
from metrics.analysis.statements.differences import AgainstBaseline, ClearDifferences, detectable, method
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.view import View
from metrics.analysis.wording import formatter, inline, opening
from metrics.errors import Unavailable
from metrics.measures.spec import Spec

SHADES = {"better": 0.8, "higher": 0.8, "worse": -0.8, "lower": -0.8}


def compared(view: View, specs: Sequence[Spec]) -> dict[str, list[Comparison]]:
    """By metric, each system that has it against the baseline, best first. The first metric must be the main one."""
    view.challengers()
    rows = view.compare(specs)
    usable = [[one for one in row if not math.isnan(one.difference.estimate)] for row in rows]
    if not any(usable):
        raise Unavailable("no user has a value under two systems")
    return {
        str(row[0].spec): sorted(row, key=lambda one: -one.difference.estimate * (one.spec.sign or 1))
        for row in usable
        if row
    }


@card("Against the baseline")
def versus_baseline(view: View) -> Card:
    """Each system's difference from the baseline, with its interval."""
    (row,) = compared(view, [view.metric]).values()
    statement = AgainstBaseline(row, view.focus_on(view.metric).aside)
    if all(one.status == "untested" for one in row):
        pooled = row[0].difference.users is None
        why = (
            f"{view.metric.label} is one number for all users together" if pooled else "Too few users have both values"
        )
        why = opening(row[0].difference.doubt) if row[0].difference.doubt else why
        reading = f"{why}, so these differences have no interval."
    else:
        reading = (
            f"Each bar is the {view.test_config.level} interval of the difference from {view.baseline}. "
            f"A filled marker is a clear difference: ▲ better, ▼ worse. {method(row)}"
        )
        if not statement.having("better") and (smallest := detectable(row)):
            reading += f" {smallest}"
        if luck := training_luck(row):
            reading += (
                f" The test of {luck.comparison.system} is over {luck.comparison.sample}." + f" {luck}" * luck.notable
            )
    axis = Axis(f"Difference in {inline(view.metric.label)}")
    return Card(statement, reading, forest({one.system: one for one in row}, palette_of(view), axis))


@card("Each against each")
def each_against_each(view: View) -> Card:
    """The difference between every two systems, and whether it is clear."""
    view.among(view.systems).challengers()
    systems, pairs = view.scored(), view.each_pair()
    write = formatter([one.difference.estimate for one in pairs.values()], 2, signed=True)
    crowded = len(systems) > 12

    def text(one: Comparison | None) -> str:
        if one is None:
            return ""
        mark = MARKS.get(one.status, "*" if one.significant else "")
        return (mark or "·") if crowded and one.status != "untested" else f"{write(one.difference.estimate)} {mark}"

    grid = [[pairs.get((row, column)) for column in systems] for row in systems]
    shades = [[SHADES.get(one.status, 0) if one else 0 for one in row] for row in grid]
    values = [[one.difference.estimate if one else math.nan for one in row] for row in grid]
    matrix = Matrix(systems, systems, [[text(one) for one in row] for row in grid], shades, systems=True, values=values)
    once = [one for (row, column), one in pairs.items() if row < column]
    reading = "Row minus column. ▲ (blue): the row is clearly better; ▼ (orange): clearly worse."
    reading += "".join(f" {caveat}" for caveat in method(once).caveats)
    if len(systems) > 3 and any(one.corrected for one in once):
        reading += (
            " The baseline's and the leader's pairs have the answers given elsewhere; the rest allow for all pairs."
        )
    return Card(ClearDifferences(once), reading, [matrix])
