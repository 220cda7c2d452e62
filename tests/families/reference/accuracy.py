"""List relevance and ranking."""

import math
from fractions import Fraction

from tests.families.reference.averages import listed, mean, pool, ratio, rel, rel_mean, rel_users


@rel
def precision(u, denominator="k"):
    return u.h / {"k": u.k, "list": len(u.L), "min": min(u.k, len(u.R))}[denominator]


@rel
def recall(u, denominator="relevant"):
    return u.h / (len(u.R) if denominator == "relevant" else u.capped)


@rel
def f(u, alpha=0.5):
    return 1 / (alpha / precision(u) + (1 - alpha) / recall(u)) if u.h else 0


@pool
def e_measure(users, alpha=0.5):
    return rel_mean(users, lambda u: 1 - f(u, alpha), empty=1)


@rel
def r_precision(u):
    return len(u.R.intersection(list(u.whole)[: len(u.R)])) / len(u.R)


@rel
def hit_rate(u):
    return u.h > 0


def pooled(users, numerator, denominator):
    counted = list(rel_users(users))
    total = sum(numerator(u) for u, as_empty in counted if not as_empty)
    return ratio(total, sum(denominator(u) for u, _ in counted)), len(counted)


@pool
def item_hit_rate(users):
    return pooled(users, lambda u: u.h, lambda u: len(u.R))


def precisions(u):
    return [n / r for n, (r, _) in enumerate(u.hits, 1)]


@rel
def iprec(u, recall=0.5, rounding="ceil"):
    c = {
        "ceil": math.ceil(Fraction(recall).limit_denominator(1000) * len(u.R)),
        "trec9": int(recall * len(u.R) + 0.9),
        "trec10": int(recall * len(u.R) + 0.5),
    }[rounding]
    return max(precisions(u)[max(c - 1, 0) :], default=0)


@rel
def aip(u, points=11, rounding="ceil"):
    return mean(iprec(u, n / (points - 1), rounding) for n in range(points))


@pool
def auc(users, ties=0.5, among="catalog"):
    def listed(u):
        ranked = "rank" in u.s.rows["run"][u.system][0]
        by_score = u.s.order == "score" or (u.s.order == "rank" and not ranked)
        pairs = [(i, j) for i in u.R & set(u.L) for j in set(u.L) - u.R]
        return mean(ties if by_score and u.whole[i] == u.whole[j] else u.L.index(i) < u.L.index(j) for i, j in pairs)

    if among == "listed":
        values = [value for value in map(listed, users) if value is not None]
        return mean(values), len(values)

    def value(u):
        rank = {item: u.L.index(item) if item in u.L else math.inf for item in u.s.I}
        return mean(ties if rank[i] == rank[j] else rank[i] < rank[j] for i in u.R for j in u.s.I - u.R - u.H)

    return rel_mean(users, value, empty=ties)


@rel
def map_(u, denominator="relevant"):
    divisors = {"relevant": len(u.R), "min": u.capped, "k": u.k, "hits": u.h, "list": min(len(u.L), len(u.R))}
    return ratio(sum(precisions(u)), divisors[denominator], 0)


@pool
def gmap(users, epsilon=0.00001, smoothing="add"):
    if not (aps := [0 if as_empty else map_(u) for u, as_empty in rel_users(users)]):
        return None, 0
    if smoothing == "add":
        return math.exp(mean(math.log(ap + epsilon) for ap in aps)) - epsilon, len(aps)
    return math.exp(mean(math.log(max(ap, epsilon)) for ap in aps)), len(aps)


@rel
def mrr(u):
    return 1 / u.hits[0][0] if u.hits else 0


@pool
def arhr(users, denominator="users"):
    return pooled(users, lambda u: sum(1 / r for r, _ in u.hits), lambda u: 1 if denominator == "users" else len(u.R))


def earned(u, gain, gains):
    """Item -> gain."""
    items = u.R | {item for item, rating in u.rating.items() if rating > 0 and gains == "all"}
    g = {item: u.s.gain(u.rating[item]) for item in items}
    return {item: {"linear": g[item], "exp": 2 ** g[item] - 1, "binary": 1}[gain] for item in items}


def gain_mean(users, value, gain, gains):
    return rel_mean(users, lambda u: value(u, earned(u, gain, gains)), eligible=lambda u: earned(u, gain, gains))


def discounted(gains, discount="log2"):
    return sum(g / math.log2(r + 1 if discount == "log2" else max(r, 2)) for r, g in enumerate(gains, 1))


@pool
def cg(users, gain="linear", gains="relevant"):
    return gain_mean(users, lambda u, g: sum(g.get(item, 0) for item in u.L), gain, gains)


@pool
def dcg(users, gain="linear", discount="log2", gains="relevant"):
    return gain_mean(users, lambda u, g: discounted([g.get(item, 0) for item in u.L], discount), gain, gains)


@pool
def ndcg(users, gain="linear", discount="log2", ideal="min", gains="relevant"):
    def value(u, g):
        best = sorted(g.values(), reverse=True)
        best = {"min": best[: u.cut], "k": [1] * u.k, "all": best}[ideal]
        return ratio(discounted([g.get(item, 0) for item in u.L], discount), discounted(best, discount), 0)

    return gain_mean(users, value, gain, gains)


@pool
def rbp(users, p=0.8, gain="binary", gains="relevant"):
    def value(u, g):
        unit = {"graded": u.s.g_max, "user_graded": max(g.values())}.get(gain, 1)
        return (1 - p) * sum(ratio(g.get(item, 0), unit, 0) * p ** (r - 1) for r, item in enumerate(u.L, 1))

    return gain_mean(users, value, "binary" if gain == "binary" else "linear", gains)


def utilities(u, items, half_life=5, neutral=None):
    """Item -> its term of the half-life utility."""
    neutral = u.s.neutral if neutral is None else neutral
    rated = [(r, item) for r, item in enumerate(items, 1) if item in u.rating]
    return {item: max(u.rating[item] - neutral, 0) / 2 ** ((r - 1) / (half_life - 1)) for r, item in rated}


@rel
def hlu(u, **options):
    return sum(utilities(u, u.L, **options).values())


@pool
def hlu_normalized(users, **options):
    def best(u):
        return sum(utilities(u, sorted(u.rating, key=u.rating.get, reverse=True)[: u.cut], **options).values())

    return pooled(users, lambda u: hlu(u, **options), best)


@rel
def err(u, discount="rank", max_grade=None):
    total, unsatisfied = 0, 1
    for r, item in enumerate(u.L, 1):
        stop = (2 ** u.g.get(item, 0) - 1) / 2 ** (max_grade or u.s.g_max)
        total += unsatisfied * stop / (r if discount == "rank" else math.log2(r + 1))
        unsatisfied *= 1 - stop
    return total


@rel
def q_measure(u, beta=1):
    got, best = [u.g.get(item, 0) for item in u.L], sorted(u.g.values(), reverse=True)
    terms = [(n + beta * sum(got[:r])) / (r + beta * sum(best[:r])) for n, (r, _) in enumerate(u.hits, 1)]
    return sum(terms) / u.capped


@rel
def gap(u):
    g = [u.g.get(item, 0) for item in u.L]
    return ratio(sum(min(g[m], g[r]) / (r + 1) for r in range(len(g)) for m in range(r + 1)), sum(u.g.values()), 0)


def above(u, r):
    """The relevant, the judged non-relevant and the unjudged items above a rank."""
    pooled = set(u.L[: r - 1]) & set(u.s.truth[u.name])
    return len(pooled & u.R), len(pooled & set(u.rating) - u.R), len(pooled - set(u.rating))


@rel
def infap(u):
    total = 0
    for r, _ in u.hits:
        a, b, unjudged = above(u, r)
        total += 1 / r + (a + b + unjudged) / r * (a + 1e-5) / (a + b + 2e-5)
    return total / len(u.R)


@rel
def bpref(u):
    n, size = len(u.rating) - len(u.R), len(u.R)
    return sum(1 - min(b, size) / min(n, size) if (b := above(u, r)[1]) else 1 for r, _ in u.hits) / size


@listed
def judged(u):
    return mean(item in u.rating for item in u.L)
