"""What `recscope.evaluate` returns. Plotly and the cards load only when they are first used."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import metrics
from metrics.analysis.conditions import spelt_out
from metrics.analysis.score_table import ScoreTable
from metrics.engine.job import Job, texts_of
from metrics.files import check_writable, replacing
from metrics.inputs.sources.storage import Location
from metrics.kernels.memo import lazy
from recscope.progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd

    from recscope.checking import Check
    from recscope.plots import Plots
    from recscope.segments import Segments
    from recscope.showing import Dashboard
    from recscope.summary import Summary, Verdict

LONGEST_PART = 120  # of a name in `to_dict`; MLflow allows 250 characters in all


class Result(metrics.Result):
    """The scores of one or more systems. It displays as its verdict, its table and its findings."""

    def __init__(self, scored: ScoreTable, origin: Job | Location | None = None) -> None:
        super().__init__(scored)
        self._origin = origin  # the inputs, or the saved file

    @lazy
    def _summary(self) -> Summary:
        from recscope.summary import Summary

        return Summary(self._scored)

    @property
    def verdict(self) -> Verdict:
        """Which system is best on the first metric that you named, or else on nDCG, and how sure that is."""
        return self._summary.verdict

    @lazy
    def users(self) -> pd.DataFrame:
        """A row for each user or request of the audience: its facts, and each system's score on the verdict's metric.

        The columns have the names that `where` takes, such as "History length" and "ndcg@10 of ease".
        """
        from metrics.analysis.user_scores import user_table

        return user_table(self._summary.view).to_pandas().set_index(self._scored.evaluation.metadata.ids.column_names)

    def where(self, *conditions: str) -> Result:
        """Narrow the result to the users who meet all of these conditions.

        Args:
            conditions: Each is on a fact or a per-user score, or is the name of a segment that the study keeps.
                Among users who were picked by their scores, nothing is tested and no winner is named.

        Example:
            result.where("History length < 10", "precision@10 of ease == 0").users
        """
        kept = self._origin.segments if isinstance(self._origin, Job) else {}
        return Result(self._scored.where(spelt_out(texts_of("A condition", conditions), kept)), self._origin)

    def segments(
        self, metric: str | None = None, *, system: str | None = None, baseline: str | None = None
    ) -> Segments:
        """Search for the users whom a system serves badly, and set this result's own segment against the rest.

        Args:
            metric: The metric to judge by. The default is the verdict's.
            system: The system to look at. The default is the leader.
            baseline: The system to beat. The default is the verdict's.

        Example:
            weakest = result.where(*result.segments().found["conditions"][0])
        """
        from recscope.segments import Segments

        return Segments(self._scored.viewed(metric=metric, baseline=baseline), system)

    @lazy
    def plot(self) -> Plots:
        """The dashboard's charts as Plotly figures, as in `result.plot.lorenz()`."""
        from recscope.plots import Plots

        return Plots(self._scored, self._origin if isinstance(self._origin, Job) else None)

    def show(
        self, where: Literal["inline", "tab", "none"] | None = None, *, port: int | None = None, height: int = 800
    ) -> Dashboard:
        """Open the whole dashboard on this data. It listens on 127.0.0.1 until `close()`, or until Python ends.

        Args:
            where: "inline" in the notebook, in a "tab" of the browser, or "none" to only start it. The default is
                inline in a notebook, and otherwise a tab.
            port: The port to listen on. The default is any free one.
            height: The height inline, in pixels.

        Raises:
            InputError: The port is taken, or the inputs have changed since they were scored.
        """
        from recscope.showing import show

        return show(self._scored, self._origin, where, port, height)

    def report(
        self,
        path: str | os.PathLike[str] = "report.html",
        *,
        baseline: str | None = None,
        title: str | None = None,
        per_user: bool = False,
    ) -> Path:
        """Write one HTML file with the verdict, the main charts and the method, and return its path. It works offline.

        Args:
            path: The file. If it exists, it is replaced only once the new one is complete.
            baseline: The system to beat. The default is the verdict's.
            title: The heading.
            per_user: Include each user's scores.
        """
        from dashboard.report.render import render_report

        check_writable(path)
        with progress_bar() as step:
            page = render_report(self._scored.viewed(baseline=baseline), title, per_user, step)
        with replacing(path) as stream:
            stream.write(page.encode())
        return Path(path)

    def check(
        self,
        *,
        require: str | Sequence[str] | None = None,
        no_worse: str | Sequence[str] | None = None,
        margin: str | float | None = None,
        each_segment: str | Sequence[str] | None = None,
        baseline: str | Sequence[str] | None = None,
        system: str | Sequence[str] | None = None,
        alpha: float | None = None,
    ) -> Check:
        """Decide whether to ship. Each argument replaces its key under `[check]` in the study's `recscope.toml`.

        Args:
            require: Bounds on metrics, such as "ndcg@10>=0.1".
            no_worse: Metrics on which each system must be shown to be no worse than the baseline.
            margin: The loss that `no_worse` tolerates: a share of the baseline's score, such as "2%", or an amount.
                By default no clear loss is, and a loss of 5% must be ruled out.
            each_segment: Columns of the users table. It fails if any group by one of them is clearly worse.
            baseline: One for all of `no_worse`, or one for each. The default is the study's, or one named like it.
            system: The systems to check. The default is all.
            alpha: The level of the intervals. The default is 0.05.

        Example:
            assert result.check(no_worse="ndcg@10", margin="2%")
        """
        from metrics.analysis.decision import Conditions, decide
        from recscope.checking import Check

        given = {"require": require, "no_worse": no_worse, "baseline": baseline, "system": system}
        stored = self._origin.check if isinstance(self._origin, Job) else {}
        conditions = Conditions.of(stored, **given, margin=margin, each_segment=each_segment)
        return Check(decide(self._scored.viewed(alpha=alpha), conditions, self._scored.comparing.get("baseline")))

    def to_latex(self, baseline: str | None = None, *, digits: int = 4) -> str:
        """The scores as a booktabs table, with the best in bold and clear differences from the baseline marked.

        Args:
            baseline: The system to beat. The default is the verdict's.
            digits: The significant digits of each column's largest value.
        """
        from dashboard.tables.sheet import to_latex

        return to_latex(self._summary.sheet(baseline, digits))

    def to_markdown(self, baseline: str | None = None, *, digits: int = 4) -> str:
        """The table of `to_latex`, in Markdown."""
        from dashboard.tables.sheet import to_markdown

        return to_markdown(self._summary.sheet(baseline, digits))

    def to_dict(self) -> dict[str, float]:
        """The scores under flat names that `mlflow.log_metrics` accepts, such as "als/ndcg_at_10".

        A system with seeds or folds also has their standard deviation, as "als/ndcg_at_10_sd".
        A missing score is left out. Other signs become "_", and a name that is then taken gets a number.
        """
        systems, texts = _plain_names(list(self._scored.scores)), _plain_names(list(self._scored.specs))
        return {
            f"{systems[system]}/{texts[text]}{ending}": float(value)
            for system, row in self._scored.scores.items()
            for text, score in row.items()
            for ending, value in (("", score.value), ("_sd", score.sd))
            if value is not None
        }

    def __repr__(self) -> str:
        return self._summary.text()

    def _repr_html_(self) -> str:
        return self._summary.html()


def _plain_names(names: list[str]) -> dict[str, str]:
    """A distinct name for each, of letters, digits and "_.-". One that is plain already stays as it is."""
    plain = {name: re.sub(r"[^\w.-]+", "_", name.replace("@", "_at_")) for name in names}
    plain = {name: re.sub("_+", "_", text).strip("._") if text != name else text for name, text in plain.items()}
    plain = {name: text[:LONGEST_PART].strip(".") or "_" for name, text in plain.items()}
    given = {name: name for name in names if plain[name] == name}
    for name in (name for name in names if name not in given):
        options = (plain[name] + f"_{number}" * (number > 1) for number in count(1))
        given[name] = next(text for text in options if text not in given.values())
    return given
