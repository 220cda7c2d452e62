"""Every page on every kind of study."""

import json
import re
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import metrics
from dashboard.cards import one_user
from dashboard.resources import DEMO, PACKAGE
from tests import studies
from tests.analysis.helpers import evaluation, liking_a, view_of

PAGES = sorted(path.stem for path in (PACKAGE / "views").glob("[a-z]*.py"))
MOVIETWEETINGS = Path(__file__).parents[3] / "shared/data/movietweetings"


def headings(visitor):
    return re.findall("<h[23]>(.+?)</h[23]>", visitor.markup)


def test_the_routes_are_those_that_were_released():
    released = "overview data glossary compare ranking ratings conventions users user segments items tradeoffs coverage"
    assert {*released.split(), "discovery", "diversity", "time", "policy", "interleaving"} <= set(PAGES)


def test_every_view_is_alive_on_the_demo(visit):
    visitor = visit()
    for page in PAGES:
        text = visitor.go(page, unfold=True).text
        assert visitor.app.title and len(text) > 100, page
        assert "This needs" not in text and "Nothing to show" not in text, page


@pytest.mark.parametrize(
    "make",
    [
        partial(studies.from_demo, systems=1, users=60),
        partial(studies.from_demo, systems=20, users=60),
        partial(studies.from_demo, truth=False, users=60),
        studies.hostile,
        studies.one_row,
        studies.nothing_relevant,
        studies.no_overlap,
        studies.only_predictions,
        studies.only_events,
    ],
    ids=lambda make: getattr(make, "__name__", None) or str(make.keywords),
)
def test_every_page_shows_something_for_an_unusual_study(visit, tmp_path, make):
    visitor = visit(make(tmp_path))
    for page in PAGES:
        text = visitor.go(page, unfold=True).text
        assert headings(visitor) or re.search("This needs|Nothing to show", text) or page == "glossary", page
        assert not re.search(r"\b(nan|None|inf)\b", text), page
        assert not re.search('<img (?!data-picture="data:image/svg)', visitor.markup), page  # but for the demo's covers


@pytest.mark.parametrize("metric", ["Gini", "RMSE", "Head share", "Click-through rate"])
def test_any_metric_can_be_the_main_one(visit, metric):
    visitor = visit(metric=metric)
    # The pages of users say which metric stands in for one that has no value for each user.
    for page in ("overview", "compare", "users", "segments", "discovery"):
        assert metric.lower() in visitor.go(page).text.lower() and headings(visitor), page
    assert any("of user" in heading for heading in headings(visitor.go("user")))
    assert len(headings(visitor.go("tradeoffs"))) == 2


def test_a_main_metric_with_no_value_says_why(visit):
    visitor = visit(metric="Log loss")
    for page in ("overview", "compare", "users", "segments", "tradeoffs", "discovery"):
        assert "needs predictions that are probabilities" in visitor.go(page).text, page


def test_with_no_truth_the_users_pages_take_a_metric_with_a_value_for_each(visit, tmp_path):
    visitor = visit(studies.from_demo(tmp_path, truth=False, users=60))
    assert "Intra-list diversity@10 and the facts of 60 users" in visitor.go("users").text
    assert "Intra-list diversity@10 in each group" in visitor.go("segments").text


def test_a_saved_evaluation_fills_the_same_pages_but_for_the_raw_lists(visit, tmp_path):
    metrics.evaluate(DEMO).save(tmp_path / "demo.recscope")
    visitor = visit(tmp_path / "demo.recscope")
    texts = {page: visitor.go(page, unfold=True).text for page in PAGES}
    assert "factors leads on nDCG@10" in texts["overview"]
    assert "Not tried under other choices" in texts["overview"]
    for page in ("compare", "segments", "items", "tradeoffs"):
        assert "saved evaluation" not in texts[page].replace("A saved evaluation, so", ""), page
    for page in ("user", "conventions"):
        assert "needs the raw lists" in texts[page], page


def test_a_view_that_lacks_an_input_names_the_file(visit, tmp_path):
    visitor = visit(studies.by_hand(tmp_path))
    wanted = {
        "ratings": ["predictions/NAME.csv"],
        "time": ["snapshot column"],
        "policy": ["blocked.csv", "items.csv", "events.csv"],
        "interleaving": ["interleaving.csv"],
    }
    for page, files in wanted.items():
        text = visitor.go(page).text
        assert all(file in text for file in files), page


@pytest.mark.skipif(not MOVIETWEETINGS.is_dir(), reason="the MovieTweetings study is not here")
def test_every_page_opens_on_real_data(visit):
    visitor = visit(MOVIETWEETINGS).press("Count 8 and up as liked")
    assert visitor.app.number_input(key="control-threshold").value == 8
    said = {
        "overview": "The lead over ease is not clear without the 44 users for whom a system has no list",
        "ratings": "No fair winner: item_mean has the best Spearman's ρ, but is set aside for skipping rows",
        "coverage": "Under popular, 1.0% of the catalogue takes at least 80% of the slots",
        "segments": "ease, itemknn, als and puresvd give nothing to the 44 new users",
        "users": "the facts of 1,647 users, of whom 1,280 are scored",
        "discovery": "puresvd is the most novel",
        "conventions": "trec_eval is as run with -c",
    }
    for page in PAGES:
        text = " ".join([visitor.go(page, unfold=True).text, *(one.value for one in visitor.app.text)])
        assert said[page] in text if page in said else headings(visitor) or "This needs" in text, page


@pytest.mark.skipif(not MOVIETWEETINGS.is_dir(), reason="the MovieTweetings study is not here")
def test_stars_with_no_threshold_are_never_called_liked_and_a_note_stands_once(visit):
    visitor = visit(MOVIETWEETINGS).go("ratings")
    assert "Predicted liked" not in visitor.text and "set “Relevant from”" in visitor.text
    for page in ("items", "misses"):
        assert not any("Like" in chart.proto.spec for chart in visitor.go(page).app.get("plotly_chart")), page
    visitor.go("ratings").press("Count 8 and up as liked")
    for _ in range(2):
        assert "Predicted liked" in visitor.run().text and visitor.text.count("3 others: needs predictions") == 1


def test_a_system_at_chance_level_is_neither_bold_for_one_user_nor_shaded():
    lists = {"good": ["b"] * 10 + ["a"] * 90, "fair": ["a"] * 70 + ["b"] * 30, "random": ["a", *map(str, range(99))]}
    runs = {name: pd.DataFrame({"user": range(100), "item": items}) for name, items in lists.items()}
    history = pd.DataFrame({"user": range(100, 200), "item": ["a"] * 90 + ["b"] * 10})
    items = pd.DataFrame({"item": ["b", *lists["random"]]})
    view = view_of(evaluation(runs, truth=liking_a(100), history=history, items=items))
    sheet = one_user.scores(view, 99).body
    at = next(at for at, head in enumerate(sheet.heads) if head.text.startswith("Novelty"))
    assert {row[0].text: row[at].best for row in sheet.rows} == {"good": False, "fair": True, "random": False}
    assert view.standing("self_information").places == {"fair": 1, "good": 0}


def lists_and_predictors(folder):
    predictions = {"predictions/close": "007 a 5, 008 b 4, 009 c 4", "predictions/far": "007 a 1, 008 b 1, 009 c 2"}
    tables = {name: studies.rows(text, "user", "item", "prediction") for name, text in predictions.items()}
    return studies.write(studies.by_hand(folder), tables)


def test_judging_by_rmse_takes_a_baseline_that_has_it(visit, tmp_path):
    visitor = visit(lists_and_predictors(tmp_path), metric="RMSE", baseline="good")
    for page in ("compare", "users", "segments"):
        text = visitor.go(page).text
        assert "The baseline here is close. good has no RMSE" in text and "Data page" not in text, page
    next(box for box in visitor.go("user").app.text_input if box.label == "User id").set_value("007")
    truth = visitor.run().app.dataframe[0].value
    assert truth[["rating", "predicted 0", "predicted 1"]].to_numpy().tolist() == [[5, 5, 1]]


def test_predictors_have_a_leaderboard_of_their_own_from_the_start(visit, tmp_path):
    # close misses one of three rows by 1, so its RMSE is the root of 1/3.
    assert re.search(r"Leaderboard by RMSE.* close 0\.577", visit(lists_and_predictors(tmp_path)).text)


def test_where_a_hidden_system_would_do_the_cure_is_the_sidebar(visit, tmp_path):
    visitor = visit(lists_and_predictors(tmp_path), system="good")
    for page in ("compare", "ratings"):
        text = visitor.go(page).text
        assert "In the sidebar, change “Systems”" in text and "Data page" not in text, page


@pytest.mark.parametrize(
    ("blocked", "words"),
    [("y", "All clear"), ("nowhere", "Nothing was checked"), ("z", "late would show blocked items to users outside")],
)
def test_policy_is_all_clear_only_when_every_list_was_checked(visit, tmp_path, blocked, words):
    tables = {"blocked": {"item": [blocked]}, "runs/late": studies.rows("007 a, stranger z", "user", "item")}
    visitor = visit(studies.write(studies.by_hand(tmp_path), tables))
    text = visitor.go("policy").text
    assert words in text and ("All clear" in text) == (blocked == "y")


def test_policy_names_what_the_loaded_events_lack(visit, tmp_path):
    log = studies.rows("007 a 1 impression good, 007 a 2 click good", "user", "item", "time", "event", "system")
    text = visit(studies.write(studies.by_hand(tmp_path), {"events": log})).go("policy").text
    assert "with a position column" in text and "hold no view" in text and "add events.csv" not in text


def test_numbered_snapshots_are_drawn_as_numbers(visit, tmp_path):
    run = studies.rows("007 a 1, 007 b 2, 007 c 3", "user", "item", "snapshot")
    visitor = visit(studies.write(studies.by_hand(tmp_path), {"runs/steps": run})).go("time")
    visitor.app.segmented_control[0].set_value("Temporal novelty")
    versions, novelty = (json.loads(chart.proto.spec) for chart in visitor.run().app.get("plotly_chart")[:2])
    assert versions["data"][0]["x"] == [1, 2, 3]
    assert novelty["data"][0]["x"] == [2, 3]  # the first list has none before it


def test_one_user_says_when_the_segment_hides_them(visit, tmp_path):
    folder = studies.write(studies.by_hand(tmp_path), {"users": {"user": ["007", "008"], "plan": ["free", "paid"]}})
    for user, hidden in (("007", True), ("008", False)):
        visitor = visit(folder, segment="plan: paid").go("user")
        next(box for box in visitor.app.text_input if box.label == "User id").set_value(user)
        assert ("outside the chosen segment" in visitor.run().text) == hidden


def test_an_items_hit_rate_is_rounded_and_not_cut_off(visit, tmp_path):
    truth, run = studies.rows("1 a, 2 a, 3 b", "user", "item"), studies.rows("1 a, 2 a, 3 a", "user", "item")
    visitor = visit(studies.write(tmp_path, {"truth": truth, "runs/one": run})).go("items")
    assert visitor.app.dataframe[0].value["hit_rate"].tolist() == [0.667]  # 2 of 3; cut off, it reads 66.6%


def test_the_overview_shows_the_decision_of_the_studys_check(visit, tmp_path):
    study = studies.by_hand(tmp_path)
    with (study / "recscope.toml").open("a") as settings:
        settings.write('\n[check]\nno-worse = "mrr"\nbaseline = "good"')
    visitor = visit(study, system="good")
    assert "Unsure: too little data to pass poor" in visitor.text and "users would settle it" in visitor.text
