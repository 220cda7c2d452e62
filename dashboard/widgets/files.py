"""One file on the Data page: its role, name and columns, all changeable, with a preview."""

from __future__ import annotations

from typing import Any

import streamlit as st

from dashboard import escape
from dashboard.state import session
from dashboard.state.files import File
from dashboard.widgets.panel import note, notice, show_finding
from metrics.analysis.wording import counted, listed
from metrics.engine.job import SYSTEM_KINDS
from metrics.inputs import KINDS, REQUIRED, ROLES

GUESS, NONE = "(guess)", "(none)"
PREVIEW_ROWS = 5


def _edit(file: File, **fields: Any) -> None:
    session.set_workspace(session.workspace().with_file(file.token, file.changed(**fields)))


def _set_kind(file: File, key: str) -> None:
    kind = st.session_state[key]
    _edit(file, kind=kind, columns={}, system=file.entry.system if kind in SYSTEM_KINDS else None)


def _set_name(file: File, key: str) -> None:
    _edit(file, system=st.session_state[key].strip() or None)


def _set_column(file: File, role: str, key: str) -> None:
    header, used = st.session_state[key], dict(file.contents.columns) | dict(file.entry.columns)
    columns = {other: taken for other, taken in file.entry.columns.items() if other != role and taken != header}
    if header != GUESS:
        columns[role] = "" if header == NONE else header
        # Taking another role's column gives that role this one's, so that a swap takes one step.
        columns |= {other: used[role] for other in used if other != role and used[other] == header and used.get(role)}
    _edit(file, columns=columns)


def _remove(file: File) -> None:
    session.set_workspace(session.workspace().with_file(file.token, None))


def _column_pickers(file: File, headers: tuple[str, ...]) -> None:
    kind, used = file.entry.kind, dict(file.contents.columns) | dict(file.entry.columns)
    with st.container(horizontal=True):
        for role in ROLES[kind]:
            current = used.get(role) or (GUESS if role in REQUIRED[kind] or file.contents.error else NONE)
            options = list(dict.fromkeys([GUESS, *([] if role in REQUIRED[kind] else [NONE]), *headers, current]))
            key = f"{file.token}-{kind}-{role}-{current}"
            label = f"{role.replace('_', ' ').capitalize()} column"
            editing = {"key": key, "on_change": _set_column, "args": (file, role, key), "width": 150}
            st.selectbox(label, options, options.index(current), **editing)  # type: ignore[call-overload]


def file_editor(file: File, problem: str | None) -> None:
    contents, kind = file.contents, file.entry.kind
    role = f"{kind} of {listed(contents.systems)}" if contents.systems else kind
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
        with st.container(horizontal=True, vertical_alignment="bottom"):
            key = f"{file.token}-kind"
            st.selectbox("Role", KINDS, KINDS.index(kind), key=key, on_change=_set_kind, args=(file, key), width=150)
            if kind in SYSTEM_KINDS and len(contents.systems) < 2:
                name, key = file.entry.system or "".join(contents.systems), f"{file.token}-name"
                st.text_input("System name", name, 200, key=key, on_change=_set_name, args=(file, key), width=316)
            st.button("Remove", icon=":material/delete:", key=f"{file.token}-remove", on_click=_remove, args=(file,))
        if preview := file.preview:
            _column_pickers(file, preview.headers)
            note(f"Read as: {contents.layout or preview.layout}. Its first rows:")
            st.dataframe(preview.rows.head(PREVIEW_ROWS), hide_index=True)
        for finding in contents.findings:
            show_finding(finding)
