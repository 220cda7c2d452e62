"""The two mixing methods, against the published algorithms written out for one user."""

from itertools import product

import numpy as np
import pytest

from metrics.interleaving.mixing import EMPTY, FIRST, NEITHER, SECOND, balanced, team_draft

MIXERS = pytest.mark.parametrize("mix", [team_draft, balanced])


def outcomes(mix, first, second, k, users=400):
    """Every (items, teams) that the coins give for one pair of lists, written as text."""
    a, b = (np.tile(np.array([ord(c) for c in items], dtype=int), (users, 1)) for items in (first, second))
    items, teams = mix(a, b, k, np.random.default_rng(0))
    return {
        ("".join(map(chr, row[row != EMPTY])), "".join("AB-"[t] for t in team[row != EMPTY]))
        for row, team in zip(items, teams, strict=True)
    }


def plain_draft(first, second, coins):
    items, teams = "", ""
    for team in "".join(coins):
        items += next(item for item in (first if team == "A" else second) if item not in items)
        teams += team
    return items, teams


def plain_balanced(first, second, first_starts, k):
    items, a, b = "", 0, 0
    while len(items) < k:
        if a < b or (a == b and first_starts):
            item, a = first[a], a + 1
        else:
            item, b = second[b], b + 1
        items += item if item not in items else ""
    return items


def random_lists(rng, users, longest):
    lists = np.argsort(rng.random((users, 8)), axis=1)[:, :longest]
    return np.where(np.arange(longest) < rng.integers(longest + 1, size=(users, 1)), lists, EMPTY)


@pytest.mark.parametrize("seed", range(10))
def test_full_lists_are_mixed_as_published(seed):
    rng = np.random.default_rng(seed)
    first, second = ("".join(rng.permutation(list("abcdefghi"))[:6]) for _ in range(2))
    drafts = {plain_draft(first, second, coins) for coins in product(["AB", "BA"], repeat=3)}
    assert outcomes(team_draft, first, second, 6) == drafts
    mixed = {plain_balanced(first, second, starts, 6) for starts in (True, False)}
    assert {items for items, _ in outcomes(balanced, first, second, 6)} == mixed


def test_balanced_credits_the_team_that_ranks_an_item_higher():
    assert outcomes(balanced, "abcd", "bcda", 4) == {("abcd", "ABBB"), ("bacd", "BABB")}
    assert outcomes(balanced, "abc", "adc", 4) == {("abdc", "-AB-"), ("adbc", "-BA-")}


def test_identical_lists_are_served_unchanged():
    assert outcomes(team_draft, "abc", "abc", 3) == {("abc", t) for t in ("ABA", "ABB", "BAA", "BAB")}
    assert outcomes(team_draft, "abc", "abc", 10) == {("abc", "AB-"), ("abc", "BA-")}
    assert outcomes(balanced, "abc", "abc", 3) == {("abc", "---")}


@MIXERS
def test_the_rest_of_a_longer_list_counts_for_neither(mix):
    assert outcomes(mix, "a", "xyz", 4) == {("axyz", "AB--"), ("xayz", "BA--")}
    assert outcomes(mix, "", "xyz", 2) == {("xy", "--")}
    assert outcomes(mix, "", "", 2) == {("", "")}


def test_a_round_that_only_one_coin_could_finish_does_not_count():
    assert outcomes(team_draft, "a", "ab", 4) == {("ab", "--")}


@MIXERS
@pytest.mark.parametrize("k", [1, 4, 5, 50])
def test_a_mix_holds_as_many_distinct_items_as_it_can_each_from_its_team(mix, k):
    rng = np.random.default_rng(k)
    first, second = random_lists(rng, 300, 6), random_lists(rng, 300, 4)
    for a, b, items, teams in zip(first, second, *mix(first, second, k, rng), strict=True):
        offered, length = {*a, *b} - {EMPTY}, (items != EMPTY).sum()
        assert length == len(set(items[:length]) & offered) == min(k, len(offered))
        assert set(items[teams == FIRST]) <= set(a) and set(items[teams == SECOND]) <= set(b)
        assert (teams[length:] == NEITHER).all()


@pytest.mark.parametrize("k", [4, 5])
def test_team_draft_gives_each_slot_to_both_teams_equally_whatever_the_lengths(k):
    rng = np.random.default_rng(0)
    _, teams = team_draft(random_lists(rng, 40_000, 8), random_lists(rng, 40_000, 3), k, rng)
    first, second = (teams == FIRST).sum(axis=0), (teams == SECOND).sum(axis=0)
    assert (abs(first - second) <= 3.5 * np.sqrt(first + second)).all()
    assert first[0] > 10_000
