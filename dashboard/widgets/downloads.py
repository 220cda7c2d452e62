"""Download buttons. A file is made only when its button is pressed."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import pyarrow as pa
import streamlit as st

from dashboard.session import visit
from dashboard.tables import bulk
from dashboard.tables.scores import recipe_notes
from dashboard.tables.sheet import WRITERS, Sheet
from metrics.analysis.view import View

MOST_LETTERS = 40
ICON = ":material/download:"


def file_name(parts: Sequence[str], ending: str) -> str:
    """A name that any file system takes."""
    return "_".join(re.sub(r"[^\w.]+", "-", part).strip("-.")[:MOST_LETTERS] for part in parts) + f".{ending}"


def provenance_of_view() -> list[str]:
    """The study, the settings, the segment and the number of users. They go into each export's name and notes."""
    visitor = visit.current()
    return [visitor.workspace.title, *(visitor.resolved.protocol() if visitor.resolved else ())]


def button(label: str, make: Callable[[], str | bytes], file_name: str, primary: bool = False, hint: str = "") -> None:
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    st.download_button(
        label, make, file_name, key=f"get-{file_name}", on_click="ignore", icon=ICON, type=kind, help=hint or None
    )


def sheet_menu(stem: str, view: View, make: Callable[[str], Sheet], title: str | None = None) -> None:
    """Offer a table of the view in each format, which `make` is given. `title` is that of a study that is not open."""
    provenance = provenance_of_view() if title is None else [title, *view.protocol()]

    def write(format: str) -> str:
        sheet = make(format)
        notes = [*sheet.notes, *recipe_notes(view.evaluation.metadata.recipes, view.systems)]
        return WRITERS[format](
            replace(sheet, notes=[*notes, f"{'; '.join(provenance)}."], display_names=view.display_names)
        )

    text_menu(stem, write, provenance)


def text_menu(stem: str, make: Callable[[str], str], provenance: Sequence[str]) -> None:
    def write(format: str) -> bytes:
        # Excel takes a CSV file for UTF-8 only if it begins with a byte-order mark.
        return make(format).encode("utf-8-sig" if format == "csv" else "utf-8")

    with st.popover("Download", icon=ICON):
        for label, format, ending in (("CSV", "csv", "csv"), ("Markdown", "markdown", "md"), ("LaTeX", "latex", "tex")):
            button(label, partial(write, format), file_name([stem, *provenance], ending))


def table_menu(
    stem: str, make: Callable[[], pa.Table], rows: int, label: str = "Download", exact: bool = False
) -> None:
    """`rows` is at least the table's number of rows. `exact` keeps ids as they are in CSV, for a program to read."""
    endings = {"CSV": "csv", "Parquet": "parquet"} | ({"Excel": "xlsx"} if rows <= bulk.SHEET_ROWS else {})
    with st.popover(label, icon=ICON):
        for name, ending in endings.items():
            button(
                name,
                partial(lambda ending: bulk.to_bytes(make(), ending, exact), ending),
                file_name([stem, *provenance_of_view()], ending),
            )


def run_menu(system: str, make: Callable[[], pa.Table], key: str) -> None:
    """A system's lists, as a file that Recscope reads again. Ids are written as they are."""
    with st.popover("Download as a run", icon=ICON):
        for label, ending in (("CSV", "csv"), ("Parquet", "parquet")):
            data = partial(lambda ending: bulk.to_bytes(make(), ending, exact=True), ending)
            st.download_button(label, data, file_name([system], ending), key=f"{key}-{ending}", on_click="ignore")
