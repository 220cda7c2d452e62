"""A view of a study as the parameters of a link, and back."""

from __future__ import annotations

from collections.abc import Mapping

from dashboard.state.edits import renamed_since
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import ViewState

Parameters = Mapping[str, list[str]]

STUDY = "study"
WHOLE = "view"  # with it, a link holds the whole view. Without it, its choices go on top of the study's own.
RENAMES = "renames"  # how many systems had been renamed when a whole link was made
PASSING = ("present", "screen", "id", "q")  # choices that are in the link, but are not kept with the study


def to_parameters(study: str | None, view: ViewState, workspace: Workspace, kept: bool) -> dict[str, list[str]]:
    """A link to this view. One to the opening view of a study that is not `kept`, and so never changes, stays short."""
    if not kept and view.without(PASSING) == workspace.view:
        chosen = {name: view.all(name) for name in PASSING if view.get(name)}
    else:
        renames = len(workspace.job.edits.renames)
        chosen = {WHOLE: ["whole"], **({RENAMES: [str(renames)]} if renames else {}), **view.to_dict()}
    return ({STUDY: [study]} if study else {}) | chosen


def to_view(parameters: Parameters, workspace: Workspace) -> ViewState:
    """The view that a link stands for, with the systems under the names that they have now."""
    if WHOLE not in parameters:
        return workspace.view.changed(parameters)
    seen = parameters.get(RENAMES, [""])[-1][:9]
    return renamed_since(ViewState().changed(parameters), int(seen) if seen.isdecimal() else 0, workspace)
