"""Splitting a table's rows by its seed and fold columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs import limits
from metrics.inputs.columns.roles import how_to_name
from metrics.inputs.table import Entry
from metrics.kinds import VALUE_ROLE
from metrics.run_key import replicate_label

REPLICATE_ROLES = ("seed", "fold")


def split_replicates(
    label: str, entry: Entry, columns: Mapping[str, pa.Array], rows: np.ndarray
) -> Iterator[tuple[str | None, str | None, np.ndarray]]:
    """The seed, the fold and the rows of each replicate among `rows`. `columns` holds the seed and fold columns."""
    for fold, of_fold in _split(label, entry, "fold", columns.get("fold"), rows):
        for seed, of_seed in _split(label, entry, "seed", columns.get("seed"), of_fold):
            yield seed, fold, of_seed


def _split(
    label: str, entry: Entry, role: str, column: pa.Array | None, rows: np.ndarray
) -> Iterator[tuple[str | None, np.ndarray]]:
    given = getattr(entry, role)
    # The history of fold 0 is often the rows of the other folds, and may still have the column that says so.
    if column is None or not rows.any() or (given and entry.kind not in VALUE_ROLE):
        yield given, rows
        return
    cure = f"If they are no {role}s, leave the column out with " + how_to_name(role, "") + "."
    if len(column.dictionary) > limits.MAX_SYSTEMS:
        raise InputError(
            f"{label}: its {role} column holds more than {limits.MAX_SYSTEMS:,} values, the limit. " + cure
        )
    names = [*map(replicate_label, column.dictionary.to_pylist()), None]
    codes, by_name = column.indices.fill_null(len(names) - 1).to_numpy(), dict[str | None, list[int]]()
    for code in np.flatnonzero(np.bincount(codes[rows])).tolist():
        by_name.setdefault(names[code], []).append(code)
    if given and len(by_name) > 1:
        raise InputError(f"{label}: is given as {role} {given}, but its {role} column holds several values. " + cure)
    if None in by_name and len(by_name) > 1:
        raise InputError(f"{label}: some rows have a {role} and others have none. Fill in the blank ones. " + cure)
    for name, own in by_name.items():
        yield given or name, rows & np.isin(codes, own)
