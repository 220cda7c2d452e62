"""From a column of lists to one row for each listed item."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import (
    SAMPLE,
    as_text,
    contiguous,
    is_list,
    is_nested,
    is_text,
    list_lengths,
    matches,
    to_mask,
)
from metrics.inputs.columns.headers import ITEM, NAMES, best_matches, by_words
from metrics.inputs.columns.roles import NUMBER_ROLES, candidates, find_header
from metrics.inputs.layouts.cell_lists import holds_titles, is_bracketed, is_number_list, split_cells, split_scores
from metrics.inputs.parsed_table import ParsedTable, distinct_headers
from metrics.inputs.refusals import NO_ORDER, BadCell
from metrics.inputs.table import Entry
from metrics.kinds import ROLES

PADDING_IDS = ("-1", "[PAD]", "<pad>", "<PAD>", "[pad]")  # what fills a list up to a fixed length
PRINTED_SET = r"^(set\(|frozenset\(|\{)[^{]*, "  # as Python prints one; PostgreSQL's arrays have no spaces
MINUS_ONE = ("-1.", "-1.0", "-1,0", "−1", "(1)", "1-")  # as number formats show it


def unnest(parsed: ParsedTable, header: str, entry: Entry) -> ParsedTable:
    """One row for each entry of the lists under `header`. A run's order is kept as its rank."""
    lists = _as_lists(parsed, header)
    lengths = list_lengths(lists)
    origin = np.repeat(np.arange(len(lists), dtype=np.int32), lengths)
    fields, item = _fields(parsed, header, lists.flatten(), origin)
    ordered = "mapped score" not in fields
    if entry.kind == "run" and is_text((cells := parsed.table[header]).type) and ordered:
        with parsed.locating(header):
            if (sets := matches(as_text(cells[:SAMPLE]), PRINTED_SET)).any():
                raise BadCell(sets.argmax(), NO_ORDER)
    if not ordered:
        fields["score"] = fields.pop("mapped score")
    outer = {}
    for name in parsed.table.drop_columns(header).column_names:
        column = contiguous(parsed.table[name])
        if _is_parallel_list(parsed, entry, name):
            beside = _as_lists(parsed, name)
            if list_lengths(beside).any():
                with parsed.locating(name):
                    if (uneven := list_lengths(beside) != lengths).any():
                        raise BadCell(uneven.argmax(), "the list is not as long as the items. Even them out.")
                fields.setdefault(name, beside.flatten())
        elif not is_nested(column) and name not in fields:
            outer[name] = (column.dictionary_encode() if is_text(column.type) else column).take(origin)
    fixed = {"item": item} if item else {}
    # Lists of one item, as in `7,[31],0.9`, leave the order to the numbers beside them.
    ordered &= lengths.max(initial=0) > 1 or not best_matches(list(outer), (*NAMES["score"], *NAMES["rank"]))
    if entry.kind == "run" and ordered and not candidates("run", "rank", [name for name in fields if name != item]):
        fixed["rank"] = "rank" if "rank" not in fields else "list rank"
        fields[fixed["rank"]] = pa.array(np.arange(1, len(origin) + 1) - (np.cumsum(lengths) - lengths)[origin])
    table = pa.table(outer | fields)
    if not parsed.headed:
        fixed |= {"user": "1"}
    layout = parsed.layout if parsed.layout.endswith(("wide", "Personalize")) else f"{parsed.layout}, lists"
    unnested = parsed.with_rows(table, origin, headers=tuple(table.column_names), fixed=fixed, layout=layout)
    return unnested.without(_padding(fields[item], origin, lengths)) if item else unnested


def _as_lists(parsed: ParsedTable, header: str) -> pa.Array:
    column = parsed.table[header]
    with parsed.locating(header):
        lists = contiguous(column) if is_nested(column) else split_cells(column, spaces=not holds_titles(column))
    if pa.types.is_map(lists.type):
        pairs = pa.StructArray.from_arrays([lists.keys, lists.items], ["item", "mapped score"])
        return pa.ListArray.from_arrays(lists.offsets, pairs)
    return split_scores(lists) if is_list(lists.type) else pa.nulls(len(lists), pa.list_(pa.string()))


def _is_parallel_list(parsed: ParsedTable, entry: Entry, header: str) -> bool:
    """Whether a column lists the score, rank, rating or time of each item."""
    roles, column = set(ROLES[entry.kind]) & {*NUMBER_ROLES, "time"}, parsed.table[header]
    named = any(find_header(entry.columns[role], [header]) for role in roles if entry.columns.get(role))
    if not named and not any(candidates(entry.kind, role, [header]) or by_words([header], role) for role in roles):
        return False
    return is_nested(column) or is_bracketed(column) or (parsed.decimal != "," and is_number_list(column))


def _fields(parsed: ParsedTable, header: str, values: pa.Array, origin: np.ndarray) -> tuple[dict, str | None]:
    """The columns that the lists' entries make, and the item's column if it is clear which that is."""
    if pa.types.is_struct(values.type):
        fields = dict(zip(distinct_headers(field.name for field in values.type), values.flatten(), strict=True))
        if set(fields) == {"_1", "_2"}:  # Spark's tuples
            fields = {"item": fields["_1"], "score": fields["_2"]}
        found = best_matches(list(fields), (*ITEM, frozenset({"id"})))
        return fields, found[0] if len(found) == 1 else None
    if not is_list(values.type):
        return {header: values}, header
    with parsed.locating(header):
        if (odd := list_lengths(values) != 2).any():
            problem = "the list holds lists that are not (item, score) pairs. Write one row for each user and item."
            raise BadCell(int(origin[odd.argmax()]), problem)
    return {"item": pc.list_element(values, 0), "score": pc.list_element(values, 1)}, "item"


def _padding(items: pa.Array, origin: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Which entries are the blanks and padding ids that end a list."""
    if pa.types.is_signed_integer(items.type) or pa.types.is_floating(items.type):
        filler = to_mask(pc.or_kleene(pc.equal(items, -1), items.is_null(nan_is_null=True)))
    elif is_nested(items):
        filler = np.zeros(len(items), bool)
    else:
        filler = to_mask(pc.is_in(as_text(items), pa.array([*PADDING_IDS, *MINUS_ONE, "nan", "NaN", None])))
    if not filler.any():
        return filler
    real = np.cumsum(~filler)
    return filler & (real == real[np.cumsum(lengths)[origin] - 1])
