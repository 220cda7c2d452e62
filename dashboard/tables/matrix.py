"""A table whose cells are shaded by their values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metrics.analysis.wording import MISSING


@dataclass(frozen=True)
class Matrix:
    rows: Sequence[str]
    columns: Sequence[str]
    texts: Sequence[Sequence[str]]
    shades: ArrayLike  # from −1 (orange) over 0 or NaN (none) to 1 (blue)
    title: str = ""  # a system's name; matrices with one stand side by side
    row_notes: Sequence[str] = ()
    column_notes: Sequence[str] = ()
    column_hints: Sequence[str] = ()
    systems: bool = False  # the rows are systems
    values: ArrayLike | None = None  # the numbers that the texts round

    @staticmethod
    def texts_of(values: ArrayLike, write: Callable[[float], str]) -> list[list[str]]:
        return [[MISSING if math.isnan(value) else write(value) for value in row] for row in np.asarray(values, float)]
