"""Tables already in memory: DataFrames, Arrow tables and mappings."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.arrays import LONG_COLUMN, Column
from metrics.inputs.columns.headers import ID_NAMES, USER, best_matches, is_known, normalized
from metrics.inputs.columns.roles import CATALOGS, columns_to_parse
from metrics.inputs.formats.python_values import from_values
from metrics.inputs.parsed_table import UNNAMED, ParsedTable, check_width, distinct_headers, numbered
from metrics.inputs.table import Entry


def parse_object(source: Any, name: str, entry: Entry | None) -> ParsedTable:
    """The cells of any table in memory."""
    pandas = sys.modules.get("pandas")  # with pandas not imported, this is no DataFrame
    if pandas and isinstance(source, pandas.Series):
        if entry and entry.kind == "blocked" and source.dtype != bool:
            return parse_values(source.tolist(), name, entry)
        default = "score" if source.index.nlevels > 1 else "items"
        source = source.to_frame(default if source.name is None else source.name)
    if pandas and isinstance(source, pandas.DataFrame):
        return _parse_frame(source, name, entry)
    if hasattr(source, "__arrow_c_stream__"):
        return parse_arrow(source if isinstance(source, pa.Table) else pa.table(source), name, "Arrow table")
    if isinstance(source, np.ndarray) or (pandas and isinstance(source, pandas.Index)):
        source = source.tolist()
    if isinstance(source, Mapping | list | tuple | set | frozenset):
        return parse_values(sorted(source, key=str) if isinstance(source, set | frozenset) else source, name, entry)
    raise InputError(
        f"{name}: cannot be read as a table. Give a path, a DataFrame, an Arrow table or a {{user: items}} mapping."
    )


def parse_arrow(table: pa.Table, name: str, layout: str) -> ParsedTable:
    """The cells of an Arrow table."""
    check_width(name, table.num_columns)
    headers = arrow_headers(table.column_names)
    columns = [column.cast(_without_views(column.type)) for column in table.columns]
    return ParsedTable(name, pa.table(columns, names=headers), headers, layout)


def arrow_headers(names: Sequence[str]) -> tuple[str, ...]:
    """Column names, with the index that pandas saved as an unnamed column."""
    return distinct_headers("" if name == "__index_level_0__" else name for name in names)


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars hands over view types, which few Arrow kernels take."""
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return pa.dictionary(kind.index_type, pa.large_string())
    if "string_view" in str(kind) and pa.types.is_struct(kind):
        return pa.struct([(field.name, _without_views(field.type)) for field in kind])
    if "string_view" in str(kind) and (pa.types.is_large_list(kind) or pa.types.is_list(kind)):
        return pa.large_list(_without_views(kind.value_type))
    return kind


def _parse_frame(frame: Any, name: str, entry: Entry | None) -> ParsedTable:
    check_width(name, frame.shape[1])
    labels = [" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns]
    index = frame.index
    counted = index.nlevels == 1 and index.name is None and index.dtype.kind == "i"
    headed = not (counted and list(frame.columns) == list(range(frame.shape[1])))
    levels = [level for level, title in enumerate(index.names) if title is not None and str(title) not in labels]
    if headed and index.names == [None] and type(index).__name__ != "RangeIndex":
        levels = [0]
    titles = [UNNAMED if index.names[level] is None else index.names[level] for level in levels]
    headers = distinct_headers([*titles, *labels]) if headed else numbered(len(labels))
    wanted = columns_to_parse(entry, headers) if headed else None
    series = {
        header: index.get_level_values(levels[at]) if at < len(levels) else frame.iloc[:, at - len(levels)]
        for at, header in enumerate(headers)
        if wanted is None or header in wanted
    }
    with ThreadPoolExecutor(2) as pool:
        columns = dict(
            zip(series, (map if len(frame) < LONG_COLUMN else pool.map)(_column, series.values()), strict=True)
        )
    return ParsedTable(name, pa.table(columns), headers, "DataFrame", headed)


def _column(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return pa.array(series.to_numpy())  # no copy, and NaN stays NaN
    if series.dtype != object or isinstance(next(iter(series), None), str):
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            pass
    return from_values(series.tolist())


def parse_values(value: Any, name: str, entry: Entry | None, layout: str = "mapping") -> ParsedTable:
    """The cells of Python or JSON values: records, rows, columns, or a mapping from ids."""
    if isinstance(value, Mapping):
        return _parse_mapping(value, name, entry, layout)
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
        if best_matches([str(title) for title in cells[0]], USER[:2]):  # pandas, orient="index"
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
