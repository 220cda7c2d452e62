"""The cards of online tests for a random study, and a reader who checks each statement against the raw rows."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import stats

from dashboard.cards import ab_tests, off_policy
from dashboard.cards.card import Card
from metrics.analysis.statements import ab_tests as ab
from metrics.analysis.statements import off_policy as estimates
from metrics.analysis.view import View
from metrics.errors import Unavailable
from metrics.stats.significance import TestConfig
from tests.analysis.helpers import evaluation
from tests.analysis.readers import agrees, numbers, read, reads
from tests.online.logs import ab_log, slots

OLD = (400, 0.1, 0.3, 10)
ARMS = (
    {"new": (400, 0.14, 0.2, 3)},
    {"new": (250, 0.07, 0.4, 30)},
    {"new": OLD},
    {"new": (400, 0.15, 0.3, 10), "poor": (400, 0.05, 0.3, 10), "same": OLD},
    {"new": (400, 0.14, 0, 0), "poor": (400, 0.05, 0.3, 10)},
    {"new": (400, 0.14, 0.2, 10)},
)
# By item: the logging system's chance of showing it, and its reward.
CHANCES, REWARDS = (0.45, 0.3, 0.24, 0.01), (0.1, 0.3, 0.17, 0.9)
COLUMNS = {"click rate": "clicked", "clicks per user": "clicks", "conversion": "bought", "revenue per user": "revenue"}
TITLES = COLUMNS | {"click-through rate": "clicked", "conversion rate": "bought"}


def online_test_cards(seed):
    """Each card's body is replaced by the raw rows."""
    if seed >= 2 * len(ARMS):
        return
    rng = np.random.default_rng(seed)
    log = ab_log(rng, old=OLD, **ARMS[seed % len(ARMS)])
    items = {name: (at + seed) % len(CHANCES) for at, name in enumerate(log["variant"].unique())}
    logged = slots(rng, 1000, CHANCES, np.multiply(REWARDS, 0.02 if seed == 4 else 1))
    truth = pd.DataFrame({"user": range(1000), "item": rng.choice(4, 1000, p=(0.4, 0.3, 0.2, 0.1))})
    runs = {name: truth.assign(item=item) for name, item in items.items()}
    found = evaluation(runs, truth=truth, events=log, logged=logged, allow="sample-ratio")
    view = View(found, found.systems, found.spec("recall"), "old", TestConfig(correction="none"))
    users = log.groupby(["variant", "user"]).agg(
        clicked=("clicked", "mean"), clicks=("clicked", "sum"), revenue=("revenue", "sum")
    )
    raw = SimpleNamespace(
        users=users.assign(bought=1.0 * (users["revenue"] > 0)), logged=logged, items=items, truth=truth
    )
    builders = [ab_tests.split, ab_tests.verdict, ab_tests.agreement, partial(ab_tests.arm_bars, of="ctr")]
    for build in (*builders, off_policy.trust, off_policy.estimates):
        with suppress(Unavailable):
            yield replace(card := build(view), body=raw)
            if build is ab_tests.verdict and (needed := ab.to_settle(card.statement.rows)):
                assert f"{needed}." in card.body.notes
                yield Card(needed, "", raw)


def tested(raw, column, arm, other):
    return stats.ttest_ind(raw.users.loc[arm, column], raw.users.loc[other, column])


def direction(raw, column, arm, other="old"):
    """1 or −1 for a clear difference, and otherwise 0."""
    test = tested(raw, column, arm, other)
    return np.sign(test.statistic) * (test.pvalue < 0.05)


def off(raw):
    return stats.chisquare(raw.users.groupby("variant").size()).pvalue < 0.001


def changes(words):
    found = re.findall(rf"(more|higher|less|fewer|lower) ({'|'.join(COLUMNS)})", words.lower())
    return {COLUMNS[noun]: 1 if how in ("more", "higher") else -1 for how, noun in found}


@reads(ab.ArmSizes)
def _(said, raw, study):
    sizes = raw.users.groupby("variant").size()
    assert ("not split as expected" in str(said)) == off(raw)
    assert {sizes.min(), sizes.max()} <= {read(text)[0] for text in numbers(said)}


@reads(ab.ArmsCompared)
def _(said, raw, study):
    text = str(said)
    columns = [TITLES[one.spec.label.lower()] for one in said.rows[0]]
    clear = {row[0].system: {c: way for c in columns if (way := direction(raw, c, row[0].system))} for row in said.rows}
    if any(len(set(own.values())) > 1 for own in clear.values()):
        words, arm, figures = re.match(r"(.+): (\w+) against old \((.+)\)", text).groups()
        assert changes(words).items() <= clear[arm].items() and set(changes(words).values()) == {1, -1}
        for title, *values in re.findall(r"(\w[\w -]+) (\S+) against ([^;]+)", figures):
            means = raw.users[TITLES[title]].groupby("variant").mean()
            assert agrees(values[0], means[arm]) and agrees(values[1], means["old"])
        return
    assert text.startswith("No clear difference") == (not any(clear.values()))
    for clause in text.split("; "):
        if found := re.match(r"(.+) gets? (.+)", clause):
            everywhere = dict.fromkeys(COLUMNS.values(), 1 if found[2].startswith("better") else -1)
            claimed = everywhere if "all four" in found[2] else changes(found[2])
            assert all(clear[arm] == claimed for arm in re.split(", | and ", found[1]))
        elif "o clear difference" in clause:
            named = {column for noun, column in COLUMNS.items() if noun in clause}
            assert named == {column for column in columns if not any(column in own for own in clear.values())}


@reads(ab.UsersToSettle)
def _(said, raw, study):
    title, arm = re.match(r"If the gap in (.+) between (\w+) and old", str(said)).groups()
    (needed, _), (now, _) = map(read, numbers(said))
    test = tested(raw, TITLES[title], arm, "old")
    assert test.pvalue >= 0.05 and now == len(raw.users.loc[[arm, "old"]])
    # The t statistic grows with the root of the users, and must reach 1.96 + 0.84.
    assert 2.79 <= abs(test.statistic) * np.sqrt(needed / now) <= 2.95


@reads(ab.OrdersAgree)
def _(said, raw, study):
    offline = {name: (raw.truth["item"] == item).mean() for name, item in raw.items.items()}
    online, pairs = (
        raw.users["revenue"].groupby("variant").mean(),
        list(combinations(sorted(offline, key=offline.get), 2)),
    )
    same = sum(online[ahead] > online[behind] for behind, ahead in pairs)
    assert ("same order" in str(said)) == (same == len(pairs))
    assert same == len(pairs) or f"agree on {same} of {len(pairs)} pair" in str(said)
    if found := re.search(r"(\w+) is ahead of (\w+) offline", str(said)):
        assert offline[found[1]] > offline[found[2]] and direction(raw, "revenue", *found.groups()) == -1
    elif "no pair" in str(said):
        assert all(direction(raw, "revenue", ahead, behind) >= 0 for behind, ahead in pairs)


def weights(raw, name):
    return (raw.logged["item"] == raw.items[name]) / raw.logged["propensity"]


def effective(raw, name):
    return weights(raw, name).sum() ** 2 / (weights(raw, name) ** 2).sum()


def doubted(said, raw):
    """The runs that cannot be judged, once it is checked that the statement names each with its reason."""
    thin = {name for name in raw.items if effective(raw, name) < 100}
    poor = {name for name in raw.items if effective(raw, name) * raw.logged["reward"].mean() < 10} - thin
    for words, names in (("little overlap", thin), ("few rewards", poor)):
        found = re.search(rf"oo {words} to tell for ([\w, ]+?)(, which|;| \(|$)", str(said))
        assert set(re.split(", | and ", found[1]) if found else ()) == names
    return thin | poor


@reads(estimates.Support)
def _(said, raw, study):
    assert ("enough overlap" in str(said)) == (not doubted(said, raw))
    if found := re.search(r"an effective (\S+) of (\S+) rows", str(said)):
        assert agrees(found[1], min(effective(raw, name) for name in raw.items)) and agrees(found[2], len(raw.logged))


@reads(estimates.WouldEarn)
def _(said, raw, study):
    judged, reward = raw.items.keys() - doubted(said, raw), raw.logged["reward"]
    gaps = {name: ((weights(raw, name) - 1) * reward).groupby(raw.logged["user"]).mean() for name in judged}
    t = {name: stats.ttest_1samp(own, 0).statistic for name, own in gaps.items()}
    assert str(said).startswith("No estimate") == (not judged)
    assert not judged or agrees(re.search(r"system's (\S+)", str(said))[1], reward.mean())
    if found := re.search(r"(\w+) would earn (\S+), more than", str(said)):
        assert t[found[1]] > 1.8 and agrees(found[2], (weights(raw, found[1]) * reward).mean())
    else:
        assert max(t.values(), default=0) < 2.2
    for names in re.findall(r"[,;] ([\w, ]+?) would earn less", str(said).removeprefix("By IPS")):
        assert all(t[name] < -1.8 for name in re.split(", | and ", names))
