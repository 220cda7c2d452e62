"""One input, read and made compact. The disk cache keeps it under the digest of its bytes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from uuid import UUID, uuid4, uuid5

import numpy as np
import pyarrow as pa

from metrics.engine.fingerprint import CHANGED, Fingerprint, stamp
from metrics.findings import Finding, merge_findings
from metrics.inputs import Entry, Table, label, read
from metrics.inputs.sources.storage import as_file, is_folder
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.tokens import token_of
from metrics.kinds import SYSTEM_KINDS
from metrics.study.runs import RunRows
from metrics.study.table_rows import compact

TOP_ROWS = 5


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
    top: Table | None = None  # the first rows
    digest: str = ""  # of the bytes that were read
    token: UUID | None = None  # of those bytes and the way they were read; None if they cannot be known again

    def keep(self, entry: Entry, disk: DiskCache) -> None:
        """Put it into that cache too."""
        if self.token and not disk.holds(key := _key(self.token, entry)):
            disk.put(key, self)


def _key(token: UUID, entry: Entry) -> tuple[object, ...]:
    return "contents", token, entry.system


def _token(entry: Entry, digest: str) -> UUID | None:
    """Identify a file's bytes and the way they are read, but not the system's name: a renamed run is the same run."""
    if digest == CHANGED or (file := as_file(entry.source)) is None:
        return None
    # A folder's digest covers its rows, but not the log that says which of them a Delta table has deleted.
    folder = stamp(file) if is_folder(file) else ()
    how = entry.kind, sorted(entry.columns.items()), entry.encoding, entry.seed, entry.fold
    return token_of((digest, folder, entry.name or label(entry.source), how))


def read_contents(entry: Entry, disk: DiskCache, fingerprint: Fingerprint | None = None) -> Contents:
    """Read one input file into tables, from the cache if it is there. Raises InputError.

    A caller that needs the entry's `fingerprint` too passes it in, so that the file is hashed once.
    """
    fingerprint = fingerprint or Fingerprint(entry)
    token = _token(entry, digest := fingerprint.digest)
    if token and (kept := disk.find(_key(token, entry))):
        return kept
    tables = read(entry)
    if not fingerprint.holds():
        token, digest = None, CHANGED
    for at in range(len(tables)):
        tables[at].identify(uuid5(token, str(at)) if token else uuid4())
    first, rows = tables[0], np.arange(min(TOP_ROWS, tables[0].data.num_rows))
    contents = Contents(
        parts=tuple(map(compact, tables)),
        systems=tuple(dict.fromkeys(table.key.system for table in tables if table.kind in SYSTEM_KINDS)),
        rows=sum(table.data.num_rows for table in tables if table.kind == first.kind),
        layout=first.layout,
        columns=tuple(first.columns.items()),
        findings=tuple(merge_findings(finding for table in tables for finding in table.findings)),
        top=replace(first, data=first.data.take(rows), attributes=first.attributes and first.attributes.take(rows)),
        digest=digest,
        token=token,
    )
    del tables, first
    pa.default_memory_pool().release_unused()  # or Arrow keeps what the raw columns took
    if token:
        disk.put(_key(token, entry), contents)
    return contents
