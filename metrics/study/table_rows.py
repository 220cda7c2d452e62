"""A table that all runs share, in a compact form."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.inputs.table import Table
from metrics.kernels.arrays import Array, take
from metrics.kernels.threads import parallel
from metrics.kinds import PAIRS, SYSTEM_KINDS
from metrics.study.runs import Run, RunRows, group
from metrics.study.vocabulary import IdColumn, Vocabulary


@dataclass(frozen=True, eq=False)
class TableRows(Table):
    """A shared table with its ids set apart until the study codes them. `data` then lacks those of `PAIRS`."""

    ids: Mapping[str, IdColumn] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table) -> TableRows:
        if isinstance(table, TableRows):
            return table
        roles = [role for role in ("user", "item") if role in table.data.column_names]
        ids = dict(zip(roles, parallel(lambda role: IdColumn.of(table.data[role].drop_null()), roles), strict=True))
        data = table.data.drop_columns(roles) if table.kind in PAIRS else table.data
        rows = cls(**_fields(table) | {"data": data}, ids=ids)
        rows.identify(table.token)
        return rows

    def codes(self, role: str, vocabulary: Vocabulary) -> Array:
        """A code per row; -1 for a blank."""
        codes = self.ids[role].rows(vocabulary.codes(self.ids[role].distinct))
        if self.kind in PAIRS or not (column := self.data[role]).null_count:
            return codes
        filled = np.full(len(column), -1, np.int32)
        filled[column.is_valid().to_numpy()] = codes
        return filled

    def by_user(
        self, users: Vocabulary, items: Vocabulary, rating: Array | None = None, time: Array | None = None
    ) -> Run:
        """Each user's rows in file order, with `rating` as the score and `time` as the snapshot."""
        user, rows = self.ids["user"], Run(np.zeros(1), self.codes("item", items), rating, None, time)
        return group(rows, take(users.codes(user.distinct), user.index), user.lengths, len(users))


def compact(table: Table) -> Table | RunRows:
    """The form in which a table is kept. The tables of folds stay as they are, since they may have to be joined."""
    if table.kind in SYSTEM_KINDS:
        return RunRows.of(table)
    return table if table.fold or table.kind == "interleaving" else TableRows.of(table)


def restored(table: Table) -> Table:
    """A compact table with its ids as the reader gave them."""
    if not isinstance(table, TableRows) or table.kind not in PAIRS:
        return table
    columns = {role: ids.column for role, ids in table.ids.items()}
    data = pa.table(columns | dict(zip(table.data.column_names, table.data.columns, strict=True)))
    return Table(**_fields(table) | {"data": data})


def _fields(table: Table) -> dict[str, Any]:
    return {one.name: getattr(table, one.name) for one in fields(Table) if one.init}
