"""Judging logs: by hand, against SciPy, and on simulated experiments whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metrics.errors import InputError
from metrics.interleaving import judge
from metrics.interleaving.mixing import balanced, team_draft
from metrics.interleaving.preference import sign_test

CLICKS = {"W": (0, 1), "L": (1, 0), "T": (1, 1), ".": (0, 0)}  # on a's item and on b's


def log_of(*records):
    """One string a user, one letter an impression: b wins, loses or ties it, or there is no click."""
    rows = [
        (user, number, item, team, CLICKS[letter][item])
        for user, record in enumerate(records)
        for number, letter in enumerate(record)
        for item, team in enumerate("ab")
    ]
    return pd.DataFrame(rows, columns=["user", "impression", "item", "team", "clicked"])


def simulated(mix, first, second, attraction, rng, users=300):
    items, teams = mix(np.tile(first, (users, 1)), np.tile(second, (users, 1)), len(first), rng)
    clicked = rng.random(items.shape) < np.array(attraction)[items] / np.arange(1, len(first) + 1)
    columns = {"item": items.ravel(), "team": np.array(["a", "b", "neither"])[teams.ravel()]}
    user = np.repeat(np.arange(users), len(first))
    return pd.DataFrame({"user": user, "impression": 1, **columns, "clicked": clicked.ravel()})


def only(result):
    (row,) = result.comparisons.itertuples()
    return row


def codes(result):
    return [finding.code for finding in result.findings]


def test_a_log_worked_by_hand():
    result = judge(log_of("WW.", "WT", "LW", "."))
    row = only(result)
    assert (row.system, row.baseline, row.wins, row.ties, row.losses) == ("b", "a", 4, 1, 1)
    assert row.preference == pytest.approx(4.5 / 6 - 0.5)
    assert row.p == pytest.approx(2 * 6 / 32)
    assert (row.impressions, row.users, row.user_wins, row.user_ties, row.user_p) == (8, 3, 2, 1, 0.5)
    assert result.curve["impressions"].tolist() == [1, 2, 4, 5, 6, 7]
    assert result.curve["preference"].tolist() == pytest.approx([1 / 2, 2 / 4, 3 / 6, 3 / 8, 2 / 10, 3 / 12])
    assert pd.isna(row.winner) and codes(result) == []


def test_the_other_baseline_mirrors_the_result():
    row = only(judge(log_of("WW.", "WT", "LW"), baseline="b"))
    assert (row.system, row.wins, row.losses, row.preference) == ("a", 1, 4, -0.25)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (0, 9), (5, 5), (6, 5), (40, 61), (501_000, 499_000)])
def test_the_sign_test_is_scipys(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_the_interval_is_scipys_bootstrap_of_users_and_the_curve_ends_near_it():
    rng = np.random.default_rng(0)
    records = ["".join(rng.choice(list("WLT"), rng.integers(1, 9), p=rng.dirichlet([1, 1, 1]))) for _ in range(200)]
    points = [record.count("W") + record.count("T") / 2 for record in records]
    expected = stats.bootstrap(
        (points, [len(record) for record in records]),
        lambda won, played, axis: won.sum(axis) / played.sum(axis) - 0.5,
        paired=True,
        method="percentile",
        random_state=rng,
    ).confidence_interval
    result = judge(log_of(*records))
    assert (only(result).low, only(result).high) == pytest.approx(expected, abs=0.003)
    assert tuple(result.curve.iloc[-1][["low", "high"]]) == pytest.approx(expected, abs=0.003)
    assert len(result.curve) == 300


def test_one_busy_user_does_not_make_a_winner():
    result = judge(log_of("W" * 60, *"LLLLWW"))
    assert only(result).p < 0.001 and only(result).low < 0
    assert pd.isna(only(result).winner) and codes(result) == ["votes-disagree"]


def test_random_clicks_favour_neither_team_under_team_draft():
    rng = np.random.default_rng(0)
    result = judge(simulated(team_draft, [0, 1, 2, 3, 4], [1, 2, 3, 4, 0], [0.5] * 5, rng, users=20_000))
    assert only(result).low < 0 < only(result).high < 0.015
    assert codes(result) == []


def test_the_bias_of_balanced_lists_is_flagged():
    result = judge(simulated(balanced, [0, 1, 2, 3], [1, 2, 3, 0], [0.5] * 4, np.random.default_rng(0)))
    assert "unequal-teams" in codes(result) and only(result).p < 0.05 and only(result).winner is None
    assert "900 slots, and a 300" in result.findings[0].message


@pytest.mark.parametrize("mix", [team_draft, balanced])
def test_a_clearly_better_system_wins(mix):
    log = simulated(mix, [0, 1, 2, 3], [3, 2, 1, 0], [0.1, 0.1, 0.7, 0.7], np.random.default_rng(0))
    row = only(judge(log))
    assert row.winner == "b" and row.low > 0


def test_a_click_for_neither_team_is_a_tie():
    log = log_of("W", ".")
    log.loc[len(log)] = [1, 0, 7, "neither", 1]
    row = only(judge(log))
    assert (row.wins, row.ties, row.losses) == (1, 1, 0)


def test_a_second_click_on_an_item_counts_once():
    log = log_of(".T")
    result = judge(pd.concat([log, log.tail(1)]))
    assert only(result).ties == 1 and codes(result) == ["duplicate-rows"]


def test_a_log_of_clicks_alone_is_not_called_unequal():
    result = judge(log_of(*"W" * 30, "L").query("clicked == 1"))
    assert only(result).winner == "b" and codes(result) == ["only-clicks"]


def test_with_three_teams_each_is_judged_where_it_met_the_baseline():
    second = log_of("L", "L", "T").replace({"team": {"b": "c"}}).assign(impression=9)
    rows = judge(pd.concat([log_of("WW"), second])).comparisons
    assert rows[["system", "wins", "ties", "losses"]].to_numpy().tolist() == [["b", 2, 0, 0], ["c", 0, 1, 2]]


def test_no_click_gives_no_numbers():
    result = judge(log_of("..", "."))
    assert result.comparisons[["preference", "low", "high", "p"]].isna().all(axis=None)
    assert result.curve.empty and codes(result) == ["no-clicks"]


@pytest.mark.parametrize(
    ("log", "options", "words"),
    [
        (log_of("W").assign(team="a"), {}, "only 'a'"),
        (log_of("W"), {"baseline": "z"}, "one of a, b"),
        (log_of("W"), {"alpha": 5}, "alpha"),
    ],
)
def test_bad_input_is_refused(log, options, words):
    with pytest.raises(InputError, match=words):
        judge(log, **options)
