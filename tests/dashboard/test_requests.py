"""Studies with requests, from the upload to one user's page."""

from tests.by_request.studies import request_tables
from tests.by_request.test_impressions import LOG as IMPRESSIONS
from tests.by_request.test_next_item import LOG, RUN
from tests.dashboard.test_pages import PAGES
from tests.saved.test_version3 import FIXTURE


def test_next_item_is_one_press_away_and_is_kept(visit):
    visitor = visit().upload(**{"truth.csv": LOG.to_csv(index=False).encode(), "run.csv": RUN.data})
    assert "“Next item” on the Data page" in visitor.text
    assert (
        "3 requests from 2 sessions" in visitor.press("Each list predicts the next item").reload().go("overview").text
    )
    text = visitor.go("user").set("id", "1 / 2").text
    assert "The request that you chose Step 2 of session “1” · Step: 2 · Repeat: yes" in text
    assert "What had been seen 2 events, the latest last a b What came next a Their lists" in text
    assert "Session “1” made 2 requests" in text
    visitor.go("data").app.toggle(key="next-item").set_value(False)
    assert "There are no results" in visitor.run().text


def test_a_log_of_impressions_is_a_whole_study(visit):
    visitor = visit().upload(**{"log.csv": IMPRESSIONS.data})
    assert visitor.state.workspace.systems == ["old", "new"]
    assert "2 requests from 1 user" in visitor.go("overview").text
    assert "Request “1” of user “u”" in visitor.go("user").set("id", "u").text


def test_every_page(visit):
    tables = request_tables(users=60)
    frames = {f"{name}_run": run for name, run in tables.pop("run").items()} | tables
    visitor = visit().upload(**{f"{n}.csv": f.to_csv(index=False).encode() for n, f in frames.items() if n != "allow"})
    assert visitor.state.resolved.view.evaluation.metadata.units
    for page in PAGES:
        visitor.go(page)


def test_a_saved_evaluation_lists_a_users_requests(visit):
    visitor = visit().upload(**{"saved.recscope": FIXTURE.read_bytes()})
    assert "User “u” made 3 requests" in visitor.go("user").set("id", "u").text
