"""What it means for two evaluations to agree."""

import numpy as np
import pandas as pd
import pytest

from metrics.engine.queries import Statistic
from metrics.measures.outcomes import Mean, Ratio, Score


def assert_same_answers(ours, theirs, questions):
    mine, expected = (evaluation.ask(questions, theirs.systems) for evaluation in (ours, theirs))
    for system in theirs.systems:
        for question, a, b in zip(questions, mine[system], expected[system], strict=True):
            where = f"{system}: {question.key}"
            if isinstance(question, Statistic) and not isinstance(b, Score):
                pd.testing.assert_frame_equal(a, b, rtol=1e-10, atol=1e-12, obj=where)
                continue
            if isinstance(b, Mean | Ratio):
                np.testing.assert_allclose(a.per_user, b.per_user, rtol=1e-10, atol=1e-12, err_msg=where)
            a, b = a.score("undefined"), b.score("undefined")
            assert (a.count, a.reason) == (b.count, b.reason), where
            assert a.value == (b.value if b.value is None else pytest.approx(b.value, rel=1e-10, abs=1e-12)), where


def assert_same_roster(ours, theirs):
    a, b = ours.roster, theirs.roster
    assert list(a.systems.items()) == list(b.systems.items())
    assert (a.settings, a.sources) == (b.settings, b.sources)
    for name in ("users", "items"):
        pd.testing.assert_frame_equal(getattr(a, name).to_pandas(), getattr(b, name).to_pandas())
    for name in ("user_columns", "item_columns"):
        mine, expected = ({key: c.to_pylist() for key, c in getattr(roster, name).items()} for roster in (a, b))
        assert mine == expected
