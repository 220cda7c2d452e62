"""Computing on a large study in memory: in blocks of users, or on a sample of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from metrics.engine.queries import Query, TopLists, similarity_used
from metrics.kernels.arrays import Array
from metrics.kernels.threads import in_order, parallel
from metrics.measures.context import Context
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.study.configured import Blocks, ConfiguredStudy
from metrics.study.similarity import counts_shared_users

Task = tuple[RunKey, Query]
ContextKey = tuple[RunKey, int | None, bool]  # a run and its cut-off
COMPUTING = "Computing metrics"


def compute_large(
    configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress
) -> Iterator[tuple[int, list[Any]]]:
    """Yield each task's index with its results, computed block by block or on a sample of the users."""
    sample = _sample_of(configured, tasks)
    return _in_blocks(configured, tasks, progress) if sample is None else _on_sample(configured, tasks, sample)


def by_context(tasks: Sequence[Task], chosen: Iterable[int]) -> dict[ContextKey, list[int]]:
    groups: dict[ContextKey, list[int]] = {}
    for at in chosen:
        run, query = tasks[at]
        groups.setdefault((run, query.k, query.has_cutoff), []).append(at)
    return groups


def _sample_of(configured: ConfiguredStudy, tasks: Sequence[Task]) -> Array | None:
    """The codes of the users, if the tasks are all metrics of derived runs that serve one sample of them."""
    derivations = [configured.study.inputs[run].derivation if isinstance(q, Spec) else None for run, q in tasks]
    first, *others = (one.among if one else None for one in derivations)
    same = first is not None and all(other is first for other in others)
    return np.flatnonzero(configured.study.own(first)) if first is not None and same else None


def _on_sample(configured: ConfiguredStudy, tasks: Sequence[Task], users: Array) -> Iterator[tuple[int, list[Any]]]:
    def spread(values: Array) -> Array:
        everyone = np.full(configured.user_count, np.nan)
        everyone[users] = values
        return everyone

    def work(fold: ConfiguredStudy, at: int) -> tuple[int, list[Any]]:
        run, query = tasks[at]
        outcome = query.compute(Context(fold, run, query.k, query.has_cutoff))
        return at, [Mean(spread(outcome.per_user)) if isinstance(outcome, Mean | Ratio) else outcome]

    for name in dict.fromkeys(run.fold for run, _ in tasks):  # one at a time, so that its lists are let go
        fold = ConfiguredStudy(
            configured.study.of_fold(name).only(users), configured.settings, configured.segment[users]
        )
        yield from in_order(partial(work, fold), [at for at, (run, _) in enumerate(tasks) if run.fold == name])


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
        for key, own in by_context(tasks, chosen).items():
            context = Context(block, *key)
            for at in own:
                results[at] = tasks[at][1].compute(context)
                done.append(1 / len(blocks.spans))
        return results

    def report() -> None:
        progress(COMPUTING, min(sum(done) / len(tasks), 1))

    for (fold, only), chosen in passes.items():
        blocks = Blocks(configured.of_fold(fold), whole=only is not None)
        for run, k, _ in by_context(tasks, chosen):  # on all cores, before the blocks share them out
            report()
            if (inputs := blocks.configured.inputs_down_to(run, k)).lists and not inputs.trial:
                blocks.ranking_of(inputs)
            if inputs.predictions:
                blocks.predicted(run)
        parts = parallel(partial(work, blocks, chosen), blocks.spans, None if progress is silent else report)
        # Each result is dropped once it is merged, or all per-user values would be held twice.
        yield from ((at, [part.pop(at) for part in parts]) for at in chosen)
