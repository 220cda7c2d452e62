"""Diversity between and within lists."""

import math
from collections import Counter
from itertools import combinations
from statistics import fmean, pstdev

from tests.families.reference.accuracy import discounted
from tests.families.reference.averages import counted_mean, listed, mean, pool, ratio, rel_mean
from tests.families.reference.discovery import lists, shown


def exposure(users):
    return Counter(item for u in users for item in u.L)


def gini_of(counts, correction=False):
    """By the mean absolute difference, which needs no sorting."""
    return ratio(sum(abs(a - b) for a, b in combinations(counts, 2)), (len(counts) - correction) * sum(counts))


@pool
def aggregate_diversity(users):
    return len(shown(users)), lists(users)


@pool
def inter_user_diversity(users):
    k, filled = max(u.cut or len(u.L) for u in users), [set(u.L) for u in users if u.L]
    return mean(1 - len(a & b) / k for a, b in combinations(filled, 2)), len(filled)


@pool
def gini(users, items="catalog", correction=False, column=None):
    c, s, counts = exposure(users), users[0].s, Counter()
    for item in s.I:
        counts.update(dict.fromkeys(s.values(item, column) if column else [item], c[item]))
    return gini_of([n for n in counts.values() if n or items == "catalog"], correction), lists(users)


@pool
def gini_diversity(users, **options):
    value, count = gini(users, **options)
    return None if value is None else 1 - value, count


def spread_of_rates(users, column, shown, possible):
    """`shown` and `possible` give a user's items for the two sides of each group's rate."""
    s, above, below = users[0].s, Counter(), Counter()
    for counts, items_of in ((above, shown), (below, possible)):
        for item in (item for u in users for item in (items_of(u) & s.I) - u.H):
            counts.update([s.tier(item)] if column == "tier" else s.values(item, column))
    rates = [above[group] / below[group] for group in below]
    return pstdev(rates) / fmean(rates) if any(rates) else None, lists(users)


@pool
def rsp(users, column="tier"):
    return spread_of_rates(users, column, lambda u: set(u.L), lambda u: u.s.I)


@pool
def reo(users, column="tier"):
    return spread_of_rates(users, column, lambda u: set(u.L) & u.R, lambda u: u.R)


@pool
def entropy(users, base=2):
    c = exposure(users)
    return -sum(n / c.total() * math.log(n / c.total(), base) for n in c.values()), lists(users)


def sims(u, similarity):
    return [u.s.sim(i, j, similarity) for i, j in combinations(u.L, 2)]


@listed
def ils(u, pairs="unordered", similarity="auto"):
    return mean(sim * (2 if pairs == "ordered" else 1) for sim in sims(u, similarity))


@listed
def ild(u, similarity="auto"):
    return mean(1 - sim for sim in sims(u, similarity))


@listed
def inverse_similarity(u, floor=0.01, pairs="unordered", similarity="auto"):
    total = sum(1 / max(sim, floor) for sim in sims(u, similarity))
    return total * (2 if pairs == "ordered" else 1) if len(u.L) > 1 else None


@listed
def mmr(u, alpha=0.5, similarity="auto"):
    rows = [[u.s.sim(i, j, similarity) for j in u.L] for i in u.L]
    nearest = [max(row[:r], default=0) for r, row in enumerate(rows)]
    return alpha * u.h - (1 - alpha) * sum(nearest)


def categories(s, items):
    return {category for item in items for category in s.categories(item)}


def liked_categories(u):
    return categories(u.s, u.R)


@pool
def category_coverage(users):
    s = users[0].s
    return len(categories(s, shown(users))) / len(s.all_categories), lists(users)


@pool
def subtopic_recall(users, relevant=False):
    def of_hits(u):
        return len(categories(u.s, u.R & set(u.L))) / len(liked_categories(u))

    if relevant:
        return rel_mean(users, of_hits, eligible=liked_categories)
    return counted_mean(len(categories(u.s, u.L)) / len(u.s.all_categories) for u in users if u.L)


@pool
def alpha_ndcg(users, alpha=0.5):
    def gain(u, item, earlier):
        before = Counter(category for other in earlier if other in u.R for category in u.s.categories(other))
        return math.fsum((1 - alpha) ** before[category] for category in u.s.categories(item)) if item in u.R else 0

    def total(u, items):
        return discounted([gain(u, item, items[:r]) for r, item in enumerate(items)])

    def value(u):
        ideal = []
        while len(ideal) < u.capped:
            ideal.append(max(u.R - set(ideal), key=lambda item: (gain(u, item, ideal), item)))
        return total(u, u.L) / total(u, ideal)

    return rel_mean(users, value, eligible=liked_categories)


def mix(s, items):
    weights = Counter()
    for item in items:
        weights.update({category: 1 / len(s.categories(item)) for category in s.categories(item)})
    return {category: weight / weights.total() for category, weight in weights.items()}


@listed
def miscalibration(u, smoothing=0.01):
    p, q = mix(u.s, u.H), mix(u.s, u.L)
    if not p or not q:
        return None
    return sum(p[c] * math.log2(p[c] / ((1 - smoothing) * q.get(c, 0) + smoothing * p[c])) for c in p)
