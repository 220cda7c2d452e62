"""Rating error, classification and rank correlation."""

import math
from itertools import combinations
from statistics import correlation

from tests.families.reference.averages import counted_mean, defined, mean, pool, ratio
from tests.families.reference.plain import Missing


def all_pairs(users):
    return [pair for u in users for pair in u.pairs]


def error(users, power, root, per_user):
    def of(pairs):
        return mean(abs(p - rating) ** power for p, rating, _ in pairs) ** root if pairs else None

    if per_user:
        return counted_mean(of(u.pairs[: u.cut]) for u in users)
    return of(all_pairs(users)), len(all_pairs(users))


@pool
def mae(users, per_user=False):
    return error(users, 1, 1, per_user)


@pool
def mse(users, per_user=False):
    return error(users, 2, 1, per_user)


@pool
def rmse(users, per_user=False):
    return error(users, 2, 0.5, per_user)


@pool
def prediction_coverage(users):
    rows = sum(len(u.rating) for u in users)
    return ratio(len(all_pairs(users)), rows), rows


def verdicts(users, cut):
    """(said relevant, is relevant) per pair."""
    cut = next(value for value in (cut, users[0].s.threshold, 0.5) if value is not None)
    return [(p >= cut, relevant) for p, _, relevant in all_pairs(users)]


@pool
def accuracy(users, cut=None):
    return counted_mean(said == real for said, real in verdicts(users, cut))


@pool
def prediction_precision(users, cut=None):
    return mean(real for said, real in verdicts(users, cut) if said), len(all_pairs(users))


@pool
def prediction_recall(users, cut=None):
    return mean(said for said, real in verdicts(users, cut) if real), len(all_pairs(users))


@pool
def prediction_f(users, alpha=0.5, cut=None):
    (p, count), (r, _) = prediction_precision(users, cut), prediction_recall(users, cut)
    if p and r:
        return 1 / (alpha / p + (1 - alpha) / r), count
    # With no true positive it is 0, provided that a side with any weight is defined.
    return 0 if (alpha > 0 and p is not None) or (alpha < 1 and r is not None) else None, count


def separation(pairs, ties):
    return mean(ties if a == b else a > b for a, _, yes in pairs if yes for b, _, also in pairs if not also)


@pool
def prediction_auc(users, ties=0.5):
    return separation(all_pairs(users), ties), len(all_pairs(users))


@defined
def gauc(u, ties=0.5):
    return separation(u.pairs, ties)


def probabilities(users):
    if not all(0 <= p <= 1 for p, _, _ in all_pairs(users)):
        raise Missing
    return [(p, relevant) for p, _, relevant in all_pairs(users)]


@pool
def log_loss(users):
    clipped = [(min(max(p, 1e-15), 1 - 1e-15), y) for p, y in probabilities(users)]
    return counted_mean(-math.log(p if y else 1 - p) for p, y in clipped)


@pool
def brier(users):
    return counted_mean((p - y) ** 2 for p, y in probabilities(users))


def compared(u, on):
    """(rating, system value) per item."""
    if on == "predictions":
        return [(rating, p) for p, rating, _ in u.pairs]
    return [(u.rating[item], -r) for r, item in enumerate(u.L, 1) if item in u.rating]


@defined
def spearman(u, on="predictions"):
    columns = list(zip(*compared(u, on), strict=True))
    if not columns or any(len(set(column)) < 2 for column in columns):
        return None
    return correlation(*([sum(b < a for b in xs) + (xs.count(a) + 1) / 2 for a in xs] for xs in columns))


def differences(u, on):
    return [(a[0] - b[0], a[1] - b[1]) for a, b in combinations(compared(u, on), 2)]


@defined
def kendall(u, on="predictions", variant="b"):
    pairs = differences(u, on)
    c, d = sum(x * y > 0 for x, y in pairs), sum(x * y < 0 for x, y in pairs)
    if variant == "b":
        return ratio(c - d, math.sqrt(sum(x != 0 for x, _ in pairs) * sum(y != 0 for _, y in pairs)))
    return ratio(c - d if variant == "a" else 2 * c - len(pairs), len(pairs))


@defined
def ndpm(u, on="predictions", count="tied"):
    products = [x * y for x, y in differences(u, on) if x]
    halves = sum(p == 0 if count == "tied" else p > 0 for p in products)
    return ratio(2 * sum(p < 0 for p in products) + halves, 2 * len(products))
