"""Numbers as people read them: few digits, and the same number of decimals down a column."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence

MISSING = "–"
PROPER_NAMES = ("Brier", "Gini", "Kendall", "Spearman")


def formatter(values: Iterable[float | None], digits: int = 3, signed: bool = False) -> Callable[[float | None], str]:
    """One format for all these values: `digits` significant digits for the largest, one more if most are smaller."""
    finite = sorted(abs(value) for value in values if value and math.isfinite(value))
    top, decimals = max(finite, default=0.0), digits
    if finite:
        size = max(math.floor(math.log10(finite[(len(finite) - 1) // 2])), math.floor(math.log10(top)) - 1)
        decimals = digits if top == 1 else max(0, digits - 1 - size)
    if top >= 1 and all(isinstance(value, int) or (top > 1 and value == round(value)) for value in finite):
        decimals = 0
    style = f".{digits}g" if top >= 1e12 or decimals > 8 else f",.{decimals}f"

    def write(value: float | None) -> str:
        if value is None or not math.isfinite(value):
            return MISSING
        return re.sub("^-", "−", format(value, f"{'+' if signed and value else ''}z{style}"))

    return write


def number(value: float | None, signed: bool = False) -> str:
    return formatter([value], signed=signed)(value)


def percent(share: float | None, signed: bool = False) -> str:
    if share is None or not math.isfinite(share):
        return MISSING
    size = abs(share)
    decimals = 0 if size >= 0.0995 or size == 0 else 1 if size >= 0.001 else 2
    decimals = 1 if 0.995 <= size < 1 else decimals
    return format(share, f"{'+' if signed and share else ''}z,.{decimals}%").replace("-", "−")


def p_value(p: float | None) -> str:
    if p is None or math.isnan(p):
        return MISSING
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_phrase(p: float) -> str:
    return f"p {text}" if (text := p_value(p)).startswith("<") else f"p = {text}"


def listed(words: Sequence[str], most: int = 4) -> str:
    """ "a, b and c", or "a, b, c and 9 others"."""
    words = list(words) if len(words) <= most else [*words[: most - 1], f"{len(words) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def inline(label: str) -> str:
    """A metric's label inside a sentence."""
    plain = re.match(r"[A-Z][a-z]", label) and not label.startswith(PROPER_NAMES)
    return label[0].lower() + label[1:] if plain else label


def named(system: str) -> str:
    """A name between Unicode's isolates, by which a page sets it off from the sentence around it."""
    return "\u2068" + re.sub("[\u2066-\u2069]", "", system) + "\u2069"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
