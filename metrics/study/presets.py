"""Other tools' conventions, each as the rules in which it differs from the defaults."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Rule:
    text: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    metrics: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Preset:
    title: str
    rules: tuple[Rule, ...]


def _options(text: str, metrics: str, **options: Any) -> Rule:
    return Rule(text, metrics=tuple(metrics.split()), options=options)


BY_SCORE = Rule("Lists are ordered by score; the rank column is ignored", {"order": "score"})
TIES_BY_ID = Rule("Equal scores are ordered by item id, descending", {"ties": "id"})
FLOAT32 = Rule("Scores are compared as 32-bit floats", {"float32": True})
NUMERIC_IDS = Rule("Item ids that are whole numbers are compared as numbers", {"numeric_ids": True})
ALL_RELEVANT = Rule("Without a threshold, every truth row is relevant, whatever its rating", {"all_relevant": True})
RANK_GAPS = Rule("An item keeps the rank that the file gives it, even after a gap", {"rank_gaps": True})
DISCOUNT_GAPS = Rule("AP and DCG discount by the rank that the file gives, even after a gap", {"discount_gaps": True})
COUNT_EVERYONE = Rule("Users with nothing relevant count as 0", {"no_relevant": "zero"})
SKIP_MISSING = Rule("Users with no list are left out", {"missing": "skip"})
ALL_GAINS = _options("Every positive rating is a gain, even below the threshold", "cg dcg ndcg rbp", gains="all")
BINARY = _options("Every relevant item has gain 1", "cg dcg ndcg", gain="binary")
ROUND_9 = _options("Recall levels are rounded as in trec_eval 9", "iprec aip", rounding="trec9")
ROUND_10 = _options("Recall levels are rounded to the nearest hit", "iprec aip", rounding="trec10")
MAP_MIN = _options("AP is divided by k where more than k items are relevant", "map", denominator="min")
TREC = (
    BY_SCORE,
    TIES_BY_ID,
    COUNT_EVERYONE,
    ALL_GAINS,
    _options("An AP of 0 is raised to epsilon, and no other is shifted", "gmap", smoothing="floor"),
    _options("Persistence is 0.9, and gains are scaled to the user's top grade", "rbp", p=0.9, gain="user_graded"),
)

PRESETS: dict[str, Preset] = {
    "trec_eval": Preset("trec_eval 10", (*TREC, ROUND_10)),
    "trec_eval9": Preset("trec_eval 9", (*TREC, ROUND_9, FLOAT32)),
    "ranx": Preset("ranx", (BY_SCORE, COUNT_EVERYONE, ROUND_9)),
    "rectools": Preset(
        "RecTools",
        (
            ALL_RELEVANT,
            RANK_GAPS,
            BINARY,
            _options("The ideal list has k hits, however few items are relevant", "ndcg", ideal="k"),
        ),
    ),
    "recbole": Preset("RecBole", (BINARY, MAP_MIN)),
    "replay": Preset("RePlay", (ALL_RELEVANT, BINARY, MAP_MIN, BY_SCORE, TIES_BY_ID, NUMERIC_IDS)),
    "lenskit": Preset(
        "LensKit",
        (
            ALL_RELEVANT,
            DISCOUNT_GAPS,
            SKIP_MISSING,
            BINARY,
            _options("Precision is divided by the list's length, not by k", "precision", denominator="list"),
            _options("Recall is divided by k where more than k items are relevant", "recall", denominator="min"),
            _options("AP is divided by the list's length where more items are relevant", "map", denominator="list"),
            _options("Ranks 1 and 2 are both undiscounted", "dcg ndcg", discount="clipped"),
        ),
    ),
}
