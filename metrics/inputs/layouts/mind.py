"""The two files of the MIND news data set, whose cells hold a value for each candidate of an impression."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import as_text, contiguous, is_list, list_lengths, to_mask
from metrics.inputs.formats.named import MIND, MIND_RANKS
from metrics.inputs.parsed_table import Inferences, ParsedTable
from metrics.inputs.refusals import BadCell
from metrics.inputs.table import Entry


def open_mind(parsed: ParsedTable, entry: Entry, inferences: Inferences) -> ParsedTable:
    """Give each candidate of a behaviors.tsv a row; or, for a history, each earlier click. Other files stay."""
    if parsed.layout.startswith(MIND_RANKS) and is_list(parsed.table["2"].type):  # it was split at the spaces
        return replace(parsed, table=parsed.table.set_column(1, "2", pc.binary_join(parsed.table["2"], "")))
    if not parsed.layout.startswith(MIND):
        return parsed
    inferences.formats.setdefault(parsed.fixed["time"], "month-first")
    header = "5" if entry.kind == "truth" else "4"
    lists = pc.utf8_split_whitespace(as_text(parsed.table[header]))
    origin, item = np.repeat(np.arange(len(lists)), list_lengths(lists)), lists.flatten()
    roles = {role: own for role, own in parsed.fixed.items() if entry.kind == "truth" or role == "user"}
    columns = {own: contiguous(parsed.table[own]).dictionary_encode().take(origin) for own in roles.values()}
    columns[header], roles["item"] = item, header
    if entry.kind == "truth":
        clicked = to_mask(pc.ends_with(item, "-1"))
        with parsed.locating(header):
            if (bare := ~(clicked | to_mask(pc.ends_with(item, "-0")))).any():
                raise BadCell(
                    origin[bare.argmax()], "a candidate has no label, as in MIND's test set. Use the dev set."
                )
        columns |= {header: pc.utf8_slice_codeunits(item, 0, -2), "label": pa.array(clicked.astype(float))}
        roles["rating"] = "label"
    return parsed.with_rows(pa.table(columns), origin, headers=tuple(columns), fixed=roles)
