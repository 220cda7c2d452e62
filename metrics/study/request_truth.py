"""The truth by request: rows that name their request, or a log of events in which each is the next item."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.arrays import contiguous
from metrics.inputs.columns.roles import how_to_name
from metrics.kernels.arrays import Array, changes, sort_order
from metrics.study.runs import numbers
from metrics.study.table_rows import TableRows
from metrics.study.vocabulary import IdColumn, combined


@dataclass(eq=False)
class RequestTruth:
    """Which request each row of a truth file is for.

    Attributes:
        file: The truth.
        lists: The request of each row that is scored.
        rows: In a log of events, the rows that are scored: all but the first of each sequence.
        previous: The row of the event before each of those.
        repeats: Whether each one's item came earlier in its sequence.
    """

    file: TableRows
    lists: IdColumn
    rows: Array | None = None
    previous: Array | None = None
    repeats: Array | None = None

    @classmethod
    def of(cls, file: TableRows, roles: Sequence[str]) -> RequestTruth:
        """Divide a truth by these roles. With "step" among them it is a log of events."""
        columns = {"user": file.ids["user"].column} | {role: file.data[role] for role in roles if role == "request"}
        lists = combined(columns)
        if "step" not in roles:
            return cls(file, lists)
        sequence, time = lists.rows(np.arange(len(lists.distinct))), numbers(file, "time")
        order = sort_order(sequence, *([] if time is None else [time]))
        sequence, item = sequence[order], file.ids["item"].rows(np.arange(len(file.ids["item"].distinct)))[order]
        if not len(later := np.flatnonzero(~changes(sequence))):
            raise InputError(
                f"{file.label}: no sequence has a second event, so there is no next item. Give the whole log, "
                "or name the column of its sessions with " + how_to_name("truth.request") + "."
            )
        repeats, by_item = np.zeros(len(order), bool), sort_order(sequence, item)
        repeats[by_item] = ~changes(sequence[by_item], item[by_item])
        named = [*lists.distinct.take(sequence[later]).flatten(), later - np.searchsorted(sequence, sequence[later])]
        lists = IdColumn(pa.StructArray.from_arrays(named, roles), np.arange(len(later), dtype=np.int32))
        return cls(file, lists, order[later], order[later - 1], repeats[later])

    def scored(self, values: Array | None) -> Array | None:
        """Pick the scored rows from a value for each row of the file."""
        return values if values is None or self.rows is None else values[self.rows]

    def facts(self, request: Array, count: int) -> dict[str, pa.Array]:
        """The file's other columns that are constant within each request. `request` gives each scored row's."""
        some_row, facts = np.full(count, -1), {}
        some_row[request] = rows = np.arange(len(request)) if self.rows is None else self.rows
        for name in self.file.attributes.column_names if self.file.attributes else ():
            column = contiguous(self.file.attributes[name])  # type: ignore[index]
            codes = column.indices.fill_null(-1).to_numpy()
            if np.array_equal(codes[rows], codes[some_row[request]]):
                facts[name] = column.take(pa.array(some_row, mask=some_row < 0)).dictionary_decode()
        return facts
