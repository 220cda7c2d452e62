"""From the reader's tables to a study."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID, uuid5

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.findings import Finding, largest_findings
from metrics.inputs.table import Table
from metrics.kernels.disk_cache import NO_DISK, DiskCache
from metrics.kernels.threads import parallel
from metrics.kernels.tokens import token_of
from metrics.messages import argument
from metrics.run_key import RunKey
from metrics.study.folds import fold_names, in_folds, in_order, missing_folds, refuse_unseeded, tables_of
from metrics.study.list_names import name_lists, with_users_of_runs
from metrics.study.request_study import by_request, collect_requests, merged_facts
from metrics.study.runs import Run, RunRows, RunSummary
from metrics.study.shared_tables import SharedTables
from metrics.study.study import RunInputs, Study
from metrics.study.table_rows import compact
from metrics.study.vocabulary import Vocabulary


class StudyBuilder:
    """Codes tables into a study, and remembers the last one.

    If the next study has the same shared tables, the runs that it had are neither sorted nor joined again.
    With a `disk` cache, neither are those of any earlier study.
    """

    def __init__(self, disk: DiskCache = NO_DISK) -> None:
        self.disk = disk
        self._tables: tuple[object, ...] | None = None  # their tokens, with the names of the folds
        self._shared: dict[str | None, SharedTables] = {}  # by fold
        self._without_runs: dict[str | None, Study] = {}
        self._last: Study | None = None

    def build(self, tables: Iterable[Table | RunRows], next_item: bool = False) -> Study:
        """Code the tables into a study. Given a generator, it holds only one raw run in memory at a time."""
        shared: list[Table] = []
        rows: list[RunRows] = []
        for table in tables:
            if isinstance(table := table if isinstance(table, RunRows) else compact(table), RunRows):
                rows.append(table)
            elif table.kind != "interleaving":
                shared.append(table)
        rated = [run.rated for run in rows if run.rated]
        study = self.build_without_rows(shared, [run.summary for run in rows], rated, next_item)
        last, runs, predictions = self._last, dict[RunKey, Run](), dict[RunKey, Run]()
        coded = _rows_by_token(last) if last and last.token == study.token else {}
        while rows:
            run = rows.pop(0)
            own = coded[run.summary.token] if run.summary.token in coded else self._coded(run, study)
            for key in in_folds(run.summary.key, list(study.folds)):
                (runs if run.summary.kind == "run" else predictions)[key] = own
        self._last = study = replace(study, runs=runs, predictions=predictions)
        study.disk = self.disk
        if last and _agree_on_ids(last, study):
            _carry_rankings(last, study)
        return study

    def _coded(self, rows: RunRows, study: Study) -> Run:
        key, given = ("run", rows.summary.token, study.token), [rows.item.index, rows.score, rows.rank, rows.snapshot]
        return self.disk.get(key, lambda: study.coded(rows), given)

    def build_without_rows(
        self, tables: Sequence[Table], summaries: Sequence[RunSummary], rated: Sequence[Table], next_item: bool = False
    ) -> Study:
        """The study without the rows of its runs, which need not fit in memory.

        `rated` holds the true ratings that prediction files carry. They are the truth if there is no other.
        With `next_item`, the truth is a log of events, and the runs predict each from those before it.
        """
        rated = () if any(table.kind == "truth" for table in tables) else rated
        tables, folds = [with_users_of_runs(table, summaries) for table in tables], fold_names(tables, summaries)
        _refuse_doubles(tables, summaries, folds)
        if (tokens := (*(table.token for table in (*tables, *rated)), *folds)) != self._tables:
            self._shared = {fold: _shared_tables(fold, tables, rated) for fold in folds or (None,)}
            self._tables, self._without_runs, self._last = tokens, {}, None
        matched = [next(iter(self._shared.values())).match_titles(summary) for summary in summaries]
        summaries, titles = [run for run, _ in matched], {(run.kind, run.key): own for run, own in matched if own}
        truths = {fold: shared.truth for fold, shared in self._shared.items() if shared.truth}
        summaries, namings, by_fold = name_lists(summaries, truths, next_item)
        (users, user_findings), (items, item_findings) = parallel(
            lambda role: self._vocabulary(role, summaries), ["user", "item"]
        )
        requests, request_findings = collect_requests(users, summaries, [*by_fold.values()]) if namings else (None, [])
        studies, of_tables, of_runs = {}, [], []
        for fold, shared in self._shared.items():
            own = [summary for summary in summaries if summary.key.fold in (None, fold)]
            runs = [summary for summary in own if summary.kind == "run"]
            members, base = shared.catalog_members(items, runs), self._without_runs.get(fold)
            token = token_of((tokens, fold, users, items, members))
            if not base or base.token != token:
                base = replace(self.disk.get(token, partial(shared.coded, users, items, members)), token=token)
                self._without_runs = self._without_runs | {fold: base}  # a copy of this builder keeps its own
            listed = base.users.mask(*(run.users for run in runs))
            if not runs and base.events:  # the users of an A/B test stand in for those with a list
                listed = np.any([events.lengths > 0 for events in base.events.values()], axis=0)
            inputs = _inputs(own, base.events or {}, [fold] if fold else [])
            scored = base.truth.lengths > 0 if base.truth else listed
            knows = any(sets.lengths[scored].any() for sets in (base.history, base.known_table) if sets)
            study = replace(base, inputs=inputs, listed_users=listed, knows_audience=knows)
            of_runs += shared.check_runs(study, own)
            if requests:  # the files are checked against each other by user, which is what they share
                study = by_request(study, requests, by_fold.get(fold), {run: namings[run] for run in own})
            studies[fold] = study
            of_tables.append(study.findings)
        if folds:
            token = uuid5(study.token, "".join(str(one.token) for one in studies.values()))
            inputs = _inputs(summaries, study.events or {}, folds)
            study = replace(studies[folds[0]], inputs=inputs, folds={f: studies[f] for f in folds}, token=token)
        if folds and requests:
            facts = merged_facts([one.user_columns for one in studies.values()])
            for one in (study, *studies.values()):
                one.user_columns = facts
        study.titles, study.namings = titles, {(run.kind, run.key): naming for run, naming in namings.items()}
        study.findings = (
            *largest_findings(of_tables),
            *(finding for summary in summaries for finding in summary.findings),
            *largest_findings([one] for one in (*user_findings, *item_findings, *request_findings)),
            *largest_findings([one] for one in of_runs),
            *missing_folds(tables, study.inputs),
        )
        return study

    def _vocabulary(self, role: str, summaries: Sequence[RunSummary]) -> tuple[Vocabulary, list[Finding]]:
        """All the users or items of every fold and run."""
        shared = [file for tables in self._shared.values() for file in tables.ids(role)]
        own = [(summary.label, summary.users if role == "user" else summary.items) for summary in summaries]
        return Vocabulary.of(role, shared + own)


def _shared_tables(fold: str | None, tables: Sequence[Table], rated: Sequence[Table]) -> SharedTables:
    rated = [table for table in rated if table.fold in (None, fold)]
    return SharedTables([*tables_of(fold, tables), *([truth_of_predictions(rated)] if rated else [])])


def _rows_by_token(study: Study) -> dict[UUID | None, Run]:
    lists = {study.inputs[key].lists: run for key, run in study.runs.items()}
    return {**lists, **{study.inputs[key].predictions: run for key, run in study.predictions.items()}}


def _agree_on_ids(old: Study, new: Study) -> bool:
    """Whether the rankings of one study can be given the codes of another."""
    if old.requests or new.requests:
        return old.token == new.token
    return old.users.matches_zeros_like(new.users) and old.items.matches_zeros_like(new.items)


def _carry_rankings(old: Study, new: Study) -> None:
    tokens = _rows_by_token(new)
    for key, ranking in old.rankings.items():
        if key[0] in tokens:
            if old.token != new.token:
                codes = new.users.codes(old.users.ids), new.items.codes(old.items.ids)
                ranking = ranking.recoded(*codes, new.truth, len(new.users))
            new.rankings.put(key, ranking)


def truth_of_predictions(tables: Sequence[Table]) -> Table:
    """The true ratings that prediction files carry, each distinct row once."""
    ids = [role for role in ("user", "item", "request") if all(role in table.data.column_names for table in tables)]
    text = pa.schema(dict.fromkeys(ids, pa.string()) | {"rating": pa.float64()})
    parts = [table.data.select(text.names) for table in tables]
    data = pa.concat_tables([part.cast(text) for part in parts]).group_by(text.names, use_threads=False).aggregate([])
    columns = {role: pc.dictionary_encode(data[role].combine_chunks()) for role in ids}
    label = ", ".join(dict.fromkeys(table.label for table in tables))
    return Table(
        "truth",
        label,
        pa.table({**columns, "rating": data["rating"]}),
        columns={role: tables[0].columns[role] for role in ids},
    )


def _refuse_doubles(tables: Sequence[Table], summaries: Sequence[RunSummary], folds: Sequence[str]) -> None:
    refuse_unseeded(summaries)
    seen: dict[tuple[str, RunKey], str] = {}
    given = [(str(table.kind), RunKey("", fold=table.fold), table.label) for table in tables]
    given += [(run.kind, key, run.label) for run in summaries for key in in_folds(run.key, folds)]
    for kind, key, label in given:
        if (kind, key) in seen:
            if not key.system:
                what, cure = (
                    f"the {kind}{f' of fold {key.fold}' * bool(key.fold)}",
                    "Keep one, or give the other its own role",
                )
            elif key.replicate:
                what, cure = f"{key.replicate} of '{key.system}'", "Remove one, or give it another seed or name"
            else:
                what = f"the {kind} of a system named '{key}'"
                cure = "Give one of them another name. If they are seeds, put seed=1 and seed=2 in their paths"
            raise InputError(f"{seen[kind, key]} and {label} are both {what}. {cure}.")
        seen[kind, key] = label


def _inputs(summaries: Sequence[RunSummary], arms: Iterable[str], folds: Sequence[str]) -> dict[RunKey, RunInputs]:
    inputs: dict[RunKey, RunInputs] = {}
    for summary in sorted(summaries, key=lambda summary: summary.kind != "run"):
        for key in in_folds(summary.key, folds):
            if summary.kind == "run":
                inputs[key] = RunInputs(
                    summary.token, roles=summary.roles, trec=summary.layout == "TREC run", dated=summary.dated
                )
            else:
                inputs[key] = replace(inputs.get(key, RunInputs()), predictions=summary.token)
    for arm in sorted(set(arms) - {key.system for key in inputs}):
        inputs |= dict.fromkeys(in_folds(RunKey(arm), folds), RunInputs())
    if not inputs:
        raise InputError(
            "There is no system to evaluate. Give a run (" + argument("run") + ", or runs/NAME.csv in a study folder) "
            "or predictions (" + argument("predictions") + ", or predictions/NAME.csv). "
            "In a log of impressions, name each system's column as in old_score."
        )
    return {key: inputs[key] for key in in_order(list(inputs))}
