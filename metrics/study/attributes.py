"""Columns of the items and users tables, reordered so that row i belongs to the id with code i."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.kernels.arrays import Array
from metrics.kernels.memo import lazy
from metrics.kernels.ragged import Sets

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def first_rows(codes: Array, count: int) -> pa.Array:
    """For each code, the first row of a table that has it; null if none has."""
    rows = np.full(count, -1)
    present, first = np.unique(codes, return_index=True)
    rows[present] = first
    return pa.array(rows, mask=rows < 0)


def place(column: pa.ChunkedArray, rows: pa.Array) -> pa.Array:
    return column.take(rows).combine_chunks()


def matrix(sets: Sets, width: int, values: Array | None = None) -> csr_array:
    from scipy.sparse import csr_array

    # SciPy widens the items to the type of the offsets.
    offsets = sets.offsets.astype(np.int32) if sets.size < 2**31 else sets.offsets
    return csr_array((np.ones(sets.size) if values is None else values, sets.item, offsets), (len(sets), width))


@dataclass(eq=False)
class Labels:
    """A column in which each item has none, one or several values. `sets.item` indexes `names`."""

    names: list[str]
    sets: Sets

    @classmethod
    def of(cls, column: pa.Array) -> Labels:
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            owner, values = pc.list_parent_indices(column).to_numpy(), pc.list_flatten(column)
        else:
            owner, values = np.arange(len(column)), column
        filled = values.is_valid()
        values = values.filter(filled)
        distinct = pc.unique(values).sort()
        codes = pc.index_in(values, distinct).to_numpy()
        names = [f"{value:.15g}" if isinstance(value, float) else _word(value) for value in distinct.to_pylist()]
        return cls(names, Sets.of(owner[filled.to_numpy(zero_copy_only=False)], codes, len(column)))

    @lazy
    def matrix(self) -> csr_array:
        return matrix(self.sets, len(self.names))

    @lazy
    def mix(self) -> csr_array:
        """Each item spreads a weight of 1 evenly over its values."""
        return matrix(self.sets, len(self.names), 1 / self.sets.lengths[self.sets.owner])

    def having(self, value: str) -> Array | None:
        """The items that have the value, in any letter case unless it matches exactly. None if no item has it."""
        spellings = {value.lower(), value.lower().removesuffix(".0")}
        exact = [code for code, name in enumerate(self.names) if name == value]
        codes = exact or [code for code, name in enumerate(self.names) if name.lower() in spellings]
        return self.sets.sum(np.isin(self.sets.item, codes)) > 0 if codes else None


def _word(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
