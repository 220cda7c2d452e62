"""Items or users written as RecTools writes their features: a row for each id, feature and value."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa

from metrics.inputs.headers import plain
from metrics.inputs.raw import UNNAMED, Raw, as_text, check_area, check_width, distinct_headers
from metrics.inputs.table import Entry


def spread_features(raw: Raw, entry: Entry) -> Raw:
    """One row for each id and one column for each feature. Several values of a feature become `a|b`."""
    named = {plain(header): header for header in raw.table.column_names if not header.startswith(UNNAMED)}
    if entry.kind not in ("items", "users") or len(named) != 3 or not {"feature", "value"} <= named.keys():
        return raw
    features, values = (as_text(raw.table[named.pop(name)]).to_pylist() for name in ("feature", "value"))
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
