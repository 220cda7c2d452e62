"""What only items and users tables have: categories, embeddings and free attributes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import (
    LONG_COLUMN,
    SAMPLE,
    Column,
    as_text,
    contiguous,
    grouped_lists,
    is_list,
    is_nested,
    list_lengths,
    matches,
    to_mask,
)
from metrics.inputs.columns.headers import best_matches, normalized, numbered_series
from metrics.inputs.columns.ids import read_labels
from metrics.inputs.columns.numerals import holds_flags, read_flags, read_numbers
from metrics.inputs.columns.times import is_time
from metrics.inputs.columns.unused import unused_headers
from metrics.inputs.layouts.cell_lists import BRACKETED, split_cells
from metrics.inputs.parsed_table import UNNAMED, ParsedTable
from metrics.inputs.refusals import BadCell
from metrics.inputs.table import Entry
from metrics.kinds import ROLES

MOVIELENS_GENRES = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)
NO_CATEGORY = ("(no genres listed)", "\\N")


def _text_lists(column: Column, header: str) -> pa.Array:
    if is_list(column.type):
        return contiguous(column)
    text = as_text(column)
    text = pc.if_else(pc.is_in(text, pa.array(NO_CATEGORY)), None, text)
    if header.endswith("_seq"):
        return pc.utf8_split_whitespace(text)
    if text.null_count < len(text) and matches(text.drop_null(), BRACKETED).all():
        return split_cells(text, r"\s*[|,]\s*" if matches(text, "[|,]").any() else r"\s+")
    # A comma may be part of a name, so it separates only under a plural header and with nothing better about.
    marks = ("|", ";", ",") if normalized(header).endswith("s") or normalized(header) == "genre" else ("|", ";")
    return pc.split_pattern(text, next((mark for mark in marks if to_mask(pc.match_substring(text, mark)).any()), "|"))


def read_categories(column: Column, header: str) -> pa.Array:
    """list<string>, empty when blank."""
    lists = _text_lists(column, header)
    rows, values = np.arange(len(lists)), lists
    while is_list(values.type):  # Amazon's catalogues nest paths of categories
        rows = np.repeat(rows, list_lengths(values))
        values = values.flatten()
    if pa.types.is_struct(values.type):
        names = best_matches([field.name for field in values.type], (frozenset({"name", "label", "title"}),))
        values = pc.struct_field(values, names[0]) if names else values
    names = read_labels(values).cast(pa.string())
    keep = to_mask(names.is_valid()) & ~to_mask(pc.is_in(names, pa.array(NO_CATEGORY)))
    return grouped_lists(rows[keep], names.filter(keep), len(lists))


def read_embedding(column: Column) -> pa.Array:
    """fixed_size_list<float64>, zeros when blank."""
    lists = contiguous(column) if is_list(column.type) else split_cells(column)
    lengths = list_lengths(lists)
    width = int(next(iter(lengths[lengths > 0]), 1))
    if (odd := (lengths != width) & (lengths > 0)).any():
        raise BadCell(odd.argmax(), f"the embedding does not have {width} numbers, as the first has. Make them alike.")
    matrix = np.zeros((len(lists), width))
    try:
        matrix[lengths > 0] = _finite(lists.flatten(), None).reshape(-1, width)
    except BadCell as bad:
        raise type(bad)(np.flatnonzero(lengths)[bad.row // width], str(bad)) from None
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), width)


def _finite(column: Column, decimal: str | None) -> np.ndarray:
    values = read_numbers(column, decimal)[0]
    if (endless := np.isinf(values)).any():
        raise BadCell(endless.argmax(), "infinity cannot be part of an embedding. Correct it or leave it blank.")
    return np.nan_to_num(values)


def catalog_extras(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str]) -> tuple[dict, pa.Table | None]:
    """The roles that are spread over many columns, and the attributes: every column that is left."""
    free = [header for header in parsed.table.column_names if header not in columns.values()]
    extras, used = {}, []
    wanted = set(ROLES[entry.kind]) - {*columns, *entry.columns}
    if "embedding" in wanted and (used := numbered_series(free, "emb|embedding|embed|vec|vector|dim|factor")):
        parts = []
        for header in used:
            with parsed.locating(header):
                parts.append(_finite(parsed.table[header], parsed.decimal))
        extras["embedding"] = pa.FixedSizeListArray.from_arrays(np.column_stack(parts).ravel(), len(used))
    if "categories" in wanted and (genres := _one_hot_genres(parsed, free)):
        rows, which = np.nonzero(np.column_stack([read_flags(parsed.table[header]) for header in genres]))
        extras["categories"] = grouped_lists(rows, pa.array(list(genres.values())).take(which), len(parsed.table))
        used = [*used, *genres]
    left = [header for header in free if header not in used and not header.startswith((UNNAMED, "Unnamed: "))]
    attributes = {header: values for header in left if (values := _attribute(parsed, header, entry)) is not None}
    return extras, pa.table(attributes) if attributes else None


def request_facts(parsed: ParsedTable, entry: Entry, columns: Mapping[str, str]) -> pa.Table | None:
    """A truth's unused columns, as dictionaries of their values. Those that hold for whole requests are their facts."""
    facts = {}
    for header in unused_headers(parsed, columns):
        column = parsed.table[header]
        if is_nested(column) or is_time(column):
            continue
        with suppress(BadCell, pa.ArrowException):
            # Without requests, few truths turn out to need these, so only those that could name groups are kept.
            if "request" in columns or len(as_text(column[:SAMPLE]).unique()) <= SAMPLE // 2:
                coded = read_labels(column)
                if (values := _typed(coded.dictionary, header, parsed.decimal, entry)) is not None:
                    facts[header] = pa.DictionaryArray.from_arrays(coded.indices, values)
    return pa.table(facts) if facts else None


def _one_hot_genres(parsed: ParsedTable, free: list[str]) -> dict[str, str]:
    """Header -> genre, where each genre has a yes/no column: in u.item, under its name, or as `genre_Comedy`."""
    flags = [header for header in free if holds_flags(parsed.table[header])]
    if not parsed.headed:
        fits = len(parsed.headers) == 5 + len(MOVIELENS_GENRES) and set(parsed.headers[5:]) <= set(flags)
        return dict(zip(parsed.headers[5:], MOVIELENS_GENRES, strict=True)) if fits else {}
    known = {normalized(genre) for genre in MOVIELENS_GENRES} | {"children", "imax"}
    genres = [at for at, header in enumerate(flags) if normalized(header) in known]
    if len(genres) > 1:  # other genres stand among the well-known ones, or are capitalised like them
        others = [header for at, header in enumerate(flags) if genres[0] <= at <= genres[-1] or header.istitle()]
        return {header: header for header in others}
    prefixed = {header: found[1] for header in flags if (found := re.match(r"(?i)(?:genre|category)s?_(.+)", header))}
    return prefixed if len(prefixed) > 1 else {}


def _attribute(parsed: ParsedTable, header: str, entry: Entry) -> pa.Array | None:
    """float64, string or list<string>, or None for a column that is none of these."""
    column = parsed.table[header]
    if len(column) >= LONG_COLUMN and not is_nested(column):
        with suppress(pa.ArrowException):  # each distinct value is read once
            coded = contiguous(column.cast(getattr(column.type, "value_type", column.type))).dictionary_encode()
            values = _typed(coded.dictionary, header, parsed.decimal, entry)
            return None if values is None else values.take(coded.indices)
    return _typed(column, header, parsed.decimal, entry)


def _typed(column: Column, header: str, decimal: str | None, entry: Entry) -> pa.Array | None:
    with suppress(BadCell, pa.ArrowException):
        listed = is_list(column.type) or header.endswith(":token_seq")
        # A | separates an item's values. A user's value stays whole, since it names one segment.
        if listed or (entry.kind == "items" and matches(as_text(column), r"\S\|\S").any()):
            lists = read_categories(column, header)
            return lists.take(pa.array(np.arange(len(lists)), mask=list_lengths(lists) == 0))
        # Codes such as 01234, ids too long for a float and words such as "true" are text.
        coded = matches(as_text(column), r"(?i)^0[0-9]|^[0-9]{16,}$|^(true|false|yes|no)$").any()
        with suppress(BadCell):
            if not (coded or header.endswith(":token") or pa.types.is_temporal(column.type)):
                values = read_numbers(column, decimal)[0]
                if not np.isnan(values).all():
                    return pa.array(values, mask=~np.isfinite(values))
        return read_labels(as_text(column)).cast(pa.string())
    return None
