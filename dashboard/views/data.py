"""Load files, check how they were read, and see what is wrong with them."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from dashboard.cards.card import View
from dashboard.cures import error_text, lack_text
from dashboard.state import opening, session
from dashboard.state.examples import example_study
from dashboard.state.workspace import Workspace
from dashboard.widgets import downloads
from dashboard.widgets.files import file_editor
from dashboard.widgets.frame import current_view, title, why_no_view
from dashboard.widgets.health import show_findings
from dashboard.widgets.panel import folded, note, notice, panel, progress
from metrics.analysis.defaults import opening_metrics
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.wording import counted
from metrics.baselines import fit_study
from metrics.errors import InputError, Unavailable
from metrics.inputs import Upload
from metrics.saved import saved_bytes

SPLITS = {"By time, if there is one": "auto", "Each user's last item": "last", "At random": "random"}


def change(make: Callable[[], Workspace]) -> None:
    """An error leaves the loaded files as they were."""
    try:
        session.set_workspace(make())
    except InputError as error:
        session.tell(error_text(error))
    except Unavailable as error:
        session.tell(lack_text(error.lack))


def show_uploader(workspace: Workspace) -> None:
    # A new key empties the uploader, so that the workspace alone holds the files.
    round = st.session_state.setdefault("upload-round", 0)
    label = "Drop a result file for each system, and the truth. History, items and users add more views."
    if uploads := st.file_uploader(label, accept_multiple_files=True, key=f"upload-{round}"):
        with progress() as report, st.spinner("Reading"):
            for done, file in enumerate(uploads):
                report(f"Reading {file.name}", done / len(uploads))
                change(lambda file=file: session.workspace().with_upload(Upload(file.name, file.getvalue())))  # type: ignore[misc]
        st.session_state["upload-round"] += 1
        st.rerun()
    note("CSV, Parquet, JSON, Excel, TREC and more; a zipped study folder; or a saved evaluation.")
    own = bool(workspace.files) and not workspace.demo
    with st.container(horizontal=True):
        downloads.button("Example files", example_study, "recscope-example.zip")
        if workspace.saved:
            st.button("Close the saved evaluation", on_click=change, args=(lambda: replace(workspace, saved=None),))
            return
        others = {} if workspace.demo else {"Load the demo": opening.demo}
        others |= {"Reopen the server's folder": opening.starting} if opening.given_path() else {}
        others |= {"Remove all files": Workspace} if workspace.files else {}
        if others:
            with st.popover("Start over") if own else st.container(horizontal=True, width="content"):
                if own:
                    note("This drops the files that are loaded now.")
                for text, make in others.items():
                    st.button(text, on_click=change, args=(make,))


def show_actions(workspace: Workspace, view: View) -> None:
    def saved() -> bytes:
        texts = dict.fromkeys([*opening_metrics(view.evaluation), str(view.metric)])
        return saved_bytes(
            ScoreTable(view.evaluation, list(texts), {"baseline": view.baseline, **vars(view.test_config)})
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("See the results", type="primary", icon=":material/arrow_forward:"):
            st.switch_page("views/overview.py")
        if not workspace.saved:
            k, seed = max(view.k, 20), view.evaluation.settings.seed
            if not any(file.name.endswith("(made here)") for file in workspace.files):
                add = lambda: workspace.with_baselines(k, seed)  # noqa: E731
                st.button("Add popularity and random baselines", on_click=change, args=(add,))
            hint = "One file that opens here without the runs. It holds every user's id, attributes and scores."
            downloads.button("Save the evaluation", saved, "evaluation.recscope", hint=hint)


def show_from_ratings(workspace: Workspace) -> None:
    files = [file for file in workspace.files if file.entry.kind in ("history", "truth", "known")]
    if workspace.demo or workspace.saved or not files:
        note("Upload one file of interactions (user, item, and perhaps rating and time), and come back here.")
        return
    note("The file is split, and five systems are fitted on its earlier part. The new study replaces this one.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        file = files[st.selectbox("Ratings", range(len(files)), format_func=lambda at: files[at].name, width=260)]
        split = SPLITS[st.selectbox("Hold out", list(SPLITS), width=240)]
        pressed = st.button("Make the study", type="primary")
    if pressed:

        def fitted() -> Workspace:
            with progress() as report:
                study = fit_study(file.entry.source, split=split, column=file.entry.columns, progress=report)
            made = Workspace(f"Baselines for {file.name}").with_entries(study.entries, "made here")
            return replace(made, job=replace(made.job, findings=tuple(study.findings)))

        change(fitted)
        st.rerun()


def show() -> None:
    workspace, view = session.workspace(), current_view()
    title("Data")
    show_uploader(workspace)
    if view:
        show_actions(workspace, view)
        with panel("Data health", view) as health:
            show_findings(health, view)
    elif workspace.files:
        why_no_view()
    if workspace.saved:
        notice("info", f"{workspace.saved_name} is a saved evaluation.", "It holds results, but no raw lists.")
        return
    if workspace.files:
        with panel("Files", view) as listing:
            reading = "Your first upload replaces the demo." if workspace.demo else "Open one to change how it is read."
            listing.heading(f"{workspace.title}: {counted(len(workspace.files), 'file')}", reading)
            with st.container(gap="xsmall"):
                for file in workspace.files:
                    file_editor(file, workspace.problems.get(file.token))
    with folded("Only ratings, and no systems yet?") as is_open:
        if is_open:
            show_from_ratings(workspace)


show()
