"""The controls on the Data page that group systems as the seeds of one."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from dashboard import escape
from dashboard.session.visit import Visit
from dashboard.state import seeds
from dashboard.widgets.panel import note
from metrics.analysis.wording import listed


def _group(visit: Visit, systems: Sequence[str], name: str) -> None:
    visit.edit(lambda workspace: seeds.grouped(workspace, systems, name))


def _group_chosen(visit: Visit) -> None:
    if systems := st.session_state["seed-systems"]:
        _group(visit, systems, st.session_state["seed-name"])
    else:
        visit.messages.append("No system is chosen. Choose those that are seeds of one system.")


def seed_groups(visit: Visit) -> None:
    if visit.read_only:
        return
    for name, systems in seeds.offered_groups(visit.workspace).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            label = f"Group as seeds of {escape.streamlit(name)}"
            st.button(
                label, key=f"once-group-{name}", icon=":material/stacks:", on_click=_group, args=(visit, systems, name)
            )
            note(f"{listed(systems)}: each now counts as a system of its own.")
    if len(systems := seeds.ungrouped(visit.workspace)) > 1:
        with st.popover("Group as seeds", icon=":material/stacks:"), st.form("seed-group", border=False):
            st.multiselect("Trainings of one model", systems, key="seed-systems")
            st.text_input("Name of the system", max_chars=200, key="seed-name")
            st.form_submit_button("Group", type="primary", on_click=_group_chosen, args=(visit,))
