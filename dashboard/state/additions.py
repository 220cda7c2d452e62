"""What can be added to a study: uploads, baseline runs, and a whole study made from ratings."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from dashboard.tables import bulk
from metrics.baselines import fit_study
from metrics.baselines.simple import baseline_runs
from metrics.derived.recipes import Recipe, free_name
from metrics.derived.systems import with_derived
from metrics.engine.job import SYSTEM_KINDS, make_job
from metrics.errors import InputError
from metrics.inputs import Entry, Table, Upload, guess_kind, is_study_archive
from metrics.inputs.sources.replicate_paths import split_path
from metrics.inputs.sources.storage import stem
from metrics.inputs.sources.study_folder import SETTINGS
from metrics.progress import Progress
from metrics.saved import is_saved
from metrics.study.runs import RunRows
from metrics.study.table_rows import restored


def unpack(upload: Upload) -> Workspace:
    """What an upload brings: one file, a zipped study, settings alone, or a saved evaluation."""
    if is_saved(upload):
        return Workspace.of_saved(File(Entry("run", upload)))
    if upload.name.lower() == SETTINGS:
        return Workspace.of_job(make_job(upload), Workspace.title)
    if is_study_archive(upload):
        return Workspace.of_job(make_job(upload), stem(upload))
    kind = guess_kind(upload)
    parts, seed, fold = split_path(PurePosixPath(upload.name))
    entry = Entry(kind or "run", upload, fold=fold)
    if entry.kind in SYSTEM_KINDS and (seed or fold):
        entry = replace(entry, system=parts[-1] if parts else "system", seed=seed)
    return Workspace(files=(File(entry, unsure=kind is None),))


def merged(workspace: Workspace, brought: Workspace) -> Workspace:
    """The study with what an upload brought. A file that it has already, by name and bytes, is not added again."""
    held = {(file.name, file.contents.digest) for file in workspace.files}
    sources = ((file, file.entry.source) for file in brought.files)
    new = [file for file, source in sources if (file.name, hashlib.sha256(source.data).hexdigest()) not in held]
    title = brought.title if workspace.title == Workspace.title else workspace.title
    recipes = dict(workspace.recipes)
    for name, recipe in brought.recipes.items():
        if recipes.get(name) != recipe:
            recipes[free_name(name, recipes)] = recipe
    workspace = workspace.with_added(new).with_recipes(recipes)
    return replace(workspace, title=title, metrics=brought.metrics or workspace.metrics)


def with_recipe(workspace: Workspace, name: str, recipe: Recipe) -> Workspace:
    """The study with one more derived system. Raises InputError if it cannot be made."""
    if name in (*workspace.recipes, *workspace.evaluation().systems):
        raise InputError(f"This study has a system named '{name}' already. Choose another name.")
    with_derived(workspace.evaluation(), {name: recipe})
    return workspace.with_recipes({**workspace.recipes, name: recipe})


def without_recipe(workspace: Workspace, name: str) -> Workspace:
    children = [other for other, recipe in workspace.recipes.items() if name in recipe.systems]
    if children and name not in workspace.refused:
        raise InputError(f"'{name}' is not removed, as '{children[0]}' is made from it. Remove that one first.")
    return workspace.with_recipes({other: recipe for other, recipe in workspace.recipes.items() if other != name})


def _made_here(entries: Iterable[Entry]) -> list[File]:
    """Tables that were computed, as Parquet files that can be kept."""
    uploads = (
        (e, Upload(f"{e.system or e.kind} (made here).parquet", bulk.to_bytes(e.source, "parquet"))) for e in entries
    )
    return [File(replace(entry, source=upload)) for entry, upload in uploads]


def missing_baselines(workspace: Workspace) -> list[str]:
    """Those of "popularity" and "random" that the study has no system for."""
    systems = {system for file in workspace.usable for system in file.contents.systems}
    return [name for name in ("popularity", "random") if name not in (*systems, *workspace.recipes)]


def with_baselines(workspace: Workspace, k: int, seed: int) -> Workspace:
    parts = (part for file in workspace.usable for part in file.contents.parts)
    runs = baseline_runs(
        [_audience(part) if isinstance(part, RunRows) else restored(part) for part in parts], k=k, seed=seed
    )
    return workspace.with_added(_made_here(run for run in runs if run.system in missing_baselines(workspace)))


def _audience(rows: RunRows) -> Table:
    """A run as the baselines need it: its name and its users."""
    users = rows.summary.users
    data = pa.table({"user": users if pa.types.is_integer(users.type) else pc.dictionary_encode(users)})
    return Table("run", rows.summary.label, data, rows.summary.key.system, fold=rows.summary.key.fold)


def from_ratings(file: File, split: str, progress: Progress) -> Workspace:
    """A new study: the file's interactions, split, with the baselines fitted on the earlier part."""
    study = fit_study(file.entry.source, split=split, column=file.entry.columns, progress=progress)
    made = Workspace(f"Baselines for {file.name}", findings=tuple(study.findings))
    return made.with_added(_made_here(study.entries))
