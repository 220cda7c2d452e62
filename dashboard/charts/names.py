"""Short forms of long system names that still tell the systems apart."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

LONG = 30


def short_names(systems: Sequence[str]) -> dict[str, str]:
    """What all long names have in common gives way to an ellipsis. A name stays whole if that would not be unique."""
    parts = {name: re.findall(r"[^_\s,;/|-]+[_\s,;/|-]*|.", name) for name in systems if len(name) > LONG}
    if len(parts) < 2:
        return {}
    common = set.intersection(*(set(pieces) for pieces in parts.values()))
    short = {
        name: re.sub(r"[_\s,;/|-]*…+", "…", "".join("…" if at and p in common else p for at, p in enumerate(pieces)))
        for name, pieces in parts.items()
    }
    uses = Counter([*short.values(), *systems])
    return {name: text for name, text in short.items() if uses[text] == 1}
