"""A small table of text and numbers, and its CSV, Markdown, LaTeX and plain-text forms."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dashboard import escape


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # in full, for CSV
    best: bool = False
    mark: str = ""  # ▲ or ▼: significantly better or worse than the baseline
    note: str = ""  # shown small beneath, on pages
    hint: str = ""  # a tooltip
    alarm: bool = False  # it should be 0, and is not
    system: bool = False  # the text is a system's name, and gets its colour
    sd: float | None = None  # over the seeds and folds, in full, for CSV
    spread: str = ""  # the same as it follows the text, such as " ± 0.003"


@dataclass(frozen=True)
class Head:
    text: str
    numeric: bool = True
    key: str | None = None  # its name in CSV
    hint: str = ""


@dataclass(frozen=True)
class Sheet:
    heads: Sequence[Head]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    display_names: Mapping[str, str] = field(default_factory=dict)  # of its systems, in LaTeX


def _with_sd_columns(sheet: Sheet) -> Sheet:
    """The sheet with a column of its own after each column that has any sd."""
    columns: list[tuple[Head, list[Cell]]] = []
    for at, head in enumerate(sheet.heads):
        columns.append((head, cells := [row[at] for row in sheet.rows]))
        if any(cell.sd is not None for cell in cells):
            columns.append((Head(f"{head.key or head.text} sd"), [Cell("", cell.sd) for cell in cells]))
    return Sheet([head for head, _ in columns], list(zip(*(cells for _, cells in columns), strict=True)))


def to_csv(sheet: Sheet) -> str:
    def written(head: Head, cell: Cell) -> object:
        if not head.numeric:
            return escape.spreadsheet(cell.text)
        return "" if cell.value is None or not math.isfinite(cell.value) else cell.value

    sheet, text = _with_sd_columns(sheet), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(escape.spreadsheet(head.key or head.text) for head in sheet.heads)
    writer.writerows(map(written, sheet.heads, row) for row in sheet.rows)
    return text.getvalue()


def _grid(sheet: Sheet, clean: Callable[[str], str], bold: str) -> list[list[str]]:
    """The head and the rows as text, padded so that the source is aligned too."""
    from rich.cells import cell_len

    rows = [[clean(head.text) for head in sheet.heads]]
    for row in sheet.rows:
        rows.append([(bold if cell.best else "%s") % clean(cell.text) + clean(cell.spread + cell.mark) for cell in row])
    for at, head in enumerate(sheet.heads):
        width = max(3, *(cell_len(row[at]) for row in rows))
        for texts in rows:
            gap = " " * (width - cell_len(texts[at]))
            texts[at] = gap + texts[at] if head.numeric else texts[at] + gap
    return rows


def to_text(sheet: Sheet) -> str:
    """Never wrapped or cut, so that it can be piped and searched."""
    head, *rows = _grid(sheet, escape.line, "*%s")
    rule = ["─" * len(text) for text in head]
    starred = any(cell.best for row in sheet.rows for cell in row)
    notes = [*(["* best"] if starred else []), *map(escape.line, sheet.notes)]
    return "\n".join([*("  ".join(row).rstrip() for row in (head, rule, *rows)), *([""] if notes else []), *notes, ""])


def to_markdown(sheet: Sheet) -> str:
    head, *rows = _grid(sheet, escape.markdown, "**%s**")
    rule = ["-" * (len(text) - 1) + (":" if h.numeric else "-") for text, h in zip(head, sheet.heads, strict=True)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))
    return "\n\n".join([table, *map(escape.markdown, sheet.notes)]) + "\n"


def to_latex(sheet: Sheet) -> str:
    def shown(cell: Cell) -> Cell:
        return replace(cell, text=sheet.display_names.get(cell.text, cell.text)) if cell.system else cell

    sheet = replace(sheet, rows=[[*map(shown, row)] for row in sheet.rows])
    head, *rows = (" & ".join(row) + r" \\" for row in _grid(sheet, escape.latex, r"\textbf{%s}"))
    lines = [
        r"% Needs \usepackage{booktabs}",
        *(f"% {escape.latex(note)}" for note in sheet.notes),
        rf"\begin{{tabular}}{{{''.join('r' if h.numeric else 'l' for h in sheet.heads)}}}",
        *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""),
    ]
    return "\n".join(lines)


WRITERS = {"table": to_text, "csv": to_csv, "markdown": to_markdown, "latex": to_latex}
