"""Items or users with a row for each value: RecTools' id, feature and value, or an item and one category."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import as_text, is_nested, is_text, list_lengths, matches
from metrics.inputs.columns.headers import normalized
from metrics.inputs.columns.roles import candidates
from metrics.inputs.parsed_table import UNNAMED, ParsedTable, distinct_headers
from metrics.inputs.refusals import check_area, check_width
from metrics.inputs.table import Entry


def spread_features(parsed: ParsedTable, entry: Entry) -> ParsedTable:
    """One row for each id and one column for each feature. A feature with several values for an id holds lists."""
    if entry.kind not in ("items", "users") or any(map(is_nested, parsed.table.columns)):
        return parsed
    named = {normalized(header): header for header in parsed.table.column_names if not header.startswith(UNNAMED)}
    category = _category_in_rows(parsed, entry, list(named.values()))
    if len(named) == 3 and {"feature", "value"} <= named.keys():
        features, values = (as_text(parsed.table[named.pop(name)]).to_pylist() for name in ("feature", "value"))
    elif category:
        features, values = (
            [category] * parsed.table.num_rows,
            as_text(parsed.table[named.pop(normalized(category))]).to_pylist(),
        )
    else:
        return parsed
    (key,) = named.values()
    ids = as_text(parsed.table[key]).to_pylist()
    rows: dict[str | None, int] = {}
    cells: dict[str, dict[str | None, list[str]]] = {}
    for row, (id_, feature, value) in enumerate(zip(ids, features, values, strict=True)):
        rows.setdefault(id_, row)
        if feature and value:
            cells.setdefault(feature, {}).setdefault(id_, []).extend(value.split("|") if category else [value])
    check_width(parsed.label, len(cells))
    check_area(parsed.label, len(rows), len(cells))
    origin, headers = np.array(list(rows.values())), distinct_headers([key, *cells])
    lists = [pa.array([column.get(id_) for id_ in rows]) for column in cells.values()]
    columns = [column if list_lengths(column).max() > 1 else pc.list_element(column, 0) for column in lists]
    table = pa.table([parsed.table[key].take(origin), *columns], names=headers)
    return replace(parsed.with_rows(table, origin), headers=headers, layout=f"{parsed.layout}, features")


def _category_in_rows(parsed: ParsedTable, entry: Entry, headers: list[str]) -> str | None:
    """The category column, if the table has only that and its ids, and some of those repeat."""
    found = candidates("items", "categories", headers)
    if entry.kind != "items" or len(headers) != 2 or len(found) != 1 or not is_text(parsed.table[found[0]].type):
        return None
    ids = parsed.table[next(header for header in headers if header not in found)]
    repeated = len(ids.unique()) < len(ids)
    return found[0] if repeated and not matches(as_text(parsed.table[found[0]]), r"^[\[({]|;").any() else None
