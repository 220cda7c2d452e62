"""Statements about the largest cell of a matrix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from metrics.analysis.leaderboard import top
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import Write, listed


def _largest(table: pd.DataFrame, write: Write) -> tuple[tuple[str, str], ...]:
    """The cells, as (row, column), that print like the largest. Blank cells are passed over."""
    return top(table.stack().dropna().to_dict(), write)


@dataclass(frozen=True)
class NothingToCompare(Statement):
    """There are no numbers to speak of, for this reason."""

    reason: str

    def __str__(self) -> str:
        return f"Nothing to compare: {self.reason}"


@dataclass(frozen=True)
class ClosestPair(Statement):
    """The pairs with the highest value of a measure of agreement."""

    measure: str
    pairs: tuple[tuple[str, str], ...]
    value: str

    def __str__(self) -> str:
        (row, column), others = self.pairs[0], len(self.pairs) - 1
        shared = f", as {'does 1 other pair' if others == 1 else f'do {others} other pairs'}" if others else ""
        return f"{row} and {column} have the highest {self.measure}, {self.value}{shared}"


def closest_pair(table: pd.DataFrame, measure: str, write: Write) -> Statement:
    """`table` is square, with a blank diagonal."""
    if not (cells := _largest(table, write)):
        return NothingToCompare(f"no pair has a known {measure}")
    pairs = tuple(cell for at, cell in enumerate(cells) if cell[::-1] not in cells[:at])
    return ClosestPair(measure, pairs, write(table.loc[pairs[0]]))


@dataclass(frozen=True)
class TierMoves(Statement):
    """The moves between tiers in which two systems differ most, in whole percentage points. Empty if in none."""

    system: str
    other: str
    points: dict[tuple[str, str], int]  # by the tiers from and to
    partial: bool  # whether some rows cannot be compared

    def __str__(self) -> str:
        if not self.points:
            return f"{self.system} and {self.other} move between tiers alike{', where both have pairs' * self.partial}"
        moves = [f"{a} → {b} ({points:+} points)".replace("-", "−") for (a, b), points in self.points.items()]
        return f"{self.system} differs most from {self.other} in {listed(moves, 3)}"


def tier_moves(system: str, other: str, points: pd.DataFrame) -> Statement:
    """`points` is the difference of two transition matrices, rounded, and blank where either has no pairs."""
    if not (cells := _largest(points.abs(), str)):
        return NothingToCompare(f"no tier starts a pair under both {system} and {other}")
    largest = {cell: int(points.loc[cell]) for cell in cells if points.loc[cell]}
    return TierMoves(system, other, largest, bool(np.isnan(points.to_numpy()).any()))
