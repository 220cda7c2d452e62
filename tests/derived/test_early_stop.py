"""A greedy re-ranking stops at the depth that is asked for, and no result shows it."""

import numpy as np
import pandas as pd
import pytest

from metrics.analysis import misses
from metrics.analysis.chart_data import default_queries
from metrics.analysis.defaults import everything
from metrics.api import open_job
from metrics.derived import reranking
from metrics.derived.systems import Derived, run_table
from metrics.engine.job import make_job
from metrics.study import configured, similarity
from tests.engine.studies import assert_same_answers

USERS, ITEMS, LENGTH = 30, 120, 45


def opened(*recipes):
    rng = np.random.default_rng(0)

    def rows(count):
        items = [rng.permutation(ITEMS)[:count] for _ in range(USERS)]
        return pd.DataFrame({"user": np.repeat(np.arange(USERS), count), "item": np.concatenate(items)})

    items = pd.DataFrame({"item": range(ITEMS), "categories": rng.choice(["a", "b", "c", "a|d"], ITEMS)})
    run = rows(LENGTH).assign(score=rng.random(USERS * LENGTH))
    return open_job(make_job(run={"s": run}, truth=rows(20), history=rows(8), items=items, derive=list(recipes)))


@pytest.mark.parametrize("block", [7, 1000])
def test_a_top_ten_fills_only_ten_places(monkeypatch, block):
    depths, greedy = set(), reranking._greedy
    monkeypatch.setattr(configured, "BLOCK_USERS", block)
    monkeypatch.setattr(reranking, "_greedy", lambda *given: depths.add(given[2]) or greedy(*given))
    study = opened("new=rerank(s,method=calibrated)")
    study.scores(study.spec("ndcg@10"), ["new"])
    study.findings(10)
    assert depths == {10}


@pytest.mark.parametrize("method", ["calibrated", "mmr"])
def test_every_answer_is_that_of_the_whole_order(monkeypatch, method):
    early, whole = (opened(f"new=rerank(s,method={method})") for _ in range(2))
    queries = default_queries(early, list(map(early.spec, everything(early))))
    queries += [misses.users_who_missed(10, item) for item in range(10)]
    early.ask(queries, early.systems)
    monkeypatch.setattr(Derived, "down_to", lambda *_: None)
    assert_same_answers(early, whole, queries)


def test_lists_that_differ_only_further_down_are_no_copies():
    study = opened(
        "a=rerank(s,method=calibrated)", "b=rerank(s,method=calibrated,depth=10)", "c=rerank(s,method=mmr,strength=0)"
    )
    assert [one.system for one in study.findings(10) if one.code == "identical-systems"] == ["c"]


@pytest.mark.parametrize("strength", [0.1, 0.6, 1])
def test_mmr_by_shared_users_tries_the_top_first_and_ends_as_on_whole_lists(monkeypatch, strength):
    recipe = f"new=rerank(s,method=mmr,similarity=history,depth=4,strength={strength})"
    quick = run_table(opened(recipe), "new")
    monkeypatch.setattr(similarity.SharedUsers, "slight", False)
    monkeypatch.setattr(similarity, "KEPT_CELLS", 0)
    assert quick.equals(run_table(opened(recipe), "new"))
