"""Scoring systems from Python, and opening saved evaluations."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dashboard import escape
from dashboard.resources import DEMO
from metrics.api import run_job
from metrics.engine.job import make_job
from metrics.inputs.sources.storage import locate
from metrics.saved import open_saved
from recscope.progress import progress_bar
from recscope.result import Result


class DataWarning(UserWarning):
    """A serious finding: the scores may mean nothing. `Result.findings` has the details."""


def _warned(result: Result) -> Result:
    for finding in result.findings:
        if finding.level == "serious" and not finding.accepted:
            warnings.warn(escape.line(finding.message), DataWarning, stacklevel=3)
    return result


def evaluate(
    run: Any = None,
    *,
    truth: Any = None,
    metrics: str | Sequence[str] | None = None,
    all: bool | None = None,
    folder: str | os.PathLike[str] | None = None,
    predictions: Any = None,
    impressions: Any = None,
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
    average: str | None = None,
    next_item: bool | None = None,
    primitive: str | None = None,
    tiers: str | tuple[float, float] | None = None,
    gain_map: str | Mapping[float, float] | None = None,
    item_to_item: bool | None = None,
    column: str | Sequence[str] | Mapping[str, Any] | None = None,
    encoding: str | None = None,
    seed: int | None = None,
    expected_split: str | Sequence[float] | Mapping[str, float] | None = None,
    allow: str | Sequence[str] | None = None,
    display_name: str | Sequence[str] | Mapping[str, str] | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
    segment: str | Sequence[str] | None = None,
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
        impressions: One log in place of the truth and the runs: request, user, item, a label, and a score column for
            each system, such as "old_score".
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
        ties: How equal scores are ordered: as in the "file", by "id", or relevant items last ("worst") or first
            ("best"). The default, "auto", follows the file unless its order gives away the truth.
        missing: Whether users with no list score "zero" (the default), or are left out ("skip").
        no_relevant: Whether users with no relevant item are left out ("skip", the default), or score "zero".
        audience: The users to score: those in the "truth" (the default), or "all", which adds those in any run.
        average: Where users have several requests, whether each of the "requests" (the default) counts once in a mean,
            or each of the "users".
        next_item: Whether the truth is a log of events, and each list predicts the event after its step.
        primitive: The system whose lists count as obvious, for serendipity. The default is the most popular items.
        tiers: The shares of the history at which head and mid items end. The default is (0.2, 0.8).
        gain_map: Other gains for some ratings, such as {4: 1, 5: 3}.
        item_to_item: Whether a run's "user" is a seed item.
        column: Columns that were not recognised, such as "truth.rating=stars" or {"rating": "stars"}.
        encoding: The encoding of text files that are not in UTF-8, such as "cp1250". By default it is detected.
        seed: The seed of everything random, such as resampling. The default is 0.
        expected_split: The planned shares of an A/B test's arms, such as "90:10" or {"old": 90, "new": 10}. The default
            is equal shares.
        allow: The codes of serious findings to accept. While one stands that is not accepted, no winner is named.
        display_name: What the story, LaTeX tables and paper charts call a system, such as {"als": "ALS (ours)"}.
        engine: "local" (the default) or "dask".
        scheduler: The address of a Dask scheduler. With `engine="dask"` and none, a cluster starts on this machine.
        segment: Score only the users who meet these conditions, such as "age < 25" or "plan: free".
        derive: Systems to make from the others, such as {"both": "fuse(als,ease)"} or "recent=popular(days=14)".

    Returns:
        The scores, with the verdict, the per-user values behind them and the findings about the data.

    Raises:
        InputError: An input or setting is wrong. The message names the place, the cause and the cure.

    Example:
        result = recscope.evaluate({"als": "als.csv", "popular": "popular.csv"}, truth="test.csv", threshold=4)
        print(result.verdict)
    """
    job = make_job(**locals())
    with progress_bar() as report:
        return _warned(Result(run_job(job, report), job))


def demo_folder() -> Path:
    """The study folder of the demo, a synthetic film service, to give to `evaluate` or to read files from."""
    return DEMO


def load(path: str | os.PathLike[str], *, allow: str | Sequence[str] | None = None) -> Result:
    """Open a saved evaluation.

    Args:
        path: A file that `Result.save`, `recscope evaluate --save` or the dashboard wrote, in any release.
        allow: The codes of serious findings to accept. The default is those that were accepted when it was saved.

    Example:
        recscope.load("monday.recscope").scores
    """
    return _warned(Result(open_saved(path, allow), locate(path).absolute()))
