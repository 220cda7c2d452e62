"""A case worked by hand for every metric."""

from functools import cache
from math import log, log2, sqrt

import pytest

from metrics.measures.registry import REGISTRY
from metrics.measures.spec import parse_spec
from metrics.study.settings import Settings
from tests.support import DAY, START, evaluate, pairs, rated, table


def dated(frame, column):
    """The column counts days."""
    return frame.assign(**{column: START + frame[column] * DAY})


# R = {a, b, d}, hit at ranks 2 and 5. c and f are judged and not relevant, e is unjudged. The mean rating is 3.2.
ONE_LIST = {
    "run": pairs(u="c b e x a"),
    "truth": rated(u="a:5 b:4 c:2 d:4 e:_ f:1"),
    "history": pairs(u="y z", v="x"),
    "threshold": 4,
    "k": 5,
}
# u finds their one item first; v finds one of two in second place; w has no list.
THREE_USERS = {"run": pairs(u="a b", v="a c"), "truth": pairs(u="a", v="c d", w="a"), "k": 2}
# Errors of u: 1, 2, 1 and 0, from the highest prediction down; of v: 1. One row of v has no prediction.
PREDICTIONS = {
    "truth": rated(u="a:4 b:2 c:4 d:1", v="a:5 b:1"),
    "predictions": rated("prediction", u="a:5 b:4 c:3 d:1", v="a:4"),
    "threshold": 4,
}
PROBABILITIES = {"truth": rated(u="a:1 b:0"), "predictions": rated("prediction", u="a:0.8 b:0.5")}
ONE_SWAP = {"run": pairs(u="A B C D E"), "truth": rated(u="A:5 B:4 C:3 E:2 D:1")}
# Of four history users, y has 4, a has 2, c and z have 1. So y is the head, a, c and z the middle, and P = a c.
DISCOVERY = {
    "run": {"s": pairs(u="y a b c"), "other": pairs(u="a d")},
    "truth": rated(u="a:2 b:4 c:3 d:3"),
    "history": pairs(u="y z", v="y a", w="y a c", x="y"),
    "known": pairs(u="c"),
    "k": 4,
}
DISCOUNTS = 1 + 1 / log2(3) + 1 / 2 + 1 / log2(5)
# Counts per item: a 3, b 2, c 1, d 0, e 0.
EXPOSURE = {
    "run": pairs(u="a b", v="a b", w="a c"),
    "truth": pairs(u="a", v="d", w="c", x="e"),
    "history": pairs(u="e", y="d"),
    "items": table("item categories blocked", "a G no, b G|H yes, c H no, d I no, e J no"),
    "k": 2,
}
# sim(a, b) = sim(b, c) = √½ and sim(a, c) = 0.
VARIETY = {
    "run": pairs(u="a b c"),
    "truth": pairs(u="a b d"),
    "history": pairs(u="e d"),
    "items": table("item categories", "a G, b G|H, c H, d I, e G, f J"),
    "k": 3,
}
# x and y are in no table, so u's list is described as a b, and v's not at all. a has 2 of 4 users, and b has 1.
INVENTED = {
    "run": pairs(u="a x b", v="x y"),
    "truth": pairs(u="b", v="a"),
    "history": pairs(u="c", w="a", y="a", z="b"),
    "items": table("item categories", "a G, b G, c H"),
}
# Taste changes on day 1. Day 2 lists d too early and b too late; day 5 lists d in time.
SNAPSHOTS = {
    "run": dated(table("user item snapshot", "u a 0, u b 0, u b 2, u d 2, u a 5, u d 5"), "snapshot"),
    "truth": dated(table("user item time", "u b 1, u d 6"), "time"),
    "users": dated(table("user changed_at", "u 1"), "changed_at"),
}
# Sessions with an impression: u on day 0 clicks b after it; u on day 1 views b before it; v does nothing.
LOG = {
    "events": dated(
        table(
            "user item time event value",
            "u a 0.125 impression _, u b 0.125 impression _, u b 0.25 click _, u b 1.125 view _, u a 1.25 impression _,"
            "u _ 1.5 survey 5, u _ 1.5 survey 3, v a 0.5 impression _, v _ 0.75 survey 1, w a 0.5 view _,"
            "w a 0.75 view _, w a 0.875 view _",
        ),
        "time",
    ).assign(system="s"),
    "items": table("item categories", "a G, b H, c H"),
}

# u spends 10 and 5, v only looks, and w buys for 3.
SHOP = {
    "events": table(
        "user item time event system value",
        "u a 1 purchase s 10, u b 2 purchase s 5, v a 1 impression s 99, w a 1 purchase s 3, x a 1 view s 0",
    )
}
# The slots go to x three times, to y once and to z never. u hits b; v hits a and c.
PRICES = {
    "run": pairs(u="a b", v="a c"),
    "truth": pairs(u="b", v="a c"),
    "items": table("item provider price", "a x 10, b x 4, c y 1, d z 7"),
}
# The weights are 2, 0, 4 and 0: the run has another item for the second row, and no list for w.
SLOTS = {
    "run": pairs(u="a b"),
    "predictions": rated("prediction", u="a:0.5 b:0.25 c:0.9"),
    "logged": table("user item position reward propensity", "u a 1 1 0.5, u c 2 1 0.5, u b 2 0 0.25, w a 1 1 0.1"),
}
CASES = [
    (SHOP, {"conversion_rate": 2 / 4, "revenue_per_user": 18 / 4}),
    (PRICES, {"hit_value": (4 + 11) / 2, "gini(column=provider)": 2 * 3 / (3 * 4)}),
    (
        SLOTS,
        {
            "ips": 2 / 4,
            "ips(clip=1.5)": 1.5 / 4,
            "snips": 2 / 6,
            "doubly_robust": (0.5 + 2 * 0.5 + 0.25 + 0.25 - 4 * 0.25) / 4,
            "effective_sample_size": 36 / 20,
            "logged_reward": 3 / 4,
        },
    ),
    (
        ONE_LIST,
        {
            "precision": 2 / 5,
            "precision(denominator=list)@10": 2 / 5,
            "precision(denominator=min)": 2 / 3,
            "recall": 2 / 3,
            "recall(denominator=min)@2": 1 / 2,
            "f": 1 / 2,
            "e_measure(alpha=0.2)": 1 - 1 / (0.2 / (2 / 5) + 0.8 / (2 / 3)),
            "r_precision": 1 / 3,
            "hit_rate@1": 0,
            "hit_rate@2": 1,
            "iprec": 2 / 5,
            "iprec(recall=0.4,rounding=trec10)": 1 / 2,
            "aip": (4 * 1 / 2 + 3 * 2 / 5) / 11,
            "auc": (3 + 1 + 0.5) / (3 * 4),  # against c, e, f and x: b beats three, a beats f, d ties with f
            "map": (1 / 2 + 2 / 5) / 3,
            "map(denominator=hits)": (1 / 2 + 2 / 5) / 2,
            "mrr": 1 / 2,
            "arhr": 1 / 2 + 1 / 5,
            "cg": 9,
            "cg(gains=all)": 11,
            "dcg(gain=exp)": 15 / log2(3) + 31 / log2(6),
            "dcg(discount=clipped)": 4 + 5 / log2(5),
            "ndcg": (4 / log2(3) + 5 / log2(6)) / (5 + 4 / log2(3) + 4 / 2),
            "hlu": 0.8 / 2**0.25 + 1.8 / 2,
            "hlu_normalized(half_life=2,neutral=3)": (1 / 2 + 2 / 16) / (2 + 1 / 2 + 1 / 4),
            "rbp": 0.2 * (0.8 + 0.8**4),
            "rbp(p=0.5,gain=graded)": 0.5 * (4 / 5 / 2 + 1 / 16),
            "err": 15 / 32 / 2 + 17 / 32 * 31 / 32 / 5,
            "q_measure": ((1 + 4) / (2 + 9) + (2 + 9) / (5 + 13)) / 3,
            "gap": (4 / 2 + (4 + 5) / 5) / 13,
            "infap": (1 / 2 + 1 / 2 * 1e-5 / (1 + 2e-5) + 1 / 5 + 3 / 5 * 1 / 2) / 3,
            "bpref": (1 / 2 + 1 / 2) / 3,
            "judged": 3 / 5,
        },
    ),
    (
        THREE_USERS,
        {
            "recall": (1 + 1 / 2 + 0) / 3,
            "e_measure": (1 / 3 + 1 / 2 + 1) / 3,
            "item_hit_rate": 2 / 4,
            "arhr(denominator=items)": (1 + 1 / 2) / 4,
            "gmap(epsilon=0.004,smoothing=floor)": 0.1,  # the cube root of 1 × ¼ × 0.004
            "gmap(epsilon=1)": (2 * 1.25 * 1) ** (1 / 3) - 1,
        },
    ),
    (
        PREDICTIONS,
        {
            "mae": 5 / 5,
            "mse": 7 / 5,
            "rmse": sqrt(7 / 5),
            "mae@2": (3 / 2 + 1) / 2,
            "rmse@2": (sqrt(5 / 2) + 1) / 2,
            "prediction_coverage": 5 / 6,
            "accuracy": 3 / 5,
            "prediction_precision(cut=3)": 3 / 4,
            "prediction_recall": 2 / 3,
            "prediction_f(cut=3)": 6 / 7,
            "prediction_auc": (2 + 1 + 1.5) / 6,
            "gauc": 3 / 4,
            "kendall": (4 - 1) / sqrt(5 * 6),
            "kendall(variant=a)": (4 - 1) / 6,
            "kendall(variant=strict)": 2 * 4 / 6 - 1,
            "ndpm": 1 / 5,
        },
    ),
    (PROBABILITIES, {"log_loss": -(log(0.8) + log(0.5)) / 2, "brier": (0.04 + 0.25) / 2}),
    (
        ONE_SWAP,
        {"spearman(on=list)": 0.9, "kendall(on=list)": 0.8, "ndpm(on=list)": 0.1, "ndmp(on=list,count=agreeing)": 0.55},
    ),
    (
        DISCOVERY,
        {
            "familiarity": 2 / 4,
            "discovery@3": 2 / 3,
            "novelty_precision": 2 / 4,
            "novelty_recall": 2 / 3,
            "self_information": (0 + 1 + 2 + 2) / 4,
            "nhlu(half_life=2,neutral=0)": 2 / 2 * 1 + 4 / 4 * 2 + 3 / 8 * 2,
            "average_popularity": (4 + 2 + 0 + 1) / 4,
            "head_share": 1 / 4,
            "mid_share": 2 / 4,
            "tail_share@3": 1 / 3,
            "transition(from=head,to=mid)": 1,
            "transition(from=head,to=mid,pairs=all)": 2 / 3,
            "transition(from=mid,to=tail,pairs=history)": 1 / 4,
            "epc": (0.5 / log2(3) + 1 / 2 + 0.75 / log2(5)) / DISCOUNTS,
            "efd(discount=none)": (1 + 2 + 3 + 3) / 4,
            # To y and z of the history: y has 1 and ½, a has √½ and 0, b has nothing, c has ½ and 0.
            "confidence(neighbors=1)": (1 + sqrt(0.5) + 0 + 0.5) / 4,
            "unserendipity": (1.5 + sqrt(0.5) + 0 + 0.5) / 8,
            "epd(discount=none,relevance=true)": (1 - sqrt(0.5) / 2 + 1 + 0.75) / 4,
            "unexpectedness": 2 / 4,
            "serendipity": 1 / 4,
            "score_unexpectedness": 2 / 4 * 4 / 4,  # only b is backed more strongly than in P
            "serendipity_hlu(half_life=2)": (4 - 3) / 4,
            "entropy_diversity": 0 + 1 / 2 + 1 / 2,
        },
    ),
    (
        EXPOSURE,
        {
            "catalog_coverage": 3 / 5,
            "weighted_catalog_coverage": 2 / 5,
            "weighted_catalog_coverage(denominator=relevant)": 2 / 4,
            "user_coverage": 3 / 4,
            "training_user_coverage": 1 / 4,
            "training_item_coverage": 2 / 5,
            "aggregate_diversity": 3,
            "inter_user_diversity": (0 + 1 / 2 + 1 / 2) / 3,
            "gini": (2 * 2 + 4 * 3) / (5 * 6),
            "gini(items=listed,correction=true)": (-2 * 1 + 2 * 3) / (2 * 6),
            "gini_diversity": 14 / 30,
            # G and H are listed in 5 and 3 of their 8 chances, and I and J never: a mean of 1/4.
            "rsp(column=categories)": sqrt((9 + 1 + 4 + 4) / 64 / 4) * 4,
            # The liked item of G and that of H are found, and those of I and J are not.
            "reo(column=categories)": 1,
            "entropy": 1 / 2 + log2(3) / 3 + log2(6) / 6,
            "category_coverage": 2 / 4,
            "attribute_share(column=categories,value=G)": (1 + 1 + 1 / 2) / 3,
            "blocked_count": 2,
            "blocked_rate": 2 / 6,
            "blocked_user_rate": 2 / 3,
        },
    ),
    (
        VARIETY,
        {
            "ils": sqrt(2) / 3,
            "ils(pairs=ordered)": 2 * sqrt(2) / 3,
            "ild": 1 - sqrt(2) / 3,
            "item_novelty": ((2 - sqrt(0.5)) / 2 + (1 - sqrt(0.5)) + (2 - sqrt(0.5)) / 2) / 3,
            "inverse_similarity": 2 * sqrt(2) + 100,
            "mmr(alpha=0.8)": 0.8 * 2 - 0.2 * sqrt(2),
            "subtopic_recall": 2 / 4,
            "subtopic_recall(relevant=true)": 2 / 3,
            "alpha_ndcg": (1 + 1.5 / log2(3)) / (2 + 1 / log2(3) + 0.5 / 2),  # the ideal is b d a
            "miscalibration": 0.5 * log2(1) + 0.5 * log2(100),  # G is half of both mixes; I is not listed
        },
    ),
    (
        INVENTED,
        {
            "unknown_rate": (1 / 3 + 1) / 2,
            "mrr": 1 / 6,
            "self_information": 1.5,
            "ild": 0,
            "aggregate_diversity": 2,
        },
    ),
    (SNAPSHOTS, {"temporal_novelty": 1 / 4, "temporal_diversity": 1 / 2, "learning_rate": 1 / 2, "time_to_hit": 4}),
    (
        LOG,
        {
            "ctr": 1 / 4,
            "clicks_per_user": 1 / 3,
            "return_rate": 1 / 3,
            "survey_trust": (4 + 1) / 2,
            "target_rate(item=b)": 1 / 3,
            "target_rate(column=categories,value=G)": 0,
            "view_gini": 2 * 3 / (3 * 4),
        },
    ),
]


@cache
def scores_of(case):
    inputs, wanted = CASES[case]
    return evaluate(list(wanted), **inputs).scores.loc["s"]


@pytest.mark.parametrize(("case", "text"), [(n, text) for n, (_, wanted) in enumerate(CASES) for text in wanted])
def test_the_value_worked_by_hand(case, text):
    assert scores_of(case)[text] == pytest.approx(CASES[case][1][text], rel=1e-12, abs=1e-12)


def test_every_metric_has_a_case():
    assert {parse_spec(text, Settings()).metric.name for _, wanted in CASES for text in wanted} == set(REGISTRY)
