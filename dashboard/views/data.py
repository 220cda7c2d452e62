"""Load files, check how they were read, and see what is wrong with them."""

from functools import partial

import streamlit as st

from dashboard.session.visit import Visit, current
from dashboard.state import additions, edits
from dashboard.state.examples import example_study
from dashboard.state.files import File
from dashboard.state.resolving import Resolved
from dashboard.widgets import downloads
from dashboard.widgets.files import edit_button, editing, file_editor, unsure_files
from dashboard.widgets.frame import title, view_notices, why_no_view
from dashboard.widgets.health import show_findings
from dashboard.widgets.panel import folded, note, notice, panel, progress
from dashboard.widgets.seeds import seed_groups
from dashboard.widgets.studies import study_actions
from dashboard.widgets.uploader import uploader
from dashboard.widgets.versions import newer_versions, removed_things
from metrics.analysis.wording import counted
from metrics.derived.recipes import free_name
from metrics.saved import saved_bytes
from metrics.study.settings import NEXT_ITEM

SPLITS = {
    "By time, if there is one": "auto",
    "Each user's last item": "last",
    "At random": "random",
    "Each next click": "next",
}


def show_baselines_button(visit: Visit, resolved: Resolved) -> None:
    missing, evaluation = additions.missing_baselines(visit.workspace), resolved.view.evaluation
    has_history = evaluation.raw.configured.study.history is not None
    if possible := [name for name in missing if has_history or name != "popularity"]:
        add = partial(additions.with_baselines, k=max(resolved.view.k, 20), seed=evaluation.settings.seed)
        label = "Add popularity and random baselines" if possible[1:] else f"Add a {possible[0]} baseline"
        edit_button(label, "baselines", add)
    if possible != missing:
        note("A popularity baseline needs a history.")


def show_actions(visit: Visit, resolved: Resolved) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("See the results", type="primary", icon=":material/arrow_forward:"):
            st.switch_page("views/overview.py")
        if not resolved.view.evaluation.has_raw:
            return
        state = visit.view
        hint = "One file that opens in this view without the runs. It holds every user's id, attributes and scores."
        name = downloads.file_name([visit.workspace.title, *filter(None, [resolved.segment])], "recscope")
        downloads.button("Save the evaluation", lambda: saved_bytes(resolved.to_save(state)), name, hint=hint)
        if not visit.read_only:
            show_baselines_button(visit, resolved)


def show_from_ratings(visit: Visit) -> None:
    files = [file for file in visit.workspace.files if file.entry.kind in ("history", "truth", "known")]
    if visit.workspace.demo or visit.read_only or not files:
        note("Upload one file of interactions (user, item, and perhaps rating and time), and come back here.")
        return
    note("The file is split, and simple systems are fitted on its earlier part. They become a new study.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        named: dict[str, File] = {}
        for file in files:
            named[free_name(file.name, named)] = file
        file = named[st.selectbox("Ratings", list(named), width=260)]
        split = SPLITS[st.selectbox("Hold out", list(SPLITS), width=240)]
        pressed = st.button("Make the study", type="primary")
    if pressed:
        with visit.reporting(), progress() as report:
            visit.start(additions.from_ratings(file, split, report))
        st.rerun()


def show(visit: Visit) -> None:
    workspace, resolved = visit.workspace, visit.resolved
    title("Data")
    view_notices()
    study_actions(visit)
    uploader(visit)
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.button("Example files", example_study, "recscope-example.zip")
        note("CSV, Parquet, JSON, Excel, TREC and more; a zipped study folder; or a saved evaluation.")
    newer_versions(visit)
    unsure_files(workspace)
    if resolved:
        show_actions(visit, resolved)
        with panel("Data health", resolved.view) as health:
            show_findings(health, resolved.view)
    elif workspace.files:
        why_no_view()
        if workspace.looks_next_item:
            edit_button("Each list predicts the next item", "next-item", edits.with_next_item, True, type="primary")
    if workspace.saved_file:
        notice("info", f"{workspace.saved_file.label} is a saved evaluation.", "It holds results, but no raw lists.")
        return
    if workspace.files:
        with panel("Files", None) as listing:
            listing.heading(
                f"{workspace.title}: {counted(len(workspace.files), 'file')}", "Open one to see how it is read."
            )
            seed_groups(visit)
            if workspace.job.next_item or any("step" in dict(file.contents.columns) for file in workspace.files):
                chosen = workspace.job.next_item
                editing(st.toggle, NEXT_ITEM.label, "next-item", chosen, edits.with_next_item, help=NEXT_ITEM.help)
            with st.container(gap="xsmall"):
                for file in workspace.files:
                    file_editor(file, workspace.problems.get(file.token))
    removed_things(visit)
    with folded("Only ratings, and no systems yet?") as is_open:
        if is_open:
            show_from_ratings(visit)


show(current())
