"""What is saved is what is opened."""

import pytest

import metrics
from metrics.analysis.chart_data import default_queries
from metrics.api import run_job
from metrics.engine.job import make_job
from metrics.inputs import Upload
from metrics.saved import open_saved, saved_bytes, write_saved, writing
from tests.engine.agreement import assert_same_answers, assert_same_metadata
from tests.saved import sample


def reopened(results):
    return open_saved(Upload("saved", saved_bytes(results)))


def test_every_metric(tmp_path):
    results = run_job(make_job(sample.write(tmp_path), all=True, preset="trec_eval9", gain_map="4:1,5:3", alpha=0.1))
    saved = reopened(results)
    assert saved.to_dict() == results.to_dict()
    assert (saved.findings, saved.comparing) == (results.findings, {"baseline": "two", "alpha": 0.1})
    assert saved.evaluation.settings == results.evaluation.settings
    assert_same_metadata(saved.evaluation, results.evaluation)
    assert_same_answers(saved.evaluation, results.evaluation, default_queries(results.evaluation, []))
    texts = ["ndcg", "rmse", "gini"]
    assert metrics.Result(saved).compare(metrics=texts).equals(metrics.Result(results).compare(metrics=texts))


def test_a_saved_evaluation_can_be_saved_again(tmp_path):
    results = run_job(make_job(sample.write(tmp_path)))
    again = reopened(reopened(results))
    assert again.to_dict() == results.to_dict()
    assert_same_answers(again.evaluation, results.evaluation, default_queries(results.evaluation, []))


def test_one_metric_under_two_texts_and_findings_at_each_depth(tmp_path):
    results = run_job(make_job(sample.write(tmp_path), metrics=["MRR@2", "mrr", "recall@5"]))
    saved = reopened(results)
    assert saved.to_dict() == results.to_dict()
    for k in (2, 5):
        assert saved.evaluation.findings(k) == results.evaluation.findings(k)


def test_a_run_alone_with_an_odd_name():
    results = run_job(make_job(run={"../a/b é": {"u": ["x", "y"]}}))
    assert reopened(results).to_dict() == results.to_dict()


def test_the_saved_metric_wins_over_todays_of_that_name(tmp_path):
    with sample.own_metric():
        results = run_job(make_job(sample.write(tmp_path), metrics="lists_a"))
        metrics.register("lists_a", direction="higher")(lambda slots: slots.groupby("user").size())
        assert reopened(results).specs["lists_a"].sign == -1


def test_a_failed_save_leaves_the_old_file(tmp_path):
    results, target = run_job(make_job(sample.write(tmp_path / "study"))), tmp_path / "old"
    target.write_text("as it was")

    def interrupt(step, done):
        if step == "Saving" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_saved(results, target, interrupt)
    assert target.read_text() == "as it was"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["old", "study"]


def test_a_hopeless_path_is_refused_before_the_work(tmp_path, monkeypatch):
    results = run_job(make_job(sample.write(tmp_path)))
    monkeypatch.delattr(writing, "default_queries")
    with pytest.raises(metrics.InputError, match="there is no folder"):
        write_saved(results, tmp_path / "nowhere" / "file")
