"""Present: the story, one screen at a time."""

from __future__ import annotations

import plotly.graph_objects as go
import streamlit as st

from dashboard import escape
from dashboard.cards.story import Screen, room_palette, story
from dashboard.charts.style import CONFIG
from dashboard.markup import part
from dashboard.session import visit
from dashboard.widgets.choices import choose, chosen
from dashboard.widgets.health import show_serious
from dashboard.widgets.panel import missing, note
from metrics.analysis.view import View
from metrics.errors import Unavailable

CHART_PIXELS = 490  # with the bar and the heading above it, a screen fits 1280 × 720


def _step(by: int, screens: int) -> None:
    """Move from the screen that is chosen now, so that two quick presses move by two."""
    choose("screen", min(max(min(_position(), screens) + by, 1), screens))


def _position() -> int:
    return max(int(wanted), 1) if (wanted := chosen("screen") or "").isdecimal() and len(wanted) < 9 else 1


def _bar(view: View, at: int, screens: int) -> None:
    visitor = visit.current()
    segment = visitor.resolved and visitor.resolved.segment
    users = view.sample()
    with st.container(horizontal=True, vertical_alignment="center", key="story-bar"):
        with st.container(key="story-name"):
            st.title(escape.streamlit(visitor.workspace.title), anchor=False)
            note(f"Only one segment: {segment}, with {users}" if segment else users)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.button("Back", shortcut="Left", disabled=at == 1, on_click=_step, args=(-1, screens))
            st.text(f"{at} of {screens}")
            last = at == screens
            st.button("Next", type="primary", shortcut="Right", disabled=last, on_click=_step, args=(1, screens))
            leaving = {"present": None, "screen": None}
            st.button("Show the controls", type="tertiary", on_click=visitor.choose, args=(leaving,))


def _show(view: View, shown: Screen) -> None:
    palette = room_palette(view)
    st.html(part("question", shown, palette))
    shares = [2, 3] if isinstance(shown.body, go.Figure) else [1, 4]
    left, right = st.container(key="pair-story").columns(shares, gap="medium", vertical_alignment="center")
    left.html(part("figure", shown, palette))
    if isinstance(shown.body, go.Figure):
        large = {"tickfont": {"size": 18}, "title": {"font": {"size": 17}}}
        shown.body.update_layout(height=CHART_PIXELS, font={"size": 20}, xaxis=large, yaxis=large)
        right.plotly_chart(shown.body, config=CONFIG, alt=escape.line(shown.heading))
    else:
        right.html(part("tiles", shown.body, palette))


def show_story(view: View) -> None:
    """Show the chosen screen as soon as it is made, and the bar once it is known how many there are."""
    bar, wanted, screens = st.container(), _position(), list[Screen]()
    show_serious(view, most=1)
    place = st.container()
    try:
        with st.spinner("Computing"):
            for screen in story(view):
                screens.append(screen)
                if len(screens) == wanted:
                    with place:
                        _show(view, screen)
    except Unavailable as error:
        missing(view.metric.label, view.traced(error.lack))
    if 0 < len(screens) < wanted:
        with place:
            _show(view, screens[-1])
    with bar:
        _bar(view, min(wanted, len(screens) or 1), len(screens) or 1)
