"""Where the table starts in a text file or a sheet, and whether its first row is a header."""

from __future__ import annotations

import re
import statistics
from collections.abc import Sequence
from itertools import pairwise

from metrics.inputs.columns.headers import ID_NAMES, is_known, normalized
from metrics.inputs.formats.lines import NUMERIC, filled, is_filler
from metrics.inputs.table import Entry

HEADER_ROWS = 60


def header_strength(row: Sequence[str], wanted: frozenset[str] = frozenset()) -> int:
    """How many known or `wanted` names a row holds, or 0 if it cannot be a header."""
    cells = filled(row)
    numbers = [cell for cell in cells if NUMERIC.fullmatch(cell)]
    counting = numbers in ([str(n + start) for n in range(len(numbers))] for start in (0, 1))
    names = {normalized(cell) for cell in cells if is_known(cell) or normalized(cell) in wanted}
    if numbers and not (counting and len(numbers) > 1) and len(names) < 2:
        return int(len(numbers) > 1 and normalized(row[0]) in ID_NAMES)  # a matrix, with ids for headers
    if not names & (ID_NAMES | wanted) and len(names) < 2:
        return int(len(numbers) > 1 and numbers[0] == "0" and not row[0].strip())  # pandas' ",0,1,2"
    return len(names)


def locate_header(rows: Sequence[Sequence[str]], entry: Entry | None) -> tuple[int, bool]:
    """The first row of the table, and whether it is a header."""
    names = map(str, entry.columns.values() if entry else ())
    wanted = frozenset(normalized(name) for name in names if not name.isdigit()) - {""}
    usual = statistics.mode([len(cells) for row in rows if (cells := filled(row))] or [0])
    strengths, seen_data = [0], 0
    for row in rows[:HEADER_ROWS]:
        cells = filled(row)
        strengths.append(header_strength(row, wanted) if len(cells) >= min(usual, 2) else 0)
        seen_data += len(cells) >= usual and any(NUMERIC.fullmatch(cell) for cell in cells[:1] + cells[2:])
        if seen_data > 2:
            break
    if max(strengths):
        return strengths.index(max(strengths)) - 1, True
    start = 0
    for row, following in pairwise(rows[:HEADER_ROWS]):
        cells = filled(row)
        title = len(cells) == 1 and (not filled(following) or " " in cells[0]) and usual > 1
        if cells and not title and not cells[0].startswith(("# ", "```", "// ")) and not is_filler(row, usual):
            break
        start += 1
    if not (body := [row for row in rows[start + 1 :] if filled(row)]):
        return start, False
    if _is_default_header(rows[start], body):
        return start + 1, False
    return start, _stands_over_numbers(rows[start], body)


def _is_default_header(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a first row 0,1,2 is what pandas writes for unnamed columns, and not user 0 with item 1."""
    if len(row) < 2 or list(row) != [str(at) for at in range(len(row))] or {*map(len, body)} != {len(row)}:
        return False
    users, *others = zip(*body, strict=True)
    largest = [max((int(cell) for cell in column if re.fullmatch("[0-9]{1,18}", cell)), default=0) for column in others]
    numbered_from_0 = "0" in users or (users[0] == "1" and len(set(users)) == len(users))
    return not numbered_from_0 or any(value < at for at, value in enumerate(largest, 1))


def _stands_over_numbers(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a row of unknown words is a header all the same, because a column below it holds numbers."""
    if any(map(NUMERIC.fullmatch, filled(row))):
        return False
    for at, cell in enumerate(row):
        below = filled([other[at] for other in body if at < len(other)])
        numeric = all(re.search("[0-9]", text) if is_known(cell) else NUMERIC.fullmatch(text) for text in below)
        if cell.strip() and below and numeric and not re.search("[0-9]", cell):
            return cell.strip().lower() not in ("nan", "na", "null", "none", "inf", "-inf")
    return False
