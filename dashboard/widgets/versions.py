"""Replacing a file with its newer version, and undoing a removal or a replacement."""

from __future__ import annotations

import streamlit as st

from dashboard import server
from dashboard.session.visit import Visit
from dashboard.state import edits
from dashboard.state.workspace import Workspace
from dashboard.widgets.files import edit_button
from dashboard.widgets.panel import note, notice, panel
from metrics.analysis.wording import counted, listed


def _decide(workspace: Workspace, tokens: list[str], replacing: bool) -> Workspace:
    for token in tokens:
        workspace = edits.decided(workspace, token, replacing)
    return workspace


def newer_versions(visit: Visit) -> None:
    """Ask whether uploads take the places of the files that they resemble."""
    if visit.editable and (pairs := edits.newer_versions(visit.workspace)):
        tokens, old = [new.token for new, _ in pairs], [old.system or old.name for _, old in pairs]
        unused = visit.workspace.problems
        now = [
            f"{new.name} is " + ("not used" if new.token in unused else f"here as {new.system or new.entry.kind}")
            for new, _ in pairs
        ]
        notice(
            "warning", f"Replace {listed(old)}?", f"For now the new {listed(now)}. You can undo a replacement below."
        )
        with st.container(horizontal=True):
            edit_button("Replace", f"replace-{tokens}", _decide, tokens, True, type="primary")
            edit_button("Keep both", f"keep-{tokens}", _decide, tokens, False)


def removed_things(visit: Visit, files: bool = True) -> None:
    """List the derived systems that were removed, and perhaps the files, each with a button that brings it back."""
    job, library = visit.workspace.job, server.current().library
    entries, recipes = [file for file in job.files if file.removed and files], job.edits.removed_recipes
    if not visit.editable or not (entries or recipes):
        return
    deletable = [file.token for file in entries if library.may_delete(visit.study or "", file)]
    with panel("Removed", None) as listing:
        title = f"{counted(len(entries) + len(recipes), 'removal')} can be undone"
        listing.heading(title, "What was removed is kept until you delete it for good.")
        for file in entries:
            with st.container(horizontal=True, vertical_alignment="center"):
                what = f"{file.label} was {'replaced' if file.replaced_by else 'removed'}."
                note(what if file.token in deletable else f"{what} You put it into the folder, so only you delete it.")
                edit_button("Undo", f"undo-{file.token}", edits.with_file_again, file.token, icon=":material/undo:")
        for name, text in recipes:
            with st.container(horizontal=True, vertical_alignment="center"):
                note(f"{name} = {text} was removed.")
                edit_button("Undo", f"undo-{name}-{text}", edits.with_recipe_again, name, text, icon=":material/undo:")
        if deletable or recipes:
            edit_button("Delete these for good", "empty", edits.emptied, deletable, recipes, type="tertiary")
