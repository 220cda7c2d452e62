"""The interface of an executor, and the executor for a study in memory, which is the case of one partition."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from metrics.engine.queries import Query
from metrics.kernels.memo import Memo
from metrics.kernels.threads import in_order
from metrics.measures.context import Context
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.study.configured import ConfiguredStudy

Task = tuple[RunKey, Query]
COMPUTING = "Computing metrics"
MAX_CONTEXTS = 16


class Executor(ABC):
    """Holds the rows of the runs, and computes queries on them."""

    in_memory = False  # otherwise each call of `compute` passes over all the data

    @abstractmethod
    def compute(
        self, configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress = silent
    ) -> Iterator[tuple[int, list[Any]]]:
        """Yield each task's index in `tasks` with its results, one per partition. The tasks may come in any order."""


class ThreadExecutor(Executor):
    """Computes on rows that are in memory, with a job for each run and cut-off on a pool of threads."""

    in_memory = True

    def __init__(self, runs: int) -> None:
        self._contexts: Memo[Context] = Memo(min(2 * runs, MAX_CONTEXTS))

    def compute(
        self, configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress = silent
    ) -> Iterator[tuple[int, list[Any]]]:
        jobs: dict[tuple[RunKey, int | None, bool], list[int]] = {}
        for at, (run, query) in enumerate(tasks):
            jobs.setdefault((run, query.k, query.has_cutoff), []).append(at)
        done: list[int] = []

        def work(job: tuple[RunKey, int | None, bool]) -> Iterator[tuple[int, list[Any]]]:
            context = self._contexts.get((configured, *job), partial(Context, configured.of_fold(job[0].fold), *job))
            for at in jobs[job]:
                yield at, [tasks[at][1].compute(context)]
                done.append(at)

        runs = {run for run, _ in tasks}
        if len(runs) == 1 < len(jobs) and (run := runs.pop()) in configured.study.runs:
            # Sort the only run on all cores, before each job is limited to one.
            configured.of_fold(run.fold).ranking(run)
        tick = None if progress is silent else lambda: progress(COMPUTING, len(done) / len(tasks))
        for results in in_order(lambda job: list(work(job)), jobs, tick):
            yield from results
