"""The visitor's kept studies: switching between them, and naming, copying, downloading and deleting one."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard import escape, server
from dashboard.library.base import all_files, file_size, size_text
from dashboard.library.study_files import as_zip
from dashboard.session import identity
from dashboard.session.visit import PASSING, Visit
from dashboard.state.workspace import Workspace
from dashboard.widgets import downloads
from dashboard.widgets.panel import note, notice
from metrics.analysis.view_state import ViewState
from metrics.analysis.wording import counted, listed

SERVERS = ""  # stands for the study that the server was started on


def _size(workspace: Workspace) -> str:
    return size_text(sum(map(file_size, all_files(workspace))))


def study_switch(visit: Visit) -> None:
    """A menu if there is anything to switch to; otherwise the study's name."""
    running, mine = server.current(), identity.my_studies()
    folders = {running.workspace.title: None} if running.workspace else running.datasets
    if not mine and visit.study is None and len(folders) < 2:
        note(visit.workspace.title)
        return
    names = {study or SERVERS: name for name, study in folders.items()}
    names[server.DEMO_STUDY if folders else SERVERS] = "Demo"
    titles = [listing.title for listing in mine]
    for listing in mine:
        names[listing.id] = listing.title + (f" ({listing.id[:4]})" if titles.count(listing.title) > 1 else "")
    names.setdefault(
        current := visit.study or SERVERS, visit.workspace.title if visit.workspace.has_systems else "No study"
    )
    key = f"switch-{current}-{names[current]}"
    switch = lambda: visit.open(st.session_state.pop(key) or None)  # noqa: E731
    st.selectbox("Study", list(names), list(names).index(current), names.__getitem__, key=key, on_change=switch)


def study_notices(visit: Visit) -> None:
    """What is not kept yet, or was lost on the way."""
    if visit.offered:
        what = "The demo" if visit.workspace.demo else "The study that the server was started on"
        text = f"{what} is never written to. Your change can go into a kept copy ({_size(visit.workspace)})."
        notice("warning", "Keep a copy?", text)
        with st.container(horizontal=True):
            st.button("Keep a copy with this change", type="primary", on_click=visit.keep_copy)
            st.button("Drop the change", on_click=setattr, args=(visit, "offered", None))
    if visit.editable and visit.kept and (names := server.current().library.interrupted(visit.kept)):
        held = {file.name for file in visit.workspace.files}
        if lost := [name for name in names if name not in held or name == names[0]]:
            notice(
                "serious",
                "An upload was cut short.",
                f"Check for {listed(lost, 20)}, and upload again what is missing.",
            )


def _where(visit: Visit) -> str:
    library, workspace = server.current().library, visit.workspace
    size = f"{counted(len(all_files(workspace)), 'file')}, {_size(workspace)}"
    if visit.read_only:
        return f"{size}. It is someone else's: you can change your view of it, but not its files."
    if visit.kept is None:
        return f"{size}. " + (
            "Your first upload starts a study of your own." if workspace.demo else "It is never written to."
        )
    if library.folder is None:
        return f"{size}. Kept in the server's memory until it stops. Download the zip to keep it longer."
    # A shared server's paths are its own business.
    place = (
        library.folder / visit.kept.id
        if identity.is_account() or not server.current().shared
        else "the server's library"
    )
    return f"{size}. Every change is kept at once, in {place}."


def _rename(visit: Visit, key: str) -> None:
    if title := st.session_state[key].strip():
        visit.edit(lambda workspace: replace(workspace, title=title))


def _new(visit: Visit) -> None:
    with visit.reporting():
        visit.start(Workspace(), ViewState())


def study_actions(visit: Visit) -> None:
    workspace = visit.workspace
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if visit.editable:
            key = f"title-{visit.study}-{workspace.title}"
            st.text_input("Name", workspace.title, 200, key=key, on_change=_rename, args=(visit, key), width=320)
        if workspace.saved_file and (visit.kept or visit.study):
            st.button("Close the saved evaluation", on_click=visit.close_saved)
        if all_files(workspace) and not visit.read_only:
            st.button("Copy" if visit.kept else "Keep a copy", icon=":material/content_copy:", on_click=visit.keep_copy)
        if all_files(workspace) and visit.editable:
            packed = partial(as_zip, workspace, visit.view.without(PASSING), visit.unusable)
            downloads.button("Download as a zip", packed, downloads.file_name([workspace.title], "zip"))
        if all_files(workspace) or not visit.editable:
            st.button("New study", icon=":material/add:", on_click=_new, args=(visit,))
        if visit.editable:
            with st.popover("Delete", icon=":material/delete:"):
                st.markdown(f"Delete **{escape.streamlit(workspace.title)}** and its files? This cannot be undone.")
                st.button("Delete it for good", type="primary", on_click=visit.delete)
    if visit.kept or all_files(workspace):
        note(_where(visit))
