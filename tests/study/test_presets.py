"""Each preset against its tool's definitions, worked by hand, and against the tools' own output."""

from math import log2

import pytest

from metrics import InputError
from metrics.saved import open_saved
from metrics.study.presets import PRESETS
from metrics.study.settings import Settings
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
    ("preset", "rank"), [("default", 1), ("ranx", 2), ("replay", 3), ("trec_eval", 3), ("trec_eval9", 4)]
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


# Ranks with gaps, scores that disagree with them, a tie between 9 and 10, and ratings that are 0, negative or blank.
AWKWARD = {
    "run": table(
        "user item rank score",
        "1 10 1 .9, 1 11 3 .8, 1 12 4 .7, 1 13 7 .6, 2 9 2 .5, 2 10 3 .5, 2 14 6 .1, "
        "3 11 1 .2, 3 12 2 .9, 3 13 3 .4, 4 10 6 .3, 6 10 1 .5",
    ),
    "truth": table("user item rating", "1 11 0, 1 12 4, 1 13 5, 2 9 -1, 2 14 3, 3 11 _, 3 15 2, 4 10 1, 5 10 0"),
}
COMMON = ["precision", "recall", "map", "ndcg", "mrr", "hit_rate"]
# What RecTools 0.19.0, RePlay 0.22.0 and LensKit 2025.8.1 give on those frames. LensKit was not given user 6.
OUTPUT = {
    ("rectools", 3): [0.2, 0.266666667, 0.172222222, 0.2, 0.366666667, 0.6],
    ("rectools", 5): [0.16, 0.333333333, 0.205555556, 0.173758984, 0.366666667, 0.6],
    ("replay", 3): [0.4, 0.633333333, 0.427777778, 0.506144255, 0.466666667, 0.8],
    ("replay", 5): [0.28, 0.7, 0.477777778, 0.546565724, 0.466666667, 0.8],
    ("lenskit", 3): [0.666666667, 0.791666667, 0.340277778, 0.50253464, 0.875, 1.0],
    ("lenskit", 5): [0.6875, 0.875, 0.375992063, 0.536382673, 0.875, 1.0],
}


@pytest.mark.parametrize(("preset", "k"), OUTPUT)
def test_the_tools_own_output_also_after_saving(preset, k, tmp_path):
    result = evaluate(COMMON, **AWKWARD, preset=preset, k=k)
    assert result.scores.loc["s"].tolist() == pytest.approx(OUTPUT[preset, k], abs=1e-9)
    result.save(tmp_path / "saved.recscope")
    assert open_saved(tmp_path / "saved.recscope").evaluation.settings == Settings.of(preset=preset, k=k)


def test_gaps_survive_repeats_blanks_and_snapshots():
    run = table("user item rank snapshot", "u b 1 1, u a 2 2, u a 3 2, u b 5 2, u c _ 2, v b 0 1")
    truth = pairs(u="b c", v="b")
    assert score("map@6", run=run, truth=truth, preset="rectools") == pytest.approx(((1 / 5 + 2 / 6) / 2 + 1) / 2)


@pytest.mark.parametrize("preset", ["rectools", "lenskit"])
def test_gaps_change_no_auc_and_break_no_metric(preset):
    inputs = AWKWARD | {"threshold": 1, "history": table("user item", "1 9, 2 11, 3 9"), "missing": "skip"}
    ours, plain = (evaluate(["auc(among=listed)@all"], **inputs, preset=p, all=True).scores for p in (preset, None))
    assert ours[["auc@all", "auc(among=listed)@all"]].equals(plain[["auc@all", "auc(among=listed)@all"]])
