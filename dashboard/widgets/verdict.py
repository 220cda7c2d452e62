"""The verdict on a page, and the baseline that a page compares with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from dashboard.cards.card import View
from dashboard.cards.findings import finding_groups
from dashboard.cards.scores import meaning
from dashboard.markup import part
from dashboard.widgets.panel import missing, notice, show_finding
from metrics.analysis.verdict import rests_on, verdict
from metrics.analysis.wording import inline
from metrics.errors import Unavailable


@contextmanager
def verdict_above(view: View) -> Iterator[None]:
    """Show the verdict at once. What it rests on is added after the block, as are the costs in a large study."""
    slot, metric = st.empty(), view.metric
    serious_findings = [finding for finding in view.evaluation.findings() if finding.level == "serious"]
    judge = partial(verdict, view.evaluation, metric, view.systems, view.baseline, view.test_config)
    try:
        with slot, st.spinner("Computing"):
            found = judge(costs=not view.is_slow)
    except Unavailable as error:
        with slot:
            missing(metric.label, view.traced(error.lack))
        for finding in serious_findings:
            show_finding(finding)
        yield
        return
    serious = finding_groups(serious_findings)
    around = f"{metric.label}: {meaning(metric)}", view.palette, serious
    slot.html(part("verdict", found, *around, "Trying other choices…" if len(view.scored()) > 1 else None))
    yield
    slot.html(part("verdict", judge(), *around, rests_on(view.evaluation, metric, view.systems, view.test_config)))


def with_scored_baseline(view: View) -> View:
    """The view with a baseline that has the main metric. The page says so if that is not the sidebar's."""
    usable = view.with_scored_baseline()
    if usable.baseline != view.baseline and len(view.scored()) > 1:
        label = view.palette.label
        why = f"{label(view.baseline)} has no {inline(view.metric.label)}. To choose, change “Baseline” in the sidebar."
        notice("info", f"The baseline here is {label(usable.baseline)}.", why)
    return usable
