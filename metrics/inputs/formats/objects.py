"""Long columns of Python objects, brought to Arrow with as few looks at the objects as possible."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.columns.hashing import factorize
from metrics.inputs.raw_table import Column, from_values

SHARING_SAMPLE = 200_000


def from_objects(cells: np.ndarray) -> Column | None:
    """The column, when its rows share their objects or are all strings."""
    sample = _addresses(cells[:SHARING_SAMPLE])
    if len(pc.unique(pa.array(sample))) > 0.9 * len(sample):
        return _from_strings(cells)
    codes, rows = factorize(_addresses(cells))
    values = from_values(cells[rows].tolist())
    if pa.types.is_string(values.type) and not values.null_count:
        return pa.DictionaryArray.from_arrays(codes, values, safe=False)
    return values.take(codes)


def _addresses(cells: np.ndarray) -> np.ndarray:
    """The id() of each object: the bytes of an object array are its pointers."""
    return np.frombuffer(cells.tobytes(), np.uintp).astype(np.uint64, copy=False)


def _from_strings(cells: np.ndarray) -> Column | None:
    """Naming the type saves Arrow a pass over the objects."""
    try:
        return pa.array(cells, pa.string(), from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError):
        return None
