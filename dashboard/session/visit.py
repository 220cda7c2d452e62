"""The study that a visitor has open, their view of it, and their edits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlencode

import streamlit as st

from dashboard import server
from dashboard.cures import error_text, lack_text
from dashboard.library.base import KeptStudy
from dashboard.library.study_files import without_past
from dashboard.session import identity, links
from dashboard.session.links import PASSING
from dashboard.state import edits
from dashboard.state.additions import merged, unpack
from dashboard.state.edits import Change
from dashboard.state.resolving import Resolved, resolve
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import ViewState
from metrics.errors import InputError, Unavailable
from metrics.inputs import Upload
from metrics.inputs.sources.file_list import Edits
from metrics.progress import Progress

NO_SUCH_STUDY = (
    "This link names no study on this server. It was deleted, the link is incomplete, "
    "or the server keeps studies in memory and has been restarted."
)


class ViewChange(NamedTuple):
    """One change of the view, made when the study had had so many `renames`."""

    before: ViewState
    after: ViewState
    renames: int


@dataclass(eq=False)
class Visit:
    """One tab. Its view is its own; of a study that it owns, each change of the view is kept too."""

    study: str | None = None  # the id in the URL; None at the server's bare address
    workspace: Workspace = field(default_factory=Workspace)
    kept: KeptStudy | None = None
    view: ViewState = field(default_factory=ViewState)
    resolved: Resolved | None = None
    failure: str | None = None  # why the study gives no results
    messages: list[str] = field(default_factory=list)  # errors for the next run to show
    news: list[str] = field(default_factory=list)  # likewise, what happened that the visitor may not expect
    offered: list[Change] = field(default_factory=list)  # edits that wait for a kept copy
    moved: bool = False  # the URL must follow
    _unkept: list[ViewChange] = field(default_factory=list)
    _served: Workspace = field(default_factory=Workspace)  # the demo or the folder, as it was opened
    _came_by_link: bool = False

    @property
    def editable(self) -> bool:
        return self.kept is not None and identity.owns(self.kept.owner)

    @property
    def read_only(self) -> bool:
        """Whether it is someone else's kept study."""
        return self.kept is not None and not self.editable

    @property
    def datasets(self) -> dict[str, str | None]:
        """The id of each study that the server was started on, by its name, if this visitor may see them."""
        running = server.current()
        return running.datasets if running.public or self._came_by_link or identity.is_account() else {}

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn an error into a message, which leaves all as it was."""
        try:
            yield
        except InputError as error:
            self.messages.append(error_text(error))
        except Unavailable as error:
            self.messages.append(lack_text(error.lack))

    def open(self, study: str | None) -> None:
        """Show a study in its own view. None stands for the server's own if this visitor may see it, or the demo."""
        running = server.current()
        self.study = study or next(iter(self.datasets.values()), None)
        self.kept, self.workspace, self.offered, self._unkept = None, Workspace(), [], []
        self._served = self.workspace
        if self.study in running.datasets.values():
            self._came_by_link = True
            if running.from_python:  # a frame in a notebook may get no cookies, and the link is the account's alone
                identity.admit()
        with self.reporting():
            if running.holds(self.study):
                self.workspace = self._served = running.open(self.study)
            else:
                self.refresh()
        self.view, self.moved = self.workspace.view, True

    def link(self) -> dict[str, list[str]]:
        """The parameters of the link to what this tab shows."""
        return links.to_parameters(self.study, self.view, self.workspace, self.kept is not None)

    def arrive(self, parameters: links.Parameters) -> None:
        """Show what a link stands for."""
        study = parameters.get(links.STUDY, [None])[-1]
        if study != self.study or not (self.kept or self.workspace.job.files):
            self.open(study)
        self.view = links.to_view(parameters, self.workspace)
        # A kept study's own view may change later, so its link must hold all.
        self.moved = study != self.study or (self.kept is not None and links.WHOLE not in parameters)

    def refresh(self) -> None:
        """Take up the edits that were made in other tabs. The view follows the systems that were renamed."""
        running, seen = server.current(), len(self.workspace.job.edits.renames)
        if running.holds(self.study):
            if self._served.job.disk.damaged():
                self._served = running.open(self.study)
            self.workspace = self._served
            return
        self.kept, self.workspace = None, Workspace()
        if (kept := running.library.open(self.study or "")) is None:
            raise InputError(NO_SUCH_STUDY)
        self.kept, self.workspace = kept, kept.workspace
        self.moved |= seen != len(self.workspace.job.edits.renames)
        view = edits.renamed_since(self.view, seen, self.workspace)
        self.view = view.changed({"baseline": view.get("baseline") or self.workspace.view.get("baseline")})

    def choose(self, values: Mapping[str, Any]) -> None:
        self.set_view(self.view.changed(values))

    def set_view(self, view: ViewState) -> None:
        before, after = self.view.without(PASSING), view.without(PASSING)
        if before != after:
            self._unkept.append(ViewChange(before, after, len(self.workspace.job.edits.renames)))
        self.view, self.moved = view, True

    def _with_baseline(self, view: ViewState) -> ViewState:
        """The view with the baseline that is shown, so that no later edit makes another system the default."""
        shown = self.resolved.view if self.resolved and not self.workspace.saved_file else None
        if shown and len(shown.systems) > 1 and not view.get("baseline"):
            return view.changed({"baseline": shown.baseline})
        return view

    def keep_view(self) -> None:
        """Keep the choices that were made since the last call, and only those. Call it once the view is resolved."""
        choices, self._unkept = self._unkept, []
        if not (self.editable and self.study):
            return
        # A file that was mended in the folder must lose its mark, or commands would go on leaving it out.
        mended = any(file.entry.unused and file.token not in self.workspace.problems for file in self.workspace.files)
        if not (choices or mended or self._with_baseline(self.view) != self.view):
            return
        self.view = self._with_baseline(self.view)
        baseline, seen = ViewState.of({"baseline": self.view.get("baseline")}), len(self.workspace.job.edits.renames)

        def change(workspace: Workspace) -> Workspace:
            view = edits.renamed_since(baseline, seen, workspace) | workspace.view
            for choice in choices:
                before, after = (edits.renamed_since(one, choice.renames, workspace) for one in choice[:2])
                view = edits.with_difference(view, before, after)
            return workspace.with_view(view, _unusable(workspace, view))

        with self.reporting():
            server.current().library.edit(self.study, identity.keys(), change)
            self.refresh()

    def start(self, workspace: Workspace, change: Change = lambda same: same) -> None:
        """Keep a new study with the change made to it, and open it."""
        self.open(server.current().library.create(workspace, identity.own_key(), change).id)
        self._check_view()

    def _check_view(self) -> None:
        """Have `keep_view` look again at which of the kept choices a command can follow."""
        self._unkept.append(ViewChange(ViewState(), ViewState(), 0))

    def edit(self, change: Change) -> None:
        """Change the study as it is kept now. Where it is the demo or a folder, the change waits for `keep_copy`."""
        if server.current().holds(self.study):
            self.offered.append(change)
            return
        with self.reporting():
            library = server.current().library
            before, after = library.edit(self.study or "", identity.keys(), partial(edits.applied, change=change))
            view = edits.renamed_since(self.view, len(self.workspace.job.edits.renames), before)
            self.workspace, self.view, self.moved = after, edits.followed(view, before, after), True
            self._check_view()

    def keep_copy(self) -> None:
        """Go on in a kept copy of this study, with the edits that were waiting for one."""
        if self.read_only:
            return
        job = replace(without_past(self.workspace.job), title=f"Copy of {self.workspace.title}")
        copy = Workspace(job, self.workspace).with_view(self._with_baseline(self.view).without(PASSING))
        with self.reporting():
            self.start(copy, partial(reduce, edits.applied, self.offered))

    def delete(self) -> None:
        """Delete the study, and say which files in its folder were put there by hand and so are left."""
        library, study = server.current().library, self.study or ""
        with self.reporting():
            library.delete(study, identity.keys())
            if library.folder and (library.folder / study).exists():
                self.news.append(f"The study is deleted. Files that you put into its folder, {study}, are still there.")
            self.open(None)

    def close_saved(self) -> None:
        """Go back to what was open when this saved evaluation was uploaded. Only its owner learns what that was."""
        self.arrive(parse_qs(self.workspace.job.edits.opened_from or "") if self.editable else {})
        self.moved = True

    def add_uploads(self, uploads: Sequence[Upload], progress: Progress) -> None:
        """Add uploaded files to the study. Where it cannot take them, they start a new one or wait for a copy."""
        for done, upload in enumerate(uploads):
            progress(f"Reading {upload.name}", done / len(uploads))
            with self.reporting():
                if (brought := unpack(upload)).saved_file:
                    back = self.workspace.job.edits.opened_from if self.editable else None
                    self.start(brought.changed(edits=Edits(opened_from=back or urlencode(self.link(), doseq=True))))
                else:
                    self._add(brought, [later.name for later in uploads[done:]])

    def _add(self, brought: Workspace, names: Sequence[str]) -> None:
        running, change = server.current(), partial(merged, brought=brought)
        if self.kept and not running.library.open(self.kept.id):
            self.kept, self.workspace = None, Workspace()
        if not brought.files and not brought.recipes and self.workspace.has_systems:  # settings alone
            self.set_view(self.view | brought.view)
            return
        if running.holds(self.study) and self.workspace.files and not (self.workspace.demo and brought.files):
            self.set_view(self.view | brought.view)
            self.offered.append(change)
            return
        if not self.editable or self.workspace.saved_file:
            why = self._why_closed()
            self.start(Workspace())
            self.news += [f"{why}, so your upload has started a new study of your own."] if why else []
        assert self.kept is not None
        with running.library.receiving(self.kept, names):
            self.edit(change)
            self.set_view(self.view | brought.view)

    def _why_closed(self) -> str | None:
        """Why the open study takes no uploads; None for the demo, from which one expects a new study."""
        if self.workspace.saved_file:
            return "A saved evaluation takes no files"
        if self.read_only:
            return f"{self.workspace.title} is someone else's"
        return None if server.current().holds(self.study) else "The study that was open is no longer on this server"


def _unusable(workspace: Workspace, view: ViewState) -> list[str]:
    """The choices that a command could not follow. With no results, systems and segments are in doubt."""
    with suppress(InputError):
        if workspace.has_systems:
            return list(resolve(workspace, view).problems)
    return ["baseline", "primitive", "segment"]


def current() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]
