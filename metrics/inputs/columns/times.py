"""Times as epoch seconds, from numbers, timestamps and dates as people write them."""

from __future__ import annotations

import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.arrays import Column, contiguous, is_nested, is_text, matches, sample_text
from metrics.inputs.columns.numerals import read_numbers, without_blanks
from metrics.inputs.refusals import AmbiguousCell, BadCell, bad_value, rows_of_dictionary

DAY = 86_400
SECOND = np.timedelta64(1, "s")
SERIAL_EPOCH = 25_569  # 1970-01-01 as a spreadsheet counts days
SERIAL_RANGE = (32_874, 55_153)  # 1990 to 2050
YEAR_LAST = r"^(?P<a>[0-9]{1,2})(?P<mark>[-/.]) ?(?P<b>[0-9]{1,2})[-/.] ?(?P<year>[0-9]{4}|[0-9]{2})(?P<rest>$|[ T,].*)"
HAS_DATE = r"(?i)[0-9]{4}-[0-9]|[0-9]{8}T|[a-z]{3}.*\b[0-9]{4}\b|[0-9][- ][a-z]{3,9}[- ][0-9]{2}"
ISO = "Write dates as 2024-03-01 or 2024-03-01 14:30:00, or as epoch seconds."


def is_time(column: Column) -> bool:
    """Whether a column starts with epoch times or dates."""
    sample = [] if is_nested(column) else sample_text(column)
    return bool(len(sample) and matches(sample, r"^[0-9]{9,19}(\.0)?$|^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]").all())


def read_times(column: Column, style: str | None = None, decimal: str | None = None) -> tuple[np.ndarray, str | None]:
    """Epoch seconds with NaN for blanks, and the style that the values showed.

    The styles are epoch, serial, compact (20240301), day-first and month-first. A given `style` is taken as settled.
    """
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(column.type):
        return _from_timestamps(column), None
    if not is_text(column.type):
        return _from_numbers(read_numbers(column)[0], style)
    text = without_blanks(column)
    if not matches(text.drop_null()[:1000], r"[0-9][-/:]|[A-Za-z]{3}|^[0-9]{1,4}\. ?[0-9]{1,2}\.|年").any():
        return _from_numbers(read_numbers(text, decimal, counts=True)[0], style)
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return _from_timestamps(text.cast(pa.timestamp("us", zone))), None
    coded = text.dictionary_encode()
    with rows_of_dictionary(coded):
        seconds, style = _from_text(coded.dictionary, style)
    return pa.array(seconds).take(coded.indices).to_numpy(zero_copy_only=False), style


def _from_timestamps(column: Column) -> np.ndarray:
    stamps = contiguous(column).to_numpy(zero_copy_only=False)
    seconds = stamps.astype("datetime64[s]")  # apart from their fraction, which keeps every digit of whole seconds
    return (seconds - np.datetime64(0, "s")) / SECOND + (stamps - seconds) / SECOND


def _from_numbers(values: np.ndarray, style: str | None) -> tuple[np.ndarray, str | None]:
    if (endless := np.isinf(values)).any():
        raise BadCell(endless.argmax(), f"infinity is not a time. {ISO}")
    known = values[~np.isnan(values)]
    if not len(known):
        return values, None
    low, high = known.min(), known.max()
    if style in (None, "serial") and SERIAL_RANGE[0] <= low and high <= SERIAL_RANGE[1]:
        return np.round((values - SERIAL_EPOCH) * DAY), "serial"
    for digits, pattern in ((8, "%Y%m%d"), (14, "%Y%m%d%H%M%S")):
        if style in (None, "compact") and 1900 <= low / 10 ** (digits - 4) <= high / 10 ** (digits - 4) < 2100:
            text = pa.array(values, from_pandas=True).cast(pa.int64(), safe=False).cast(pa.string())
            stamps = pc.strptime(text, pattern, "s", error_is_null=True)
            if stamps.null_count == text.null_count:
                return _from_timestamps(stamps), "compact"
    if style in ("serial", "compact"):
        raise BadCell(0, f"from about here on, the times are written in another way. {ISO}")
    if max(high, -low) < 1e11:  # the year 5138 in seconds, and 1973 in milliseconds
        return values, "epoch"
    size = np.abs(values)
    return values / np.select([size >= 1e17, size >= 1e14, size >= 1e11], [1e9, 1e6, 1e3], 1), "epoch"


def _year_first(text: pa.Array, style: str | None) -> tuple[pa.Array, str | None]:
    """Rewrite 01/03/2024 and 2024/03/01 as 2024-03-01."""
    text = pc.replace_substring_regex(text, r"^([0-9]{4})[/.年] ?([0-9]{1,2})[/.月] ?([0-9]{1,2})日?", r"\1-\2-\3")
    found = pc.extract_regex(text, YEAR_LAST)
    if found.null_count == len(found):
        return text, None
    a, mark, b, year, rest = found.flatten()
    left, right = (part.cast(pa.int64()).fill_null(0).to_numpy() for part in (a, b))
    if style not in ("day-first", "month-first"):
        if (left > 12).any() or (right > 12).any():
            style = "day-first" if (left > 12).sum() >= (right > 12).sum() else "month-first"
        elif pc.all(pc.equal(mark, ".")).as_py():
            style = "day-first"  # nobody writes the month first with dots
        elif (left != right).any():
            problem = f"could have the day or the month first, and no other date shows which. {ISO}"
            raise bad_value(text, left != right, problem, AmbiguousCell)
    day, month = (b, a) if style == "month-first" else (a, b)
    century = pc.if_else(pc.equal(pc.binary_length(year), 4), "", pc.if_else(pc.less(year, "69"), "20", "19"))
    month, day = pc.utf8_lpad(month, 2, "0"), pc.utf8_lpad(day, 2, "0")
    rest = pc.utf8_ltrim(rest, ",")
    return pc.coalesce(pc.binary_join_element_wise(century, year, "-", month, "-", day, rest, ""), text), style


def _from_text(written: pa.Array, style: str | None) -> tuple[np.ndarray, str | None]:
    import pandas as pd

    text, style = _year_first(pc.utf8_normalize(written, "NFKC"), style)
    # To pandas, as to POSIX, GMT+2 is two hours behind Greenwich. People mean ahead.
    text = pc.replace_substring_regex(text, r" ?(?:UTC|GMT)([-+][0-9])", r" \1")
    text = pc.replace_substring_regex(text, r" (?:UTC|GMT)$", "Z")
    seconds = np.full(len(text), np.nan)
    # pandas would fill in a missing year, or swap day and month to make 2024-13-01 fit.
    dated = matches(text, HAS_DATE) & ~matches(text, "^[0-9]{4}-(1[3-9]|[2-9][0-9])")
    zoned = matches(text, r":[0-9.]+ ?(Z|[-+][0-9:]+)$")  # apart, as pandas 2 lends one row's zone to the next
    for pattern, group in (("ISO8601", zoned), ("ISO8601", ~zoned), ("mixed", dated)):
        if (todo := group & dated & np.isnan(seconds)).any():
            with warnings.catch_warnings(action="ignore"):
                stamps = pd.to_datetime(text.filter(todo).to_pylist(), format=pattern, utc=True, errors="coerce")
            seconds[todo] = _from_timestamps(pa.array(stamps.tz_localize(None).to_numpy()))
    if (epoch := matches(text, r"^[0-9]{9,19}(\.[0-9]*)?$")).any():
        seconds[epoch] = _from_numbers(read_numbers(text.filter(epoch))[0], "epoch")[0]
    if (bad := np.isnan(seconds)).any():
        raise bad_value(written, bad, f"is not a time. {ISO}")
    return seconds, style
