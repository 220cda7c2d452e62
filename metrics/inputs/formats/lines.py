"""Lines of text split into cells, and the description of how that is done for a file."""

from __future__ import annotations

import csv
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from metrics.inputs import limits
from metrics.inputs.arrays import PADDING

SAMPLE_ROWS = 200
SPACES = " "  # any run of spaces and tabs
NUMERIC = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
COMMENT = ("#", "//", "```", "%")
_CSV_LIMIT = threading.RLock()


@dataclass(frozen=True)
class Dialect:
    """How a text file is split into a table."""

    separator: str
    headers: tuple[str, ...]
    layout: str
    skipped: int = 0  # the lines before the first row of data
    headed: bool = False
    quote: str | None = '"'
    comments: tuple[str, ...] = ()  # what starts a line that is no data, however many cells it has
    decimal: str | None = None
    padded: bool = False  # spaces precede quotation marks, which Arrow's reader does not take
    user_lists: bool = False  # each line is a user and then any number of items
    roles: Mapping[str, str] = field(default_factory=dict)  # role -> header, in a named format


@contextmanager
def long_cells() -> Iterator[None]:
    """Let the csv module read long cells. Its limit belongs to the whole process, so it is put back."""
    with _CSV_LIMIT:
        before = csv.field_size_limit(limits.MAX_CELL_BYTES)
        try:
            yield
        finally:
            csv.field_size_limit(before)


def split_lines(lines: Iterable[str], separator: str, mark: str | None = '"') -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line, from 0. `mark` is the quotation mark, if cells are quoted."""
    if separator == SPACES:
        for number, line in enumerate(lines):
            cells = re.findall(r'"[^"]*"|\S+', line) if '"' in line else line.split()
            yield number, [cell.strip('"') for cell in cells]
    elif not mark or separator == "::":
        yield from enumerate(line.rstrip("\r\n").split(separator) for line in lines)
    else:
        reader = csv.reader(lines, delimiter=separator, quotechar=mark, skipinitialspace=True)
        number = 0
        for row in reader:
            yield number, row
            number = reader.line_num


def filled(row: Sequence[str]) -> list[str]:
    """The cells that are not blank, trimmed."""
    return [text for cell in row if (text := cell.strip(PADDING))]


def is_filler(row: Sequence[str], width: int) -> bool:
    """Whether a row is empty or a comment. One that fills the columns is data, since an id may start with #."""
    if len(row) == width and width > 1:
        return False
    return not "".join(row).strip(PADDING) or row[0].lstrip().startswith(COMMENT if width > 1 else ("# ", "```"))
