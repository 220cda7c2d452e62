"""The visitor's kept studies: switching between them, and naming, copying, downloading and deleting one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import streamlit as st

from dashboard import escape, server
from dashboard.library.base import size_text, total_size
from dashboard.library.study_files import as_zip
from dashboard.session import identity
from dashboard.session.links import PASSING
from dashboard.session.visit import Visit
from dashboard.state.workspace import Workspace
from dashboard.widgets import downloads
from dashboard.widgets.files import editing
from dashboard.widgets.panel import note, notice
from metrics.analysis.view_state import FLAGS
from metrics.analysis.wording import counted, listed

BARE = ""  # stands for the study at the server's bare address


def _size(workspace: Workspace) -> str:
    return size_text(total_size(workspace.job.files))


def _way_in(visit: Visit, owns_any: bool) -> None:
    """Tell a browser that may have lost its cookies, or come by another address, how to be the owner again."""
    library, shared = server.current().library, server.current().shared
    if visit.read_only and not library.folder:
        note("Is this study yours? Open it in the browser, and at the address, where you made it.")
    elif visit.read_only or (not owns_any and not shared and library.folder and library.listings()):
        note("To have your kept studies in this browser, open the link with ?key= that recscope printed.")


def study_switch(visit: Visit) -> None:
    """Draw a menu of studies if there is anything to switch to, and otherwise the study's name."""
    mine, folders = identity.my_studies(), visit.datasets
    _way_in(visit, bool(mine))
    names = {study or BARE: name for name, study in folders.items()}
    names[server.DEMO_STUDY if folders else BARE] = "Demo"
    names |= {listing.id: listing.title for listing in mine}
    current = visit.study or BARE
    if not mine and len(folders) < 2 and current == next(iter(names)):
        note(visit.workspace.title)
        return
    names.setdefault(current, visit.workspace.title if visit.workspace.has_systems else "No study")
    # A menu tells its options apart by their labels.
    counts = Counter(names.values())
    labels = {id: f"{name} ({id[:4] or 'start'})" if counts[name] > 1 else name for id, name in names.items()}
    key = f"switch-{current}-{labels[current]}"
    switch = lambda: visit.open(st.session_state.pop(key) or None)  # noqa: E731
    st.selectbox("Study", list(labels), list(labels).index(current), labels.__getitem__, key=key, on_change=switch)
    kept = visit.workspace.view
    if visit.editable and (other := [name for name in FLAGS if visit.view.all(name) != kept.all(name)]):
        note(f"This tab differs from the study as it is kept, in {listed(other)}.")
        st.button("Show it as it is kept", type="tertiary", on_click=visit.open, args=(visit.study,))


def study_notices(visit: Visit) -> None:
    """Say what has just happened, what is not kept yet or was lost on the way, and how to get in."""
    for text in visit.news:
        notice("info", "", text)
    visit.news.clear()
    if visit.study is None and server.current().datasets and not visit.datasets:
        notice(
            "info", "This is the demo.", "To see the study on this server, open the link that it printed at its start."
        )
    if visit.offered:
        what = "The demo" if visit.workspace.demo else "The study that the server was started on"
        text = f"{what} is never written to. Your change can go into a kept copy ({_size(visit.workspace)})."
        notice("warning", "Keep a copy?", text)
        with st.container(horizontal=True):
            st.button("Keep a copy with this change", type="primary", on_click=visit.keep_copy)
            st.button("Drop the change", on_click=visit.offered.clear)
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
    size = f"{counted(len(workspace.files) or len(workspace.job.files), 'file')}, {_size(workspace)}"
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


def _titled(workspace: Workspace, title: str) -> Workspace:
    return workspace.changed(title=title.strip() or workspace.title)


def _zipped(visit: Visit) -> Callable[[], bytes]:
    workspace, view = visit.workspace, visit.view.without(PASSING)
    unusable = visit.resolved.problems if visit.resolved else None
    return lambda: as_zip(workspace.with_view(view, unusable).checked_job)


def _new(visit: Visit) -> None:
    with visit.reporting():
        visit.start(Workspace())


def study_actions(visit: Visit) -> None:
    workspace = visit.workspace
    has_files = workspace.files or workspace.saved_file
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if visit.editable:
            editing(st.text_input, "Name", f"title-{visit.study}", workspace.title, _titled, max_chars=200, width=320)
        if workspace.saved_file and visit.kept:
            st.button("Close the saved evaluation", on_click=visit.close_saved)
        if has_files and not visit.read_only:
            st.button("Copy" if visit.kept else "Keep a copy", icon=":material/content_copy:", on_click=visit.keep_copy)
        if has_files and visit.editable:
            downloads.button("Download as a zip", _zipped(visit), downloads.file_name([workspace.title], "zip"))
        if has_files or not visit.editable:
            st.button("New study", icon=":material/add:", on_click=_new, args=(visit,))
        if visit.editable:
            with st.popover("Delete", icon=":material/delete:"):
                st.markdown(f"Delete **{escape.streamlit(workspace.title)}** and its files? This cannot be undone.")
                st.button("Delete it for good", type="primary", on_click=visit.delete)
    if visit.kept or has_files:
        note(_where(visit))
