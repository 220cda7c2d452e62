"""What `metrics.evaluate` returns."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metrics.analysis.comparing import COUNTS, KEYS, NUMBERS
from metrics.analysis.score_table import Results, values_of
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.kernels.memo import lazy
from metrics.measures.outcomes import Mean, Ratio
from metrics.saved import save_results

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """The scores of one or more systems. `evaluate` and `load` make it."""

    def __init__(self, results: Results) -> None:
        self._results = results

    def _frame(self, field: str, dtype: Any) -> pd.DataFrame:
        import pandas as pd

        results = self._results
        cells = [[getattr(score, field) for score in row.values()] for row in results.scores.values()]
        return pd.DataFrame(cells, pd.Index(list(results.scores), name="system"), list(results.specs), dtype)

    @lazy
    def scores(self) -> pd.DataFrame:
        """A row per system and a column per metric; NaN where there is no value."""
        return self._frame("value", float)

    @lazy
    def counts(self) -> pd.DataFrame:
        """The number of users or rows behind each score."""
        return self._frame("count", "int64")

    @lazy
    def unavailable(self) -> pd.DataFrame:
        """Why a score is missing, such as "needs history"; None where it is not."""
        return self._frame("reason", object)

    @property
    def findings(self) -> list[Finding]:
        """What was noticed in the data, gravest first."""
        return list(self._results.findings)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force under its flag's name, and every value derived from the data."""
        return dict(self._results.evaluation.roster.settings)

    def per_user(self, metric: str) -> pd.DataFrame:
        """A row per user who has a value, and a column per system. Ids are text."""
        import pandas as pd

        evaluation = self._results.evaluation
        spec, users = evaluation.spec(metric), evaluation.roster.users["user"]
        outcomes = evaluation.outcomes(spec, evaluation.systems)
        if not any(isinstance(outcome, Mean | Ratio) for outcome in outcomes.values()):
            reasons = {outcome.score(spec.undefined).reason for outcome in outcomes.values()}
            why = "it is one number for all users together" if None in reasons else min(map(str, reasons))
            raise InputError(f"'{metric}' has no per-user values: {why}.")
        values = np.column_stack([values_of(outcome, len(users)) for outcome in outcomes.values()])
        filled = np.flatnonzero(~np.isnan(values).all(axis=1))
        index = pd.Index(users.take(filled).to_pandas(), name="user")
        return pd.DataFrame(values[filled], index, pd.Index(list(outcomes), name="system"))

    def compare(
        self,
        baseline: str | None = None,
        *,
        metrics: str | Sequence[str] | None = None,
        test: str | None = None,
        correction: str | None = None,
        alpha: float | None = None,
    ) -> pd.DataFrame:
        """A row per metric and system against the baseline, by default the first system.

        `test` is t, randomization or wilcoxon; `correction` is holm, bh or none; `alpha` defaults to 0.05.
        """
        import pandas as pd

        results = self._results
        if metrics is not None:
            results = Results(results.evaluation, [metrics] if isinstance(metrics, str) else metrics, results.comparing)
        method = results.method(test=test, correction=correction, alpha=alpha)
        compared = results.compare(results.baseline(baseline), method)
        frame = pd.DataFrame([c.to_dict(text) for text, row in compared.items() for c in row], columns=list(KEYS))
        return frame.astype(dict.fromkeys(NUMBERS, float) | dict.fromkeys(COUNTS, "Int64"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `metrics.load` and the dashboard open without the raw runs."""
        save_results(self._results, path)

    def __repr__(self) -> str:
        return repr(self.scores)

    def _repr_html_(self) -> str:
        return self.scores.to_html()
