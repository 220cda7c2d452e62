"""The `[[file]]` tables of `recscope.toml`, which give each file its role in place of a fixed name."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

import msgspec

from metrics.errors import InputError
from metrics.inputs.table import Entry, Kind

VERSION = 2  # of study folders and recscope.toml. A folder that names none is of version 1.


class ListedFile(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    path: str  # from the folder, and inside it
    role: Kind | Literal["saved"] | None = None  # None while the user has not chosen one
    name: str | None = None  # what the file was called when it was uploaded
    system: str | None = None
    seed: str | None = None
    fold: str | None = None
    columns: dict[str, str] = {}
    encoding: str | None = None
    unused: bool = False  # it cannot be read, or another file has its role

    def entry(self, source: Any) -> Entry:
        kind = "run" if self.role is None or self.role == "saved" else self.role
        return Entry(kind, source, self.system, self.columns, self.seed, self.fold, self.encoding, self.name)


def listed_files(settings: Mapping[str, Any]) -> list[ListedFile]:
    if (version := settings.get("version", 1)) not in range(1, VERSION + 1):
        raise InputError(
            f"recscope.toml: is of format version {version}, and this Recscope reads up to version {VERSION}. "
            "Upgrade Recscope to open it."
        )
    try:
        files = msgspec.convert(settings.get("file", []), list[ListedFile])
    except msgspec.ValidationError as error:
        raise InputError(f"recscope.toml: a [[file]] table is wrong ({error}). Mend or remove it.") from None
    for file in files:
        path = PurePosixPath(file.path)
        if path.is_absolute() or ".." in path.parts or not path.parts or set(file.path) & set("\\:\0"):
            raise InputError(f"recscope.toml: the path '{file.path}' is not inside the folder. Move the file there.")
    return files
