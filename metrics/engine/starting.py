"""Choosing the engine for a job, and reading its inputs."""

from __future__ import annotations

from collections.abc import Iterator

from metrics.core.coding import build_study
from metrics.core.scene import Scene
from metrics.engine.evaluation import Evaluation, InMemory, Progress, silent
from metrics.engine.job import Job
from metrics.inputs import Table, label, read


def load_scene(job: Job, progress: Progress = silent) -> Scene:
    """Read all inputs into memory."""

    def tables() -> Iterator[Table]:
        for done, entry in enumerate(job.entries):
            if entry.kind != "interleaving":
                progress(f"Reading {label(entry.source)}", done / len(job.entries))
                yield from read(entry)

    study = build_study(tables())
    study.findings = (*job.findings, *study.findings)
    return Scene(study, job.settings)


def start(job: Job, progress: Progress = silent) -> Evaluation:
    return InMemory(load_scene(job, progress), job.sources)
