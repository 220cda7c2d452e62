"""Seeds and folds that are named in paths, as in `fold=0/runs/als/seed=1.csv`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from metrics.inputs.sources import storage
from metrics.inputs.sources.storage import File, Location
from metrics.inputs.table import Entry
from metrics.run_key import replicate_label

_NAMED = re.compile(r"(?:^|[_,-])(seed|fold)=([^_,=]+?)(?=$|[_,]|-(?:seed|fold)=)", re.IGNORECASE)


def split_path(path: PurePath | Location) -> tuple[tuple[str, ...], str | None, str | None]:
    """A path's parts without its seed, its fold and the file's extensions; and then that seed and that fold."""
    parts = [*path.parts[:-1], storage.stem(path.name)]
    found = {role.lower(): replicate_label(value) for part in parts for role, value in _NAMED.findall(part)}
    plain = [_NAMED.sub("", part).lstrip("_,-") if _NAMED.search(part) else part for part in parts]
    return tuple(filter(None, plain)), found.get("seed"), found.get("fold")


def is_replicate_name(name: str) -> bool:
    """Whether a file or folder is named only by its seed or fold."""
    return not split_path(PurePath(name))[0]


def replicate_entries(entry: Entry) -> list[Entry]:
    """An entry for each replicate that its source holds, with the seed and fold that the paths name.

    The source may be a list of tables, which are seeds, or a folder of files such as `seed=1.csv`.
    """
    source = entry.source
    if isinstance(source, list | tuple) and source and all(map(_is_table, source)):
        listed = [one for table in source for one in replicate_entries(replace(entry, source=table))]
        if entry.system is None or len(listed) == 1 or any(one.seed or one.fold for one in listed):
            return listed
        return [replace(one, seed=str(number)) for number, one in enumerate(listed)]
    if not isinstance(file := storage.as_file(source), Location):
        return [entry]
    if storage.is_folder(file) and (not isinstance(file, Path) or os.access(file, os.R_OK)):
        names = sorted((child.name for child in file.iterdir() if is_replicate_name(child.name)), key=storage.natural)
        if names:
            return [one for name in names for one in replicate_entries(replace(entry, source=file / name))]
    _, seed, fold = split_path(file)
    # Many files are called seed=1.csv, so these go by their folders too.
    named = next((up for up in (3, 2) if len(file.parts) >= up and _NAMED.search(file.parts[-up])), 1)
    name = "/".join(file.parts[-max(named, 1 + is_replicate_name(file.name)) :]) if seed or fold else None
    source = source if isinstance(file, Path) else file  # which remembers what was seen of it
    return [replace(entry, source=source, seed=seed, fold=fold, name=entry.name or name)]


def _is_table(value: Any) -> bool:
    """Whether a member of a list is a whole table, and not one row of a table."""
    if isinstance(value, Mapping):
        return bool(value) and all(hasattr(cell, "__len__") and not isinstance(cell, str) for cell in value.values())
    is_file = isinstance(value, str | os.PathLike | File)
    return is_file or hasattr(value, "columns") or getattr(value, "ndim", None) == 2
