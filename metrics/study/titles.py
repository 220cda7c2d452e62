"""Runs that name items by their titles, as a language model does."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from metrics.findings import EXAMPLES, Finding
from metrics.inputs.arrays import SAMPLE
from metrics.inputs.table import Table
from metrics.study.runs import RunSummary


@dataclass(frozen=True, eq=False)
class Titles:
    """One run's titles, each with the id that it stands for."""

    written: pa.Array
    ids: pa.Array

    def as_ids(self, items: pa.Array) -> pa.Array:
        """The items with each title replaced by its id."""
        items = items.cast(pa.string())
        return pc.coalesce(self.ids.take(pc.index_in(items, self.written)), items)


def match_titles(run: RunSummary, catalog: Table | None, truth: pa.Array | None) -> tuple[RunSummary, Titles | None]:
    """The run with ids for its titles, if more of its items are titles than ids. `truth` holds the truth's items.

    Letter case does not count, and a title that several items share matches none.
    """
    if catalog is None or "title" not in catalog.data.column_names or pa.types.is_integer(run.items.type):
        return run, None
    ids = catalog.data["item"].cast(pa.string()).combine_chunks()
    # Hashing a large catalogue is slow, and a sample shows as well that nearly all are ids.
    sample = run.items[:: len(run.items) // SAMPLE + 1]
    if len(ids.filter(pc.is_in(ids, sample)).unique()) > 0.9 * len(sample):
        return run, None
    if 2 * (known := pc.is_in(run.items, ids).true_count) >= len(run.items):
        return run, None
    if truth is not None and not pc.is_in(truth.cast(pa.string()), ids).true_count:
        return run, None  # the truth may name items by title too
    pairs = {(t.casefold(), id) for t, id in zip(catalog.data["title"].to_pylist(), ids.to_pylist(), strict=True) if t}
    uses = Counter(title for title, _ in pairs)
    id_of = {title: id for title, id in pairs if uses[title] == 1}
    matched = {item: id_of[item.casefold()] for item in sorted(run.items.to_pylist()) if item.casefold() in id_of}
    if len(matched) <= known:
        return run, None
    titles = Titles(pa.array(list(matched)), pa.array(list(matched.values())))
    finding = Finding(
        "titles-matched",
        "warning",
        "it lists titles, not ids",
        len(matched),
        "title",
        "They were matched to the items table, in any letter case.",
        "A title that is spelt otherwise, or that several items share, counts as an unknown item.",
        tuple({"title": title, "item": matched[title]} for title in list(matched)[:EXAMPLES]),
        run.key.system,
        run.label,
    )
    return replace(run, items=titles.as_ids(run.items).unique(), findings=(*run.findings, finding)), titles
