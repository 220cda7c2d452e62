"""Items as a shop shows them: rows of tiles."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Tile:
    title: str
    image: str | None  # a URL that is safe to show
    hit: bool
    flags: Sequence[str]
    about: str
    hint: str
    faint: bool = False  # it is there only for completeness

    @property
    def hue(self) -> int:
        """Of the tile that stands in for a picture. It is the same in every row, and never the green of a hit."""
        return 195 + zlib.crc32(self.title.encode(errors="replace")) % 210


@dataclass(frozen=True)
class Row:
    name: str
    summary: str
    tiles: Sequence[Tile]
    system: bool = False  # whether the name is a system's
