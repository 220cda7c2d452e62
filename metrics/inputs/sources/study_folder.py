"""A study folder, on disk or zipped, and the names of its systems."""

from __future__ import annotations

import io
import os
import re
import tomllib
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from metrics.errors import InputError
from metrics.findings import EXAMPLES, Finding
from metrics.inputs import limits
from metrics.inputs.columns.roles import KINDS
from metrics.inputs.formats.encoding import to_utf8
from metrics.inputs.sources import storage
from metrics.inputs.sources.file_list import ListedFile, listed_files
from metrics.inputs.sources.part_files import is_marker, is_part_name
from metrics.inputs.sources.storage import File, is_hidden, label, stem
from metrics.inputs.table import Entry, Kind, Upload
from metrics.messages import argument

SETTINGS = "recscope.toml"
SYSTEM_FOLDERS: dict[str, Kind] = {"runs": "run", "predictions": "predictions"}
SINGLE: dict[str, Kind] = {kind: kind for kind in KINDS if kind not in SYSTEM_FOLDERS.values()}
# Papers and scripts that live beside the data, and that nobody expects to be read.
COMPANIONS = re.compile(
    r"^(readme|licen[cs]e|notice|copying|makefile|_)|\.(md|rst|py|ipynb|sh|r|pdf|html|png|jpg|svg|log|ya?ml|bak)$|~$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Folder:
    """A study's inputs, not yet read."""

    entries: list[Entry]
    settings: dict[str, Any] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    listed: tuple[tuple[ListedFile, Entry], ...] = ()  # those that recscope.toml lists, unused ones too


def open_folder(source: Any) -> Folder:
    """List a study folder, a zip of one, or its uploaded settings alone."""
    file = storage.as_file(source)
    if isinstance(file, Upload) and file.name.lower() == SETTINGS:
        if {"column", "file"} & set(settings := _read_settings(file)):
            raise InputError(f"{SETTINGS}: on its own it cannot set files or columns. Zip it with the files.")
        return Folder([], settings)
    if isinstance(file, Path) and os.path.isdir(file):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        root = file
        return _collect(str(root), _list_folder(root), lambda path: root / path)
    if isinstance(file, Path) and not os.path.exists(file):  # noqa: PTH110
        raise InputError(f"{file}: no such folder. Check the path.")
    if file is None or not storage.content(file, 0, 4).startswith(storage.ZIP_MAGIC):
        raise InputError(
            f"{label(source)}: is neither a folder nor a zip. Give a single file with "
            + argument("run")
            + " or "
            + argument("truth")
            + "."
        )
    with storage.open_zip(file) as archive:
        inside = _look_through(storage.members(archive))
        tops = {PurePosixPath(*path.parts[: 2 if path.parts[0].lower() in SYSTEM_FOLDERS else 1]) for path in inside}
        return _collect(label(file), tops, lambda path: _member(archive, inside, path))


def is_study_archive(source: Any) -> bool:
    """Whether this is a zipped study, and not a workbook or a zip of one table."""
    file = storage.as_file(source)
    try:
        if file is None or not storage.content(file, 0, 4).startswith(storage.ZIP_MAGIC):
            return False
        with storage.open_zip(file) as archive:
            paths = [] if storage.is_workbook(archive) else list(_look_through(storage.members(archive)))
    except InputError:
        return False  # reading it as a table reports the fault
    paths = [path for path in paths if not is_marker(path)]
    if any(len(path.parts) > 1 and path.parts[0].lower() == "runs" for path in paths):
        return True
    return len({path.parts[0] for path in paths}) > 1 and not all(
        is_part_name(path.name) and all("=" in folder for folder in path.parts[:-1]) for path in paths
    )


def name_systems(entries: Iterable[Entry]) -> list[Entry]:
    """Name unnamed runs after their folders where their file names clash."""
    entries = list(entries)
    groups: dict[tuple[Kind, str], dict[int, Path]] = {}
    for at, entry in enumerate(entries):
        file = storage.as_file(entry.source)
        if entry.kind in SYSTEM_FOLDERS.values() and entry.system is None and isinstance(file, Path):
            groups.setdefault((entry.kind, stem(file)), {})[at] = Path(os.path.abspath(file))  # noqa: PTH100
    for paths in groups.values():
        if len(paths) > 1:
            for at, name in zip(paths, _distinct_names(list(paths.values())), strict=False):
                entries[at] = replace(entries[at], system=name)
    return entries


def _distinct_names(paths: list[Path]) -> list[str]:
    depth = max(len(path.parts) for path in paths)
    folders = [path.parent.parts for path in paths]
    options = [["".join(parts[-up : len(parts) - up + 1]) for parts in folders] for up in range(1, depth)]
    options += [["/".join(parts[-up:]) for parts in folders] for up in range(2, depth)]
    options += [[path.name for path in paths], [str(path) for path in paths]]
    return next((names for names in options if all(names) and max(Counter(names).values()) == 1), [])


def _list_folder(root: Path) -> list[PurePosixPath]:
    found = []
    try:
        for child in root.iterdir():
            inner = child.iterdir() if child.name.lower() in SYSTEM_FOLDERS and child.is_dir() else [child]
            found += [PurePosixPath(path.relative_to(root).as_posix()) for path in inner if not is_hidden(path.name)]
    except OSError as error:
        raise InputError(f"{root}: cannot be listed ({error.strerror}). Check its permissions.") from None
    return found


def _look_through(inside: dict[PurePosixPath, zipfile.ZipInfo]) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """Strip the folders that hold everything."""
    while len(tops := {path.parts[0] for path in inside}) == 1 and all(len(path.parts) > 1 for path in inside):
        if tops.pop().lower() in SYSTEM_FOLDERS:
            break
        inside = {PurePosixPath(*path.parts[1:]): info for path, info in inside.items()}
    return inside


def _member(archive: zipfile.ZipFile, inside: dict[PurePosixPath, zipfile.ZipInfo], path: PurePosixPath) -> Upload:
    """A file of the archive, or a folder of parts as a zip of its own."""
    if path in inside:
        return Upload(path.name, storage.member_bytes(archive, inside[path]))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as folder:
        for part, info in inside.items():
            if part.is_relative_to(path):
                # A bare ZipInfo has a fixed date, which keeps the digest steady.
                folder.writestr(zipfile.ZipInfo(str(part.relative_to(path))), storage.member_bytes(archive, info))
    return Upload(path.name, packed.getvalue())


def _role(path: PurePosixPath) -> tuple[Kind, str | None] | None:
    if len(path.parts) == 2:
        return SYSTEM_FOLDERS[path.parts[0].lower()], stem(path.name)
    kind = SINGLE.get(path.name.lower().split(".")[0])
    return (kind, None) if kind else None


def _collect(name: str, paths: Iterable[PurePosixPath], fetch: Callable[[PurePosixPath], File]) -> Folder:
    claimed: dict[tuple[Kind, str | None], PurePosixPath] = {}
    paths, ignored = sorted(paths), []
    settings = next((_read_settings(fetch(path)) for path in paths if str(path).lower() == SETTINGS), {})
    listed = [(file, file.entry(fetch(PurePosixPath(file.path)))) for file in listed_files(settings)]
    taken = {place for file, _ in listed for place in (PurePosixPath(file.path), PurePosixPath(file.path).parent)}
    for path in paths:
        if str(path).lower() == SETTINGS or path in taken or COMPANIONS.search(path.name):
            continue
        if (role := _role(path)) is None:
            ignored.append(str(path))
        elif role in claimed:
            what = f"the {role[0]} of {role[1]}" if role[1] else f"the {role[0]}"
            raise InputError(f"{name}: both {claimed[role]} and {path} could be {what}. Remove or rename one.")
        else:
            claimed[role] = path
    if not claimed and "version" not in settings:
        raise InputError(
            f"{name}: holds no input of a study. Name the files truth.csv, history.csv, items.csv and runs/NAME.csv, "
            "or give each with its own flag."
        )
    order = sorted(claimed, key=lambda role: (KINDS.index(role[0]), role[1] or ""))
    entries = [entry for file, entry in listed if file.role not in (None, "saved") and not file.unused]
    entries += [Entry(kind, fetch(claimed[kind, system]), system) for kind, system in order]
    ignored += [file.name or file.path for file, _ in listed if file.role is None or file.unused]
    finding = Finding(
        "ignored-files",
        "info",
        "some files have no role in a study folder",
        len(ignored),
        "file",
        action=f"They were not read: {', '.join(ignored[:EXAMPLES])}{', ...' if len(ignored) > EXAMPLES else ''}.",
        effect="They count towards no score.",
        examples=tuple({"file": path} for path in ignored[:EXAMPLES]),
        source=label(name),
    )
    return Folder(entries, settings, (finding,) if ignored else (), tuple(listed))


def _read_settings(file: File) -> dict[str, Any]:
    if storage.size(file) > limits.MAX_SETTINGS_BYTES:
        raise InputError(f"{SETTINGS}: is larger than {limits.size_text(limits.MAX_SETTINGS_BYTES)}. Check the file.")
    try:
        return tomllib.loads(to_utf8(storage.content(file), SETTINGS)[0].decode())
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{SETTINGS}: is not valid TOML: {error}. Write one setting a line, as in k = 10.") from None
