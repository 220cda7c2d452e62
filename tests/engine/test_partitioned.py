"""Partitions give what the in-memory engine gives."""

import errno
import gc
import json
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.analysis.aggregations import list_counts
from metrics.engine import starting
from metrics.engine.executors import partitioned, spill
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.raw_evaluation import RawEvaluation
from metrics.engine.starting import start
from metrics.errors import InputError
from metrics.inputs import read
from metrics.study.coding import StudyBuilder
from metrics.study.configured import ConfiguredStudy
from metrics.study.runs import RunRows
from tests.engine.studies import USERS, assert_same, every_query, pairs, run, write_full, write_parts
from tests.saved.sample import own_metric

FEW = ["ndcg@3", "map@all", "mrr", "gini", "auc@all", "rmse", "prediction_auc", "kendall", "inter_user_diversity"]


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 60)
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 200)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return write_full(tmp_path_factory.mktemp("full"))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def both(job):
    return start(job, executor=SpillExecutor()), start(job)


def check(job):
    ours, theirs = both(job)
    assert len(ours._executor._partitions) > 1
    assert_same(ours, theirs, [*map(theirs.spec, FEW), list_counts.overlap(5), list_counts.exposure(5)])
    return {finding.code for finding in ours.findings()}


def test_every_metric_with_every_option(full, monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 600)
    ours, theirs = both(make_job(full, primitive="parts"))
    assert_same(ours, theirs, every_query(theirs, variants=True))
    assert {"tied-scores", "duplicate-rows", "missing-lists", "already-seen"} < {f.code for f in ours.findings()}


def test_every_metric_with_a_partition_for_each_user(rng, tmp_path, monkeypatch):
    """Some partitions then have no truth, no history, no list or no prediction at all."""
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 1)
    full = write_full(tmp_path)
    for name in ("runs/parts", "runs/few.csv", "predictions/parts.csv"):
        (full / name).rename(full / f".{name.replace('/', '')}")
    run(rng, 60, [0, 1, USERS + 1, USERS + 20]).assign(snapshot=rng.choice([1, 2], 60)).to_parquet(
        full / "runs/timed.parquet"
    )
    pd.DataFrame({"user": [0, 0], "item": [0, 1], "prediction": [0.1, 0.7]}).to_csv(
        full / "predictions/timed.csv", index=False
    )
    ours, theirs = both(make_job(full, audience="all", item_to_item=True))
    assert len(ours._executor._partitions) >= 4
    assert_same(ours, theirs, every_query(theirs))


@pytest.mark.parametrize(
    "settings",
    [
        {"ties": "id", "order": "score"},
        {"ties": "worst", "missing": "skip"},
        {"ties": "best", "no_relevant": "zero"},
        {"order": "file", "audience": "all"},
        {"preset": "trec_eval9"},
    ],
    ids=str,
)
def test_settings(full, settings, monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 600)
    check(make_job(full, **settings))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("order", ["shuffled", "by user", "by user, falling"])
def test_part_files_with_text_ids(rng, tmp_path, suffix, order):
    frame, truth = (
        f.assign(user="u" + f.user.astype(str), item="i" + f.item.astype(str)) for f in (run(rng), pairs(rng, 200))
    )
    if order != "shuffled":
        frame = frame.sort_values("user", ascending=order == "by user", kind="stable")
    write_parts(frame, tmp_path / "a", 4, suffix)
    assert "identical-systems" in check(make_job(run={"a": tmp_path / "a", "frame": frame}, truth=truth))


def test_zeros_that_only_a_late_piece_shows(rng, tmp_path):
    frame = run(rng).sort_values("user", ascending=False, kind="stable")
    frame.assign(user=frame.user.map("{:02}".format), item=frame.item.map("{:03}".format)).to_csv(
        tmp_path / "a.csv", index=False
    )
    run(rng).to_parquet(tmp_path / "b.parquet", row_group_size=50)
    assert "ids-matched" in check(make_job(run=[tmp_path / "a.csv", tmp_path / "b.parquet"], truth=pairs(rng, 200)))


def test_several_systems_in_a_file_with_blanks(rng, tmp_path):
    frame = pd.concat([run(rng, 150).assign(model=name) for name in ("z", "a", "m")]).astype({"item": "Int64"})
    frame.iloc[5::40, 1] = pd.NA
    frame.iloc[7::30, 2] = np.nan
    frame.to_csv(tmp_path / "all.csv", index=False)
    assert "missing-values" in check(make_job(run=tmp_path / "all.csv", truth=pairs(rng, 200)))


def test_predictions_that_carry_the_truth(rng, tmp_path):
    truth = pairs(rng, 300).assign(rating=rng.integers(1, 6, 300))
    for name in "ab":
        truth.sample(250).assign(prediction=rng.integers(1, 6, 250)).to_csv(tmp_path / f"{name}.csv", index=False)
    check(make_job(predictions=[tmp_path / "a.csv", tmp_path / "b.csv"], threshold=4))


def test_parts_that_lack_a_score(rng, tmp_path):
    (tmp_path / "a").mkdir()
    for number, frame in enumerate([run(rng, 1200), run(rng, 50).drop(columns="score")]):
        (tmp_path / "a" / f"part-{number}.jsonl").write_text("\n".join(map(json.dumps, frame.to_dict("records"))))
    ours, theirs = both(make_job(run={"a": tmp_path / "a"}, truth=pairs(rng, 200)))
    assert ours.scores(ours.spec("ndcg"), ["a"]) == theirs.scores(theirs.spec("ndcg"), ["a"])


def test_events_alone(full):
    ours, theirs = both(make_job(events=full / "events.csv"))
    assert_same(ours, theirs, [theirs.spec("ctr"), theirs.spec("view_gini")])


def test_a_users_own_metric(full, monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 600)
    with own_metric():
        ours, theirs = both(make_job(full))
        assert_same(ours, theirs, [theirs.spec("lists_a")])


def test_no_answer_holds_on_to_its_partition(full, monkeypatch):
    partitions = []
    monkeypatch.setattr(
        partitioned,
        "ConfiguredStudy",
        lambda *given: partitions.append(weakref.ref(configured := ConfiguredStudy(*given))) or configured,
    )
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 10_000)
    ours, theirs = both(make_job(full))
    queries = every_query(theirs)
    gc.disable()  # a cycle would keep many partitions in memory until the collector comes by
    try:
        answers = ours.ask(queries, ["parts"])
        assert answers and partitions and not any(configured() for configured in partitions)
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("limit", "rows", "in_memory"),
    [("MAX_ROWS", 10**6, True), ("MAX_ROWS", 1000, False), ("MAX_ROWS_PER_FILE", 500, False)],
)
def test_size_chooses_the_engine(full, monkeypatch, limit, rows, in_memory):
    monkeypatch.setattr(starting, limit, rows)
    assert start(make_job(full))._executor.in_memory is in_memory


def test_the_python_api_saves_compares_and_reads_each_file_once(rng, tmp_path, monkeypatch):
    arguments = {"run": {name: tmp_path / f"{name}.csv" for name in "ab"}, "truth": pairs(rng, 200)}
    for path in arguments["run"].values():
        run(rng).to_csv(path, index=False)
    expected = metrics.evaluate(**arguments)
    monkeypatch.setattr(starting, "MAX_ROWS", 0)
    result = metrics.evaluate(**arguments)
    result.save(tmp_path / "saved")
    arguments["run"]["a"].unlink()
    pd.testing.assert_frame_equal(result.per_user("map@3"), expected.per_user("map@3"))
    pd.testing.assert_frame_equal(metrics.load(tmp_path / "saved").compare(), expected.compare())


def test_one_pass_serves_scores_and_findings_and_what_is_held_is_not_scored_again(full, monkeypatch):
    ours, passes = start(make_job(full), executor=SpillExecutor()), []
    answer = ours._executor.each_partition
    monkeypatch.setattr(ours._executor, "each_partition", lambda *given: passes.append(1) or answer(*given))
    specs = [ours.spec("ndcg@7"), ours.spec("ndcg@7")]
    held = ours.ask(specs, ours.systems)
    assert ours.findings(7) and ours.ask(specs, ours.systems) == held and len(passes) == 1
    for key, _ in ours._cache.items():
        ours._cache._forget(key)  # as when others need the room
    assert ours.ask(specs, ours.systems) == held and len(passes) == 1
    del held
    ours.ask(specs, ours.systems)
    assert len(passes) == 2


def test_callers_on_several_threads(full, monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 600)
    ours, theirs = both(make_job(full))
    with ThreadPoolExecutor(4) as pool:
        scores = pool.map(lambda k: ours.scores(ours.spec(f"dcg@{k}"), ["parts"]), range(1, 5))
        assert list(scores) == [theirs.scores(theirs.spec(f"dcg@{k}"), ["parts"]) for k in range(1, 5)]


def test_progress_rises_through_each_step(full):
    steps = {}

    def progress(step, done):
        steps.setdefault(step, []).append(done)

    ours = start(make_job(full), progress, SpillExecutor())
    ours.ask([ours.spec("ndcg")], ours.systems, progress)
    for step in ("Reading the runs", "Sorting the runs by user", "Computing metrics"):
        assert steps[step] == sorted(steps[step]) and 0.8 < steps[step][-1] <= 1


def test_the_temporary_files_go_with_the_evaluation(full):
    evaluation = start(make_job(full), executor=(threads := SpillExecutor()))
    read, fragments = threads._parsed._file, threads._fragments._file
    assert read.closed and not fragments.closed
    del evaluation, threads
    assert fragments.closed


def test_a_bad_cell_in_a_late_piece(tmp_path):
    (tmp_path / "a.csv").write_text("user,item,score\n" + "u,a,1\n" * 2000 + "u,b,high\n")
    with pytest.raises(InputError, match=r"a.csv, line 2002, column 'score'"):
        start(make_job(run=tmp_path / "a.csv"), executor=(threads := SpillExecutor()))
    assert threads._parsed._file.closed and threads._fragments._file.closed


def test_a_full_disk(full, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(spill.pickle, "dump", refuse)
    with pytest.raises(InputError, match=r"No space left on device.*TMPDIR"):
        start(make_job(full), executor=SpillExecutor())


def test_compact_rows_serve_several_studies_unchanged(full):
    job = make_job(full)
    tables = [table for entry in job.entries for table in read(entry)]
    parts = [RunRows.of(table) if table.kind in ("run", "predictions") else table for table in tables]
    before = pickle.dumps(parts)
    for _ in range(2):
        ours, theirs = (RawEvaluation(StudyBuilder().build(given), job.settings) for given in (parts, tables))
        assert_same(ours, theirs, [theirs.spec(text) for text in FEW])
    assert pickle.dumps(parts) == before


def test_padding_and_assumed_scores_are_judged_as_in_memory(tmp_path):
    rows = "".join(f"{user},1,5\n{user},{user + 2},3\n{user},-1,0\n" for user in range(200))
    (lists := tmp_path / "s.csv").write_text("user,item,rating\n" + rows)
    (truth := tmp_path / "t.csv").write_text("user,item,rating\n0,1,5\n0,2,3\n")
    with pytest.raises(InputError, match="equals the truth's ratings"):
        start(make_job(run=[lists], truth=truth), executor=SpillExecutor())
    assert "padding" in check(make_job(run=[lists], truth=truth, column="run.score=rating", audience="all"))
