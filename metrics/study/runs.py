"""A system's rows, from the reader's table to integer codes grouped by user."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from uuid import UUID, uuid4

import numpy as np
import pyarrow as pa

from metrics.findings import Finding
from metrics.inputs.columns.mixtures import Sample
from metrics.inputs.table import Table
from metrics.kernels.arrays import Array, offsets_of, ranges, sort_order, spans, take
from metrics.kernels.memo import lazy
from metrics.kernels.ragged import Ragged
from metrics.kernels.threads import parallel
from metrics.kinds import VALUE_ROLE
from metrics.run_key import RunKey
from metrics.study.checks.padding import without_padding
from metrics.study.vocabulary import IdColumn, Vocabulary, combined, distinct_ids

COLUMNS = ("item", "score", "rank", "snapshot")
CHECKED_ROWS = 20_000
FIRST_DATE = 1e8  # in epoch seconds, early 1973; a column with only smaller values counts steps


def has_dates(times: Array | None) -> bool:
    """Whether a time column holds dates, as opposed to step numbers such as 1, 2, 3."""
    return times is not None and bool((np.abs(times) >= FIRST_DATE).any())


@dataclass(eq=False)
class RunSummary:
    """What is known of a run or predictions table without its rows: its distinct ids and its columns."""

    kind: str
    key: RunKey
    label: str
    users: pa.Array
    items: pa.Array
    lists: pa.Array  # the users; or, if it has requests or steps, records of the roles that name a list
    roles: frozenset[str]
    columns: Mapping[str, str]  # role -> header
    headers: tuple[str, ...]
    layout: str
    findings: tuple[Finding, ...]
    assumed: pa.Table | None = None  # the first rows, if the score column was assumed and must be checked
    dated: bool = False  # whether it has snapshots that are dates
    continued: bool = False  # whether each user's ranks run on through their requests, as through the pages of one list
    sample: Sample | None = None  # of a chunk, for `refuse_mixture`
    token: UUID = field(default_factory=uuid4)  # identifies the rows in caches, whatever the run is named


@dataclass(eq=False)
class Run(Ragged):
    """Each user's rows in file order. For predictions, `score` is the prediction."""

    item: Array
    score: Array | None
    rank: Array | None
    snapshot: Array | None

    @lazy
    def may_have_gaps(self) -> bool:
        """Whether any user's ranks are other than 1, 2, 3 and so on in the order of the file."""
        parts = (self.between(*span) for span in spans(self.offsets))
        return self.snapshot is not None or not all(np.array_equal(part.rank, part.position + 1) for part in parts)  # type: ignore[arg-type]


def numbers(table: Table, role: str) -> Array | None:
    return table.data[role].to_numpy() if role in table.data.column_names else None


def _assumed_rows(table: Table) -> pa.Table | None:
    """A copy of the first users, items and scores. The scores keep the file's header."""
    if not table.assumed_value:
        return None
    role, top = VALUE_ROLE[table.kind], table.data.slice(0, CHECKED_ROWS)
    columns = [top["user"].cast(pa.string()), top["item"].cast(pa.string()), top[role].take(np.arange(len(top)))]
    return pa.table(columns, names=["user", "item", table.columns[role]])


@dataclass(eq=False)
class RunRows:
    """A run or predictions table in a compact form. Its ids get their codes once all the study's ids are known."""

    summary: RunSummary
    user: IdColumn
    item: IdColumn
    score: Array | None
    rank: Array | None
    snapshot: Array | None
    rated: Table | None = None  # the true ratings that predictions carry

    @classmethod
    def of(cls, table: Table) -> RunRows:
        roles = frozenset(table.data.column_names)
        if named := roles & {"request", "step"}:
            lists = {role: table.data[role] for role in ("user", "request", "step", "snapshot") if role in roles}
            user, item = combined(lists), IdColumn.of(table.data["item"])
        else:
            user, item = parallel(IdColumn.of, [table.data["user"], table.data["item"]])
        items, padding = without_padding(table, item)
        findings = (*table.findings, *padding)
        dated = has_dates(snapshot := numbers(table, "snapshot"))
        users, rank = distinct_ids(user.distinct.field("user")) if named else user.distinct, numbers(table, "rank")
        if rank is not None and rank.dtype.kind == "i" and len(rank):
            largest = max(-int(rank.min()), int(rank.max()))
            rank = rank.astype(np.min_scalar_type(-min(largest + 2, 2**63)))  # the smallest signed type that fits
        tops = np.count_nonzero(rank == np.nanmin(rank, initial=1)) if named and rank is not None else 0
        summary = RunSummary(
            table.kind,
            table.key,
            table.label,
            users,
            items,
            user.distinct,
            roles,
            table.columns,
            table.headers,
            table.layout,
            findings,
            _assumed_rows(table),
            dated=dated,
            continued=named == {"request"} and 0 < int(tops) <= len(users),
            sample=table.sample,
            token=table.token,
        )
        if table.kind == "predictions":
            rated = replace(table, data=table.data.drop_columns("prediction")) if "rating" in roles else None
            if rated:
                rated.identify(table.token)
            return cls(summary, user, item, numbers(table, "prediction"), None, None, rated)
        return cls(summary, user, item, numbers(table, "score"), rank, snapshot)

    def renamed(self, system: str) -> RunRows:
        findings = tuple(replace(one, system=one.system and system) for one in self.summary.findings)
        return replace(
            self, summary=replace(self.summary, key=replace(self.summary.key, system=system), findings=findings)
        )

    def __sizeof__(self) -> int:
        columns = (self.user.index, self.item.index, self.score, self.rank, self.snapshot)
        return sum(column.nbytes for column in columns if column is not None)

    def coded(self, users: Vocabulary, items: Vocabulary) -> Run:
        return self.grouped(take(users.codes(self.user.distinct), self.user.index), len(users), items)

    def grouped(self, owner: Array, count: int, items: Vocabulary) -> Run:
        """Group the rows into `count` lists. `owner` gives the list of each entry of `user.index`."""
        codes = items.codes(self.item.distinct)
        rows = Run(np.zeros(1), self.item.rows(codes), self.score, self.rank, self.snapshot)
        run = group(rows, owner, self.user.lengths, count)
        if codes.min(initial=0) >= 0:
            return run
        kept = np.flatnonzero(run.item >= 0)  # padding has no code
        return run.gather(np.searchsorted(kept, run.offsets), kept)


def group(rows: Run, owner: Array, lengths: Array | None, users: int) -> Run:
    """Bring each user's rows together. `owner` has an entry per row, or per stretch of `lengths` rows."""
    offsets = offsets_of(np.bincount(owner, lengths, users).astype(np.int64))
    if (owner[1:] >= owner[:-1]).all():
        return replace(rows, offsets=offsets)
    columns = {name: column for name in COLUMNS if (column := getattr(rows, name)) is not None}
    order = sort_order(owner)
    if lengths is not None:
        order = ranges(offsets_of(lengths)[order], lengths[order])
    return replace(rows, offsets=offsets, **{name: take(column, order) for name, column in columns.items()})
