"""The second pass over large runs: split each chunk by user, and join the fragments into partitions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from metrics.kernels.arrays import Array
from metrics.run_key import RunKey
from metrics.study.folds import in_folds
from metrics.study.runs import COLUMNS, Run, RunRows, group
from metrics.study.study import Study

Runs = dict[str, dict[RunKey, Run]]  # by kind: run or predictions


@dataclass(eq=False)
class Fragment:
    """The rows that one chunk has for one run and one partition. Segment i of `run` is that of `users[i]`."""

    kind: str
    key: RunKey
    users: Array
    run: Run

    def __sizeof__(self) -> int:
        return self.run.__sizeof__()


def split(chunk: Sequence[RunRows], study: Study, edges: Sequence[int]) -> dict[int, list[Fragment]]:
    """The chunk's fragments by partition number. Partitions with no rows in this chunk are left out."""
    fragments: dict[int, list[Fragment]] = {}
    for rows in chunk:
        # Only this chunk's users get a segment, so that its cost does not grow with the users of the whole study.
        users, run = study.coded_lists(rows)
        for partition, (first, last) in enumerate(pairwise(np.searchsorted(users, edges).tolist())):
            if first < last:
                fragment = Fragment(rows.summary.kind, rows.summary.key, users[first:last], run.between(first, last))
                fragments.setdefault(partition, []).append(fragment)
    return fragments


def join(study: Study, first: int, last: int, *chunks: Sequence[Fragment]) -> Runs:
    """Every run's rows for the users from `first` up to `last`, from the chunks' fragments in file order."""
    inputs = study.inputs.items()
    roles = {
        "run": {key: given.roles for key, given in inputs if given.lists},
        "predictions": {key: frozenset(["item", "score"]) for key, given in inputs if given.predictions},
    }
    fragments = defaultdict(list)
    for fragment in (fragment for chunk in chunks for fragment in chunk):
        for key in in_folds(fragment.key, list(study.folds)):
            fragments[fragment.kind, key].append(fragment)
    return {
        kind: {key: _joined(fragments[kind, key], columns, first, last) for key, columns in runs.items()}
        for kind, runs in roles.items()
    }


def _joined(fragments: Sequence[Fragment], roles: frozenset[str], first: int, last: int) -> Run:
    def column(name: str) -> Array:
        # Parts of JSON records need not all have a score.
        parts = [np.full(f.run.size, np.nan) if (part := getattr(f.run, name)) is None else part for f in fragments]
        return np.concatenate(parts or [np.zeros(0, np.int32 if name == "item" else float)])

    none = np.zeros(0, np.int64)
    rows = Run(none, column("item"), *(column(name) if name in roles else None for name in COLUMNS[1:]))
    owner = np.concatenate([none, *(fragment.users for fragment in fragments)]) - first
    return group(rows, owner, np.concatenate([none, *(fragment.run.lengths for fragment in fragments)]), last - first)
