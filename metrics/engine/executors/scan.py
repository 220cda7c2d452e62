"""The first pass over large runs: learn their ids and where to cut the users, and keep none of their rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from metrics.findings import Finding
from metrics.inputs import Piece, Table
from metrics.inputs.standardizing import BLANK_ORDER
from metrics.kernels.arrays import Array, offsets_of
from metrics.study.runs import Outline, Rows
from metrics.study.vocabulary import Vocabulary, union

SAMPLE = 256  # rows of each piece, whose users show how the rows are spread


@dataclass(eq=False)
class Sighting:
    """What one piece shows of one system."""

    outline: Outline
    rows: int
    sample: pa.Array
    rated: Table | None


def read_piece(piece: Piece) -> list[Rows]:
    return [Rows.of(table) for table in piece.read()]


def sight(piece: Sequence[Rows], ratings: bool) -> list[Sighting]:
    """`ratings` asks for the true ratings that predictions carry."""
    sightings = []
    for rows in piece:
        count, user = len(rows.user), rows.user
        at = np.linspace(0, count, min(count, SAMPLE), endpoint=False).astype(np.int64)
        if user.lengths is not None:
            at = np.searchsorted(offsets_of(user.lengths), at, side="right") - 1
        sample = user.distinct.take(user.index[at])
        sightings.append(Sighting(rows.outline, count, sample, rows.rated if ratings else None))
    return sightings


class _Ids:
    """A growing union. Arrays wait until they outweigh it, so that no id is hashed more than a few times."""

    def __init__(self) -> None:
        self._arrays: list[pa.Array] = []

    def add(self, ids: pa.Array) -> None:
        self._arrays.append(ids)
        if sum(map(len, self._arrays)) > 4 * len(self._arrays[0]):
            self._arrays = [self.all()]

    def all(self) -> pa.Array:
        return union(self._arrays)


@dataclass(eq=False)
class _System:
    first: Outline
    users: _Ids = field(default_factory=_Ids)
    items: _Ids = field(default_factory=_Ids)
    roles: frozenset[str] = frozenset()
    findings: list[Finding] = field(default_factory=list)
    rated: list[Table] = field(default_factory=list)


class Survey:
    """Adds up sightings, in file order, to what reading each file whole would have shown."""

    def __init__(self) -> None:
        self._files: dict[int, dict[str, _System]] = {}
        self._samples: list[tuple[pa.Array, int]] = []

    def add(self, file: int, sightings: Iterable[Sighting]) -> None:
        systems = self._files.setdefault(file, {})
        for sighting in sightings:
            outline = sighting.outline
            system = systems.setdefault(outline.system, _System(outline))
            system.users.add(outline.users)
            system.items.add(outline.items)
            system.roles |= outline.roles
            system.rated += [sighting.rated] if sighting.rated else []
            for finding in outline.findings:
                # What is said of a whole file goes with its first system, which need not be the first of this piece.
                about = system if finding.summary in BLANK_ORDER.values() else next(iter(systems.values()))
                about.findings.append(replace(finding, system=about.first.system))
            if sighting.rows:
                self._samples.append((sighting.sample, sighting.rows))

    def _systems(self) -> list[_System]:
        return [system for systems in self._files.values() for system in systems.values()]

    def outlines(self) -> list[Outline]:
        return [
            replace(s.first, users=s.users.all(), items=s.items.all(), roles=s.roles, findings=tuple(s.findings))
            for s in self._systems()
        ]

    def rated(self) -> list[Table]:
        return [table for system in self._systems() for table in system.rated]

    @property
    def rows(self) -> int:
        return sum(rows for _, rows in self._samples)

    def edges(self, users: Vocabulary, partitions: int) -> list[int]:
        """The user codes at which partitions of about equal rows begin, and the number of users."""
        if not self._samples:
            return [0, len(users)]
        codes = users.codes(pa.concat_arrays([sample.cast(users.ids.type) for sample, _ in self._samples]))
        weights = np.concatenate([np.full(len(sample), rows / len(sample)) for sample, rows in self._samples])
        order = np.argsort(codes)
        before: Array = np.cumsum(weights[order]) - weights[order]
        cuts = np.searchsorted(before, np.arange(1, partitions) * self.rows / partitions).clip(max=len(codes) - 1)
        return sorted({0, *codes[order][cuts].tolist(), len(users)})
