"""Cards on the liked items that the systems missed, with their charts and their table."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from dashboard import escape
from dashboard.cards.card import Card, axis_of, card
from dashboard.cards.options import RUN, Chosen, Picker, having
from dashboard.charts.data import with_data
from dashboard.charts.style import Axis, Palette, figure, palette_of, rows_axis, rows_height
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis import misses as data
from metrics.analysis.misses import CAUSE_NAMES, CAUSE_WORDS, CAUSES, count, headroom, main_cause, most_missed_group
from metrics.analysis.view import View
from metrics.analysis.wording import formatter, opening, percent

# grouping -> what a heading calls a group, and how to read the chart
GROUPS = {
    "age": ("item age", "An item's age is the time from its first row in the history to the history's end."),
    "tier": ("popularity tier", "Head items are the most popular in the history, and tail items the least."),
    "category": ("category", "The categories with most misses. An item counts in each of its categories."),
}
# Each part's colour, and that of the text on it. They are not the systems' colours.
PARTS = {
    "no-list": ("#4A5160", "#FFFFFF"),
    "below-cutoff": ("#3B4FA8", "#FFFFFF"),
    "new-item": ("#E8B04A", "#14192B"),
    "never-listed": ("#B8503C", "#FFFFFF"),
    "other": ("#A9B4E4", "#14192B"),
    "found": ("#C9CDD4", "#14192B"),
}
NAMES = {**CAUSE_NAMES, "found": "Found"}
LABELLED = 0.07  # the share of the longest bar from which a part has room for its label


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
    chart = _stacked_causes(counts[list(CAUSES)], palette_of(view), Axis("Misses"))
    return Card(main_cause(system, counts.loc[system]), reading, chart, causes_sheet(counts))


def _groupings(view: View, chosen: Chosen) -> dict[str, str]:
    """The keys of `GROUPS` and the items' columns, by their names on the page. Those in reach come first."""
    usable = data.groupings(view.evaluation, chosen["system"], depth(view))
    return {opening(GROUPS[one][0]) if one in GROUPS else one: one for one in (*usable, *GROUPS)}


@card(
    "Misses by kind of item",
    plot="misses_by",
    system=RUN,
    grouping=Picker("Group by", "missed-by", offer=_groupings, look="menu"),
)
def by_group(view: View, grouping: str, system: str) -> Card:
    """One system's liked items, found and missed, by "age", "tier", "category" or any column of the items table."""
    counts = data.by_group(view.evaluation, system, depth(view), grouping)
    kind, reading = GROUPS.get(grouping, (grouping, f"The values of {grouping} with most misses."))
    chart = _stacked_causes(counts[data.COLUMNS], Palette([]), Axis("Liked items"), grouping)
    return Card(most_missed_group(system, kind, counts), reading, chart)


@card("A perfect re-ranking", system=RUN)
def perfect_order(view: View, system: str) -> Card:
    """Each system's nDCG, and the most that a re-ranking of its own lists could reach."""
    table, spec = data.ceilings(view.evaluation, having(view, "run"), depth(view)), view.spec("ndcg").at(depth(view))
    system = system if system in table.index else view.focus.leader(table.index)
    reading = "The pale bar is a ceiling: it takes knowing the truth. Longer lists have a higher one."
    return Card(headroom(system, spec.label, table), reading, _ceilings(table, palette_of(view), axis_of(spec)))


def causes_sheet(counts: pd.DataFrame) -> Sheet:
    """Tabulate each system's misses by cause, from `misses.by_system`."""
    heads = [Head("System", False, "system"), Head("Found", key="found")]
    heads += [Head(CAUSE_NAMES[cause], key=cause, hint=CAUSE_WORDS[cause]) for cause in CAUSES]
    rows = [
        [Cell(str(system), system=True), *(Cell(count(n), int(n) if n % 1 == 0 else n) for n in row)]
        for system, *row in counts[["found", *CAUSES]].itertuples()
    ]
    return Sheet(heads, rows, [" ".join(f"{CAUSE_NAMES[cause]}: {CAUSE_WORDS[cause]}." for cause in CAUSES)])


def _stacked_causes(counts: pd.DataFrame, palette: Palette, axis: Axis, each: str = "system") -> go.Figure:
    """A bar for each row, split among the columns, which are keys of `PARTS`. A label is a part's share of its bar."""
    totals, traces = counts.sum(axis=1), []
    for part in [part for part in PARTS if part in counts and counts[part].any()] or ["other"]:
        shares, (colour, ink) = (counts[part] / totals).fillna(0), PARTS[part]
        rows = list(zip(counts.index, counts[part], shares, strict=True))
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": NAMES[part],
                "x": counts[part].tolist(),
                "y": list(range(len(counts))),
                "width": 0.7,
                "marker": {"color": colour},
                "text": [percent(share) if own > LABELLED * totals.max() else "" for _, own, share in rows],
                "textposition": "inside",
                "textangle": 0,
                "insidetextanchor": "middle",
                "insidetextfont": {"color": ink},
                "hovertext": [
                    escape.chart(f"{row}, {NAMES[part].lower()}: {count(own)} ({percent(share)})", 120)
                    for row, own, share in rows
                ],
                "hoverinfo": "text",
            }
        )
    names = rows_axis([*map(palette.label, counts.index)])
    chart = figure(traces, axis.layout(), names, barmode="stack", height=rows_height(len(counts)) + 50)
    return with_data(chart, counts.reset_index(names=each))


def _ceilings(table: pd.DataFrame, palette: Palette, axis: Axis) -> go.Figure:
    """For each system, a solid bar up to `now` and a pale one up to `best`."""
    write, places = formatter(table.to_numpy().ravel().tolist()), list(range(len(table)))
    colours = [palette.colour(system) for system in table.index]
    bar = {"type": "bar", "orientation": "h", "y": places, "width": 0.62, "showlegend": False}
    best = {
        "name": "Perfectly re-ranked",
        "x": table["best"].tolist(),
        "marker": {"color": colours, "opacity": 0.35},
        "text": [f"{write(now)} → {write(best)}" for now, best in table.itertuples(index=False)],
        "textposition": "outside",
        "cliponaxis": False,
    }
    now = {"name": "Now", "x": table["now"].tolist(), "marker": {"color": colours}}
    hover = {"hovertemplate": f"%{{x{axis.hover}}}"}
    chart = figure(
        [bar | best | hover, bar | now | hover],
        axis.layout() | {"range": [0, 1.4 * table["best"].max() or 1]},
        rows_axis([*map(palette.label, table.index)]),
        barmode="overlay",
        height=rows_height(len(table)),
    )
    return with_data(chart, table.reset_index(names="system"))
