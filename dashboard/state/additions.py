"""What can be added to a study: uploads, baseline runs, and a whole study made from ratings."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dashboard.state.edits import with_added, with_next_item, with_recipes
from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from dashboard.tables import bulk
from metrics.baselines import fit_study
from metrics.baselines.simple import baseline_runs
from metrics.derived.recipes import free_name
from metrics.engine.job import UNTITLED, Job, make_job
from metrics.inputs import Entry, Table, Upload, guess_kind, is_study_archive
from metrics.inputs.sources.file_list import StudyFile
from metrics.inputs.sources.replicate_paths import split_path
from metrics.inputs.sources.study_folder import SETTINGS
from metrics.kinds import SYSTEM_KINDS
from metrics.progress import Progress
from metrics.saved import is_saved
from metrics.study.runs import RunRows
from metrics.study.table_rows import restored


def unpack(upload: Upload) -> Workspace:
    """What an upload brings: one file, a zipped study, settings alone, or a saved evaluation."""
    if is_saved(upload) or is_study_archive(upload):
        return Workspace.open(upload)
    if upload.name.lower() == SETTINGS:
        return Workspace(make_job(upload))
    kind = guess_kind(upload)
    parts, seed, fold = split_path(PurePosixPath(upload.name))
    file = StudyFile(kind or "run", upload, fold=fold, unsure=kind is None)
    if file.kind in SYSTEM_KINDS and (seed or fold):
        file = replace(file, system=parts[-1] if parts else "system", seed=seed)
    return Workspace(Job((file,)))


def merged(workspace: Workspace, brought: Workspace) -> Workspace:
    """The study with what an upload brought. A file that it has already, by name and bytes, is not added again."""
    held = {(file.name, file.contents.digest) for file in workspace.files}
    entries = (replace(file.entry, may_replace=None) for file in brought.files)
    new = [entry for entry in entries if (entry.label, hashlib.sha256(entry.source.data).hexdigest()) not in held]
    workspace = with_added(workspace, new)
    for name, recipe in brought.recipes.items():
        if workspace.recipes.get(name) != recipe:
            workspace = with_recipes(workspace, {**workspace.recipes, free_name(name, workspace.systems): recipe})
    workspace = with_next_item(workspace, workspace.job.next_item or brought.job.next_item)
    title = brought.title if workspace.title == UNTITLED else workspace.title
    return workspace.changed(
        segments={**workspace.job.segments, **brought.job.segments},
        title=title,
        check=brought.job.check or workspace.job.check,
        metrics=brought.metrics or workspace.metrics,
    ).with_view(workspace.view | brought.view)


def _made_here(entries: Iterable[Entry]) -> Iterator[StudyFile]:
    """Tables that were computed, as Parquet files that can be kept."""
    for entry in entries:
        upload = Upload(f"{entry.system or entry.kind} (made here).parquet", bulk.to_bytes(entry.source, "parquet"))
        yield StudyFile(**vars(replace(entry, source=upload)))


def missing_baselines(workspace: Workspace) -> list[str]:
    """Those of "popularity" and "random" that the study has no system for."""
    return [name for name in ("popularity", "random") if name not in workspace.systems]


def with_baselines(workspace: Workspace, k: int, seed: int) -> Workspace:
    parts = (part for file in workspace.usable for part in file.contents.parts)
    runs = baseline_runs(
        [_audience(part) if isinstance(part, RunRows) else restored(part) for part in parts], k=k, seed=seed
    )
    return with_added(workspace, _made_here(run for run in runs if run.system in missing_baselines(workspace)))


def _audience(rows: RunRows) -> Table:
    """A run as the baselines need it: its name and its users."""
    users = rows.summary.users
    data = pa.table({"user": users if pa.types.is_integer(users.type) else pc.dictionary_encode(users)})
    return Table("run", rows.summary.label, data, rows.summary.key.system, fold=rows.summary.key.fold)


def from_ratings(file: File, split: str, progress: Progress) -> Workspace:
    """A new study: the file's interactions, split, with the baselines fitted on the earlier part.

    `split` is that of `fit_study`, or "next" for a next-item study.
    """
    how: dict[str, Any] = {"next_item": True} if split == "next" else {"split": split}
    study = fit_study(file.entry.source, column=file.entry.columns, progress=progress, **how)
    job = Job(tuple(_made_here(study.entries)), f"Baselines for {file.name}", findings=tuple(study.findings))
    return with_next_item(Workspace(job), study.next_item)
