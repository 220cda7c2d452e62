"""How the reader words and raises its errors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import SupportsIndex

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.inputs import limits

NO_ORDER = "a set has no order. Give each user's items as a list, best first."


class BadCell(Exception):
    """A value that cannot be read. `ParsedTable.locating` adds the file and the place."""

    def __init__(self, row: SupportsIndex, problem: str) -> None:
        super().__init__(problem)
        self.row = int(row)


class AmbiguousCell(BadCell):
    """A value with two readings, which other rows of the file might settle."""


class AmbiguousInput(InputError):
    """The error for a value with two readings. A later chunk of the file may show which is right."""


def quote(value: object) -> str:
    """A value from a file, short and printable, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Sequence[str]) -> str:
    """Some headers, for a message."""
    return ", ".join(quote(name) for name in names[:25]) + (", ..." if len(names) > 25 else "")


def bad_value(values: pa.Array, bad: np.ndarray, problem: str, kind: type[BadCell] = BadCell) -> BadCell:
    """The error for the first marked value. `problem` completes a sentence that starts with that value."""
    return kind(row := int(bad.argmax()), f"{quote(values[row])} {problem}")


def check_width(name: str, width: int) -> None:
    """Refuse a table with too many columns."""
    if width > limits.MAX_COLUMNS:
        raise InputError(
            f"{name}: has more than {limits.MAX_COLUMNS:,} columns, the limit. Write one row for each user and item."
        )


def check_area(name: str, rows: int, width: int) -> None:
    """Refuse a sparse table that would be huge once filled out."""
    if rows * width > limits.MAX_PADDED_CELLS:
        raise InputError(
            f"{name}: spans more than {limits.MAX_PADDED_CELLS:,} cells, the limit for a sheet or a ragged file. "
            "Delete stray cells, or write one row for each user and item."
        )


@contextmanager
def rows_of_dictionary(coded: pa.DictionaryArray) -> Iterator[None]:
    """Move a BadCell that is raised about a distinct value to the first row that has this value."""
    try:
        yield
    except BadCell as bad:
        bad.row = pc.index(coded.indices, bad.row).as_py()
        raise


@contextmanager
def refusing(name: str, errors: tuple[type[BaseException], ...], problem: str, cure: str) -> Iterator[None]:
    """Turn these errors of a library into an InputError."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except errors as error:
        raise InputError(f"{name}: {problem} ({str(error).partition(chr(10))[0][:200]}). " + cure) from None


@contextmanager
def as_input_errors(name: str) -> Iterator[None]:
    """Turn what a library raises on strange content into an InputError."""
    try:
        with refusing(name, (pa.ArrowException, UnicodeError), "holds values that cannot be read", "Export it again."):
            yield
    except RecursionError:
        raise InputError(f"{name}: is nested more than {limits.MAX_NESTING} levels deep. Write a flat table.") from None
    except MemoryError:
        raise InputError(f"{name}: does not fit in memory. Save it as Parquet, which is read in chunks.") from None
