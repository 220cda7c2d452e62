"""One file on the Data page: its role, name and columns, all changeable, with a preview."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dashboard import escape
from dashboard.session import visit
from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from dashboard.widgets.panel import note, notice, show_finding
from metrics.analysis.wording import counted, listed, replication
from metrics.engine.contents import TOP_ROWS
from metrics.engine.job import SYSTEM_KINDS
from metrics.inputs import KINDS, REQUIRED, ROLES
from metrics.run_key import RunKey, replicate_label

GUESS, NONE = "(guess)", "(none)"
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1254", "shift_jis", "gb18030", "euc_kr")


def _replace(file: File, new: File | None, renames: tuple[str, str] | None = None) -> None:
    token = file.token

    def change(workspace: Workspace) -> Workspace:
        workspace = workspace.with_file(token, new)
        return workspace.with_renamed_parent(*renames) if renames else workspace

    visit.current().edit(change, renames)


def _on_file(change: Callable[..., None], token: str, *arguments: Any) -> None:
    """Streamlit keeps a callback's arguments for the whole session. A token there lets a removed file be freed."""
    for file in visit.current().workspace.files:
        if file.token == token:
            change(file, *arguments)


def _set_kind(file: File, key: str) -> None:
    kind = st.session_state.pop(key)
    _replace(file, file.changed(kind=kind, columns={}, system=file.entry.system if kind in SYSTEM_KINDS else None))


def _set_name(file: File, key: str) -> None:
    """The view follows a run to its new name. It stays if the old name keeps a run, or another file of this role."""
    renamed, others = file.renamed(st.session_state.pop(key).strip() or None), visit.current().workspace.usable
    old, new = "".join(file.contents.systems), "".join(renamed.contents.systems)
    staying = {p.kind for other in others if other.token != file.token for p in other.places if p.system == old}
    follows = not staying & {"run", file.entry.kind}
    _replace(file, renamed, (old, new) if follows and old and new else None)


def _set_replicate(role: str, file: File, key: str) -> None:
    _replace(file, file.changed(**{role: replicate_label(st.session_state.pop(key)) or None}))


def _set_encoding(file: File, key: str) -> None:
    _replace(file, file.changed(encoding=st.session_state.pop(key)))


def _set_column(file: File, role: str, key: str) -> None:
    header, used = st.session_state.pop(key), dict(file.contents.columns) | dict(file.entry.columns)
    columns = {other: taken for other, taken in file.entry.columns.items() if other != role and taken != header}
    if header != GUESS:
        columns[role] = "" if header == NONE else header
        # Taking another role's column gives that role this one's, so that a swap takes one step.
        columns |= {other: used[role] for other in used if other != role and used[other] == header and used.get(role)}
    _replace(file, file.changed(columns=columns))


def _column_pickers(file: File, headers: tuple[str, ...]) -> None:
    kind, used = file.entry.kind, dict(file.contents.columns) | dict(file.entry.columns)
    with st.container(horizontal=True):
        for role in ROLES[kind]:
            current = used.get(role) or (GUESS if role in REQUIRED[kind] or file.contents.error else NONE)
            options = list(dict.fromkeys([GUESS, *([] if role in REQUIRED[kind] else [NONE]), *headers, current]))
            key = f"{file.token}-{kind}-{role}-{current}"
            label = f"{role.replace('_', ' ').capitalize()} column"
            editing = {"key": key, "on_change": _on_file, "args": (_set_column, file.token, role, key), "width": 150}
            st.selectbox(label, options, options.index(current), disabled=visit.current().read_only, **editing)  # type: ignore[call-overload]


def _role_and_name(file: File) -> None:
    kind, systems, locked = file.entry.kind, file.contents.systems, visit.current().read_only

    def editing(change: Callable[[File, str], None], what: str, width: int) -> dict[str, Any]:
        key = f"{file.token}-{what}"
        arguments = change, file.token, key
        return {"key": key, "on_change": _on_file, "args": arguments, "width": width, "disabled": locked}

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Role", KINDS, None if file.unsure else KINDS.index(kind), **editing(_set_kind, "kind", 150))
        if kind in SYSTEM_KINDS and len(systems) < 2 and not file.unsure:
            name = file.entry.system or "".join(systems)
            st.text_input("System name", name, 200, **editing(_set_name, "name", 316))
        for role in ("seed", "fold"):
            several = len({getattr(place, role) for place in file.places}) > 1
            if role in ROLES[kind] and not file.unsure and not several:
                value, change = getattr(file.entry, role) or "", partial(_set_replicate, role)
                st.text_input(role.capitalize(), value, 20, **editing(change, role, 80))
        misread = file.contents.error or any("encoding" in one.code for one in file.contents.findings)
        if (current := file.entry.encoding) or (misread and not file.unsure):
            options = list(dict.fromkeys([*filter(None, [current]), *ENCODINGS]))
            look: dict[str, Any] = {"placeholder": "detected", "accept_new_options": True}
            st.selectbox("Encoding", options, 0 if current else None, **look, **editing(_set_encoding, "encoding", 150))
        key, arguments = f"{file.token}-remove", (_replace, file.token, None)
        st.button("Remove", icon=":material/delete:", key=key, on_click=_on_file, args=arguments, disabled=locked)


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


def _as_runs(workspace: Workspace) -> Workspace:
    return workspace.with_files(file.changed(kind="run") if file.unsure else file for file in workspace.files)


def unsure_files(workspace: Workspace) -> None:
    """Ask for the roles that could not be told. Such files are most often runs, so one press settles them all."""
    if (names := [file.name for file in workspace.files if file.unsure]) and not visit.current().read_only:
        what, answer = ("are", "They are all runs") if names[1:] else ("is", "It is a run")
        notice("warning", f"What {what} {listed(names)}?", "Choose a role under Files, or confirm the likeliest here.")
        st.button(answer, type="primary", on_click=visit.current().edit, args=(_as_runs,))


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
        if not file.unsure and file.preview:
            _column_pickers(file, file.preview.headers)
        _first_rows(file)
        for finding in contents.findings:
            show_finding(finding)
