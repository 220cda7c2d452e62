"""A version 2 file opens whole in every release. It was written once, and must never be made again.

Users u and v like a in fold 0, and b in fold 1. System b lists "b a" for both in both folds. System a has these seeds:

    seed  u    v    MRR in fold 0  in fold 1
    0     a b  a b  1              1/2
    1     a b  b a  3/4            3/4
    2     b a  b a  1/2            (no run)

Those are a's lists at snapshot 2. At snapshot 1 each of its runs listed "b a" for both users.
"""

import json
import statistics
import zipfile
from pathlib import Path

import pytest

import metrics
from metrics.analysis.aggregations import list_counts
from metrics.analysis.experiments.versions import versions
from metrics.saved import open_saved
from metrics.saved.layout import MANIFEST
from metrics.stats.significance import TestConfig
from tests.replicates.studies import SEEDS, TRUTH

FIXTURE = Path(__file__).with_name("version2.recscope")


def version(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(MANIFEST))["version"]


def test_a_study_with_one_run_is_written_in_the_latest_version_too(tmp_path):
    metrics.evaluate({"s": SEEDS[0]}, truth=TRUTH[0]).save(tmp_path / "saved")
    assert version(tmp_path / "saved") == 2
    assert version(FIXTURE) == 2


def test_scores_and_their_replicates():
    saved = open_saved(FIXTURE).to_dict()
    assert saved["scores"]["a"] == pytest.approx({"mrr": 11 / 16, "catalog_coverage@1": 17 / 24})
    values = {
        "fold=0,seed=0": 1,
        "fold=0,seed=1": 0.75,
        "fold=0,seed=2": 0.5,
        "fold=1,seed=0": 0.5,
        "fold=1,seed=1": 0.75,
    }
    assert saved["replicates"]["a"]["mrr"] == {"sd": statistics.stdev(values.values()), "values": values}
    assert saved["replicates"]["b"]["mrr"]["values"] == {"fold=0": 0.5, "fold=1": 1}


def test_per_user_values_tests_and_chart_data():
    result = metrics.load(FIXTURE)
    assert result.per_user("mrr")["a"].to_dict() == pytest.approx({"u": 2 / 3, "v": 17 / 24})
    row = result.compare("b", metrics="mrr").iloc[0]
    assert (row.difference, row.seeds, row.folds, row.test) == (pytest.approx(-1 / 16), 3, 2, "users+seeds+folds")
    exposure = open_saved(FIXTURE).evaluation.table(list_counts.exposure(2), ["a"])
    assert exposure[["item", "lists", "hits"]].to_numpy().tolist() == [[0, 2, 1], [1, 2, 1]]


def test_scores_at_each_snapshot():
    saved = open_saved(FIXTURE).evaluation
    first, second = versions(saved, saved.spec("mrr"), ["a"], TestConfig()).points
    assert (first.score, second.score, second.step.difference.estimate) == pytest.approx((3 / 4, 11 / 16, -1 / 16))
