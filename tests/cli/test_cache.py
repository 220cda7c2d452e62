"""Commands keep results on disk only when they are asked to."""

from pathlib import Path

import pytest

from metrics.engine import contents
from metrics.kernels.disk_cache import DiskCache

SCORE = ("evaluate", "study", "-m", "mrr", "--format", "json")


def test_with_a_cache_only_a_changed_file_is_read_again(recscope, monkeypatch):
    assert recscope(*SCORE, "--cache", "kept").json["scores"]["poor"]["mrr"] == pytest.approx(1 / 6)
    DiskCache().flush()
    read, real = [], contents.read
    monkeypatch.setattr(contents, "read", lambda entry: read.append(entry.system) or real(entry))
    Path("study/runs/poor.csv").write_text("user,item\n007,a\n008,x\n009,x\n")
    scores = recscope(*SCORE, "--cache", "kept").json["scores"]
    assert (scores["good"]["mrr"], scores["poor"]["mrr"]) == pytest.approx((5 / 6, 1 / 3)) and read == ["poor"]


def test_without_the_flag_nothing_is_written(recscope, tmp_path, monkeypatch):
    monkeypatch.setenv("RECSCOPE_CACHE", str(tmp_path / "kept"))
    assert recscope(*SCORE).status == 0
    DiskCache().flush()
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_a_cache_that_cannot_be_made_is_refused(recscope):
    ran = recscope(*SCORE, "--cache", "study/truth.csv/kept")
    assert ran.status == 2 and "the cache cannot be kept there" in ran.err
