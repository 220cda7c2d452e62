"""Each preset against its tool's definitions, worked by hand."""

from math import log2

import pytest

from metrics import InputError
from metrics.study.presets import PRESETS
from tests.support import evaluate, pairs, rated, score, table

# u has four relevant items and a list of two: a miss rated 1, then a hit rated 2.
# v has one relevant item and no list. w has a list and nothing relevant.
STUDY = {
    "run": pairs(u="x a", w="a"),
    "truth": rated(u="a:2 b:3 c:2 d:2 x:1", v="a:2", w="a:0"),
    "threshold": 2,
    "k": 3,
}
SECOND = 1 / log2(3)
GRADED, BINARY = 2 * SECOND / (3 + 2 * SECOND + 2 / 2), SECOND / (1 + SECOND + 1 / 2)
TREC = (3, 1 / 3, 1 / 4, 1 / 8, (1 + 2 * SECOND) / (3 + 2 * SECOND + 2 / 2))
# The users averaged, then u's precision, recall, AP and nDCG.
TOOLS = {
    "default": (2, 1 / 3, 1 / 4, 1 / 8, GRADED),
    "trec_eval": TREC,
    "trec_eval9": TREC,
    "ranx": (3, 1 / 3, 1 / 4, 1 / 8, GRADED),
    "rectools": (2, 1 / 3, 1 / 4, 1 / 8, BINARY),
    "recbole": (2, 1 / 3, 1 / 4, 1 / 6, BINARY),
    "replay": (2, 1 / 3, 1 / 4, 1 / 6, BINARY),
    "lenskit": (1, 1 / 2, 1 / 3, 1 / 4, 1 / (1 + 1 + SECOND)),
}


@pytest.mark.parametrize("preset", ["default", *PRESETS])
def test_the_common_metrics(preset):
    users, *own = TOOLS[preset]
    result = evaluate(["precision", "recall", "map", "ndcg", "mrr", "hit_rate"], **STUDY, preset=preset)
    assert result.scores.loc["s"].tolist() == pytest.approx([value / users for value in (*own, 1 / 2, 1)])


@pytest.mark.parametrize(
    ("preset", "rank"), [("default", 1), ("replay", 1), ("ranx", 2), ("trec_eval", 3), ("trec_eval9", 4)]
)
def test_order_and_ties(preset, rank):
    # b ties with a, and c does so in 32 bits.
    run = table("user item rank score", "u a 1 0.500000002, u b 2 0.500000002, u c 3 0.500000001, u d 4 0.9")
    assert score("mrr", run=run, truth=pairs(u="a"), preset=preset) == 1 / rank


def test_replay_breaks_ties_by_id():
    assert score("mrr", run=rated("score", u="a:1 b:1"), truth=pairs(u="a"), preset="replay") == 1 / 2


@pytest.mark.parametrize(
    ("preset", "wanted"),
    [("default", [2 / 3, 2 / 3]), ("ranx", [1, 2 / 3]), ("trec_eval9", [1, 2 / 3]), ("trec_eval", [1, 1])],
)
def test_recall_levels(preset, wanted):
    # The levels ask for 1.04 and 1.2 hits.
    specs = ["iprec(recall=0.52)", "iprec(recall=0.6)"]
    assert evaluate(specs, run=pairs(u="a x b"), truth=pairs(u="a b"), preset=preset).scores.loc["s"].tolist() == wanted


def test_the_other_metrics_of_trec_eval():
    result = evaluate(["rbp", "gmap"], **STUDY, preset="trec_eval")
    assert result.scores.loc["s"].tolist() == pytest.approx([0.1 * (1 + 0.9 * 2) / 3 / 3, (1e-10 / 8) ** (1 / 3)])


def test_rectools_takes_k_hits_as_the_ideal():
    assert score("ndcg@2", run=pairs(u="a"), truth=pairs(u="a"), preset="rectools") == pytest.approx(1 / (1 + SECOND))
    with pytest.raises(InputError, match="under the preset rectools"):
        score("ndcg(gain=exp)", **STUDY, preset="rectools")


def test_what_is_typed_wins():
    assert score("precision(denominator=k)", **STUDY, preset="lenskit", missing="zero") == pytest.approx(1 / 6)
