"""Cards that show what a score owes to conventions."""

from __future__ import annotations

from itertools import pairwise

from dashboard.cards.card import Card, card
from dashboard.cards.options import RUN, Picker
from dashboard.tables.scores import column_title
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.conventions import METRICS, rule_by_rule, tie_bounds, under_each_tool
from metrics.analysis.defaults import headline
from metrics.analysis.statements.conventions import largest_rule, order_by_tool, score_range
from metrics.analysis.view import View
from metrics.analysis.wording import formatter
from metrics.errors import Unavailable
from metrics.measures.registry import REGISTRY
from metrics.study.presets import PRESETS

METRIC = Picker("Metric", "tool-metric", offer={REGISTRY[name].title: name for name in METRICS})


@card("The same lists under each tool", plot=None, metric=METRIC)
def each_tool(view: View, metric: str) -> Card:
    """One metric under each other tool's conventions."""
    tools = under_each_tool(view.evaluation, metric, view.systems)
    systems, label = list(tools[0].column.values), tools[0].column.spec.label
    write = formatter([value for tool in tools for value in tool.column.values.values()], 4)
    best = [view.judge(tool.column).best_at(write) for tool in tools]
    rows = [
        [
            Cell(name, system=True),
            *(Cell(write(v := t.column.values.get(name)), v, name in own) for t, own in zip(tools, best, strict=True)),
        ]
        for name in systems
    ]
    first = view.focus.leader(systems)
    scores = [tool.column.values[first] for tool in tools if first in tool.column.values]
    reading = (
        "Each column follows one tool's rules, with your k and threshold. The best in each is bold. "
        "trec_eval is as run with -c, which scores a user with no list as 0."
    )
    heads = [Head("System", False), *(Head(tool.title) for tool in tools)]
    notes = [str(order_by_tool(tools, write))] if len(systems) > 1 else []
    statement = score_range(first, label, f"which of {len(scores)} tools is used", scores, write)
    return Card(statement, reading, Sheet(heads, rows, notes))


@card(
    "The rule behind each gap",
    plot=None,
    metric=METRIC,
    preset=Picker(
        "Tool", "tool", offer={preset.title: name for name, preset in PRESETS.items()}, look="menu", default="rectools"
    ),
    system=RUN,
)
def rules(view: View, metric: str, system: str, preset: str) -> Card:
    """One system's score as a tool's rules are added one at a time."""
    steps, title = rule_by_rule(view.evaluation, metric, system, preset), PRESETS[preset].title
    write = formatter([value for _, value in steps], 4)
    changes = {text: after - before for (_, before), (text, after) in pairwise(steps)}
    signed = formatter([value for _, value in steps], 4, signed=True)
    rows = [
        [
            Cell(text),
            Cell("" if text not in changes else signed(changes[text]) if changes[text] else "none"),
            Cell(write(value)),
        ]
        for text, value in steps
    ]
    reading = f"The rules of {title} are added one at a time; the last row is its score for {system}."
    return Card(
        largest_rule(title, system, steps, write),
        reading,
        Sheet([Head("Rule", False), Head("Change"), Head("Score")], rows),
    )


@card("Ties", plot=None, system=RUN)
def ties(view: View, system: str) -> Card:
    """One system's scores with its ties in the worst and the best order."""
    specs = [view.spec(text) for text in headline(view.evaluation)]
    rows, ranges = [], {}
    for columns in tie_bounds(view.evaluation, [spec for spec in specs if "run" in spec.needs], system):
        if len(values := [column.values[system] for column in columns if system in column.values]) == len(columns):
            ranges[columns[0].spec] = values
            rows.append([Cell(column_title(columns[0].spec)), *(Cell(formatter(values, 4)(value)) for value in values)])
    if not rows:
        raise Unavailable("cannot be scored for these users")
    spec = view.metric if view.metric in ranges else next(iter(ranges))
    statement = score_range(system, spec.label, "the order of ties", ranges[spec], formatter(ranges[spec], 4))
    sheet = Sheet([Head("Metric", False), Head("Worst case"), Head("As ordered"), Head("Best case")], rows)
    reading = "The scores with relevant items last, and first, among equal scores."
    return Card(statement, reading, sheet)
