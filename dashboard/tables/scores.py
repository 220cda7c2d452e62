"""The leaderboard and the comparison as sheets, with their notes. Every door builds them here."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.comparing import Comparison
from metrics.analysis.eligibility import aside_clauses, skipped_rows
from metrics.analysis.glossary import DIRECTIONS
from metrics.analysis.leaderboard import MetricColumn
from metrics.analysis.standing import Standing
from metrics.analysis.statements.base import Withheld
from metrics.analysis.statements.differences import method
from metrics.analysis.statements.off_policy import doubt_clauses
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.statements.scores import RowsDiffer
from metrics.analysis.view import View
from metrics.analysis.wording import MISSING, formatter, inline, listed, p_value, percent, replication
from metrics.lacks import Lack
from metrics.measures.spec import Spec
from metrics.messages import Spelling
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


def score_cells(standing: Standing, systems: Sequence[str], digits: int = 3, replicated: bool = False) -> list[Cell]:
    """Write one metric's scores. In a `replicated` table ± is kept for the sd, so an interval is given by its ends."""
    write = formatter(standing.values.values(), digits)
    best, cells = standing.best_at(write), []
    for system in systems:
        if (score := standing.scores.get(system)) is None:
            cells.append(Cell(MISSING))
            continue
        bounds, against = standing.intervals.get(system), standing.comparisons.get(system)
        mark = MARKS.get(against.status, "") if against else ""
        note = f"± {write(bounds[1] - (score.value or 0))}" if bounds else ""
        note = " to ".join(map(write, bounds)) if bounds and replicated else note
        hint = score.reason or f"From {score.count:,} users, rows or events"
        hint += "" if score.sd is None else f", and {replication(score.replicates)}"
        alarm = "blocked" in standing.spec.needs and bool(score.value)
        cell = Cell(write(score.value), score.value, system in best and not alarm, mark, note, hint, alarm)
        cells.append(cell if score.sd is None else replace(cell, sd=score.sd, spread=f" ± {write(score.sd)}"))
    return cells


def standing_notes(standings: Sequence[Standing], systems: Sequence[str]) -> list[str]:
    """Say what ± stands for among these systems, and why a score that looks best is not called so."""
    scores = [(name, one.scores[name]) for one in standings for name in systems if name in one.scores]
    runs = {name: replication(score.replicates) for name, score in scores if score.sd is not None}
    kinds = {words: [name for name in runs if runs[name] == words] for words in runs.values()}
    over = list(kinds) if len(kinds) == 1 else [f"{words} ({listed(names)})" for words, names in kinds.items()]
    notes = [f"Mean ± standard deviation over {'; '.join(over)}."] if runs else []
    if doubts := {name: score.doubt for name, score in scores if score.doubt}:
        notes.append(f"Off-policy estimates: {'; '.join(doubt_clauses(doubts))}.")
    passed = {name: why for one in standings if one.spec.sign for name, why in one.passed_over.items()}
    notes += [f"Not called best: {aside_clauses(passed)}."] if passed else []
    withholding = [finding for one in standings for finding in one.withholding]
    return notes + [f"{Withheld(withholding)}."] * bool(withholding)


def scores_sheet(
    standings: Sequence[Standing],
    systems: Sequence[str],
    digits: int = 3,
    by_metric: bool = False,
    keys: Sequence[str] | None = None,
) -> Sheet:
    """Lay scores out with a row per system, or with `by_metric` a row per metric. `keys` name the metrics in CSV."""
    replicated = any(score.sd is not None for one in standings for score in one.scores.values())
    grid, notes = (
        [score_cells(one, systems, digits, replicated) for one in standings],
        standing_notes(standings, systems),
    )
    if any(cell.mark for cells in grid for cell in cells):
        compared = [test for one in standings for test in one.comparisons.values()]
        measured = [test for test in compared if not math.isnan(test.difference.estimate)]
        notes.append(f"▲ better and ▼ worse than {compared[0].baseline}. {method(measured)}")
    if by_metric:
        names = [Cell(column_title(one.spec), hint=explain(one.spec)) for one in standings]
        rows = [[name, *cells] for name, cells in zip(names, grid, strict=True)]
        return Sheet([Head("Metric", False, "metric"), *(Head(name, hint=name) for name in systems)], rows, notes)
    keys = keys or [str(one.spec) for one in standings]
    heads = [Head(column_title(c.spec), key=key, hint=explain(c.spec)) for c, key in zip(standings, keys, strict=True)]
    rows = [[Cell(system, system=True), *(cells[at] for cells in grid)] for at, system in enumerate(systems)]
    return Sheet([Head("System", False, "system"), *heads], rows, notes)


def leaderboard_sheet(
    view: View,
    standings: Sequence[Standing],
    digits: int = 3,
    by_metric: bool | None = None,
    spelling: Spelling | None = None,
) -> Sheet:
    """Build the leaderboard: the systems best first, with a note on all that is missing or set aside.

    With many metrics and few systems the metrics go down the side, unless `by_metric` says. With a `spelling`, the
    notes name the argument that would give a missing value.
    """
    shown = [one for one in standings if one.values] or standings
    order = view.order if view.metric in [one.spec for one in shown] else view.judged_by(shown[0].spec).order
    systems = [name for name in order if any(name in one.values for one in shown)] or order
    by_metric = len(shown) > WIDEST >= len(systems) if by_metric is None else by_metric
    sheet = scores_sheet(shown, systems, digits, by_metric)
    sheet = replace(sheet, heads=[replace(head, hint=view.worded(head.hint)) for head in sheet.heads])
    skipped = skipped_rows(view.evaluation, [one.spec for one in shown], view.systems)
    notes = [f"{RowsDiffer(skipped)}."] if skipped else []
    return replace(sheet, notes=[*sheet.notes, *notes, *missing_notes(standings, spelling)])


def with_provenance(sheet: Sheet, view: View, standings: Sequence[Standing] = ()) -> Sheet:
    """Add what a table needs once it leaves the page: its derived systems, settings, segment and users."""
    recipes = recipe_notes(view.evaluation.metadata.recipes, view.systems)
    notes = [*sheet.notes, *recipes, f"{'; '.join(view.protocol(standings))}."]
    return replace(sheet, notes=notes, display_names=view.display_names)


def missing_notes(columns: Sequence[MetricColumn], spelling: Spelling | None = None) -> list[str]:
    """Write a line per lack, with the metrics that it holds back. With a `spelling`, it has the cure too."""
    held: dict[tuple[str, Lack], list[str]] = {}
    for column in columns:
        for lack in dict.fromkeys(score.lack for score in column.scores.values() if score.lack):
            who = [system for system, score in column.scores.items() if score.lack == lack]
            whom = "" if len(who) == len(column.scores) else f" for {listed(who)}"
            held.setdefault((whom, lack), []).append(str(column.spec) if spelling else column.spec.label)
    notes = []
    for (whom, lack), names in held.items():
        what = "values" if whom and len(names) == len(columns) > 1 else ", ".join(names)
        notes.append(f"No {what}{whom}: {str(lack).rstrip('.')}. {lack.cure(spelling) if spelling else ''}".rstrip())
    return notes


def comparison_sheet(
    compared: Mapping[str, Sequence[Comparison]], test_config: TestConfig, full: bool = False
) -> Sheet:
    """`compared` is keyed by the metric's name in CSV. `full` gives a column to every number, for CSV."""
    if full:
        records = [
            one.to_dict(text) | {"lift": one.lift, **_how_tested(one)} for text, row in compared.items() for one in row
        ]
        keys = max(records, key=len)
        heads = [Head(key, key not in ("metric", "system", "baseline", "test", "correction")) for key in keys]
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
                        if difference.wins is None
                        else f"{difference.wins:,} / {difference.ties:,} / {difference.losses:,}"
                    ),
                    Cell(_outcome(one)),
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


def _how_tested(one: Comparison) -> dict[str, Any]:
    return {"test": one.difference.test, "correction": one.correction, "alpha": one.alpha}


def _outcome(one: Comparison) -> str:
    if one.status == "barred":
        return f"no winner: {one.bar}"
    smallest = one.difference.detectable
    if one.status == "unclear" and smallest > 0:
        return f"unclear; {formatter([smallest], 2)(smallest)} would show"
    if one.status == "mixed":
        return "no winner: mean and ranks disagree"
    return one.difference.doubt or ("no value" if math.isnan(one.difference.estimate) else one.status)


def recipe_notes(recipes: Mapping[str, str], systems: Sequence[str]) -> list[str]:
    """A line that gives the recipe of each derived one among these systems; none if there is none."""
    derived = [f"{name} = {recipes[name]}" for name in systems if name in recipes]
    return [f"Derived: {'; '.join(derived)}."] if derived else []
