"""A table of users, in which a click opens one of them."""

from __future__ import annotations

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.widgets.choices import choose
from dashboard.widgets.items import ROW_PIXELS


def user_rows(frame: pd.DataFrame, key: str, columns: dict[str, Any], blank: str = "–") -> None:
    """Show a frame whose column `user` holds the ids. `columns` has the look of the others."""
    shown = st.dataframe(
        frame,
        column_config={"user": st.column_config.TextColumn("User", pinned=True), **columns},
        hide_index=True,
        height=min(400, 3 + ROW_PIXELS * (len(frame) + 1)),
        placeholder=blank,
        key=key,
        on_select="rerun",
        selection_mode=["single-row", "single-cell"],
    )
    for row in [*shown.selection.rows, *(row for row, _ in shown.selection.cells)][:1]:
        choose("id", frame["user"].iloc[row])
        st.switch_page("views/user.py")
