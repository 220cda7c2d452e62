"""Checks that compare a study's files with each other. They do not depend on the settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.findings import EXAMPLES, Finding, Level
from metrics.inputs.limits import MAX_SEGMENT_COLUMNS
from metrics.kernels.arrays import Array
from metrics.messages import argument
from metrics.study.runs import RunSummary
from metrics.study.study import Study
from metrics.study.vocabulary import Vocabulary, union

Distinct = Mapping[str, Mapping[str, pa.Array]]  # role -> kind of table -> its ids

# A leak of more than this share of the truth is serious.
SERIOUS_LEAK = 0.05
_REPEATS: dict[str, tuple[Level, str, str]] = {
    "run": ("warning", "The best-placed row was kept and the list closed up.", "No item is a hit twice."),
    "predictions": ("warning", "The highest prediction was kept.", "Each pair counts once."),
    "truth": ("warning", "The highest rating was kept.", "Each pair counts once."),
    "history": ("info", "Each pair counts once.", "Popularity counts users, not plays."),
    "items": ("warning", "The first row was kept.", "The later rows' titles and attributes are not used."),
    "users": ("warning", "The first row was kept.", "The later rows' attributes are not used."),
}


def examples(**columns: tuple[Vocabulary, Array]) -> tuple[dict[str, Any], ...]:
    named = [vocabulary.names(codes[:EXAMPLES]) for vocabulary, codes in columns.values()]
    return tuple(dict(zip(columns, row, strict=True)) for row in zip(*named, strict=True))


def repeats(kind: str, source: str | None, rows: Mapping[str, tuple[Vocabulary, Array]]) -> list[Finding]:
    if not (count := len(next(iter(rows.values()))[1])):
        return []
    level, action, effect = _REPEATS.get(kind, ("info", "Each pair counts once.", ""))
    summary = f"rows of the {kind} repeat an earlier {' and '.join(rows)}"
    return [Finding("duplicate-rows", level, summary, count, "row", action, effect, examples(**rows), None, source)]


def of_shared_tables(
    study: Study, labels: Mapping[str, str], distinct: Distinct, last_seen: Array | None
) -> Iterator[Finding]:
    if "truth" in labels:
        yield from _shared_tables(study, labels, distinct)
        yield from _leaks(study, labels["truth"], last_seen)


def of_runs(
    study: Study, labels: Mapping[str, str], distinct: Distinct, runs: Sequence[RunSummary]
) -> Iterator[Finding]:
    for run in runs:
        yield from _against_the_rest(study, distinct, run)
        if "snapshot" in run.roles and not run.dated:
            yield _numbered_snapshots(study, run)
    yield from _unmatched_ids(study, labels, distinct, runs)
    if study.runs_with_lists and "items" not in labels and "history" not in labels:
        yield Finding(
            "assumed-catalog",
            "warning",
            "there is neither an items table nor a history",
            action="The catalogue was taken to be the items of the truth and of all runs.",
            effect="Coverage, Gini and AUC then depend on which systems are loaded; add an items table to fix them.",
        )
    if runs and (arms := sorted(set(study.events or ()) - {run.key.system for run in runs})):
        yield Finding(
            "unknown-systems",
            "info",
            "some arms of the events have no run",
            len(arms),
            "system",
            "They have only the online metrics.",
            "To set offline scores against online ones, give the runs the arms' names.",
            tuple({"system": name} for name in arms[:EXAMPLES]),
            source=labels["events"],
        )


def _numbered_snapshots(study: Study, run: RunSummary) -> Finding:
    return Finding(
        "numbered-snapshots",
        "warning",
        "the snapshots are step numbers, not dates",
        action="They only put each user's lists in order.",
        effect="The truth's times are dates, so learning rate and days to a hit have no value."
        if study.truth_dated
        else "Days to a hit has no value.",
        system=run.key.system,
        source=run.label,
    )


def _unmatched_ids(
    study: Study, labels: Mapping[str, str], distinct: Distinct, runs: Sequence[RunSummary]
) -> Iterator[Finding]:
    """Report a blocklist or a log whose ids are in no other file."""
    for kind, role, effect in (
        ("blocked", "item", "Nothing is counted as blocked by it, so a count of 0 proves nothing."),
        ("events", "user", "The online metrics describe other users than the offline ones."),
        ("events", "item", "Its events cannot be joined to the lists or the catalogue."),
        ("logged", "user", "No run can match a row of the log, so the off-policy estimates mean nothing."),
        ("logged", "item", "No run can match a row of the log, so the off-policy estimates mean nothing."),
    ):
        others = [ids for other, ids in distinct[role].items() if other != kind and len(ids)]
        others += [run.users if role == "user" else run.items for run in runs]
        ids, vocabulary = distinct[role].get(kind, ()), study.users if role == "user" else study.items
        if len(ids) and others and not _share(vocabulary, vocabulary.mask(*others), ids):
            yield _unmatched(role, ids, union(others), labels[kind], effect)


def _unmatched(role: str, ids: pa.Array, theirs: pa.Array, source: str, effect: str) -> Finding:
    return replace(no_overlap(role, ids, theirs, "warning", source, None, "the other files"), effect=effect)


def _share(vocabulary: Vocabulary, among: Array, ids: pa.Array) -> float:
    return float(np.append(among, False)[vocabulary.codes(ids)].mean()) if len(ids) else 0.0


def _looks_swapped(study: Study, users: Array, items: Array, own_users: pa.Array, own_items: pa.Array) -> bool:
    """Whether a file's ids fit the other files much better with its two columns exchanged."""
    straight = _share(study.users, users, own_users) + _share(study.items, items, own_items)
    if straight > 1.8:
        return False
    crossed = _share(study.items, items, own_users), _share(study.users, users, own_items)
    return min(crossed) >= 0.5 and sum(crossed) > straight + 0.2


def _swapped(source: str, system: str | None = None) -> Finding:
    return Finding(
        "swapped-columns",
        "serious",
        "the user and item columns look swapped, here or in the truth",
        action="The file was read as it is. If they are swapped, say so with " + argument("column") + ".",
        effect="Until then its scores mean nothing.",
        system=system,
        source=source,
    )


def no_overlap(
    role: str, ids: pa.Array, theirs: pa.Array, level: Level, source: str, system: str | None, other: str = "the truth"
) -> Finding:
    ours, others = (sorted(array.cast(pa.string()).sort()[:EXAMPLES].to_pylist()) for array in (ids, theirs))
    return Finding(
        "no-overlap",
        level,
        f"no {role} id here is in {other}",
        len(ids),
        role,
        "Check that both files use the same ids, and that the right columns were read.",
        "Nothing can be a hit." if system else "Metrics that join the two files find nothing to join.",
        tuple({role: here, f"in {other}": there} for here, there in zip(ours, others, strict=False)),
        system,
        source,
    )


def of_user_columns(study: Study, label: str | None) -> Iterator[Finding]:
    if later := list(study.user_columns)[MAX_SEGMENT_COLUMNS:]:
        yield Finding(
            "many-user-columns",
            "info",
            f"the attributes from “{later[0]}” on are past the first {MAX_SEGMENT_COLUMNS}",
            len(later),
            "column",
            "The search for segments leaves them out. Move those that matter to the front.",
            source=label,
        )


def _against_the_rest(study: Study, distinct: Distinct, run: RunSummary) -> Iterator[Finding]:
    users, items = distinct["user"], distinct["item"]
    listed = study.items.mask(run.items)
    if run.kind == "run" and len(unknown := np.flatnonzero(listed & ~study.catalog.member)):
        yield Finding(
            "unknown-items",
            "warning",
            "listed items are in neither the items table, the history nor the truth",
            len(unknown),
            "item",
            "They keep their places in the lists.",
            "They are misses. Coverage, Gini and AUC leave them out; with an items table, so do novelty and variety.",
            examples(item=(study.items, unknown)),
            run.key.system,
            run.label,
        )
    if study.truth is None:
        return
    judged_users, judged_items = study.truth.lengths > 0, study.items.mask(items["truth"])
    described = study.items.mask(*(items[kind] for kind in ("items", "history") if kind in items))
    all_users = judged_users if study.history is None else judged_users | (study.history.lengths > 0)
    if _looks_swapped(study, all_users, judged_items | described, run.users, run.items):
        yield _swapped(run.label, run.key.system)
    if not _share(study.users, judged_users, run.users):
        yield no_overlap("user", run.users, users["truth"], "serious", run.label, run.key.system)
    # Where both files use the catalogue's ids, the system merely has no hit.
    if not (listed & judged_items).any() and not ((listed & described).any() and (judged_items & described).any()):
        yield no_overlap("item", run.items, items["truth"], "serious", run.label, run.key.system)


def _shared_tables(study: Study, labels: Mapping[str, str], distinct: Distinct) -> Iterator[Finding]:
    users, items = distinct["user"], distinct["item"]
    judged_users, judged_items = study.users.mask(users["truth"]), study.items.mask(items["truth"])
    if "history" in labels and _looks_swapped(study, judged_users, judged_items, users["history"], items["history"]):
        yield _swapped(labels["history"])
    if "items" in labels and not _share(study.items, judged_items, items["items"]):
        yield no_overlap("item", items["items"], items["truth"], "warning", labels["items"], None)
    for kind in ("history", "users"):
        if kind in labels and not _share(study.users, judged_users, users[kind]):
            yield no_overlap("user", users[kind], users["truth"], "warning", labels[kind], None)


def _leaks(study: Study, source: str, last_seen: Array | None) -> Iterator[Finding]:
    truth = study.truth
    if truth is None or truth.seen is None:
        return

    def leak(code: str, flags: Array, serious: float, summary: str, effect: str) -> Iterator[Finding]:
        if len(rows := np.flatnonzero(flags)):
            shown = examples(user=(study.users, truth.owner_of(rows)), item=(study.items, truth.item[rows]))
            level: Level = "serious" if len(rows) > serious * truth.size else "warning"
            yield Finding(code, level, summary, len(rows), "row", "They were kept.", effect, shown, source=source)

    yield from leak(
        "truth-in-history",
        truth.seen,
        SERIOUS_LEAK,
        "truth rows are also in the history",
        "Unless repeat use is what you predict, this is a leak that rewards systems for recalling their training data.",
    )
    if truth.time is not None and last_seen is not None:
        # A random split puts most truth rows before some history row, but some users' last rows are in its truth.
        assert study.history is not None
        early, both = truth.time < np.repeat(last_seen, truth.lengths), (truth.lengths > 0) & (last_seen > -np.inf)
        by_chance = (truth.lengths[both] / (truth.lengths + study.history.lengths)[both]).sum()
        is_random = np.count_nonzero(truth.count(~early)[both]) > by_chance / 4
        yield from leak(
            "truth-before-history",
            early,
            1 if is_random else 0.95,
            "truth rows are older than the same user's latest history row",
            "Systems have seen the future, which flatters them. Split by time, or check if the files are swapped.",
        )
