"""The verdict at the top of a page."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from dashboard.cards.scores import meaning
from dashboard.charts.style import palette_of
from dashboard.markup import part
from dashboard.widgets.panel import missing
from metrics.analysis.verdict import verdict, whole_verdict
from metrics.analysis.view import View
from metrics.errors import Unavailable


@contextmanager
def verdict_above(view: View) -> Iterator[None]:
    """Show the verdict at once. What it rests on is added after the block, as are the costs in a large study."""
    slot, metric = st.empty(), view.metric
    try:
        with slot, st.spinner("Computing"):
            found = verdict(view, costs=not view.is_slow)
    except Unavailable as error:
        with slot:
            missing(metric.label, view.traced(error.lack))
        yield
        return
    around = f"{metric.label}: {view.worded(meaning(metric))}", palette_of(view)
    slot.html(part("verdict", found, *around, pending="How much" in found.points))
    yield
    slot.html(part("verdict", whole_verdict(view), *around))
