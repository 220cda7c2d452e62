"""Answers from the disk cache equal fresh ones, whatever has changed."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.api import open_job
from metrics.engine import contents
from metrics.engine.executors.base import ThreadExecutor
from metrics.engine.job import make_job
from metrics.kernels import disk_cache
from metrics.kernels.disk_cache import DiskCache
from metrics.study import configured
from tests.engine.studies import assert_same, every_query, run, write_full

FEW = ["ndcg", "auc@all", "gini", "rmse", "serendipity", "entropy_diversity", "ctr", "miscalibration"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAPPED_BYTES", 2000)
    (folder := tmp_path / "study").mkdir()
    return write_full(folder)


def cached(study, **flags):
    (disk := DiskCache(study.parent / "cache")).flush()
    return open_job(replace(make_job(study, **flags), disk=disk))


def check(study, **flags):
    fresh = open_job(make_job(study, **flags))
    assert_same(cached(study, **flags), fresh, list(map(fresh.spec, FEW)))


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


def test_the_second_time_nothing_is_read_sorted_or_computed(study, monkeypatch):
    fresh, first = open_job(make_job(study)), cached(study)
    for evaluation in (fresh, first):
        evaluation.ask(queries := every_query(fresh), fresh.systems), evaluation.findings()
    work = [counted(monkeypatch, contents, "read"), counted(monkeypatch, configured, "rank_run")]
    tasks = counted(monkeypatch, ThreadExecutor, "compute")
    (again := cached(study)).ask(queries, fresh.systems), again.findings()
    assert [*work, tasks] == [[], [], []]
    assert_same(again, fresh, queries)
    assert_same(cached(study, k=3), open_job(make_job(study, k=3)), [fresh.spec("ndcg@3")])
    assert not work[0]


def test_the_same_bytes_in_another_encoding_are_read_again(tmp_path):
    (study := tmp_path / "study").mkdir()
    (study / "truth.csv").write_text("user,item\nu,a\n")
    (study / "runs").mkdir()
    (study / "runs/s.csv").write_bytes(b"user,item\nu,\xa3\n")
    for encoding, letter in (("cp1250", "Ł"), ("cp1252", "£")):
        assert letter in cached(study, encoding=encoding).metadata.items["item"].to_pylist()


def test_a_new_run_costs_only_its_own_work(study, monkeypatch):
    (first := cached(study)).ask([first.spec("ndcg")], first.systems)
    users, items = (first.metadata.users["user"][:5].to_pylist(), first.metadata.items["item"][:5].to_pylist())
    pd.DataFrame({"user": users, "item": items, "rank": 1}).to_csv(study / "runs" / "new.csv", index=False)
    reads, tasks = counted(monkeypatch, contents, "read"), counted(monkeypatch, ThreadExecutor, "compute")
    (again := cached(study)).ask([first.spec("ndcg")], again.systems)
    assert [entry.system for (entry,) in reads] == ["new"]
    assert {key.system for call in tasks for key, _ in call[2]} == {"new"}


def test_after_each_change_of_a_file_a_setting_or_a_run(study):
    rng = np.random.default_rng(5)
    check(study)
    for flags in (
        {"threshold": 4},
        {"threshold": 4, "ties": "best"},
        {"threshold": 2, "ties": "best"},
        {"preset": "trec_eval"},
        {"audience": "all"},
        {"primitive": "parts"},
        {"primitive": "timed"},
        {"column": "truth.rating="},
        {"derive": "x=fuse(parts,timed)"},
        {"derive": "x=fallback(few,timed)", "primitive": "x"},
    ):
        check(study, **flags)
    for _ in range(2):  # a run comes, and then changes
        run(rng).to_csv(study / "runs" / "new.csv", index=False)
        check(study, primitive="new")
    (study / "runs" / "new.csv").rename(study / "runs" / "renamed.csv")
    check(study)
    for name in ("truth", "history", "items"):
        (path,) = study.glob(f"{name}.*")
        reader, writer = (
            getattr(owner, f"{verb}_{path.suffix[1:]}") for owner, verb in ((pd, "read"), (pd.DataFrame, "to"))
        )
        writer(reader(path).iloc[::2], path, index=False)
        check(study)


def test_with_some_files_damaged_or_deleted(study):
    rng = np.random.default_rng(0)
    for _ in range(3):
        check(study)
        DiskCache().flush()
        for path in sorted(study.parent.glob("cache/*/*")):
            if (fate := rng.integers(4)) == 0:
                path.unlink()
            elif fate == 1:
                (draft := path.with_suffix(".x")).write_bytes(path.read_bytes()[:-70] + rng.bytes(70))
                draft.replace(path)
    shutil.rmtree(study.parent / "cache")
    check(study)


def test_a_users_own_metric_is_never_taken_from_disk(study, own_metrics):
    for value in (1.0, 2.0):
        metrics.register("own")(lambda slots, value=value: slots.groupby("user").size() * 0 + value)
        assert (evaluation := cached(study)).scores(evaluation.spec("own"), ["parts"])["parts"].value == value
