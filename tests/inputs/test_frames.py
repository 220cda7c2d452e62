import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from metrics.inputs import digest
from tests.inputs.helpers import cells, codes, read_one, refusal

FRAME = pd.DataFrame({"user": [7, 7, 8], "item": [31, 52, 4], "score": [0.9, 0.5, 0.7]})
VIEWS = pa.table({"user": pa.array(["7", "7", "8"], pa.string_view()), "item": [31, 52, 4]})


class Stream:
    """What Polars offers."""

    def __arrow_c_stream__(self, requested_schema=None):
        return VIEWS.__arrow_c_stream__(requested_schema)


SOURCES = {
    "plain": FRAME,
    "index": FRAME.set_index("user"),
    "two levels": FRAME.set_index(["user", "item"]),
    "series": FRAME.set_index(["user", "item"])["score"],
    "filtered": FRAME.set_axis([5, 3, 9]),
    "nullable": FRAME.convert_dtypes(),
    "arrow-backed": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "small": FRAME.astype({"user": "uint8", "item": "float32"}),
    "categories": FRAME.assign(
        user=pd.Categorical(["7", "7", "8"], ["1E+20", "8", "7"]), item=pd.Categorical([31, 52, 4])
    ),
    "mixed": FRAME.assign(user=[7, "7", 8.0]),
    "odd extra column": FRAME.assign(extra=[object(), 1j, None]),
    "list cells": pd.DataFrame({"user": [7, 8], "recs": [np.array([31, 52]), [4]]}),
    "grouped": FRAME.groupby("user")["item"].apply(list),
    "wide": pd.DataFrame([[31, 52], [4, None]], index=pd.Index([7, 8], name="user")),
    "lists": {7: [31, 52], "8": (4,)},
    "scores": {7: {31: 0.9, 52: 0.5}, 8: {4: 1}},
    "columns": FRAME.to_dict("list"),
    "arrow": pa.table(FRAME),
    "stream": Stream(),
}


@pytest.mark.parametrize("name", SOURCES)
def test_sources_in_memory(name):
    table = read_one(SOURCES[name])
    assert (cells(table, "user"), cells(table, "item"), codes(table)) == (["7", "7", "8"], ["31", "52", "4"], [])
    assert digest(SOURCES[name]) == digest(SOURCES[name])


def test_numbers_are_not_copied_and_the_frame_is_not_changed():
    frame = FRAME.copy()
    table = read_one(frame)
    for role in frame:
        assert np.shares_memory(table.data[role].chunk(0).to_numpy(), frame[role].to_numpy())
    pd.testing.assert_frame_equal(frame, FRAME)


def test_missing_ids_and_datetimes():
    times = pd.to_datetime(["1970-01-02 01:00+01:00", None, None])
    table = read_one(pd.DataFrame({"user": ["u", "v", None], "item": [1, 2, np.nan], "time": times}), "truth")
    assert (cells(table, "item"), cells(table, "time"), codes(table)) == (["1", "2"], [86400, None], ["missing-values"])


def test_ids_past_int64():
    assert cells(read_one(pd.DataFrame({"user": [1], "item": [2**64 - 1]})), "item") == ["18446744073709551615"]


def test_the_digest_sees_every_row():
    frame = pd.DataFrame({"user": np.arange(100_000), "item": pd.Categorical(["a"] * 100_000)})
    changed = frame.copy()
    changed.loc[54_321, "user"] = 0
    assert digest(frame) == digest(frame.copy()) != digest(changed)
    assert digest(frame) != digest(frame.assign(item=pd.Categorical(["b"] * 100_000)))


def test_what_is_no_table_is_refused():
    assert "Give a path, a DataFrame" in refusal(3.5)
    assert "no rows" in refusal(FRAME[:0])
    assert "no rows" in refusal({})
