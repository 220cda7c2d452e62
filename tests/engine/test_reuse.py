"""An evaluation computes only what a change affects, and its answers equal those of a fresh one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from metrics.engine.executors import partitioned
from metrics.engine.executors.base import ThreadExecutor
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.raw_evaluation import RawEvaluation
from metrics.engine.starting import read_tables, start
from metrics.inputs import Entry, read
from metrics.kernels import memo
from metrics.kernels.memo import Memo
from metrics.run_key import RunKey
from metrics.study import configured
from metrics.study.coding import StudyBuilder
from metrics.study.runs import RunRows
from metrics.study.settings import Settings
from tests.engine.agreement import assert_same_answers
from tests.engine.studies import USERS, assert_same, every_query, run, write_full
from tests.support import pairs

SETTINGS = Settings.of(k=5, threshold=4)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return make_job(write_full(tmp_path_factory.mktemp("full")))


@pytest.fixture
def parts(job):
    return [RunRows.of(table) if table.kind in ("run", "predictions") else table for table in read_tables(job)]


@pytest.fixture
def sorts(monkeypatch):
    """Grows by one for each run that is sorted and joined."""
    calls, rank_run = [], configured.rank_run
    monkeypatch.setattr(configured, "rank_run", lambda *given: calls.append(1) or rank_run(*given))
    return calls


class Recording(ThreadExecutor):
    def __init__(self):
        super().__init__()
        self.tasks = []

    def compute(self, configured, tasks, progress):
        self.tasks += [(run.system, query.key.split("(")[0]) for run, query in tasks]
        return super().compute(configured, tasks, progress)


def new_run(frame, name="new", **key):
    return RunRows.of(read(Entry("run", frame, name, **key))[0])


def fresh(parts, settings=SETTINGS):
    return RawEvaluation(StudyBuilder().build(parts), settings)


def test_adding_or_renaming_a_run_computes_nothing_of_the_others(parts, sorts):
    builder, cache, executor = StudyBuilder(), Memo(), Recording()

    def computed(parts):
        executor.tasks.clear(), sorts.clear()
        evaluation = RawEvaluation(builder.build(parts), SETTINGS, executor, cache=cache)
        evaluation.ask([evaluation.spec("ndcg"), evaluation.spec("gini")], evaluation.systems)
        evaluation.findings()
        return {system for system, _ in executor.tasks}, len(sorts)

    assert computed(parts) == ({"few", "parts", "timed"}, 5)
    parts.append(new_run(run(np.random.default_rng(1), users=range(USERS)).query("item < 20")))
    assert computed(parts) == ({"new"}, 1)
    parts[-1] = parts[-1].renamed("newer")
    assert computed(parts) == (set(), 0)
    parts.append(new_run(pairs(stranger="unheard-of 3")))
    assert computed(parts)[1] == 1


@pytest.mark.parametrize("settings", [{}, {"audience": "all", "primitive": "parts", "ties": "id"}], ids=str)
def test_after_any_edit_the_answers_are_those_of_a_fresh_study(parts, settings):
    builder, cache, settings = StudyBuilder(), Memo(), Settings.of(k=5, threshold=4, **settings)
    familiar = new_run(run(np.random.default_rng(2), users=range(USERS + 9)).query("item < 20"))
    strange = new_run(pd.DataFrame({"user": ["-1", "7", "x"], "item": ["0", "-5", "y"]}), "strange")
    renamed = [
        p.renamed("few" if p.summary.key.system == "timed" else "timed")
        if isinstance(p, RunRows) and p.summary.key.system != "parts"
        else p
        for p in parts
    ]
    fewer_tables = [part for part in parts if getattr(part, "kind", "") not in ("history", "items")]
    for edited in (parts, [*parts, familiar], [*parts, strange], renamed, fewer_tables, [*fewer_tables, strange]):
        ours, theirs = RawEvaluation(builder.build(edited), settings, cache=cache), fresh(edited, settings)
        assert_same(ours, theirs, every_query(theirs))


def test_a_segment_is_a_mask_over_everyones_values(parts):
    everyone = RawEvaluation(StudyBuilder().build(parts), SETTINGS, executor := Recording())
    queries, flags = every_query(everyone), np.arange(everyone.metadata.users.num_rows) % 3 == 0
    everyone.ask(queries, everyone.systems)
    executor.tasks.clear()
    assert_same_answers(everyone.within(flags), fresh(parts).within(flags), queries)
    recomputed = {name for _, name in executor.tasks}
    assert "gini" in recomputed and "ndcg" not in recomputed


def test_the_rows_of_long_runs_do_not_push_a_segment_out_of_memory(monkeypatch):
    monkeypatch.setattr(memo, "_SHARED", memo._Budget(1_000_000))
    rows = np.arange(100_000)  # 400,000 bytes of item codes, which belong to the study
    lists = pd.DataFrame({"user": rows // 1000, "item": rows % 1000, "rank": rows % 1000 + 1})
    everyone = fresh([new_run(lists)])
    everyone.ask([everyone.spec("aggregate_diversity")], ["new"])
    first = everyone.within(np.arange(100) < 50)
    assert everyone.under(SETTINGS).memo is everyone.memo
    assert everyone.within(np.arange(100) < 50).memo is first.memo


def test_segments_settings_and_lists_work_in_partitions(job, monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 400)
    ours, theirs = start(job, executor=SpillExecutor()), start(job)
    flags, other = np.arange(theirs.metadata.users.num_rows) % 2 == 0, replace(job.settings, ties="worst", k=3)
    ours, theirs = ours.within(flags).under(other), theirs.within(flags).under(other)
    assert_same(ours, theirs, every_query(theirs))
    for user in (None, 5, USERS - 1):
        mine, expected = (evaluation.lists(evaluation.systems, 3, user) for evaluation in (ours, theirs))
        for system, lists in expected.items():
            assert (mine[system].lengths.tolist(), mine[system].item.tolist()) == (
                lists.lengths.tolist(),
                lists.item.tolist(),
            )


def test_runs_of_one_system_are_told_apart_by_their_keys():
    truth = read(Entry("truth", pairs(u="a", v="a")))
    runs = [new_run(pairs(u="a b", v="a b"), "als", seed="1"), new_run(pairs(u="b a", v="a b"), "als", seed="2")]
    evaluation = fresh([*truth, *runs], Settings())
    answers = evaluation.ask_runs([evaluation.spec("mrr")], list(evaluation.metadata.runs))
    scores = {key: outcomes[0].score("").value for key, outcomes in answers.items()}
    assert evaluation.systems == ["als"] and scores == {RunKey("als", "1"): 1, RunKey("als", "2"): 0.75}


@pytest.mark.parametrize(
    ("name", "model", "parameters"),
    [
        ("als_factors=16_reg=0.1", "als", {"factors": "16", "reg": "0.1"}),
        ("item_knn/k=5,learning_rate=1e-3", "item_knn", {"k": "5", "learning_rate": "1e-3"}),
        ("most_popular", "most_popular", {}),
    ],
)
def test_parameters_come_from_the_name(name, model, parameters):
    assert (RunKey(name).model, RunKey(name).parameters) == (model, parameters)
