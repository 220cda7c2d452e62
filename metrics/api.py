"""Evaluating systems from Python."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from metrics.analysis.defaults import each_metric, everything, headline, usual_headline
from metrics.analysis.score_table import ScoreTable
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
    evaluation = with_derived(loaded, recipes).under(job.settings)
    if not job.segment:
        return evaluation
    from metrics.analysis.segments import only_segment  # it loads pandas

    return only_segment(evaluation, job.segment)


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
    logged: Any = None,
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
    encoding: str | None = None,
    seed: int | None = None,
    expected_split: str | Sequence[float] | Mapping[str, float] | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
    segment: str | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
) -> Result:
    """Score recommender systems.

    Each table is a path, an s3:// or gs:// address, a DataFrame, an Arrow table or a mapping, and is never changed.
    Each keyword is the command line's flag of the same name. None leaves it to the folder's `recscope.toml`, then the
    preset, then the default.

    Args:
        run: The recommendations, as user, item, and a score or rank. Give one table, a list of paths, a mapping from
            each system's name to its table, or a study folder. A list of tables under one name is that system's seeds.
        truth: What users really liked, as user, item, and perhaps rating and time.
        metrics: Such as "ndcg@10" or "map(denominator=min)@20". The default is MRR, AUC, precision, nDCG and recall.
        all: Also compute every other metric that the inputs allow.
        folder: A study folder, or a zip of one. The other arguments replace its files and settings.
        predictions: Predicted ratings, as user, item and prediction. It takes the same forms as `run`.
        history: The interactions that the systems were trained on.
        items: Each item's title, categories, embedding and other attributes.
        users: Each user's attributes, which become segments.
        known: Items that users know, apart from their history.
        events: Impressions, clicks, views and purchases under each system.
        logged: The slots that a live system showed, as user, item, position, reward and propensity.
        blocked: Items that must not be recommended.
        k: The cut-off of metrics that have no "@k". The default is 10.
        threshold: The lowest rating that counts as relevant. By default any rating above 0 does.
        preset: A tool whose conventions to follow: trec_eval, trec_eval9, ranx, rectools, recbole, replay or lenskit.
        order: What orders a list: "auto" (the default), "rank", "score" or "file".
        ties: How equal scores are ordered: "file" (the default), "id", or relevant items last ("worst") or first
            ("best").
        missing: Whether users with no list score "zero" (the default), or are left out ("skip").
        no_relevant: Whether users with no relevant item are left out ("skip", the default), or score "zero".
        audience: The users to score: those in the "truth" (the default), or "all", which adds those in any run.
        primitive: The system whose lists count as obvious, for serendipity. The default is the most popular items.
        tiers: The shares of the history at which head and mid items end. The default is (0.2, 0.8).
        gain_map: Other gains for some ratings, such as {4: 1, 5: 3}.
        item_to_item: Whether a run's "user" is a seed item.
        column: Columns that were not recognised, such as "truth.rating=stars" or {"rating": "stars"}.
        encoding: The encoding of text files that are not in UTF-8, such as "cp1250". By default it is detected.
        seed: The seed of everything random, such as resampling. The default is 0.
        expected_split: The planned shares of an A/B test's arms, such as "90:10" or {"old": 90, "new": 10}. The default
            is equal shares.
        engine: "local" (the default) or "dask".
        scheduler: The address of a Dask scheduler. With `engine="dask"` and none, a cluster starts on this machine.
        segment: Score one group of users alone, by its name in the dashboard, such as "History length: 10 to 12".
        derive: Systems to make from the others, such as {"both": "fuse(als,ease)"} or "recent=popular(days=14)".

    Returns:
        The scores, with the per-user values behind them and the findings about the data.

    Raises:
        InputError: An input or setting is wrong. The message names the place, the cause and the cure.
    """
    return Result(run_job(make_job(**locals())))


def load(path: str | os.PathLike[str]) -> Result:
    """Open a saved evaluation.

    Args:
        path: A file that `Result.save`, `recscope evaluate --save` or the dashboard wrote, in any release.
    """
    return Result(open_saved(path))
