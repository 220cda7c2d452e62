"""All that is known of one user."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metrics.analysis.aggregations import rating_counts
from metrics.analysis.catalog import describe_items
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.kernels.arrays import Array
from metrics.kernels.ragged import Lists
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import Spec
from metrics.study.similarity import choose_similarity, similarity_of

MOST_LISTED = 100


@dataclass(frozen=True, eq=False)
class UserRecord:
    """Each frame has the columns of `describe_items`, and `image` if the items have one."""

    history: pd.DataFrame | None
    truth: pd.DataFrame | None  # and rating, relevant
    lists: dict[str, pd.DataFrame]  # and rank; where they can be had, rating, hit, seen and distance
    predictions: dict[str, pd.Series]  # by item code, for the user's truth rows
    in_segment: bool  # false if the chosen segment leaves the user out


def find_user(evaluation: Evaluation, name: str) -> int:
    import pyarrow.compute as pc

    if (code := pc.index(evaluation.metadata.users["user"], name.strip()).as_py()) < 0:
        raise InputError(f"No file has a user '{name}'. Ids are text, so check the letter case and any leading zeros.")
    return int(code)


def user_attributes(evaluation: Evaluation, user: int) -> dict[str, str]:
    values = {name: column[user].as_py() for name, column in evaluation.metadata.user_columns.items()}
    return {
        name: ", ".join(value) if isinstance(value, list) else value if isinstance(value, str) else f"{value:.15g}"
        for name, value in values.items()
        if value is not None
    }


def user_scores(evaluation: Evaluation, user: int, specs: Sequence[Spec], systems: Sequence[str]) -> pd.DataFrame:
    """A row per system, and a column for each of the specs in which the user has a value."""
    rows = {
        system: [one.per_user[user] if isinstance(one, Mean | Ratio) else np.nan for one in outcomes]
        for system, outcomes in evaluation.ask(specs, systems).items()
    }
    return pd.DataFrame(list(rows.values()), list(rows), list(specs), float).dropna(axis=1, how="all")


def user_record(evaluation: Evaluation, user: int, systems: Sequence[str]) -> UserRecord:
    configured, metadata = evaluation.raw.configured, evaluation.metadata
    study, history, truth = configured.study, None, None

    def described(codes: Array) -> pd.DataFrame:
        frame = describe_items(metadata, codes)
        if "image" in metadata.items.column_names:
            frame["image"] = metadata.items["image"].take(codes).to_pylist()
        return frame

    if study.history is not None:
        history = described(study.history.between(user, user + 1).item)
    if study.truth is not None:
        rows = study.truth.between(user, user + 1)
        truth = described(rows.item).assign(rating=rows.rating, relevant=configured.is_relevant(rows.rating))
        truth = truth.sort_values("rating", ascending=False, kind="stable")
    lists = {}
    for system, own in evaluation.raw.lists(systems, min(evaluation.settings.k, MOST_LISTED), user).items():
        frame = described(own.item).assign(rank=own.rank)
        if truth is not None:
            frame = frame.assign(
                rating=truth["rating"].reindex(frame.index), hit=frame.index.isin(truth.index[truth["relevant"]])
            )
        if history is not None:
            frame["seen"] = frame.index.isin(history.index)
        if own.size > 1 and choose_similarity(study.catalog):
            frame["distance"] = _distance_to_rest(evaluation, own)
        lists[system] = frame
    return UserRecord(history, truth, lists, _predictions(evaluation, user, systems), bool(configured.segment[user]))


def _predictions(evaluation: Evaluation, user: int, systems: Sequence[str]) -> dict[str, pd.Series]:
    answers = evaluation.ask([rating_counts.user_predictions(None, user)], systems)
    frames = {system: frame for system, (frame,) in answers.items() if isinstance(frame, pd.DataFrame)}
    return {system: frame.set_index("item")["prediction"] for system, frame in frames.items()}


def _distance_to_rest(evaluation: Evaluation, own: Lists) -> Array:
    """Each item's mean distance to the rest of its list."""
    similarity, alone = (
        similarity_of(evaluation.raw.configured.catalog, "auto"),
        Lists(np.arange(own.size + 1), own.item, None),
    )
    to_itself = similarity.sum_to_sets(alone, alone)
    return 1 - (similarity.sum_to_sets(own, own) - to_itself) / (own.size - 1)
