"""A study folder, on disk, in object storage or zipped, and the names of its systems."""

from __future__ import annotations

import io
import os
import re
import tomllib
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from metrics.drafts import recover
from metrics.errors import InputError
from metrics.findings import EXAMPLES, Finding, Level
from metrics.inputs import limits
from metrics.inputs.formats.encoding import to_utf8
from metrics.inputs.sources import storage
from metrics.inputs.sources.file_list import FILES, StudyFile, listed_files, token_at
from metrics.inputs.sources.part_files import is_marker, is_part_name
from metrics.inputs.sources.replicate_paths import is_replicate_name, split_path
from metrics.inputs.sources.storage import File, Location, is_hidden, label, natural
from metrics.inputs.table import Entry, Upload
from metrics.kinds import KINDS, TABLES, Kind
from metrics.messages import argument
from metrics.run_key import RunKey

SETTINGS = "recscope.toml"
UNUSED = "unused-files"  # the code of a finding
SYSTEM_FOLDERS: dict[str, Kind] = {kind.folder: name for name, kind in TABLES.items() if kind.folder}
SINGLE: dict[str, Kind] = {kind: kind for kind in KINDS if kind not in SYSTEM_FOLDERS.values()}
# Papers and scripts that live beside the data, and that nobody expects to be read.
COMPANIONS = re.compile(
    r"^(readme|licen[cs]e|notice|copying|makefile|_)|\.(md|rst|py|ipynb|sh|r|pdf|html|png|jpg|svg|log|ya?ml|bak)$|~$",
    re.IGNORECASE,
)
PARAMETER = re.compile(r"[^=]+=")
Children = Callable[[PurePosixPath], Iterable[str] | None]  # the names in a folder; None for a file


@dataclass(frozen=True)
class Folder:
    """A study's inputs, not yet read."""

    files: list[StudyFile]  # those that are set aside too
    settings: dict[str, Any] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    @property
    def entries(self) -> list[StudyFile]:
        """The files to read."""
        return [file for file in self.files if file.in_use]


class Role(NamedTuple):
    """What a file is to a study, which has room for one file in each role."""

    kind: Kind
    system: str | None
    seed: str | None
    fold: str | None


def open_folder(source: Any) -> Folder:
    """List a study folder, a zip of one, or its uploaded settings alone."""
    file = storage.as_file(source)
    if isinstance(file, Upload) and file.name.lower() == SETTINGS:
        if {"column", "file"} & set(settings := _read_settings(file)):
            raise InputError(f"{SETTINGS}: on its own it cannot set files or columns. Zip it with the files.")
        return Folder([], settings)
    if storage.is_folder(file):
        if isinstance(root := file, Path):
            recover(root)
        return _collect(str(root), _walk(cache(partial(_children, root))), lambda path: root / path)
    if isinstance(file, Location) and not storage.exists(file):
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
        children: dict[PurePosixPath, set[str]] = {}
        for member in (member for path in inside for member in (path, *path.parents[:-1])):
            children.setdefault(member.parent, set()).add(member.name)
        return _collect(label(file), _walk(children.get), lambda path: _member(archive, inside, path))


def is_study_archive(source: Any) -> bool:
    """Whether this is a zipped study, and not a workbook or a zip of one table."""
    file = storage.as_file(source)
    try:
        if file is None or not storage.content(file, 0, 4).startswith(storage.ZIP_MAGIC):
            return False
        with storage.open_zip(file) as archive:
            paths = [] if storage.is_one_table(archive) else list(_look_through(storage.members(archive)))
    except InputError:
        return False  # reading it as a table reports the fault
    paths = [path for path in paths if not is_marker(path)]
    if any(len(parts := split_path(path)[0]) > 1 and parts[0].lower() == "runs" for path in paths):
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
        if entry.kind in SYSTEM_FOLDERS.values() and entry.system is None and isinstance(file, Location):
            path = Path(os.path.abspath(file)) if isinstance(file, Path) else Path("/", *file.parts)  # noqa: PTH100
            if entry.seed or entry.fold:
                path = Path(*split_path(path)[0])
                entries[at] = replace(entry, system=path.name or None)
            groups.setdefault((entry.kind, storage.stem(path)), {})[at] = path
    for paths in groups.values():
        # The replicates of one system share a path, and so a name. The same file twice gets none.
        if len(distinct := list(dict.fromkeys(paths.values()))) > 1:
            names = dict(zip(distinct, _distinct_names(distinct), strict=False))
            for at, path in paths.items():
                entries[at] = replace(entries[at], system=names.get(path, entries[at].system))
    return entries


def _distinct_names(paths: list[Path]) -> list[str]:
    depth = max(len(path.parts) for path in paths)
    folders = [path.parent.parts for path in paths]
    options = [["".join(parts[-up : len(parts) - up + 1]) for parts in folders] for up in range(1, depth)]
    options += [["/".join(parts[-up:]) for parts in folders] for up in range(2, depth)]
    options += [[path.name for path in paths], [str(path) for path in paths]]
    return next((names for names in options if all(names) and max(Counter(names).values()) == 1), [])


def _children(root: Location, folder: PurePosixPath) -> list[str] | None:
    """The names in a folder; None for a file."""
    try:
        path = root / folder
        return [child.name for child in path.iterdir() if not is_hidden(child.name)] if path.is_dir() else None
    except OSError as error:
        raise InputError(f"{root / folder}: cannot be listed ({error.strerror}). Check its permissions.") from None


def _walk(children: Children, *parts: str) -> Iterator[PurePosixPath]:
    """The paths that may each be one input: a file, or a folder of parts."""
    for name in children(PurePosixPath(*parts)) or ():
        path = PurePosixPath(*parts, name)
        plain = [part.lower() for part in split_path(path)[0]]
        if not plain or (len(plain) == 1 and plain[0] in (*SYSTEM_FOLDERS, FILES)):
            holds_inputs = children(path) is not None
        elif _role(path) is None:
            holds_inputs = False
        else:
            names = [name for name in children(path) or () if not is_marker(PurePosixPath(name))]
            holds_inputs = any(map(is_replicate_name, names)) or _holds_settings(children, path, names, len(plain))
        yield from _walk(children, *path.parts) if holds_inputs else [path]


def _holds_settings(children: Children, folder: PurePosixPath, names: list[str], depth: int) -> bool:
    """Whether a system's folder holds runs named by parameters, as `runs/als/factors=16.csv`, and not Hive's parts."""
    if depth < 2 or not names or not all(map(PARAMETER.match, names)):
        return False
    files = list(_files_under(children, folder))
    return (depth > 2 or len(files) > 1) and not all(is_part_name(file.name) for file in files)


def _files_under(children: Children, path: PurePosixPath) -> Iterator[PurePosixPath]:
    if (names := children(path)) is None:
        yield path
    for name in names or ():
        yield from () if is_marker(PurePosixPath(name)) else _files_under(children, path / name)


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


def _role(path: PurePosixPath) -> Role | None:
    parts, seed, fold = split_path(path)
    if len(parts) > 1 and parts[0].lower() in SYSTEM_FOLDERS and all(map(PARAMETER.match, parts[2:])):
        return Role(SYSTEM_FOLDERS[parts[0].lower()], "/".join([storage.stem(parts[1]), *parts[2:]]), seed, fold)
    kind = SINGLE.get(parts[0].lower().split(".")[0]) if len(parts) == 1 else None
    return Role(kind, None, None, fold) if kind else None


def _collect(name: str, paths: Iterable[PurePosixPath], fetch: Callable[[PurePosixPath], File]) -> Folder:
    claimed: dict[Role, PurePosixPath] = {}
    paths, ignored = sorted(paths), []
    settings = next((_read_settings(fetch(path)) for path in paths if str(path).lower() == SETTINGS), {})
    listed = listed_files(settings, fetch)
    taken = {place for path, _ in listed for place in (PurePosixPath(path), PurePosixPath(path).parent)}
    for path in paths:
        if str(path).lower() == SETTINGS or path in taken or COMPANIONS.search(path.name):
            continue
        if (role := _role(path)) is None:
            ignored.append(str(path))
        elif role in claimed:
            whose = RunKey(role.system or "", role.seed, role.fold)
            what = f"the {role.kind} of {whose if role.system else whose.replicate}".removesuffix(" of ")
            cure = "Remove or rename one."
            if split_path(path)[1] != split_path(claimed[role])[1]:
                cure += " If each seed has its own split, it is a fold: write fold= in place of seed=."
            raise InputError(f"{name}: both {claimed[role]} and {path} could be {what}. {cure}")
        else:
            claimed[role] = path
    if any(role.kind == "truth" for role in claimed):  # beside a truth, a file of this name is someone's raw log
        ignored += [str(claimed.pop(role)) for role in list(claimed) if role.kind == "impressions"]
    if not claimed and "version" not in settings:
        raise InputError(
            f"{name}: holds no input of a study. Name the files truth.csv, history.csv, items.csv and runs/NAME.csv, "
            "or give each with its own flag. Name a fold's folder as in fold=0."
        )
    order = sorted(claimed, key=lambda role: (KINDS.index(role.kind), role.system or "", natural(str(claimed[role]))))
    files = [file for _, file in listed]
    unused = [file.label for file in files if (file.unsure or file.unused) and not file.removed]
    for role in order:
        path = claimed[role]
        # Many files are called seed=1.csv, so these go by their paths.
        whole = str(path) if role.seed or role.fold or "/" in (role.system or "") else None
        files.append(StudyFile(source=fetch(path), name=whole, token=token_at(str(path)), **role._asdict()))
    findings = [
        _not_read("ignored-files", "info", "some files have no role in a study folder", ignored, name),
        _not_read(
            UNUSED, "warning", "the dashboard has set some files aside, and its Data page says why", unused, name
        ),
    ]
    return Folder(files, settings, tuple(finding for finding in findings if finding.count))


def _not_read(code: str, level: Level, what: str, paths: list[str], folder: str) -> Finding:
    return Finding(
        code,
        level,
        what,
        len(paths),
        "file",
        action=f"They were not read: {', '.join(paths[:EXAMPLES])}{', ...' if len(paths) > EXAMPLES else ''}.",
        effect="They count towards no score.",
        examples=tuple({"file": path} for path in paths[:EXAMPLES]),
        source=label(folder),
    )


def _read_settings(file: File) -> dict[str, Any]:
    if storage.size(file) > limits.MAX_SETTINGS_BYTES:
        raise InputError(f"{SETTINGS}: is larger than {limits.size_text(limits.MAX_SETTINGS_BYTES)}. Check the file.")
    try:
        return tomllib.loads(to_utf8(storage.content(file), SETTINGS)[0].decode())
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{SETTINGS}: is not valid TOML: {error}. Write one setting a line, as in k = 10.") from None
