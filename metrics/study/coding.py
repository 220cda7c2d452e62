"""From the readers' tables to a study."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.table import Table
from metrics.kernels.arrays import Array, changes, sort_order
from metrics.kernels.ragged import Sets
from metrics.kernels.threads import parallel
from metrics.study.attributes import first_rows, place
from metrics.study.catalog import Catalog
from metrics.study.checks import files as file_checks
from metrics.study.runs import RunRows, RunSummary, numbers
from metrics.study.study import DAY, EVENT_KINDS, Events, RatingScale, Study, System, Truth
from metrics.study.vocabulary import IdColumn, Vocabulary

SYSTEM_KINDS = ("run", "predictions")


def build_study(tables: Iterable[Table | RunRows]) -> Study:
    """Code all tables. Each run is made compact as it comes, so a generator keeps one raw run in memory at a time.

    A run may also come compact already. It is left unchanged, so it can serve the next study too.
    """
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
    rated = [part.rated for part in rows if part.rated]
    if rated and not any(table.kind == "truth" for table in shared):
        shared.append(truth_of_predictions(rated))
    study = build_shared(shared, [part.run_summary for part in rows])
    coded: dict[str, dict] = {kind: {} for kind in SYSTEM_KINDS}
    while rows:
        part = rows.pop(0)
        coded[part.run_summary.kind][part.run_summary.system] = part.coded(study.users, study.items)
    return replace(study, runs=coded["run"], predictions=coded["predictions"])


def truth_of_predictions(tables: Sequence[Table]) -> Table:
    """The true ratings that prediction files carry, each distinct row once."""
    parts = [table.data.select(["user", "item", "rating"]) for table in tables]
    text = pa.schema({"user": pa.string(), "item": pa.string(), "rating": pa.float64()})
    data = pa.concat_tables([part.cast(text) for part in parts]).group_by(text.names, use_threads=False).aggregate([])
    columns = {role: pc.dictionary_encode(data[role].combine_chunks()) for role in ("user", "item")}
    label = ", ".join(dict.fromkeys(table.label for table in tables))
    return Table("truth", label, pa.table({**columns, "rating": data["rating"]}))


@dataclass(eq=False)
class _File:
    table: Table
    ids: dict[str, IdColumn]

    @classmethod
    def of(cls, table: Table) -> _File:
        roles = [role for role in ("user", "item") if role in table.data.column_names]
        return cls(table, {role: IdColumn.of(table.data[role].drop_null()) for role in roles})

    def codes(self, role: str, vocabulary: Vocabulary) -> Array:
        """A code per row; -1 for a blank."""
        codes = self.ids[role].rows(vocabulary.codes(self.ids[role].distinct))
        if not (column := self.table.data[role]).null_count:
            return codes
        filled = np.full(len(column), -1, np.int32)
        filled[column.is_valid().to_numpy()] = codes
        return filled


def build_shared(tables: Sequence[Table], summaries: Sequence[RunSummary]) -> Study:
    """The study without its systems' rows, which need not fit in memory."""
    _refuse_doubles(tables, summaries)
    files = {str(file.table.kind): file for file in parallel(_File.of, tables)}
    distinct = {
        role: {kind: file.ids[role].distinct for kind, file in files.items() if role in file.ids}
        for role in ("user", "item")
    }

    def vocabulary(role: str) -> tuple[Vocabulary, list[Finding]]:
        shared = [(files[kind].table.label, ids) for kind, ids in distinct[role].items()]
        own = [
            (run_summary.label, run_summary.users if role == "user" else run_summary.items) for run_summary in summaries
        ]
        return Vocabulary.of(role, shared + own)

    (users, user_findings), (items, item_findings) = parallel(vocabulary, ["user", "item"])
    coder = _Coder(files, users, items)
    truth, history = coder.truth(), coder.sets("history")
    runs = [run_summary for run_summary in summaries if run_summary.kind == "run"]
    sources = [distinct["item"][kind] for kind in ("items", "history", "truth") if kind in files]
    if "items" not in files and "history" not in files:
        sources += [run.items for run in runs]
    events = coder.events()
    study = Study(
        users=users,
        catalog=coder.catalog(items.mask(*sources), truth, history),
        systems=_systems(summaries, events or {}),
        listed_users=users.mask(*(run.users for run in runs)),
        truth=truth,
        scale=_scale(truth, "rating" in files["truth"].table.data.column_names) if truth else None,
        history=history,
        known_table=coder.sets("known"),
        events=events,
    )
    if "users" in files:
        table, rows = files["users"].table, coder.rows("users", "user", users)
        study.user_columns = _attributes(table, rows)
        if "changed_at" in table.data.column_names:
            study.changed_at = place(table.data["changed_at"], rows).to_numpy(zero_copy_only=False)
    labels = {kind: file.table.label for kind, file in files.items()}
    study.findings = (
        *(finding for source in (*tables, *summaries) for finding in source.findings),  # type: ignore[attr-defined]
        *user_findings,
        *item_findings,
        *coder.findings,
        *file_checks.across_files(study, labels, distinct, summaries, coder.last_seen()),
    )
    return study


def _refuse_doubles(tables: Sequence[Table], summaries: Sequence[RunSummary]) -> None:
    seen: dict[tuple[str, str], str] = {}
    slots = [(str(table.kind), "", table.label) for table in tables]
    for kind, system, label in slots + [
        (run_summary.kind, run_summary.system, run_summary.label) for run_summary in summaries
    ]:
        if (kind, system) in seen:
            what = f"the {kind} of a system named '{system}'" if system else f"the {kind}"
            cure = "Give one of them another name (NAME=FILE)" if system else "Keep one, or give the other its own role"
            raise InputError(f"{seen[kind, system]} and {label} are both {what}. {cure}.")
        seen[kind, system] = label


def _systems(summaries: Sequence[RunSummary], events: dict[str, Events]) -> dict[str, System]:
    systems: dict[str, System] = {}
    for run_summary in sorted(summaries, key=lambda run_summary: run_summary.kind != "run"):
        system = systems.get(run_summary.system, System())
        if run_summary.kind == "run":
            systems[run_summary.system] = replace(system, run_roles=run_summary.roles, trec=run_summary.trec)
        else:
            systems[run_summary.system] = replace(system, predictions=True)
    if not systems and not events:
        raise InputError(
            "There is no system to evaluate. Give a run (--run FILE, or runs/NAME.csv in a study folder) "
            "or predictions (--predictions FILE, or predictions/NAME.csv)."
        )
    return systems or dict.fromkeys(events, System())


def _scale(truth: Truth, rated: bool) -> RatingScale:
    judged = truth.rating[~np.isnan(truth.rating)]
    return RatingScale(np.unique(judged), float((judged / len(judged)).sum()) if len(judged) else 0.0, rated)


def _attributes(table: Table, rows: pa.Array) -> dict[str, pa.Array]:
    attributes = table.attributes
    return {} if attributes is None else {name: place(attributes[name], rows) for name in attributes.column_names}


class _Coder:
    """Codes the shared tables one by one, and notes their repeats."""

    def __init__(self, files: dict[str, _File], users: Vocabulary, items: Vocabulary) -> None:
        self.files, self.users, self.items = files, users, items
        self.findings: list[Finding] = []

    def _pairs(self, kind: str) -> tuple[Array, Array]:
        return self.files[kind].codes("user", self.users), self.files[kind].codes("item", self.items)

    def _note_repeats(self, kind: str, **codes: Array) -> None:
        names = {"user": self.users, "item": self.items}
        label = self.files[kind].table.label
        self.findings += file_checks.repeats(kind, label, {role: (names[role], codes[role]) for role in codes})

    def truth(self) -> Truth | None:
        if "truth" not in self.files:
            return None
        table, (user, item) = self.files["truth"].table, self._pairs("truth")
        rating, time = numbers(table, "rating"), numbers(table, "time")
        rating = np.ones(len(user)) if rating is None else rating
        order = sort_order(user, item)
        user, sorted_item = user[order], item[order]
        if not (first := changes(user, sorted_item)).all():
            # The highest rating stays, and of equal ones the earliest.
            order = order[sort_order(np.cumsum(first), -rating[order], *([] if time is None else [time[order]]))]
            self._note_repeats("truth", user=user[~first], item=sorted_item[~first])
            order, user, sorted_item = order[first], user[first], sorted_item[first]
        return Truth.by_owner(user, len(self.users), sorted_item, rating[order], None if time is None else time[order])

    def sets(self, kind: str) -> Sets | None:
        if kind not in self.files:
            return None
        user, item = self._pairs(kind)
        sets = Sets.of(user, item, len(self.users))
        if sets.size < len(user):
            again = np.repeat(np.arange(sets.size), np.bincount(sets.find(user, item)) - 1)
            self._note_repeats(kind, user=sets.owner[again], item=sets.item[again])
        return sets

    def last_seen(self) -> Array | None:
        """The time of each user's latest history row."""
        if "history" not in self.files or (time := numbers(self.files["history"].table, "time")) is None:
            return None
        latest = np.full(len(self.users), -np.inf)
        np.maximum.at(latest, self.files["history"].codes("user", self.users), np.nan_to_num(time, nan=-np.inf))
        return latest

    def rows(self, kind: str, role: str, vocabulary: Vocabulary) -> pa.Array:
        codes = self.files[kind].codes(role, vocabulary)
        ordered = np.sort(codes)
        self._note_repeats(kind, **{role: ordered[~changes(ordered)]})
        return first_rows(codes, len(vocabulary))

    def catalog(self, member: Array, truth: Truth | None, history: Sets | None) -> Catalog:
        catalog = Catalog(self.items, member, history, np.full(len(self.items), -np.inf))
        if truth:
            np.maximum.at(catalog.top_rating, truth.item, np.where(np.isnan(truth.rating), -np.inf, truth.rating))
        if "items" in self.files:
            table, rows = self.files["items"].table, self.rows("items", "item", self.items)
            roles = {role: place(table.data[role], rows) for role in table.data.column_names if role != "item"}
            catalog.titles, catalog.headers = roles.get("title"), table.columns
            has_categories = "categories" in roles and len(pc.list_flatten(roles["categories"]))
            catalog.columns = ({"categories": roles["categories"]} if has_categories else {}) | _attributes(table, rows)
            if "blocked" in roles:
                catalog.blocked = roles["blocked"].fill_null(False).to_numpy(zero_copy_only=False)
            if (vectors := roles.get("embedding")) is not None:
                catalog.embedding = np.zeros((len(vectors), vectors.type.list_size))
                values = pc.list_flatten(vectors).to_numpy().reshape(-1, vectors.type.list_size)
                catalog.embedding[vectors.is_valid().to_numpy(zero_copy_only=False)] = values
        if "blocked" in self.files:
            listed = self.items.mask(self.files["blocked"].ids["item"].distinct)
            catalog.blocked = listed if catalog.blocked is None else listed | catalog.blocked
        return catalog

    def events(self) -> dict[str, Events] | None:
        if "events" not in self.files:
            return None
        file = self.files["events"]
        table, user = file.table, file.codes("user", self.users)
        item = file.codes("item", self.items) if "item" in file.ids else np.full(len(user), -1)
        time = numbers(table, "time")
        time = np.full(len(user), np.nan) if time is None else time
        names = IdColumn.of(table.data["event"])
        kind = names.rows(pc.index_in(names.distinct, pa.array(EVENT_KINDS)).fill_null(-1).to_numpy().astype(np.int8))
        if "session" in table.data.column_names:
            sessions = IdColumn.of(table.data["session"])
            session = sessions.rows(np.arange(len(sessions.distinct)))
        else:
            session = np.floor(time / DAY)
        everything = Events(np.zeros(1), item, time, kind, session, numbers(table, "value"))
        systems = IdColumn.of(table.data["system"])
        system = systems.rows(np.arange(len(systems.distinct)))
        events = {}
        for code, name in sorted(enumerate(systems.distinct.cast(pa.string()).to_pylist()), key=lambda pair: pair[1]):
            rows = np.flatnonzero(system == code)
            rows = rows[sort_order(user[rows])]
            events[name] = everything.gather(np.searchsorted(user[rows], np.arange(len(self.users) + 1)), rows)
        return events
