"""A sortable table of items."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import escape

LAZY_ROWS = 5_000  # from here up the browser fetches only the rows in view
ROW_PIXELS = 35


def _select(key: str, on_select: Callable[[int | None], None]) -> None:
    """Move the tick to the row that was clicked, so that a selected cell is always the latest choice."""
    selection = st.session_state[key].selection
    rows = [row for row, _ in selection.cells] or selection.rows
    st.session_state[key] = {"selection": {"rows": rows, "cells": []}}
    on_select(rows[0] if rows else None)


def item_table(
    frame: pd.DataFrame,
    height: int = 400,
    predictions: Mapping[str, pd.Series] | None = None,
    key: str | None = None,
    on_select: Callable[[int | None], None] | None = None,
) -> None:
    """Show the columns of `frame` that are named below. `predictions` adds a column for each system, by item code.

    With a `key` and `on_select`, the reader can tick a row or click into it. `on_select` is given its position.
    """
    column, predictions = st.column_config, predictions or {}
    predicted = {
        f"predicted {at}": column.NumberColumn(escape.line(f"Predicted by {system}"), format="%.2f")
        for at, system in enumerate(predictions)
    }
    frame = frame.assign(**dict(zip(predicted, predictions.values(), strict=True)))
    frame = frame.round({"hit_rate": 3, "misses": 1})  # a column's `step` cuts digits off without rounding
    averaged = "misses" in frame and (frame["misses"] % 1).any()  # over seeds or folds
    described = {
        "item": column.TextColumn("Item"),
        "title": column.TextColumn("Title"),
        "lists": column.NumberColumn("Lists", format="localized"),
        "hits": column.NumberColumn("Hits", format="localized"),
        "hit_rate": column.NumberColumn("Hit rate", format="percent", step=0.001),
        "misses": column.NumberColumn("Misses", format="localized", step=0.1 if averaged else 1),
        "liked": column.NumberColumn("Relevant to", format="localized"),
        "age": column.TextColumn("Age", help="From its first row in the history to the history's end."),
        "rating": column.NumberColumn("Rating"),
        **predicted,
        "relevant": column.CheckboxColumn("Relevant"),
        "popularity": column.NumberColumn("Popularity", format="localized", help="Its users in the history."),
        "tier": column.TextColumn("Tier"),
        "categories": column.TextColumn("Categories"),
        "blocked": column.CheckboxColumn("Blocked"),
    }
    selecting: dict[str, Any] = {"key": key, "on_select": partial(_select, key, on_select)} if key and on_select else {}
    st.dataframe(
        frame[[name for name in described if name in frame]],
        column_config=described,
        hide_index=True,
        height=height if ROW_PIXELS * (len(frame) + 1) > height else "auto",
        lazy=len(frame) > LAZY_ROWS and not selecting,
        placeholder="–",
        selection_mode=["single-row", "single-cell"],
        **selecting,
    )
