"""Every page on every kind of study."""

from functools import partial
from pathlib import Path

import pytest

import metrics
from dashboard.resources import DEMO, PACKAGE
from tests import studies

PAGES = sorted(path.stem for path in (PACKAGE / "views").glob("[a-z]*.py"))
MOVIETWEETINGS = Path(__file__).parents[3] / "shared/data/movietweetings"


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
        assert len(text) > 40 and " nan" not in text and "<img" not in visitor.markup, page


@pytest.mark.parametrize("metric", ["Gini", "RMSE", "Head share", "Click-through rate", "Log loss"])
def test_any_metric_can_be_the_main_one(visit, metric):
    visitor = visit(metric=metric)
    for page in ("overview", "compare", "users", "user", "segments", "tradeoffs", "discovery"):
        assert len(visitor.set("metric", metric).go(page).text) > 40, page


def test_with_no_truth_the_users_pages_take_a_metric_with_a_value_for_each(visit, tmp_path):
    visitor = visit(studies.from_demo(tmp_path, truth=False, users=60))
    assert "Intra-list diversity@10 for each of 60 users" in visitor.go("users").text
    assert "Intra-list diversity@10 in each group" in visitor.go("segments").text


def test_a_saved_evaluation_fills_the_same_pages_but_for_the_raw_lists(visit, tmp_path):
    metrics.evaluate(DEMO).save(tmp_path / "demo.recscope")
    visitor = visit(tmp_path / "demo.recscope")
    texts = {page: visitor.go(page, unfold=True).text for page in PAGES}
    assert "factors leads on nDCG@10" in texts["overview"]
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
    assert visitor.app.number_input(key="threshold").value == 8
    for page in PAGES:
        assert len(visitor.go(page, unfold=True).text) > 40, page
