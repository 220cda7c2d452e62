"""All that is known of the items. It is the same for every partition and segment of the users."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, counts_of, sort_order
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.ragged import Sets
from metrics.lacks import Lack
from metrics.study.attributes import Labels
from metrics.study.vocabulary import Vocabulary
from metrics.suggest import suggest

TIERS = ("head", "mid", "tail")


@dataclass(eq=False)
class DatedHistory:
    """The rows of a history whose times are dates, in seconds. A blank time is NaN."""

    user: Array
    item: Array
    time: Array

    @lazy
    def end(self) -> float:
        return float(np.nanmax(self.time))


@dataclass(eq=False)
class Catalog:
    """Arrays here have an entry for every coded item, also for those outside the catalogue."""

    items: Vocabulary
    member: Array
    history: Sets | None  # of all users
    top_rating: Array  # in the truth; -inf if none is judged
    titles: pa.Array | None = None
    images: pa.Array | None = None  # URLs
    columns: Mapping[str, pa.Array] = field(default_factory=dict)  # categories and attributes
    headers: Mapping[str, str] = field(default_factory=dict)  # role -> the file's own name for it
    embedding: Array | None = None
    blocked: Array | None = None
    dated_history: DatedHistory | None = None
    memo: Memo = field(default_factory=Memo)

    @lazy
    def size(self) -> int:
        return int(self.member.sum())

    @lazy
    def popularity(self) -> Array:
        assert self.history is not None
        return counts_of(self.history.item, len(self.items))

    @lazy
    def history_users(self) -> int:
        assert self.history is not None
        return int(np.count_nonzero(self.history.lengths))

    @lazy
    def surprise(self) -> Array:
        """Each item's self-information in bits: log2(history users / those who have the item)."""
        return np.log2(self.history_users / np.maximum(self.popularity, 1))

    @lazy
    def popularity_rank(self) -> Array:
        """Each item's place by popularity, from 0. Ties are ordered by id as text."""
        rank = np.empty(len(self.items), np.int32)
        rank[sort_order(self.popularity.max() - self.popularity, self.items.text_rank)] = np.arange(len(rank))
        return rank

    def tiers(self, edges: tuple[float, float]) -> Array:
        """An index into `TIERS` per item."""

        def compute() -> Array:
            levels, level, items = np.unique(self.popularity, return_inverse=True, return_counts=True)
            pairs = levels * items
            above = (pairs.sum() - np.cumsum(pairs)) / pairs.sum()
            return np.searchsorted(edges, above, side="right").astype(np.int8)[level]

        return self.memo.get(("tiers", edges), compute)

    @lazy
    def described_by(self) -> dict[str, pa.Array]:
        """Every column that a metric can name."""
        blocked = None if self.blocked is None else pa.array(self.blocked)
        roles = {"title": self.titles, "image": self.images, "blocked": blocked}
        return {role: column for role, column in roles.items() if column is not None} | dict(self.columns)

    @property
    def categories(self) -> Labels:
        return self.labels("categories")

    def _name(self, column: str) -> str:
        """The key of a column of the items table, found by its role or its header in any letter case."""
        columns = self.described_by
        names = {self.headers[role].lower(): role for role in columns if role in self.headers}
        names |= {name.lower(): name for name in columns}
        name = column if column in columns else names.get(column.lower())
        if name is None:
            hint = f" {suggest(column, columns)}" if columns else ""
            why = f"needs a column '{column}' in the items table.{hint}".removesuffix(".")
            raise Unavailable(Lack(why, ("items",)))
        return name

    def labels(self, column: str) -> Labels:
        name = self._name(column)
        return self.memo.get(("labels", name), lambda: Labels.of(self.described_by[name]))

    def amounts(self, column: str) -> Array:
        """A column of numbers, with 0 for a blank."""
        values = self.described_by[self._name(column)]
        if not pa.types.is_floating(values.type):
            raise Unavailable(f"the column '{column}' of the items table holds something other than numbers")
        return values.fill_null(0).to_numpy()

    def having(self, column: str, value: str) -> Array:
        labels = self.labels(column)
        if (mask := labels.having(value)) is None:
            raise Unavailable(f"no item has '{value}' in the column '{column}'. {suggest(value, labels.names)}")
        return mask
