"""Ids in canonical form. Text is dictionary-encoded first, so that each distinct value is cleaned only once."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs import limits
from metrics.inputs.arrays import LONG_COLUMN, SAMPLE, Column, as_text, contiguous, is_text, matches, to_mask
from metrics.inputs.refusals import BadCell, bad_value, quote, rows_of_dictionary

EXACT_FLOAT = 2**53
ROUNDED = "has lost digits to a spreadsheet or a float. Export the ids again as text or integers."
# How Python prints bytes, and the scalars of NumPy and PyTorch: b'31', np.int64(31), tensor(31, device='cuda:0').
SCALAR = r"""\b(?:(?:np|numpy)\.\w+|tensor)\(([^()\[,]*)(?:, \w+=[^()]*)?\)"""
BYTES = r"""^(?:b'(.*)'|b"(.*)")$"""
# Anything that a number format may have done to an integer. Only such ids are handled one by one.
FORMATTED = (
    r"^[-+]?[0-9][0-9.,\x{a0}\x{202f}]*[.,\x{a0}\x{202f}][0-9]+$|^-?[0-9]+\.$"
    r'|^[0-9]([.,][0-9]*)?[eE]\+[0-9]{1,3}$|^=".*"$'
)
# An id that needs cleaning or refusing has one of these.
MARKS = [mark.encode() for mark in "'\")\r\n.,+\u00a0\u202f"]


def read_ids(column: Column, decimal: str | None = None) -> pa.Array:
    """int64 or a dictionary of canonical text, null when blank."""
    kind = column.type
    if pa.types.is_dictionary(kind) and not is_text(kind):
        return read_ids(column.cast(kind.value_type))
    if pa.types.is_floating(kind):
        return _from_floats(contiguous(column))
    if pa.types.is_integer(kind):
        with suppress(pa.ArrowInvalid):  # past int64
            return contiguous(column).cast(pa.int64())
    if pa.types.is_decimal(kind):
        with suppress(pa.ArrowInvalid):  # not whole
            column = column.cast(pa.decimal256(76, 0))
    if len(column) >= LONG_COLUMN and (integers := _plain_integers(column)) is not None:
        return integers
    return read_labels(column, lambda values: _canonical(values, decimal))


def _plain_integers(text: Column) -> pa.Array | None:
    """Text that is all digits with no leading zero, as int64: parsing is much cheaper than hashing."""
    with suppress(pa.ArrowException):  # not text, or past int64
        if pc.all(pc.ascii_is_decimal(text[:SAMPLE])).as_py() and pc.all(pc.ascii_is_decimal(text)).as_py():
            padded = pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1))
            return None if pc.any(padded).as_py() else contiguous(text.cast(pa.int64()))
    return None


def read_labels(column: Column, clean: Callable[[pa.Array], pa.Array] = lambda values: values) -> pa.DictionaryArray:
    """A dictionary of trimmed text whose values are distinct. `clean` sees each value once."""
    coded, stored = _encode(column), pa.types.is_dictionary(column.type)
    if coded.dictionary.null_count or stored:
        coded = compact(coded)  # an unused category must not be refused
    with rows_of_dictionary(coded):
        values = clean(_composed(as_text(coded.dictionary)))
    if not stored and values.equals(coded.dictionary):  # still distinct
        return coded
    merged = values.dictionary_encode()
    indices = coded.indices if len(merged.dictionary) == len(values) else merged.indices.take(coded.indices)
    return pa.DictionaryArray.from_arrays(indices, merged.dictionary, safe=False)


def read_text(column: Column) -> pa.Array:
    """Trimmed text whose values are mostly distinct, such as titles, so that encoding them would gain nothing."""
    return _composed(as_text(column)) if pa.types.is_string(column.type) else read_labels(column).cast(pa.string())


def compact(coded: pa.DictionaryArray) -> pa.DictionaryArray:
    """Drop the values that no row uses."""
    used = np.zeros(len(coded.dictionary), bool)
    used[coded.indices.drop_null().to_numpy()] = True
    indices = coded.indices if used.all() else pa.array(np.cumsum(used, dtype=np.int32) - 1).take(coded.indices)
    return pa.DictionaryArray.from_arrays(indices, coded.dictionary.filter(used), safe=False)


def _encode(column: Column) -> pa.DictionaryArray:
    if isinstance(column.type, pa.BaseExtensionType):  # such as UUIDs
        column = pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())
    if pa.types.is_dictionary(column.type):
        coded = contiguous(column.cast(pa.dictionary(pa.int32(), column.type.value_type)))
    else:
        coded = contiguous((column if is_text(column.type) else as_text(column)).dictionary_encode())
    return pa.DictionaryArray.from_arrays(coded.indices, coded.dictionary.cast(pa.string()), safe=False)


def _from_floats(column: pa.Array) -> pa.Array:
    values = column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    exact = {16: 2**11, 32: 2**24}.get(column.type.bit_width, EXACT_FLOAT)
    if (rounded := np.abs(values) >= exact).any():
        raise bad_value(column, rounded, ROUNDED)
    with suppress(pa.ArrowInvalid):  # not whole
        return pa.array(values, from_pandas=True).cast(pa.int64())
    return read_labels(id_text(pa.array(values)), lambda text: _canonical(text, None))


def id_text(column: pa.Array) -> pa.Array:
    """Ids as text. A float keeps Python's spelling, by whose ".0" a rounded id is caught."""
    if pa.types.is_floating(column.type):
        return pa.array([None if x is None or x != x else repr(x) for x in column.to_pylist()], pa.string())
    return column.cast(pa.string())


def _composed(values: pa.Array) -> pa.Array:
    """One spelling for each accent, which macOS stores as a separate character, and for full-width digits."""
    if pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        return values
    return pa.array([v and normalize("NFKC" if v.isdecimal() else "NFC", v) for v in values.to_pylist()], pa.string())


def _canonical(values: pa.Array, decimal: str | None) -> pa.Array:
    if (long := to_mask(pc.greater(pc.binary_length(values), limits.MAX_ID_BYTES))).any():
        raise BadCell(long.argmax(), f"an id is longer than the limit, {limits.MAX_ID_BYTES:,} bytes. Shorten it.")
    text = (values.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    if not any(mark in text for mark in MARKS):  # much faster than the patterns
        return values
    if matches(values, r"""['")]$""").any():
        values = pc.replace_substring_regex(values, r"^(?:np|numpy)\.str_\('(.*)'\)$", r"\1")
        values = pc.replace_substring_regex(pc.replace_substring_regex(values, f"^{SCALAR}$", r"\1"), BYTES, r"\1\2")
    if (broken := matches(values, r"[\r\n]")).any():
        raise bad_value(values, broken, "runs over several lines. Look for a quotation mark that is not closed.")
    odd = matches(values, FORMATTED)
    plain = [parse_formatted_id(row, values[row].as_py(), decimal) or None for row in np.flatnonzero(odd).tolist()]
    return pc.replace_with_mask(values, pa.array(odd), pa.array(plain, pa.string())) if plain else values


def parse_formatted_id(row: int, text: str, decimal: str | None) -> str:
    """The integer behind 7.0, 1,234, 7e+00 or ="007"."""
    if text.startswith("="):
        return text[2:-1].strip()
    if found := re.fullmatch(r"[0-9](?:[.,]([0-9]*))?([eE])\+([0-9]+)", text):
        number, decimals = Decimal(text.replace(",", ".")), len(found[1] or "")
        complete = decimals >= int(found[3]) or (found[2] == "e" and decimals <= 1)  # R writes 100000 as 1e+05
        if not complete or number >= EXACT_FLOAT:
            raise BadCell(row, f"{quote(text)} {ROUNDED}")
        return str(int(number)) if number == int(number) else text
    separators = ".\u00a0\u202f" if decimal == "," else ",\u00a0\u202f"
    if re.fullmatch(rf"[1-9][0-9]{{0,2}}([{separators}][0-9]{{3}})+", text):
        return re.sub("[^0-9]", "", text)
    if found := re.fullmatch(r"(-?[0-9]+)[.,]0*", text):
        if abs(Decimal(found[1])) >= EXACT_FLOAT:
            raise BadCell(row, f"{quote(text)} {ROUNDED}")
        return found[1]
    return text
