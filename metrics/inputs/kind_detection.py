"""What an uploaded file is for, from its name and its columns."""

from __future__ import annotations

import re
from typing import Any

from metrics.errors import InputError
from metrics.inputs.columns.headers import ITEM, LISTS, NAMES, best, plain, series
from metrics.inputs.columns.roles import candidates
from metrics.inputs.formats.detection import guarded, load
from metrics.inputs.layouts.user_lists import WIDE
from metrics.inputs.raw_table import Raw
from metrics.inputs.sources import storage
from metrics.inputs.table import Kind

# In order of precedence: "test_predictions" is no truth, and "item_knn_recs" no items table.
WORDS: tuple[tuple[Kind, str], ...] = (
    ("interleaving", "interleaving interleaved"),
    ("blocked", "blocked blocklist blacklist banned denylist ng"),
    ("run", "run runs rec recs reco recos recommendations submission top topk topn"),
    ("predictions", "predictions prediction preds pred predicted"),
    ("truth", "truth groundtruth qrels qrel test holdout heldout valid validation val dev labels gt solution"),
    ("history", "history train training base"),
    ("known", "known seen"),
    ("events", "events event clicks impressions"),
    ("history", "ratings interactions inter transactions"),
    ("items", "items movies products catalog catalogue books articles metadata"),
    ("users", "users customers members"),
)


def guess_kind(source: Any) -> Kind:
    """The likeliest kind. It never fails: reading the file reports what is wrong with it."""
    name = storage.label(source).replace("\\", "/").rsplit("/", 1)[-1] if storage.as_file(source) else ""
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    named = [kind for kind, hints in WORDS if words & set(hints.split())]
    special: dict[str, Kind] = {".item": "items", ".user": "users", "u.data": "history"}
    named += [kind for ending, kind in special.items() if name.lower().endswith(ending)]
    try:
        with guarded(name):
            possible = _possible(load(source, None, rows=20))
    except InputError:
        possible = []
    if "predictions" in named and "predictions" not in possible:
        named.insert(0, "run")  # lists of predicted items
    return next((kind for kind in named if kind in possible or not possible), possible[0] if possible else "run")


def _possible(raw: Raw) -> list[Kind]:
    """The kinds that the columns allow, likeliest first. Empty when they say nothing."""
    headers = list(raw.headers)

    def has(kind: Kind, *roles: str) -> bool:
        return all(candidates(kind, role, headers) for role in roles)

    logs: list[Kind] = ["truth", "history", "known"]
    if raw.layout in ("TREC run", "Amazon Personalize"):
        return ["run"]
    if raw.layout == "TREC qrels":
        return logs
    if len(headers) == 1:
        return ["users"] if has("events", "user") else ["blocked", "items", "users"]
    if not raw.headed:
        return []
    if has("interleaving", "impression", "team", "clicked"):
        return ["interleaving", "events", *logs]
    if has("events", "user", "event", "time"):
        return ["events", *logs] if has("events", "system") else ["history", "events", *logs]
    if not has("run", "user"):
        return ["items", "blocked", "users"] if has("items", "item") else []
    if not best(headers, ITEM):
        listed = best(headers, LISTS) or series(headers, f"{WIDE}?")
        return ["run", *logs, "items", "blocked"] if listed else ["users", "run", *logs]
    if has("run", "rank") or has("run", "snapshot"):
        return ["run"]
    if best(headers, NAMES["prediction"][:2]):
        return ["predictions"] if has("predictions", "rating") else ["predictions", "run"]
    if any(plain(header) == "score" for header in headers):
        return ["run", "predictions", *logs]
    return [*logs, "run", "predictions"] if has("truth", "rating") or has("truth", "time") else ["run", *logs]
