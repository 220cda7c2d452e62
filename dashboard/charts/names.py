"""Short forms of long system names that still tell the systems apart."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

LONG = 24
_PIECE = re.compile(r"[^_\s,;/|]+[_\s,;/|]*|.")


def short_names(systems: Sequence[str]) -> dict[str, str]:
    """Short forms of the long names. A name stays whole if its short form would not be unique.

    Names that start alike, such as one model's, are shortened together: the pieces that they all have give way to an
    ellipsis, and those that differ stay.
    """
    families: dict[str, dict[str, list[str]]] = {}
    for name in systems:
        if len(name) > LONG:
            pieces = _PIECE.findall(name)
            families.setdefault(pieces[0], {})[name] = pieces
    everyone = {name: pieces for family in families.values() for name, pieces in family.items()}
    short: dict[str, str] = {}
    for family in families.values():
        short |= {name: _without(_common(family if len(family) > 1 else everyone), family[name]) for name in family}
    uses = Counter([*short.values(), *systems])
    return {name: text for name, text in short.items() if uses[text] == 1}


def _bare(piece: str) -> str:
    return piece.rstrip("_ ,;/|")


def _common(names: dict[str, list[str]]) -> set[str]:
    """The pieces that all of two or more names have."""
    return set.intersection(*(set(map(_bare, pieces)) for pieces in names.values())) if len(names) > 1 else set()


def _without(common: set[str], pieces: list[str]) -> str:
    """The first piece always stays, and so does the key of a value that differs, as in reg_0.1."""
    shared = [_bare(piece) in common for piece in pieces]
    is_key = [not same and piece[0].isdigit() for piece, same in zip(pieces[1:], shared[1:], strict=True)] + [False]
    kept = [piece if not at or not shared[at] or is_key[at] else "…" for at, piece in enumerate(pieces)]
    return re.sub(r"[_\s,;/|]*…+", "…", "".join(kept))
