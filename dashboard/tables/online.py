"""Interleaving's results as sheets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.wording import MISSING, formatter, p_value
from metrics.stats.significance import TestConfig

if TYPE_CHECKING:
    import pandas as pd


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows in Python's own types, with None for a blank."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def records_sheet(frame: pd.DataFrame) -> Sheet:
    """Every column in full, for CSV."""
    heads = [Head(name, frame[name].dtype.kind in "iuf") for name in frame]
    return Sheet(heads, [[Cell("" if v is None else str(v), v) for v in row.values()] for row in records(frame)])


def judgement_sheet(comparisons: pd.DataFrame, alpha: float) -> Sheet:
    write = formatter([0.5], signed=True)
    numbers = ("Wins / ties / losses", "Preference", f"{TestConfig(alpha=alpha).level} interval", "p", "p by user")
    rows = [
        [
            Cell(row["system"], system=True),
            Cell(row["baseline"], system=True),
            Cell(f"{row['wins']:,} / {row['ties']:,} / {row['losses']:,}"),
            Cell(write(row["preference"])),
            Cell(MISSING if row["low"] is None else f"{write(row['low'])} to {write(row['high'])}"),
            Cell(p_value(row["p"])),
            Cell(p_value(row["user_p"])),
            Cell(row["winner"] or "no clear winner"),
        ]
        for row in records(comparisons)
    ]
    return Sheet([Head("System", False), Head("Against", False), *map(Head, numbers), Head("Winner", False)], rows)


def plan_sheet(needs: pd.DataFrame, power: float) -> Sheet:
    def users(count: int | None) -> Cell:
        return Cell(MISSING if count is None else f"{count:,}")

    rows = [
        [
            Cell(row["click_model"]),
            users(row["interleaving_users"]),
            users(row["ab_users"]),
            Cell(MISSING if row["ratio"] is None else f"{row['ratio']:,g}"),
            Cell(row["interleaving_favours"] or "neither"),
        ]
        for row in records(needs)
    ]
    heads = [Head("Simulated clicks", False), Head("Users, interleaving"), Head("Users, A/B test"), Head("Ratio")]
    note = f"Simulated: rough sizes for {power:.0%} power, {needs['system'][0]} against {needs['baseline'][0]}."
    return Sheet([*heads, Head("Favours", False)], rows, [note])
