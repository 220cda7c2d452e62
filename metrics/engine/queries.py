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
class Overall:
    """A metric's score without its per-user values: one point of a curve."""

    spec: Spec

    @property
    def k(self) -> int | None:
        return self.spec.k

    @property
    def cut(self) -> bool:
        return self.spec.cut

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
class Counter:
    """Makes the data of a chart. Saved files hold it under its name, so names and columns stay as they are.

    `count(context, *arguments)` returns a frame of sums, indexed by what they are sums for.
    `finish` gets the frame of all users, and makes it small where it need not be.
    """

    count: Callable[..., pd.DataFrame]
    needs: tuple[str, ...]
    finish: Callable[[pd.DataFrame], pd.DataFrame] | None = None

    def __call__(self, k: int | None = None, *arguments: Any) -> Statistic:
        return Statistic(self, k, arguments)


def counter(
    needs: str, finish: Callable[[pd.DataFrame], pd.DataFrame] | None = None
) -> Callable[[Callable[..., pd.DataFrame]], Counter]:
    return lambda count: Counter(count, tuple(needs.split(", ")), finish)


def sums(keys: Mapping[str, Any], **values: Any) -> pd.DataFrame:
    """What a counter returns: the values, added up by the keys."""
    import pandas as pd

    return pd.DataFrame({**keys, **values}).groupby(list(keys)).sum()


@dataclass(frozen=True)
class Statistic:
    counter: Counter
    k: int | None
    arguments: tuple[Any, ...]
    cut = True

    @property
    def key(self) -> str:
        return f"{self.counter.count.__name__} {json.dumps([self.k, *self.arguments])}"

    def compute(self, context: Context) -> pd.DataFrame | Score:
        try:
            require(context.scene, context.system, self.counter.needs)
            with np.errstate(over="ignore"):
                return self.counter.count(context, *self.arguments)
        except Unavailable as reason:
            return Score(None, 0, str(reason))


Question = Spec | Overall | Statistic
# A Spec gets an Outcome, an Overall a Score, a Statistic a frame. A Score with a reason can stand for any.
Answer: TypeAlias = "Outcome | pd.DataFrame"


def conclude(question: Question, parts: Sequence[Any]) -> Answer:
    """The answer for all users, from what `compute` gave for consecutive partitions of them."""
    if not isinstance(question, Statistic):
        outcome = parts[0] if len(parts) == 1 else merge_outcomes(parts)
        return outcome.score(question.spec.undefined) if isinstance(question, Overall) else outcome
    if reason := next((part for part in parts if isinstance(part, Score)), None):
        return reason
    import pandas as pd

    frame = pd.concat(parts)
    frame = frame.groupby(level=list(frame.index.names)).sum().reset_index()
    return question.counter.finish(frame) if question.counter.finish else frame
