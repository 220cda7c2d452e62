"""One input of the dashboard, read once and kept compact."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dashboard.cures import error_text
from metrics.engine.contents import Contents, read_contents
from metrics.engine.fingerprint import stamp
from metrics.errors import InputError
from metrics.findings import merge_findings
from metrics.inputs import Preview, Table, first_rows, preview
from metrics.inputs.sources.file_list import StudyFile
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.memo import Memo, lazy
from metrics.study.runs import RunRows

if TYPE_CHECKING:
    import pandas as pd

READ_BY = ("kind", "columns", "seed", "fold", "encoding", "unsure", "label")  # all but the bytes and the system's name


class Place(NamedTuple):
    """A role that a file fills. A study has room for one file in each."""

    kind: str
    system: str | None
    seed: str | None
    fold: str | None

    def overlaps(self, other: Place) -> bool:
        """Whether a study has room for only one of the two.

        A run with no seed or fold stands for all. A table with no fold serves only the folds that have none.
        """
        if self.system is None or self[:2] != other[:2]:
            return self == other
        return all(None in pair or pair[0] == pair[1] for pair in zip(self[2:], other[2:], strict=True))


@dataclass(frozen=True, eq=False)
class File:
    """A study's file with what has been read of it. It never changes, so visitors can share it."""

    entry: StudyFile
    disk: DiskCache
    stamp: object  # tells whether someone has written over it
    read: Memo[Contents] = field(default_factory=lambda: Memo(0))

    @classmethod
    def of(cls, entry: StudyFile, disk: DiskCache, earlier: File | None = None) -> File:
        """The file of an entry. It takes over what was read of its `earlier` self, as far as that still holds."""
        if earlier and earlier.entry is entry and earlier.disk is disk:
            return earlier
        file = cls(entry, disk, stamp(entry.source) if isinstance(entry.source, Path) else ())
        if earlier is None or any(getattr(entry, name) != getattr(earlier.entry, name) for name in READ_BY):
            return file
        if entry.source == earlier.entry.source and file.stamp != earlier.stamp:
            return file
        for _, contents in earlier.read.items():
            if entry.system == earlier.entry.system:
                if disk is not earlier.disk:
                    contents.keep(entry, disk)
                return replace(file, read=earlier.read)
            if entry.system and len(contents.parts) == 1 and isinstance(contents.parts[0], RunRows):
                rows = contents.parts[0].renamed(entry.system)
                findings = tuple(merge_findings(rows.summary.findings))
                file.read.put(None, replace(contents, parts=(rows,), systems=(entry.system,), findings=findings))
        return file

    @property
    def token(self) -> str:
        return self.entry.token

    @property
    def name(self) -> str:
        return self.entry.label

    @property
    def contents(self) -> Contents:
        return self.read.get(None, self._read)

    def _read(self) -> Contents:
        if self.entry.unsure:
            return Contents(error=f"{self.name}: its name and columns do not tell what it is. Choose its role.")
        try:
            return read_contents(self.entry, self.disk)
        except InputError as error:
            return Contents(error=error_text(error))

    @property
    def system(self) -> str | None:
        """The name of its system, if it holds just one."""
        return self.contents.systems[0] if len(self.contents.systems) == 1 else None

    @lazy
    def first_rows(self) -> pd.DataFrame | None:
        """Its first rows as they were understood; None if it cannot be read."""
        return self.contents.top and first_rows(self.contents.top)

    @lazy
    def places(self) -> list[Place]:
        runs = [part.summary for part in self.contents.parts if isinstance(part, RunRows)]
        tables = [Place(part.kind, None, None, part.fold) for part in self.contents.parts if isinstance(part, Table)]
        return [*(Place(run.kind, run.key.system, run.key.seed, run.key.fold) for run in runs), *tables]

    def overlaps(self, other: File) -> bool:
        """Whether it is another file that fills one of the same roles."""
        return other.token != self.token and any(own.overlaps(place) for own in self.places for place in other.places)

    @lazy
    def preview(self) -> Preview | None:
        """Its first rows as they are written; None if it is no table."""
        try:
            return preview(self.entry.source, self.entry.encoding)
        except InputError:
            return None
