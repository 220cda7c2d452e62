"""A metric at each snapshot, tested against the one before."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dashboard.cards import service
from dashboard.cards.versions import by_version
from metrics.analysis.curves import over_time
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view import View
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.inputs import Upload
from metrics.saved import open_saved, saved_bytes
from metrics.stats.significance import TestConfig
from tests.analysis.helpers import evaluation, hitting, liking_a
from tests.support import DAY, START

USERS = np.arange(100)
WEEKS = [USERS < 60, (USERS >= 2) & (USERS < 61), USERS < 5, USERS < 60]  # week 3 is broken


def weekly(times=(1, 2, 3, 4)):
    return pd.concat(hitting(flags).assign(snapshot=time) for flags, time in zip(WEEKS, times, strict=True))


def view_of(found, metric="ndcg"):
    return View(found, found.systems, found.spec(metric), found.systems[0], TestConfig())


def test_a_broken_week_is_in_the_heading():
    card = by_version(view_of(evaluation({"s": weekly()}, truth=liking_a(100))))
    assert card.heading == "Regression: nDCG@10 of s fell from 0.5900 to 0.0500 at snapshot 3 (p < 0.001)"
    points = card.statement.versions.points
    assert [point.score for point in points] == pytest.approx([0.6, 0.59, 0.05, 0.6])
    assert [point.status for point in points] == ["first", "unclear", "worse", "better"]
    assert points[1].step.difference.p == pytest.approx(stats.ttest_rel(WEEKS[1] * 1, WEEKS[0] * 1).pvalue)


@pytest.mark.parametrize("timely", [False, True])
def test_users_who_got_no_list_in_one_week_count_as_misses_there(timely):
    weeks = START + 7 * DAY * np.arange(3)
    old = pd.concat(hitting(USERS < 50).assign(snapshot=week) for week in weeks)
    # The users from 20 up get no list in the second week. The others all get a hit.
    new = old[(old["snapshot"] != weeks[1]) | (old["user"].astype(int) < 20)]
    truth = liking_a(100).assign(time=weeks[1] + 60)
    found = evaluation({"old": old, "new": new, "early": old[old["snapshot"] == weeks[0]]}, truth=truth)
    points = by_version(view_of(found), timely=timely).statement.versions.points
    scores = {(point.system, point.time): (point.score, point.count) for point in points}
    assert (scores["old", weeks[1]], scores["new", weeks[1]]) == ((0.5, 100), (0.2, 100))
    assert ("early", weeks[1]) not in scores
    rates = over_time(found, ["old", "new"], "hit")
    assert rates[rates["x"] == pd.to_datetime(weeks[1], unit="s")]["y"].tolist() == [0.5, 0.2]
    assert timely or [point.status for point in points if point.system == "new"] == ["first", "worse", "better"]


def test_a_regression_quotes_the_users_that_its_test_is_over():
    # 50 users get a hit, and then 10 of them do. They are joined by 50 others, who all get one.
    weeks = hitting(USERS[:50] < 50).assign(snapshot=1), hitting((USERS < 10) | (USERS >= 50)).assign(snapshot=2)
    assert by_version(view_of(evaluation({"s": pd.concat(weeks)}, truth=liking_a(100)))).heading == (
        "Regression: nDCG@10 of s fell from 1.000 to 0.200 at snapshot 2, "
        "for the 50 users also scored at the one before (p < 0.001)"
    )


def test_a_list_is_judged_until_the_next_one_or_by_the_whole_truth():
    days = START + DAY * np.arange(3)
    run = pd.DataFrame({"user": "u", "item": ["a", "a", "c"], "snapshot": days})
    view = view_of(
        evaluation({"s": run}, truth=run.assign(item=["a", "b", "c"], time=days + 60)[["user", "item", "time"]]),
        "recall",
    )
    assert list(by_version(view).body.data[0].y) == [1, 0, 1]
    assert list(by_version(view, timely=False).body.data[0].y) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("times", [(1, 2, 3, 4), (0, 1000, 2000, 3000), (202401, 202402, 202403, 202404)])
@pytest.mark.parametrize("timed_truth", [False, True])
def test_numbered_snapshots_are_never_dates(times, timed_truth):
    truth = liking_a(100).assign(time=START) if timed_truth else liking_a(100)
    view = view_of(evaluation({"s": weekly(times)}, truth=truth))
    assert tuple(by_version(view).body.data[0].x) == times
    assert tuple(service.over_time(view, "novel").body.data[0].x) == times[1:]
    assert f"at snapshot {times[2]} " in by_version(view).heading


def test_a_numbered_system_beside_a_dated_one_is_still_charted():
    runs = {"steps": weekly(), "dates": weekly(START + DAY * np.arange(4))}
    card = by_version(view_of(evaluation(runs, truth=liking_a(100).assign(time=START + 60))))
    assert [trace.x[0] for trace in card.body.data[:2]] == [1, START]


def test_it_is_the_same_in_partitions_and_saved(monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 100)
    job = make_job(run={"s": weekly(START + 7 * DAY * np.arange(4))}, truth=liking_a(100))
    saved = open_saved(Upload("saved", saved_bytes(ScoreTable(start(job), ["hit_rate"])))).evaluation
    for found in (start(job, executor=SpillExecutor()), saved):
        heading = by_version(view_of(found, "hit_rate")).heading
        assert heading == "Regression: hit rate@10 of s fell from 0.5900 to 0.0500 at snapshot 2024-10-18 (p < 0.001)"
