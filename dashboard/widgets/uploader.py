"""The uploader of the Data page."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

import streamlit as st

from dashboard.session.visit import Visit
from dashboard.widgets.panel import progress
from metrics.inputs import Upload


def _free(ids: Iterable[str]) -> None:
    """Drop the uploaded bytes that Streamlit holds. No public call does, so if this one is gone they stay a session."""
    with suppress(ImportError, AttributeError, TypeError):
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        context = get_script_run_ctx()
        for id in ids:
            context.uploaded_file_mgr.remove_file(context.session_id, id)  # type: ignore[union-attr]


def uploader(visit: Visit) -> None:
    # A new key empties the uploader, so that the study alone holds the files.
    round = st.session_state.setdefault("upload-round", 0)
    label = (
        "Drop each system's results and the truth, or a log of impressions. History, items and users add more views."
    )
    if files := st.file_uploader(label, accept_multiple_files=True, key=f"upload-{round}"):
        with progress() as report, st.spinner("Reading"):
            visit.add_uploads([Upload(file.name, file.getvalue()) for file in files], report)
        _free(file.file_id for file in files)
        st.session_state["upload-round"] += 1
        st.rerun()
