"""Predictors are compared on the rows that both predict."""

import numpy as np
import pandas as pd
import pytest

from dashboard.tables.scores import comparison_sheet
from metrics.analysis.comparing import compare_pairs, compare_within
from metrics.analysis.score_table import ScoreTable
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.inputs import Upload
from metrics.saved import open_saved, saved_bytes
from metrics.stats.significance import TestConfig
from metrics.study import configured

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"user": np.repeat(np.arange(60), 6), "item": np.tile(np.arange(6), 60)})
TRUTH = ROWS.assign(rating=RNG.integers(1, 6, len(ROWS)))
ERROR, OTHER_ERROR = RNG.normal(0, 1, (2, len(ROWS)))
EASY, EARLY = np.abs(ERROR) < 1, (ROWS["item"] < 5).to_numpy()
FULL, OTHER = (ROWS.assign(prediction=TRUTH["rating"] + error) for error in (ERROR, OTHER_ERROR))
PREDICTIONS = {"full": FULL, "twin": FULL[EASY], "other": OTHER[EARLY], "alike": FULL[EARLY]}
METRICS = ["rmse", "mae@2", "accuracy", "gauc", "prediction_auc", "kendall"]


def job(predictions=PREDICTIONS):
    return make_job(predictions=predictions, truth=TRUTH, threshold=4)


def gap(evaluation, system, baseline, metric="rmse"):
    return compare_pairs(evaluation, [evaluation.spec(metric)], [(system, baseline)], TestConfig())[0][0].difference


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("way", ["memory", "blocks", "partitions"])
def test_a_predictor_gains_nothing_by_skipping_its_hardest_rows(way, monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 300)
    monkeypatch.setattr(configured, "BLOCK_USERS", 16 if way == "blocks" else 100)
    found = start(job(), executor=SpillExecutor() if way == "partitions" else None)
    assert [gap(found, "twin", "full", metric).estimate for metric in METRICS] == [0] * len(METRICS)
    assert gap(found, "twin", "full").p == 1
    both = EASY & EARLY
    assert gap(found, "twin", "other").estimate == pytest.approx(rmse(ERROR[both]) - rmse(OTHER_ERROR[both]))
    (within,) = compare_within(found, found.spec("rmse"), [("twin", "full", np.arange(60) < 30)], TestConfig())
    assert within.difference.estimate == 0
    assert gap(found, "twin", "full", "prediction_coverage").estimate == pytest.approx(EASY.mean() - 1)


def test_with_seeds_the_rows_are_those_that_every_run_predicts():
    assert gap(start(job({"full": FULL, "twin": [FULL[EASY], FULL[EARLY]]})), "twin", "full").estimate == 0


def test_a_saved_evaluation_gives_the_same_or_says_that_it_cannot():
    saved = open_saved(Upload("saved", saved_bytes(ScoreTable(start(job()), ["rmse"])))).evaluation
    both = EASY & EARLY
    assert gap(saved, "twin", "other").estimate == pytest.approx(rmse(ERROR[both]) - rmse(OTHER_ERROR[both]))
    # The shared rows of MAE were not saved.
    assert gap(saved, "alike", "other", "mae").estimate == pytest.approx((abs(ERROR) - abs(OTHER_ERROR))[EARLY].mean())
    (refused,) = compare_pairs(saved, [saved.spec("mae")], [("twin", "full")], TestConfig())[0]
    assert np.isnan([refused.difference.estimate, refused.p_adjusted]).all()
    assert "different rows" in comparison_sheet({"mae": [refused]}, TestConfig()).rows[0][-1].text
