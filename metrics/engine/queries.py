"""What can be asked about a system. Each answer can be worked out for part of the users, and the parts merged."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from metrics.errors import Unavailable
from metrics.measures.context import Context
from metrics.measures.needs import require
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score, merge_outcomes
from metrics.measures.spec import Spec

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class OverallScore:
    """A metric's score without its per-user values: one point of a curve."""

    spec: Spec

    @property
    def k(self) -> int | None:
        return self.spec.k

    @property
    def has_cutoff(self) -> bool:
        return self.spec.has_cutoff

    @property
    def key(self) -> str:
        return f"overall {self.spec.key}"

    def compute(self, context: Context) -> Outcome:
        outcome = self.spec.compute(context)
        if isinstance(outcome, Mean):
            outcome = Ratio(outcome.per_user, np.ones(len(outcome.per_user)))
        if not isinstance(outcome, Ratio):
            return outcome
        kept = ~np.isnan(outcome.numerator)
        rows = kept if outcome.rows is None else outcome.rows
        with np.errstate(over="ignore"):
            columns = (outcome.numerator, outcome.denominator, rows)
            above, below, count = (np.array([column[kept].sum() if kept.any() else np.nan]) for column in columns)
        return Ratio(above, below, count, outcome.link, outcome.shift)


@dataclass(frozen=True, eq=False)
class Aggregation:
    """Makes the data of a chart. Saved files hold it under its name, so names and columns stay as they are.

    `count(context, *arguments)` returns a frame of sums, indexed by what they are sums for.
    `finish` gets the frame of all users, and makes it small where it need not be.
    """

    count: Callable[..., pd.DataFrame]
    needs: tuple[str, ...]
    finish: Callable[[pd.DataFrame], pd.DataFrame] | None = None

    def __call__(self, k: int | None = None, *arguments: Any) -> TableQuery:
        return TableQuery(self, k, arguments)


def aggregation(
    needs: str, finish: Callable[[pd.DataFrame], pd.DataFrame] | None = None
) -> Callable[[Callable[..., pd.DataFrame]], Aggregation]:
    return lambda count: Aggregation(count, tuple(needs.split(", ")), finish)


def sums(keys: Mapping[str, Any], **values: Any) -> pd.DataFrame:
    """What a counter returns: the values, added up by the keys."""
    import pandas as pd

    return pd.DataFrame({**keys, **values}).groupby(list(keys)).sum()


@dataclass(frozen=True)
class TableQuery:
    aggregation: Aggregation
    k: int | None
    arguments: tuple[Any, ...]
    has_cutoff = True

    @property
    def key(self) -> str:
        return f"{self.aggregation.count.__name__} {json.dumps([self.k, *self.arguments])}"

    def compute(self, context: Context) -> pd.DataFrame | Score:
        try:
            require(context.configured, context.system, self.aggregation.needs)
            with np.errstate(over="ignore"):
                return self.aggregation.count(context, *self.arguments)
        except Unavailable as reason:
            return Score(None, 0, str(reason))


Query = Spec | OverallScore | TableQuery
# A Spec gets an Outcome, an Overall a Score, a Statistic a frame. A Score with a reason can stand for any.
Answer: TypeAlias = "Outcome | pd.DataFrame"


def merge_partitions(query: Query, parts: Sequence[Any]) -> Answer:
    """The answer for all users, from what `compute` gave for consecutive partitions of them."""
    if not isinstance(query, TableQuery):
        outcome = parts[0] if len(parts) == 1 else merge_outcomes(parts)
        return outcome.score(query.spec.undefined) if isinstance(query, OverallScore) else outcome
    if reason := next((part for part in parts if isinstance(part, Score)), None):
        return reason
    import pandas as pd

    frame = pd.concat(parts)
    frame = frame.groupby(level=list(frame.index.names)).sum().reset_index()
    return query.aggregation.finish(frame) if query.aggregation.finish else frame
