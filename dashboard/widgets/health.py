"""The findings on the Data page, gravest first."""

from __future__ import annotations

import streamlit as st

from dashboard.cards import conventions
from dashboard.cards.card import View
from dashboard.cards.findings import finding_groups, health
from dashboard.widgets.panel import Panel, folded, note, notice
from metrics.errors import Unavailable


def show_findings(panel: Panel, view: View) -> None:
    findings = view.evaluation.findings()
    panel.heading(health(findings))
    for at, group in enumerate(finding_groups(findings)):
        notice(group.level, group.title, group.text)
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
