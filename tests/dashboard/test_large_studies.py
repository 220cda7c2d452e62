"""What the pages do differently in a large study. The tests lower the sizes from which a study counts as large."""

import threading

import numpy as np
import pandas as pd
import pytest

from dashboard import server
from dashboard.state import prefetch
from dashboard.widgets import items, panel, verdict
from metrics.analysis import view
from metrics.analysis.statements.verdict import Costs
from metrics.engine.executors.base import ThreadExecutor
from metrics.study import configured
from tests import studies


def test_slow_work_waits_for_a_press(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(panel, "MANY_USERS", 2)
    visitor = visit(studies.by_hand(tmp_path)).go("conventions")
    assert visitor.text.count("For 3 users this takes a while") == 2 and not visitor.app.get("plotly_chart")
    visitor.press("Score under each tool").press("Add the rules one by one")
    assert "takes a while" not in visitor.text and "trec_eval" in visitor.text


@pytest.mark.parametrize("many_lists, first_has_costs", [(2000, False), (10**6, True)])
def test_the_costs_follow_the_verdict_when_there_are_many_lists(visit, monkeypatch, many_lists, first_has_costs):
    drawn, draw = [], verdict.part
    monkeypatch.setattr(view, "MANY_LISTS", many_lists)  # the demo's 2,000 users pass that only if each run counts
    monkeypatch.setattr(verdict, "part", lambda *given, **more: drawn.append(given[1]) or draw(*given, **more))
    visit()
    assert [bool(found.point(Costs)) for found in drawn[-2:]] == [first_has_costs, True]


def test_the_next_pages_are_prepared_in_the_background(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(configured, "BLOCK_USERS", 2)
    visitor = visit(studies.by_hand(tmp_path))
    server.current().prefetcher.wait()
    monkeypatch.setattr(ThreadExecutor, "compute", lambda _, study, tasks, progress: pytest.fail(f"computed {tasks}"))
    assert "good" in visitor.go("ranking").text


def test_preparing_waits_while_a_page_runs(monkeypatch):
    began, prefetcher = threading.Event(), prefetch.Prefetcher()
    monkeypatch.setattr(prefetch, "_steps", lambda view: [lambda progress: began.set()])
    with prefetcher.page():
        prefetcher.prepare("a view")
        assert not began.wait(0.2)
    prefetcher.wait()
    assert began.is_set()


def test_a_table_of_many_users_has_pages_whose_rows_can_be_clicked(visit, tmp_path):
    rows = pd.DataFrame({"user": np.arange(10_001), "item": "a"})
    visitor = visit(studies.write(tmp_path, {"truth": rows, "runs/one": rows})).go("users")
    assert "the facts of 10,001 users" in visitor.text and "Click a row to open that user" in visitor.text
    assert len(visitor.set("user-page", 3).app.dataframe[0].value) == 1


def test_a_long_table_of_misses_is_cut_and_says_so(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(items, "LAZY_ROWS", 2)
    truth = studies.rows("1 a, 2 a, 3 a, 1 b, 1 c", "user", "item")
    study = studies.write(tmp_path, {"truth": truth, "runs/one": studies.rows("1 x, 2 x, 3 c", "user", "item")})
    visitor = visit(study).go("misses")
    assert "The first 2 of 3 items" in visitor.text and "The first 2 of 3 users" in visitor.text
    assert [len(table.value) for table in visitor.app.dataframe] == [2, 2]
