"""The shortcuts for large inputs give what the plain way gives."""

import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from metrics.inputs.arrays import LONG_COLUMN
from metrics.inputs.formats import delimited
from tests.inputs.helpers import cells, codes, read_one
from tests.inputs.samples import SAMPLES

ROWS = LONG_COLUMN + 1


@pytest.mark.parametrize("pattern", ["u{}", "é{}", "user-{}", "{}-with-a-tail", "customer-{}", "a-long-head-then-{}"])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_text_ids_of_any_length(pattern, kind):
    ids = [pattern.format(row * 7 % 1013) for row in range(ROWS)]
    column = pa.chunked_array([pa.array(["skipped", *ids[:99]], kind)[1:], pa.array(ids[99:], kind)])
    assert cells(read_one(pa.table({"user": column, "item": np.arange(ROWS)})), "user") == ids


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(("last", "meant"), [("u1", "u1"), (" é", "é"), (7, "7"), ("a\0b", "a\0b"), (None, None)])
def test_python_strings(shared, last, meant):
    ids = [f"u{row % 1013}" for row in range(ROWS)]
    users = pd.Series([*(map(sys.intern, ids) if shared else ids), last], dtype=object)
    table = read_one(pd.DataFrame({"user": users, "item": 1}))
    assert cells(table, "user") == ids + ([meant] if meant else [])
    assert codes(table) == ([] if meant else ["missing-values"])


def test_a_dictionary_may_repeat_a_value():
    users = pa.DictionaryArray.from_arrays([0, 1], ["u", "u"])
    assert cells(read_one(pa.table({"user": users, "item": [1, 2]})), "user") == ["u", "u"]


@pytest.mark.parametrize("name", ["plain", "Elliot", "semicolons", "TREC run", "MovieLens .dat", "gzip"])
def test_a_regular_file_is_split_by_arrow(monkeypatch, name):
    monkeypatch.delattr(delimited, "_read_irregular")
    read_one(SAMPLES[name].data, SAMPLES[name].kind)
