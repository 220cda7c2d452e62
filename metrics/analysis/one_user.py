"""All that is known of one user, or of one of their requests."""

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
    seen: pd.DataFrame | None = None  # of a request for a next item, the events of its sequence so far, in order


def find_user(evaluation: Evaluation, name: str) -> int:
    """Find the row of a user, or of a request by its label. A user who has requests gets their first."""
    import pyarrow.compute as pc

    code = pc.index(evaluation.metadata.users["user"], name.strip()).as_py()
    if code < 0 and (code := pc.index(evaluation.metadata.ids["user"], name.strip()).as_py()) >= 0:
        code = requests_of(evaluation, code)[0]
    if code < 0:
        raise InputError(f"No file has a user '{name}'. Ids are text, so check the letter case and any leading zeros.")
    return int(code)


def title_of(evaluation: Evaluation, row: int) -> str:
    """Name a row in a sentence: "user 7", "request “r2” of user “7”" or "step 3 of session “12”"."""
    ids, units = evaluation.metadata.ids.slice(row, 1).to_pylist()[0], evaluation.metadata.units
    if units is None:
        return f"user {ids['user']}"
    parts = {
        "step": f"step {ids.get('step')}",
        "request": f"{'session' if 'step' in ids else 'request'} “{ids.get('request')}”",
        "user": f"{units.noun} “{ids['user']}”",
    }
    return " of ".join(words for role, words in parts.items() if ids.get(role) is not None)


def requests_of(evaluation: Evaluation, row: int) -> Array:
    """The rows of all requests of this row's user, in order of their time in the truth, or else of their ids."""
    user_of = evaluation.metadata.user_of
    first, last = np.searchsorted(user_of, [user_of[row], user_of[row] + 1])
    if not evaluation.has_raw or (truth := evaluation.raw.configured.study.truth) is None or truth.time is None:
        return np.arange(first, last)
    own = truth.between(first, last)
    return first + np.argsort(own.reduce(np.fmin, np.asarray(own.time), np.nan), kind="stable")


def request_table(evaluation: Evaluation, rows: Array) -> pd.DataFrame:
    """Describe some requests in text, indexed by row: their ids, their times, their items and their facts.

    The facts that are the same for all of several requests are left out, as they are the user's.
    """
    metadata, ids = evaluation.metadata, evaluation.metadata.ids.take(rows).to_pydict()
    names = {"request": "Session" if "step" in ids else "Request", "step": "Step"}
    columns = {names[role]: ["" if one is None else str(one) for one in ids[role]] for role in names if role in ids}
    if evaluation.has_raw and (truth := (study := evaluation.raw.configured.study).truth):
        own = truth.only(rows)
        if own.time is not None and study.truth_dated:
            times = pd.to_datetime(own.reduce(np.fmin, own.time, np.nan), unit="s", errors="coerce")
            columns["Time (UTC)"] = times.strftime("%Y-%m-%d %H:%M:%S").fillna("").tolist()
        if study.previous_item is not None:
            for name, items in (("Last seen", study.previous_item[rows]), ("Next", own.first(own.item, -1))):
                described = describe_items(metadata, np.maximum(items, 0).astype(int))
                titles = described.get("title", described["item"]).fillna(described["item"])
                columns[name] = np.where(items < 0, "", titles).tolist()
    facts = pd.DataFrame([user_attributes(evaluation, row) for row in rows]).fillna("")
    varying = {name: facts[name].tolist() for name in facts if name not in columns and facts[name].nunique() > 1}
    return pd.DataFrame(columns | varying, rows)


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
    seen = None
    if study.previous_item is not None and study.previous_item[user] >= 0:  # the rows before it are its earlier steps
        seen = described(study.previous_item[user + 1 - metadata.ids["step"][user].as_py() : user + 1])
    lists = {}
    for system, own in evaluation.raw.lists(systems, min(evaluation.settings.k, MOST_LISTED), user).items():
        frame = described(own.item).assign(rank=own.rank)
        if truth is not None:
            frame = frame.assign(
                rating=truth["rating"].reindex(frame.index), hit=frame.index.isin(truth.index[truth["relevant"]])
            )
        if before := [own.index for own in (history, seen) if own is not None]:
            frame["seen"] = frame.index.isin(np.concatenate(before))
        if own.size > 1 and choose_similarity(study.catalog):
            frame["distance"] = _distance_to_rest(evaluation, own)
        lists[system] = frame
    return UserRecord(
        history, truth, lists, _predictions(evaluation, user, systems), bool(configured.segment[user]), seen
    )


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
