"""The files of a study, and the tables of `recscope.toml` that list them and record the edits to them."""

from __future__ import annotations

import hashlib
import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal, TypeVar

import msgspec

from metrics.errors import InputError
from metrics.inputs.sources.storage import label
from metrics.inputs.table import Entry
from metrics.kinds import Kind

T = TypeVar("T")

VERSION = 3  # of study folders and recscope.toml. A folder that names none is of version 1.
FILES = "files"  # the folder in which a kept study has its uploads
KEPT_PATH = re.compile(rf"{FILES}/([0-9a-f]{{12}})(\.[a-z]+)?")  # the path of an upload, with its token


def new_token() -> str:
    return secrets.token_hex(6)


def token_at(path: str) -> str:
    """The token of the file at this path of a study folder, which is the same in every process."""
    return kept[1] if (kept := KEPT_PATH.fullmatch(path)) else hashlib.sha256(ascii(path).encode()).hexdigest()[:12]


@dataclass(frozen=True, eq=False)
class StudyFile(Entry):
    """An entry with its standing in a study. Its `token` identifies it through every edit."""

    token: str = field(default_factory=new_token)
    unsure: bool = False  # its role could not be told, and the user has not chosen one yet
    saved: bool = False  # it is a saved evaluation
    unused: bool = False  # it cannot be read, or another file has its role
    removed: bool = False  # it is kept only so that the removal can be undone
    may_replace: str | None = None  # the token of the file that it seems to be a newer version of
    replaced_by: str | None = None  # the token of the file that took its place

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.name or label(self.source)

    @property
    def in_use(self) -> bool:
        return not (self.unsure or self.saved or self.unused or self.removed)


class ListedFile(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A `[[file]]` table. The keys after the first two are fields of `StudyFile`."""

    path: str  # from the folder, and inside it
    role: Kind | Literal["saved"] | None = None  # None while the user has not chosen one
    name: str | None = None
    system: str | None = None
    seed: str | None = None
    fold: str | None = None
    columns: dict[str, str] = {}
    encoding: str | None = None
    unused: bool = False
    removed: bool = False
    may_replace: str | None = None
    replaced_by: str | None = None


SHARED_FIELDS = ListedFile.__struct_fields__[2:]


class Edits(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The table `[edits]`: what a kept study remembers of its past."""

    renames: tuple[tuple[str, str], ...] = ()  # each system's old and new name, in order. Older links follow them.
    removed_recipes: tuple[tuple[str, str], ...] = ()  # each with its system's name
    opened_from: str | None = None  # for a saved evaluation, the query of the link that was open before it


def as_listed(file: StudyFile, path: str) -> dict[str, Any]:
    """The `[[file]]` table of a file that lies at this path of its folder."""
    shared = {name: getattr(file, name) for name in SHARED_FIELDS}
    shared.update(name=file.label, columns=dict(file.columns))
    return msgspec.to_builtins(
        ListedFile(path, "saved" if file.saved else None if file.unsure else file.kind, **shared)
    )


def listed_files(settings: Mapping[str, Any], fetch: Callable[[PurePosixPath], Any]) -> list[tuple[str, StudyFile]]:
    """The files that `recscope.toml` lists, each with its path. `fetch` gives the source at a path."""
    if (version := settings.get("version", 1)) not in range(1, VERSION + 1):
        raise InputError(
            f"recscope.toml: is of format version {version}, and this Recscope reads up to version {VERSION}. "
            "Upgrade Recscope to open it."
        )
    files: dict[str, tuple[str, StudyFile]] = {}
    for listed in _checked(settings.get("file", []), list[ListedFile], "a [[file]] table"):
        path = PurePosixPath(listed.path)
        if path.is_absolute() or ".." in path.parts or not path.parts or set(listed.path) & set("\\:\0"):
            raise InputError(f"recscope.toml: the path '{listed.path}' is not inside the folder. Move the file there.")
        token = token_at(str(path))
        while token in files:  # one file may be listed in two roles
            token = token_at(token)
        shared = {name: getattr(listed, name) for name in SHARED_FIELDS}
        kind = "run" if listed.role is None or listed.role == "saved" else listed.role
        file = StudyFile(kind, fetch(path), token=token, unsure=not listed.role, saved=listed.role == "saved", **shared)
        files[token] = str(path), file
    return list(files.values())


def listed_edits(settings: Mapping[str, Any]) -> Edits:
    return _checked(settings.get("edits", {}), Edits, "the table [edits]")


def _checked(value: Any, kind: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"recscope.toml: {what} is wrong ({error}). Mend or remove it.") from None
