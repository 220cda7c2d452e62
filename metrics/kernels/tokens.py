"""Tokens: short names for values, which are the same in every process."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128


def token_of(value: Any) -> UUID:
    """A hash of plain values, arrays, containers and dataclasses. Fields with `compare=False` do not count."""
    state = xxh3_128()
    for part in _parts(value):
        state.update(b"%d:" % memoryview(part).nbytes)
        state.update(part)
    return UUID(bytes=state.digest())


def _parts(value: Any) -> Iterator[Any]:
    yield type(value).__name__.encode()
    if isinstance(value, np.ndarray):
        value = pa.array(value)
    if isinstance(value, pa.Array):
        yield from (str(value.type).encode(), pa.record_batch([value], [""]).serialize())
    elif value is None or isinstance(value, str | int | float | UUID):
        yield ascii(value).encode()
    elif isinstance(value, bytes):
        yield value
    elif is_dataclass(value):
        yield from _parts([getattr(value, field.name) for field in fields(value) if field.compare])
    elif isinstance(value, Mapping):
        yield from _parts(list(value.items()))
    else:
        members = sorted(value) if isinstance(value, set | frozenset) else list(value)
        yield b"%d" % len(members)
        for member in members:
            yield from _parts(member)
