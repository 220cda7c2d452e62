"""The findings: all of them on the Data page, and the serious ones above every page."""

from __future__ import annotations

import streamlit as st

from dashboard.cards import conventions
from dashboard.cards.findings import Group, finding_groups, health
from dashboard.charts.style import palette_of
from dashboard.widgets.choices import choose
from dashboard.widgets.panel import Panel, controls, folded, note, notice
from metrics.analysis.view import View
from metrics.analysis.wording import counted
from metrics.errors import Unavailable

MOST_BANNERS = 3


def _accept_button(view: View, group: Group, at: int) -> None:
    """One press accepts a serious finding, and another takes that back."""
    if group.level == "serious":
        allowed = set(view.evaluation.settings.allow)
        label = "Stop accepting it" if group.code in allowed else "Accept it, and name a winner anyway"
        with controls(f"accept-{at}"):
            key = f"accept-{group.code}-{at}-{group.code in allowed}"  # so that a second click does not undo the first
            st.button(label, key=key, on_click=choose, args=("allow", sorted(allowed ^ {group.code}) or ["none"]))


def show_serious(view: View, most: int = MOST_BANNERS) -> None:
    """Show a banner for each kind of serious finding about what is in view."""
    groups = finding_groups(view.serious)
    for at, group in enumerate(groups[:most]):
        notice(group.level, palette_of(view).shorten(group.title), group.text)
        _accept_button(view, group, at)
    if len(groups) > most:
        notice("serious", f"The Data page has {counted(len(groups) - most, 'more serious finding')}.")


def show_findings(panel: Panel, view: View) -> None:
    """List every finding, gravest first, with its examples folded away."""
    findings = view.findings
    panel.heading(health(findings))
    for at, group in enumerate(finding_groups(findings)):
        notice(group.level, group.title, group.text)
        _accept_button(view, group, at)
        if group.sheet is None:
            continue
        ties = ", and the best and worst case" if group.code == "tied-scores" else ""
        with folded(f"Where, with examples{ties}", key=f"{group.code}-{at}") as is_open:
            if is_open:
                panel.body(group.sheet)
            for system in group.systems if is_open and ties else ():
                _show_ties(panel, view, system)


def _show_ties(panel: Panel, view: View, system: str) -> None:
    try:
        with st.spinner("Computing"):
            card = conventions.ties(view, system)
    except Unavailable as reason:
        note(f"The best and worst case {reason}.")
        return
    note(f"{card.heading}. {card.reading}")
    panel.body(card.body)
