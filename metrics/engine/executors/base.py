"""The interface of an executor, and the executor for a study in memory, which is the case of one partition."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from metrics.engine.queries import Query, TopLists, similarity_used
from metrics.kernels.memo import MIB, Memo
from metrics.kernels.threads import in_order, parallel
from metrics.measures.context import MANY_RUNS, Context
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.study.configured import Blocks, ConfiguredStudy
from metrics.study.similarity import counts_shared_users

Task = tuple[RunKey, Query]
ContextKey = tuple[RunKey, int | None, bool]  # a run and its cut-off
COMPUTING = "Computing metrics"
CONTEXT_BYTES = 256 * MIB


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
        self._contexts: Memo[Context] = Memo(CONTEXT_BYTES)

    def compute(
        self, configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress = silent
    ) -> Iterator[tuple[int, list[Any]]]:
        if configured.is_large:
            yield from _in_blocks(configured, tasks, progress)
            return
        jobs, done = _by_context(tasks, range(len(tasks))), list[int]()

        def work(job: ContextKey) -> Iterator[tuple[int, list[Any]]]:
            make = partial(Context, configured.of_fold(job[0].fold), *job)
            # Those of a sweep do not all fit, so each would be dropped before its next use.
            context = self._contexts.get((configured, *job), make) if len(jobs) < MANY_RUNS else make()
            for at in jobs[job]:
                yield at, [tasks[at][1].compute(context)]
                done.append(at)
            self._contexts.grown((configured, *job))

        runs = {run for run, _ in tasks}
        if len(runs) == 1 < len(jobs) and (run := runs.pop()) in configured.study.runs:
            # Sort the only run on all cores, before each job is limited to one.
            configured.of_fold(run.fold).ranking(run)
        tick = None if progress is silent else lambda: progress(COMPUTING, len(done) / len(tasks))
        for results in in_order(lambda job: list(work(job)), jobs, tick):
            yield from results


def _by_context(tasks: Sequence[Task], chosen: Iterable[int]) -> dict[ContextKey, list[int]]:
    groups: dict[ContextKey, list[int]] = {}
    for at in chosen:
        run, query = tasks[at]
        groups.setdefault((run, query.k, query.has_cutoff), []).append(at)
    return groups


def _in_blocks(
    configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress
) -> Iterator[tuple[int, list[Any]]]:
    passes: dict[tuple[str | None, RunKey | None], list[int]] = {}  # by fold, and by run if all users go at once
    for at, (run, query) in enumerate(tasks):
        derivation = configured.study.inputs[run].derivation
        used = similarity_used(query), derivation.similarity if derivation else None
        at_once = isinstance(query, TopLists) or any(counts_shared_users(configured.catalog, kind) for kind in used)
        passes.setdefault((run.fold, run if at_once else None), []).append(at)
    done: list[float] = []

    def work(blocks: Blocks, chosen: list[int], span: tuple[int, int]) -> dict[int, Any]:
        block, results = blocks.of(span), {}
        for key, own in _by_context(tasks, chosen).items():
            context = Context(block, *key)
            for at in own:
                results[at] = tasks[at][1].compute(context)
                done.append(1 / len(blocks.spans))
        return results

    def report() -> None:
        progress(COMPUTING, min(sum(done) / len(tasks), 1))

    for (fold, only), chosen in passes.items():
        blocks = Blocks(configured.of_fold(fold), whole=only is not None)
        for run in dict.fromkeys(tasks[at][0] for at in chosen):  # on all cores, before the blocks share them out
            report()
            if (inputs := configured.study.inputs[run]).lists and not inputs.trial:
                blocks.ranking_of(inputs)
            if inputs.predictions:
                blocks.predicted(run)
        parts = parallel(partial(work, blocks, chosen), blocks.spans, None if progress is silent else report)
        # Each result is dropped once it is merged, or all per-user values would be held twice.
        yield from ((at, [part.pop(at) for part in parts]) for at in chosen)
