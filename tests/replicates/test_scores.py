"""Seeds and folds are read from columns, paths and lists, and each is scored alone."""

import shutil

import numpy as np
import pytest

import metrics
from metrics.analysis import catalog, curves, user_scores
from metrics.analysis.chart_data import default_queries
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.saved import open_saved
from tests.engine.agreement import assert_same_answers
from tests.replicates.studies import SEEDS, TRUTH, random_files, stacked, write
from tests.support import pairs, rated


def values(result):
    return {(row.fold, row.seed): row.value for row in result.replicates.astype(object).fillna("").itertuples()}


@pytest.mark.parametrize("way", ["list", "column", "folder", "names", "zip", "run folder", "paths"])
def test_seeds_are_one_system_whichever_way_they_come(way, tmp_path):
    pattern = "runs/s_seed={}.csv" if way in ("names", "paths") else "runs/s/seed={}.csv"
    folder = write(tmp_path / "study", {"truth.csv": TRUTH[0]} | {pattern.format(n): r for n, r in enumerate(SEEDS)})
    runs = {
        "list": {"s": SEEDS},
        "column": {"s": stacked("seed", SEEDS)},
        "run folder": {"s": folder / "runs/s"},
        "paths": sorted(folder.glob("runs/*")),
    }
    if way in runs:
        result = metrics.evaluate(runs[way], truth=TRUTH[0], metrics=["mrr"])
    else:
        result = metrics.evaluate(shutil.make_archive(folder, "zip", folder) if way == "zip" else folder, metrics="mrr")
    assert result.scores["mrr"].to_dict() == {"s": 3 / 4}
    assert values(result) == {("", "0"): 1, ("", "1"): 3 / 4, ("", "2"): 1 / 2}
    assert result.per_user("mrr")["s"].to_dict() == pytest.approx({"u": 5 / 6, "v": 2 / 3})
    assert "duplicate-rows" not in {finding.code for finding in result.findings}


def test_the_mean_is_over_the_seeds_and_then_over_the_folds():
    run = stacked("fold", [stacked("seed", SEEDS), SEEDS[0].assign(seed=0)])
    result = metrics.evaluate({"s": run}, truth=stacked("fold", TRUTH), metrics=["mrr"])
    assert values(result) == {("0", "0"): 1, ("0", "1"): 3 / 4, ("0", "2"): 1 / 2, ("1", "0"): 1 / 2}
    assert (result.scores.iloc[0, 0], result.counts.iloc[0, 0]) == ((3 / 4 + 1 / 2) / 2, 2)


def test_a_run_with_no_fold_serves_every_fold_and_a_missing_fold_is_named():
    result = metrics.evaluate(
        {"all": SEEDS[0], "one": SEEDS[2].assign(fold=1)}, truth=stacked("fold", TRUTH), metrics=["mrr"]
    )
    assert result.scores["mrr"].to_dict() == {"all": 3 / 4, "one": 1}
    assert result.compare("all")["difference"].tolist() == [1 / 2]
    (finding,) = [finding for finding in result.findings if finding.code == "missing-folds"]
    assert (finding.system, finding.summary) == ("one", "it has no run for fold 0")


def test_predictions_with_no_seed_stand_beside_seeded_lists():
    predictions, truth = {"s": rated("prediction", u="a:4", v="a:4")}, rated(u="a:5", v="a:3")
    result = metrics.evaluate({"s": SEEDS}, truth=truth, metrics=["mrr", "mae"], predictions=predictions)
    assert result.scores.loc["s"].tolist() == [3 / 4, 1]
    assert len(result._scored.evaluation.lists(["s"], 2)["s"].item) == 4


def test_lists_with_no_seed_are_shown_beside_seeded_predictions():
    predictions = {"s": stacked("seed", [rated("prediction", u="a:4")] * 2)}
    result = metrics.evaluate({"s": SEEDS[0]}, truth=rated(u="a:5"), predictions=predictions)
    assert len(result._scored.evaluation.of_replicate("seed=1").lists(["s"], 2)["s"].item) == 4


def test_seeds_with_the_same_lists_are_reported():
    result = metrics.evaluate({"s": [SEEDS[0], SEEDS[0]]}, truth=TRUTH[0], metrics=["mrr"])
    assert "identical-seeds" in {finding.code for finding in result.findings}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"fold=0/truth.csv": TRUTH[0], "fold=0/runs/s.csv": SEEDS[0], "fold=1/runs/s.csv": SEEDS[0]},
            "Fold 1 has no truth.*Add the truth of fold 1",
        ),
        (
            {"truth.csv": TRUTH[0], "runs/s/seed=1.csv": SEEDS[0], "runs/s/seed=01.csv": SEEDS[1]},
            r"both runs/s/seed=01.csv and runs/s/seed=1.csv could be the run of s \(seed=1\)",
        ),
        (
            {"truth.csv": TRUTH[0], "runs/s.csv": stacked("seed", SEEDS), "runs/s_seed=1.csv": SEEDS[0]},
            "are both seed=1 of 's'. Remove one",
        ),
        (
            {"truth.csv": TRUTH[0], "runs/s.csv": SEEDS[0], "runs/s_seed=1.csv": SEEDS[1]},
            "s.csv has that name and no seed",
        ),
        ({"truth.csv": TRUTH[0], "runs/s_seed=1.csv": stacked("seed", SEEDS)}, "seed column holds several values"),
        ({"truth.csv": TRUTH[0], "runs/s.csv": SEEDS[0].assign(seed=[1, 1, None, None])}, "others have none"),
        ({"truth.csv": TRUTH[0], "runs/s/seed=1.csv": SEEDS[0][:0]}, "runs/s/seed=1.csv: has no rows"),
        ({"seed=1/truth.csv": TRUTH[0], "seed=2/truth.csv": TRUTH[1]}, "write fold= in place of seed="),
        (
            {
                "truth.csv": TRUTH[0],
                "runs/s.csv": SEEDS[0],
                "fold=0/history.csv": TRUTH[1],
                "fold=1/history.csv": TRUTH[1],
            },
            "fold=0/history.csv and fold=1/history.csv are the history of different folds",
        ),
    ],
)
def test_bad_seeds_and_folds_are_refused(files, message, tmp_path):
    with pytest.raises(metrics.InputError, match=message):
        metrics.evaluate(write(tmp_path, files))


@pytest.mark.parametrize(
    ("paths", "scores"),
    [
        (["f=1.csv", "f=2.csv"], {"s/f=1": 1, "s/f=2": 0.75}),
        (["f=1/seed=0.csv", "f=1/seed=1.csv", "f=2/seed=0.csv"], {"s/f=1": 0.875, "s/f=2": 0.5}),
        (["f=1/reg=0.1.csv", "f=2/reg=0.1.csv"], {"s/f=1/reg=0.1": 1, "s/f=2/reg=0.1": 0.75}),
        (["f=1/lists.csv", "f=2/lists.csv"], {"s/f=1": 1, "s/f=2": 0.75}),
        (["day=1/lists.csv"], {"s": 1}),
    ],
)
def test_folders_may_name_parameters(paths, scores, tmp_path):
    files = {f"runs/s/{path}": lists for path, lists in zip(paths, SEEDS, strict=False)}
    result = metrics.evaluate(write(tmp_path, files | {"truth.csv": TRUTH[0]}), metrics="mrr@2")
    assert result.scores["mrr@2"].to_dict() == scores


def test_a_split_for_each_seed_is_refused_and_can_be_read_as_folds():
    inputs = {"run": {"s": stacked("seed", SEEDS[:2])}, "truth": stacked("seed", TRUTH), "metrics": "mrr@2"}
    with pytest.raises(metrics.InputError, match="fold=seed"):
        metrics.evaluate(**inputs)
    assert metrics.evaluate(**inputs, column="fold=seed").scores.loc["s", "mrr@2"] == (1 + 0.75) / 2


def test_seeds_that_were_given_as_systems_are_pointed_out():
    def count(*names):
        result = metrics.evaluate(dict(zip(names, SEEDS, strict=True)), truth=TRUTH[0], metrics="mrr@2")
        return sum(finding.count for finding in result.findings if finding.code == "ungrouped-seeds")

    assert count("bpr_seed1", "bpr_seed=2", "als_seed1") == 2
    assert count("bpr_seed1", "als_seed1", "linseed2") == 0


def test_charts_show_the_mean_run_and_not_a_merged_one():
    # Each seed shows everyone one item of two, so its Gini is that of counts 0 and 2. Merged, they would look even.
    runs = {"s": [pairs(u="a", v="a"), pairs(u="b", v="b")]}
    result = metrics.evaluate(runs, truth=TRUTH[0], metrics=["gini"])
    evaluation = result._scored.evaluation
    lorenz = catalog.mean_lorenz(evaluation, ["s"])
    assert lorenz[["items", "share"]].to_numpy().tolist() == [[0, 0], [0.5, 0], [1, 1]]
    assert lorenz["gini"].iloc[0] == result.scores.iloc[0, 0] > 0
    zeros, _ = user_scores.zeros_and_medians(user_scores.values_of_runs(evaluation, evaluation.spec("mrr"), ["s"]))
    assert zeros == {"s": 1 / 2}


def test_a_band_spans_the_seeds():
    evaluation = metrics.evaluate({"s": SEEDS, "one": SEEDS[1]}, truth=TRUTH[0], k=2)._scored.evaluation
    by_k = curves.against_k(evaluation, evaluation.spec("mrr"), ["s", "one"])[["y", "low", "high"]]
    np.testing.assert_allclose(by_k, [[0.5, 0, 1], [0.75, 0.5, 1], [0.5, np.nan, np.nan], [0.75, np.nan, np.nan]])
    precision = curves.precision_recall(evaluation, ["s"], 11, False)
    np.testing.assert_allclose(precision[["y", "low", "high"]], [[0.75, 0.5, 1]] * 11)


def test_each_run_scores_as_it_would_alone(tmp_path):
    files, texts = random_files(), ["ndcg@3", "gini@3", "self_information@3", "rmse"]
    together = metrics.evaluate(write(tmp_path, files), metrics=texts).replicates
    for (fold, seed), rows in together[together["system"] == "als"].groupby(["fold", "seed"]):
        own = {kind: files[f"fold={fold}/{kind}.csv"] for kind in ("truth", "history")}
        run, predictions = ({"als": files[f"fold={fold}/{k}/als/seed={seed}.csv"]} for k in ("runs", "predictions"))
        alone = metrics.evaluate(run, metrics=texts, predictions=predictions, items=files["items.csv"], **own)
        assert rows["value"].tolist() == pytest.approx(alone.scores.iloc[0].tolist())


def test_partitions_and_a_saved_file_give_what_memory_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 150)
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 1500)
    files = random_files()
    seeds = [files.pop(f"fold=0/runs/bpr/seed={seed}.csv") for seed in (0, 1)]
    folder = write(tmp_path / "study", files | {"fold=0/runs/bpr.csv": stacked("seed", seeds)})
    result = metrics.evaluate(folder, metrics=["ndcg", "gini", "rmse"])
    result.save(tmp_path / "saved.recscope")
    memory, parts = result._scored.evaluation, start(make_job(folder), executor=SpillExecutor())
    queries = default_queries(memory, [])
    assert_same_answers(open_saved(tmp_path / "saved.recscope").evaluation, memory, queries)
    assert_same_answers(parts, memory, queries[:5] + queries[-14:])
    assert len(parts._executor._partitions) > 1 and parts.findings() == memory.findings()
    assert metrics.load(tmp_path / "saved.recscope").compare().equals(result.compare())


def test_a_finding_about_several_seeds_stands_once_under_the_system():
    run = stacked("seed", [pairs(u="a x", v="a b"), pairs(u="x y", v="a b")])
    findings = metrics.evaluate({"s": run}, truth=TRUTH[0], history=pairs(w="a b")).findings
    assert [(one.system, one.count) for one in findings if one.code == "unknown-items"] == [("s", 2)]
