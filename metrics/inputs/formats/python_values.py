"""Lists and dictionaries, from Python or from JSON, as columns and tables."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.inputs import limits
from metrics.inputs.arrays import SAMPLE
from metrics.inputs.columns.headers import ID_NAMES, ITEM, NAMES, USER, best_matches, is_known, normalized
from metrics.inputs.parsed_table import ParsedTable, distinct_headers, numbered
from metrics.inputs.refusals import check_width, refusing
from metrics.inputs.table import Entry
from metrics.kinds import Kind

WRAPPERS = ("data", "results", "records", "rows", "run", "qrels", "recommendations", "predictions", "items")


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
    if len(keys) <= 100 and _are_field_names(list(map(str, keys)), records):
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
    shared = [key for key in known if all(key in record for record in records[:SAMPLE] if record)]
    values = best_matches(shared, (*NAMES["score"], *NAMES["rank"]))
    identified = bool(ids) and not any(record.get(ids[0], 0.5) % 1 for record in records[:SAMPLE] if record)
    return identified or (bool(values) and len(shared) >= min(len(keys), 2))


def parse_values(value: Any, name: str, entry: Entry | None, layout: str = "mapping") -> ParsedTable:
    """The cells of Python or JSON values: records, rows, columns, or a mapping from ids."""
    with refusing(name, (ValueError,), "is no table", "Give records with the same fields, or each user's items."):
        columns = _to_columns(value, entry.kind if entry else "run")
        headed = isinstance(columns, Mapping)
        headers = distinct_headers(columns) if headed else numbered(len(columns))
        check_width(name, len(headers))
        arrays = [from_values(list(cells)) for cells in (columns.values() if headed else columns)]
        return ParsedTable(name, pa.table(arrays, names=headers), headers, layout, headed)


def _to_columns(value: Any, kind: Kind) -> Any:
    """The columns by header, or a list of them if they have no headers."""
    if isinstance(value, Mapping):
        return _named_columns(value, kind) or _keyed_by_id(value, kind)
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in value]  # such as Surprise's predictions
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        if len(keys) > 100 and len(keys) * len(rows) > 20 * sum(map(len, rows)):
            raise ValueError("its records share few keys")
        return {key: [row.get(key) for row in rows] for key in keys}
    rows = [row if isinstance(row, list | tuple) else [row] for row in rows]
    if len(set(map(len, rows))) > 1:
        raise ValueError("its rows differ in length")
    columns = list(zip(*rows, strict=True))
    headed = rows and all(isinstance(cell, str) for cell in rows[0]) and ID_NAMES & set(map(normalized, rows[0]))
    return {column[0]: column[1:] for column in columns} if headed else columns


def _named_columns(value: Mapping[Any, Any], kind: Kind) -> Any:
    """The columns of a mapping whose keys are headers, or that wraps a table. None for any other."""
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas, orient="split"
        return _to_columns([list(map(str, value["columns"])), *value["data"]], kind)
    cells, titles = list(value.values()), list(filter(is_known, map(str, islice(value, SAMPLE))))
    if len(titles) >= min(len(value), 2) and ID_NAMES & set(map(normalized, titles)):
        if all(isinstance(cell, Mapping) for cell in cells):  # pandas' default JSON: column -> index -> value
            return {key: [cell.get(at) for at in cells[0]] for key, cell in value.items()}
        listed = all(hasattr(cell, "__len__") and not isinstance(cell, str | Mapping) for cell in cells)
        return value if listed else _to_columns([value], kind)
    inner = [value[key] for key in WRAPPERS if isinstance(value.get(key), Mapping | list)]
    return _to_columns(inner[0], kind) if len(inner) == 1 and len(value) <= SAMPLE else None


def _keyed_by_id(value: Mapping[Any, Any], kind: Kind) -> Any:
    """The columns of a mapping whose keys are users, items, systems or row numbers."""
    cells, key = list(value.values()), "item" if kind in ("items", "blocked") else "user"
    if cells and all(isinstance(cell, Mapping) for cell in cells):
        if kind in ("items", "users"):
            return {key: list(value)} | _to_columns(cells, kind)
        if _are_field_names(best_matches(list(map(str, cells[0])), USER[:2]), cells):  # pandas, orient="index"
            return _to_columns(cells, kind)
        if kind in ("run", "predictions") and all(map(_holds_lists, cells)):
            rows = [(system, user, items) for system, lists in value.items() for user, items in lists.items()]
            return _to_columns([("system", "user", "items"), *rows], kind)
    title = {"items": "categories", "blocked": "blocked"}.get(kind, "items")
    sample = next((cell for cell in cells if hasattr(cell, "__len__") and len(cell)), None)
    if key == "item" and isinstance(sample, str) and "|" not in sample:
        title = "title"
    elif key == "item" and isinstance(sample, list | tuple | np.ndarray) and isinstance(sample[0], float | np.floating):
        title = "embedding"
    return {key: list(value), title: cells}


def _holds_lists(value: Mapping[Any, Any]) -> bool:
    """Whether this is a whole run, {user: items}, and not one user's scores or record."""
    top = list(islice(value.items(), 10))
    return bool(top) and all(isinstance(items, Mapping | list) and not is_known(str(user)) for user, items in top)
