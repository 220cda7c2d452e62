"""Tables already in memory: pandas, and whatever offers an Arrow stream, as Polars and DuckDB do."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.arrays import Column, in_threads
from metrics.inputs.columns.roles import columns_to_parse
from metrics.inputs.formats.matrices import as_array, parse_sparse, refuse_bare_ids
from metrics.inputs.formats.python_values import from_values, parse_values
from metrics.inputs.parsed_table import ParsedTable, distinct_headers, numbered
from metrics.inputs.refusals import NO_ORDER, check_width
from metrics.inputs.table import Entry


def parse_object(source: Any, name: str, entry: Entry | None) -> ParsedTable:
    """The cells of any table in memory."""
    pandas = sys.modules.get("pandas")  # with pandas not imported, this is no DataFrame
    source = as_array(source, name) if hasattr(type(source), "detach") else source  # a tensor of PyTorch
    if entry and entry.kind == "run" and not entry.columns:
        refuse_bare_ids(source, name)
    if entry and entry.kind == "run" and _holds_sets(source):
        raise InputError(f"{name}: {NO_ORDER}")
    if pandas and isinstance(source, pandas.Series):
        if entry and entry.kind == "blocked" and source.dtype != bool:
            return parse_values(source.tolist(), name, entry)
        default = "score" if source.index.nlevels > 1 else "items"
        source = source.to_frame(default if source.name is None else source.name)
    if pandas and isinstance(source, pandas.DataFrame):
        return _parse_frame(source, name, entry)
    if type(source).__name__ == "LazyFrame":  # of Polars
        source = source.collect()
    if hasattr(source, "__arrow_c_stream__"):
        return parse_arrow(source if isinstance(source, pa.Table) else pa.table(source), name, "Arrow table")
    if hasattr(source, "tocsr"):  # of SciPy
        return parse_sparse(source, name, entry)
    if isinstance(source, np.ndarray) or (pandas and isinstance(source, pandas.Index)):
        source = source.tolist()
    if isinstance(source, Mapping | list | tuple | set | frozenset):
        return parse_values(sorted(source, key=str) if isinstance(source, set | frozenset) else source, name, entry)
    raise InputError(
        f"{name}: cannot be read as a table. Give a path, a DataFrame, an Arrow table or a {{user: items}} mapping."
    )


def _holds_sets(source: Any) -> bool:
    """Whether a mapping's first values, or a pandas table's first cells, are sets of several items."""
    cells = source.head(20).to_numpy(object).ravel() if hasattr(source, "iloc") else ()
    cells = islice(source.values(), 20) if isinstance(source, Mapping) else cells
    return any(isinstance(cell, set | frozenset) and len(cell) > 1 for cell in cells)


def parse_arrow(table: pa.Table, name: str, layout: str) -> ParsedTable:
    """The cells of an Arrow table."""
    check_width(name, table.num_columns)
    headers = arrow_headers(table.column_names)
    columns = [_ordinary(column, field) for column, field in zip(table.columns, table.schema, strict=True)]
    return ParsedTable(name, pa.table(columns, names=headers), headers, layout)


def arrow_headers(names: Sequence[str]) -> tuple[str, ...]:
    """Column names, with the index that pandas saved as an unnamed column."""
    return distinct_headers("" if name == "__index_level_0__" else name for name in names)


def _ordinary(column: Column, field: pa.Field) -> Column:
    """A column in a type that the later steps know. A pandas Period becomes the time at which it starts."""
    stored = field.metadata or {}
    if b"pandas.period" in stored.values() or getattr(field.type, "extension_name", "") == "pandas.period":
        import pandas as pd

        frequency = getattr(field.type, "freq", None) or json.loads(stored[b"ARROW:extension:metadata"])["freq"]
        ordinals = column.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
        return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())
    return column.cast(_without_views(column.type))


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
    index, width = frame.index, frame.shape[1]
    headed = not (index.names == [None] and index.dtype.kind == "i" and list(frame.columns) == list(range(width)))
    labels = [" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns]
    # The index may hold the ids, unless it merely counts the rows.
    unnamed = headed and index.names == [None] and type(index).__name__ != "RangeIndex"
    levels = [at for at, title in enumerate(index.names) if unnamed or (title is not None and str(title) not in labels)]
    headers = distinct_headers([*(index.names[at] or "" for at in levels), *labels]) if headed else numbered(width)
    series = dict(zip(headers, [*map(index.get_level_values, levels), *(c for _, c in frame.items())], strict=True))
    wanted = sorted(columns_to_parse(entry, headers, 8 * frame.size) or headers, key=headers.index)
    table = pa.table(in_threads(_column, [series[header] for header in wanted], len(frame)), names=wanted)
    return replace(parse_arrow(table, name, "DataFrame"), headers=headers, headed=headed)


def _column(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return pa.array(series.to_numpy())  # no copy, and NaN stays NaN
    if series.dtype != object or isinstance(next(iter(series), None), str):
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            return pa.array(series, from_pandas=True)
    return from_values(series.tolist())
