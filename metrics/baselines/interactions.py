"""Interactions as integer codes, and the way back to tables with text ids."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from metrics.baselines.lists import EMPTY


@dataclass(frozen=True, eq=False)
class Interactions:
    """Rows whose `user` and `item` index `user_ids` and `item_ids`, which are sorted as text."""

    user: np.ndarray
    item: np.ndarray
    rating: np.ndarray | None
    time: np.ndarray | None
    user_ids: pa.Array
    item_ids: pa.Array

    @classmethod
    def from_table(cls, data: pa.Table) -> Interactions:
        """Encode the `data` of a `metrics.inputs.Table`."""
        user_ids, item_ids = sorted_ids([data["user"]]), sorted_ids([data["item"]])
        rating, time = (
            data[role].to_numpy().astype(float, copy=False) if role in data.column_names else None
            for role in ("rating", "time")
        )
        return cls(codes(data["user"], user_ids), codes(data["item"], item_ids), rating, time, user_ids, item_ids)

    def __len__(self) -> int:
        return len(self.user)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of users and of items, with or without rows."""
        return len(self.user_ids), len(self.item_ids)

    def take(self, rows: np.ndarray) -> Interactions:
        """Some of the rows, by index or mask, under the same codes."""
        rating, time = (None if column is None else column[rows] for column in (self.rating, self.time))
        return replace(self, user=self.user[rows], item=self.item[rows], rating=rating, time=time)

    def matrix(self) -> sparse.csr_array:
        """A user x item matrix with 1 for each pair."""
        matrix = sparse.csr_array((np.ones(len(self), dtype=np.float32), (self.user, self.item)), shape=self.shape)
        matrix.data[:] = 1
        return matrix

    def table(self) -> pa.Table:
        """The rows with text ids."""
        columns = {"user": self.user_ids.take(self.user), "item": self.item_ids.take(self.item)}
        for role, values in (("rating", self.rating), ("time", self.time)):
            if values is not None and not np.isnan(values).all():
                columns[role] = _plain_numbers(values)
        return pa.table(columns)

    def run(self, users: np.ndarray, lists: np.ndarray) -> pa.Table:
        """Padded lists as a run. It has ranks and no scores, so that no reader has ties to break."""
        row, place = np.nonzero(lists != EMPTY)
        user, item = self.user_ids.take(users[row]), self.item_ids.take(lists[row, place])
        return pa.table({"user": user, "item": item, "rank": place + 1})


def sorted_ids(columns: Iterable[pa.ChunkedArray]) -> pa.Array:
    """The distinct ids of some columns, as text and in text order."""
    distinct = [pc.unique(column).cast(pa.string()) for column in columns]
    return pc.unique(pa.chunked_array(distinct, pa.string())).sort()


def codes(column: pa.ChunkedArray, ids: pa.Array) -> np.ndarray:
    """The index of each of a column's ids in `ids`."""
    return pc.index_in(column.cast(pa.string()), ids).to_numpy().astype(np.int64)


def _plain_numbers(values: np.ndarray) -> pa.Array:
    """Whole numbers as integers, so that a time is not written as 1.3e+09; NaN as blank."""
    array = pa.array(values, from_pandas=True)
    given = values[~np.isnan(values)]
    return array.cast(pa.int64()) if np.all((given == np.round(given)) & (np.abs(given) < 2**53)) else array
