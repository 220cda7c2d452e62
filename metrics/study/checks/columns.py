"""Whether a column that the reader assumed to be the score is really the rating, which only the truth can show."""

from __future__ import annotations

import numpy as np

from metrics.errors import InputError
from metrics.inputs.columns.roles import how_to_name
from metrics.study.runs import RunSummary
from metrics.study.study import Study


def refuse_ratings_as_scores(study: Study, run: RunSummary) -> None:
    """Refuse an assumed score that equals the truth's rating on every shared row: it would give a perfect result."""
    if (assumed := run.assumed) is None or (truth := study.truth) is None:
        return
    user, item = (ids.codes(assumed.column(at).combine_chunks()) for at, ids in enumerate((study.users, study.items)))
    known = item >= 0
    rows = truth.find(user[known], item[known])
    ratings, values = truth.rating[rows[rows >= 0]], assumed.column(2).to_numpy()[known][rows >= 0]
    judged = ~np.isnan(ratings)
    if len(np.unique(ratings[judged])) > 1 and np.array_equal(ratings[judged], values[judged]):
        role, header = ("score" if run.kind == "run" else "prediction"), assumed.column_names[2]
        raise InputError(
            f"{run.label}: column {header!r} was taken for the {role}, but it equals the truth's ratings. "
            "Name the system's own column with " + how_to_name(f"{run.kind}.{role}") + ", "
            "or confirm this one with " + how_to_name(f"{run.kind}.{role}", header) + "."
        )
