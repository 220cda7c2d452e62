"""The sums behind the charts of lists. They add across users, so they serve any engine and are saved."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from metrics.engine.evaluation import Evaluation
from metrics.engine.queries import aggregation, at_k, sums, uncut
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, divide
from metrics.kernels.matching import match
from metrics.lacks import Lack
from metrics.measures.averaging import Over, average
from metrics.measures.context import Context
from metrics.measures.families.popularity import PAIRS, transition_counts, transition_needs
from metrics.measures.families.ranking import precision_at_recall
from metrics.measures.families.trust import slot_confidence
from metrics.measures.needs import require
from metrics.measures.outcomes import Mean
from metrics.study.catalog import TIERS

if TYPE_CHECKING:
    import pandas as pd

CUTOFFS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)
POINTS = 11  # of a precision-recall curve
NOT_AMONG = Lack("a saved sweep holds the overlap of its best systems only; open the raw runs for the others")


def rounding(evaluation: Evaluation) -> str:
    """The rule by which a level of recall becomes a number of hits, under the evaluation's preset."""
    return str(evaluation.spec("iprec").options["rounding"])


@aggregation("run", opening=uncut)
def list_lengths(c: Context) -> pd.DataFrame:
    lengths, users = np.unique(c.lengths[c.lengths > 0], return_counts=True)
    return sums({"length": lengths}, users=users)


@aggregation("run", opening=at_k)
def exposure(c: Context) -> pd.DataFrame:
    """Per listed catalogue item: the lists that hold it; the same with each list weighing 1 in all; and its hits."""
    items, lists, counts = len(c.study.items), c.in_catalog.lists, c.in_catalog.exposure
    listed = np.flatnonzero(counts)
    columns = {"lists": counts, "weight": np.bincount(lists.item, 1 / lists.lengths[lists.owner], items)}
    if c.study.truth is not None:
        columns["hits"] = np.bincount(c.configured.truth.item[c.hits.row], minlength=items)
    return sums({"item": listed}, **{name: column[listed] for name, column in columns.items()})


@aggregation("run, history", opening=at_k)
def history_weights(c: Context) -> pd.DataFrame:
    """Per item, its weight in the audience's histories, each of which weighs 1."""
    history = c.configured.history
    share = divide(c.configured.audience, history.lengths)
    weight = np.bincount(history.item, np.repeat(share, history.lengths), len(c.study.items))
    return sums({"item": np.flatnonzero(weight)}, weight=weight[weight > 0])


def _averaged(c: Context, values: Array) -> Array:
    """The values of the users whom ranking metrics count."""
    outcome = average(c, values, Over.REL, 0.0)
    assert isinstance(outcome, Mean)
    return outcome.per_user[~np.isnan(outcome.per_user)]


@aggregation("run, truth", opening=lambda evaluation: [(None, POINTS, rounding(evaluation))])
def precision_by_recall(c: Context, points: int, rounding: str) -> pd.DataFrame:
    levels = [step / (points - 1) for step in range(points)]
    totals = {
        name: [_averaged(c, precision_at_recall(c, level, rounding, name == "interpolated")).sum() for level in levels]
        for name in ("interpolated", "raw")
    }
    return sums({"recall": levels}, users=len(_averaged(c, np.zeros(c.configured.user_count))), **totals)


@aggregation("run, truth", opening=uncut)
def rates_by_depth(c: Context) -> pd.DataFrame:
    """The ROC curve of the lists: true and false positive rates as k grows."""
    configured, hits = c.configured, c.hits
    seen = 0 if c.study.history is None else c.configured.history.lengths
    others = np.maximum(c.catalog.size - configured.relevant_count - seen, 1)
    longest = int(c.lengths.max(initial=0))

    @cache  # all cut-offs past the longest list have the same rates
    def rates(k: int) -> tuple[float, float]:
        found = hits.count(hits.rank <= k)
        wrong = np.minimum((np.minimum(c.lengths, k) - found) / others, 1)
        return _averaged(c, divide(found, configured.relevant_count)).sum(), _averaged(c, wrong).sum()

    true, false = zip(*(rates(min(k, longest)) for k in CUTOFFS), strict=True)
    return sums({"k": CUTOFFS}, true=true, false=false, users=len(_averaged(c, np.zeros(configured.user_count))))


@aggregation("run, history", opening=lambda evaluation: [(evaluation.settings.k, pairs) for pairs in PAIRS.words])
def transitions(c: Context, pairs: str) -> pd.DataFrame:
    require(c.configured, c.run, transition_needs(pairs).split(", "))
    tiers = np.arange(len(TIERS))
    counts = np.concatenate([transition_counts(c.in_catalog, tier, pairs).sum(axis=1) for tier in tiers.tolist()])
    return sums({"source": np.repeat(tiers, len(tiers)), "target": np.tile(tiers, len(tiers))}, pairs=counts)


@aggregation("run, two runs")
def overlap(c: Context, *among: str) -> pd.DataFrame:
    """This system's slots, and those whose item each later system lists too. The earlier ones have counted theirs.

    If `among` names any systems, only their pairs are counted.
    """
    if among and c.run.system not in among:
        raise Unavailable(NOT_AMONG)
    own, systems = c.lists, [run for run in c.study.peers(c.run) if not among or run.system in among]
    others = systems[systems.index(c.run) + 1 :]
    ranks = (match(Context(c.configured, other, c.k).lists, own, len(c.study.items))[0] for other in others)
    return sums({"other": [run.system for run in (c.run, *others)]}, shared=[own.size, *map(np.count_nonzero, ranks)])


@aggregation("run, blocked")
def blocked_slots(c: Context) -> pd.DataFrame:
    """A row for each slot that holds a blocked item, in earlier snapshots and for users outside the audience too."""
    assert c.catalog.blocked is not None
    lists = c.ranking.lists.head(c.configured.list_lengths(c.run, c.k))
    user, ago = np.arange(len(lists)), np.zeros(len(lists), np.int64)
    if c.ranking.timeline:
        lists, snapshots = c.timeline.lists, c.timeline.snapshots
        user, ago = snapshots.owner, snapshots.lengths[snapshots.owner] - snapshots.position - 1
    at = np.flatnonzero(c.catalog.blocked[lists.item])
    at = at[c.configured.segment[user[lists.owner_of(at)]]]
    own = lists.owner_of(at)
    keys = {"user": c.study.first_user + user[own], "lists_ago": ago[own], "rank": at - lists.starts[own] + 1}
    return sums(keys | {"item": lists.item[at]}, slots=1)


@aggregation("run, truth, history, similarity")
def hits_by_confidence(c: Context) -> pd.DataFrame:
    """Slots and hits in steps of 0.05 of neighbour confidence."""
    confidence = slot_confidence(c, 5, "history")
    kept = ~np.isnan(confidence) & (c.configured.relevant_count > 0)[c.lists.owner]
    step = np.minimum(np.floor(confidence[kept] * 20), 19).astype(int)
    slots, hits = np.bincount(step, minlength=20), np.bincount(step, c.is_hit[kept], 20)
    return sums({"confidence": (np.arange(20) + 0.5) / 20}, slots=slots, hits=hits)
