"""An evaluation that works through partitions of the users, so that the runs need not fit in memory."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Sequence
from functools import partial

from metrics.engine.cache import AnswerCache
from metrics.engine.evaluation import Answers, Evaluation, Progress, silent
from metrics.engine.executors.base import Executor, Request
from metrics.engine.executors.scan import Scan
from metrics.engine.job import Job
from metrics.engine.metadata import StudyMetadata
from metrics.engine.queries import Answer, Query, merge_partitions
from metrics.errors import Unavailable
from metrics.findings import Finding
from metrics.inputs import Table, label, read, split_into_chunks
from metrics.measures.spec import Spec
from metrics.study.checks.runs import summarise
from metrics.study.coding import SYSTEM_KINDS, build_shared, truth_of_predictions
from metrics.study.configured import ConfiguredStudy

CHUNK_ROWS = 4_000_000
PARTITION_ROWS = 10_000_000  # of all systems together


def start_partitioned(job: Job, workers: Executor, progress: Progress = silent) -> Partitioned:
    """Read the inputs and hand the runs' rows to the workers, who are closed with the evaluation."""
    try:
        configured, edges = _scan(job, workers, progress)
        workers.shuffle(configured.study, edges, partial(progress, "Sorting the runs by user"))
    except BaseException:
        workers.close()
        raise
    return Partitioned(configured, job, workers)


def _scan(job: Job, workers: Executor, progress: Progress) -> tuple[ConfiguredStudy, list[int]]:
    shared: list[Table] = []
    for entry in job.entries:
        if entry.kind not in (*SYSTEM_KINDS, "interleaving"):
            progress(f"Reading {label(entry.source)}", 0)
            shared += read(entry)
    runs = [entry for entry in job.entries if entry.kind in SYSTEM_KINDS]
    found = [(file, chunk) for file, entry in enumerate(runs) for chunk in split_into_chunks(entry, CHUNK_ROWS)]
    scan, ratings = Scan(), not any(table.kind == "truth" for table in shared)
    sighted = workers.scan([chunk for _, chunk in found], ratings, partial(progress, "Reading the runs"))
    for (file, _), summaries in zip(found, sighted, strict=True):
        scan.add(file, summaries)
    if rated := scan.rated():
        shared.append(truth_of_predictions(rated))
    progress("Matching the ids", 0)
    study = build_shared(shared, scan.summaries())
    study.findings = (*job.findings, *study.findings)
    partitions = max(math.ceil(scan.rows / PARTITION_ROWS), workers.least_partitions)
    return ConfiguredStudy(study, job.settings), scan.edges(study.users, partitions)


class Partitioned(Evaluation):
    """Each call with a new question is one pass over the partitions. `shared` is the study without its runs."""

    def __init__(self, shared: ConfiguredStudy, job: Job, workers: Executor) -> None:
        super().__init__(shared.settings, StudyMetadata(shared, job.sources))
        self._shared, self._workers = shared, workers
        self._kept = AnswerCache()
        self._findings: dict[int, list[Finding]] = {}
        self._passing = threading.Lock()  # two passes at once would double the memory
        self.close = weakref.finalize(self, workers.close)

    @property
    def configured(self) -> ConfiguredStudy:
        raise Unavailable("needs the raw lists, which are not held in memory for runs this large or on a cluster")

    def ask(self, queries: Sequence[Query], systems: Sequence[str], progress: Progress = silent) -> Answers:
        known: dict[tuple[str, str], Answer] = {}

        def lacking() -> list[tuple[str, Query]]:
            pairs = [(system, query) for system in systems for query in queries]
            known.update({(s, q.key): answer for s, q in pairs if (answer := self._kept.get((s, q.key))) is not None})
            return [(system, query) for system, query in pairs if (system, query.key) not in known]

        if lacking():
            with self._passing:
                if pairs := lacking():
                    new = list({query.key: query for _, query in pairs}.values())
                    # The findings will be asked for next, and cost little while the lists are at hand.
                    depths = {self.settings.k, *(spec.k for spec in new if isinstance(spec, Spec) and spec.k)}
                    known |= self._pass(new, list(dict.fromkeys(system for system, _ in pairs)), depths, progress)
        return {system: [known[system, query.key] for query in queries] for system in systems}

    def findings(self, k: int | None = None) -> list[Finding]:
        depth = k or self.settings.k
        if depth not in self._findings:
            with self._passing:
                self._pass([], [], {depth}, silent)
        return self._findings[depth]

    def _pass(
        self, queries: Sequence[Query], systems: Sequence[str], depths: set[int], progress: Progress
    ) -> dict[tuple[str, str], Answer]:
        request = Request(self.settings, queries, systems, sorted(depths - self._findings.keys()))
        replies = self._workers.answer(request, partial(progress, "Computing metrics"))
        for depth in request.depths:
            self._findings[depth] = summarise(self._shared, [reply.health[depth] for reply in replies])
        answers = {}
        for system in systems:
            for query in reversed(queries):
                # Each part is dropped once it is merged, or all per-user values would be held twice.
                answer = merge_partitions(query, [reply.parts[system].pop() for reply in replies])
                answers[system, query.key] = answer
                self._kept.put((system, query.key), answer)
        return answers
