"""Present: the story, one screen at a time."""

from __future__ import annotations

import plotly.graph_objects as go
import streamlit as st

from dashboard import escape
from dashboard.cards.story import SCREENS, Screen, screen
from dashboard.charts.style import CONFIG, palette_of
from dashboard.markup import part
from dashboard.session import visit
from dashboard.widgets.choices import choose, chosen
from dashboard.widgets.health import show_serious
from dashboard.widgets.panel import missing, note
from metrics.analysis.view import View
from metrics.errors import Unavailable

CHART_PIXELS = 530  # with the bar above it, a screen fits 1280 × 720


def _position() -> int:
    numbers = [str(number) for number in range(1, len(SCREENS) + 1)]
    if (wanted := chosen("screen") or "1") not in numbers:
        note(f"The story has no screen “{wanted}”.")
        return 1
    return int(wanted)


def _bar(view: View, at: int) -> None:
    visitor = visit.current()
    segment = visitor.resolved and visitor.resolved.segment
    users = view.sample()
    with st.container(horizontal=True, vertical_alignment="center", key="story-bar"):
        with st.container(key="story-name"):
            st.title(escape.streamlit(visitor.workspace.title), anchor=False)
            note(f"Only one segment: {segment}, with {users}" if segment else users)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.button("Back", shortcut="Left", disabled=at == 1, on_click=choose, args=("screen", at - 1))
            st.text(f"{at} of {len(SCREENS)}")
            last = at == len(SCREENS)
            st.button("Next", type="primary", shortcut="Right", disabled=last, on_click=choose, args=("screen", at + 1))
            leaving = {"present": None, "screen": None}
            st.button("Show the controls", type="tertiary", on_click=visitor.choose, args=(leaving,))


def _show(view: View, shown: Screen) -> None:
    words = part("words", shown, palette_of(view))
    if shown.body is None:
        st.html(words + (part("tiles", shown.rows, palette_of(view)) if shown.rows else ""))
        return
    left, right = st.container(key="pair-story").columns([2, 3], gap="large", vertical_alignment="center")
    left.html(words)
    if isinstance(shown.body, go.Figure):
        shown.body.update_layout(height=min(CHART_PIXELS, 1.5 * (shown.body.layout.height or CHART_PIXELS)))
        right.plotly_chart(shown.body, config=CONFIG, alt=escape.line(shown.heading))
    else:
        right.html(part("matrices" if isinstance(shown.body, list) else "sheet", shown.body, palette_of(view)))


def show_story(view: View) -> None:
    at = _position()
    _bar(view, at)
    show_serious(view, most=1)
    question = list(SCREENS)[at - 1]
    try:
        with st.spinner("Computing"):
            shown = screen(view, question)
    except Unavailable as error:
        missing(question.removesuffix("?"), view.traced(error.lack))
    else:
        _show(view, shown)
