"""Long columns of Python objects, brought to Arrow without converting them one at a time."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.hashing import BLOCK, factorize
from metrics.inputs.raw import Column, from_values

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
    return np.frombuffer(cells.tobytes(), np.uintp)


def _from_strings(cells: np.ndarray) -> pa.ChunkedArray | None:
    """Join each block into one string, and find the joints."""
    chunks = []
    for start in range(0, len(cells), BLOCK):
        block = cells[start : start + BLOCK].tolist()
        try:
            text = "\0".join(block).encode() + b"\0"
        except (TypeError, UnicodeError):
            return None
        joints = np.flatnonzero(np.frombuffer(text, np.uint8) == 0)
        if len(joints) != len(block) or len(text) >= 2**31:
            return None
        offsets = np.zeros(len(block) + 1, np.int32)
        offsets[1:] = joints - np.arange(len(block))
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text.translate(None, b"\0"))]
        chunks.append(pa.Array.from_buffers(pa.string(), len(block), buffers))
    return pa.chunked_array(chunks)
