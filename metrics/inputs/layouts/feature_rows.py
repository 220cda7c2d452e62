"""Items or users with a row for each value: RecTools' id, feature and value, or an item and one category."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa

from metrics.inputs.columns.headers import plain
from metrics.inputs.columns.roles import candidates
from metrics.inputs.raw_table import UNNAMED, Raw, as_text, check_area, check_width, distinct_headers, is_text, matches
from metrics.inputs.table import Entry


def spread_features(raw: Raw, entry: Entry) -> Raw:
    """One row for each id and one column for each feature. Several values of a feature become `a|b`."""
    if entry.kind not in ("items", "users"):
        return raw
    named = {plain(header): header for header in raw.table.column_names if not header.startswith(UNNAMED)}
    if any(map(pa.types.is_nested, raw.table.schema.types)):
        return raw
    if len(named) == 3 and {"feature", "value"} <= named.keys():
        features, values = (as_text(raw.table[named.pop(name)]).to_pylist() for name in ("feature", "value"))
    elif category := _category_in_rows(raw, entry, list(named.values())):
        features, values = [category] * raw.table.num_rows, as_text(raw.table[named.pop(plain(category))]).to_pylist()
    else:
        return raw
    (key,) = named.values()
    ids = as_text(raw.table[key]).to_pylist()
    rows: dict[str | None, int] = {}
    cells: dict[str, dict[str | None, list[str]]] = {}
    for row, (id_, feature, value) in enumerate(zip(ids, features, values, strict=True)):
        rows.setdefault(id_, row)
        if feature and value:
            cells.setdefault(feature, {}).setdefault(id_, []).append(value)
    check_width(raw.label, len(cells))
    check_area(raw.label, len(rows), len(cells))
    origin, headers = np.array(list(rows.values())), distinct_headers([key, *cells])
    columns = [pa.array(["|".join(column.get(id_, ())) for id_ in rows]) for column in cells.values()]
    table = pa.table([raw.table[key].take(origin), *columns], names=headers)
    return replace(raw.with_rows(table, origin), headers=headers, layout=f"{raw.layout}, features")


def _category_in_rows(raw: Raw, entry: Entry, headers: list[str]) -> str | None:
    """The category column, if the table has only that and its ids, and some of those repeat."""
    found = candidates("items", "categories", headers)
    if entry.kind != "items" or len(headers) != 2 or len(found) != 1 or not is_text(raw.table[found[0]].type):
        return None
    ids = raw.table[next(header for header in headers if header not in found)]
    repeated = len(ids.unique()) < len(ids)
    return found[0] if repeated and not matches(as_text(raw.table[found[0]]), r"^[\[({]|;").any() else None
