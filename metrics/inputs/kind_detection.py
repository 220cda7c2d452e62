"""What an uploaded file is for, from its name and its columns."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from metrics.errors import InputError
from metrics.inputs.columns.headers import ARMS, ITEM, LISTS, NAMES, best_matches, by_words, numbered_series
from metrics.inputs.columns.roles import candidates
from metrics.inputs.formats.detection import parse_source
from metrics.inputs.formats.named import MIND, MIND_RANKS
from metrics.inputs.layouts.score_columns import score_headers
from metrics.inputs.layouts.wide import WIDE
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import as_input_errors
from metrics.inputs.sources import storage
from metrics.inputs.table import Entry
from metrics.kinds import CATALOGS, KINDS, REQUIRED, ROLES, Kind

# In order of precedence: "test_predictions" is no truth, and "item_knn_recs" no items table.
# A kind that is not here goes by its own name, before all of these.
WORDS: tuple[tuple[Kind, str], ...] = (
    ("interleaving", "interleaving interleaved"),
    ("events", "ab abtest"),
    ("blocked", "blocked blocklist blacklist banned denylist ng"),
    ("run", "run runs rec recs reco recos recommendations submission top topk topn"),
    ("predictions", "predictions prediction preds pred predicted"),
    ("truth", "truth groundtruth qrels qrel test holdout heldout valid validation val dev labels gt solution"),
    ("history", "history train training base"),
    ("known", "known seen"),
    ("impressions", "impressions"),
    ("events", "events event clicks impressions"),
    ("history", "ratings interactions inter transactions"),
    ("items", "items movies products catalog catalogue books articles metadata"),
    ("users", "users customers members"),
)
ENDINGS: dict[str, Kind] = {".item": "items", ".user": "users", "u.data": "history"}
LOGS: tuple[Kind, ...] = ("truth", "history", "known")


def guess_kind(source: Any) -> Kind | None:
    """The kind that a file's name and columns point to, or None when they leave it open and the user must say.

    It never fails: reading the file reports what is wrong with it.
    """
    name = storage.label(source).replace("\\", "/").rsplit("/", 1)[-1] if storage.as_file(source) else ""
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    named = [kind for kind in KINDS if kind in words and kind not in dict(WORDS)]
    hinted = named + [kind for kind, hints in WORDS if words & set(hints.split())]
    hinted += [kind for ending, kind in ENDINGS.items() if name.lower().endswith(ending)]
    likely, possible = None, KINDS
    with suppress(InputError), as_input_errors(name):
        likely, possible = _by_columns(parsed := parse_source(source, None, rows=20))
        possible += tuple(kind for kind in named if all(candidates(kind, r, parsed.headers) for r in REQUIRED[kind]))
    if "predictions" in hinted and "predictions" not in (likely, *possible):
        hinted.insert(0, "run")  # lists of predicted items
    return next((kind for kind in hinted if kind in (likely, *possible)), likely)


def _by_columns(parsed: ParsedTable) -> tuple[Kind | None, tuple[Kind, ...]]:
    """The kind that the columns point to, if any, and the others that they allow."""
    headers = list(parsed.headers)

    def has(kind: Kind, *roles: str) -> bool:
        return all(candidates(kind, role, headers) for role in roles)

    if parsed.layout.startswith(("TREC run", "Amazon Personalize", MIND_RANKS)):
        return "run", ()
    if parsed.layout in ("TREC qrels", MIND):
        return "truth", LOGS
    if len(headers) == 1:
        return ("users", ()) if has("events", "user") else ("blocked", CATALOGS)
    if not parsed.headed:
        return None, KINDS
    if has("interleaving", "impression", "team", "clicked"):
        return "interleaving", ("events", *LOGS)
    scores = score_headers(parsed, Entry("impressions", None))
    if (
        scores
        and has("truth", "request")
        and by_words([header for header in headers if header not in scores], "rating")
    ):
        return "impressions", ("run", "predictions", "truth") if len(scores) == 1 else ()
    if has("logged", "user", "item", "position", "reward", "propensity") and not has("events", "system", "event"):
        return "logged", ("events", *LOGS) if has("events", "system") else LOGS
    outcomes = any(has("events", role) or by_words(headers, role) for role in ("clicked", "purchased", "value"))
    if has("events", "user") and best_matches(headers, ARMS) and (outcomes or has("events", "event")):
        return "events", () if best_matches(headers, ARMS[:3]) else ("users", "run", *LOGS)  # a "group" may be any
    if has("events", "user", "event") and (has("events", "time") or has("events", "system")):
        return "events" if has("events", "system") else "history", ("events", *LOGS)
    if not has("run", "user"):
        described = has("items", "item") and any(has("items", role) for role in ROLES["items"][1:])
        return ("items", CATALOGS) if described else (None, KINDS)
    if not best_matches(headers, ITEM):
        if best_matches(headers, LISTS) or numbered_series(headers, f"{WIDE}?"):
            return "run", (*LOGS, "items", "blocked")
        users = parsed.table[candidates("run", "user", headers)[0]]
        return "users" if len(users.unique()) == len(users) else None, ("users", "run", *LOGS)
    if has("run", "rank") or has("run", "snapshot"):
        return "run", ()
    if best_matches(headers, NAMES["prediction"][:2]):
        return "predictions", () if has("predictions", "rating") else ("run",)
    possible: tuple[Kind, ...] = ("run", "predictions", *LOGS)
    if best_matches(headers, NAMES["score"][:2]):
        return "run", possible
    return None, (*possible, "impressions") if has("impressions", "rating") else possible
