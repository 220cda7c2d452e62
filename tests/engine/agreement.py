"""What it means for two evaluations to agree."""

import numpy as np
import pandas as pd
import pytest

from metrics.engine.queries import TableQuery
from metrics.measures.outcomes import Mean, Ratio, Score


def assert_same_answers(ours, theirs, queries):
    mine, expected = (evaluation.ask(queries, theirs.systems) for evaluation in (ours, theirs))
    for system in theirs.systems:
        for query, a, b in zip(queries, mine[system], expected[system], strict=True):
            where = f"{system}: {query.key}"
            if isinstance(query, TableQuery) and not isinstance(b, Score):
                pd.testing.assert_frame_equal(a, b, rtol=1e-10, atol=1e-12, obj=where)
                continue
            if isinstance(b, Mean | Ratio):
                np.testing.assert_allclose(a.per_user, b.per_user, rtol=1e-10, atol=1e-12, err_msg=where)
            a, b = a.score("undefined"), b.score("undefined")
            assert (a.count, a.reason) == (b.count, b.reason), where
            assert a.value == (b.value if b.value is None else pytest.approx(b.value, rel=1e-10, abs=1e-12)), where


def assert_same_metadata(ours, theirs):
    a, b = ours.metadata, theirs.metadata
    assert list(a.systems.items()) == list(b.systems.items())
    assert (a.settings, a.sources) == (b.settings, b.sources)
    for name in ("users", "items"):
        pd.testing.assert_frame_equal(getattr(a, name).to_pandas(), getattr(b, name).to_pandas())
    for name in ("user_columns", "item_columns"):
        mine, expected = ({key: c.to_pylist() for key, c in getattr(metadata, name).items()} for metadata in (a, b))
        assert mine == expected
