"""A study that is computed in blocks of users gives what one block gives."""

import numpy as np
import pytest

from metrics.api import open_job
from metrics.derived.recipes import parse_recipes
from metrics.derived.systems import with_trials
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


def test_trials_on_a_sample_score_its_users_as_all_users_would(full, monkeypatch):
    texts = {"a": "fuse(parts,both)", "b": "fallback(few,popular())", "c": "rerank(parts,method=mmr)"}
    recipes = list(parse_recipes(texts).values())

    def values(among):
        trial, names = with_trials(open_job(make_job(full, derive=DERIVED)), recipes, among)
        return np.array([one.per_user for one in trial.outcomes(trial.spec("ndcg"), names).values()])

    expected = values(None)
    among = np.arange(expected.shape[1]) % 3 > 0
    monkeypatch.setattr(configured, "BLOCK_USERS", 7)
    np.testing.assert_allclose(values(None), expected)
    np.testing.assert_allclose(values(among)[:, among], expected[:, among])
    assert np.nansum(expected[:, among]) > 0
