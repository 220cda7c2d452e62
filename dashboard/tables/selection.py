"""The chosen settings as a sheet."""

from __future__ import annotations

from dataclasses import replace

from dashboard.tables.scores import column_title, score_cells, standing_notes
from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.experiments.selection import Selection
from metrics.analysis.experiments.sweeps import by_model
from metrics.analysis.statements.differences import method
from metrics.analysis.wording import MISSING
from metrics.run_key import RunKey


def _parameters(system: str) -> str:
    return ", ".join(map("=".join, RunKey(system).parameters.items())) or MISSING


def selection_sheet(selection: Selection, digits: int = 3, names: bool = True) -> Sheet:
    """A row for each model that has an eligible setting, the winner's first. Without `names`, it gives parameters."""
    systems, column = list(selection.chosen.values()), selection.column
    tried, eligible = by_model(column.scores), by_model(selection.eligible)
    heads = [Head("Model", False, "model"), Head("Chosen", False, "system"), Head("Eligible", key="eligible")]
    shown = {Head(column_title(column.spec), key="score"): column}
    if confirmation := selection.confirmation:
        shown[Head(f"On {confirmation.study}", key="confirmed")] = confirmation.column
    shown |= {Head(column_title(own.spec), key=wanted.metric): own for wanted, own in selection.conditions}
    # The order of the rows says who won, so no cell is bold.
    grid = [[replace(cell, best=False) for cell in score_cells(own, systems, digits)] for own in shown.values()]
    rows = [
        [
            Cell(model),
            Cell(system if names else _parameters(system)),
            Cell(f"{len(eligible[model]):,} of {len(tried[model]):,}", len(eligible[model])),
            *(cells[at] for cells in grid),
        ]
        for at, (model, system) in enumerate(selection.chosen.items())
    ]
    notes = standing_notes(list(shown.values()), systems) if selection.among else []
    return Sheet([*heads, *shown], rows, [*notes, str(method(selection.against))] if selection.against else notes)
