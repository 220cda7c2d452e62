"""Text formats that have a name. Each function recognises one from the first lines, or gives None."""

from __future__ import annotations

import re
from dataclasses import replace

from metrics.errors import InputError
from metrics.inputs.formats.lines import NUMERIC, SAMPLE_ROWS, SPACES, Dialect, is_filler
from metrics.inputs.parsed_table import distinct_headers, numbered
from metrics.inputs.table import Entry

MIND, MIND_RANKS = "MIND behaviours", "MIND ranks"  # layouts
ONE_ROW_EACH = "Write a header, and one row for each user and item."


def _data_rows(lines: list[str]) -> list[list[str]]:
    return [line.split() for line in lines[:SAMPLE_ROWS] if not is_filler([line], 2)]


def trec_dialect(lines: list[str], name: str, entry: Entry | None) -> Dialect | None:
    """Recognise TREC's formats: `7 Q0 31 1 0.9 als` is a run, and `7 0 31 2` a judgement."""
    rows = _data_rows(lines)
    if not rows or any(len(row) < 4 or re.search("[,;]", row[0] + row[1]) for row in rows[:-1] or rows):
        return None
    top, second = rows[0], {row[1].upper() for row in rows if len(row) >= 4}
    numeric = [bool(NUMERIC.fullmatch(cell)) for cell in top]
    skipped = next(at for at, line in enumerate(lines) if not is_filler([line], 2))
    dialect = Dialect(SPACES, numbered(min(len(top), 6)), "TREC run", skipped, quote=None, comments=("#",))
    tagged = len(top) == 6 and numeric[4] and (not numeric[5] or ("." in top[4] and second == {"0"}))
    if len(top) >= 5 and numeric[3] and (second == {"Q0"} or (tagged and second in ({"0"}, {"1"}, {"ITER"}))):
        roles = {"user": "1", "item": "3", "rank": "4", "score": "5", "prediction": "5"}
        return replace(dialect, roles=roles | ({"system": "6"} if len(top) > 5 else {}))
    graded = all(len(row) <= 4 for row in rows) and re.fullmatch(r"-?[0-9]{1,3}(\.[0-9]+)?", top[3])
    # TREC-COVID keeps the judging round in the second column.
    rounds = all(map(NUMERIC.fullmatch, second)) and not any(NUMERIC.fullmatch(row[2]) for row in rows if row[2:])
    if graded and (entry is None or entry.kind != "run") and (second <= {"0", "Q0"} or second == {"1"} or rounds):
        return replace(dialect, layout="TREC qrels", roles={"user": "1", "item": "3", "rating": "4"})
    return None


def _matrix_market(lines: list[str], name: str, entry: Entry | None) -> Dialect | None:
    """A banner, the matrix's size, and then `row column value`. The numbers count from 1, and are the ids."""
    banner = lines[0].lower().split()
    if banner[:1] != ["%%matrixmarket"]:
        return None
    if not {"coordinate", "general"} <= set(banner):
        raise InputError(f"{name}: only MatrixMarket's general coordinate format is read. {ONE_ROW_EACH}")
    size_line = next((at for at, line in enumerate(lines) if not is_filler([line], 2)), 0)
    return Dialect(SPACES, numbered(2 if "pattern" in banner else 3), "MatrixMarket", size_line + 1, comments=("%",))


def _arff(lines: list[str], name: str, entry: Entry | None) -> Dialect | None:
    """Weka's format: an @ATTRIBUTE line for each column, then @DATA."""
    words = [line.strip().lower() for line in lines]
    if "@data" not in words or not any(word.startswith("@relation") for word in words):
        return None
    skipped = words.index("@data") + 1
    if any(word.startswith("{") for word in words[skipped:]):
        raise InputError(f"{name}: sparse ARFF is not read. {ONE_ROW_EACH}")
    names = re.findall(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", "".join(lines[:skipped]))
    mark = '"' if '"' in "".join(lines[skipped:]) else "'"
    headers = distinct_headers(name.strip("'\"") for name in names)
    return Dialect(",", headers, "ARFF", skipped, headed=True, quote=mark, comments=("%",), padded=True)


def _spotify(lines: list[str], name: str, entry: Entry | None) -> Dialect | None:
    """A submission to the Million Playlist challenge: a team_info line, then a playlist and its tracks."""
    at = next((at for at, line in enumerate(lines) if not is_filler([line], 2)), 0)
    if not re.match(r"\s*team_info\s*,", lines[at]):
        return None
    return Dialect(",", numbered(2), "Spotify submission", at + 1, comments=("#",), user_lists=True)


def _mind_behaviours(lines: list[str], name: str, entry: Entry | None) -> Dialect | None:
    """MIND's behaviors.tsv: an impression, its user, its time, the user's history, and candidates such as `N6-1`."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines[:SAMPLE_ROWS] if line.strip()]
    headed = len(rows) > 1 and rows[0][-1].strip().lower() == "impressions"
    rows, candidates = rows[headed:], r"\S+-[01]( \S+-[01])*+ ?|N[0-9]+( N[0-9]+)*+ ?"
    if not all(len(row) == 5 and re.fullmatch(candidates, row[4]) for row in rows):
        return None
    roles = {"request": "1", "user": "2", "time": "3"}
    dialect = Dialect("\t", numbered(5), MIND, int(headed), quote=None, roles=roles)
    return dialect if any(" " in row[-1] for row in rows) else None


def _mind_ranks(lines: list[str], name: str, entry: Entry | None) -> Dialect | None:
    """`1 [2,1,3]` and `1 [0,1,0]` give a rank or a label to each candidate, and would pass for lists of items.

    Only the truth can show whether a run holds ranks, so its layout says that it may.
    """
    rows = [re.fullmatch(r'\S+\s+"?\[([0-9, ]+)\]"?', " ".join(row)) for row in _data_rows(lines)]
    if not rows or not all(rows):
        return None
    lists = [row[1].replace(" ", "").split(",") for row in rows if row]
    labels = all(set(values) <= {"0", "1"} for values in lists) and any(len(values) > 2 for values in lists)
    ranks, uneven = all(set(values) == set(numbered(len(values))) for values in lists), len(set(map(len, lists))) > 1
    if ranks and (entry is None or entry.kind == "run"):
        return Dialect(SPACES, numbered(2), MIND_RANKS + " of uneven length" * uneven, quote=None, user_lists=True)
    if labels or (ranks and uneven):
        raise InputError(
            f"{name}: its lists could be items or, as in MIND's files, a rank or a label for each candidate. "
            "If they are items, add the header 'user items'. If not, give MIND's behaviors.tsv in its place."
        )
    return None


NAMED_FORMATS = (_matrix_market, _arff, _spotify, _mind_behaviours, _mind_ranks, trec_dialect)
