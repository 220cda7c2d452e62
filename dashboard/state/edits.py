"""The edits to a study. Each is one small change, from the study as it is now to the study with that change.

A file is named by its token, which it keeps through every edit. A system is named by its name, and each rename is
recorded, so that the recipes, the view and older links follow it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import REPEATED, ViewState, renamed_in
from metrics.derived.recipes import Recipe, free_name, parse_recipe
from metrics.derived.systems import with_derived
from metrics.errors import InputError
from metrics.inputs.sources.file_list import StudyFile, new_token
from metrics.kinds import SYSTEM_KINDS, Kind

Change = Callable[[Workspace], Workspace]
COLLECTED = ("add", "display-name", *REPEATED)  # choices whose values are added and taken away one by one


def applied(workspace: Workspace, change: Change) -> Workspace:
    """Make a change, and let the study's own view and its check follow its systems."""
    changed, seen = change(workspace), len(workspace.job.edits.renames)
    if check := changed.job.check:
        named = ViewState.of({key: check.get(key) for key in ("system", "baseline")})
        if (renamed := renamed_since(named, seen, changed)) != named:
            changed = changed.changed(check={**check, **renamed.to_dict()})
    return changed.with_view(followed(changed.view, workspace, changed))


def followed(view: ViewState, before: Workspace, after: Workspace) -> ViewState:
    """The view after an edit: with the new names, and, if it shows only some systems, with those that were added."""
    seen = len(before.job.edits.renames)
    if shown := (view := renamed_since(view, seen, after)).all("system"):
        earlier = renamed_since(ViewState.of({"system": before.systems}), seen, after).all("system")
        gone, added = {*earlier} - {*after.systems}, [name for name in after.systems if name not in earlier]
        return view.changed({"system": [name for name in (*shown, *added) if name not in gone]})
    return view


def renamed_since(view: ViewState, seen: int, workspace: Workspace) -> ViewState:
    """A view from the time of the study's first `seen` renames, in the names of today."""
    for old, new in workspace.job.edits.renames[seen:]:
        view = view.renamed(old, new)
    return view


def with_difference(view: ViewState, before: ViewState, after: ViewState) -> ViewState:
    """Change a view as `before` was changed into `after`, and in nothing else."""
    names = [name for name in {**before.choices, **after.choices} if before.all(name) != after.all(name)]
    for name in names:
        texts, old = after.all(name), before.all(name)
        if name in COLLECTED:
            staying = [text for text in view.all(name) if text in texts or text not in old]
            texts = staying + [text for text in texts if text not in old]
        view = view.changed({name: texts})
    return view


def _with_edits(workspace: Workspace, **fields: Any) -> Workspace:
    return workspace.changed(edits=structs.replace(workspace.job.edits, **fields))


def with_recipes(workspace: Workspace, recipes: Mapping[str, Recipe]) -> Workspace:
    return workspace.changed(derive=({name: str(recipe) for name, recipe in recipes.items()},))


def with_rename(workspace: Workspace, old: str, new: str) -> Workspace:
    """Record that the system `old` is now called `new`, and rewrite the recipes that name it."""
    edits = workspace.job.edits
    removed = tuple((name, str(parse_recipe(text).renamed(old, new))) for name, text in edits.removed_recipes)
    workspace = with_recipes(workspace, {name: own.renamed(old, new) for name, own in workspace.recipes.items()})
    kept = workspace.job.segments.items()
    workspace = workspace.changed(segments={name: [renamed_in(text, old, new) for text in own] for name, own in kept})
    return _with_edits(workspace, renames=(*edits.renames, (old, new)), removed_recipes=removed)


def with_segment(workspace: Workspace, name: str, conditions: Sequence[str]) -> Workspace:
    """Keep a segment under a name; with no conditions, forget it."""
    if conditions and (not name or any(sign in name for sign in ":<>=")):
        raise InputError("A segment needs a name, without any of the signs : < > =, which would make it a condition.")
    if conditions and list(workspace.job.segments.get(name, conditions)) != list(conditions):
        raise InputError(f"Another segment is called '{name}'. Choose another name, or forget that one first.")
    segments = {**workspace.job.segments, name: list(conditions)}
    return workspace.changed(segments={own: texts for own, texts in segments.items() if texts})


def renamed(workspace: Workspace, token: str, name: str) -> Workspace:
    """Give a file's system another name; with a blank, the one that the file itself gives it."""
    changed = workspace.with_file(token, system=name.strip() or None)
    before, after = workspace.file(token), changed.file(token)
    if not before.system or not after.system or before.system == after.system:
        return changed
    if after.system in workspace.recipes or any(map(after.overlaps, workspace.usable)):
        raise InputError(
            f"{before.name}: not renamed, as there is a system '{after.system}' already. "
            "Choose another name, or use “Group as seeds”."
        )
    # A file that joins another system, or leaves its own behind, does not rename one. Only the predictions may stay.
    staying = {file.entry.kind for file in changed.usable if before.system in file.contents.systems}
    named = {name for recipe in workspace.recipes.values() for name in recipe.systems}
    named |= {text for texts in workspace.view.choices.values() for text in texts}
    leaves = staying & {"run", before.entry.kind} or (staying and after.system in named)
    if leaves or token in workspace.problems or after.system in workspace.systems:
        return changed
    return with_rename(changed, before.system, after.system)


def with_fields(workspace: Workspace, token: str, **fields: Any) -> Workspace:
    """Set a file's seed, fold or encoding. One that another tab has removed is refused."""
    return workspace.with_file(workspace.file(token).token, **fields)


def with_next_item(workspace: Workspace, chosen: bool) -> Workspace:
    """Read the truth as a log of events of which the runs predict each next one, or no longer."""
    others = {name: value for name, value in workspace.job.choices.items() if name != "next_item"}
    return workspace.changed(choices=others | ({"next_item": True} if chosen else {}))


def with_role(workspace: Workspace, token: str, kind: Kind) -> Workspace:
    system = workspace.file(token).entry.system if kind in SYSTEM_KINDS else None
    return workspace.with_file(token, kind=kind, unsure=False, columns={}, system=system)


def with_column(workspace: Workspace, token: str, role: str, header: str | None) -> Workspace:
    """Read a role from this column: from none if the header is blank, and from the likeliest if it is None."""
    file = workspace.file(token)
    used = dict(file.contents.columns) | dict(file.entry.columns)
    columns = {other: own for other, own in file.entry.columns.items() if other != role and (not own or own != header)}
    if header is not None:
        columns[role] = header
    if header and used.get(role):
        # Taking another role's column gives that role this one's, so that a swap takes one step.
        columns |= {other: used[role] for other in used if other != role and used[other] == header}
    return workspace.with_file(token, columns=columns)


def with_added(workspace: Workspace, entries: Iterable[StudyFile]) -> Workspace:
    """Add files. One that seems to be a newer version of a file is kept beside it, until the user decides."""
    added, earlier = [replace(entry, token=new_token()) for entry in entries], workspace.files
    workspace = workspace.changed(files=(*workspace.job.files, *added))
    for at, entry in enumerate(added, len(earlier)):
        file = workspace.files[at]
        rivals = [*filter(file.overlaps, earlier), *(other for other in earlier if other.name == file.name)]
        if rivals:
            workspace = workspace.with_file(entry.token, may_replace=rivals[0].token)
        workspace = _numbered(workspace, entry.token, workspace.files[:at])
    return workspace


def _numbered(workspace: Workspace, token: str, others: Iterable[File]) -> Workspace:
    """Put a number after a file's system, if one of the others or a recipe has taken its name."""
    file = workspace.file(token)
    if file.system and (file.system in workspace.recipes or any(map(file.overlaps, others))):
        same_kind = (other for other in workspace.files if other.entry.kind == file.entry.kind)
        taken = [*workspace.recipes, *(name for other in same_kind for name in other.contents.systems)]
        return workspace.with_file(token, system=free_name(file.system, taken))
    return workspace


def newer_versions(workspace: Workspace) -> list[tuple[File, File]]:
    """Each file that may replace another, with that other."""
    files = {file.token: file for file in workspace.files}
    return [(file, files[old]) for file in workspace.files if (old := file.entry.may_replace or "") in files]


def decided(workspace: Workspace, token: str, replacing: bool) -> Workspace:
    """Let a newer version of a file take the older one's place, or else keep both."""
    pair = next((pair for pair in newer_versions(workspace) if pair[0].token == token), None)
    workspace = workspace.with_file(token, may_replace=None)
    if not pair or not replacing:
        return workspace
    new, old = pair
    if new.name == old.name:  # it is read as the older one was
        read_by = ("kind", "unsure", "columns", "encoding", "seed", "fold")
        workspace = workspace.with_file(token, **{name: getattr(old.entry, name) for name in read_by})
    if workspace.file(token).system and (name := old.system or old.entry.system):
        workspace = workspace.with_file(token, system=name)
        if new.system and new.system != name and new.system not in workspace.systems:
            workspace = with_rename(workspace, new.system, name)
    new = workspace.file(token)
    for file in [file for file in workspace.files if file.token == old.token or file.overlaps(new)]:
        workspace = workspace.with_file(file.token, removed=True, replaced_by=token)
    files = [entry for entry in workspace.job.files if entry.token != token]
    files.insert([entry.token for entry in files].index(old.token) + 1, new.entry)
    return workspace.changed(files=tuple(files))


def without_file(workspace: Workspace, token: str) -> Workspace:
    return workspace.with_file(token, removed=True)


def with_file_again(workspace: Workspace, token: str) -> Workspace:
    """Undo a file's removal. If it was replaced it gets its name back, and the newer one stays beside it."""
    if (entry := next((entry for entry in workspace.job.files if entry.token == token), None)) is None:
        raise InputError("This file has been deleted for good in another tab. Upload it again.")
    workspace = workspace.with_file(token, removed=False, replaced_by=None)
    if entry.replaced_by in [file.token for file in workspace.files]:
        workspace = _numbered(workspace, str(entry.replaced_by), workspace.files)
    return _numbered(workspace, token, workspace.files)


def with_recipe(workspace: Workspace, name: str, recipe: Recipe) -> Workspace:
    """Add a derived system. Raises InputError if it cannot be made."""
    if name in (*workspace.recipes, *workspace.evaluation().systems):
        raise InputError(f"This study has a system named '{name}' already. Choose another name.")
    with_derived(workspace.evaluation(), {name: recipe})
    return with_recipes(workspace, {**workspace.recipes, name: recipe})


def without_recipe(workspace: Workspace, name: str) -> Workspace:
    if name not in workspace.recipes:
        return workspace
    children = [other for other, recipe in workspace.recipes.items() if name in recipe.systems]
    if children and name not in workspace.refused:
        raise InputError(f"'{name}' is not removed, as '{children[0]}' is made from it. Remove that one first.")
    removed = tuple(dict.fromkeys([*workspace.job.edits.removed_recipes, (name, str(workspace.recipes[name]))]))
    workspace = with_recipes(workspace, {other: recipe for other, recipe in workspace.recipes.items() if other != name})
    return _with_edits(workspace, removed_recipes=removed)


def with_recipe_again(workspace: Workspace, name: str, text: str) -> Workspace:
    """Undo a derived system's removal."""
    if (name, text) not in (removed := workspace.job.edits.removed_recipes):
        raise InputError(f"'{name}' has been changed in another tab. Look at the list again.")
    workspace = with_recipes(workspace, {**workspace.recipes, free_name(name, workspace.systems): parse_recipe(text)})
    return _with_edits(workspace, removed_recipes=tuple(one for one in removed if one != (name, text)))


def emptied(workspace: Workspace, tokens: Iterable[str], recipes: Iterable[tuple[str, str]]) -> Workspace:
    """Forget these removed files and recipes, so that their removal cannot be undone."""
    tokens, recipes = {*tokens}, {*recipes}
    files = tuple(entry for entry in workspace.job.files if not (entry.removed and entry.token in tokens))
    removed = tuple(one for one in workspace.job.edits.removed_recipes if one not in recipes)
    return _with_edits(workspace.changed(files=files), removed_recipes=removed)
