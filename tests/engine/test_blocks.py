"""A study that is computed in blocks of users gives what one block gives."""

import pytest

from metrics.api import open_job
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.study import configured
from tests.engine.studies import assert_same, every_query, write_full

DERIVED = {"both": "fuse(parts,timed)", "varied": "rerank(parts,method=mmr)", "fresh": "without(both)"}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return write_full(tmp_path_factory.mktemp("full"))


@pytest.mark.parametrize(
    "flags", [{"primitive": "parts", "derive": DERIVED}, {"preset": "lenskit", "ties": "best", "threshold": 4}]
)
def test_every_metric_and_finding(full, monkeypatch, flags):
    whole = open_job(job := make_job(full, **flags))
    queries = every_query(whole)
    whole.ask(queries, whole.systems), whole.findings()
    lists = whole.lists(whole.systems, 3)
    monkeypatch.setattr(configured, "BLOCK_USERS", 11)
    in_blocks = open_job(job)
    assert len(configured.Blocks(in_blocks.configured).spans) > 2
    assert_same(in_blocks, whole, queries)
    assert all((own.item == lists[name].item).all() for name, own in in_blocks.lists(whole.systems, 3).items())


def test_blocks_within_partitions(full, monkeypatch):
    whole = start(job := make_job(full))
    whole.ask(queries := every_query(whole), whole.systems), whole.findings()
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 900)
    monkeypatch.setattr(configured, "BLOCK_USERS", 9)
    assert_same(start(job, executor=SpillExecutor()), whole, queries)
