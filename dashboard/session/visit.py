"""The study that a visitor has open, their view of it, and their edits."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from dashboard import server
from dashboard.cures import error_text, lack_text
from dashboard.library.base import KeptStudy
from dashboard.session import identity
from dashboard.state.additions import merged, unpack
from dashboard.state.resolving import Resolved
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import ViewState
from metrics.errors import InputError, Unavailable
from metrics.inputs import Upload
from metrics.kernels.disk_cache import NO_DISK
from metrics.progress import Progress

NO_SUCH_STUDY = (
    "This link names no study on this server. It was deleted, the link is incomplete, "
    "or the server keeps studies in memory and has been restarted."
)
PASSING = ("present", "screen", "id", "q")  # choices that are in the link, but are not kept with the study

Change = Callable[[Workspace], Workspace]


@dataclass(eq=False)
class Visit:
    """`study` is the id in the URL: None for the one that the server was started on."""

    study: str | None = None
    workspace: Workspace = field(default_factory=Workspace)
    kept: KeptStudy | None = None
    view: ViewState = field(default_factory=ViewState)
    resolved: Resolved | None = None
    failure: str | None = None  # why the study gives no results
    messages: list[str] = field(default_factory=list)  # errors for the next run to show
    offered: tuple[Change, tuple[str, str] | None] | None = None  # an edit that waits for a kept copy
    before_saved: tuple[str | None, ViewState] | None = None  # where closing a saved evaluation leads
    moved: bool = False  # the URL must follow
    unkept: bool = False  # the kept view must follow

    @property
    def editable(self) -> bool:
        return self.kept is not None and identity.owns(self.kept.owner)

    @property
    def read_only(self) -> bool:
        """Whether it is someone else's kept study."""
        return self.kept is not None and not self.editable

    @property
    def opening_view(self) -> ViewState:
        return self.kept.view if self.kept else self.workspace.view

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """An error becomes a message, and leaves all as it was."""
        try:
            yield
        except InputError as error:
            self.messages.append(error_text(error))
        except Unavailable as error:
            self.messages.append(lack_text(error.lack))

    def open(self, study: str | None, view: ViewState | None = None) -> None:
        """Show another study, in its own view unless one is given."""
        self.study, self.kept, self.workspace, self.offered = study, None, Workspace(), None
        with self.reporting():
            if server.current().holds(study):
                self.workspace = server.current().open(study)
            else:
                self.refresh()
        self.view, self.moved, self.unkept = view or self.opening_view, True, False

    def refresh(self) -> None:
        """Take up the edits that were made in other tabs."""
        if not server.current().holds(self.study):
            self.kept, self.workspace = None, Workspace()
            if (kept := server.current().library.open(self.study or "")) is None:
                raise InputError(NO_SUCH_STUDY)
            self.kept, self.workspace = kept, kept.workspace
        elif self.workspace.disk.damaged():
            self.workspace = server.current().open(self.study)

    def choose(self, values: Mapping[str, Any]) -> None:
        self.set_view(self.view.changed(values))

    def set_view(self, view: ViewState) -> None:
        self.unkept |= view.without(PASSING) != self.view.without(PASSING)
        self.view, self.moved = view, True

    @property
    def unusable(self) -> list[str]:
        """The choices that a command could not follow. With no results, systems and segments are in doubt."""
        return list(self.resolved.problems) if self.resolved else ["baseline", "primitive", "segment"]

    def keep_view(self) -> None:
        if self.unkept and self.editable and self.study:
            with self.reporting():
                server.current().library.keep_view(self.study, self.view.without(PASSING), self.unusable)
        self.unkept = False

    def start(self, workspace: Workspace, view: ViewState) -> None:
        """Keep a new study, and open it."""
        kept = server.current().library.create(replace(workspace, demo=False), view.without(PASSING), identity.me())
        self.open(kept.id, view)
        self.unkept = True

    def edit(self, change: Change, renames: tuple[str, str] | None = None) -> None:
        """Change the study. Where it is the demo or a folder, the change waits for `keep_copy`.

        `renames` gives a system's old and new name, for the view to follow.
        """
        with self.reporting():
            if self.read_only:
                raise InputError("This study is someone else's. You can look at it, but not change its files.")
            if self.kept is None:
                self.offered = change, renames
                return
            server.current().library.edit(self.kept.id, change)
            self.refresh()
            self.set_view(self.view.renamed(*renames) if renames else self.view)
            self.unkept = True

    def keep_copy(self) -> None:
        """Go on in a kept copy of this study, with the edit that was waiting for one."""
        change, renames = self.offered or (lambda workspace: workspace, None)
        with self.reporting():
            if not self.read_only:
                title = f"Copy of {self.workspace.title}" if self.kept else self.workspace.title
                view = self.view.renamed(*renames) if renames else self.view
                self.start(replace(change(self.workspace.cached_in(NO_DISK)), title=title), view)

    def delete(self) -> None:
        if self.editable and self.study:
            server.current().library.delete(self.study)
            self.open(None)

    def close_saved(self) -> None:
        self.open(*self.before_saved or (None, None))
        self.before_saved = None

    def add_uploads(self, uploads: Sequence[Upload], progress: Progress) -> None:
        """The first upload to the demo, or to a study that is not the visitor's to add to, starts a new one."""
        waiting: list[Workspace] = []
        for done, upload in enumerate(uploads):
            progress(f"Reading {upload.name}", done / len(uploads))
            with self.reporting():
                if (brought := unpack(upload)).saved_file:
                    before = self.before_saved if self.workspace.saved_file else (self.study, self.view)
                    self.start(brought, brought.view)
                    self.before_saved = before
                elif self.kept is None and self.workspace.files and not self.workspace.demo:
                    waiting.append(brought)
                else:
                    self._add(brought, [later.name for later in uploads[done:]])
        for brought in waiting:
            self._offer(brought)

    def _add(self, brought: Workspace, names: Sequence[str]) -> None:
        library = server.current().library
        if not brought.files and not brought.recipes and self.workspace.has_systems:  # settings alone
            self.set_view(self.view | brought.view)
            return
        if not brought.files and self.workspace.has_systems and not self.editable:  # recipes need their parents
            self._offer(brought)
            return
        if not self.editable or self.workspace.saved_file:
            self.start(Workspace(), ViewState())
        assert self.kept is not None
        with library.receiving(self.kept, names), self.reporting():
            library.edit(self.kept.id, lambda workspace: merged(workspace, brought))
            self.refresh()
            self.set_view(self.view | brought.view)
            self.keep_view()
            self.unkept = True  # again once the view is resolved against the new files

    def _offer(self, brought: Workspace) -> None:
        """The server's folder is never written to, so new files wait for a kept copy. Settings apply at once."""
        self.set_view(self.view | brought.view)
        if brought.files or brought.recipes:
            earlier, renames = self.offered or (lambda workspace: workspace, None)
            self.offered = (lambda workspace: merged(earlier(workspace), brought)), renames


def current() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]
