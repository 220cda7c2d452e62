"""Evaluating systems from Python."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from metrics.analysis.defaults import everything, headline
from metrics.analysis.score_table import ScoreTable
from metrics.engine.evaluation import Progress, silent
from metrics.engine.job import Job, make_job
from metrics.engine.starting import start
from metrics.measures.spec import parse_spec
from metrics.result import Result
from metrics.saved import open_saved


def run_job(job: Job, progress: Progress = silent) -> ScoreTable:
    for text in job.metrics:
        parse_spec(text, job.settings)  # a typing error is reported before any file is read
    evaluation = start(job, progress)
    texts = [*job.metrics, *(everything(evaluation.metadata) if job.all else [])] or headline(evaluation.metadata)
    return ScoreTable(evaluation, texts, job.comparing, progress)


def evaluate(
    run: Any = None,
    *,
    truth: Any = None,
    metrics: str | Sequence[str] | None = None,
    all: bool | None = None,
    folder: str | os.PathLike[str] | None = None,
    predictions: Any = None,
    history: Any = None,
    items: Any = None,
    users: Any = None,
    known: Any = None,
    events: Any = None,
    blocked: Any = None,
    k: int | None = None,
    threshold: float | None = None,
    preset: str | None = None,
    order: str | None = None,
    ties: str | None = None,
    missing: str | None = None,
    no_relevant: str | None = None,
    audience: str | None = None,
    primitive: str | None = None,
    tiers: str | tuple[float, float] | None = None,
    gain_map: str | Mapping[float, float] | None = None,
    item_to_item: bool | None = None,
    column: str | Sequence[str] | Mapping[str, Any] | None = None,
    seed: int | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
) -> Result:
    """Score systems. Each keyword is the command line's flag of the same name.

    `run` and `predictions` map each system's name to a path or a DataFrame, or are a single one. The first argument
    may also be a study folder. With no `metrics`, the headline five are computed. Bad input raises `InputError`.
    """
    return Result(run_job(make_job(**locals())))


def load(path: str | os.PathLike[str]) -> Result:
    """Open a saved evaluation."""
    return Result(open_saved(path))
