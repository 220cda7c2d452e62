"""One input of the dashboard, read once and kept compact."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from dashboard.cures import error_text
from metrics.engine.contents import Contents, read_contents
from metrics.errors import InputError
from metrics.findings import merge_findings
from metrics.inputs import Entry, Preview, Table, first_rows, label, preview
from metrics.kernels.disk_cache import NO_DISK, DiskCache
from metrics.kernels.memo import Memo, lazy
from metrics.study.runs import RunRows

if TYPE_CHECKING:
    import pandas as pd


class Place(NamedTuple):
    """A role that a file fills. A study has room for one file in each."""

    kind: str
    system: str | None
    seed: str | None
    fold: str | None

    def overlaps(self, other: Place) -> bool:
        """A run with no seed or fold stands for all. A table with no fold serves only the folds that have none."""
        if self.system is None or self[:2] != other[:2]:
            return self == other
        return all(None in pair or pair[0] == pair[1] for pair in zip(self[2:], other[2:], strict=True))


@dataclass(frozen=True, eq=False)
class File:
    """It never changes, so visitors can share it. An edit makes a new one with the same `token`."""

    entry: Entry
    unsure: bool = False  # its role could not be told, and the user has not chosen one yet
    token: str = field(default_factory=lambda: secrets.token_hex(6))
    disk: DiskCache = NO_DISK
    _contents: Memo[Contents] = field(default_factory=lambda: Memo())

    @property
    def name(self) -> str:
        return self.entry.name or label(self.entry.source)

    def changed(self, **fields: Any) -> File:
        """With other fields of its entry. It is read again when it is next needed."""
        return File(replace(self.entry, **fields), self.unsure and "kind" not in fields, self.token, self.disk)

    def moved(self, source: Any) -> File:
        """The same bytes in another place."""
        return replace(self, entry=replace(self.entry, source=source, name=self.name))

    def renamed(self, system: str | None) -> File:
        """Under another system's name. The rows are not read again, so all that was computed from them still holds."""
        file, parts = self.changed(system=system), self.contents.parts
        if system and len(parts) == 1 and isinstance(parts[0], RunRows):
            rows = parts[0].renamed(system)
            findings = tuple(merge_findings(rows.summary.findings))
            file._contents.put(None, replace(self.contents, parts=(rows,), systems=(system,), findings=findings))
        return file

    @property
    def contents(self) -> Contents:
        return self._contents.get(None, self._read)

    def _read(self) -> Contents:
        if self.unsure:
            return Contents(error=f"{self.name}: its name and columns do not tell what it is. Choose its role.")
        try:
            return read_contents(self.entry, self.disk)
        except InputError as error:
            return Contents(error=error_text(error))

    def cached_in(self, disk: DiskCache) -> File:
        """The same file, with what has been read of it, and all that will be, in that cache."""
        if disk is self.disk:
            return self
        for _, contents in self._contents.items():
            contents.keep(self.entry, disk)
        return replace(self, disk=disk)

    @lazy
    def first_rows(self) -> pd.DataFrame | None:
        """As they were understood."""
        return self.contents.top and first_rows(self.contents.top)

    @property
    def places(self) -> list[Place]:
        kind, parts = self.entry.kind, self.contents.parts
        runs = [part.summary.key for part in parts if isinstance(part, RunRows)]
        tables = [Place(kind, None, None, part.fold) for part in parts if isinstance(part, Table)]
        return [*(Place(kind, run.system, run.seed, run.fold) for run in runs), *tables]

    @lazy
    def preview(self) -> Preview | None:
        try:
            return preview(self.entry.source, self.entry.encoding)
        except InputError:
            return None
