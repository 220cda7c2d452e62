"""The one interface behind the Python API, the command line and the dashboard, and its in-memory form."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from metrics.engine.cache import AnswerCache
from metrics.engine.metadata import Source, StudyMetadata
from metrics.engine.queries import Answer, Query, TableQuery, merge_partitions
from metrics.errors import Unavailable
from metrics.findings import Finding
from metrics.kernels.memo import Memo
from metrics.kernels.threads import parallel
from metrics.measures import families as families  # declares the metrics
from metrics.measures.context import Context
from metrics.measures.outcomes import Outcome, Score
from metrics.measures.spec import Spec, parse_spec
from metrics.study.checks.runs import check_runs, summarise
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

# What starts now, and the share of the work that is done. It is called on the thread that asked.
Progress = Callable[[str, float], None]
Answers = dict[str, list[Answer]]  # per system, in the order of the questions


def silent(step: str, done: float) -> None:
    """Shows no progress."""


class Evaluation(ABC):
    """Answers questions about the systems of one study under one set of settings."""

    def __init__(self, settings: Settings, metadata: StudyMetadata) -> None:
        self.settings, self.metadata = settings, metadata
        self.memo: Memo[Any] = Memo(64)  # for what is derived from the answers

    @abstractmethod
    def ask(self, queries: Sequence[Query], systems: Sequence[str], progress: Progress = silent) -> Answers:
        """Ask for all that is needed at once: some engines pass over the data for each call."""

    @abstractmethod
    def findings(self, k: int | None = None) -> list[Finding]:
        """Gravest first. `k` is the deepest cut-off in use, by default the setting."""

    @property
    def configured(self) -> ConfiguredStudy:
        """The raw lists and tables, for what cannot be put as a question."""
        raise Unavailable("needs the raw lists, which this evaluation does not hold")

    @property
    def systems(self) -> list[str]:
        return list(self.metadata.systems)

    def spec(self, text: str) -> Spec:
        return parse_spec(text, self.settings)

    def outcomes(self, spec: Spec, systems: Sequence[str]) -> dict[str, Outcome]:
        return {system: answers[0] for system, answers in self.ask([spec], systems).items()}

    def scores(self, spec: Spec, systems: Sequence[str]) -> dict[str, Score]:
        return {system: outcome.score(spec.undefined) for system, outcome in self.outcomes(spec, systems).items()}

    def table(self, statistic: TableQuery, systems: Sequence[str]) -> pd.DataFrame:
        """The frames of the systems that have one, with a `system` column. Unavailable if none has."""
        import pandas as pd

        answers = {system: answers[0] for system, answers in self.ask([statistic], systems).items()}
        frames = [frame.assign(system=name) for name, frame in answers.items() if not isinstance(frame, Outcome)]
        if not any(len(frame) for frame in frames):
            reasons = [answer.reason for answer in answers.values() if isinstance(answer, Score)]
            raise Unavailable(reasons[0] if reasons and not frames else "there is nothing to count for these users")
        return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


class InMemory(Evaluation):
    """Works out each answer when it is first asked for, and keeps the latest."""

    def __init__(self, configured: ConfiguredStudy, sources: Callable[[], list[Source]] = list) -> None:
        super().__init__(configured.settings, StudyMetadata(configured, sources))
        self._scene = configured
        self._kept = AnswerCache()
        self._underway: Memo[Answer] = Memo(8)  # visitors who ask the same at once wait for the first
        self._contexts: Memo[Context] = Memo(2 * min(len(configured.study.systems), 8))

    @property
    def configured(self) -> ConfiguredStudy:
        return self._scene

    def context(self, system: str, k: int | None, has_cutoff: bool = True) -> Context:
        return self._contexts.get((system, k, has_cutoff), lambda: Context(self._scene, system, k, has_cutoff))

    def ask(self, queries: Sequence[Query], systems: Sequence[str], progress: Progress = silent) -> Answers:
        answers: Answers = {system: [Score(None)] * len(queries) for system in systems}
        groups: dict[tuple[int | None, bool], list[int]] = {}
        for at, query in enumerate(queries):
            groups.setdefault((query.k, query.has_cutoff), []).append(at)
        lock, done = threading.Lock(), [0]

        def work(job: tuple[str, list[int]]) -> None:
            system, places = job
            for at in places:
                key = system, queries[at].key
                if (answer := self._kept.get(key)) is None:
                    answer = self._underway.get(key, partial(self._answer, system, queries[at]))
                    self._kept.put(key, answer)
                answers[system][at] = answer
                with lock:
                    done[0] += 1

        jobs = [(system, places) for places in groups.values() for system in systems]
        if len(systems) == 1 and systems[0] in self._scene.study.runs and len(jobs) > 1:
            self._scene.ranking(systems[0])  # on all cores, before the jobs take one each
        total = max(len(queries) * len(systems), 1)
        parallel(work, jobs, None if progress is silent else lambda: progress("Computing metrics", done[0] / total))
        return answers

    def _answer(self, system: str, query: Query) -> Answer:
        return merge_partitions(query, [query.compute(self.context(system, query.k, query.has_cutoff))])

    def findings(self, k: int | None = None) -> list[Finding]:
        depth = k or self.settings.k
        return self.memo.get(("findings", depth), lambda: summarise(self._scene, [check_runs(self._scene, depth)]))
