"""From a study with a row for each user to one with a row for each request."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.findings import Finding
from metrics.inputs.formats.named import MIND
from metrics.kernels.arrays import Array, take
from metrics.kernels.matching import contained
from metrics.kernels.memo import Memo
from metrics.kernels.ragged import Lists, shared_sets
from metrics.kernels.tokens import token_of
from metrics.study.checks.files import no_overlap
from metrics.study.list_names import Naming
from metrics.study.request_truth import RequestTruth
from metrics.study.requests import REPEAT, Requests
from metrics.study.runs import Run, RunSummary, group, numbers
from metrics.study.shared_tables import distinct_truth, rating_scale
from metrics.study.study import Study
from metrics.study.vocabulary import Vocabulary, distinct_ids


def collect_requests(
    users: Vocabulary, runs: Sequence[RunSummary], truths: Sequence[RequestTruth]
) -> tuple[Requests, list[Finding]]:
    """Code the requests of every fold's truth and of all runs."""
    named = [(one.file.label, one.lists.distinct) for one in truths]
    named += [(run.label, run.lists) for run in runs if run.lists.type.num_fields > 1]
    # Most runs name the same requests as the truth, or as each other.
    named = [one for at, one in enumerate(named) if not any(one[1].equals(other) for _, other in named[:at][:2])]
    ids = [(label, distinct_ids(lists.field("request"))) for label, lists in named if "request" in lists.type.names]
    vocabulary, findings = Vocabulary.of("request", ids)
    noun = "session" if "session" in (truths[0].file if truths else runs[0]).columns["user"].lower() else "user"
    return Requests.of(users, vocabulary, [lists for _, lists in named], noun), findings


def by_request(
    study: Study, requests: Requests, truth: RequestTruth | None, runs: Mapping[RunSummary, Naming]
) -> Study:
    """Give each request a row. It has its own truth, and shares its user's history, known items and attributes."""
    user, count, first = requests.user, len(requests.user), requests.offsets[:-1]
    study = replace(
        study,
        users=requests.labels,
        requests=requests,
        user_of=user,
        catalog=replace(study.catalog, memo=Memo()),
        listed_users=np.zeros(count, bool),
        history=study.history and shared_sets(study.history, user),
        known_table=study.known_table and shared_sets(study.known_table, user),
        changed_at=None if study.changed_at is None else study.changed_at[user],
        user_columns={name: column.take(user) for name, column in study.user_columns.items()},
        events=study.events and {name: events.spread(first, count) for name, events in study.events.items()},
        logged=None,
        token=token_of((study.token, requests)),
        gains=Memo(),
        derived=Memo(),
    )
    if truth:
        _add_truth(study, requests, truth)
    for run, naming in runs.items():
        shared = run.lists.type.num_fields == 1
        rows = np.flatnonzero(requests.users.mask(run.users)[user]) if shared else requests.rows(run.lists)
        study.listed_users[rows] |= run.kind == "run"
        study.findings += tuple(_about_run(study, run, naming, rows))
    return study


def _add_truth(study: Study, requests: Requests, truth: RequestTruth) -> None:
    """Put the truth by request, and the requests' facts, in the place of the truth by user."""
    file, lists, count = truth.file, truth.lists, len(study.users)
    codes, item = requests.rows(lists.distinct), file.codes("item", study.items)
    rating = numbers(file, "rating") if truth.rows is None else None  # a next item is relevant however it was rated
    rows = Run(np.zeros(1), truth.scored(item), rating, None, truth.scored(numbers(file, "time")))  # type: ignore[arg-type]
    rows = group(rows, take(codes, lists.index), lists.lengths, count)
    study.truth, repeats = distinct_truth(rows, file.label, study.users, study.items)
    study.scale = rating_scale(study.truth, rating is not None)
    if study.history:
        study.truth.seen = contained(study.truth, study.history, len(study.items))
    if file.layout.startswith(MIND):
        study.real_candidates, study.candidates = True, Lists(rows.offsets, rows.item, None)
    facts = truth.facts(lists.rows(codes), count) if file.attributes else {}
    findings = [one for one in study.findings if not (one.code == "duplicate-rows" and one.source == file.label)]
    if truth.previous is not None:
        study.previous_item, repeat = np.full(count, -1, np.int32), np.zeros(count, bool)
        study.previous_item[codes], repeat[codes] = item[truth.previous], truth.repeats
        if study.truth.seen is not None:
            repeat[study.truth.owner] |= study.truth.seen
        words = pa.array(["no", "yes"]).take(pa.array(repeat.astype(np.int8), mask=study.previous_item < 0))
        facts = {"Step": requests.table["step"].combine_chunks().cast(pa.float64()), REPEAT: words} | facts
        findings = [one for one in findings if not _is_usual_in_sequences(one, requests.noun)]
    study.user_columns = facts | {name: column for name, column in study.user_columns.items() if name not in facts}
    study.findings = (*findings, *repeats)


def _is_usual_in_sequences(finding: Finding, noun: str) -> bool:
    """Repeats are part of the task, ratings are none of it, and the sessions to test on are new ones."""
    if finding.code == "duplicate-rows":
        return finding.level == "info"
    if finding.code == "no-overlap":
        return finding.unit == "user" and noun == "session"
    return finding.code == "truth-in-history" or finding.effect == "Every row counts as relevant."


def _about_run(study: Study, run: RunSummary, naming: Naming, rows: Array) -> Iterator[Finding]:
    where = {"system": run.key.system, "source": run.label}
    if run.lists.type.num_fields == 1:
        summary = f"it has one list for each user, and no {naming.roles[-1]} column"
        action = "Each user's list was scored on each of their requests."
        yield Finding("lists-by-user", "info", summary, action=action, **where)  # type: ignore[arg-type]
    elif study.truth and not study.truth.lengths[rows].any():
        ours, theirs = (study.users.ids.take(own) for own in (rows, np.flatnonzero(study.truth.lengths)))
        yield no_overlap("request", ours, theirs, "serious", run.label, run.key.system)
    if not 0 <= naming.first_step <= 2:
        summary = f"its lowest step is {naming.first_step:,}"
        action = "That was taken for the list made after a sequence's first event."
        effect = "If the earlier lists were left out, each list is scored against the wrong event. Add one of them."
        yield Finding("assumed-steps", "serious", summary, action=action, effect=effect, **where)  # type: ignore[arg-type]


def merged_facts(folds: Sequence[Mapping[str, pa.Array]]) -> dict[str, pa.Array]:
    """Take each request's facts from the folds that hold it. A fact on which two of them disagree is blank."""
    merged = dict(folds[0])
    for name, first in folds[0].items():
        columns = [fold.get(name) for fold in folds]
        if any(column is None or column.type != first.type for column in columns):
            del merged[name]
        elif not pa.types.is_nested(first.type):
            merged[name] = value = pc.coalesce(*columns)
            for column in columns:
                merged[name] = pc.if_else(pc.not_equal(column, value).fill_null(False), None, merged[name])
    return merged
