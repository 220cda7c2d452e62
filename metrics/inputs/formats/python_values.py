"""Lists and dictionaries, from Python or from JSON, as columns and tables."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.arrays import SAMPLE
from metrics.inputs.columns.headers import ID_NAMES, ITEM, NAMES, USER, best_matches, is_known, normalized
from metrics.inputs.columns.roles import CATALOGS
from metrics.inputs.parsed_table import ParsedTable, distinct_headers, numbered
from metrics.inputs.refusals import check_width
from metrics.inputs.table import Entry


def from_values(values: Sequence[Any], depth: int = 0) -> pa.Array:
    """Python values as a column. Mixed types and integers past int64 become text, so that nothing is rounded."""
    kinds = set(map(type, values))
    if depth > limits.MAX_NESTING:
        raise RecursionError
    if any(issubclass(kind, Mapping) for kind in kinds):
        return _from_records(values, depth)
    if any(issubclass(kind, list | tuple | set | frozenset | np.ndarray) for kind in kinds):
        cells = [_as_list(value) for value in values]
        offsets = np.cumsum([0, *map(len, cells)])
        return pa.LargeListArray.from_arrays(offsets, from_values([x for cell in cells for x in cell], depth + 1))
    if not (bool in kinds and kinds - {bool, type(None)}) and not {str, bytes} <= kinds:
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            return pa.array(values, from_pandas=True)
    texts = (None if _is_missing(value) else str(value).encode(errors="replace") for value in values)
    return pa.array(texts, pa.string())


def _is_missing(value: Any) -> bool:
    return type(value).__name__ in ("NoneType", "NAType", "NaTType") or (isinstance(value, float) and value != value)


def _as_list(value: Any) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        return np.atleast_1d(value).tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value if isinstance(value, list | tuple) else () if _is_missing(value) else (value,)


def _from_records(values: Sequence[Any], depth: int) -> pa.Array:
    """Dictionaries as a struct when their keys are field names, and as a map when they are ids."""
    if not all(isinstance(value, Mapping) or _is_missing(value) or value == [] for value in values):
        return pa.array([None if _is_missing(value) else ascii(value) for value in values], pa.string())
    records = [value if isinstance(value, Mapping) else {} for value in values]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) <= 100 and _are_field_names([key for key in keys if isinstance(key, str)], records):
        fields = [from_values([record.get(key) for record in records], depth + 1) for key in keys]
        return pa.StructArray.from_arrays(fields, distinct_headers(keys))
    ids = pa.array([str(key) for record in records for key in record], pa.string())
    scores = from_values([score for record in records for score in record.values()], depth + 1)
    return pa.MapArray.from_arrays(pa.array(np.cumsum([0, *map(len, records)]), pa.int32()), ids, scores)


def _are_field_names(keys: list[str], records: Sequence[Mapping[Any, Any]]) -> bool:
    """Whether dictionaries are records. Those that hold only numbers may be scores of items named like headers."""
    known = [key for key in keys if is_known(key)]
    if not all(isinstance(value, numbers.Real) for record in records[:SAMPLE] for value in record.values()):
        return bool(known)
    ids = best_matches(known, (*USER[:2], *ITEM[:3], frozenset({"id"})))
    values = best_matches(known, (*NAMES["score"], *NAMES["rank"]))
    identified = bool(ids) and not any(record.get(ids[0], 0) % 1 for record in records[:SAMPLE])
    return identified or (bool(values) and len(known) >= min(len(keys), 2))


def parse_values(value: Any, name: str, entry: Entry | None, layout: str = "mapping") -> ParsedTable:
    """The cells of Python or JSON values: records, rows, columns, or a mapping from ids."""
    if isinstance(value, Mapping):
        return _parse_mapping(value, name, entry, layout)
    value = [row._asdict() if hasattr(row, "_asdict") else row for row in value]  # such as Surprise's predictions
    if value and all(isinstance(row, Mapping) for row in value):
        return _from_columns(_record_columns(value, name), name, layout)
    rows = [row if isinstance(row, list | tuple) else [row] for row in value]
    width = max(map(len, rows), default=0)
    if any(len(row) != width for row in rows):
        raise InputError(f"{name}: its rows differ in length. Give records, or a mapping of each user to their items.")
    check_width(name, width)
    if rows and all(isinstance(cell, str) for cell in rows[0]) and ID_NAMES & set(map(normalized, rows[0])):
        return _from_columns({title: [row[at] for row in rows[1:]] for at, title in enumerate(rows[0])}, name, layout)
    table = pa.table([from_values([row[at] for row in rows]) for at in range(width)], names=numbered(width))
    return ParsedTable(name, table, numbered(width), layout, headed=False)


def _record_columns(records: Sequence[Mapping[Any, Any]], name: str) -> dict[Any, list[Any]]:
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_width(name, len(keys))
    if len(keys) > 100 and len(keys) * len(records) > 20 * sum(map(len, records)):
        raise InputError(f"{name}: its records share few keys. Give each the same ones, such as user and item.")
    return {key: [record.get(key) for record in records] for key in keys}


def _from_columns(columns: Mapping[Any, Sequence[Any]], name: str, layout: str) -> ParsedTable:
    check_width(name, len(columns))
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"{name}: its columns differ in length. Give each a value for every row.")
    headers = distinct_headers(columns)
    return ParsedTable(
        name, pa.table([from_values(list(cells)) for cells in columns.values()], names=headers), headers, layout
    )


def _holds_lists(value: Mapping[Any, Any]) -> bool:
    """Whether this is a whole run, {user: items}, and not one user's scores or record."""
    top = list(islice(value.items(), 10))
    return bool(top) and all(isinstance(items, Mapping | list) and not is_known(str(user)) for user, items in top)


def _parse_mapping(value: Mapping[Any, Any], name: str, entry: Entry | None, layout: str) -> ParsedTable:
    cells = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas, orient="split"
        return parse_values([[str(title) for title in value["columns"]], *value["data"]], name, entry, layout)
    if len(value) <= 1000:
        titles = [key for key in value if isinstance(key, str) and is_known(key)]
        columnar = len(titles) > 1 or (len(value) == 1 and titles)
        if columnar and ID_NAMES & set(map(normalized, titles)):
            if all(isinstance(cell, Mapping) for cell in cells):  # pandas' default JSON: column -> index -> value
                return _from_columns(
                    {key: [cell.get(at) for at in cells[0]] for key, cell in value.items()}, name, layout
                )
            if all(hasattr(cell, "__len__") and not isinstance(cell, str | Mapping) for cell in cells):
                return _from_columns(value, name, layout)
            return _from_columns({key: [cell] for key, cell in value.items()}, name, layout)  # a single record
        wrappers = {"data", "results", "records", "rows", "run", "qrels", "recommendations", "predictions", "items"}
        inner = [cell for key, cell in value.items() if key in wrappers and isinstance(cell, Mapping | list)]
        if len(inner) == 1:
            return parse_values(inner[0], name, entry, layout)
    if cells and all(isinstance(cell, Mapping) for cell in cells) and not (entry and entry.kind in CATALOGS):
        if _are_field_names(
            best_matches([key for key in cells[0] if isinstance(key, str)], USER[:2]), cells
        ):  # pandas, orient="index"
            return _from_columns(_record_columns(cells, name), name, layout)
        if all(map(_holds_lists, cells)) and (entry is None or entry.kind in ("run", "predictions")):
            rows = [(system, user, items) for system, lists in value.items() for user, items in lists.items()]
            return _from_columns(
                dict(zip(("system", "user", "items"), zip(*rows, strict=True), strict=True)), name, layout
            )
    key = "item" if entry and entry.kind in ("items", "blocked") else "user"
    if entry and entry.kind in ("items", "users") and all(isinstance(cell, Mapping) for cell in cells):
        return _from_columns({key: list(value)} | _record_columns(cells, name), name, layout)
    title = "items"
    if key == "item":
        title = "blocked" if entry and entry.kind == "blocked" else "categories"
        sample = next((cell for cell in cells if hasattr(cell, "__len__") and len(cell)), None)
        if isinstance(sample, str) and "|" not in sample:
            title = "title"
        elif isinstance(sample, list | tuple | np.ndarray) and isinstance(sample[0], float | np.floating):
            title = "embedding"
    return _from_columns({key: list(value), title: cells}, name, layout)
