"""From a file in each layout to the scores worked out by hand."""

import pytest

import metrics
from metrics.inputs import Upload
from tests.inputs.samples import NDCG_AT_3, PREDICTIONS, RUNS, SAMPLES, SEVERAL_SYSTEMS, TRUTHS, ZIPPED_STUDY

# User 7 has hits at ranks 2 and 3 of two relevant items, user 8 at 3 of one, and user 9 at 1 of two.
EXPECTED = {
    "ndcg@3": NDCG_AT_3,
    "map@3": ((1 / 2 + 2 / 3) / 2 + 1 / 3 + 1 / 2) / 3,
    "mrr@2": (1 / 2 + 0 + 1) / 3,
    "catalog_coverage@1": 2 / 5,
}


def upload(sample):
    return Upload(sample.file_name, sample.data)


def assert_scores(result, *systems):
    assert result.scores.to_dict("index") == dict.fromkeys(systems, pytest.approx(EXPECTED))


@pytest.mark.parametrize(
    ("run", "truth"), [*((run, "plain truth") for run in RUNS), *(("plain", truth) for truth in TRUTHS)]
)
def test_runs_and_truths(run, truth):
    runs = {"s": upload(SAMPLES[run])}
    assert_scores(metrics.evaluate(runs, truth=upload(SAMPLES[truth]), metrics=list(EXPECTED)), "s")


def test_several_systems_in_one_file():
    truth = upload(SAMPLES["plain truth"])
    assert_scores(metrics.evaluate([upload(SEVERAL_SYSTEMS)], truth=truth, metrics=list(EXPECTED)), "A", "B")


def test_a_zipped_study():
    assert_scores(metrics.evaluate(folder=upload(ZIPPED_STUDY), metrics=list(EXPECTED)), "A", "B")


@pytest.mark.parametrize("name", PREDICTIONS)
def test_predictions(name):
    truth = None if name == "Surprise" else upload(SAMPLES["plain truth"])
    result = metrics.evaluate(predictions={"s": upload(SAMPLES[name])}, truth=truth, metrics=["mae"])
    assert result.scores.loc["s", "mae"] == pytest.approx(0.5)
