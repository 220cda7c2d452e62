"""Cards that show what a score owes to conventions."""

from __future__ import annotations

from itertools import pairwise

from dashboard.cards.card import Card, View
from dashboard.tables.scores import column_title
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.conventions import rule_by_rule, tie_bounds, under_each_tool
from metrics.analysis.defaults import headline
from metrics.analysis.wording import formatter
from metrics.study.presets import PRESETS


def each_tool(view: View, metric: str) -> Card:
    tools = under_each_tool(view.evaluation, metric, view.systems)
    systems, label = list(tools[0].column.values), tools[0].column.spec.label
    write = formatter([value for tool in tools for value in tool.column.values.values()], 4)
    rows = [
        [
            Cell(name, system=True),
            *(Cell(write(v := t.column.values.get(name)), v, name in t.column.best) for t in tools),
        ]
        for name in systems
    ]
    scores = [tool.column.values[systems[0]] for tool in tools if systems[0] in tool.column.values]
    heading = f"The same lists of {systems[0]} score from {write(min(scores))} to {write(max(scores))} on {label}"
    if write(min(scores)) == write(max(scores)):
        heading = f"All tools give {systems[0]} the same {label}"
    reading = "Each column follows one tool's rules, with your k and threshold. The best in each is bold."
    return Card(heading, reading, Sheet([Head("System", False), *(Head(tool.title) for tool in tools)], rows))


def rules(view: View, metric: str, system: str, preset: str) -> Card:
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
    largest = max(changes, key=lambda text: abs(changes[text]), default=None)
    heading = f"{title} gives {system} the same score"
    if largest and changes[largest]:
        heading = f"Most of the gap to {title} comes from one rule: {largest[0].lower()}{largest[1:]}"
    reading = f"The rules of {title} are added one at a time; the last row is its score for {system}."
    return Card(heading, reading, Sheet([Head("Rule", False), Head("Change"), Head("Score")], rows))


def ties(view: View, system: str) -> Card:
    specs = [view.spec(text) for text in headline(view.evaluation)]
    rows = []
    for columns in tie_bounds(view.evaluation, [spec for spec in specs if "run" in spec.needs], system):
        if None not in (values := [column.values.get(system) for column in columns]):
            rows.append([Cell(column_title(columns[0].spec)), *(Cell(formatter(values, 4)(value)) for value in values)])
    sheet = Sheet([Head("Metric", False), Head("Worst case"), Head("As ordered"), Head("Best case")], rows)
    reading = "The scores with relevant items last, and first, among equal scores."
    return Card(f"What ties can do to {system}", reading, sheet)
