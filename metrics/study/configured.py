"""What the settings make of a study: who is in the audience, what is relevant, and how lists are ordered."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar
from uuid import UUID

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.kernels.arrays import Array, descending_within, find
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.ragged import Lists, Sets, Values
from metrics.kernels.threads import parallel
from metrics.messages import argument
from metrics.run_key import RunKey
from metrics.study.allocation import Allocation
from metrics.study.ordering import TieBreak
from metrics.study.ranking import Ranking, rank_run
from metrics.study.requests import Units, whole_users
from metrics.study.runs import Run
from metrics.study.settings import Settings
from metrics.study.similarity import choose_similarity, counts_shared_users
from metrics.study.study import RatingScale, RunInputs, Study, Truth
from metrics.suggest import suggest

# A large study is computed in blocks of this many users, so that the work on each stays small and in the CPU's cache.
BLOCK_USERS = 1 << 15
T = TypeVar("T")


class ConfiguredStudy:
    """A study under one set of settings. `segment` flags the users to keep; None keeps all."""

    borrowed = ("study", "catalog", "memo", "relevant", "relevant_count", "_rows_by_token")

    def __init__(
        self, study: Study, settings: Settings, segment: Array | None = None, segment_name: str | None = None
    ) -> None:
        self.primitive = next((run for run in study.inputs if run.system == settings.primitive), None)
        if settings.primitive is not None and self.primitive is None:
            hint = suggest(settings.primitive, study.systems)
            raise InputError(
                argument("primitive") + f" names '{settings.primitive}', which is not a loaded system. {hint}"
            )
        arms = {arm: int(np.count_nonzero(events.lengths)) for arm, events in (study.events or {}).items()}
        self.split = Allocation.of(arms, settings.expected_split) if len(arms) > 1 else None
        self.study, self.settings = study, settings
        self.catalog, self.segment_name = study.catalog, segment_name
        self.user_count = len(study.users)
        self.segment = np.ones(self.user_count, bool) if segment is None else segment

    @lazy
    def units(self) -> Units | None:
        """Whose request each row is; None if each is a user."""
        if self.study.requests is None or self.study.user_of is None:
            return None
        return Units(
            self.study.user_of, len(self.study.requests.users), self.settings.average, self.study.requests.noun
        )

    @property
    def is_large(self) -> bool:
        return self.user_count > BLOCK_USERS

    def of_fold(self, fold: str | None) -> ConfiguredStudy:
        """One fold under the same settings."""
        return self.folds[fold] if fold is not None and self.study.folds else self

    @lazy
    def folds(self) -> dict[str, ConfiguredStudy]:
        studies, primitive = {fold: self.study.of_fold(fold) for fold in self.study.folds}, self.settings.primitive
        if primitive is not None and (fold := next((f for f in studies if primitive not in studies[f].systems), None)):
            raise InputError(
                argument("primitive") + f" names '{primitive}', which has no run for fold {fold}. Add one."
            )
        return {
            f: ConfiguredStudy(study, self.settings, self.segment, self.segment_name) for f, study in studies.items()
        }

    @lazy
    def memo(self) -> Memo[Any]:
        """A cache of work on the truth and history, shared by every run, segment and order of the lists."""
        return self.study.gains.get(self._grading, Memo)

    def lasting(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a few values per user once. Unlike the rest of `memo`, they outlast a block."""
        return self.memo.get(key, compute)

    @property
    def _grading(self) -> Hashable:
        """The settings that decide what is relevant and what it gains."""
        return self.settings.threshold, self.settings.gain_map, self.settings.all_relevant

    @property
    def truth(self) -> Truth:
        assert self.study.truth is not None
        return self.study.truth

    @property
    def scale(self) -> RatingScale:
        assert self.study.scale is not None
        return self.study.scale

    @property
    def history(self) -> Sets:
        assert self.study.history is not None
        return self.study.history

    @lazy
    def audience(self) -> Array:
        if self.study.truth is None:
            return self.study.listed_users & self.segment
        judged = self.truth.lengths > 0
        return (judged | self.study.listed_users if self.settings.audience == "all" else judged) & self.segment

    def is_relevant(self, rating: Array) -> Array:
        """NaN stands for a truth row with a blank rating, and -inf for no row at all."""
        if self.settings.threshold is not None:
            return rating >= self.settings.threshold
        return rating != -np.inf if self.settings.all_relevant else rating > 0

    @lazy
    def relevant(self) -> Array:
        """Whether each truth row is relevant."""
        return self.memo.get("relevant", lambda: self.is_relevant(self.truth.rating))

    @lazy
    def judged(self) -> Array:
        return ~np.isnan(self.truth.rating)

    @lazy
    def relevant_count(self) -> Array:
        """The number of relevant items of each user."""
        return self.lasting("relevant count", lambda: self.truth.count(self.relevant))

    def _mapped(self, rating: Array) -> Array:
        if self.settings.gain_map:
            ratings, gains = np.array(self.settings.gain_map).T
            at = find(ratings, rating)
            rating = np.where(at >= 0, gains[at], rating)
        return np.fmax(rating, 0)

    def earning(self, gains: str = "relevant") -> Array:
        """The truth rows that earn a gain."""
        return self.relevant | (self.truth.rating > 0) if gains == "all" else self.relevant

    def gain(self, gains: str = "relevant") -> Array:
        """The gain of each truth row."""
        return self.memo.get(("gain", gains), lambda: self._mapped(self.truth.rating) * self.earning(gains))

    def ideal(self, gains: str = "relevant") -> Values:
        """Each user's gains, highest first."""
        return self.memo.get(("ideal", gains), lambda: self.descending(self.gain(gains), self.earning(gains)))

    def descending(self, values: Array, keep: Array) -> Values:
        """Each user's `values` for the truth rows flagged in `keep`, highest first."""
        kept = Values(self.truth.offsets, values).where(keep)
        return Values(kept.offsets, descending_within(kept.value, kept.lengths))

    @lazy
    def g_max(self) -> float:
        return float(self._mapped(self.scale.levels).max(initial=0))

    @lazy
    def neutral(self) -> float:
        return self.scale.mean if len(self.scale.levels) > 1 else 0.0

    @property
    def prediction_threshold(self) -> float:
        """The lowest prediction that says an item is relevant."""
        return 0.5 if self.settings.threshold is None else self.settings.threshold

    def is_known(self, user: Array, item: Array) -> Array:
        known = np.zeros(len(user), bool)
        for sets in (self.study.history, self.study.known_table):
            if sets is not None:
                known |= sets.holds(user, item)
        return known

    @lazy
    def relevant_seen(self) -> Array:
        """The number of relevant items of each user that are in their history too."""
        return self.lasting("relevant seen", lambda: self.truth.count(self.relevant & self.truth.seen))

    @lazy
    def novel(self) -> Array:
        """The truth rows that are relevant and not known to their user."""
        return self.relevant & ~self.is_known(self.truth.owner, self.truth.item)

    def ordered_by(self, run: RunKey) -> str:
        """The column that orders the run's lists: the one asked for if the file has it, else the next best."""
        return self._ordered_by(self.study.inputs[run])

    def _ordered_by(self, inputs: RunInputs) -> str:
        wanted = "rank" if inputs.derivation else self.settings.order
        if wanted == "auto":
            wanted = "score" if inputs.trec else "rank"
        usable = [role for role in (wanted, "rank", "score") if role in inputs.roles]
        return usable[0] if usable and wanted != "file" else "file"

    def ranking(self, run: RunKey, k: int | None = None) -> Ranking:
        """The run's whole lists. Given `k`, the items below that rank may be in another order."""
        return self.ranking_of(self.inputs_down_to(run, k))

    def inputs_down_to(self, run: RunKey, k: int | None) -> RunInputs:
        inputs = self.study.inputs[run]
        quicker = inputs.derivation.down_to(k, self) if k and inputs.derivation and not inputs.trial else None
        return quicker or inputs

    @lazy
    def _rows_by_token(self) -> dict[UUID | None, Run]:
        return {self.study.inputs[run].lists: rows for run, rows in self.study.runs.items()}

    def ranking_of(self, inputs: RunInputs) -> Ranking:
        study, settings = self.study, self.settings
        if (derivation := inputs.derivation) is None:
            return self._ranking(inputs.lists, self._rows_by_token[inputs.lists], self._ordered_by(inputs))

        def derive() -> Ranking:
            blocks = Blocks(self, whole=counts_shared_users(self.catalog, derivation.similarity))
            lists = Lists.joined(parallel(lambda span: derivation.lists(blocks.of(span)), blocks.spans))
            rows = Run(lists.offsets, lists.item, lists.score, None, None)
            return rank_run(rows, study.truth, study.history, len(study.items), "file", False, None)

        order = (
            settings.order,
            settings.ties,
            settings.seed,
            settings.float32,
            settings.numeric_ids,
        )  # that of the parents' lists
        return study.derived.get((inputs.lists, order), derive)

    def list_lengths(self, run: RunKey, k: int | None) -> Array:
        """Per user, in the audience or not, the number of items ranked k or better."""
        ranking = self.ranking(run, k)
        if k is not None and self.settings.rank_gaps and ranking.stated_rank is not None:
            return ranking.lists.sum(ranking.stated_rank <= k).astype(np.int64)
        return ranking.lists.lengths if k is None else np.minimum(ranking.lists.lengths, k)

    def predicted(self, run: RunKey) -> Ranking:
        """The run's predictions, as lists ordered by prediction."""
        return self._ranking(self.study.inputs[run].predictions, self.study.predictions[run], "score")

    def _ranking(self, token: UUID | None, run: Run, by: str) -> Ranking:
        settings, ranked = self.settings, partial(self._in_order, token, run, by)
        gaps = (settings.rank_gaps or settings.discount_gaps) and by == "rank"
        gaps = gaps and (run.may_have_gaps or len(ranked("file", False, False).repeats[0]) > 0)
        # Without ties every rule gives the same lists, so they share one copy.
        float32 = settings.float32 and ranked("file", False, gaps).may_tie_as_float32
        plain = ranked("file", float32, gaps)
        return ranked(self.ties, float32, gaps) if len(plain.tied_users) and self.ties != "auto" else plain

    @property
    def ties(self) -> str:
        """The rule for ties in force. The order of a log of impressions is no system's, so there a hash decides."""
        return "hash" if self.settings.ties == "auto" and self.study.real_candidates else self.settings.ties

    def _in_order(self, token: UUID | None, run: Run, by: str, ties: str, float32: bool, gaps: bool) -> Ranking:
        study, settings = self.study, self.settings
        rule = {"file": None, "id": settings.numeric_ids, "hash": settings.seed}.get(ties, self._grading)
        key, given = (token, by, ties, float32, rule, gaps), [study.truth, run.offsets, run.item, run.score]

        def compute() -> Ranking:
            return rank_run(run, study.truth, study.history, len(study.items), by, float32, self._tie_break(ties), gaps)

        return study.rankings.get(key, lambda: study.disk.get(("ranking", study.token, key), compute, given))

    def _tie_break(self, ties: str) -> TieBreak | None:
        if ties == "id":
            items = self.study.items
            # The codes of whole numbers rise as the numbers do.
            numeric = self.settings.numeric_ids and pa.types.is_integer(items.ids.type)
            place = np.arange(len(items)) if numeric else items.text_rank
            return lambda _, item: len(place) - place[item]
        if ties == "hash":
            lists, listed = (ids.hashes(self.settings.seed) for ids in (self.study.users, self.study.items))
            return lambda user, item: ((lists[user] ^ listed[item]) * np.uint64(0x9E3779B97F4A7C15) >> 40).view(
                np.int64
            )
        if ties == "file" or self.study.truth is None:
            return None
        # Among relevant items the larger gain goes first at best and last at worst, so that nDCG is bounded too.
        gain = np.append(np.where(self.relevant, self.gain(), -1), -1)
        return lambda user, item: gain[self.truth.find(user, item)] * (-1 if ties == "best" else 1)

    def describe(self) -> dict[str, Any]:
        """Every setting in force, and every value derived from the data."""
        judged = self.study.truth is not None
        recipes = {run.system: str(one.derivation) for run, one in self.study.inputs.items() if one.derivation}
        return self.settings.to_dict() | {
            **({"derive": recipes} if recipes else {}),
            **({"next-item": True} if self.study.previous_item is not None else {}),
            **({"real-candidates": True} if self.study.real_candidates else {}),
            **({"unit": self.units.noun} if self.units else {}),
            "ordered-by": {run.system: self.ordered_by(run) for run in self.study.runs_with_lists},
            "g_max": self.g_max if judged else None,
            "neutral": self.neutral if judged else None,
            "cut": self.prediction_threshold,
            "similarity": choose_similarity(self.catalog),
            "segment": self.segment_name,
        }


class Blocks:
    """A study's users in consecutive blocks, or with `whole` as one. It holds the rankings that the blocks use."""

    def __init__(self, configured: ConfiguredStudy, whole: bool = False) -> None:
        self.configured, users = configured, configured.user_count
        step = users + 1 if whole else BLOCK_USERS
        self.spans = list(pairwise(whole_users([*range(0, max(users, 1), step), users], configured.study.user_of)))
        self.rankings: Memo[Ranking] = Memo(math.inf)

    def of(self, span: tuple[int, int]) -> ConfiguredStudy:
        return _Block(self, *span) if self.configured.is_large else self.configured

    def ranking_of(self, inputs: RunInputs) -> Ranking:
        return self.rankings.get(inputs.lists, lambda: self.configured.ranking_of(inputs))

    def predicted(self, run: RunKey) -> Ranking:
        return self.rankings.get(self.configured.study.inputs[run].predictions, lambda: self.configured.predicted(run))


class _Block(ConfiguredStudy):
    """A block of a study's users. Its rankings are cut from the whole study's; all else ends with it."""

    def __init__(self, blocks: Blocks, first: int, last: int) -> None:
        whole = blocks.configured
        super().__init__(
            whole.study.between(first, last), whole.settings, whole.segment[first:last], whole.segment_name
        )
        self._blocks, self._span, self._rankings = blocks, (first, last), dict[UUID | None, Ranking]()

    def _cut(self, token: UUID | None, whole: Callable[[], Ranking]) -> Ranking:
        if token not in self._rankings:
            self._rankings[token] = whole().between(*self._span, self.study.truth)
        return self._rankings[token]

    def inputs_down_to(self, run: RunKey, k: int | None) -> RunInputs:
        return self._blocks.configured.inputs_down_to(run, k)

    def lasting(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._blocks.configured.memo.get((key, self._span), compute)

    def ranking_of(self, inputs: RunInputs) -> Ranking:
        return (
            super().ranking_of(inputs)
            if inputs.trial
            else self._cut(inputs.lists, partial(self._blocks.ranking_of, inputs))
        )

    def predicted(self, run: RunKey) -> Ranking:
        return self._cut(self.study.inputs[run].predictions, lambda: self._blocks.predicted(run))
