"""Numbers and yes/no values, as programs and people write them."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import SAMPLE, Column, as_text, contiguous, is_nested, matches, to_mask
from metrics.inputs.refusals import AmbiguousCell, BadCell, bad_value

BLANKS = ("nan", "-nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "nil", "\\n", "-", "--", "–", "—", "?")
TRUE = ("true", "yes", "y", "t", "1", "1.0", "1,0", "x", "blocked", "clicked")
FALSE = ("false", "no", "n", "f", "0", "0.0", "0,0")
NUMBER = r"(?i)^[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$"
GROUPED = {
    ".": r"^[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?$",
    ",": r"^[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?$",
}
TWO_READINGS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
RESPELLINGS = (
    (r"^(?:np\.float[0-9]*|tensor)\(([^,()]*).*\)$", r"\1"),
    (r"^[\x{2212}\x{2013}]", "-"),
    (r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$", r"-\1\2"),  # as accountants write negatives
    (r"([0-9])[ '\x{2019}]([0-9]{3})", r"\1\2"),
    (r"([0-9])[ '\x{2019}]([0-9]{3})", r"\1\2"),  # again, since matches cannot overlap
    (r"^(-?)[$€£¥] ?| ?[$€£¥]$", r"\1"),
    (r"^\+", ""),
    (r"(?i)^(true|yes)$", "1"),
    (r"(?i)^(false|no)$", "0"),
    (r"^([-0-9.,]+) ?%$", r"\1e-2"),
)


def without_blanks(column: Column) -> pa.Array:
    """Trimmed text, with every spelling of "no value" as null."""
    text = as_text(column)
    return pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(BLANKS)), None, text)


def read_numbers(column: Column, hint: str | None = None, counts: bool = False) -> tuple[np.ndarray, str | None]:
    """float64 with NaN for blanks, and the decimal mark if the values showed one.

    `hint` is the mark to assume for values such as 1,234. With `counts`, those are whole numbers.
    """
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return _floats(column), None
    text = as_text(column)
    if hint != ",":
        with suppress(pa.ArrowInvalid):
            return _floats(text), None
    written = text = without_blanks(text)
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    if matches(text, r"[^-0-9.,]|.-$").any():
        for pattern, replacement in RESPELLINGS:
            text = pc.replace_substring_regex(text, pattern, replacement)
    shown = _decimal_mark(text)
    mark = shown or _assumed_mark(text, hint, counts)
    thousands = "," if mark == "." else "."
    text = pc.if_else(matches(text, GROUPED[mark]), pc.replace_substring(text, thousands, ""), text)
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    if (bad := to_mask(pc.invert(pc.match_substring_regex(text, NUMBER)))).any():
        raise bad_value(written, bad, "is not a number. Correct it or leave it blank.")
    return _floats(text), shown


def sample_numbers(column: Column) -> np.ndarray | None:
    """The first values of a column without the blanks, if they are numbers."""
    with suppress(BadCell, pa.ArrowException):
        values = read_numbers(column.slice(0, SAMPLE), ",")[0]
        return values[np.isfinite(values)] if np.isfinite(values).any() else None
    return None


def _floats(column: Column) -> np.ndarray:
    return contiguous(column.cast(pa.float64(), safe=False)).to_numpy(zero_copy_only=False)


def _decimal_mark(text: pa.Array) -> str | None:
    """The mark that most of the unambiguous values use."""
    clear = text.filter(~matches(text, TWO_READINGS))
    comma = matches(clear, rf"^[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?$|{GROUPED[',']}").sum()
    point = matches(clear, rf"^[-+]?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?$|{GROUPED['.']}").sum()
    return "," if comma > point else "." if point else None


def _assumed_mark(text: pa.Array, hint: str | None, counts: bool) -> str:
    commas = matches(text, TWO_READINGS) & matches(text, ",")
    if commas.any() and not (hint or counts):
        cure = "Save the numbers with a decimal point and no thousands separator."
        raise bad_value(text, commas, f"has a comma that could mark decimals or thousands. {cure}", AmbiguousCell)
    return "." if counts and commas.any() else hint or "."


def read_flags(column: Column) -> np.ndarray:
    """Yes or no, a blank being no."""
    if (bad := ~to_mask(pc.is_in(text := _flag_text(column), pa.array([*TRUE, *FALSE, None])))).any():
        raise bad_value(as_text(column), bad, "is neither true nor false. Write true, yes or 1; false, no or 0.")
    return to_mask(pc.is_in(text, pa.array(TRUE)))


def holds_flags(column: Column) -> bool:
    """Whether a column holds nothing but yes, no and blanks."""
    return not is_nested(column) and set(_flag_text(column.unique()).to_pylist()) <= {*TRUE, *FALSE, None}


def _flag_text(column: Column) -> pa.Array:
    return pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(without_blanks(column), "NFKC")), ".")
