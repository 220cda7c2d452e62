"""Choosing the engine for a job, and reading its inputs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from metrics.engine.evaluation import Evaluation, InMemory, Progress, silent
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import Job
from metrics.engine.partitioned import start_partitioned
from metrics.inputs import Table, estimate_rows, label, read
from metrics.inputs.sources import storage
from metrics.study.coding import SYSTEM_KINDS, build_study
from metrics.study.configured import ConfiguredStudy

# Up to these sizes the runs stay in memory. Reading a file takes several times the room of keeping it.
MOST_ROWS = 64_000_000
MOST_ROWS_A_FILE = 24_000_000


def load_scene(job: Job, progress: Progress = silent) -> ConfiguredStudy:
    """Read all inputs into memory."""

    def tables() -> Iterator[Table]:
        for done, entry in enumerate(job.entries):
            if entry.kind != "interleaving":
                progress(f"Reading {label(entry.source)}", done / len(job.entries))
                yield from read(entry)

    study = build_study(tables())
    study.findings = (*job.findings, *study.findings)
    return ConfiguredStudy(study, job.settings)


def is_large(job: Job) -> bool:
    """Whether the runs on disk call for partitions. Frames and uploads are in memory already."""
    files = [storage.as_file(entry.source) for entry in job.entries if entry.kind in SYSTEM_KINDS]
    rows = [estimate_rows(file) for file in files if isinstance(file, Path)]
    return sum(rows) > MOST_ROWS or max(rows, default=0) > MOST_ROWS_A_FILE


def start(job: Job, progress: Progress = silent) -> Evaluation:
    if job.engine == "dask":
        from metrics.engine.executors.dask import DaskExecutor

        progress("Connecting to the cluster" if job.scheduler else "Starting a cluster", 0)
        return start_partitioned(job, DaskExecutor(job.scheduler), progress)
    if is_large(job):
        return start_partitioned(job, SpillExecutor(), progress)
    return InMemory(load_scene(job, progress), job.sources)
