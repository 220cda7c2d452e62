"""The uploader of the Data page."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.session.visit import Visit
from dashboard.widgets.panel import progress
from metrics.inputs import Upload


def _free(files: Sequence[UploadedFile]) -> None:
    """Streamlit holds uploaded bytes until the session ends, and has no public call that drops them sooner."""
    if context := get_script_run_ctx():
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]


def uploader(visit: Visit) -> None:
    # A new key empties the uploader, so that the study alone holds the files.
    round = st.session_state.setdefault("upload-round", 0)
    label = "Drop a result file for each system, and the truth. History, items and users add more views."
    if files := st.file_uploader(label, accept_multiple_files=True, key=f"upload-{round}"):
        with progress() as report, st.spinner("Reading"):
            visit.add_uploads([Upload(file.name, file.getvalue()) for file in files], report)
        _free(files)
        st.session_state["upload-round"] += 1
        st.rerun()
