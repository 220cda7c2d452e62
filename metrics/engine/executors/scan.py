"""The first pass over large runs: collect their ids, and choose where to split the users."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from metrics.findings import Finding
from metrics.inputs import Chunk, Table
from metrics.inputs.columns.mixtures import Sample, refuse_mixture
from metrics.inputs.standardizing import BLANK_ORDER
from metrics.kernels.arrays import Array, offsets_of
from metrics.kinds import SYSTEM_KINDS
from metrics.run_key import RunKey
from metrics.study.requests import whole_users
from metrics.study.runs import RunRows, RunSummary
from metrics.study.study import Study
from metrics.study.vocabulary import union

SAMPLE = 256  # rows sampled from each chunk, to estimate how the rows are spread over the users


@dataclass(eq=False)
class ChunkSummary:
    """The ids and the number of rows that one chunk has for one run."""

    run: RunSummary
    rows: int
    sample: pa.Array
    rated: Table | None


def read_chunk(chunk: Chunk) -> list[RunRows]:
    return [RunRows.of(table) for table in chunk.read() if table.kind in SYSTEM_KINDS]


def summarise_chunk(chunk: Sequence[RunRows], ratings: bool) -> list[ChunkSummary]:
    """A summary for each run in the chunk. With `ratings`, it includes the true ratings in prediction files."""
    summaries = []
    for rows in chunk:
        count, user = len(rows.user), rows.user
        at = np.linspace(0, count, min(count, SAMPLE), endpoint=False).astype(np.int64)
        if user.lengths is not None:
            at = np.searchsorted(offsets_of(user.lengths), at, side="right") - 1
        sample = user.distinct.take(user.index[at])
        sample = sample.field("user") if pa.types.is_struct(sample.type) else sample
        summaries.append(ChunkSummary(rows.summary, count, sample, rows.rated if ratings else None))
    return summaries


class _IdSet:
    """A growing set of ids. New arrays are merged in batches, so that no id is hashed more than a few times."""

    def __init__(self) -> None:
        self._arrays: list[pa.Array] = []

    def add(self, ids: pa.Array) -> None:
        self._arrays.append(ids)
        if sum(map(len, self._arrays)) > 4 * len(self._arrays[0]):
            self._arrays = [self.all()]

    def all(self) -> pa.Array:
        return union(self._arrays)


@dataclass(eq=False)
class _ScannedRun:
    first: RunSummary
    users: _IdSet = field(default_factory=_IdSet)
    items: _IdSet = field(default_factory=_IdSet)
    lists: _IdSet = field(default_factory=_IdSet)  # only if requests or steps name them
    roles: frozenset[str] = frozenset()
    dated: bool = False
    continued: bool = True
    findings: list[Finding] = field(default_factory=list)
    rated: list[Table] = field(default_factory=list)


class Scan:
    """Adds up the summaries of chunks, in file order, to the summaries of whole runs."""

    def __init__(self) -> None:
        self._files: dict[int, dict[RunKey, _ScannedRun]] = {}
        self._samples: list[tuple[pa.Array, int]] = []
        self._checked: dict[int, Sample] = {}  # by file, the rows that would show a mixture

    def add(self, file: int, summaries: Iterable[ChunkSummary]) -> None:
        runs = self._files.setdefault(file, {})
        for summary in summaries:
            run = summary.run
            scanned = runs.setdefault(run.key, _ScannedRun(run))
            if run.sample:
                self._checked[file] = self._checked[file].plus(run.sample) if file in self._checked else run.sample
            scanned.users.add(run.users)
            scanned.items.add(run.items)
            if run.roles & {"request", "step"}:
                scanned.lists.add(run.lists)
            scanned.roles |= run.roles
            scanned.dated |= run.dated
            scanned.continued &= run.continued
            scanned.rated += [summary.rated] if summary.rated else []
            for finding in run.findings:
                # A finding about a whole file goes to the file's first run, which may not be this chunk's first.
                about = scanned if finding.summary in BLANK_ORDER.values() else next(iter(runs.values()))
                about.findings.append(replace(finding, system=about.first.key.system))
            if summary.rows:
                self._samples.append((summary.sample, summary.rows))

    def _runs(self) -> list[_ScannedRun]:
        return [scanned for runs in self._files.values() for scanned in runs.values()]

    def summaries(self) -> list[RunSummary]:
        """A summary of each whole run. A file that holds a mixture is refused."""
        for sample in self._checked.values():
            refuse_mixture(sample)
        return [
            replace(
                s.first,
                users=(users := s.users.all()),
                lists=s.lists.all() if s.roles & {"request", "step"} else users,
                items=s.items.all(),
                roles=s.roles,
                findings=tuple(s.findings),
                dated=s.dated,
                continued=s.continued,
                sample=None,
            )
            for s in self._runs()
        ]

    def rated(self) -> list[Table]:
        return [table for scanned in self._runs() for table in scanned.rated]

    @property
    def rows(self) -> int:
        return sum(rows for _, rows in self._samples)

    def edges(self, study: Study, partitions: int) -> list[int]:
        """The user codes at which partitions of about equal rows begin, followed by the number of users."""
        users = study.users
        if study.requests:
            return whole_users([*range(0, len(users), -(-len(users) // partitions)), len(users)], study.user_of)
        if not self._samples:
            return [0, len(users)]
        codes = users.codes(pa.concat_arrays([sample.cast(users.ids.type) for sample, _ in self._samples]))
        weights = np.concatenate([np.full(len(sample), rows / len(sample)) for sample, rows in self._samples])
        order = np.argsort(codes)
        before: Array = np.cumsum(weights[order]) - weights[order]
        boundaries = np.searchsorted(before, np.arange(1, partitions) * self.rows / partitions).clip(max=len(codes) - 1)
        return sorted({0, *codes[order][boundaries].tolist(), len(users)})
