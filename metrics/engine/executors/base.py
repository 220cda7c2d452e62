"""The interface of an executor, and the executor for a study in memory, which is the case of one partition."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from metrics.engine.executors.blocks import COMPUTING, ContextKey, Task, by_context, compute_large
from metrics.kernels.memo import Memo
from metrics.kernels.threads import in_order
from metrics.measures.context import MANY_RUNS, Context
from metrics.progress import Progress, silent
from metrics.study.configured import ConfiguredStudy

__all__ = ["COMPUTING", "Executor", "Task", "ThreadExecutor"]


class Executor(ABC):
    """Holds the rows of the runs, and computes queries on them."""

    in_memory = False  # otherwise each call of `compute` passes over all the data

    @abstractmethod
    def compute(
        self, configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress = silent
    ) -> Iterator[tuple[int, list[Any]]]:
        """Yield each task's index in `tasks` with its results, one per partition. The tasks may come in any order."""


class ThreadExecutor(Executor):
    """Computes on rows that are in memory, on a pool of threads.

    A job is one run at one cut-off. In a large study it is one block of users, for all runs.
    """

    in_memory = True

    def __init__(self) -> None:
        self._contexts: Memo[Context] = Memo()

    def compute(
        self, configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress = silent
    ) -> Iterator[tuple[int, list[Any]]]:
        trials = all(configured.study.inputs[run].trial for run, _ in tasks)
        if configured.is_large or (trials and configured.folds):
            yield from compute_large(configured, tasks, progress)
            return
        jobs, done = by_context(tasks, range(len(tasks))), list[int]()
        few = max(len(jobs), len(configured.study.inputs)) < MANY_RUNS

        def work(job: ContextKey) -> Iterator[tuple[int, list[Any]]]:
            make = partial(Context, configured.of_fold(job[0].fold), *job)
            # Those of a sweep do not all fit, so each would be dropped before its next use.
            context = self._contexts.get((configured, *job), make) if few else make()
            for at in jobs[job]:
                yield at, [tasks[at][1].compute(context)]
                done.append(at)
            self._contexts.grown((configured, *job))

        runs = {run for run, _ in tasks}
        if len(runs) == 1 < len(jobs) and (run := runs.pop()) in configured.study.runs:
            # Sort the only run on all cores, before each job is limited to one.
            configured.of_fold(run.fold).ranking(run, tasks[0][1].k)
        tick = None if progress is silent else lambda: progress(COMPUTING, len(done) / len(tasks))
        for results in in_order(lambda job: list(work(job)), jobs, tick):
            yield from results
