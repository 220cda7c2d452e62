"""A version 1 file opens whole in every release. The values are worked by hand from sample.py."""

import hashlib
import json
import math
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import metrics
from metrics.analysis.aggregations import list_counts, rating_counts
from metrics.engine.queries import OverallScore
from metrics.errors import Unavailable
from metrics.inputs import Upload
from metrics.measures.options import choice
from metrics.measures.registry import REGISTRY
from metrics.saved import is_saved, open_saved
from metrics.saved.evaluation import NOT_SAVED
from metrics.saved.layout import MANIFEST
from tests.saved import sample

FIXTURE = Path(__file__).with_name("version1.recscope")
SECOND = 1 / math.log2(3)
SCORES = {
    "one": [(1 + 1 / 2) / 3, 1 / 3, (1 + SECOND) / 3, 3 / 6, math.sqrt(5 / 4), 2 / 3, 1],
    "two": [1 / 3, 1 / 6, 1 / 3, 3 / 6, math.nan, math.nan, 1 / 2],
}


def check_scores(result):
    assert list(result.scores.columns) == sample.TEXTS
    np.testing.assert_allclose(result.scores.loc[list(SCORES)], list(SCORES.values()))


def test_scores_counts_and_reasons():
    result = metrics.load(FIXTURE)
    check_scores(result)
    assert result.counts.loc["one"].tolist() == [3, 3, 3, 3, 4, 4, 3]
    assert result.unavailable.loc["two", "rmse"] == "needs predictions"


def test_an_upload_opens_too():
    upload = Upload("anything.csv", FIXTURE.read_bytes())
    assert is_saved(upload)
    check_scores(metrics.Result(open_saved(upload)))


def test_per_user_values_and_comparisons():
    result = metrics.load(FIXTURE)
    assert result.per_user("mrr@2").to_dict("list") == {"one": [1, 0.5, 0], "two": [0, 1, 0]}
    assert result.per_user("rmse")["one"].to_dict() == pytest.approx({"u1": math.sqrt(1 / 2), "u2": 2, "u3": 0})
    row = result.compare(metrics="mrr@2").iloc[0]
    assert (row.baseline, row.wins, row.ties, row.losses) == ("two", 1, 1, 1)
    assert row.difference == pytest.approx(1 / 6)


def test_settings_findings_and_roster():
    results = open_saved(FIXTURE)
    metadata = results.evaluation.metadata
    assert (results.evaluation.settings.k, results.evaluation.settings.threshold) == (2, 4)
    assert (metadata.settings["g_max"], metadata.settings["neutral"]) == (5, 17 / 4)
    missing = next(finding for finding in results.findings if finding.code == "missing-lists")
    assert (missing.system, missing.count, missing.examples) == ("two", 1, ({"user": "u3"},))
    assert metadata.systems == {"one": ["run", "predictions", "events"], "two": ["run", "snapshots"]}
    assert (metadata.audience_size, metadata.catalog_size) == (3, 6)
    assert metadata.users["history"].to_pylist() == [1, 2, 1]
    assert metadata.user_columns["country"].to_pylist() == ["NO", "NO", "PE"]
    assert metadata.item_columns["categories"].to_pylist()[1] == ["Drama", "Comedy"]
    digests = {source.label: source.digest for source in metadata.sources}
    assert digests["truth.csv"] == hashlib.sha256(sample.FILES["truth.csv"].encode()).hexdigest()


def test_chart_data():
    evaluation = open_saved(FIXTURE).evaluation
    exposure = evaluation.table(list_counts.exposure(2), ["one"])
    assert exposure[["item", "lists", "hits"]].to_numpy().tolist() == [[0, 3, 1], [1, 1, 0], [2, 2, 1]]
    assert evaluation.table(rating_counts.error_spread(), ["one"])["rows"].sum() == 4
    curve = [OverallScore(evaluation.spec("mrr").at(k)) for k in (1, 2)] + [OverallScore(evaluation.spec("rmse"))]
    assert [score.value for score in evaluation.ask(curve, ["one"])["one"]] == pytest.approx([1 / 3, 1 / 2, 1.25**0.5])


def test_every_saved_metric_is_offered_and_answered():
    evaluation = open_saved(FIXTURE).evaluation
    with zipfile.ZipFile(FIXTURE) as archive:
        questions = json.loads(archive.read(MANIFEST))["questions"]
    assert len(evaluation.held) == sum(question["kind"] == "metric" for question in questions)
    assert evaluation.held[: len(sample.TEXTS)] == sample.TEXTS
    for answer in evaluation.ask([evaluation.spec(text) for text in evaluation.held], ["one"])["one"]:
        assert answer is not NOT_SAVED


def test_what_was_not_saved_says_so():
    evaluation = open_saved(FIXTURE).evaluation
    for text in ("ndcg@20", "lists_a@7"):
        assert evaluation.scores(evaluation.spec(text), ["one"]) == {"one": NOT_SAVED}
    with pytest.raises(Unavailable, match="is not in this saved evaluation"):
        evaluation.table(list_counts.exposure(9), ["one"])
    with pytest.raises(Unavailable, match="needs the raw lists"):
        evaluation.raw  # noqa: B018
    with pytest.raises(metrics.InputError, match="There is no metric 'nonsense'"):
        evaluation.spec("nonsense@2")


def test_a_users_metric_needs_no_registration_and_leaves_none():
    spec = open_saved(FIXTURE).evaluation.spec("lists_a")
    assert (spec.key, spec.sign, spec.label) == ("lists_a@2", -1, "Lists a@2")
    assert "lists_a" not in REGISTRY


def test_a_metric_may_gain_an_option(monkeypatch):
    grown = replace(REGISTRY["ndcg"], options={"later": choice("old new", ""), **REGISTRY["ndcg"].options})
    monkeypatch.setitem(REGISTRY, "ndcg", grown)
    result = metrics.load(FIXTURE)
    check_scores(result)
    assert len(result.per_user("ndcg(later=old,gain=binary)@2")) == 3
    with pytest.raises(metrics.InputError, match="is not in this saved evaluation"):
        result.per_user("ndcg(later=new,gain=binary)@2")


def test_a_metric_may_lose_its_options_or_go(own_metrics):
    REGISTRY["ndcg"] = replace(REGISTRY["ndcg"], options={})
    del REGISTRY["rmse"]
    check_scores(metrics.load(FIXTURE))
