"""What `metrics.evaluate` returns."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metrics.analysis.comparing import COUNTS, NUMBERS
from metrics.analysis.score_table import ScoreTable, values_of
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.kernels.memo import lazy
from metrics.lacks import Lack
from metrics.measures.outcomes import Mean, Ratio
from metrics.messages import as_keyword
from metrics.saved import write_saved

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """The scores of one or more systems. `evaluate` and `load` make it."""

    def __init__(self, scored: ScoreTable) -> None:
        self._scored = scored

    def _frame(self, field: str, dtype: Any) -> pd.DataFrame:
        import pandas as pd

        scored = self._scored
        cells = [[getattr(score, field) for score in row.values()] for row in scored.scores.values()]
        return pd.DataFrame(cells, pd.Index(list(scored.scores), name="system"), list(scored.specs), dtype)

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

    @lazy
    def replicates(self) -> pd.DataFrame:
        """The score of each run, with the columns system, fold, seed, metric and value."""
        import pandas as pd

        evaluation, specs = self._scored.evaluation, self._scored.specs
        answers = evaluation.ask_runs(list(specs.values()), list(evaluation.metadata.runs))
        rows = [
            (run.system, run.fold, run.seed, text, outcome.score(spec.undefined).value)
            for run, outcomes in answers.items()
            for (text, spec), outcome in zip(specs.items(), outcomes, strict=True)
        ]
        return pd.DataFrame(rows, columns=["system", "fold", "seed", "metric", "value"]).astype({"value": float})

    @property
    def findings(self) -> list[Finding]:
        """What was noticed in the data, gravest first."""
        return list(self._scored.findings)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force under its flag's name, and every value derived from the data."""
        return dict(self._scored.evaluation.metadata.settings)

    def per_user(self, metric: str) -> pd.DataFrame:
        """A row per user who has a value, and a column per system. Ids are text.

        In a study with requests each has a row, and the index has the user and the request or step.

        Args:
            metric: Any metric with a value for each user, whether or not it was asked for before.
        """
        import pandas as pd

        evaluation = self._scored.evaluation
        spec, users = evaluation.spec(metric), evaluation.metadata.ids
        outcomes = evaluation.outcomes(spec, evaluation.systems)
        if not any(isinstance(outcome, Mean | Ratio) for outcome in outcomes.values()):
            lacks = [outcome.score(spec.undefined).lack for outcome in outcomes.values()]
            lack = min(filter(None, lacks), key=str) if all(lacks) else Lack("it is one number for all users together")
            raise InputError(f"'{metric}' has no per-user values: {lack.explained(as_keyword)}")
        values = np.column_stack([values_of(outcome, len(users)) for outcome in outcomes.values()])
        filled = np.flatnonzero(~np.isnan(values).all(axis=1))
        index = users.take(filled).to_pandas().set_index(users.column_names).index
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
        """Test each system against a baseline. The result has a row per metric and system.

        Args:
            baseline: The system to beat. The default is the study folder's; or else one with a name such as
                "baseline" or "popular"; or else the first.
            metrics: The metrics to test. The default is those of `scores`.
            test: "t" (the default), "randomization" or "wilcoxon". All are paired by user and two-sided. Systems
                with several seeds or folds always get the t-test that counts those, and the column `test` names it.
            correction: For testing several systems: "holm" (the default), "bh" or "none".
            alpha: The level of the tests and intervals. The default is 0.05.
        """
        import pandas as pd

        scored = self._scored
        view = scored.viewed(baseline=baseline, test=test, correction=correction, alpha=alpha)
        if metrics is not None:
            scored = ScoreTable(scored.evaluation, [metrics] if isinstance(metrics, str) else metrics)
        compared = scored.compare(view)
        frame = pd.DataFrame([c.to_dict(text) for text, row in compared.items() for c in row])
        return frame.astype(dict.fromkeys(NUMBERS, float) | dict.fromkeys(COUNTS, "Int64"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` and the dashboard open without the raw runs.

        Args:
            path: The file. If it exists, it is replaced only once the new one is complete.
        """
        write_saved(self._scored, path)

    def __repr__(self) -> str:
        return repr(self.scores)

    def _repr_html_(self) -> str:
        return self.scores.to_html()
