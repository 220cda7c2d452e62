"""What can be asked about a run. Each query is computed per partition of the users, and the parts are merged."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from metrics.engine.log_checks import check_predicted_rewards
from metrics.errors import Unavailable
from metrics.findings import Finding, merge_findings
from metrics.kernels.arrays import offsets_of
from metrics.kernels.ragged import Lists
from metrics.measures.context import Context
from metrics.measures.families.off_policy import total_overlap
from metrics.measures.needs import require
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score, Tally, by_user, merge_outcomes, with_units
from metrics.measures.overlap import Overlap
from metrics.measures.spec import Spec
from metrics.study.checks.runs import check_run
from metrics.study.checks.whole_runs import ListCounts, count_lists, whole_run_findings

if TYPE_CHECKING:
    import pandas as pd

    from metrics.engine.evaluation import Evaluation

KEY_COLUMNS = "keys"  # in a frame's `attrs`: the columns that say what its sums are for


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
    def needs(self) -> list[str]:
        return self.spec.needs

    @property
    def key(self) -> str:
        return f"overall {self.spec.key}"

    def compute(self, context: Context) -> Outcome:
        outcome = self.spec.compute(context)
        if isinstance(outcome, Mean) and context.settings.average == "users":
            outcome = by_user(with_units(outcome, context.configured.units))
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

    `count(context, *arguments)` returns a frame that `sums` made.
    `finish` gets the summed frame of all users, and may shrink it before it is cached or saved.
    If its columns are then no sums, `unfinish` makes them sums again, so that seeds and folds can be averaged.
    `joint` says that one run's sums rest on the other runs too, as a `JointSpec`'s value does.
    `opening` gives the cut-off and arguments of each query that a chart opens with. A saved evaluation holds those.
    """

    count: Callable[..., pd.DataFrame]
    needs: tuple[str, ...]
    finish: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    unfinish: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    joint: bool = False
    opening: Callable[[Evaluation], list[tuple[Any, ...]]] = lambda _: []

    def __call__(self, k: int | None = None, *arguments: Any) -> TableQuery:
        return TableQuery(self, k, arguments)


AGGREGATIONS: dict[str, Aggregation] = {}


def aggregation(needs: str, **more: Any) -> Callable[[Callable[..., pd.DataFrame]], Aggregation]:
    """Declare a function as the `count` of an `Aggregation`. `needs` are keys of `NEEDS`, between commas."""
    return lambda count: AGGREGATIONS.setdefault(count.__name__, Aggregation(count, tuple(needs.split(", ")), **more))


def at_k(evaluation: Evaluation) -> list[tuple[Any, ...]]:
    """The `opening` of an aggregation of the top k."""
    return [(evaluation.settings.k,)]


def uncut(_: Evaluation) -> list[tuple[Any, ...]]:
    """The `opening` of an aggregation of whole lists, or of none."""
    return [()]


def sums(keys: Mapping[str, Any], **values: Any) -> pd.DataFrame:
    """What an aggregation returns: the values, added up by the keys."""
    import pandas as pd

    frame = pd.DataFrame({**keys, **values}, copy=False)
    first = frame[next(iter(keys))].to_numpy()
    # With a row for each item, say, there is nothing to add up.
    if frame.empty or frame.isna().to_numpy().any() or not (first[1:] > first[:-1]).all():
        frame = frame.groupby(list(keys)).sum().reset_index()
    frame.attrs[KEY_COLUMNS] = list(keys)
    return frame


@dataclass(frozen=True)
class TableQuery:
    """An aggregation at one cut-off, with its arguments."""

    aggregation: Aggregation
    k: int | None
    arguments: tuple[Any, ...]
    has_cutoff = True

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.aggregation.needs, *["two runs"] * self.aggregation.joint)

    @property
    def key(self) -> str:
        return f"{self.aggregation.count.__name__} {json.dumps([self.k, *self.arguments])}"

    def compute(self, context: Context) -> pd.DataFrame | Score:
        try:
            require(context.configured, context.run, self.aggregation.needs)
            with np.errstate(over="ignore"):
                return self.aggregation.count(context, *self.arguments)
        except Unavailable as error:
            return Score(None, 0, error.lack)


@dataclass(frozen=True)
class TopLists:
    """A run's latest lists cut at k: every user's, in the audience or not, or only that of the user with this code."""

    k: int | None
    user: int | None = None
    has_cutoff = True
    needs = ()

    @property
    def key(self) -> str:
        return f"lists {self.k} {self.user}"

    def compute(self, context: Context) -> Lists:
        lists = context.ranking.lists
        if self.user is not None:
            at = self.user - context.study.first_user
            lists = lists.between(at, at + 1) if 0 <= at < len(lists) else lists.between(0, 0)
        lists = lists.head(self.k)
        return Lists(lists.offsets, lists.item.copy(), None)  # a view would keep the whole run in memory


@dataclass(frozen=True)
class Checked:
    """The answer to `RunCheck`. Two runs have the same lists if their `digests` are equal."""

    findings: list[Finding]
    digests: tuple[bytes, ...]
    list_counts: ListCounts
    overlap: Overlap | None  # with the log of propensities


@dataclass(frozen=True)
class RunCheck:
    """The findings about a run, when `k` is the deepest cut-off in use. With `digest`, also a hash of its lists."""

    k: int
    digest: bool
    has_cutoff = True
    needs = ()

    @property
    def key(self) -> str:
        return f"check {self.k} {self.digest}"

    def compute(self, context: Context) -> Checked:
        hashed = self.digest and context.study.inputs[context.run].lists
        whole = Context(context.configured, context.run, None)  # a logged slot may be below k
        return Checked(
            [*check_run(context.configured, context.run, self.k), *check_predicted_rewards(whole)],
            (context.ranking.digest,) if hashed else (),
            count_lists(context.configured, context.run, self.k),
            total_overlap(whole)
            if context.study.logged is not None and context.study.inputs[context.run].lists
            else None,
        )


def similarity_used(query: Query) -> str | None:
    """The kind of item similarity that a query uses, if any."""
    if isinstance(query, TableQuery):
        return "history" if "similarity" in query.needs else None
    spec = query.spec if isinstance(query, OverallScore) else query
    return spec.options.get("similarity") if isinstance(spec, Spec) else None


Query = Spec | OverallScore | TableQuery | TopLists | RunCheck
# A Spec gets an Outcome, an OverallScore a Score, and a TableQuery a frame. A Score with a lack can stand for these.
Answer: TypeAlias = Any


def merge_partitions(query: Query, parts: Sequence[Any]) -> Answer:
    """The answer for all users, from what `compute` gave for consecutive partitions of them."""
    if isinstance(query, RunCheck):
        counts = ListCounts(*map(sum, zip(*(part.list_counts for part in parts), strict=True)))
        findings = merge_findings([*(one for part in parts for one in part.findings), *whole_run_findings(counts)])
        overlap = parts[0].overlap and Overlap.of(np.array([part.overlap for part in parts]))
        return Checked(findings, tuple(digest for part in parts for digest in part.digests), counts, overlap)
    if isinstance(query, TopLists):
        lengths, items = (np.concatenate([getattr(part, name) for part in parts]) for name in ("lengths", "item"))
        return Lists(offsets_of(lengths), items, None)
    if not isinstance(query, TableQuery):
        outcome = parts[0] if len(parts) == 1 else merge_outcomes(parts)
        if isinstance(query, OverallScore):
            return outcome.score(query.spec.undefined)
        # A tally has a count for each item, and all that anyone wants of it is its score.
        return outcome.score(query.undefined) if isinstance(outcome, Tally) else outcome
    if lacking := next((part for part in parts if isinstance(part, Score)), None):
        return lacking
    import pandas as pd

    keys = parts[0].attrs[KEY_COLUMNS]
    frame = parts[0] if len(parts) == 1 else pd.concat(parts).groupby(keys).sum().reset_index()
    frame = query.aggregation.finish(frame) if query.aggregation.finish else frame
    frame.attrs[KEY_COLUMNS] = keys
    return frame
