"""A card on a page: its heading, its controls, its chart, and its details folded away."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import escape
from dashboard.cards.card import Card
from dashboard.cards.findings import finding_groups
from dashboard.charts.style import CONFIG, FEW, Palette, palette_of
from dashboard.cures import as_control, error_text, lack_text
from dashboard.markup import part
from dashboard.tables.matrix import Matrix
from dashboard.tables.sheet import Sheet
from dashboard.widgets.chart_menu import chart_menu
from metrics.analysis.statements.base import Statement
from metrics.analysis.view import View
from metrics.analysis.wording import counted
from metrics.errors import InputError, Unavailable
from metrics.findings import Finding
from metrics.lacks import Lack
from metrics.progress import Progress

MANY_USERS = 50_000  # above this, work that takes many seconds waits for a press
NOTES_SHOWN = "notes shown"  # in the session state, for one run of a page
QUIET_SECONDS = 0.5  # work that ends sooner shows no bar


def notice(level: str, title: str, text: str = "") -> None:
    st.html(part("notice", level, title, text))


def note(text: str) -> None:
    st.html(part("note", text))


def missing(topic: str, lack: Lack) -> None:
    notice("info", f"{topic}.", lack_text(lack))


def show_finding(finding: Finding) -> None:
    finding = finding.worded(as_control)
    notice(finding.level, finding.headline, f"{finding.action} {finding.effect}")


def show_grouped(findings: Iterable[Finding]) -> None:
    """A notice for each kind of finding, however many systems it concerns."""
    for group in finding_groups(list(findings)):
        notice(group.level, group.title, group.text)


def slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower())


def controls(name: str) -> DeltaGenerator:
    """A row of widgets, which the presentation mode hides."""
    return st.container(horizontal=True, vertical_alignment="bottom", key=f"controls-{slug(name)}")


@contextmanager
def progress() -> Iterator[Progress]:
    slot, began = st.empty(), time.monotonic()

    def report(step: str, done: float) -> None:
        if time.monotonic() - began > QUIET_SECONDS:
            slot.progress(min(done, 1.0), escape.streamlit(step))

    try:
        yield report
    finally:
        slot.empty()


class Panel:
    def __init__(self, topic: str, palette: Palette, worded: Callable[[str], str] = str) -> None:
        self.topic, self.palette, self._worded, self._head = topic, palette, worded, st.empty()
        self.key = f"chart-{slug(topic)}"

    def controls(self) -> DeltaGenerator:
        return controls(self.topic)

    def heading(self, heading: Statement | str, reading: str = "") -> None:
        """A plain string may only title what is shown; any claim about it is a statement."""
        self._write_head(self._worded(str(heading)), self._worded(reading))

    def _write_head(self, heading: str, reading: str) -> None:
        self._head.html(part("heading", self.palette.shorten(heading), self.palette.shorten(reading), self.topic))

    def show(self, card: Card, on_select: Callable[[], None] | None = None) -> None:
        """Show a card. With `on_select`, points can be selected, and the session state has them under `key`."""
        self._write_head(card.heading, card.reading)
        if isinstance(card.body, go.Figure):
            selecting: dict[str, Any] = (
                {"on_select": on_select, "selection_mode": ("points", "box")} if on_select else {}
            )
            st.plotly_chart(card.body, config=CONFIG, key=self.key, alt=escape.line(card.heading), **selecting)
        else:
            self.body(card.body)
        if not isinstance(card.body, Sheet):
            chart_menu(self.topic, slug(self.topic), card, self.palette)
        if card.details:
            with st.container(key=f"details-{slug(self.topic)}"), st.expander("The figures"):
                self.body(card.details)

    def body(self, table: Sheet | list[Matrix]) -> None:
        """Show a table, less the notes that one above it on the page has."""
        if isinstance(table, Sheet):
            said = st.session_state.setdefault(NOTES_SHOWN, set())
            table = replace(table, notes=[one for one in table.notes if one not in said])
            said.update(table.notes)
        st.html(part("sheet" if isinstance(table, Sheet) else "matrices", table, self.palette))


@contextmanager
def panel(topic: str, view: View | None) -> Iterator[Panel]:
    """A box for one card. If the card cannot be shown, the box says why, and the rest of the page goes on."""
    with st.container(border=True, height="stretch"):
        opened = Panel(topic, palette_of(view), view.worded) if view else Panel(topic, Palette([]))
        try:
            with st.spinner("Computing"):
                yield opened
        except Unavailable as error:
            with opened._head:
                missing(topic, view.traced(error.lack) if view else error.lack)
        except InputError as error:
            with opened._head:
                notice("warning", f"{topic}.", error_text(error))


def pair(name: str, view: View) -> list[DeltaGenerator]:
    """Two places side by side; one above the other where many systems need the width."""
    if len(view.systems) > FEW:
        return [st.container(), st.container()]
    return list(st.container(key=f"pair-{slug(name)}").columns(2))


def asked_for(view: View, label: str, *what: object) -> bool:
    """Whether to do work that takes many seconds in a large study. There it waits for a press, once for each `what`."""
    asked, key = st.session_state.setdefault("asked for", set()), (label, view.evaluation.metadata.audience_size, *what)
    if view.evaluation.metadata.audience_size <= MANY_USERS or key in asked:
        return True
    st.button(label, icon=":material/play_arrow:", on_click=asked.add, args=(key,))
    note(f"For {counted(view.evaluation.metadata.audience_size, 'user')} this takes a while, so it waits for you.")
    return False


@contextmanager
def folded(label: str, key: str = "") -> Iterator[bool]:
    """Yields whether it is open, so that nothing is computed until then."""
    with st.container(key=f"details-{slug(key or label)}"):
        expander = st.expander(label, key=f"open-{slug(key or label)}", on_change="rerun")
        with expander:
            yield bool(expander.open)
