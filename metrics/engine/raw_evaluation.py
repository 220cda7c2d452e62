"""The evaluation that holds a study's raw lists and logs, and computes its answers from them."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self
from uuid import UUID

import numpy as np

from metrics.engine.evaluation import PICKED, Evaluation
from metrics.engine.executors.base import Executor, Task, ThreadExecutor
from metrics.engine.log_checks import check_overlap
from metrics.engine.metadata import Source, StudyMetadata
from metrics.engine.queries import Answer, OverallScore, Query, RunCheck, TopLists, merge_partitions
from metrics.findings import Finding
from metrics.kernels.arrays import Array
from metrics.kernels.disk_cache import NO_DISK, DiskCache
from metrics.kernels.memo import Memo
from metrics.kernels.ragged import Lists
from metrics.kernels.tokens import token_of
from metrics.measures.outcomes import Mean, Ratio, restrict, with_units
from metrics.measures.overlap import weakest
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.run_key import RunKey, by_system
from metrics.study.checks.runs import all_findings
from metrics.study.checks.whole_runs import REFUSED
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import MAX_K, Settings
from metrics.study.study import RunInputs, Study


class RawEvaluation(Evaluation):
    """Computes the answers to queries from a study.

    The executor decides where the work is done; by default the study's rows are in memory. Answers are cached by what
    they depend on, so `under`, `within` and a later study with the same `cache` compute only what differs.
    """

    borrowed = ("_study", "_executor", "_cache", "_variants", "_configured", "metadata", "memo")

    def __init__(
        self,
        study: Study,
        settings: Settings,
        executor: Executor | None = None,
        sources: Callable[[], list[Source]] = list,
        cache: Memo[Any] | None = None,
    ) -> None:
        self._study, self._sources = study, sources
        self._executor, self._cache = executor or ThreadExecutor(), cache or Memo()
        self._variants: Memo[tuple[ConfiguredStudy, StudyMetadata, Memo[Any]]] = Memo()
        self._on_scores: Sequence[str] = ()
        self._configure(settings, None)

    def _configure(self, settings: Settings, segment: Array | None) -> None:
        def prepare() -> tuple[ConfiguredStudy, StudyMetadata, Memo[Any]]:
            configured = ConfiguredStudy(self._study, settings, segment, " and ".join(self.conditions) or None)
            metadata = StudyMetadata(configured, self._sources)
            if self._on_scores:
                metadata.settings[PICKED] = list(self._on_scores)
            return configured, metadata, Memo()

        self.settings, self._segment, self._segment_key = settings, segment, _flags_key(segment)
        # k is only the default of a query's own cut-off, so all values of it share their work.
        variant = self._variants.get((replace(settings, k=0), self._segment_key, *self.conditions), prepare)
        self._configured, self.metadata, self.memo = variant
        if self.metadata.settings["k"] != settings.k:
            self.metadata = copy.copy(self.metadata)
            self.metadata.settings = self.metadata.settings | {"k": settings.k}
        by_lists = self._study.truth is None or settings.audience == "all"
        listed = (_flags_key(fold.listed_users) for fold in self._study.folds.values() or [self._study] if by_lists)
        self._scope = self._study.token, settings.scoring, settings.seed * self._study.real_candidates, *listed

    @property
    def raw(self) -> Self:
        return self

    def allowing(self, codes: Sequence[str]) -> Self:
        return self.under(replace(self.settings, allow=tuple(codes)))

    def under(self, settings: Settings) -> Self:
        """The same study and segment under other settings."""
        other = copy.copy(self)
        other._configure(settings, self._segment)
        return other.of_replicate() if self._replicate else other

    def within(self, segment: Array | None, conditions: Sequence[str] = (), on_scores: Sequence[str] = ()) -> Self:
        other = copy.copy(self)
        other.conditions, other._on_scores = tuple(conditions), on_scores
        other._configure(self.settings, segment)
        return other.of_replicate() if self._replicate else other

    def with_runs(self, derived: Mapping[RunKey, RunInputs]) -> Self:
        """The same evaluation with these derived runs too. The two share their answers."""
        other = copy.copy(self)
        other._study, other._variants = self._study.with_runs(derived), Memo()
        other._configure(self.settings, self._segment)
        return other

    @property
    def configured(self) -> ConfiguredStudy:
        """The truth, history and catalogue. The runs' rows may be elsewhere, so ask for those with a query.

        With folds they are the first fold's, or those of the fold that `of_replicate` chose.
        """
        return self._configured.of_fold(self._replicate.fold if self._replicate else None)

    @property
    def study(self) -> Study:
        """The whole study, with all its folds."""
        return self._study

    def ask_runs(
        self, queries: Sequence[Query], runs: Sequence[RunKey], progress: Progress = silent
    ) -> dict[RunKey, list[Answer]]:
        tasks = {self._key(run, query): (run, query) for query in queries for run in runs}
        answers = {key: self._cached(key, query) for key, (_, query) in tasks.items()}
        if missing := {key: tasks[key] for key, answer in answers.items() if answer is None}:
            with self._cache.computing(missing.keys()):
                answers |= {key: self._cached(key, query) for key, (_, query) in missing.items()}
                answers |= self._computed({key: missing[key] for key in missing if answers[key] is None}, progress)
        return {run: [answers[self._key(run, query)] for query in queries] for run in runs}

    def _computed(
        self, tasks: dict[tuple[Hashable, ...], Task], progress: Progress
    ) -> dict[tuple[Hashable, ...], Answer]:
        tasks |= self._checks_to_add(tasks.values())
        keys, answers = list(tasks), {}
        for at, parts in self._executor.compute(self._configured, list(tasks.values()), progress) if tasks else ():
            query = tasks[keys[at]][1]
            self._disk(query).put(keys[at], answer := merge_partitions(query, parts))
            answers[keys[at]] = self._keep(keys[at], query, answer)
        return answers

    def _keep(self, key: tuple[Hashable, ...], query: Query, answer: Answer) -> Answer:
        """Tell an answer whose requests its values are, and put it in the cache. Events are counted by user."""
        self._cache.put(key, answer := with_units(answer, None if "events" in query.needs else self.metadata.units))
        return answer

    def _key(self, run: RunKey, query: Query) -> tuple[Hashable, ...]:
        """All that an answer depends on, with the segment first. A run's name matters only to a few queries."""
        inputs, primitive, needs = self._study.inputs, self._configured.of_fold(run.fold).primitive, query.needs
        return (
            self._segment_key,
            self._scope,
            inputs[run],
            run.fold,
            query.key,
            run.system if "events" in needs else None,
            (run, *inputs.items()) if "two runs" in needs else None,
            inputs[primitive] if primitive and any(need.startswith("primitive") for need in needs) else None,
        )

    def _kept(self, key: tuple[Hashable, ...], query: Query) -> Answer | None:
        """Look an answer up in memory, and then on disk."""
        if (answer := self._cache.find(key)) is None and (answer := self._disk(query).find(key)) is not None:
            return self._keep(key, query, answer)
        return answer

    def _cached(self, key: tuple[Hashable, ...], query: Query) -> Answer | None:
        """Find an answer that needs no computing. A segment's per-user values are everyone's, masked."""
        answer = self._kept(key, query)
        if answer is None and self._segment is not None and isinstance(query, Spec):
            everyone = self._kept((None, *key[1:]), query)
            if isinstance(everyone, Mean | Ratio):
                self._cache.put(key, answer := restrict(everyone, self._segment))
        return answer

    def _disk(self, query: Query) -> DiskCache:
        """Lists are on disk already. A user's own metric is not kept there, since its code may change."""
        spec = query.spec if isinstance(query, OverallScore) else query
        own = isinstance(spec, Spec) and spec.metric.own_function is not None
        return NO_DISK if own or isinstance(query, TopLists) else self._study.disk

    def _check(self, k: int) -> RunCheck:
        return RunCheck(k, digest=len(self._study.runs_with_lists) > 1)

    def _checks_to_add(self, tasks: Iterable[Task]) -> dict[tuple[Hashable, ...], Task]:
        """The findings are asked for after the scores. Checking in the same pass over the data saves another."""
        scored = [] if self._executor.in_memory else [(run, query) for run, query in tasks if isinstance(query, Spec)]
        checks = {(run, self._check(k)) for run, spec in scored for k in (self.settings.k, spec.k) if k}
        return {key: check for check in checks if self._cache.find(key := self._key(*check)) is None}

    def refused_runs(self) -> dict[RunKey, Finding]:
        """The runs for which `findings` raises an error under these settings, each with the reason."""
        checked = self.ask_runs([self._check(self.settings.k)], list(self._study.inputs)).items()
        return {run: finding for run, (one,) in checked for finding in one.findings if finding.code == REFUSED}

    def noticed(self, k: int) -> list[Finding]:
        check = self._check(k)

        def compute() -> list[Finding]:
            checked = {run: answers[0] for run, answers in self.ask_runs([check], list(self._study.inputs)).items()}
            digests = {run: one.digests for run, one in checked.items() if one.digests}
            # A re-ranking that stopped early is a copy of another run only if its whole lists are.
            copies, inputs = Counter(digests.values()), self._study.inputs
            alike = [run for run, digest in digests.items() if copies[digest] > 1 and inputs[run].derivation]
            digests |= {run: whole.digests for run, (whole,) in self.ask_runs([self._check(MAX_K)], alike).items()}
            by_run = {run: list(one.findings) for run, one in checked.items()}
            for runs in by_system(checked).values():
                by_run[runs[0]] += check_overlap(weakest(checked[run].overlap for run in runs))
            return all_findings(self._configured, by_run, digests)

        return self.memo.get(check, compute)

    def lists(self, systems: Sequence[str], k: int | None, user: int | None = None) -> dict[str, Lists]:
        """The lists, cut at k, of those systems that have any: every user's, or that of the user with this code.

        They are those of one replicate: the first, or the one that `of_replicate` chose.
        """
        one = self.of_replicate()
        listing = [run for system in systems if "run" in self.metadata.runs[run := one.runs_of(system)[0]]]
        return {run.system: answers[0] for run, answers in one.ask_runs([TopLists(k, user)], listing).items()}


def _flags_key(flags: Array | None) -> UUID | None:
    return None if flags is None else token_of(np.packbits(flags))
