"""One file on the Data page: its role, name and columns, all changeable, with a preview."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dashboard import escape
from dashboard.session import visit
from dashboard.state import edits
from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from dashboard.widgets.panel import note, notice, show_finding
from metrics.analysis.wording import counted, listed, replication
from metrics.engine.contents import TOP_ROWS
from metrics.kinds import KINDS, REQUIRED, ROLES, SYSTEM_KINDS, TABLES
from metrics.run_key import RunKey, replicate_label

GUESS, NONE = "(guess)", "(none)"
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1254", "shift_jis", "gb18030", "euc_kr")


def editing(
    widget: Callable[..., Any], label: str, key: str, value: Any, change: Callable[..., Workspace], **look: Any
) -> None:
    """Draw a widget that shows a value of the study as it is kept. `change(workspace, new_value)` is its edit."""
    visitor = visit.current()
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def edit() -> None:
        new = st.session_state[key]
        visitor.edit(lambda workspace: change(workspace, new))

    widget(label, key=key, on_change=edit, disabled=visitor.read_only, **look)


def edit_button(label: str, key: str, change: Callable[..., Workspace], *arguments: Any, **look: Any) -> None:
    """Draw a button whose edit is `change(workspace, *arguments)`. The key must say what it acts on."""
    visitor = visit.current()
    edit = partial(visitor.edit, lambda workspace: change(workspace, *arguments))
    st.button(label, key=f"once-{key}", on_click=edit, disabled=visitor.read_only, **look)


# Streamlit keeps a callback for the whole session. So these hold a file's token, and not the file with all its rows.
def _set_column(token: str, role: str, workspace: Workspace, header: str) -> Workspace:
    return edits.with_column(workspace, token, role, {GUESS: None, NONE: ""}.get(header, header))


def _set_field(token: str, field: str, workspace: Workspace, value: Any) -> Workspace:
    if field == "kind":
        return edits.with_role(workspace, token, value)
    if field == "system":
        return edits.renamed(workspace, token, value)
    value = value if field == "encoding" else replicate_label(value) or None
    return edits.with_fields(workspace, token, **{field: value})


def _column_pickers(file: File, headers: tuple[str, ...]) -> None:
    kind, used = file.entry.kind, dict(file.contents.columns) | dict(file.entry.columns)
    with st.container(horizontal=True):
        for role in ROLES[kind]:
            current = used.get(role) or (GUESS if role in REQUIRED[kind] or file.contents.error else NONE)
            options = list(dict.fromkeys([GUESS, *([] if role in REQUIRED[kind] else [NONE]), *headers, current]))
            label, change = f"{role.replace('_', ' ').capitalize()} column", partial(_set_column, file.token, role)
            editing(st.selectbox, label, f"{file.token}-{kind}-{role}", current, change, options=options, width=150)


def _role_and_name(file: File) -> None:
    entry, systems = file.entry, file.contents.systems

    def field(widget: Callable[..., Any], label: str, name: str, value: Any, **look: Any) -> None:
        editing(widget, label, f"{file.token}-{name}", value, partial(_set_field, file.token, name), **look)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind, hint = (None, None) if entry.unsure else (entry.kind, TABLES[entry.kind].help)
        field(st.selectbox, "Role", "kind", kind, options=KINDS, index=kind and 0, help=hint, width=150)
        if kind in SYSTEM_KINDS and len(systems) < 2:
            field(st.text_input, "System name", "system", entry.system or file.system or "", max_chars=200, width=316)
        for role in ("seed", "fold"):
            if kind and role in ROLES[kind] and len({getattr(place, role) for place in file.places}) < 2:
                field(st.text_input, role.capitalize(), role, getattr(entry, role) or "", max_chars=20, width=80)
        misread = file.contents.error or any("encoding" in one.code for one in file.contents.findings)
        if entry.encoding or (misread and kind):
            options = list(dict.fromkeys([*filter(None, [entry.encoding]), *ENCODINGS]))
            look = {"index": None, "placeholder": "detected", "accept_new_options": True, "width": 150}
            field(st.selectbox, "Encoding", "encoding", entry.encoding, options=options, **look)
        edit_button("Remove", f"remove-{file.token}", edits.without_file, file.token, icon=":material/delete:")


def _first_rows(file: File) -> None:
    left, right = st.columns(2)
    if file.preview:
        with left:
            note(f"As written ({file.contents.layout or file.preview.layout}):")
            st.dataframe(file.preview.rows.head(TOP_ROWS), hide_index=True)
    if file.first_rows is not None:
        with right:
            note("As understood:")
            st.dataframe(file.first_rows, hide_index=True)


def _as_runs(workspace: Workspace, tokens: list[str]) -> Workspace:
    for token in tokens:
        workspace = edits.with_role(workspace, token, "run") if workspace.file(token).entry.unsure else workspace
    return workspace


def unsure_files(workspace: Workspace) -> None:
    """Ask for the roles that could not be told. Such files are most often runs, so one press settles them all."""
    unsure = {file.token: file.name for file in workspace.files if file.entry.unsure}
    if (names := list(unsure.values())) and not visit.current().read_only:
        what, answer = ("are", "They are all runs") if names[1:] else ("is", "It is a run")
        notice("warning", f"What {what} {listed(names)}?", "Choose a role under Files, or confirm the likeliest here.")
        edit_button(answer, "runs", _as_runs, list(unsure), type="primary")


def file_editor(file: File, problem: str | None) -> None:
    contents, kind = file.contents, file.entry.kind
    role = f"{kind} of {listed(contents.systems)}" if contents.systems else kind
    runs = [RunKey("", place.seed, place.fold) for place in file.places]
    if replicates := replication({*runs}) or (runs and runs[0].replicate):
        role += f" · {replicates}"
    facts = "not used" if problem else f"{role} · {counted(contents.rows, 'row')}"
    doubtful = any(finding.level != "info" for finding in contents.findings)
    icon = ":material/error:" if problem else ":material/warning:" if doubtful else ":material/check:"
    label = f"**{escape.streamlit(file.name)}** · {escape.streamlit(facts)}"
    # The label changes with an edit, which would close the expander; so its state is kept apart.
    opened = st.session_state.setdefault("open-files", {})
    key = f"file-{file.token}"
    expander = st.expander(label, opened.get(key, bool(problem)), key=key, icon=icon, on_change="rerun")
    opened[key] = bool(expander.open)
    if not expander.open:
        return
    with expander:
        if problem:
            notice("serious", "Not used.", problem)
        _role_and_name(file)
        if not file.entry.unsure and file.preview:
            _column_pickers(file, file.preview.headers)
        _first_rows(file)
        for finding in contents.findings:
            show_finding(finding)
