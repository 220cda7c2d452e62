"""The "did you mean" of error messages."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

SHOWN = 12


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Name the known words closest to `word`. If none is close, return `otherwise`, or list the first few."""
    known = list(known)
    by_lower = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=3, cutoff=0.65):
        return f"Did you mean {' or '.join(by_lower[name] for name in close)}?"
    return otherwise or f"Choose from: {', '.join(known[:SHOWN])}{', …' if len(known) > SHOWN else '.'}"
