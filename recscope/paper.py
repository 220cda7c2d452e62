"""The same systems on several data sets, as the table of a paper."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from dashboard.tables.paper import tidy_sheet, write_paper_table
from metrics.analysis.experiments.datasets import DataSet, check_baselines, data_set_of
from metrics.errors import InputError
from recscope.result import Result

if TYPE_CHECKING:
    import pandas as pd


class PaperTable:
    """A column for each data set, a block of systems for each metric, and their mean ranks. It prints as that table."""

    def __init__(self, datasets: Sequence[DataSet]) -> None:
        self._datasets = datasets

    def to_latex(self) -> str:
        """The table for booktabs, with the protocol as its caption."""
        return write_paper_table(self._datasets, "latex")

    def to_markdown(self) -> str:
        """The table in Markdown."""
        return write_paper_table(self._datasets, "markdown")

    def to_frame(self) -> pd.DataFrame:
        """A row for each score: dataset, system, metric, tested_against, score, sd, p_adjusted and mean_rank."""
        import pandas as pd

        sheet = tidy_sheet(self._datasets)
        rows = [[cell.text or cell.value for cell in row] for row in sheet.rows]
        return pd.DataFrame(rows, columns=[head.text for head in sheet.heads])

    def __repr__(self) -> str:
        return write_paper_table(self._datasets, "table")


def paper_table(
    results: Mapping[str, Result], *, baseline: str | None = None, best_settings: bool = False
) -> PaperTable:
    """Set the results of several data sets side by side. Each is tested alone.

    Args:
        results: By the data set's name, what `evaluate` or `load` returned for it.
        baseline: The system against which differences are marked. By default the best is tested against all others.
        best_settings: Give each model one row, with its best setting in each data set.

    Example:
        results = {name: recscope.evaluate(f"studies/{name}", metrics="ndcg@10") for name in ("books", "films")}
        print(recscope.paper_table(results, best_settings=True).to_latex())
    """
    if not (isinstance(results, Mapping) and results and all(isinstance(one, Result) for one in results.values())):
        raise InputError("results must give each data set's name and result, as in {'films': recscope.evaluate(...)}.")
    datasets = [data_set_of(str(name), one._scored, baseline, best_settings) for name, one in results.items()]
    check_baselines(datasets)
    return PaperTable(datasets)
