"""Broken files give a table or an InputError, and nothing else."""

import gzip
import pickle
from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from metrics.errors import InputError
from metrics.inputs import KINDS, Upload, estimate_rows, guess_kind, is_study_archive, limits, open_folder, preview
from tests.inputs.helpers import read_all, refusal
from tests.inputs.samples import RUN, SAMPLES, parquet, workbook, zipped

BROKEN = {
    "is empty": b" \n",
    "blank lines": b"\n" * 2000 + RUN.encode(),
    "row 2, column 'score': '#DIV/0!'": workbook(run=[["user", "item", "score"], [1, 2, "#DIV/0!"]]),
    "no rows": b"user,item,score\n",
    "no item column": b"user,score\nu,1\n",
    "binary file": bytes(range(256)) * 4,
    "never opened": pickle.dumps({"u": [1]}),
    "web page": b"<!DOCTYPE html><p>Sign in",
    "line 3: has 4 fields": b"user,item,score\nu,a,1\nu,b,0,5\n",
    "line 3: ends in the middle": b"user,item,score\nu,a,1\nu,b",
    "line 2: a quotation mark": b'user,item\nu,"a\nu,b\n',
    "not valid JSON": SAMPLES["JSON records"].data[:-20],
    "Parquet file is cut short": SAMPLES["Parquet"].data[:-20],
    "archive is cut short": SAMPLES["gzip"].data[:-9],
    "cut short, damaged or locked": SAMPLES["xlsx"].data[:-99],
    "not the parts of one table": zipped({"a.csv": RUN, "b.csv": RUN}),
    "different columns": zipped({"part-0.csv": RUN, "part-1.csv": "user,item\nu,a\n"}),
    "nested more than": b'{"u": ' + b"[" * 100_000,
    "levels deep": b'{"u": ' + b"[" * 50 + b"1" + b"]" * 50 + b"}",
    "packed more than": gzip.compress(gzip.compress(gzip.compress(gzip.compress(RUN.encode())))),
    "columns, the limit": b"user,item" + b",x" * limits.MAX_COLUMNS + b"\n",
    "an id is longer": b"user,item\nu," + b"a" * 5000 + b"\n",
    "cells, the limit": workbook(run=[["user", "item"], *[[]] * 9999, {"XFD": 1}]),
}


@pytest.mark.parametrize("words", BROKEN)
def test_the_message_names_the_file_and_the_cause(words):
    message = refusal(BROKEN[words], name="s.csv")
    assert message.startswith("s.csv") and words in message


def test_a_missing_file(tmp_path):
    assert "no such file" in refusal(tmp_path / "absent.csv")


def test_size_limits(monkeypatch):
    assert limits.MAX_UPLOAD_BYTES >= 2**30
    monkeypatch.setattr(limits, "SMALL_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 100_000)
    large = b"user,item\n" + b"u,a\n" * 1_000_000
    assert "unpacks to more than" in refusal(gzip.compress(large))
    assert "unpacks to more than" in refusal(zipped({"a.csv": large}))
    assert "limit for an upload" in refusal(large)
    monkeypatch.setattr(limits, "SMALL_PARQUET_BYTES", 1000)
    assert "unpacks to more than" in refusal(parquet(pa.table({"user": [1] * 10**6, "item": [1] * 10**6})))
    assert read_all(gzip.compress(large[:2010]))[0].data.num_rows == 500


JUNK = [b"", b",", b"\t", b"\n", b"\r", b'"', b"[", b"]", b"{", b"}", b":", b" ", b"\0", b"\xff", b"-1", b"1e999"]
JUNK += [b"null", b"[]", b"{}", b"true", b"user", b"item", b"time", b"1/2/2024", b"\\ud800", b"9" * 25]
SEEDS = [sample.data for sample in SAMPLES.values()] + [
    b'item,title,genres,blocked,embedding,year\n1,Up,A|B,no,"[1, 2]",2009\n2,It,,yes,"[3, 4]",\n',
    b'[{"item": 1, "title": "Up", "genres": ["A"], "embedding": [1, 2], "more": {"a": 1}}]',
    b"user,item,time,event,system,session,value\nu,a,13/03/2024,click,A,s,\nu,,2024-03-13,survey,A,,4\n",
]
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 6) | st.just(10**6), st.sampled_from(JUNK) | st.binary(max_size=3))


def try_everything(data, kinds):
    upload = Upload("f", data)
    assert guess_kind(upload) in (None, *KINDS) and estimate_rows(upload) >= 0
    with suppress(InputError):
        open_folder(upload) if is_study_archive(upload) else preview(upload)
    for kind in kinds:
        with suppress(InputError):
            read_all(data, kind)


@settings(max_examples=200, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(range(len(SEEDS))), st.lists(EDITS, max_size=4), st.sampled_from(KINDS))
def test_mangled_files(seed, edits, kind):
    data = SEEDS[seed]
    for share, length, junk in edits:
        at = int(share * len(data))
        data = data[:at] + junk + data[at + length :]
    try_everything(data, {"run", kind})
