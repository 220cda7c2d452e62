"""Cards on the liked items that the systems missed."""

from __future__ import annotations

from collections.abc import Sequence

from dashboard.cards.card import Card, axis_of, card
from dashboard.cards.options import (
    RUN,
    Choice,
    Chosen,
    having,
)
from dashboard.charts import misses as charts
from dashboard.charts.style import Axis, Palette, palette_of
from dashboard.tables.misses import causes_sheet
from metrics.analysis import misses as data
from metrics.analysis.statements.misses import headroom, main_cause, most_missed_group
from metrics.analysis.view import View
from metrics.analysis.wording import opening

# grouping -> what a heading calls a group, and how to read the chart
GROUPS = {
    "age": ("item age", "An item's age is the time from its first row in the history to the history's end."),
    "tier": ("popularity tier", "Head items are the most popular in the history, and tail items the least."),
    "category": ("category", "The categories with most misses. An item counts in each of its categories."),
}


def depth(view: View) -> int:
    """The cut-off that decides what is a miss: the main metric's, or else k."""
    return view.metric.k or view.k


def replicated(view: View, systems: Sequence[str]) -> bool:
    """Whether one of the systems has lists from several seeds or folds."""
    has = view.evaluation.metadata.runs
    return any(sum("run" in has[run] for run in view.evaluation.runs_of(name)) > 1 for name in systems)


@card("Causes", plot="misses", system=RUN)
def causes(view: View, system: str) -> Card:
    """Each system's missed items by cause. The heading gives the main cause for `system`, by default the leader."""
    counts = data.by_system(view.evaluation, having(view, "run"), depth(view))
    system = system if system in counts.index else view.focus.leader(counts.index)
    reading = f"A miss is a liked item that is not in its user's top {depth(view)}. Each miss has one cause."
    reading += " Counts are means over the seeds and folds." * replicated(view, list(counts.index))
    chart = charts.stacked_causes(counts[list(data.CAUSES)], palette_of(view), Axis("Misses"))
    return Card(main_cause(system, counts.loc[system]), reading, chart, causes_sheet(counts))


def _groupings(view: View, chosen: Chosen) -> dict[str, str]:
    """The keys of `GROUPS` by their names on the page, with those that the inputs allow first."""
    usable = data.groupings(view.evaluation, chosen["system"], depth(view))
    return {opening(GROUPS[grouping][0]): grouping for grouping in (*usable, *GROUPS)}


@card(
    "Misses by kind of item", plot="misses_by", system=RUN, grouping=Choice("Group by", "missed-by", offer=_groupings)
)
def by_group(view: View, grouping: str, system: str) -> Card:
    """One system's liked items, found and missed, by their "age", "tier" or "category"."""
    counts, (kind, reading) = data.by_group(view.evaluation, system, depth(view), grouping), GROUPS[grouping]
    chart = charts.stacked_causes(counts[data.COLUMNS], Palette([]), Axis("Liked items"), grouping)
    return Card(most_missed_group(system, kind, counts), reading, chart)


@card("A perfect re-ranking", system=RUN)
def perfect_order(view: View, system: str) -> Card:
    """Each system's nDCG, and the most that a re-ranking of its own lists could reach."""
    table, spec = (
        data.perfect_order(view.evaluation, having(view, "run"), depth(view)),
        view.spec("ndcg").at(depth(view)),
    )
    system = system if system in table.index else view.focus.leader(table.index)
    reading = "The pale bar is a ceiling: it takes knowing the truth. Longer lists have a higher one."
    return Card(headroom(system, spec.label, table), reading, charts.ceilings(table, palette_of(view), axis_of(spec)))
