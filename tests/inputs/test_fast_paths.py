"""The shortcuts for large inputs give what the plain way gives."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from metrics.inputs.columns import hashing
from metrics.inputs.formats import delimited
from tests.inputs.helpers import cells, codes, read_one
from tests.inputs.samples import SAMPLES

ROWS = hashing.LARGE + hashing.BLOCK


@pytest.mark.parametrize("pattern", ["u{}", "é{}", "user-{}", "{}-with-a-tail", "customer-{}", "a-long-head-then-{}"])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_text_ids_of_any_length(pattern, kind):
    ids = [pattern.format(row * 7 % 1013) for row in range(ROWS)]
    column = pa.chunked_array([pa.array(["skipped", *ids[:99]], kind)[1:], pa.array(ids[99:], kind)])
    assert cells(read_one(pa.table({"user": column, "item": np.arange(ROWS)})), "user") == ids


@pytest.mark.parametrize("distinct", [1, 5000, 2**62])
def test_factorize(distinct):
    keys = np.random.default_rng(0).integers(0, distinct, 3 * hashing.TABLE_SAMPLE, np.uint64)
    found, rows = hashing.factorize(keys)
    assert (keys[rows][found.to_numpy()] == keys).all() and len(rows) == len(np.unique(keys))


def test_ids_whose_keys_collide_stay_apart(monkeypatch):
    monkeypatch.setattr(hashing, "MIX", np.uint64(1))  # the key is now the sum of the two halves
    ids = ["aaaaaaaabbbbbbbb", "bbbbbbbbaaaaaaaa"] * (ROWS // 2)
    assert cells(read_one(pa.table({"user": ids, "item": np.arange(ROWS)})), "user") == ids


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


SCRIPT = """
import sys
from metrics.inputs import Entry, defer_pandas, read

defer_pandas()
for path in sys.argv[1:]:
    read(Entry("run", path))
assert "pandas" not in sys.modules

import pandas as pd

frame = pd.DataFrame({"user": pd.array([1, None]), "item": pd.Categorical(["a", "b"])})
assert read(Entry("run", frame))[0].data.to_pydict() == {"user": [1], "item": ["a"]}
"""


def test_files_are_read_without_pandas(tmp_path):
    paths = [tmp_path / name for name in ("plain", "Parquet", "LensKit")]
    for path in paths:
        path.write_bytes(SAMPLES[path.name].data)
    subprocess.run([sys.executable, "-c", SCRIPT, *paths], check=True)
