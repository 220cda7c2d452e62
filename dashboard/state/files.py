"""One input of the dashboard, read once and kept compact."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from dashboard.cures import error_text
from metrics.engine.fingerprint import Fingerprint
from metrics.errors import InputError
from metrics.findings import Finding, merge_findings
from metrics.inputs import Entry, Preview, Table, first_rows, label, preview, read
from metrics.kernels.memo import Memo, lazy
from metrics.study.coding import SYSTEM_KINDS
from metrics.study.runs import RunRows

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 5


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
class Contents:
    """What was read, or the error that says why nothing was."""

    parts: tuple[Table | RunRows, ...] = ()
    error: str | None = None
    systems: tuple[str, ...] = ()
    rows: int = 0
    layout: str = ""
    columns: tuple[tuple[str, str], ...] = ()  # role, header
    findings: tuple[Finding, ...] = ()
    first_rows: pd.DataFrame | None = None  # as they were understood
    digest: str = ""  # of the bytes that were read


@dataclass(frozen=True, eq=False)
class File:
    """It never changes, so visitors can share it. An edit makes a new one with the same `token`."""

    entry: Entry
    unsure: bool = False  # its role could not be told, and the user has not chosen one yet
    token: str = field(default_factory=lambda: secrets.token_hex(6))
    _contents: Memo[Contents] = field(default_factory=lambda: Memo())

    @property
    def name(self) -> str:
        return self.entry.name or label(self.entry.source)

    def changed(self, **fields: Any) -> File:
        """With other fields of its entry. It is read again when it is next needed."""
        return File(replace(self.entry, **fields), self.unsure and "kind" not in fields, self.token)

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
        fingerprint = Fingerprint(self.entry)
        try:
            tables = read(self.entry)
        except InputError as error:
            return Contents(error=error_text(error))
        of_systems = self.entry.kind in SYSTEM_KINDS
        return Contents(
            parts=tuple(RunRows.of(table) if of_systems else table for table in tables),
            systems=tuple(dict.fromkeys(table.key.system for table in tables)) if of_systems else (),
            rows=sum(table.data.num_rows for table in tables),
            layout=tables[0].layout,
            columns=tuple(tables[0].columns.items()),
            findings=tuple(merge_findings(finding for table in tables for finding in table.findings)),
            first_rows=first_rows(tables[0], SHOWN_ROWS),
            digest=fingerprint.digest,
        )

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
