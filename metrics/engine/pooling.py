"""One answer for a system, from the answers of its seeds and folds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from metrics.engine.queries import KEY_COLUMNS, Answer, OverallScore, Query, TableQuery
from metrics.measures.outcomes import Mean, Outcome, Ratio
from metrics.measures.pooled import Pooled, pool_scores, weights
from metrics.measures.spec import Spec
from metrics.run_key import RunKey

if TYPE_CHECKING:
    import pandas as pd


def pool(query: Query, answers: Mapping[RunKey, Answer]) -> Answer:
    """A system's answer. Lists cannot be averaged, so they are those of the first run."""
    run, first = next(iter(answers.items()))
    if (len(answers) == 1 and run.fold is None) or "events" in query.needs:  # events are logged by system, not by run
        return first
    if isinstance(query, OverallScore):
        return pool_scores(answers)
    if isinstance(query, Spec):
        if per_user := {run: answer for run, answer in answers.items() if isinstance(answer, Mean | Ratio)}:
            return Pooled(per_user)
        return pool_scores({run: answer.score(query.undefined) for run, answer in answers.items()})
    if isinstance(query, TableQuery):
        frames = {run: answer for run, answer in answers.items() if not isinstance(answer, Outcome)}
        return _mean_frame(query, frames) if len(frames) > 1 else next(iter(frames.values()), first)
    return first


def _mean_frame(query: TableQuery, frames: Mapping[RunKey, Any]) -> pd.DataFrame:
    """The sums of a mean replicate."""
    import pandas as pd

    aggregation, keys = query.aggregation, list(next(iter(frames.values())).attrs[KEY_COLUMNS])
    summed = [aggregation.unfinish(frame) if aggregation.unfinish else frame for frame in frames.values()]
    parts = [frame.set_index(keys) * share for frame, share in zip(summed, weights(list(frames)), strict=True)]
    # Rounding keeps a count that all replicates share a whole number.
    mean = pd.concat(parts).groupby(level=keys).sum().round(9).reset_index()
    return aggregation.finish(mean) if aggregation.finish else mean
