"""Ids such as -1 that only fill a list up to a fixed length."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.findings import Finding
from metrics.inputs.layouts.unnesting import PADDING_IDS
from metrics.inputs.table import Table
from metrics.kernels.arrays import Array
from metrics.study.vocabulary import IdColumn


def without_padding(table: Table, item: IdColumn) -> tuple[pa.Array, list[Finding]]:
    """A run's distinct items, without a -1 or [PAD] that stands only at the end of lists.

    Such an id gets no code, and its rows are left out, unless another table brings it into the vocabulary.
    """
    suspects = pa.array([-1]) if pa.types.is_integer(item.distinct.type) else pa.array(PADDING_IDS)
    is_padding = pc.is_in(item.distinct, suspects).to_numpy(zero_copy_only=False)
    if table.kind != "run" or not is_padding.any() or not _ends_lists(table.data, rows := item.rows(is_padding)):
        return item.distinct, []
    finding = Finding(
        "padding",
        "info",
        "some lists end in an id such as -1 or [PAD]",
        int(rows.sum()),
        action="It was left out as padding, unless another table has an item with that id.",
        effect="Those lists are shorter.",
        system=table.system,
        source=table.label,
    )
    return item.distinct.filter(~is_padding), [finding]


def _ends_lists(data: pa.Table, marked: Array) -> bool:
    """Whether the marked rows come last in every list: by rank, by score or in the file."""
    orders = [np.arange(len(marked))]
    orders += [sign * data[role].to_numpy() for role, sign in (("rank", 1), ("score", -1)) if role in data.column_names]
    lists = data.select([role for role in ("user", "snapshot") if role in data.column_names])
    for order in orders:
        order = np.nan_to_num(order, nan=np.finfo(float).max)
        places = lists.append_column("real", pa.array(order, mask=marked))
        places = places.append_column("marked", pa.array(order, mask=~marked))
        ends = places.group_by(lists.column_names).aggregate([("real", "max"), ("marked", "min")])
        if not pc.any(pc.greater(ends["real_max"], ends["marked_min"])).as_py():
            return True
    return False
