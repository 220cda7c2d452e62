"""One visitor's own state."""

from __future__ import annotations

import streamlit as st

from dashboard.cures import error_text
from dashboard.state.opening import starting
from dashboard.state.workspace import Workspace
from metrics.errors import InputError


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        try:
            st.session_state["workspace"] = starting()
        except InputError as error:
            st.session_state["workspace"] = Workspace()
            tell(error_text(error))
    return st.session_state["workspace"]


def set_workspace(new: Workspace) -> None:
    """Another study brings its own settings: the old one's threshold would silently misjudge it."""
    old = workspace()
    if new.job is not old.job or new.saved is not old.saved:
        st.session_state["reset"] = True
    st.session_state["workspace"] = new


def tell(message: str) -> None:
    """Keep an error for the next run to show."""
    st.session_state.setdefault("messages", []).append(message)


def take_messages() -> list[str]:
    return st.session_state.pop("messages", [])
