"""An event log with a row for each impression, and yes/no columns for what followed it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from metrics.findings import Finding
from metrics.inputs.arrays import to_mask
from metrics.inputs.columns.headers import normalized
from metrics.inputs.columns.ids import compact
from metrics.inputs.columns.roles import OUTCOME_FLAGS, how_to_name
from metrics.inputs.refusals import quote
from metrics.inputs.table import Table

EVENTS = ("impression", "click", "purchase")


def as_events(table: Table, named: Mapping[str, str]) -> Table:
    """The table with a row for each event. `named` holds the columns that the user chose.

    With no `purchased` column, a revenue other than 0 marks a purchase. A price does not: unsold items have one too.
    """
    data, findings = table.data, table.findings
    bought = np.zeros(len(data), bool)
    if "purchased" in data.column_names:
        bought = to_mask(data["purchased"])
    elif header := table.columns.get("value"):
        if "value" in named or normalized(header) == "revenue":
            bought = np.nan_to_num(data["value"].to_numpy()) != 0
        else:
            findings = (*findings, _unused_value(table.label, header))
    rows = [np.arange(len(data)), np.flatnonzero(to_mask(data["clicked"])), np.flatnonzero(bought)]
    kinds = np.repeat(np.arange(len(EVENTS), dtype=np.int32), [len(own) for own in rows])
    events = data.drop_columns([role for role in OUTCOME_FLAGS if role in data.column_names]).take(np.concatenate(rows))
    events = events.append_column("event", compact(pa.DictionaryArray.from_arrays(kinds, pa.array(EVENTS))))
    if "time" not in events.column_names:
        events = events.append_column("time", pa.array(np.full(len(events), np.nan)))
    return replace(table, data=events, findings=findings)


def _unused_value(source: str, header: str) -> Finding:
    return Finding(
        "unused-columns",
        "warning",
        f"no column says which of the amounts in {quote(header)} were paid",
        action="They were not used. Add a 0/1 column purchased; or if all were, use "
        + how_to_name("value", header)
        + ".",
        effect="The log counts as having no purchase.",
        source=source,
    )
