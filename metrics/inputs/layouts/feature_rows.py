"""Items or users with a row for each value: RecTools' id, feature and value, or an item and one category."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import as_text, grouped_lists, is_nested, is_text, list_lengths, matches, to_mask
from metrics.inputs.columns.headers import normalized
from metrics.inputs.columns.roles import candidates
from metrics.inputs.parsed_table import UNNAMED, ParsedTable, distinct_headers
from metrics.inputs.refusals import check_area, check_width
from metrics.inputs.table import Entry


def spread_features(parsed: ParsedTable, entry: Entry) -> ParsedTable:
    """One row for each id and one column for each feature."""
    if entry.kind not in ("items", "users") or any(map(is_nested, parsed.table.columns)):
        return parsed
    named = {normalized(header): header for header in parsed.table.column_names if not header.startswith(UNNAMED)}
    if len(named) == 3 and {"feature", "value"} <= named.keys():
        features, values = (as_text(parsed.table[named.pop(name)]) for name in ("feature", "value"))
    elif category := _category_in_rows(parsed, entry, list(named.values())):
        values = as_text(parsed.table[named.pop(normalized(category))])
        features = pa.repeat(category, len(values))
    else:
        return parsed
    (key,) = named.values()
    owners = as_text(parsed.table[key]).dictionary_encode(null_encoding="encode").indices.to_numpy()
    origin, names = np.unique(owners, return_index=True)[1], features.drop_null().unique().to_pylist()
    check_width(parsed.label, len(names))
    check_area(parsed.label, len(origin), len(names))
    headers, columns, order = distinct_headers([key, *names]), [], np.argsort(owners, kind="stable")
    for name in names:
        rows = order[to_mask(pc.and_(pc.equal(features, name), values.is_valid()))[order]]
        lists = grouped_lists(owners[rows], values.take(rows), len(origin))
        # An item's several values are joined as they would be written, since each may itself be `a|b`.
        columns.append(lists if entry.kind == "users" and list_lengths(lists).max() > 1 else pc.binary_join(lists, "|"))
    table = pa.table([parsed.table[key].take(origin), *columns], names=headers)
    fixed = parsed.fixed if parsed.headed else {"item": key, "categories": headers[1]}
    return parsed.with_rows(table, origin, headers=headers, fixed=fixed, layout=f"{parsed.layout}, features")


def _category_in_rows(parsed: ParsedTable, entry: Entry, headers: list[str]) -> str | None:
    """The category column, if the table has only that and its ids, and some of those repeat."""
    found = candidates("items", "categories", headers) if parsed.headed else headers[1:]
    if entry.kind != "items" or len(headers) != 2 or len(found) != 1 or not is_text(parsed.table[found[0]].type):
        return None
    ids = parsed.table[next(header for header in headers if header not in found)]
    # With no header the second column may hold titles, of which a few are entered twice.
    repeated = len(ids.unique()) < len(ids) * (1 if parsed.headed else 0.9)
    return found[0] if repeated and not matches(as_text(parsed.table[found[0]]), r"^[\[({]|;").any() else None
