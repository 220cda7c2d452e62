"""A job as a study folder: the names of its files, its `recscope.toml`, and a zip of it."""

from __future__ import annotations

import io
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

import msgspec
import tomli_w

from metrics.derived.recipes import parse_recipes
from metrics.engine.job import Job
from metrics.inputs import Upload
from metrics.inputs.sources import storage
from metrics.inputs.sources.file_list import FILES, VERSION, Edits, StudyFile, as_listed
from metrics.inputs.sources.study_folder import SETTINGS

ENDINGS = ("csv", "tsv", "txt", "json", "jsonl", "parquet", "xlsx", "gz", "zip", "recscope")


def new_path(file: StudyFile) -> str:
    """Where to keep a file: under its token. Only the ending follows the upload's name, and only a usual one."""
    return f"{FILES}/{file.token}" + next((f".{end}" for end in ENDINGS if file.label.lower().endswith(f".{end}")), "")


def settings_text(job: Job, paths: Mapping[str, str]) -> bytes:
    """The `recscope.toml` from which `make_job` makes this job again. `paths` says where each file is, by its token."""
    flags = {name.replace("_", "-"): value for name, value in job.choices.items()}
    others = {
        "metric": job.metrics,
        "all": job.all,
        "view": job.view,
        "check": job.check,
        "segments": job.segments,
        "derive": {name: str(recipe) for name, recipe in parse_recipes(*job.derive).items()},
        "edits": msgspec.to_builtins(job.edits),
        "file": [as_listed(file, paths[file.token]) for file in job.files],
    }
    settings = {"version": VERSION, "title": job.title, **flags} | {key: one for key, one in others.items() if one}
    return tomli_w.dumps(settings).encode(errors="replace")


def without_past(job: Job) -> Job:
    """The job for a copy or a download, which holds nothing that was removed."""
    return replace(job, files=tuple(file for file in job.files if not file.removed), edits=Edits())


def as_zip(job: Job) -> bytes:
    """The study as a zip that the commands and the uploader open."""
    job = without_past(job)
    paths, packed = {file.token: new_path(file) for file in job.files}, io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(SETTINGS, settings_text(job, paths))
        for file in job.files:
            if isinstance(source := file.source, Upload):
                archive.writestr(paths[file.token], source.data)
            else:
                for inner, part in storage.each_file(storage.locate(source)).items():
                    name = str(PurePosixPath(paths[file.token], inner))
                    with storage.opened(part) as stream, archive.open(name, "w", force_zip64=True) as member:
                        shutil.copyfileobj(stream, member)
    return packed.getvalue()
