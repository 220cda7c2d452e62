"""From the reader's tables to a study."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.inputs.table import Table
from metrics.kernels.threads import parallel
from metrics.messages import argument
from metrics.run_key import RunKey
from metrics.study.runs import Run, RunRows, RunSummary
from metrics.study.shared_tables import SharedTables
from metrics.study.study import RunInputs, Study

SYSTEM_KINDS = ("run", "predictions")


class StudyBuilder:
    """Codes tables into a study, and remembers the last one.

    If the next study has the same shared tables, the runs that it had are neither sorted nor joined again.
    """

    def __init__(self) -> None:
        self._tables: tuple[Table, ...] = ()
        self._shared = SharedTables(())
        self._without_runs: Study | None = None
        self._last: Study | None = None

    def build(self, tables: Iterable[Table | RunRows]) -> Study:
        """Each run is made compact as it comes, so with a generator only one raw run is in memory at a time."""
        shared: list[Table] = []
        rows: list[RunRows] = []
        for table in tables:
            if isinstance(table, RunRows):
                rows.append(table)
            elif table.kind in SYSTEM_KINDS:
                rows.append(RunRows.of(table))
            elif table.kind != "interleaving":
                shared.append(table)
            del table
        study = self.build_without_rows(shared, [run.summary for run in rows], [run.rated for run in rows if run.rated])
        last, runs, predictions = self._last, dict[RunKey, Run](), dict[RunKey, Run]()
        coded = _rows_by_token(last) if last and last.token == study.token else {}
        while rows:
            run = rows.pop(0)
            own = coded[run.summary.token] if run.summary.token in coded else run.coded(study.users, study.items)
            (runs if run.summary.kind == "run" else predictions)[run.summary.key] = own
        self._last = study = replace(study, runs=runs, predictions=predictions)
        if last and last.users.matches_zeros_like(study.users) and last.items.matches_zeros_like(study.items):
            _carry_rankings(last, study)
        return study

    def build_without_rows(
        self, tables: Sequence[Table], summaries: Sequence[RunSummary], rated: Sequence[Table]
    ) -> Study:
        """The study without the rows of its runs, which need not fit in memory.

        `rated` holds the true ratings that prediction files carry. They are the truth if there is no other.
        """
        _refuse_doubles(tables, summaries)
        rated = () if any(table.kind == "truth" for table in tables) else rated
        if (*tables, *rated) != self._tables:
            self._shared = SharedTables([*tables, *([truth_of_predictions(rated)] if rated else [])])
            self._tables, self._without_runs, self._last = (*tables, *rated), None, None
        shared, runs = self._shared, [summary for summary in summaries if summary.kind == "run"]
        (users, user_findings), (items, item_findings) = parallel(
            lambda role: shared.vocabulary(role, summaries), ["user", "item"]
        )
        members, base = shared.catalog_members(items, runs), self._without_runs
        if not (base and base.users == users and base.items == items and np.array_equal(base.catalog.member, members)):
            self._without_runs = base = shared.coded(users, items, members)
        listed = base.users.mask(*(run.users for run in runs))
        study = replace(base, inputs=_inputs(summaries, base.events or {}), listed_users=listed)
        study.findings += (
            *(finding for summary in summaries for finding in summary.findings),
            *user_findings,
            *item_findings,
            *shared.check_runs(study, summaries),
        )
        return study


def _rows_by_token(study: Study) -> dict[UUID | None, Run]:
    lists = {study.inputs[key].lists: run for key, run in study.runs.items()}
    return {**lists, **{study.inputs[key].predictions: run for key, run in study.predictions.items()}}


def _carry_rankings(old: Study, new: Study) -> None:
    tokens, sizes = _rows_by_token(new), (len(new.users), len(new.items))
    for key, ranking in old.rankings.items():
        if key[0] in tokens:
            if old.token != new.token:
                codes = new.users.codes(old.users.ids), new.items.codes(old.items.ids)
                ranking = ranking.recoded(*codes, new.truth, new.history, sizes)
            new.rankings.put(key, ranking)


def truth_of_predictions(tables: Sequence[Table]) -> Table:
    """The true ratings that prediction files carry, each distinct row once."""
    parts = [table.data.select(["user", "item", "rating"]) for table in tables]
    text = pa.schema({"user": pa.string(), "item": pa.string(), "rating": pa.float64()})
    data = pa.concat_tables([part.cast(text) for part in parts]).group_by(text.names, use_threads=False).aggregate([])
    columns = {role: pc.dictionary_encode(data[role].combine_chunks()) for role in ("user", "item")}
    label = ", ".join(dict.fromkeys(table.label for table in tables))
    return Table("truth", label, pa.table({**columns, "rating": data["rating"]}))


def _refuse_doubles(tables: Sequence[Table], summaries: Sequence[RunSummary]) -> None:
    seen: dict[tuple[str, RunKey | None], str] = {}
    given: list[tuple[str, RunKey | None, str]] = [(table.kind, None, table.label) for table in tables]
    for kind, key, label in given + [(summary.kind, summary.key, summary.label) for summary in summaries]:
        if (kind, key) in seen:
            what = f"the {kind} of a system named '{key}'" if key else f"the {kind}"
            cure = "Give one of them another name" if key else "Keep one, or give the other its own role"
            raise InputError(f"{seen[kind, key]} and {label} are both {what}. {cure}.")
        seen[kind, key] = label


def _inputs(summaries: Sequence[RunSummary], logged_systems: Iterable[str]) -> dict[RunKey, RunInputs]:
    inputs: dict[RunKey, RunInputs] = {}
    for summary in sorted(summaries, key=lambda summary: summary.kind != "run"):
        if summary.kind == "run":
            inputs[summary.key] = RunInputs(summary.token, roles=summary.roles, trec=summary.trec, dated=summary.dated)
        else:
            inputs[summary.key] = replace(inputs.get(summary.key, RunInputs()), predictions=summary.token)
    if not (inputs := inputs or {RunKey(system): RunInputs() for system in logged_systems}):
        raise InputError(
            "There is no system to evaluate. Give a run (" + argument("run") + ", or runs/NAME.csv in a study folder) "
            "or predictions (" + argument("predictions") + ", or predictions/NAME.csv)."
        )
    return inputs
