"""Refusing a table that is several tables in one, which only an unused column tells apart.

The check reads all the rows of some users. They are chosen by a hash of their ids, so the chunks of a large file
agree on them, and every executor comes to the same answer.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.inputs.arrays import as_text, contiguous, is_nested, matches
from metrics.inputs.columns.headers import divides, words_of
from metrics.inputs.columns.roles import how_to_name
from metrics.inputs.columns.times import is_time
from metrics.inputs.columns.unused import unused_headers
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import BadCell, listing, quote
from metrics.inputs.table import Entry
from metrics.kinds import CATALOGS, LISTED, ROLES, SYSTEM_KINDS, Kind

SAMPLE_ROWS = 100_000
OWNER_ROLES = (
    "user",
    "system",
    "seed",
    "fold",
    "snapshot",
    "request",
    "step",
    "impression",
)  # together they name one list
VALUE_ROLES = ("item", "score", "rank", "prediction", "rating", "time")
NEARLY_ALL = 0.9
TRAINING, HELD_OUT = r"(?i)^(train(ing)?|prior)([\W_]?set)?$", r"(?i)^(test(ing)?|hold.?out|held.?out)([\W_]?set)?$"
VALIDATION = r"(?i)^(val|valid|validation|dev|eval)([\W_]?set)?$"
# In the truth these tell apart the times that a user came back to an item.
RETURNS = "step position order basket transaction invoice visit"


@dataclass(frozen=True, eq=False)
class Sample:
    """Every row of the users whose hash is below `limit`, as text. In an items table, of such items."""

    label: str
    kind: Kind
    roles: pa.Table  # a column for each role, and the hash
    unused: pa.Table  # row for row
    limit: int = 2**32

    def plus(self, later: Sample) -> Sample:
        """The sample of two chunks of one file together."""
        both = [name for name in self.unused.column_names if name in later.unused.column_names]
        roles = pa.concat_tables([self.roles, later.roles], promote_options="permissive")
        unused = pa.concat_tables([self.unused.select(both), later.unused.select(both)])
        hashes = roles["hash"].to_numpy()
        kept = hashes < (limit := min(self.limit, later.limit, _limit(*np.unique(hashes, return_counts=True))))
        return replace(self, roles=roles.filter(kept), unused=unused.filter(kept) if both else unused, limit=limit)


def _limit(hashes: np.ndarray, rows: np.ndarray) -> int:
    """The hash below which there are just over `SAMPLE_ROWS` rows. `rows` counts those of each hash."""
    order = np.argsort(hashes)
    beyond = hashes[order][np.cumsum(rows[order]) - rows[order] >= SAMPLE_ROWS]
    return int(beyond[0]) if len(beyond) else 2**32


def sample_rows(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str], data: Mapping) -> Sample | None:
    """The rows to check, or None if the table has no column that could divide it. `data` holds the roles' values."""
    free = unused_headers(parsed, columns) + ([columns["categories"]] if "categories" in columns else [])
    free = [header for header in free if not is_nested(parsed.table[header])]
    together = entry.columns.get("fold") == "" and entry.kind not in SYSTEM_KINDS  # the user says so
    if not free or together or parsed.layout == "TREC run":
        return None
    ids = data[ROLES[entry.kind][0]]
    ids = ids if pa.types.is_dictionary(ids.type) else ids.dictionary_encode()
    if entry.kind in CATALOGS and len(ids.dictionary) == len(ids):
        return None
    hashes = np.array([*map(crc32, ids.dictionary.cast(pa.string()).cast(pa.binary()).to_pylist()), 2**32])
    codes = ids.indices.fill_null(len(hashes) - 1).to_numpy()
    limit = _limit(hashes, np.bincount(codes, minlength=len(hashes)))
    rows, unused = np.flatnonzero((hashes < limit)[codes]), {}
    roles = {role: as_text(data[role].take(rows)) for role in (*OWNER_ROLES, *VALUE_ROLES) if role in data}
    for header in free:
        with suppress(BadCell, pa.ArrowException):
            unused[header] = as_text(parsed.table[header].take(rows))
    return Sample(parsed.label, entry.kind, pa.table(roles | {"hash": hashes[codes[rows]]}), pa.table(unused), limit)


def refuse_mixture(sample: Sample | None) -> None:
    """Raise an InputError that names the column and the cure, if an unused column divides the table."""
    if sample is None or not (found := next(_dividing_columns(sample), None)):
        return
    (header, problem), kind = found, sample.kind
    values = sample.unused[header].drop_null().unique().sort()
    cure = "Keep the rows of one value"
    if "request" in ROLES[kind] and divides(header) in (None, "occasion"):
        cure = (
            "If it names requests, say so with "
            + how_to_name("request", header)
            + ". If not, keep the rows of one value"
        )
    if kind == "run" and (_is_timed(header, values) or divides(header) == "occasion"):
        cure += ", or if it gives the time of each list, say so with " + how_to_name("snapshot", header)
    elif kind in SYSTEM_KINDS:
        cure += ", or score each value as a system with " + how_to_name("system", header)
    elif "fold" in ROLES[kind]:
        cure += ". If each value is a fold, use " + how_to_name(f"{kind}.fold", header)
        cure += "; if the rows belong together, remove the column or use " + how_to_name(f"{kind}.fold", "")
    raise InputError(
        f"{sample.label}: {problem}, told apart by the column {quote(header)} ({listing(values[:4].to_pylist())}"
        f"{', ...' * (len(values) > 4)}). Its scores would be those of a mixture. " + cure + "."
    )


def _dividing_columns(sample: Sample) -> Iterator[tuple[str, str]]:
    """Each header that divides the table, with what it does. Those whose names say so come first."""
    kind, rows, shared = sample.kind, _Rows(sample.roles), {}
    for header in sorted(sample.unused.column_names, key=lambda header: not divides(header)):
        values, named = sample.unused[header], divides(header)
        if len(values.unique()) < 2:
            continue
        column, distinct = _codes(values), values.drop_null().unique()
        if kind in LISTED and _splits(sample, header, distinct):
            yield header, "holds the rows of several splits"
        elif kind in CATALOGS:
            if rows.mostly_repeat(rows.pair, column) and rows.count - _count(rows.pair) > 1:
                yield header, f"has several rows for each {ROLES[kind][0]}"
        elif kind not in LISTED and named == "experiment" and len(distinct) > 1:
            yield header, "holds several experiments"
        elif kind == "truth":
            returns = named == "occasion" or words_of(header) & set(RETURNS.split()) or _is_timed(header, values)
            if not returns and rows.truth_repeats(column):
                yield header, "holds several truths for a user"
        elif kind in (*SYSTEM_KINDS, "interleaving"):
            timed = _is_timed(header, values)
            if rows.lists_repeat(column) or (kind == "run" and rows.lists_follow(column, bool(named), timed)):
                yield header, f"holds several {'predictions' if kind == 'predictions' else 'lists'} for a user"
            elif _count(rows.owner, column) <= rows.count / 2 or _count(column) <= 20:
                shared[header] = column
    if len(shared) > 1 and rows.lists_repeat(_groups(*shared.values())):  # as the parameters of a grid search do
        yield next(iter(shared)), f"holds several results for a user under {listing(list(shared))}"


def _is_timed(header: str, values: pa.Array) -> bool:
    return is_time(values) or bool(words_of(header) & {"time", "timestamp", "ts", "date", "day", "week", "month"})


def _splits(sample: Sample, header: str, distinct: pa.Array) -> bool:
    """Whether a column marks rows as for training or testing, where that changes the scores."""
    if sample.kind in SYSTEM_KINDS and "rating" not in sample.roles.column_names:
        return False
    named = divides(header) == "split" and (len(distinct) <= 3 or bool(words_of(header) & {"split", "seed"}))
    parts = [matches(distinct, pattern) for pattern in (TRAINING, VALIDATION, HELD_OUT)]
    if not (spelt_out := np.any(parts, axis=0)).any():
        return named
    # A history may well hold the training and the validation rows.
    return (named or (spelt_out.all() and len(distinct) > 1)) and (
        sample.kind not in ("history", "known") or bool(parts[2].any())
    )


def _codes(column: pa.ChunkedArray) -> np.ndarray:
    return pc.dictionary_encode(contiguous(column), null_encoding="encode").indices.to_numpy().astype(np.int64)


def _groups(*columns: np.ndarray) -> np.ndarray:
    """A code from 0 up for each distinct row of the columns."""
    group = columns[0]
    for column in columns[1:]:
        group = np.unique(group * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    return group


def _count(*columns: np.ndarray) -> int:
    """The number of distinct rows."""
    return int(_groups(*columns).max(initial=-1)) + 1


class _Rows:
    """A sample in integer codes. Each test takes the codes of an unused column."""

    def __init__(self, table: pa.Table) -> None:
        self.count, self.table = len(table), table
        self.codes = {role: _codes(table[role]) for role in table.column_names if role != "hash"}
        self.owner = _groups(np.zeros(self.count, np.int64), *self._of(*OWNER_ROLES))
        self.pair = _groups(self.owner, *self._of("item"))

    def _of(self, *roles: str) -> list[np.ndarray]:
        return [self.codes[role] for role in roles if role in self.codes]

    def _resolves(self, key: np.ndarray, column: np.ndarray) -> bool:
        """Whether rows repeat the key, and nearly always differ in the column when they do."""
        repeats = self.count - _count(key)
        return repeats > 0 and _count(key, column) - _count(key) >= NEARLY_ALL * repeats

    def mostly_repeat(self, key: np.ndarray, column: np.ndarray) -> bool:
        """Whether the column resolves repeats all over the table, and is not merely new in every row."""
        if self.count - _count(key) < self.count / 4:
            return False
        return _count(column) <= max(self.count / 2, np.bincount(key).max()) and self._resolves(key, column)

    def truth_repeats(self, column: np.ndarray) -> bool:
        """Whether rows that repeat a user, item and time differ in the column more often than chance explains."""
        event = _groups(self.pair, *self._of("time"))
        if not self._resolves(event, column):
            return False
        alike, pairs = ((n * (n - 1)).sum() for n in map(np.bincount, (_groups(self.owner, column), self.owner)))
        repeats, resolved = self.count - _count(event), _count(event, column) == self.count
        return self.mostly_repeat(event, column) or (resolved and repeats * alike / pairs >= 3)

    def _is_one_list(self) -> bool:
        """Whether the ranks say that each user has one list: no two items share one."""
        place = _groups(self.owner, *self._of("rank"))
        return "rank" in self.codes and _count(place) == _count(place, self.pair)

    def lists_repeat(self, column: np.ndarray) -> bool:
        """Whether a user's ranks start again, or their items come again, with each value of the column."""
        values, part = self._of("score", "rank", "prediction"), _groups(self.owner, column)
        key = _groups(self.owner, *self._of("rank")) if "rank" in self.codes else self.pair
        if not self._resolves(key, column) or self._is_one_list():
            return False
        if values and "rank" not in self.codes and _count(self.pair, *values) == _count(self.pair):
            return False  # mere copies, as a join with a table of tags makes
        affected = np.isin(self.owner, self.owner[np.bincount(key)[key] > 1])
        parts = len(np.unique(part[affected]))
        if "rank" in self.codes:  # each part must have a top of its own, or else the ranks are only tied
            rank = np.nan_to_num(self.table["rank"].cast(pa.float64()).to_numpy(), nan=np.inf)
            if len(np.unique(part[affected & (rank <= max(rank.min(), 1))])) < NEARLY_ALL * parts:
                return False
        return bool(parts < 0.75 * affected.sum()) or self.mostly_repeat(self.pair, column)

    def lists_follow(self, column: np.ndarray, named: bool, timed: bool) -> bool:
        """Whether a column that is named as an occasion or a time divides users' rows, though no item comes again."""
        if not (named or timed) or self._is_one_list():
            return False
        part = _groups(self.owner, column)
        if named:
            return _count(part) > _count(self.owner)
        # A time may be the item's own, or that of writing the row. That of a list holds for a stretch of rows.
        stretches = int(np.count_nonzero(np.diff(part[np.argsort(self.owner, kind="stable")]))) + 1
        return 1.5 * _count(self.owner) <= _count(part) == stretches <= self.count / 2
