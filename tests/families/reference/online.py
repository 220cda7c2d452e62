"""Snapshots, policy and event logs."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

from tests.families.reference.averages import counted_mean, defined, listed, mean, pool, ratio, rel
from tests.families.reference.diversity import gini_of
from tests.families.reference.plain import by
from tests.support import DAY


@defined
def temporal_novelty(u):
    lists = list(u.lists.values())
    return mean(mean(all(i not in old for old in lists[:n]) for i in lists[n]) for n in range(1, len(lists)))


@defined
def temporal_diversity(u):
    return mean(mean(item not in old for item in new) for old, new in pairwise(u.lists.values()))


def since_change(u):
    """(days, whether it hits) per list from the change of taste on."""
    start = u.s.changed_at.get(u.name) or min(u.lists, default=0)
    when = {item: u.s.truth[u.name][item]["time"] for item in u.R}
    return [
        ((time - start) / DAY, any(time <= when[item] < end for item in u.lists[time] if item in u.R))
        for time, end in pairwise([*u.lists, math.inf])
        if time >= start
    ]


@defined
def learning_rate(u):
    lists = since_change(u)
    return next((1 / n for n, (_, hit) in enumerate(lists, 1) if hit), 0) if lists else None


@defined
def time_to_hit(u):
    return next((days for days, hit in since_change(u) if hit), None)


@listed
def attribute_share(u, column, value):
    return mean(value in u.s.values(item, column) for item in u.L)


def blocked(u):
    return ["true" in u.s.values(item, "blocked") for item in u.L]


@pool
def blocked_count(users):
    slots = [flag for u in users for flag in blocked(u)]
    return sum(slots), len(slots)


@pool
def blocked_rate(users):
    return counted_mean(flag for u in users for flag in blocked(u))


@listed
def blocked_user_rate(u):
    return any(blocked(u))


def events(users, *kinds):
    own = by("system", users[0].s.rows["events"])[users[0].system]
    shown = by("user", [event for event in users[0].s.rows["events"] if event["event"] == "impression"])
    own = [event for event in own if event["time"] >= min((e["time"] for e in shown.get(event["user"], ())), default=0)]
    return [event for event in own if not kinds or event["event"] in kinds]


@pool
def return_rate(users):
    return counted_mean(len({e["time"] // DAY for e in own}) > 1 for own in by("user", events(users)).values())


@pool
def survey_trust(users):
    return counted_mean(mean(e["value"] for e in own) for own in by("user", events(users, "survey")).values())


@pool
def ctr(users):
    shown = len(events(users, "impression"))
    return ratio(len(events(users, "click")), shown), shown


@pool
def clicks_per_user(users):
    return counted_mean(sum(e["event"] == "click" for e in own) for own in by("user", events(users)).values())


@pool
def target_rate(users, column=None, value=None, item=None):
    def times(rows):
        sessions = defaultdict(list)
        for e in rows:
            sessions[e["user"], e.get("session", e["time"] // DAY)].append(e["time"])
        return sessions

    def is_target(other):
        return other == item if item else value in users[0].s.values(other, column)

    reached = times(e for e in events(users, "click", "view", "purchase") if is_target(e["item"]))
    shown = times(events(users, "impression"))
    return counted_mean(any(time >= min(shown[session]) for time in reached[session]) for session in shown)


@pool
def view_gini(users):
    views = Counter(e["item"] for e in events(users, "view"))
    counts = [views[item] for item in users[0].s.I]
    return gini_of(counts), sum(counts)


@pool
def conversion_rate(users):
    return counted_mean(any(e["event"] == "purchase" for e in own) for own in by("user", events(users)).values())


@pool
def revenue_per_user(users):
    spent = [[e["value"] for e in own if e["event"] == "purchase"] for own in by("user", events(users)).values()]
    return counted_mean(map(sum, spent))


@rel
def hit_value(u, column):
    return sum(u.s.items.get(item, {}).get(column, 0) for _, item in u.hits)


def slots(users):
    """For each logged row: its weight, its reward, and the prediction for the system's item at its position."""
    s, system = users[0].s, users[0].system
    first = min(1, *(row["position"] for row in s.rows["logged"]))
    for row in s.rows["logged"]:
        item = dict(enumerate(s.latest(system, row["user"]), first)).get(row["position"])
        yield (
            (item == row["item"]) / row["propensity"],
            row["reward"],
            s.predictions[system].get(row["user"], {}).get(item, 0),
        )


@pool
def ips(users, clip=math.inf):
    return counted_mean(min(w, clip) * r for w, r, _ in slots(users))


@pool
def snips(users):
    rows = list(slots(users))
    return ratio(sum(w * r for w, r, _ in rows), sum(w for w, _, _ in rows)), len(rows)


@pool
def doubly_robust(users):
    return counted_mean(q + w * (r - q) for w, r, q in slots(users))


@pool
def effective_sample_size(users):
    weights = [w for w, _, _ in slots(users)]
    return ratio(sum(weights) ** 2, sum(w * w for w in weights), 0), len(weights)


@pool
def logged_reward(users):
    return counted_mean(r for _, r, _ in slots(users))
