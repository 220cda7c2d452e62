"""How a text file is laid out: its separator, where its table starts, and whether it has a header."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.arrays import PADDING
from metrics.inputs.columns.headers import ID_NAMES, is_known, normalized
from metrics.inputs.parsed_table import check_width, distinct_headers, numbered
from metrics.inputs.table import Entry

SAMPLE_BYTES = 2**18
SAMPLE_ROWS = 200
HEADER_ROWS = 60
SPACES = " "  # any run of spaces and tabs
NO_SEPARATOR = "\x1f"
SEPARATORS = ("\t", "::", ";", ",", "|", "\x01", SPACES)
LAYOUTS = {"\t": "TSV", "::": "MovieLens", SPACES: "space-separated text", NO_SEPARATOR: "list"}
TREC_RUN = {"user": "1", "item": "3", "rank": "4", "score": "5", "system": "6"}
TREC_QRELS = {"user": "1", "item": "3", "rating": "4"}
NUMERIC = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
COMMENT = ("#", "//", "```", "%")

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_BYTES))


@dataclass(frozen=True)
class Dialect:
    """What a sample says of a text file."""

    separator: str
    headers: tuple[str, ...]
    headed: bool
    start: int  # the byte at which the data begins
    layout: str
    decimal: str | None = None
    quoted: bool = True
    plain: bool = True  # Arrow's reader can split it
    ragged: bool = False


def split_lines(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line, from 0."""
    if separator == SPACES:
        for number, line in enumerate(lines):
            cells = re.findall(r'"[^"]*"|\S+', line) if '"' in line else line.split()
            yield number, [cell.strip('"') for cell in cells]
    elif not quoted or separator == "::":
        yield from enumerate(line.rstrip("\r\n").split(separator) for line in lines)
    else:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        number = 0
        for row in reader:
            yield number, row
            number = reader.line_num


def is_filler(row: Sequence[str], width: int) -> bool:
    """Whether a row is empty or a comment. One that fills the columns is data, since an id may start with #."""
    if len(row) == width and width > 1:
        return False
    return not "".join(row).strip(PADDING) or row[0].lstrip().startswith(COMMENT if width > 1 else ("# ", "```"))


def _filled(row: Sequence[str]) -> list[str]:
    return [cell.strip(PADDING) for cell in row if cell.strip(PADDING)]


def _header_strength(row: Sequence[str], wanted: frozenset[str]) -> int:
    """How many known names a row holds, if it can be a header at all."""
    cells = _filled(row)
    numbers = [cell for cell in cells if NUMERIC.fullmatch(cell)]
    counting = numbers in ([str(n + start) for n in range(len(numbers))] for start in (0, 1))
    names = {normalized(cell) for cell in cells if is_known(cell) or normalized(cell) in wanted}
    if numbers and not (counting and len(numbers) > 1) and len(names) < 2:
        return int(len(numbers) > 1 and normalized(row[0]) in ID_NAMES)  # a matrix, with ids for headers
    if not names & (ID_NAMES | wanted) and len(names) < 2:
        return int(len(numbers) > 1 and numbers[0] == "0" and not row[0].strip())  # pandas' ",0,1,2"
    return len(names)


def locate_header(rows: Sequence[Sequence[str]], entry: Entry | None) -> tuple[int, bool]:
    """The row at which the table starts, and whether that row is a header."""
    wanted = frozenset(
        normalized(str(name)) for name in (entry.columns.values() if entry else ()) if not str(name).isdigit()
    )
    wanted -= {""}
    width = Counter(len(_filled(row)) for row in rows if _filled(row)).most_common(1)
    usual = width[0][0] if width else 0
    strengths, seen_data = [], 0
    for row in rows[:HEADER_ROWS]:
        cells = _filled(row)
        strengths.append(_header_strength(row, wanted) if len(cells) >= min(usual, 2) else 0)
        seen_data += len(cells) >= usual and any(NUMERIC.fullmatch(cell) for cell in cells[:1] + cells[2:])
        if seen_data > 2:
            break
    if max(strengths, default=0):
        return strengths.index(max(strengths)), True
    start = 0
    for row, following in pairwise(rows[:HEADER_ROWS]):
        cells = _filled(row)
        title = len(cells) == 1 and (not _filled(following) or " " in cells[0]) and usual > 1
        if cells and not title and not cells[0].startswith(("# ", "```", "// ")) and not is_filler(row, usual):
            break
        start += 1
    body = [row for row in rows[start + 1 :] if _filled(row)]
    if not body or any(NUMERIC.fullmatch(cell) for cell in _filled(rows[start])):
        return start, False
    # Unknown names are still a header when they stand over numbers.
    for at, cell in enumerate(rows[start]):
        below = [row[at].strip() for row in body if at < len(row) and row[at].strip()]
        numeric = all(re.search("[0-9]", text) if is_known(cell) else NUMERIC.fullmatch(text) for text in below)
        if cell.strip() and below and numeric and not re.search("[0-9]", cell):
            return start, cell.strip().lower() not in ("nan", "na", "null", "none", "inf", "-inf")
    return start, False


def _sample(lines: list[str], separator: str, quoted: bool = True) -> list[tuple[int, list[str]]]:
    try:
        rows = islice(split_lines(lines, separator, quoted), SAMPLE_ROWS)
        return [(number, row[: limits.MAX_COLUMNS + 1]) for number, row in rows]
    except csv.Error:
        return _sample(lines, separator, quoted=False)


def _choose_separator(lines: list[str], entry: Entry | None) -> str:
    """The one that reveals a header, else the first that splits most rows alike."""
    scores: dict[str, tuple[int, float]] = {}
    for separator in SEPARATORS:
        rows = [row for _, row in _sample(lines, separator) if not is_filler(row, -1 if separator == SPACES else 2)]
        rows = [row for row in rows if row and not row[0].startswith("# ")] or rows
        if not rows:
            continue
        at, headed = locate_header(rows, entry)
        body = rows[at:]
        split = sum(len(row) > 1 for row in body) / len(body)
        if split > 0.5 or (headed and len(body[0]) > 1 and separator != SPACES):
            known = _header_strength(body[0], frozenset()) if headed else 0
            alike = sum(len(row) == len(body[0]) for row in body) / len(body)
            scores[separator] = (known if separator != SPACES or alike > 0.9 or not scores else 0, round(split, 1))
    if SPACES in scores and "," in scores and not scores[","][0]:
        # In `7 [31,52,9]` and `7 52 0,75` the commas lie inside a cell.
        body_lines = [line for line in lines[:SAMPLE_ROWS] if line.strip() and not line.startswith(COMMENT)]
        if all(re.match(r'[^\s,"]+ +(\[|[^\s,]+ +[^\s,])', line) for line in body_lines):
            del scores[","]
    if list(scores) == [SPACES] and entry and entry.kind == "blocked" and scores[SPACES][0] < 2:
        return NO_SEPARATOR
    return max(scores, key=lambda separator: scores[separator], default=NO_SEPARATOR)


def _trec_layout(lines: list[str], entry: Entry | None) -> str | None:
    rows = [line.split() for line in lines[:SAMPLE_ROWS] if line.strip() and not line.lstrip().startswith(COMMENT)]
    if not rows or any(len(row) < 4 or re.search("[,;]", row[0] + row[1]) for row in rows[:-1] or rows):
        return None
    rows = [row for row in rows if len(row) >= 4]
    second = {row[1].upper() for row in rows}
    if len(rows[0]) >= 5 and NUMERIC.fullmatch(rows[0][3]):
        tagged = len(rows[0]) == 6 and bool(NUMERIC.fullmatch(rows[0][4]))
        tagged = tagged and (not NUMERIC.fullmatch(rows[0][5]) or ("." in rows[0][4] and second == {"0"}))
        if second == {"Q0"} or (tagged and len(second) == 1 and second <= {"0", "1", "ITER"}):
            return "TREC run"
    graded = all(len(row) == 4 for row in rows) and re.fullmatch(r"-?[0-9]{1,3}(\.[0-9]+)?", rows[0][3])
    if graded and (entry is None or entry.kind != "run"):
        # TREC-COVID keeps the judging round in the second column.
        rounds = all(map(NUMERIC.fullmatch, second)) and not any(NUMERIC.fullmatch(row[2]) for row in rows)
        if second <= {"0", "Q0"} or second == {"1"} or rounds:
            return "TREC qrels"
    return None


def decimal_mark(rows: Sequence[Sequence[str]], separator: str) -> str | None:
    """The decimal mark that these rows show, if any."""
    cells = [cell.strip() for row in rows for cell in row[:50]]
    clear = [cell for cell in cells if not re.fullmatch(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}", cell)]
    if any(re.fullmatch(r"-?[0-9]*\.[0-9]+", cell) for cell in clear):
        return "."
    evidence = cells if separator == ";" else clear
    return "," if any(re.fullmatch(r"-?([0-9]+|[0-9]{1,3}(\.[0-9]{3})+),[0-9]+", cell) for cell in evidence) else None


def sniff(data: bytes, name: str, entry: Entry | None) -> Dialect:
    """The dialect of UTF-8 text, from its first lines."""
    size = SAMPLE_BYTES
    while size < min(len(data), limits.MAX_CELL_BYTES) and data.count(b"\n", 0, size) + data.count(b"\r", 0, size) < 8:
        size *= 4
    lines = list(io.StringIO(data[:size].decode(errors="ignore"), newline=""))
    if size < len(data):
        lines.pop()
        if not lines:
            raise InputError(
                f"{name}, line 1: is longer than {limits.size_text(limits.MAX_CELL_BYTES)}, the limit. Check the file."
            )
    lines = lines[: 5 * SAMPLE_ROWS]
    if not any(line.strip(PADDING) for line in lines):
        problem = f"starts with {len(lines):,} blank lines" if re.search(rb"[!-~]", data) else "is empty"
        raise InputError(f"{name}: {problem}. Check the export that wrote it.")
    if max(max(map(line.count, "\t;,|")) for line in lines[:SAMPLE_ROWS]) > 50 * limits.MAX_COLUMNS:
        check_width(name, limits.MAX_COLUMNS + 1)
    if layout := _trec_layout(lines, entry):
        top = next(at for at, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(COMMENT))
        width = min(len(lines[top].split()), 6)
        return Dialect(SPACES, numbered(width), False, _offset(lines, top), layout, quoted=False, plain=False)

    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)
    skip = int(bool(declared))
    separator = declared[1] if declared and declared[1] not in '"\r' else _choose_separator(lines[skip:], entry)
    # Tab-separated files seldom quote, and titles may start with a quotation mark.
    strays = any(line.count('"') % 2 for line in lines) and not any('""' in line or '"\t"' in line for line in lines)
    closed = sum(line.count('"') for line in lines) % 2 == 0
    quoted = separator != "::" and not (separator in "\t|" and strays and not closed)
    sample = _sample(lines[skip:], separator, quoted)
    rows = [row for _, row in sample]
    at, headed = locate_header(rows, entry)
    if at >= len(rows):
        raise InputError(f"{name}: has no rows of data. Check the export that wrote it.")
    body = [row for row in rows[at + headed :] if _filled(row) and not is_filler(row, len(rows[at]))]
    widths = {len(row) for row in body}
    titles = rows[at]
    if headed and widths == {len(titles) + 1} and all(row[-1].strip() for row in body) and _row_names(body):
        titles = ["", *titles]
    headers = distinct_headers(titles) if headed else numbered(max(widths, default=len(titles)))
    check_width(name, len(headers))
    top = sample[at + headed][0] + skip if at + headed < len(sample) else len(lines)
    padded_quotes = quoted and any(re.search(rf'(^|{re.escape(separator)}) +"', line) for line in lines)
    layout = LAYOUTS.get(separator, "CSV")
    if headed and any(re.search(r":(token|float)", title) for title in titles):
        layout = "RecBole"
    elif not headed and len(widths) == 1:  # a TREC file that went through a spreadsheet
        layout = _trec_layout([" ".join(row).replace(",", ".") for row in body], entry) or layout
    return Dialect(
        separator,
        headers,
        headed,
        _offset(lines, top),
        layout,
        decimal_mark(body, separator),
        quoted,
        plain=separator not in (SPACES, "::") and separator.isascii() and not padded_quotes,
        ragged=not headed and len(widths) > 1,
    )


def _row_names(body: list[list[str]]) -> bool:
    """Whether the rows are numbered, as R and pandas print them, with no header for that column."""
    names = [row[0] for row in body]
    return len(body) > 1 and any(names == [str(start + at) for at in range(len(body))] for start in (0, 1))


def _offset(lines: list[str], line: int) -> int:
    return len("".join(lines[:line]).encode())
