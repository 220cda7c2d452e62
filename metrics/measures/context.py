"""The argument of every metric: one run at one cut-off, with the arrays that several metrics share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from metrics.kernels.arrays import Array
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.ragged import Lists, Ragged, Sets
from metrics.measures.outcomes import Tally
from metrics.measures.popular import rank_among_unseen, seen_places
from metrics.run_key import RunKey
from metrics.study.configured import ConfiguredStudy
from metrics.study.ranking import MatchedTruth, Ranking, Timeline
from metrics.study.similarity import Similarity, similarity_of
from metrics.study.study import Events

T = TypeVar("T")
MANY_RUNS = 50


@dataclass(eq=False)
class Predicted(Ragged):
    prediction: Array
    rating: Array
    relevant: Array


class Context:
    """One run of a configured study at one cut-off. Per-user arrays have an entry for every user of the study.

    `k` is None for the whole list. `has_cutoff` is False if the metric was asked for with no cut-off, not even `@all`.
    """

    borrowed = ("configured", "study", "catalog", "ranking")

    def __init__(self, configured: ConfiguredStudy, run: RunKey, k: int | None, has_cutoff: bool = True) -> None:
        self.configured, self.run, self.k, self.has_cutoff = configured, run, k, has_cutoff
        self.study, self.catalog, self.settings = configured.study, configured.catalog, configured.settings
        self._memo: Memo[Any] = Memo()

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once what several metrics need, and keep it under `key`."""
        return self._memo.get(key, compute)

    @lazy
    def ranking(self) -> Ranking:
        """The whole lists. Only their top k is sure to be in order."""
        return self.configured.ranking(self.run, self.k)

    def capped(self, counts: Array) -> Array:
        """min(k, counts)."""
        return counts if self.k is None else np.minimum(counts, self.k)

    @lazy
    def lengths(self) -> Array:
        """The length of each user's list cut at k; 0 outside the audience."""
        return self.configured.list_lengths(self.run, self.k) * self.configured.audience

    @property
    def depth(self) -> Array:
        """k per user; for the whole list, its length."""
        return self.lengths if self.k is None else np.full(self.configured.user_count, self.k)

    @lazy
    def lists(self) -> Lists:
        """The audience's lists, cut at k."""
        return self.ranking.lists.head(self.lengths)

    @lazy
    def rated(self) -> MatchedTruth:
        """The listed items that have a truth row. Their ranks may have gaps, so find them in `lists` with `slots`."""
        # A ranking keeps its matches for all cut-offs. Those of a whole sweep would take too much memory.
        matched = self.ranking.matched if len(self.study.inputs) < MANY_RUNS else self.ranking.match()
        plain = not self.settings.rank_gaps and not matched.lengths[~self.configured.audience].any()
        rated = matched.where(
            matched.rank <= ((self.k or np.inf) if plain else np.repeat(self.lengths, matched.lengths))
        )
        return replace(rated, rank=self.stated_rank(rated)) if self.settings.rank_gaps else rated

    def stated_rank(self, matched: MatchedTruth) -> Array:
        """The ranks by which AP and DCG discount. Only some presets keep the gaps between a file's ranks."""
        ranking = self.ranking
        if ranking.stated_rank is None:
            return matched.rank
        return ranking.stated_rank[ranking.lists.starts[matched.owner] + ranking.truth_rank[matched.row] - 1]

    @lazy
    def hits(self) -> MatchedTruth:
        return self.rated.where(self.configured.relevant.take(self.rated.row))

    def slots(self, matched: MatchedTruth) -> Array:
        """The index in `lists` of each matched truth row. A slot is one place in one list."""
        return self.lists.starts[matched.owner] + self.ranking.truth_rank[matched.row] - 1

    @lazy
    def is_hit(self) -> Array:
        """Whether each slot holds a relevant item."""
        flags = np.zeros(self.lists.size, bool)
        flags[self.slots(self.hits)] = True
        return flags

    @lazy
    def seen(self) -> Array:
        """Per slot, whether the item is in the user's history."""
        flags = np.zeros(self.lists.size, bool)
        user, rank = self.ranking.joined.seen.owner, self.ranking.joined.seen.value
        inside = rank <= self.lengths[user]
        flags[self.lists.starts[user[inside]] + rank[inside] - 1] = True
        return flags

    @lazy
    def known(self) -> Array:
        """Per slot, whether the item is in the user's history or known table."""
        table = self.study.known_table
        return self.seen if table is None else self.seen | table.holds(self.lists.owner, self.lists.item)

    @lazy
    def exposure(self) -> Array:
        """Per item, the number of lists that hold it."""
        return np.bincount(self.lists.item, minlength=len(self.study.items))

    def tally(self, counts: Array, finish: Callable[[Tally], float]) -> Tally:
        """An outcome from counts over the audience's lists. `finish` turns the merged counts into the value."""
        return Tally(counts, int(np.count_nonzero(self.lengths)), finish, int(self.lengths.max(initial=0))).packed()

    @lazy
    def tiers(self) -> Array:
        """The popularity tier of each item."""
        return self.catalog.tiers(self.settings.tiers)

    def similarity(self, kind: str) -> Similarity:
        return similarity_of(self.catalog, kind)

    def similarity_to_history(self, kind: str) -> Array:
        """Per slot, the mean similarity to the user's history; NaN if that is empty."""

        def compute() -> Array:
            history, similarity = self.configured.history, self.similarity(kind)
            sizes = np.where(history.lengths > 0, history.lengths, np.nan)
            return (similarity.sum_to_sets(self.lists, history) / sizes[self.lists.owner]).clip(similarity.lowest, 1)

        return self.shared(("to history", kind), compute)

    def similarity_within(self, kind: str) -> Array:
        """Per user, the mean similarity over the pairs of the list; NaN if it has no pair."""

        def compute() -> Array:
            pairs = np.where(self.lengths > 1, self.lengths * (self.lengths - 1) / 2, np.nan)
            similarity = self.similarity(kind)
            return (similarity.sum_within(self.lists) / pairs).clip(similarity.lowest, 1)

        return self.shared(("within", kind), compute)

    @lazy
    def pairs(self) -> Predicted:
        """The predictions for all judged truth rows."""
        return self.predicted_among(self.configured.judged)

    def predicted_among(self, rows: Array) -> Predicted:
        """The audience's flagged truth rows that have a prediction, highest prediction first."""
        predicted, configured = self.configured.predicted(self.run), self.configured
        matched, score = predicted.matched, predicted.truth_score
        matched = matched.where(rows[matched.row] & ~np.isnan(score[matched.row]) & configured.audience[matched.owner])
        return Predicted(
            matched.offsets, score[matched.row], configured.truth.rating[matched.row], configured.relevant[matched.row]
        )

    @lazy
    def timeline(self) -> Timeline:
        """All lists of the run, cut at k."""
        timeline = self.ranking.timeline
        assert timeline is not None
        return Timeline(timeline.snapshots, timeline.lists.head(self.k))

    @lazy
    def events(self) -> Events:
        assert self.study.events is not None
        events = self.study.events[self.run.system]
        return events.where(self.configured.segment[events.owner])

    def primitive_rank(self, user: Array, item: Array) -> Array:
        """The rank of each item in the primitive system's list for the user, cut at k; 0 if it is not there."""
        if (primitive := self.configured.primitive) is None:
            return self._popular_rank(user, item)
        lists = Context(self.configured, primitive, self.k).lists
        sets = Sets.of(lists.owner, lists.item, len(lists))
        rank = np.zeros(sets.size + 1, np.int64)
        rank[sets.find(lists.owner, lists.item)] = lists.rank
        return rank[sets.find(user, item)]

    def _popular_rank(self, user: Array, item: Array) -> Array:
        history, place = self.configured.history, self.catalog.popularity_rank
        # Only an item within k + |H| of the top can be among the first k that the user has not seen.
        near = np.flatnonzero(place[item] < (self.depth + history.lengths)[user])
        reach = int(self.depth.max(initial=0) + history.lengths.max(initial=0))
        seen = self.configured.memo.get(("seen by popularity", reach), lambda: seen_places(place, history, reach))
        rank, user, item = np.zeros(len(item), np.int64), user[near], item[near]
        own = rank_among_unseen(seen, user, place[item])
        rank[near] = own * ((self.catalog.popularity[item] > 0) & (own <= self.depth[user]))
        return rank

    @property
    def in_catalog(self) -> Context:
        """This context less the listed items that are outside the catalogue, if there is an items table.

        Nothing is known of such an item, so it would pass for the rarest and most distinct one.
        """
        if "items" not in self.study.kinds or self.catalog.size == len(self.study.items):
            return self
        return self.shared("in catalog", lambda: _InCatalog(self.configured, self.run, self.k, self.has_cutoff))


class _InCatalog(Context):
    """A context whose lists hold only catalogue items. They close up, so it serves no metric that reads the truth."""

    @lazy
    def _whole(self) -> Context:
        return Context(self.configured, self.run, self.k, self.has_cutoff)

    def _members(self, lists: Lists) -> Lists:
        return lists.where(self.catalog.member.take(lists.item))

    @lazy
    def lists(self) -> Lists:
        return self._members(self._whole.lists)

    @lazy
    def lengths(self) -> Array:
        return self.lists.lengths

    @property
    def depth(self) -> Array:
        return self._whole.depth

    @lazy
    def seen(self) -> Array:
        return self._whole.seen[self.catalog.member.take(self._whole.lists.item)]

    @lazy
    def timeline(self) -> Timeline:
        return Timeline(self._whole.timeline.snapshots, self._members(self._whole.timeline.lists))
