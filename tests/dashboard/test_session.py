"""Loading files, and choosing in the sidebar."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import metrics
from dashboard.resources import DEMO
from dashboard.state.examples import example_study
from dashboard.state.workspace import Workspace
from metrics.study.settings import Settings
from tests import studies

TRUTH = b"user,item,rating\n1,a,1\n2,b,1\n"
RUN = b"user,item,score\n1,a,2\n1,b,1\n2,a,2\n2,b,1\n"  # MRR (1 + 1/2) / 2


def loaded(visitor):
    return [(file.name, file.entry.kind) for file in visitor.state.workspace.files]


def edit(visitor, name):
    """Open a file on the Data page; returns its token."""
    token = next(file.token for file in visitor.state.workspace.files if file.name == name)
    visitor.app.session_state["open-files"] = {f"file-{token}": True}
    visitor.set(f"file-{token}", True)
    return token


def choose(visitor, token, label, value):
    widget = next(w for w in (*visitor.app.selectbox, *visitor.app.text_input) if w.label == label and token in w.key)
    widget.set_value(value)
    visitor.set(f"file-{token}", True)


def mrr_text(visitor):
    return visitor.set("metric", "MRR").go("overview").text


def test_an_upload_replaces_the_demo_and_its_threshold(visit):
    visitor = visit().upload(**{"test.csv": TRUTH, "als.csv": RUN})
    assert loaded(visitor) == [("test.csv", "truth"), ("als.csv", "run")]
    assert visitor.app.number_input(key="control-threshold").value is None
    assert "als scores 0.750 on MRR@10" in mrr_text(visitor)


def test_a_bad_file_shows_its_error_and_the_others_stay(visit):
    visitor = visit().upload(**{"test.csv": TRUTH, "als.csv": RUN}).upload(**{"bad.csv": b"user,item,score\n1,a,x\n"})
    assert "bad.csv" in visitor.text and "line 2" in visitor.text
    text = mrr_text(visitor)
    assert "als scores 0.750" in text and "Not used: bad.csv" in text


def test_a_damaged_archive_loses_nothing(visit):
    visitor = visit().upload(**{"test.csv": TRUTH, "als.csv": RUN}).upload(**{"study.zip": example_study()[:500]})
    assert "study.zip" in visitor.text and "als scores 0.750" in mrr_text(visitor)


def test_files_of_one_name_are_both_kept_and_a_second_truth_is_set_aside(visit):
    visitor = visit().upload(**{"test.csv": TRUTH, "als.csv": RUN})
    visitor.upload(**{"als.csv": RUN + b"2,c,3\n", "truth.csv": TRUTH + b"3,a,1\n"})
    assert "truth.csv is not used, as test.csv is the truth already" in visitor.text
    assert visitor.app.multiselect(key="control-system").options == ["als", "als (2)"]


def test_role_name_and_columns_can_be_changed(visit):
    visitor = visit().upload(**{"test.csv": TRUTH, "x.csv": b"who,what\n1,a\n1,b\n2,a\n2,b\n"})
    assert "Choose its role" in visitor.text
    token = edit(visitor, "x.csv")
    for label, value in (("Role", "run"), ("User column", "who"), ("Item column", "what"), ("System name", "mine")):
        choose(visitor, token, label, value)
    assert "mine scores 0.750" in mrr_text(visitor)


def test_swapped_columns_raise_a_banner_on_every_result_until_they_are_swapped_back(visit):
    visitor = visit().upload(**{"test.csv": TRUTH, "als.csv": RUN.replace(b"user,item", b"item,user")})
    assert all("look swapped" in visitor.go(page).text for page in ("overview", "ranking", "interleaving"))
    choose(visitor.go("data"), edit(visitor, "als.csv"), "User column", "item")
    text = mrr_text(visitor)
    assert "als scores 0.750" in text and "look swapped" not in text


def test_ties_come_with_their_best_and_worst_case(visit):
    visitor = visit().upload(**{"test.csv": TRUTH, "als.csv": RUN.replace(b",2\n", b",1\n")})
    assert "MRR@10 ↑ 0.5000 0.7500 1.0000" in visitor.go("data", unfold=True).text


def test_the_example_files_load_clean_with_their_settings(visit):
    visitor = visit().upload(**{"example.zip": example_study()})
    assert "The data raised no warning" in visitor.text
    assert visitor.app.number_input(key="control-threshold").value == 4
    assert visitor.app.multiselect(key="control-system").options == ["factors", "item-knn", "popularity"]


def test_a_folders_settings_can_be_dropped_with_its_files(visit):
    visitor = visit().upload(**{"als.csv": RUN, "recscope.toml": b"k = 1", "test.csv": TRUTH})
    assert "als scores 0.500 on MRR@1" in mrr_text(visitor)


def test_baselines_are_added_in_one_click(visit, tmp_path):
    visitor = visit(studies.by_hand(tmp_path)).go("data").press("Add popularity and random baselines")
    visitor.press("Keep a copy with this change")
    assert visitor.app.multiselect(key="control-system").options == ["good", "poor", "popularity", "random"]


def test_a_study_is_made_from_ratings_alone(visit):
    visitor = visit().upload(**{"ratings.parquet": (DEMO / "history.parquet").read_bytes()})
    visitor.app.session_state["open-only-ratings-and-no-systems-yet-"] = True
    next(button for button in visitor.run().app.button if button.label == "Make the study").click()
    visitor.set("open-only-ratings-and-no-systems-yet-", True)
    assert visitor.app.multiselect(key="control-system").options == [
        "popularity",
        "recent-popularity",
        "random",
        "item-knn",
        "factors",
        "bias",
    ]
    assert (
        "there is no threshold" in visitor.text and "The data raised no warning" in visitor.set("threshold", 4.0).text
    )


def test_choices_come_from_the_url(visit, tmp_path):
    text = visit(studies.by_hand(tmp_path), k="1", metric="MRR", system="good").text
    assert "good scores 0.667 on MRR@1" in text and "poor" not in text


def test_a_bad_setting_is_explained_and_can_be_undone(visit, tmp_path):
    visitor = visit(studies.by_hand(tmp_path))
    assert "cannot be 'x'" in visitor.set("tiers", "x").text
    assert "good scores 0.833" in mrr_text(visitor.set("tiers", ""))


def test_a_segment_filters_every_page(visit, tmp_path):
    # Only user 007 has two history items.
    visitor = visit(studies.by_hand(tmp_path)).set("metric", "MRR").type("new-condition", "History length: 2")
    assert "good scores 1.000, 100% more than poor at 0.500" in visitor.text


def test_one_visitor_does_not_see_what_another_loads(visit, tmp_path):
    first, second = visit(studies.by_hand(tmp_path)), visit(tmp_path)
    first.upload(**{"secret.csv": RUN}).press("Keep a copy with this change")
    assert "secret" in first.app.multiselect(key="control-system").options
    assert second.run().app.multiselect(key="control-system").options == ["good", "poor"]
    assert visit(tmp_path).app.multiselect(key="control-system").options == ["good", "poor"]


def test_a_zipped_study_cannot_name_a_file_on_the_server(visit, tmp_path):
    folder = studies.by_hand(tmp_path / "study")
    (tmp_path / "private.csv").write_bytes(RUN)
    (folder / "recscope.toml").write_text(f"run = '{tmp_path / 'private.csv'}'")
    archive = shutil.make_archive(tmp_path / "study", "zip", folder)
    visitor = visit().upload(**{"study.zip": Path(archive).read_bytes()})
    assert "a zipped study cannot do" in visitor.text and visitor.state.workspace.demo


def test_visitors_at_once_each_get_their_own_answer(tmp_path):
    workspace = Workspace.open(studies.by_hand(tmp_path))
    # Hits of good: 007 at rank 1 (rating 5), 008 at rank 1 (4), 009 at rank 2 (5).
    expected = {(1, 4): 2 / 3, (2, 4): 5 / 6, (1, 5): 1 / 2, (2, 5): 3 / 4, (3, 1): 5 / 6}

    def mrr(asked):
        evaluation = workspace.evaluation().under(Settings.of(k=asked[0], threshold=asked[1]))
        return evaluation.scores(evaluation.spec("mrr"), ["good"])["good"].value

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(mrr, [*expected] * 8)) == pytest.approx([*expected.values()] * 8)


def test_a_registered_metric_is_in_the_menus_and_the_glossary(visit, tmp_path, own_metrics):
    metrics.register("first_is_a", title="Starts with a", summary="The list opens with a.")(
        lambda slots: (slots.groupby("user")["item"].first() == "a") * 1.0
    )
    visitor = visit(studies.by_hand(tmp_path), system="good").set("metric", "Starts with a")
    assert "good scores 0.667 on starts with a@2" in visitor.text
    assert "The list opens with a." in visitor.go("glossary").set("q", "starts with").text
