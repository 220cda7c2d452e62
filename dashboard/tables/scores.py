"""The leaderboard and the comparison as sheets."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.comparing import Comparison
from metrics.analysis.glossary import DIRECTIONS
from metrics.analysis.leaderboard import MetricColumn
from metrics.analysis.statements.differences import method
from metrics.analysis.statements.off_policy import doubt_clauses
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.wording import MISSING, formatter, inline, listed, p_value, percent, replication
from metrics.lacks import Lack
from metrics.measures.spec import Spec
from metrics.messages import as_flag
from metrics.stats.significance import TestConfig

T = TypeVar("T")
ARROWS = {"higher": " ↑", "lower": " ↓", "neither": ""}
WIDEST = 8  # columns of numbers; past this a table is better turned on its side
MARKS = {"better": "▲", "worse": "▼"}


def in_blocks(columns: Sequence[T]) -> list[Sequence[T]]:
    """Split the metrics into even blocks, for a table that would be too wide with either metrics or systems across."""
    size = math.ceil(len(columns) / math.ceil(len(columns) / WIDEST))
    return [columns[first : first + size] for first in range(0, len(columns), size)]


def column_title(spec: Spec) -> str:
    return spec.label + ARROWS[spec.metric.direction]


def explain(spec: Spec) -> str:
    """The tooltip of a metric, wherever it appears."""
    metric = spec.metric
    return " ".join(filter(None, [metric.summary, f"{DIRECTIONS[metric.direction]}.", metric.use, metric.caveat]))


def _cells(column: MetricColumn, systems: Sequence[str], digits: int, replicated: bool) -> list[Cell]:
    """In a `replicated` table ± is kept for the sd, so an interval is given by its ends."""
    write = formatter(column.values.values(), digits)
    best, cells = column.best_at(write), []
    for system in systems:
        score, bounds, against = column.scores[system], column.intervals.get(system), column.comparisons.get(system)
        mark = MARKS.get(against.standing, "") if against else ""
        note = f"± {write(bounds[1] - (score.value or 0))}" if bounds else ""
        note = " to ".join(map(write, bounds)) if bounds and replicated else note
        hint = score.reason or f"From {score.count:,} users, rows or events"
        hint += "" if score.sd is None else f", and {replication(score.replicates)}"
        alarm = "blocked" in column.spec.needs and bool(score.value)
        cell = Cell(write(score.value), score.value, system in best and not alarm, mark, note, hint, alarm)
        cells.append(cell if score.sd is None else replace(cell, sd=score.sd, spread=f" ± {write(score.sd)}"))
    return cells


def spread_note(columns: Sequence[MetricColumn]) -> str:
    """What ± stands for; empty if no system has several runs."""
    runs = {name: replication(s.replicates) for c in columns for name, s in c.scores.items() if s.sd is not None}
    kinds = {words: [name for name in runs if runs[name] == words] for words in runs.values()}
    over = list(kinds) if len(kinds) == 1 else [f"{words} ({listed(names)})" for words, names in kinds.items()]
    return f"Mean ± standard deviation over {'; '.join(over)}." if runs else ""


def leaderboard_sheet(
    columns: Sequence[MetricColumn],
    systems: Sequence[str],
    *,
    keys: Sequence[str] | None = None,
    digits: int = 3,
    by_metric: bool = False,
) -> Sheet:
    """A row per system, or with `by_metric` a row per metric. `keys` name the metrics in CSV."""
    keys = keys or [str(column.spec) for column in columns]
    notes = list(filter(None, [spread_note(columns)]))
    grid = [_cells(column, systems, digits, replicated=bool(notes)) for column in columns]
    doubts = {system: doubt for column in columns for system, doubt in column.doubts.items()}
    notes += [f"Off-policy estimates: {'; '.join(doubt_clauses(doubts))}."] if doubts else []
    if any(cell.mark for cells in grid for cell in cells):
        compared = [one for column in columns for one in column.comparisons.values()]
        measured = [one for one in compared if not math.isnan(one.difference.estimate)]
        notes.append(f"▲ better and ▼ worse than {compared[0].baseline}. {method(measured)}")
    if by_metric:
        names = [Cell(column_title(column.spec), hint=explain(column.spec)) for column in columns]
        rows = [[name, *cells] for name, cells in zip(names, grid, strict=True)]
        return Sheet([Head("Metric", False, "metric"), *(Head(name, hint=name) for name in systems)], rows, notes)
    heads = [Head(column_title(c.spec), key=key, hint=explain(c.spec)) for c, key in zip(columns, keys, strict=True)]
    rows = [[Cell(system, system=True), *(cells[at] for cells in grid)] for at, system in enumerate(systems)]
    return Sheet([Head("System", False, "system"), *heads], rows, notes)


def missing_notes(columns: Sequence[MetricColumn], labels: bool = False, flags: bool = False) -> list[str]:
    """A line per lack, with the metrics that it holds back: as typed, or by their labels. `flags` adds the cure."""
    held: dict[tuple[str, Lack], list[str]] = {}
    for column in columns:
        for lack in dict.fromkeys(score.lack for score in column.scores.values() if score.lack):
            who = [system for system, score in column.scores.items() if score.lack == lack]
            whom = "" if len(who) == len(column.scores) else f" for {listed(who)}"
            held.setdefault((whom, lack), []).append(column.spec.label if labels else str(column.spec))
    notes = []
    for (whom, lack), names in held.items():
        what = "values" if whom and len(names) == len(columns) > 1 else ", ".join(names)
        notes.append(f"No {what}{whom}: {str(lack).rstrip('.')}. {lack.cure(as_flag) if flags else ''}".rstrip())
    return notes


def comparison_sheet(
    compared: Mapping[str, Sequence[Comparison]], test_config: TestConfig, full: bool = False
) -> Sheet:
    """`compared` is keyed by the metric's name in CSV. `full` gives a column to every number, for CSV."""
    if full:
        records = [one.to_dict(text) | {"lift": one.lift} for text, row in compared.items() for one in row]
        keys = max(records, key=len)
        heads = [Head(key, key not in ("metric", "system", "baseline", "test")) for key in keys]
        return Sheet(heads, [[Cell(str(one.get(key) or ""), one.get(key)) for key in keys] for one in records])
    rows = []
    for comparisons in compared.values():
        measured = [one.difference for one in comparisons]
        write = formatter(
            [value for difference in measured for value in (difference.estimate, difference.low, difference.high)],
            signed=True,
        )
        for one, difference in zip(comparisons, measured, strict=True):
            rows.append(
                [
                    Cell(column_title(one.spec), hint=explain(one.spec)),
                    Cell(one.system, system=True),
                    Cell(write(difference.estimate)),
                    Cell(percent(one.lift, signed=True)),
                    Cell(
                        MISSING
                        if math.isnan(difference.low)
                        else f"{write(difference.low)} to {write(difference.high)}"
                    ),
                    Cell(p_value(one.p_adjusted)),
                    Cell(
                        MISSING
                        if difference.users is None
                        else f"{difference.wins:,} / {difference.ties:,} / {difference.losses:,}"
                    ),
                    Cell(_standing(one)),
                ]
            )
    numbers = ("Difference", "Lift", f"{test_config.level} interval", "Adjusted p", "Wins / ties / losses")
    heads = [Head("Metric", False), Head("System", False), *map(Head, numbers), Head("Verdict", False)]
    everything = [one for comparisons in compared.values() for one in comparisons]
    notes = [f"Against {everything[0].baseline}. {method(everything)}"]
    if luck := training_luck(everything):
        notes.append(f"On {inline(luck.comparison.spec.label)}: {luck}")
        heads.append(Head("Tested over", False))
        for row, one in zip(rows, everything, strict=True):
            row.append(Cell(one.sample if one.difference.test else MISSING))
    return Sheet(heads, rows, notes)


def _standing(one: Comparison) -> str:
    smallest = one.difference.detectable
    if one.standing == "unclear" and smallest > 0:
        return f"unclear; {formatter([smallest], 2)(smallest)} would show"
    if one.standing == "mixed":
        return "no winner: mean and ranks disagree"
    return "no value" if math.isnan(one.difference.estimate) else one.difference.doubt or one.standing


def recipe_notes(recipes: Mapping[str, str], systems: Sequence[str]) -> list[str]:
    """A line that gives the recipe of each derived one among these systems; none if there is none."""
    derived = [f"{name} = {recipes[name]}" for name in systems if name in recipes]
    return [f"Derived: {'; '.join(derived)}."] if derived else []
