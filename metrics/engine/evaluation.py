"""The evaluation: the one interface behind the Python API, the command line and the dashboard."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from uuid import UUID

import numpy as np

from metrics.engine.cache import AnswerCache
from metrics.engine.executors.base import Executor, Task, ThreadExecutor
from metrics.engine.log_checks import check_overlap
from metrics.engine.metadata import Source, StudyMetadata
from metrics.engine.pooling import pool
from metrics.engine.queries import Answer, OverallScore, Query, RunCheck, TableQuery, TopLists, merge_partitions
from metrics.errors import Unavailable
from metrics.findings import Finding
from metrics.kernels.arrays import Array
from metrics.kernels.disk_cache import NO_DISK, DiskCache
from metrics.kernels.memo import MIB, Memo
from metrics.kernels.ragged import Lists
from metrics.kernels.tokens import token_of
from metrics.measures import families as families  # declares the metrics
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score, restrict
from metrics.measures.overlap import weakest
from metrics.measures.spec import Spec, parse_spec
from metrics.progress import Progress, silent
from metrics.run_key import RunKey, by_system
from metrics.study.checks.runs import all_findings
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import Settings
from metrics.study.study import RunInputs, Study

if TYPE_CHECKING:
    import pandas as pd

VARIANT_BYTES = 384 * MIB  # for the combinations of settings and segment that are kept ready
DERIVED_BYTES = 128 * MIB  # in each of them, for what is worked out from the answers


class Evaluation:
    """Answers queries about the runs of one study, under one set of settings and for one segment of the users.

    The executor decides where the work is done; by default the study's rows are in memory. Answers are cached by what
    they depend on, so `under`, `within` and a later study with the same `cache` compute only what differs.
    """

    borrowed = ("_study", "_executor", "_cache", "_variants", "_configured", "metadata", "memo")
    _replicate: RunKey | None = None  # set by `of_replicate`

    def __init__(
        self,
        study: Study,
        settings: Settings,
        executor: Executor | None = None,
        sources: Callable[[], list[Source]] = list,
        cache: AnswerCache | None = None,
    ) -> None:
        self._study, self._sources = study, sources
        self._executor, self._cache = executor or ThreadExecutor(), cache or AnswerCache()
        self._variants: Memo[tuple[ConfiguredStudy, StudyMetadata, Memo[Any]]] = Memo(VARIANT_BYTES)
        self._segment_name: str | None = None
        self._configure(settings, None)

    def _configure(self, settings: Settings, segment: Array | None) -> None:
        def prepare() -> tuple[ConfiguredStudy, StudyMetadata, Memo[Any]]:
            configured = ConfiguredStudy(self._study, settings, segment, self._segment_name)
            return configured, StudyMetadata(configured, self._sources), Memo(DERIVED_BYTES)

        self.settings, self._segment, self._segment_key = settings, segment, _flags_key(segment)
        # k is only the default of a query's own cut-off, so all values of it share their work.
        variant = self._variants.get((replace(settings, k=0), self._segment_key, self._segment_name), prepare)
        self._configured, self.metadata, self.memo = variant  # `memo` is for what is derived from the answers
        if self.metadata.settings["k"] != settings.k:
            self.metadata = copy.copy(self.metadata)
            self.metadata.settings = self.metadata.settings | {"k": settings.k}
        # No answer depends on these settings, once its query and the primitive's rows are known.
        scoring = replace(settings, k=0, preset="", seed=0, primitive=None, expected_split=None)
        by_lists = self._study.truth is None or settings.audience == "all"
        listed = (_flags_key(fold.listed_users) for fold in self._study.folds.values() or [self._study] if by_lists)
        self._scope = self._study.token, scoring, *listed

    def under(self, settings: Settings) -> Evaluation:
        """The same study and segment under other settings."""
        other = copy.copy(self)
        other._configure(settings, self._segment)
        return other.of_replicate() if self._replicate else other

    def within(self, segment: Array, name: str | None = None) -> Evaluation:
        """The same study and settings for the flagged users alone. Its settings and findings then give the `name`."""
        other = copy.copy(self)
        other._segment_name = name
        other._configure(self.settings, segment)
        return other.of_replicate() if self._replicate else other

    def of_replicate(self, replicate: str | None = None) -> Evaluation:
        """The same with one run for each system: that of a seed and fold such as "fold=0,seed=2", or the first.

        A system that lacks the seed has its first one. One that lacks the fold is left out of `systems`.
        """
        if not self.metadata.replicated:
            return self
        other, runs = copy.copy(self), list(self.metadata.runs)
        other._replicate = next((run for run in runs if run.replicate == replicate), self._replicate or runs[0])
        other.memo = self.memo.get(("replicate", other._replicate.replicate), lambda: Memo(DERIVED_BYTES))
        other.metadata = self.metadata.of_fold(other._replicate.fold)
        return other

    def with_runs(self, derived: Mapping[RunKey, RunInputs]) -> Evaluation:
        """The same evaluation with these derived runs too. The two share their answers."""
        other = copy.copy(self)
        other._study, other._variants = self._study.with_runs(derived), Memo(VARIANT_BYTES)
        other._configure(self.settings, self._segment)
        return other

    def runs_of(self, system: str) -> list[RunKey]:
        """The runs that stand behind a system's answers."""
        runs = self.metadata.replicates.get(system, [])
        if not (self._replicate and runs):
            return runs
        # Lists and predictions are separate runs if only one of the two has seeds.
        own, has = self._replicate.counterpart(runs), self.metadata.runs
        kinds = ([r for r in runs if r.fold == own.fold and kind in has[r]] for kind in ("run", "predictions"))
        return list(dict.fromkeys(own.counterpart(among) for among in kinds if among)) or [own]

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

    @property
    def systems(self) -> list[str]:
        chosen = self._replicate
        return [name for name in self.metadata.systems if not chosen or self.runs_of(name)[0].fold == chosen.fold]

    def spec(self, text: str) -> Spec:
        return parse_spec(text, self.settings)

    def ask_runs(
        self, queries: Sequence[Query], runs: Sequence[RunKey], progress: Progress = silent
    ) -> dict[RunKey, list[Answer]]:
        """Each run's answers, in the order of the queries. Ask for all at once: a call may pass over all the data."""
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
            answers[keys[at]] = merge_partitions(query, parts)
            self._cache.put(keys[at], answers[keys[at]], self._disk(query))
        return answers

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

    def _cached(self, key: tuple[Hashable, ...], query: Query) -> Answer | None:
        """A segment's per-user values are everyone's, masked."""
        answer = self._cache.get(key, self._disk(query))
        if answer is None and self._segment is not None and isinstance(query, Spec):
            everyone = self._cache.get((None, *key[1:]), self._disk(query))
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
        return {key: check for check in checks if self._cache.get(key := self._key(*check)) is None}

    def findings(self, k: int | None = None) -> list[Finding]:
        """Gravest first. `k` is the deepest cut-off in use, by default the setting."""
        check = self._check(k or self.settings.k)

        def compute() -> list[Finding]:
            checked = {run: answers[0] for run, answers in self.ask_runs([check], list(self._study.inputs)).items()}
            digests = {run: one.digests for run, one in checked.items() if one.digests}
            by_run = {run: list(one.findings) for run, one in checked.items()}
            for runs in by_system(checked).values():
                by_run[runs[0]] += check_overlap(weakest(checked[run].overlap for run in runs))
            return all_findings(self._configured, by_run, digests)

        return self.memo.get(check, compute)

    def ask(
        self, queries: Sequence[Query], systems: Sequence[str], progress: Progress = silent
    ) -> dict[str, list[Answer]]:
        """As `ask_runs`, by system. The answers of a system's seeds and folds are pooled into one."""
        runs = {system: own for system in systems if (own := self.runs_of(system))}
        answers = self.ask_runs(queries, [run for own in runs.values() for run in own], progress)
        return {
            system: [pool(query, {run: answers[run][at] for run in own}) for at, query in enumerate(queries)]
            for system, own in runs.items()
        }

    def outcomes(self, spec: Spec, systems: Sequence[str]) -> dict[str, Outcome]:
        return {system: answers[0] for system, answers in self.ask([spec], systems).items()}

    def scores(self, spec: Spec, systems: Sequence[str]) -> dict[str, Score]:
        return {system: outcome.score(spec.undefined) for system, outcome in self.outcomes(spec, systems).items()}

    def lists(self, systems: Sequence[str], k: int | None, user: int | None = None) -> dict[str, Lists]:
        """The lists, cut at k, of those systems that have any: every user's, or that of the user with this code.

        They are those of one replicate: the first, or the one that `of_replicate` chose.
        """
        one = self.of_replicate()
        listing = [run for system in systems if "run" in self.metadata.runs[run := one.runs_of(system)[0]]]
        return {run.system: answers[0] for run, answers in one.ask_runs([TopLists(k, user)], listing).items()}

    def table(self, query: TableQuery, systems: Sequence[str]) -> pd.DataFrame:
        """The frames of the systems that have one, with a `system` column. Unavailable if none has."""
        import pandas as pd

        answers = {system: answers[0] for system, answers in self.ask([query], systems).items()}
        frames = [frame.assign(system=name) for name, frame in answers.items() if not isinstance(frame, Outcome)]
        if not any(len(frame) for frame in frames):
            lacks = [answer.lack for answer in answers.values() if isinstance(answer, Score) and answer.lack]
            raise Unavailable(lacks[0] if lacks and not frames else "there is nothing to count for these users")
        return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


def _flags_key(flags: Array | None) -> UUID | None:
    return None if flags is None else token_of(np.packbits(flags))
