"""Evaluating systems from Python."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from metrics.analysis.conditions import narrowed, spelt_out
from metrics.analysis.defaults import each_metric, everything, headline, usual_headline
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import ViewState
from metrics.derived.recipes import parse_recipes
from metrics.derived.systems import refusals, with_derived
from metrics.engine.evaluation import Evaluation
from metrics.engine.job import Job, make_job
from metrics.engine.starting import Held, start
from metrics.errors import InputError
from metrics.inputs.limits import MAX_METRICS
from metrics.measures.spec import parse_spec
from metrics.progress import Progress, silent
from metrics.result import Result
from metrics.saved import open_saved


def open_job(
    job: Job,
    progress: Progress = silent,
    digests: bool = True,
    held: Held | None = None,
    refused: dict[str, InputError] | None = None,
) -> Evaluation:
    """Load the job's files, add its derived systems, and narrow it to its segment. Every study is opened here.

    `digests` and `held` are those of `start`. Given `refused`, a recipe that cannot be made is no error: it is left
    out, and the reason is put there under its name.
    """
    recipes = parse_recipes(*job.derive)
    # The primitive system may be a derived one, so it is named only once those are there.
    loaded = start(replace(job, choices={**job.choices, "primitive": None}), progress, digests=digests, held=held)
    if refused is not None:
        refused |= refusals(loaded, recipes)
        recipes = {name: recipe for name, recipe in recipes.items() if name not in refused}
    evaluation = with_derived(loaded, recipes).raw.under(job.settings)
    return narrowed(evaluation, spelt_out(job.segment, job.segments))


def run_job(job: Job, progress: Progress = silent, digests: bool = True) -> ScoreTable:
    """Open the job, and score its metrics, or else the headline."""
    if len(job.metrics) > MAX_METRICS:
        raise InputError(f"{len(job.metrics):,} metrics were named, and the limit is {MAX_METRICS:,}. Ask in parts.")
    for text in job.metrics:
        parse_spec(text, job.settings)  # a typing error is reported before any file is read
    evaluation = open_job(job, progress, digests)
    if job.all or not job.metrics:
        # The headline depends on the findings. Scoring checks the runs as well, so one pass over the data serves both.
        usual = [
            *job.metrics,
            *usual_headline(evaluation.metadata),
            *(each_metric(evaluation.metadata).values() if job.all else ()),
        ]
        evaluation.ask([evaluation.spec(text) for text in usual], evaluation.systems, progress)
    texts = [*job.metrics, *(everything(evaluation) if job.all else [])] or headline(evaluation)
    return ScoreTable(evaluation, texts, job.comparing, progress, ViewState().changed(job.view))


def evaluate(run: Any = None, **keywords: Any) -> Result:
    """Score recommender systems, and return the numbers alone. The arguments are those of `recscope.evaluate`."""
    return Result(run_job(make_job(run=run, **keywords)))


def load(path: str | os.PathLike[str]) -> Result:
    """Open a saved evaluation.

    Args:
        path: A file that `Result.save`, `recscope evaluate --save` or the dashboard wrote, in any release.
    """
    return Result(open_saved(path))
