"""A log of impressions, which is the truth and the runs at once: a label, and a score column for each system."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from metrics.errors import InputError
from metrics.inputs.columns.headers import by_words, words_of
from metrics.inputs.columns.numerals import sample_numbers
from metrics.inputs.columns.roles import candidates, how_to_name, named_by_user
from metrics.inputs.formats.named import MIND
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import listing
from metrics.inputs.table import Entry

IMPRESSIONS = ", impressions"  # ends the layout of such a log's tables
RUN_ROLES = ("system", "seed")
SCORE_WORDS = "scores?|pred|preds|predictions?|predicted|prob|proba|probability|logits?|pctr|yhat"
# Numbers that describe how a row was shown or what came of it, though their names hold a word for score.
NO_SYSTEM = frozenset({"propensity", "logging", "action", "rank", "position", "true", "label"})


def score_headers(parsed: ParsedTable, entry: Entry) -> list[str]:
    """The columns that hold a system's scores: those whose names say so, and any that the user names."""
    chosen = named_by_user(entry, parsed.label, parsed.headers)
    free = [h for h in parsed.table.column_names if h not in chosen.values() and not words_of(h) & NO_SYSTEM]
    named = [h for h in free if by_words([h], "score") or any(re.fullmatch(SCORE_WORDS, word) for word in words_of(h))]
    found = [header for header in named if sample_numbers(parsed.table[header].drop_null()) is not None]
    # With no other label, one such as `relevance_score` is the label.
    if "rating" not in chosen and len(labels := by_words(free, "rating")) == 1 and len(found) > 1:
        found = [header for header in found if header != labels[0] or candidates("truth", "rating", free)]
    return list(dict.fromkeys([*found, *filter(None, [chosen.get("score")])]))


def system_names(headers: list[str]) -> list[str]:
    """Name each system by its header less the word for score, unless that leaves no name, or the same for two."""
    word = rf"(?<![^\W_])(?i:{SCORE_WORDS})(?![a-z0-9])|(?<=[a-z0-9])(?=[A-Z])(?i:{SCORE_WORDS})(?![a-z])"
    names = [re.sub(r"^[\s_.:-]+|[\s_.:-]+$|(?<=[\s_.:-])[\s_.:-]+", "", re.sub(word, "", h)) for h in headers]
    names = [name[1:-1] if re.fullmatch(r"\([^()]*\)|\[[^][]*\]", name) else name for name in names]
    return [name if name and names.count(name) == 1 else header for name, header in zip(names, headers, strict=True)]


def _replicates(parsed: ParsedTable, entry: Entry) -> dict[str, str]:
    """Role -> header for the columns under each of whose values the log repeats its rows."""
    named = named_by_user(entry, parsed.label, parsed.headers)
    found = {role: [named[role]] if role in named else candidates("run", role, parsed.headers) for role in RUN_ROLES}
    return {role: headers[0] for role, headers in found.items() if any(headers)}


def as_truth(parsed: ParsedTable, entry: Entry, scores: list[str]) -> tuple[ParsedTable, Entry]:
    """The log less what the systems wrote, to be read as a truth."""
    copies = [*_replicates(parsed, entry).values()]
    table = parsed.table.drop_columns([*scores, *copies])
    rest = replace(parsed, table=table, headers=tuple(table.column_names), layout=parsed.layout + IMPRESSIONS)
    if copies:
        rows = table.append_column("", [np.arange(len(table))]).group_by(table.column_names).aggregate([("", "min")])
        rest = rest.without(~np.isin(np.arange(len(table)), rows["_min"]))
    columns = {role: header for role, header in entry.columns.items() if role not in ("score", *RUN_ROLES)}
    return rest, replace(entry, kind="truth", columns=columns)


def as_runs(
    parsed: ParsedTable, entry: Entry, scores: list[str], truth: Mapping[str, str]
) -> Iterator[tuple[ParsedTable, Entry]]:
    """A run for each score column. `truth` gives the header of each role that the truth has."""
    if "rating" not in truth and not parsed.layout.startswith(MIND):
        raise InputError(
            f"{parsed.label}: found no label column, which says which of the shown items were clicked. Its columns are "
            f"{listing(parsed.headers)}. Add it, or name it with " + how_to_name("rating") + "."
        )
    ids = {role: truth[role] for role in ("user", "item", "request", "fold") if role in truth} | _replicates(
        parsed, entry
    )
    for header, name in zip(scores, system_names(scores), strict=True):
        columns = ids | {"score": header}
        own = replace(parsed, table=parsed.table.select(list(columns.values())), headers=tuple(columns.values()))
        yield replace(own, findings=(), fixed={}), replace(entry, kind="run", system=name, columns=columns)
