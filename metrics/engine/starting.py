"""Choosing the executor for a job, and reading its inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import pyarrow as pa

from metrics.engine.contents import Contents, read_contents
from metrics.engine.executors.partitioned import PartitionedExecutor
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.fingerprint import Fingerprint
from metrics.engine.job import Job
from metrics.engine.metadata import Source
from metrics.engine.raw_evaluation import RawEvaluation
from metrics.inputs import Table, estimate_rows, read
from metrics.inputs.sources import storage
from metrics.inputs.sources.file_list import StudyFile
from metrics.kernels.memo import Memo
from metrics.kernels.threads import parallel
from metrics.kinds import SYSTEM_KINDS, TABLES
from metrics.progress import Progress, silent
from metrics.study.coding import StudyBuilder
from metrics.study.runs import RunRows

# Up to these sizes the runs stay in memory. Reading a file takes several times the memory of keeping it.
MAX_ROWS = 96_000_000
MAX_ROWS_PER_FILE = 24_000_000


Reader = Callable[[StudyFile], Contents]


class Held(NamedTuple):
    """What the dashboard holds of a study between edits, so that opening it again does only the work that is new."""

    contents: Reader
    builder: StudyBuilder
    cache: Memo[Any]


def read_tables(job: Job, progress: Progress = silent, contents: Reader | None = None) -> Iterator[Table | RunRows]:
    """Read the tables that metrics use, one file at a time: with `contents`, or else with no cache."""
    for done, entry in enumerate(entries := job.entries):
        if TABLES[entry.kind].scored:
            progress(f"Reading {entry.label}", done / len(entries))
            yield from contents(entry).parts if contents else read(entry)


def is_large(job: Job) -> bool:
    """Whether the runs on disk are large enough to need partitions. Frames and uploads are in memory already."""
    files = [storage.as_file(entry.source) for entry in job.entries if entry.kind in SYSTEM_KINDS]
    rows = [estimate_rows(file) for file in files if isinstance(file, storage.Location)]
    return sum(rows) > MAX_ROWS or max(rows, default=0) > MAX_ROWS_PER_FILE


def _partitioned_executor(job: Job, progress: Progress) -> PartitionedExecutor | None:
    if job.engine == "dask":
        from metrics.engine.executors.dask import DaskExecutor

        progress("Connecting to the cluster" if job.scheduler else "Starting a cluster", 0)
        return DaskExecutor(job.scheduler)
    return SpillExecutor() if is_large(job) else None


def start(
    job: Job,
    progress: Progress = silent,
    executor: PartitionedExecutor | None = None,
    digests: bool = True,
    held: Held | None = None,
) -> RawEvaluation:
    """Read the job's files into an evaluation.

    With no `executor`, the job's engine and the size of its runs choose one. A study that is `held` stays in memory.
    `digests` hashes the files at once. Turn it off if the evaluation will be neither saved nor reported.
    """
    fingerprints = {} if held else {entry: Fingerprint(entry) for entry in job.entries}

    def cached(entry: StudyFile) -> Contents:
        return held.contents(entry) if held else read_contents(entry, job.disk, fingerprints[entry])

    def sources() -> list[Source]:
        return [Source(e.kind, e.label, e.system, (fingerprints.get(e) or cached(e)).digest) for e in job.entries]

    with ExitStack() as on_error:
        if not held and (executor := executor or _partitioned_executor(job, progress)):
            on_error.callback(executor.close)
            study = executor.load(job.entries, progress, job.next_item)
        else:
            builder = held.builder if held else StudyBuilder(job.disk)
            study = builder.build(read_tables(job, progress, cached if held or job.disk else None), job.next_item)
        pa.default_memory_pool().release_unused()  # or Arrow keeps what the raw columns took
        study.findings = (*job.findings, *study.findings)
        parallel(Fingerprint.settle, list(fingerprints.values()) if digests else [])
        evaluation = RawEvaluation(study, job.settings, executor, sources, held.cache if held else None)
        on_error.pop_all()
    return evaluation
