"""The view is one value. A link, a kept study and a saved evaluation give it back, and nothing changes it silently."""

import hashlib
import random
from urllib.parse import parse_qs, urlencode

import pandas as pd
import pytest

import metrics
from dashboard.library.disk import DiskLibrary
from dashboard.report.render import render_report
from dashboard.session.links import to_parameters, to_view
from dashboard.state.additions import unpack
from dashboard.state.resolving import resolve
from dashboard.state.workspace import Workspace
from metrics.analysis.segments import all_groups
from metrics.analysis.view_state import ViewState
from metrics.inputs import Upload
from metrics.saved import saved_bytes
from tests import studies
from tests.support import pairs

TWO_ITEMS = "History length: 2"  # only user 007


@pytest.fixture
def study(tmp_path):
    return studies.by_hand(tmp_path / "study")


def random_view(rng, systems, segments):
    shown = rng.sample(systems, rng.randint(2, len(systems)))
    choices = {
        "system": shown,
        "baseline": rng.choice(shown),
        "metric": rng.choice(["Recall", "MRR", "map(denominator=min)@3"]),
        "add": rng.sample(["Hit rate", "ndcg(gain=exp)@20", 'attribute_share(column=categories,value="a,b")'], 2),
        "k": rng.randint(1, 20),
        "threshold": rng.choice([3, 3.5, 4]),
        "segment": rng.choice(segments),
        "preset": rng.choice(["trec_eval", "lenskit"]),
        "ties": rng.choice(["id", "worst"]),
        "no-relevant": "zero",
        "primitive": rng.choice(systems),
        "tiers": (0.25, 0.75),
        "gain-map": ((4.0, 1.0), (5.0, 3.5)),
        "seed": 2**62 + 1,
        "item-to-item": True,
        "test": "wilcoxon",
        "correction": rng.choice(["bh", "none"]),
        "alpha": 0.02,
        "page.system-run": rng.choice(systems),
        "page.policy-value-a_b": studies.HOSTILE + "&=?#'\"é",
    }
    return ViewState().changed({name: value for name, value in choices.items() if rng.random() < 0.5})


def shown(resolved):
    view = resolved.view
    scores = [view.evaluation.scores(spec, view.systems) for spec in resolved.view.metrics]
    chosen = view.systems, view.baseline, view.metric.key, view.test_config, view.evaluation.settings, resolved.segment
    return chosen, [spec.key for spec in resolved.view.metrics], [[s.value for s in row.values()] for row in scores]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_view_comes_back_from_a_link_a_kept_study_and_a_saved_file(seed, tmp_path):
    workspace, rng = Workspace.open(studies.from_demo(tmp_path / "study", systems=3, users=40)), random.Random(seed)
    evaluation = workspace.evaluation()
    state = random_view(rng, evaluation.systems, [name for name in all_groups(evaluation) if "History" in name])
    resolved = resolve(workspace, state)
    assert resolved.problems == {}

    for kept in (False, True):
        assert to_view(parse_qs(urlencode(to_parameters(None, state, workspace, kept), doseq=True)), workspace) == state

    id = DiskLibrary(tmp_path / "library", 2**30).create(workspace.with_view(state), "me").id
    kept = DiskLibrary(tmp_path / "library", 2**30).open(id).workspace
    assert kept.view == state and shown(resolve(kept, kept.view)) == shown(resolved)
    from_python = metrics.evaluate(tmp_path / "library" / id, metrics=[spec.key for spec in resolved.view.metrics])
    expected = pd.DataFrame(shown(resolved)[2], columns=resolved.view.systems, dtype=float).T
    assert from_python.scores.loc[resolved.view.systems].to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)

    saved = unpack(Upload("e.recscope", saved_bytes(resolved.to_save(state))))
    assert saved.saved.view == state.without(["segment"])  # it holds those users alone
    assert shown(again := resolve(saved, saved.view)) == shown(resolved)
    assert again.problems == {}


def test_a_link_shows_the_senders_baseline_columns_and_choices_inside_a_page(visit, tmp_path):
    sender = visit(studies.from_demo(tmp_path, systems=3, users=40))
    sender.set("system", ["factors"]).set("system", ["factors", "item-knn", "popularity"]).set("add", ["Hit rate"])
    assert (recipient := sender.link()).text == sender.text and "Hit rate@10" in recipient.text
    assert recipient.state.resolved.view.baseline == "popularity"
    sender.go("ranking").set("points", 5)
    assert sender.link().go("ranking").app.number_input(key="control-points").value == 5


def test_a_released_link_goes_on_top_of_the_folders_settings(visit, study):
    assert "on MRR@2" in visit(study, metric="MRR").text


def test_a_threshold_that_the_folder_sets_can_be_cleared(visit, tmp_path):
    visitor = visit(studies.nothing_relevant(tmp_path)).set("threshold", None)
    for one in (visitor.run(), visitor.link(), visit(tmp_path, threshold="")):
        assert one.state.resolved.view.evaluation.settings.threshold is None


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"system": "nobody"}, "“Systems” names 'nobody', which is not a loaded system"),
        ({"baseline": "nobody"}, "“Baseline” names 'nobody'"),
        ({"primitive": "nobody"}, "“Primitive system” names 'nobody'"),
        ({"segment": "Age: 3"}, "Everyone is shown"),
        ({"metric": "ndgc"}, "Did you mean ndcg"),
        ({"add": "ndgc@5"}, "Did you mean ndcg"),
        ({"tiers": "20,80"}, "“Tiers” cannot be '20,80'"),
        ({"k": "many"}, "“k” cannot be 'many'"),
        ({"seed": "9" * 5000}, "“Seed” cannot be '999"),
        ({"add": [f"ndcg@{k}" for k in range(1, 501)]}, "At most 50 metrics can be added"),
        ({"alpha": "5"}, "“Alpha” cannot be"),
        ({"treshold": "4"}, "'treshold', which is no choice"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_choice_that_cannot_be_followed_gets_a_notice_and_the_leaderboard_stays(visit, study, query, words):
    text = visit(study, **query).text
    assert words in text and "0.833" in text


def test_a_segment_that_a_new_threshold_removes_is_reported_and_comes_back(visit, study):
    # At 5, users 007 and 009 have a liked item and 008 has none. At 4 all three have one, so there are no groups.
    visitor = visit(study, threshold="5", segment="Items liked: none")
    assert "Only one segment is shown, with 1 user" in visitor.text
    assert "Everyone is shown" in visitor.set("threshold", 4.0).text
    assert "Only one segment is shown" in visitor.set("threshold", 5.0).text


def test_a_saved_segment_is_named_everywhere_and_closing_it_restores_the_view(visit, study, tmp_path):
    visitor = visit(study, segment=TWO_ITEMS, metric="Recall")
    data = saved_bytes(visitor.state.resolved.to_save(visitor.state.view))
    before = visitor.press("Show everyone").set("k", 1).state.view
    visitor.upload(**{"e.recscope": data})
    assert all(TWO_ITEMS in visitor.go(page).text for page in ("overview", "compare", "items", "interleaving", "data"))
    view = visitor.reload().state.resolved.view
    assert view.metric.label == "Recall@2"
    assert TWO_ITEMS in render_report(view)
    (tmp_path / "e").write_bytes(data)
    assert any(TWO_ITEMS in finding.message for finding in metrics.load(tmp_path / "e").findings)
    assert visitor.link().go("data").press("Close the saved evaluation").state.view != before  # a guest
    back = visitor.reload().go("data").press("Close the saved evaluation").state
    assert back.view == before and back.workspace.title == "study"


def test_uploaded_settings_change_only_what_they_name(visit, study):
    settings = visit(study, threshold="5").upload(**{"recscope.toml": b"k = 1"}).state.resolved.view.evaluation.settings
    assert (settings.k, settings.threshold) == (1, 5)


def test_an_export_says_what_it_rests_on(visit, study):
    protocol = visit(study, threshold="4", segment=TWO_ITEMS, ties="id").state.resolved.protocol()
    assert protocol == ["k = 2", "relevant from 4", "ties id", TWO_ITEMS, "1 user"]


def test_the_servers_flags_set_the_opening_view(serve, visit, study):
    serve(study, threshold="5", baseline="poor")
    view = visit(study).state.resolved.view
    assert (view.evaluation.settings.threshold, view.k, view.baseline) == (5, 2, "poor")


def test_the_digest_is_of_the_bytes_that_were_scored(study, tmp_path):
    scored = hashlib.sha256((study / "runs/good.csv").read_bytes()).hexdigest()
    evaluation, result = Workspace.open(study).evaluation(), metrics.evaluate(study)
    (study / "runs/good.csv").write_text("user,item\n007,z\n")
    result.save(tmp_path / "saved")
    for one in (evaluation, Workspace.open(tmp_path / "saved").evaluation()):
        assert next(source.digest for source in one.metadata.sources if source.system == "good") == scored


def test_a_frame_that_changes_later_keeps_its_digest(tmp_path):
    run = pairs(u="a b")
    first, second = metrics.evaluate(run), metrics.evaluate(run)
    first.save(tmp_path / "first")
    run["item"] = ["b", "c"]
    second.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
