"""Choosing the executor for a job, and reading its inputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from metrics.engine.contents import read_contents
from metrics.engine.evaluation import Evaluation
from metrics.engine.executors.partitioned import PartitionedExecutor
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.fingerprint import Fingerprint
from metrics.engine.job import Job
from metrics.inputs import Table, estimate_rows, label, read
from metrics.inputs.sources import storage
from metrics.kernels.threads import parallel
from metrics.progress import Progress, silent
from metrics.study.coding import SYSTEM_KINDS, StudyBuilder
from metrics.study.runs import RunRows

# Up to these sizes the runs stay in memory. Reading a file takes several times the memory of keeping it.
MAX_ROWS = 96_000_000
MAX_ROWS_PER_FILE = 24_000_000


def read_tables(job: Job, progress: Progress = silent) -> Iterator[Table]:
    for done, entry in enumerate(job.entries):
        if entry.kind != "interleaving":
            progress(f"Reading {entry.name or label(entry.source)}", done / len(job.entries))
            yield from read(entry)


def _cached_tables(job: Job, fingerprints: Sequence[Fingerprint], progress: Progress) -> Iterator[Table | RunRows]:
    for done, (entry, fingerprint) in enumerate(zip(job.entries, fingerprints, strict=True)):
        if entry.kind != "interleaving":
            progress(f"Reading {entry.name or label(entry.source)}", done / len(job.entries))
            yield from read_contents(entry, job.disk, fingerprint).parts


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
    job: Job, progress: Progress = silent, executor: PartitionedExecutor | None = None, digests: bool = True
) -> Evaluation:
    """Read the job's inputs. With no `executor`, the job's engine and the size of its runs choose one.

    `digests` hashes the files at once. Turn it off if the evaluation will be neither saved nor reported.
    """
    fingerprints = [Fingerprint(entry) for entry in job.entries]
    with ExitStack() as on_error:
        if executor := executor or _partitioned_executor(job, progress):
            on_error.callback(executor.close)
        if executor:
            study = executor.load(job.entries, progress)
        else:
            tables = _cached_tables(job, fingerprints, progress) if job.disk else read_tables(job, progress)
            study = StudyBuilder(job.disk).build(tables)
        study.findings = (*job.findings, *study.findings)
        parallel(Fingerprint.settle, fingerprints if digests else [])
        evaluation = Evaluation(study, job.settings, executor, lambda: [one.source for one in fingerprints])
        on_error.pop_all()
    return evaluation
