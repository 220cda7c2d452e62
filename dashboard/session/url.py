"""The study and the view in the URL, so that a reload, Back and a link all show the same."""

from __future__ import annotations

from collections.abc import Mapping

import streamlit as st

from dashboard.resources import STATIC
from dashboard.session.links import RENAMES, STUDY, WHOLE
from dashboard.session.visit import Visit
from metrics.analysis.view_state import is_choice
from metrics.analysis.wording import listed

SCRIPT = (STATIC / "app.js").read_text(encoding="utf-8")


def follow(visit: Visit, page: str) -> None:
    """Read the URL if the browser changed it, as on arriving and on Back. Otherwise write it."""
    incoming = {name: st.query_params.get_all(name) for name in st.query_params}
    last_page, written = st.session_state.get("url", (None, None))
    if key := incoming.pop("key", None):  # a good one never gets this far
        visit.messages.append("The key in this link is wrong or used up. Open the link that `recscope` printed.")
    with st.container(key="hidden"):
        st.html(f"<script>{SCRIPT}</script>", unsafe_allow_javascript=True)
    visit.moved |= written is not None and page != last_page and not incoming  # the navigation empties the URL
    if written is None or (not visit.moved and incoming != written):
        _report_unknown(visit, incoming)
        visit.arrive(incoming)
    if visit.moved or key:
        st.query_params.from_dict(incoming := visit.link())
    st.session_state["url"], visit.moved = (page, incoming), False


def _report_unknown(visit: Visit, parameters: Mapping[str, list[str]]) -> None:
    names = (name for name in parameters if name not in (STUDY, WHOLE, RENAMES) and not name.startswith("utm_"))
    if unknown := [f"'{name}'" for name in names if not is_choice(name)]:
        visit.messages.append(f"The link has {listed(unknown)}, which is no choice of this dashboard.")
