"""Infer the separator, quoting and header of a text file from its first lines."""

from __future__ import annotations

import io
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.formats.header_row import header_strength, locate_header
from metrics.inputs.formats.lines import SAMPLE_ROWS, SPACES, Dialect, filled, is_filler, long_cells, split_lines
from metrics.inputs.formats.named import NAMED_FORMATS, trec_dialect
from metrics.inputs.parsed_table import distinct_headers, numbered
from metrics.inputs.refusals import check_width
from metrics.inputs.table import Entry
from metrics.kinds import LISTED

SAMPLE_BYTES = 2**18
NO_SEPARATOR = "\x1f"
SEPARATORS = ("\t", "::", ";", ",", "|", "\x01", SPACES)
LAYOUTS = {"\t": "TSV", "::": "MovieLens", SPACES: "space-separated text", NO_SEPARATOR: "list"}


@long_cells()
def sniff(data: bytes, name: str, entry: Entry | None) -> tuple[Dialect, int]:
    """The dialect of UTF-8 text, and the byte at which its rows of data begin."""
    lines = _first_lines(with_doubled_quotes(data[: limits.MAX_CELL_BYTES]), name)
    recognised = (recognise(lines, name, entry) for recognise in NAMED_FORMATS)
    dialect = next(filter(None, recognised), None) or _infer(lines, name, entry)
    check_width(name, len(dialect.headers))
    return dialect, len("".join(lines[: dialect.skipped]).encode())


def with_doubled_quotes(data: bytes) -> bytes:
    """Respell the backslash-escaped quotation marks of MySQL and Spark as CSV's doubled ones. No byte moves."""
    if b"\\" in data and re.search(rb'\\"[^",;|\t\r\n]', data) and re.search(rb'(^|[,;|\t\n])"', data):
        return re.sub(rb'(\\\\)|\\"', lambda found: found[1] or b'""', data)
    return data


def _first_lines(head: bytes, name: str) -> list[str]:
    lines = list(islice(io.TextIOWrapper(io.BytesIO(head), "utf-8", "ignore", newline=""), 5 * SAMPLE_ROWS))
    if not filled(lines):
        problem = f"starts with {len(lines):,} blank lines" if re.search(rb"[!-~]", head) else "is empty"
        raise InputError(f"{name}: {problem}. Check the export that wrote it.")
    return lines[: max(8, bisect_right(list(accumulate(map(len, lines))), SAMPLE_BYTES))]


def _sample(lines: list[str], separator: str, mark: str | None = '"') -> list[tuple[int, list[str]]]:
    """The first rows with their line numbers. A row of cells may be data even if it starts as a comment does."""
    rows = islice(split_lines(lines, separator, mark), SAMPLE_ROWS)
    comment = r"(#|%|//) " if separator == SPACES else rf"(#|%|//) (?!\w+{re.escape(separator)})"
    return [(at, row[: limits.MAX_COLUMNS + 1]) for at, row in rows if not re.match(comment, lines[at])]


def _choose_separator(lines: list[str], entry: Entry | None) -> str:
    """The one that reveals a header, or else the first that splits most rows."""
    if declared := re.fullmatch(r'"?sep=([^"\r])"?\s*', lines[0], re.IGNORECASE):
        return declared[1]
    scores: dict[str, tuple[int, float]] = {}
    for separator in SEPARATORS:
        rows = [row for _, row in _sample(lines, separator) if not is_filler(row, -1 if separator == SPACES else 2)]
        at, headed = locate_header(rows, entry)
        # Spaces also occur within headers and dates, so they yield to a separator that gives a header.
        if not (body := rows[at:]) or (separator == SPACES and any(known for known, _ in scores.values())):
            continue
        split = sum(len(row) > 1 for row in body) / len(body)
        if split > 0.5 or (headed and len(body[0]) > 1 and separator != SPACES):
            alike = sum(len(row) == len(body[0]) for row in body) / len(body)
            trusted = headed and (separator != SPACES or alike > 0.9 or not scores)
            scores[separator] = (header_strength(body[0]) if trusted else 0, round(split, 1))
    # In `7 [31,52,9]` and `7 52 0,75` the commas lie inside a cell.
    data = [line for line in lines[:SAMPLE_ROWS] if not is_filler([line], 2)]
    if SPACES in scores and all(re.match(r'[^\s,"]+ +(\[|[^\s,]+ +[^\s,])', line) for line in data):
        scores.pop(",", None)
    if list(scores) == [SPACES] and entry and entry.kind == "blocked" and scores[SPACES][0] < 2:
        return NO_SEPARATOR
    return max(scores, key=lambda separator: scores[separator], default=NO_SEPARATOR)


def _infer(lines: list[str], name: str, entry: Entry | None) -> Dialect:
    separator, text = _choose_separator(lines, entry), "".join(lines)
    # Tab-separated files seldom quote, and a title in one may start with a quotation mark.
    stray = separator in "\t|" and text.count('"') % 2 and '""' not in text and '"\t"' not in text
    mark = None if stray or separator == "::" else '"'
    sample = [(at, row) for at, row in _sample(lines, separator, mark) if not re.match('(?i)"?sep=', lines[at])]
    rows = [row for _, row in sample]
    at, headed = locate_header(rows, entry)
    if at >= len(rows):
        raise InputError(f"{name}: has no rows of data. Check the export that wrote it.")
    body = [row for row in rows[at + headed :] if filled(row) and not is_filler(row, len(rows[at]))]
    widths = {len(row) for row in body}
    skipped = sample[at + headed][0] if at + headed < len(sample) else len(lines)
    titles = rows[at] if headed else _commented_header(lines[:skipped], separator, widths)
    if titles and widths == {len(titles) + 1} and _has_row_names(body):
        titles = ["", *titles]
    user_lists = not titles and len(widths) > 1 and are_user_lists(body, entry)
    dialect = Dialect(
        separator,
        distinct_headers(titles) or numbered(2 if user_lists else max(widths, default=len(rows[at]))),
        "RecBole" if re.search(":(token|float)", "".join(titles)) else LAYOUTS.get(separator, "CSV"),
        skipped,
        headed=bool(titles),
        quote=mark,
        comments=("# ",) if separator == SPACES else (),
        decimal=decimal_mark(body, separator),
        padded=bool(mark and re.search(rf'(?m)(^|{re.escape(separator)}) +"', text)),
        user_lists=user_lists,
    )
    # A TREC file may have gone through a spreadsheet.
    respaced = [" ".join(row).replace(",", ".") for row in body]
    if not titles and len(widths) == 1 and separator != SPACES and (trec := trec_dialect(respaced, name, entry)):
        return replace(dialect, layout=trec.layout, roles=trec.roles, comments=trec.comments)
    return dialect


def _commented_header(lines: list[str], separator: str, widths: set[int]) -> list[str]:
    """The names in a comment such as `# user item score`, if there is one for each column."""
    for line in reversed(lines):
        for titles in (line.lstrip("#%/ ").split(separator), line.lstrip("#%/ ").split()):
            if widths == {len(titles)} and header_strength(titles) >= min(len(titles), 2):
                return titles
    return []


def _has_row_names(body: list[list[str]]) -> bool:
    """Whether the rows are numbered, as R and pandas print them, with no header for that column."""
    counting = any([row[0] for row in body] == [str(start + at) for at in range(len(body))] for start in (0, 1))
    return len(body) > 1 and counting and all(row[-1].strip() for row in body)


def decimal_mark(rows: Sequence[Sequence[str]], separator: str) -> str | None:
    """The decimal mark that these rows show, if any."""
    cells = [cell.strip() for row in rows for cell in row[:50]]
    clear = [cell for cell in cells if not re.fullmatch(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}", cell)]
    if any(re.fullmatch(r"-?[0-9]*\.[0-9]+(,-?[0-9]*\.[0-9]+)*", cell) for cell in clear):
        return "."
    evidence = cells if separator == ";" else clear
    return "," if any(re.fullmatch(r"-?([0-9]+|[0-9]{1,3}(\.[0-9]{3})+),[0-9]+", cell) for cell in evidence) else None


def are_user_lists(rows: Sequence[Sequence[str]], entry: Entry | None) -> bool:
    """Whether rows with no header are each an id and then ids, and not a table with some values left off."""
    if entry and (entry.kind not in (*LISTED, "items") or set(entry.columns.values()) & {"3", "4"}):
        return False
    text = "\n".join(" ".join(filled(row[1:50])) for row in rows)
    # Fractions and dates are no ids, and in an items table neither are titles.
    other = r"[^\d\s]" if entry and entry.kind == "items" else r"(?<!\S)(-?\d*[.,]\d*[1-9]|\d{1,4}[-/]\d\d?[-/]\d)"
    rated = re.search(r"(?m)^\S\S", text) and re.fullmatch(r"(\S++( [0-5]\b)?( \d{9,13})?(\n|$))*+", text)
    return len({row[0] for row in rows}) == len(rows) and not rated and not re.search(other, text)
