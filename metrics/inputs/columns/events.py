"""The kinds of event, under the names that logs give them."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from metrics.findings import Finding
from metrics.inputs.arrays import Column, to_mask
from metrics.inputs.columns.headers import normalized
from metrics.inputs.columns.ids import read_labels
from metrics.inputs.parsed_table import ParsedTable

SPELLINGS = {
    "impression": "impression impressions imp shown",
    "click": "click clicks clicked",
    "view": "view views viewed pageview detailview",
    "purchase": "purchase purchases purchased buy bought transaction",
    "survey": "survey surveys",
}
EVENTS = {spelling: event for event, spellings in SPELLINGS.items() for spelling in spellings.split()}


def read_events(column: Column) -> pa.DictionaryArray:
    """Each event under its own name, or in lower case if it is of no known kind."""

    def rename(names: pa.Array) -> pa.Array:
        return pa.array(
            [name and EVENTS.get(normalized(name), name.lower()) for name in names.to_pylist()], pa.string()
        )

    return read_labels(column, rename)


def unknown_events(parsed: ParsedTable, events: pa.DictionaryArray) -> list[Finding]:
    """The finding about events that no metric counts."""
    strange = pc.invert(pc.is_in(events.dictionary, pa.array(list(SPELLINGS))))
    if not pc.any(strange).as_py():
        return []
    rows, summary = to_mask(strange.take(events.indices)), "some events are of no known kind"
    action = f"They count as none of {', '.join(SPELLINGS)}; rename those that should."
    effect = "Rates of clicks and purchases leave them out."
    return [parsed.finding("unknown-events", "warning", summary, rows, action, effect)]
