"""A workspace as a study folder: the names of its files, its `recscope.toml`, and a zip of it."""

from __future__ import annotations

import io
import shutil
import zipfile
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

import msgspec
import tomli_w

from dashboard.library.base import all_files
from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from metrics.analysis.view_state import ViewState
from metrics.inputs import Upload
from metrics.inputs.sources import storage
from metrics.inputs.sources.file_list import VERSION, ListedFile
from metrics.inputs.sources.study_folder import SETTINGS

FILES = "files"
ENDINGS = ("csv", "tsv", "txt", "json", "jsonl", "parquet", "xlsx", "gz", "zip", "recscope")


def new_path(file: File) -> str:
    """A random name. Only the ending follows the upload's name, and only if it is a usual one."""
    return f"{FILES}/{file.token}" + next((f".{end}" for end in ENDINGS if file.name.lower().endswith(f".{end}")), "")


def settings_text(workspace: Workspace, view: ViewState, unusable: Collection[str], paths: Mapping[str, str]) -> bytes:
    """`paths` says where each file is, by its token."""
    listed = [
        ListedFile(
            path=paths[file.token],
            role="saved" if file is workspace.saved_file else None if file.unsure else file.entry.kind,
            name=file.name,
            system=file.entry.system,
            seed=file.entry.seed,
            fold=file.entry.fold,
            columns=dict(file.entry.columns),
            encoding=file.entry.encoding,
            unused=file.token in workspace.problems,
        )
        for file in all_files(workspace)
    ]
    metrics = {"metric": list(workspace.metrics)} if workspace.metrics else {}
    settings = {"version": VERSION, "title": workspace.title, **metrics, **view.to_toml(unusable)}
    if workspace.recipes:
        settings["derive"] = {name: str(recipe) for name, recipe in workspace.recipes.items()}
    return tomli_w.dumps(settings | {"file": msgspec.to_builtins(listed)}).encode(errors="replace")


def as_zip(workspace: Workspace, view: ViewState, unusable: Collection[str]) -> bytes:
    """The study as a zip that the commands and the uploader open."""
    paths, packed = {file.token: new_path(file) for file in all_files(workspace)}, io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(SETTINGS, settings_text(workspace, view, unusable, paths))
        for file in all_files(workspace):
            if isinstance(source := file.entry.source, Upload):
                archive.writestr(paths[file.token], source.data)
            else:
                for inner, part in storage.each_file(storage.locate(source)).items():
                    name = str(PurePosixPath(paths[file.token], inner))
                    with storage.opened(part) as stream, archive.open(name, "w", force_zip64=True) as member:
                        shutil.copyfileobj(stream, member)
    return packed.getvalue()
