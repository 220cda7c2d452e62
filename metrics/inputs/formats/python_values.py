"""Python objects as Arrow columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.inputs import limits
from metrics.inputs.columns.headers import is_known
from metrics.inputs.parsed_table import distinct_headers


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
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            pass
    texts = (None if _is_missing(value) else str(value).encode(errors="replace") for value in values)
    return pa.array(texts, pa.string())


def _is_missing(value: Any) -> bool:
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    )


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
    if len(keys) <= 100 and any(isinstance(key, str) and is_known(key) for key in keys):
        fields = [from_values([record.get(key) for record in records], depth + 1) for key in keys]
        return pa.StructArray.from_arrays(fields, distinct_headers(keys))
    ids = pa.array([str(key) for record in records for key in record], pa.string())
    scores = from_values([score for record in records for score in record.values()], depth + 1)
    return pa.MapArray.from_arrays(pa.array(np.cumsum([0, *map(len, records)]), pa.int32()), ids, scores)
