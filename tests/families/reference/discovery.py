"""Coverage, confidence, novelty, the long tail and serendipity."""

import math
from itertools import combinations, pairwise, product

from tests.families.reference.accuracy import utilities
from tests.families.reference.averages import counted_mean, defined, listed, mean, pool, ratio, rel
from tests.families.reference.plain import Missing


def shown(users):
    return {item for u in users for item in u.L}


def lists(users):
    return sum(bool(u.L) for u in users)


@pool
def catalog_coverage(users):
    return len(shown(users) & users[0].s.I) / len(users[0].s.I), lists(users)


@pool
def weighted_catalog_coverage(users, denominator="catalog"):
    liked = {item for u in users for item in u.R}
    return ratio(len(shown(users) & liked), len(users[0].s.I if denominator == "catalog" else liked)), lists(users)


@defined
def user_coverage(u, min_items=1):
    return len(u.L) >= min_items


@listed
def unknown_rate(u):
    return mean(item not in u.s.I for item in u.L)


@defined
def training_user_coverage(u):
    return bool(u.H)


@pool
def training_item_coverage(users):
    return counted_mean(item in users[0].s.n_i for item in users[0].s.I)


@listed
def confidence(u, neighbors=5, similarity="history"):
    return mean(mean(sorted(u.s.sim(i, j, similarity) for j in u.H)[-neighbors:]) for i in u.L)


@listed
def familiarity(u):
    return mean(item in u.known for item in u.L)


@listed
def discovery(u):
    return mean(item not in u.known for item in u.L)


@listed
def novelty_precision(u):
    return mean(item in u.R - u.known for item in u.L)


@defined
def novelty_recall(u):
    return mean(item in u.L for item in u.R - u.known) if u.L or u.s.missing == "zero" else None


@listed
def item_novelty(u, similarity="auto"):
    return mean(mean(1 - u.s.sim(i, j, similarity) for j in u.L if j != i) for i in u.L)


@listed
def self_information(u):
    return mean(map(u.s.surprise, u.L))


@rel
def nhlu(u, **options):
    return sum(term * u.s.surprise(item) for item, term in utilities(u, u.L, **options).items())


@listed
def average_popularity(u):
    return mean(u.s.n_i[item] for item in u.L)


@listed
def head_share(u):
    return mean(u.s.tier(item) == "head" for item in u.L)


@listed
def mid_share(u):
    return mean(u.s.tier(item) == "mid" for item in u.L)


@listed
def tail_share(u):
    return mean(u.s.tier(item) == "tail" for item in u.L)


@pool
def transition(users, to="head", pairs="consecutive", **options):
    s = users[0].s
    if pairs == "seed" and not s.item_to_item:
        raise Missing
    steps = {
        "consecutive": lambda u: pairwise(u.L),
        "all": lambda u: combinations(u.L, 2),
        "history": lambda u: product(u.H, u.L),
        "seed": lambda u: product([u.name], u.L),
    }[pairs]
    return counted_mean(s.tier(j) == to for u in users for i, j in steps(u) if s.tier(i) == options.get("from", "head"))


def expected(u, novelty, discount="log", relevance=False):
    weights = {item: 1 / math.log2(r + 1) if discount == "log" else 1 for r, item in enumerate(u.L, 1)}
    return sum(w * novelty(item) for item, w in weights.items() if item in u.R or not relevance) / sum(weights.values())


@listed
def epc(u, **options):
    return expected(u, lambda item: 1 - u.s.n_i[item] / u.s.n, **options)


@listed
def efd(u, **options):
    return expected(u, lambda item: -math.log2(max(u.s.n_i[item], 1) / sum(u.s.n_i.values())), **options)


@listed
def epd(u, similarity="auto", **options):
    distance = {i: mean(1 - u.s.sim(i, j, similarity) for j in u.H) for i in u.L}
    return expected(u, distance.get, **options) if u.H else None


@listed
def unexpectedness(u):
    return len(set(u.L) - set(u.P)) / len(u.L)


@rel
def serendipity(u):
    return len((set(u.L) - set(u.P)) & u.R) / len(u.L)


@rel
def score_unexpectedness(u, scale="rank", gain="linear"):
    s = u.s
    if scale == "rank":
        ours, theirs = ({item: (u.k - r + 1) / u.k for r, item in enumerate(items[: u.k], 1)} for items in (u.L, u.P))
    elif not s.primitive:
        raise Missing
    elif scale == "score":
        ours, theirs = u.whole, {item: s.latest(s.primitive, u.name)[item] for item in u.P}
    else:
        ours, theirs = (s.predictions[system].get(u.name, {}) for system in (u.system, s.primitive))
    both = {item: (ours.get(item), theirs.get(item, None if scale == "prediction" else 0)) for _, item in u.hits}
    leads = {item: max(pair[0] - pair[1], 0) for item, pair in both.items() if None not in pair}
    return sum(lead * (u.g[item] if gain == "linear" else 1) for item, lead in leads.items()) / len(u.L)


@rel
def serendipity_hlu(u, **options):
    return sum(term for item, term in utilities(u, u.L, **options).items() if item not in u.P)


@listed
def unserendipity(u, similarity="auto"):
    return mean(u.s.sim(i, j, similarity) for i in u.L for j in u.H)


@rel
def entropy_diversity(u):
    everyone = [list(u.s.latest(system, u.name))[: u.cut] for system in u.s.snapshots]
    return -sum(p * math.log2(p) for p in (mean(item in items for items in everyone) for _, item in u.hits))
