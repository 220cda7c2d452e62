"""The second pass: cut each chunk by user, and join the cuts into partitions that hold all rows of their users."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from metrics.kernels.arrays import Array, take
from metrics.study.runs import COLUMNS, Run, RunRows, group
from metrics.study.study import Study

Runs = dict[tuple[str, str], Run]  # by kind and system


@dataclass(eq=False)
class Fragment:
    """The rows that one chunk has for one system and one partition. Segment i of `run` is that of `users[i]`."""

    kind: str
    system: str
    users: Array
    run: Run

    def __sizeof__(self) -> int:
        return self.run.__sizeof__()


def split(chunk: Sequence[RunRows], study: Study, edges: Sequence[int]) -> dict[int, list[Fragment]]:
    """By partition; those with no rows here are left out."""
    fragments: dict[int, list[Fragment]] = {}
    for rows in chunk:
        # Segments only for the users who are here, or each chunk would cost as much as there are users.
        users, segment = np.unique(study.users.codes(rows.user.distinct), return_inverse=True)
        run = rows.grouped(take(segment.astype(np.int32), rows.user.index), len(users), study.items)
        for partition, (first, last) in enumerate(pairwise(np.searchsorted(users, edges).tolist())):
            if first < last:
                fragment = Fragment(
                    rows.run_summary.kind, rows.run_summary.system, users[first:last], run.between(first, last)
                )
                fragments.setdefault(partition, []).append(fragment)
    return fragments


def join(study: Study, first: int, last: int, *chunks: Sequence[Fragment]) -> Runs:
    """Every system's rows for the users from `first` up to `last`, from the chunks' cuts in file order."""
    slots = {("run", name): system.run_roles for name, system in study.systems.items() if system.run_roles is not None}
    slots |= {("predictions", name): frozenset(["item", "score"]) for name, s in study.systems.items() if s.predictions}
    fragments: dict[tuple[str, str], list[Fragment]] = {slot: [] for slot in slots}
    for fragment in (fragment for chunk in chunks for fragment in chunk):
        fragments[fragment.kind, fragment.system].append(fragment)
    return {slot: _joined(fragments[slot], roles, first, last) for slot, roles in slots.items()}


def _joined(fragments: Sequence[Fragment], roles: frozenset[str], first: int, last: int) -> Run:
    def column(name: str) -> Array:
        # Parts of JSON records need not all have a score.
        parts = [np.full(c.run.size, np.nan) if (part := getattr(c.run, name)) is None else part for c in fragments]
        return np.concatenate(parts or [np.zeros(0, np.int32 if name == "item" else float)])

    none = np.zeros(0, np.int64)
    rows = Run(none, column("item"), *(column(name) if name in roles else None for name in COLUMNS[1:]))
    owner = np.concatenate([none, *(fragment.users for fragment in fragments)]) - first
    return group(rows, owner, np.concatenate([none, *(fragment.run.lengths for fragment in fragments)]), last - first)


def partition_study(study: Study, first: int, last: int, runs: Runs) -> Study:
    """The study of one partition, with its rows."""
    by_kind = {kind: {name: run for (k, name), run in runs.items() if k == kind} for kind in ("run", "predictions")}
    return replace(study.between(first, last), runs=by_kind["run"], predictions=by_kind["predictions"])
