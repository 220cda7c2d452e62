"""A library that writes nothing to disk. Its studies last until the server stops."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime

from dashboard.library.base import KeptStudy, Library, Listing, all_files, file_size
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import ViewState


class MemoryLibrary(Library):
    def __init__(self, limit: float) -> None:
        super().__init__(limit)
        self._studies: dict[str, tuple[Listing, Workspace]] = {}

    def listings(self) -> list[Listing]:
        return [listing for listing, _ in list(self._studies.values())]

    def _version(self, id: str) -> object:
        return self._studies[id][0] if id in self._studies else None

    def _load(self, id: str) -> KeptStudy:
        listing, workspace = self._studies[id]
        return KeptStudy(id, workspace.unloaded(), workspace.view, listing.owner)

    def _store(self, study: KeptStudy, workspace: Workspace, view: ViewState) -> Workspace:
        files = all_files(workspace)
        size = sum(map(file_size, files))
        listing = Listing(study.id, workspace.title, study.owner, len(files), size, datetime.now(UTC), None)
        self._studies[study.id] = listing, replace(workspace.unloaded(), view=view)
        return workspace

    def _remove(self, id: str) -> None:
        self._studies.pop(id, None)
