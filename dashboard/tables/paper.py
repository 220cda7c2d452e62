"""The table of a paper: data sets across, a block of systems for each metric, and the protocol as its caption."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dashboard import escape
from dashboard.tables.scores import column_title, score_cells, standing_notes
from dashboard.tables.sheet import WRITERS, Cell, Head, Sheet
from metrics.analysis.experiments.datasets import DataSet, all_metrics, all_systems, best_ranked, mean_ranks, ranked_on
from metrics.analysis.statements.differences import method
from metrics.analysis.wording import MISSING, inline, listed

CLEAR_BEST = "†"
_write_rank = "{:.2f}".format


def _scored(datasets: Sequence[DataSet], metric: str) -> list[str]:
    """The systems that have the metric anywhere."""
    scored = {name for one in datasets if metric in one.columns for name in one.columns[metric].values}
    return [name for name in all_systems(datasets) if name in scored]


def _cells(dataset: DataSet, metric: str, digits: int) -> dict[str, Cell]:
    if metric not in dataset.columns:
        return {}
    standing = dataset.columns[metric]
    cells = dict(zip(dataset.systems, score_cells(standing, dataset.systems, digits), strict=True))
    if standing.clear and standing.against[0].significant:
        cells[standing.leader] = replace(cells[standing.leader], mark=CLEAR_BEST)
    return cells


def _title(datasets: Sequence[DataSet], metric: str) -> str:
    """Data sets with their own k may give one metric several titles."""
    specs = [one.columns[metric].spec for one in datasets if metric in one.columns]
    return " / ".join(dict.fromkeys(map(column_title, specs)))


def _block(datasets: Sequence[DataSet], metric: str, digits: int) -> list[list[Cell]]:
    ranks, best = mean_ranks(datasets, metric), best_ranked(datasets, metric)
    grid = [_cells(one, metric, digits) for one in datasets]
    grid.append({name: Cell(_write_rank(r), r, name in best and len(best) < len(ranks)) for name, r in ranks.items()})
    return [
        [Cell(name, system=True), *(cells.get(name, Cell(MISSING)) for cells in grid)]
        for name in _scored(datasets, metric)
    ]


def _marks(datasets: Sequence[DataSet]) -> list[str]:
    """What the marks mean and how they were tested, for each way in which the data sets were."""
    meanings, methods = {}, {}
    for one in datasets:
        tests = [test for text in one.columns for test in one.tests(text) if not math.isnan(test.difference.estimate)]
        methods[one.name] = str(method(tests)) if tests else "Nothing was tested."
        if tests and one.baseline:
            meanings[one.name] = f"▲ is significantly better and ▼ worse than {one.baseline}."
        elif tests:
            meanings[one.name] = f"{CLEAR_BEST} is significantly better than every other system."
    return [*_said_once(meanings), *_said_once(methods)]


def _said_once(sentences: Mapping[str, str]) -> list[str]:
    """Each data set's sentence, if it has one. Unless all have the same, a sentence names its data sets."""
    groups: dict[str, list[str]] = {}
    for name, text in sentences.items():
        groups.setdefault(text, []).append(name)
    return [
        text if len(groups) == 1 else f"On {listed(names, len(names))}: {inline(text)}"
        for text, names in groups.items()
        if text
    ]


def _about_ranks(datasets: Sequence[DataSet]) -> list[str]:
    left_out: dict[tuple[str, ...], list[str]] = {}
    for metric in all_metrics(datasets):
        spec = next(one.columns[metric].spec for one in datasets if metric in one.columns)
        names = tuple(one.name for one in datasets if one.name not in ranked_on(datasets, metric))
        if names and spec.sign and _scored(datasets, metric):
            left_out.setdefault(names, []).append(inline(spec.label))
    notes = ["Mean rank is a system's mean place over the data sets that score every system; 1 is best."]
    for names, labels in left_out.items():
        rest = "no data set does" if len(names) == len(datasets) else f"it leaves out {listed(names, len(names))}"
        notes.append(f"For {listed(labels)} {rest}.")
    return notes


def caption(datasets: Sequence[DataSet]) -> list[str]:
    """The protocol, in sentences."""
    asides = _said_once(
        {one.name: " ".join(standing_notes(list(one.columns.values()), one.systems)) for one in datasets}
    )
    protocols = [f"{one.name}: {'; '.join(one.protocol)}." for one in datasets]
    notes = [*protocols, *asides, *_marks(datasets), *_about_ranks(datasets)]
    absent = [metric for metric in all_metrics(datasets) if not _scored(datasets, metric)]
    return notes + ([f"No data set has a value of {listed(absent)}."] if absent else [])


def _heads(datasets: Sequence[DataSet]) -> list[Head]:
    return [Head("System", False), *(Head(one.name) for one in datasets), Head("Mean rank")]


def paper_sheet(datasets: Sequence[DataSet], digits: int = 4) -> Sheet:
    """A metric is named in the first row of its block."""
    rows = [
        [Cell("" if at else _title(datasets, metric)), *row]
        for metric in all_metrics(datasets)
        for at, row in enumerate(_block(datasets, metric, digits))
    ]
    return Sheet([Head("Metric", False), *_heads(datasets)], rows, caption(datasets))


def tidy_sheet(datasets: Sequence[DataSet]) -> Sheet:
    """A row for each score, with every digit, for a program to read."""
    rows = []
    for metric in all_metrics(datasets):
        ranks = mean_ranks(datasets, metric)
        for one in (one for one in datasets if metric in one.columns):
            tests = {test.system: test for test in one.tests(metric)}
            for name, score in one.columns[metric].scores.items():
                test = tests.get(name)
                texts = one.name, name, metric, test.baseline if test else ""
                numbers = score.value, score.sd, test.p_adjusted if test else None, ranks.get(name)
                rows.append([*map(Cell, texts), *(Cell("", number) for number in numbers)])
    heads = [Head(key, False) for key in ("dataset", "system", "metric", "tested_against")]
    return Sheet([*heads, *map(Head, ("score", "sd", "p_adjusted", "mean_rank"))], rows)


def _latex_cell(cell: Cell, widest: str) -> str:
    """`widest` is the longest ± of its column, for which a cell with none leaves room."""
    text = rf"\textbf{{{escape.latex(cell.text)}}}" if cell.best else escape.latex(cell.text)
    mark = r"$^{\dagger}$" if cell.mark == CLEAR_BEST else escape.latex(cell.mark)
    mark = rf"\rlap{{{mark}}}" if mark else ""  # it takes no width, so that the digits stay in line
    spread = rf"{{\scriptsize{escape.latex(cell.spread or widest)}}}" if widest else ""
    return text + (spread + mark if cell.spread or not widest else rf"{mark}\phantom{spread}")


def _latex_table(datasets: Sequence[DataSet]) -> str:
    heads, body = _heads(datasets), []
    shown = {system: text for one in datasets for system, text in one.display_names.items()}
    datasets = [replace(one, baseline=one.baseline and shown.get(one.baseline, one.baseline)) for one in datasets]
    for metric in all_metrics(datasets):
        if rows := _block(datasets, metric, 4):
            rows = [[replace(first, text=shown.get(first.text, first.text)), *rest] for first, *rest in rows]
            title = rf"\multicolumn{{{len(heads)}}}{{l}}{{\textit{{{escape.latex(_title(datasets, metric))}}}}} \\"
            widest = [max((cell.spread for cell in column), key=len) for column in zip(*rows, strict=True)]
            body += [r"\midrule", title, *(" & ".join(map(_latex_cell, row, widest)) + r" \\" for row in rows)]
    text = escape.latex(" ".join(["The best value is bold.", *caption(datasets)]))
    lines = [
        r"% Needs \usepackage{booktabs}. In a paper of two columns, change table to table*.",
        r"\begin{table}",
        r"\centering",
        # The short caption keeps users' text out of the list of tables, where some commands would break.
        rf"\caption[Results]{{{text}}}",
        r"\label{tab:results}",
        r"\small\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{l{'r' * (len(heads) - 1)}}}",
        r"\toprule",
        " & ".join(escape.latex(head.text) for head in heads) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def write_paper_table(datasets: Sequence[DataSet], format: str) -> str:
    """In one of the formats of `WRITERS`."""
    if format == "latex":
        return _latex_table(datasets)
    return WRITERS[format](tidy_sheet(datasets) if format == "csv" else paper_sheet(datasets))
