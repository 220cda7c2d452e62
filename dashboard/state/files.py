"""One input of the dashboard, read once and kept compact."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, replace
from typing import Any

from dashboard.cures import error_text
from metrics.engine.job import SYSTEM_KINDS
from metrics.errors import InputError
from metrics.findings import Finding, merge_findings
from metrics.inputs import Entry, Peek, Table, digest, label, peek, read
from metrics.kernels.memo import Memo, lazy
from metrics.study.runs import RunRows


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


class File:
    """It never changes, so visitors can share it. `token` names its widgets, and stays through edits."""

    def __init__(self, entry: Entry, name: str | None = None, token: str | None = None) -> None:
        self.entry, self.name, self.token = entry, name or label(entry.source), token or secrets.token_hex(6)
        self._contents: Memo[Contents] = Memo(1)

    def changed(self, **fields: Any) -> File:
        file, (first, *more) = File(replace(self.entry, **fields), self.name, self.token), self.contents.parts or [None]
        if list(fields) == ["system"] and fields["system"] and isinstance(first, RunRows) and not more:
            # A new name needs no new reading, and keeps all that was computed from the rows.
            rows = first.renamed(fields["system"])
            renamed = replace(self.contents, parts=(rows,), systems=(fields["system"],), findings=rows.summary.findings)
            file._contents.put(None, renamed)
        return file

    @property
    def contents(self) -> Contents:
        return self._contents.get(None, self._read)

    def _read(self) -> Contents:
        try:
            tables = read(self.entry)
        except InputError as error:
            return Contents(error=error_text(error))
        of_systems = self.entry.kind in SYSTEM_KINDS
        return Contents(
            parts=tuple(RunRows.of(table) if of_systems else table for table in tables),
            systems=tuple(table.system or table.label for table in tables) if of_systems else (),
            rows=sum(table.data.num_rows for table in tables),
            layout=tables[0].layout,
            columns=tuple(tables[0].columns.items()),
            findings=tuple(merge_findings(finding for table in tables for finding in table.findings)),
        )

    @property
    def slots(self) -> set[tuple[str, str | None]]:
        """What it fills. A study has room for one file in each."""
        names: tuple[str | None, ...] = self.contents.systems or (None,)
        return set() if self.contents.error else {(self.entry.kind, name) for name in names}

    @lazy
    def preview(self) -> Peek | None:
        try:
            return peek(self.entry.source)
        except InputError:
            return None

    @lazy
    def digest(self) -> str:
        try:
            return digest(self.entry.source)
        except InputError:
            return "the file is gone"
