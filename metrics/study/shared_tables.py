"""Coding the tables that all runs share: the truth, the history, the items and so on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.findings import Finding
from metrics.inputs.layouts.score_columns import IMPRESSIONS
from metrics.inputs.table import Table
from metrics.kernels.arrays import Array, changes, sort_order, spans
from metrics.kernels.matching import contained
from metrics.kernels.ragged import Sets
from metrics.kernels.threads import parallel
from metrics.study.attributes import first_rows, place
from metrics.study.catalog import Catalog, DatedHistory
from metrics.study.checks import files as file_checks
from metrics.study.checks.arms import check_events, logged_outcomes
from metrics.study.checks.columns import refuse_ratings_as_scores
from metrics.study.runs import Run, RunSummary, has_dates, numbers
from metrics.study.study import DAY, EVENT_KINDS, Events, Logged, RatingScale, Study, Truth
from metrics.study.table_rows import TableRows
from metrics.study.titles import Titles, match_titles
from metrics.study.vocabulary import IdColumn, Vocabulary


class SharedTables:
    """The shared tables of a study. They are coded again only when other runs bring other ids."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._files = {str(table.kind): TableRows.of(table) for table in tables}
        self._labels = {kind: file.label for kind, file in self._files.items()}
        self._distinct = {
            role: {kind: file.ids[role].distinct for kind, file in self._files.items() if role in file.ids}
            for role in ("user", "item")
        }

    @property
    def truth(self) -> TableRows | None:
        return self._files.get("truth")

    def ids(self, role: str) -> list[tuple[str, pa.Array]]:
        """Each table's label, with its distinct users or items."""
        return [(self._labels[kind], ids) for kind, ids in self._distinct[role].items()]

    def match_titles(self, run: RunSummary) -> tuple[RunSummary, Titles | None]:
        """The run with ids in place of the items table's titles, if it lists those."""
        return match_titles(run, self._files.get("items"), self._distinct["item"].get("truth"))

    def catalog_members(self, items: Vocabulary, runs: Sequence[RunSummary]) -> Array:
        """Flags the catalogue's items. Those of the runs count only if there is no items table and no history."""
        ids = self._distinct["item"]
        listed = [] if "items" in ids or "history" in ids else [run.items for run in runs]
        return items.mask(*(ids[kind] for kind in ("items", "history", "truth") if kind in ids), *listed)

    def coded(self, users: Vocabulary, items: Vocabulary, members: Array) -> Study:
        """A study with no runs."""
        files, coder = self._files, _Coder(self._files, users, items)
        truth, history = coder.truth(), coder.sets("history")
        if truth and history:
            truth.seen = contained(truth, history, len(items))
        study = Study(
            users=users,
            catalog=coder.catalog(members, truth, history),
            inputs={},
            listed_users=users.mask(),
            kinds=frozenset(files),
            truth=truth,
            scale=rating_scale(truth, "rating" in files["truth"].data.column_names) if truth else None,
            truth_dated=truth is not None and has_dates(truth.time),
            real_candidates=truth is not None and files["truth"].layout.endswith(IMPRESSIONS),
            history=history,
            known_table=coder.sets("known"),
            events=coder.events(),
            logged=coder.logged(),
        )
        if study.events:
            study.outcomes = logged_outcomes(study.events, files["events"].columns)
        study.top_reward = float(study.logged.reward.max()) if study.logged else 0.0
        if "users" in files:
            table, rows = files["users"], coder.rows("users", "user", users)
            study.user_columns = _attributes(table, rows)
            if "changed_at" in table.data.column_names:
                study.changed_at = place(table.data["changed_at"], rows).to_numpy(zero_copy_only=False)
        study.findings = (
            *(finding for file in files.values() for finding in file.findings),
            *coder.findings,
            *check_events(study, self._labels.get("events")),
            *file_checks.of_user_columns(study, self._labels.get("users")),
            *file_checks.of_shared_tables(study, self._labels, self._distinct, coder.last_seen()),
        )
        return study

    def check_runs(self, study: Study, summaries: Sequence[RunSummary]) -> list[Finding]:
        for summary in summaries:
            refuse_ratings_as_scores(study, summary)
        return list(file_checks.of_runs(study, self._labels, self._distinct, summaries))


def rating_scale(truth: Truth, rated: bool) -> RatingScale:
    judged = truth.rating[~blank] if (blank := np.isnan(truth.rating)).any() else truth.rating
    return RatingScale(
        np.unique(pc.unique(judged).to_numpy()), float((judged / len(judged)).sum()) if len(judged) else 0.0, rated
    )


def _attributes(table: Table, rows: pa.Array) -> dict[str, pa.Array]:
    attributes = table.attributes
    return {} if attributes is None else {name: place(attributes[name], rows) for name in attributes.column_names}


def _distinct(kind: str, label: str, rows: Run, users: Vocabulary, items: Vocabulary) -> tuple[Run, list[Finding]]:
    """Sort each user's rows by item, and report repeats. The highest rating stays, and of equal ones the earliest."""
    bits = len(items).bit_length()

    def block(span: tuple[int, int]) -> tuple[Run, Array, Array]:
        part = rows.between(*span)
        lists: Array = np.arange(len(part), dtype=np.uint32 if len(part) << bits < 2**32 else np.int64)
        keys = np.repeat(lists << bits, part.lengths) | part.item.astype(lists.dtype)
        if part.score is None and part.snapshot is None:
            keys.sort()
            part = replace(part, item=(keys & ((1 << bits) - 1)).astype(np.int32))
        else:
            order = sort_order(keys)
            if not changes(keys := keys.take(order)).all():
                ties = [] if part.score is None else [-part.score[order]]
                order = order[sort_order(keys, *ties, *([] if part.snapshot is None else [part.snapshot[order]]))]
            part = part.gather(part.offsets, order)
        again = np.flatnonzero(~(first := changes(keys)))
        return part.where(first), span[0] + part.owner_of(again), part.item[again]

    parts, user, item = zip(*parallel(block, spans(rows.offsets) or [(0, 0)]), strict=True)
    repeats = {"user": (users, np.concatenate(user)), "item": (items, np.concatenate(item))}
    return Run.joined(parts), file_checks.repeats(kind, label, repeats)


def distinct_truth(rows: Run, label: str, users: Vocabulary, items: Vocabulary) -> tuple[Truth, list[Finding]]:
    """Make the truth of rows whose score is the rating and whose snapshot is the time, and report their repeats."""
    rows, repeats = _distinct("truth", label, rows, users, items)
    return Truth(
        rows.offsets, rows.item, np.ones(rows.size) if rows.score is None else rows.score, rows.snapshot
    ), repeats


class _Coder:
    """Codes the shared tables one by one, and notes their repeats."""

    def __init__(self, files: dict[str, TableRows], users: Vocabulary, items: Vocabulary) -> None:
        self.files, self.users, self.items = files, users, items
        self.findings: list[Finding] = []

    def _pairs(self, kind: str) -> tuple[Array, Array]:
        return self.files[kind].codes("user", self.users), self.files[kind].codes("item", self.items)

    def _note_repeats(self, kind: str, **codes: Array) -> None:
        names = {"user": self.users, "item": self.items}
        label = self.files[kind].label
        self.findings += file_checks.repeats(kind, label, {role: (names[role], codes[role]) for role in codes})

    def truth(self) -> Truth | None:
        if "truth" not in self.files:
            return None
        file = self.files["truth"]
        rows = file.by_user(self.users, self.items, numbers(file, "rating"), numbers(file, "time"))
        truth, repeats = distinct_truth(rows, file.label, self.users, self.items)
        self.findings += repeats
        return truth

    def sets(self, kind: str) -> Sets | None:
        if kind not in self.files:
            return None
        file = self.files[kind]
        rows, repeats = _distinct(kind, file.label, file.by_user(self.users, self.items), self.users, self.items)
        self.findings += repeats
        return Sets(rows.offsets, rows.item)

    def last_seen(self) -> Array | None:
        """The time of each user's latest history row."""
        if "history" not in self.files or (time := numbers(self.files["history"], "time")) is None:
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
            np.maximum.at(catalog.top_rating, truth.item, np.fmax(truth.rating, -np.inf))
        if history and (time := numbers(self.files["history"], "time")) is not None and has_dates(time):
            catalog.dated_history = DatedHistory(*self._pairs("history"), time)
        if "items" in self.files:
            table, rows = self.files["items"], self.rows("items", "item", self.items)
            roles = {role: place(table.data[role], rows) for role in table.data.column_names if role != "item"}
            catalog.titles, catalog.images, catalog.headers = roles.get("title"), roles.get("image"), table.columns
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

    def logged(self) -> Logged | None:
        if "logged" not in self.files:
            return None
        data, (user, item) = self.files["logged"].data, self._pairs("logged")
        position, reward, propensity = (data[role].to_numpy() for role in ("position", "reward", "propensity"))
        place = position.astype(np.int32) - int(position.min() > 0)
        slots = Logged.by_owner(user, len(self.users), item, place, reward, propensity)
        return slots if (user[1:] >= user[:-1]).all() else slots.gather(slots.offsets, sort_order(user))

    def events(self) -> dict[str, Events] | None:
        if "events" not in self.files:
            return None
        file = self.files["events"]
        table, user = file, file.codes("user", self.users)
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
        everything = Events(np.zeros(1), item, time, kind, session, numbers(table, "value"), numbers(table, "count"))
        systems = IdColumn.of(table.data["system"])
        system = systems.rows(np.arange(len(systems.distinct)))
        events = {}
        for code, name in sorted(enumerate(systems.distinct.cast(pa.string()).to_pylist()), key=lambda pair: pair[1]):
            rows = np.flatnonzero(system == code)
            rows = rows[sort_order(user[rows])]
            events[name] = everything.gather(np.searchsorted(user[rows], np.arange(len(self.users) + 1)), rows)
        return events
