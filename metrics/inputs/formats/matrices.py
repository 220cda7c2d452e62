"""Arrays as models give them: top-k ids with their scores, sparse matrices, and NumPy's .npz files of either."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.formats.python_values import from_values
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import listing, refusing
from metrics.inputs.sources import storage
from metrics.inputs.table import Entry
from metrics.kinds import LISTED, VALUE_ROLE

PADDING_ID = -1
LOWEST_SCORE = np.finfo(np.float32).min  # implicit gives it to the items that it should have left out
WIDEST_TABLE = 4  # user, item, rank and score
FEWEST_SORTED = 10  # rows; with fewer, a column may be in order by chance


def as_array(values: Any, name: str) -> np.ndarray:
    """An array, a list or a PyTorch tensor for NumPy."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.element_size() < 4 else values
    with refusing(name, (ValueError,), "has rows of different lengths", f"Pad the short ones with {PADDING_ID}."):
        return np.asarray(values)


def id_column(ids: Any, name: str) -> pa.Array:
    """A sequence of ids, as a column."""
    array = np.atleast_1d(as_array(ids, name))
    if array.ndim > 1 or (array.dtype == object and np.ndim(ids) == 0):
        raise InputError(f"{name}: must be a flat sequence of ids, in the order of their numbers. Give a list.")
    return pa.array(array) if array.dtype.kind in "iu" else from_values(array.tolist())


def ranked_lists(
    ids: Any, scores: Any = None, users: Any = None, items: Any = None, requests: Any = None, steps: Any = None
) -> pa.Table:
    """The table of `recscope.from_arrays`, which describes the arguments."""
    ids, scores = as_array(ids, "ids"), None if scores is None else as_array(scores, "scores")
    if ids.dtype.kind in "fb" or ids.ndim not in (1, 2):
        raise InputError(
            f"ids: is a {ids.ndim}-dimensional array of {ids.dtype}. Give the items' numbers, with a row for each "
            "user, and then their scores. torch.topk and FAISS return the two the other way round."
        )
    if scores is not None and (scores.shape != ids.shape or scores.dtype.kind not in "fiu"):
        raise InputError(
            f"scores: is {scores.dtype} of shape {scores.shape}, and ids has shape {ids.shape}. "
            "Give a number for each id."
        )
    given = {"user": users, "request": requests, "step": steps}
    names = {role: id_column(values, f"{role}s") for role, values in given.items() if values is not None}
    pairs = ids.ndim == 1 and any(len(values) > 1 for values in names.values())
    ids = ids[:, None] if pairs else np.atleast_2d(ids)
    _check_names(names, len(ids), pairs)
    listed = ids != PADDING_ID
    if scores is not None:
        scores = scores.reshape(ids.shape)
        listed &= ~(scores <= LOWEST_SCORE)
    row, position = np.nonzero(listed)
    columns = {role: values.take(row) for role, values in names.items()} or {"user": row}
    columns["item"] = _item_ids(ids[listed], items)
    if not pairs and (scores is None or _are_in_order(ids, np.where(listed, scores, np.nan))):
        columns["rank"] = position + 1
    return pa.table(columns | ({} if scores is None else {"score": scores[listed].astype(float)}))


def _check_names(names: dict[str, pa.Array], rows: int, pairs: bool) -> None:
    """Refuse users, requests and steps that do not name each row of ids, or that name two alike."""
    for role, values in names.items():
        if len(values) != rows:
            raise InputError(
                f"{role}s: has {len(values):,} ids, and ids has {rows:,} rows. Give a {role} for each row."
            )
    if list(names) == ["step"]:
        raise InputError("steps: does not say which sequence each row is in. Give users too, which may be sessions.")
    if names and not pairs and len(pa.table(names).group_by(list(names)).aggregate([])) < rows:
        role, cure = list(names)[-1], ", or tell their rows apart with requests or steps" * (len(names) == 1)
        raise InputError(f"{role}s: names a {role} twice. Give each {role} one row of ids{cure}.")


def _are_in_order(ids: np.ndarray, scores: np.ndarray) -> bool:
    """Whether rows of ids are best first: their scores all fall, or all rise as distances do."""
    rises, falls = (scores[:, 1:] > scores[:, :-1]).any(), (scores[:, 1:] < scores[:, :-1]).any()
    return not rises or not (falls or (ids == np.arange(ids.shape[1])).all())


def _item_ids(numbers: np.ndarray, items: Any) -> pa.Array:
    if items is None:
        return id_column(numbers, "ids")
    names = id_column(items, "items")
    if numbers.dtype.kind not in "iu":
        raise InputError("ids: holds no column numbers for items to look up. Leave items out.")
    if len(beyond := numbers[(numbers < 0) | (numbers >= len(names))]):
        raise InputError(
            f"ids: holds the number {beyond[0]}, and items has only {len(names):,} ids. "
            "Give an id for each of the model's columns."
        )
    return names.take(numbers)


def interactions(matrix: Any) -> Any:
    """A CSR copy of a sparse matrix, with repeated entries added up and stored zeros dropped."""
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def parse_sparse(matrix: Any, name: str, entry: Entry | None) -> ParsedTable:
    """A users × items matrix. The ids are its row and column numbers."""
    if matrix.ndim != 2 or (entry and entry.kind not in LISTED):
        raise InputError(f"{name}: a sparse matrix is read as users × items, for {listing(LISTED)}. Give a table.")
    cells, value = interactions(matrix).tocoo(), VALUE_ROLE.get(entry.kind, "rating") if entry else "rating"
    columns = {"user": cells.row.astype(np.int64), "item": cells.col.astype(np.int64), value: cells.data.astype(float)}
    return ParsedTable(name, pa.table(columns), tuple(columns), "sparse matrix")


def refuse_bare_ids(source: Any, name: str) -> None:
    """Refuse rows of top-k ids, whose first three columns would pass for user, item and score."""
    if (array := _unnamed_numbers(source)) is None or array.shape[1] < 3:
        return
    if array.dtype.kind == "f" and (np.nan_to_num(array) % 1).any():
        return
    if array.shape[1] > WIDEST_TABLE and isinstance(source, np.ndarray):
        rising = (array[1:, :2] > array[:-1, :2]).all(axis=0)
        bare = len(array) < FEWEST_SORTED or rising.tolist() != [True, False]  # else a user starts each row
    else:
        # A list never repeats an item, and its places draw on the same items. A table's columns do neither.
        ordered = np.sort(array, axis=1)
        repeats = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != PADDING_ID)
        bare = not repeats.any() and np.isin(array[:, 2], array[:, :2]).mean() > 0.5
        bare &= isinstance(source, np.ndarray) or len(np.unique(array[:, 0])) < len(array)
    if bare:
        raise InputError(
            f"{name}: is a bare {len(array):,} × {array.shape[1]} array, which does not say what its columns are. "
            "If each row is one user's item ids, give recscope.from_arrays(ids, scores, users=users). "
            "If it is a table, give a DataFrame with named columns."
        )


def _unnamed_numbers(source: Any) -> np.ndarray | None:
    """The numbers of an array; or of a wide list of rows, or a wide frame with no column names, made from one."""
    if isinstance(source, list) and source and isinstance(source[0], list):
        wide = len(source[0]) > WIDEST_TABLE and all(isinstance(r, list) and len(r) == len(source[0]) for r in source)
        source = np.array(source) if wide and all(isinstance(cell, int) for cell in source[0]) else None
    elif type(source).__name__ == "DataFrame" and source.shape[1] > WIDEST_TABLE:
        source = source.to_numpy() if list(source.columns) == list(range(source.shape[1])) else None
    is_matrix = isinstance(source, np.ndarray) and source.ndim == 2 and source.size and source.dtype.kind in "iuf"
    return source if is_matrix else None


def refuse_ids_with_scores(source: Any, name: str) -> None:
    """Refuse the pair that a model returns, which would pass for two seeds."""
    if not isinstance(source, tuple) or len(source) != 2 or any(getattr(part, "ndim", 0) != 2 for part in source):
        return
    if {"int" in str(part.dtype) for part in source if hasattr(part, "dtype")} == {True, False}:
        raise InputError(f"{name}: is a pair of ids and scores. Give recscope.from_arrays(ids, scores, users=users).")


def parse_npz(file: storage.File, name: str, entry: Entry | None) -> ParsedTable:
    """What `scipy.sparse.save_npz` writes, the arguments of `from_arrays`, or a flat array for each column."""
    from scipy import sparse

    cure = "Save arrays of numbers or of str. Arrays of objects are pickles, which can run code and are never opened."
    faults = (*storage.DAMAGE, KeyError, MemoryError, TypeError)
    with storage.opened(file) as stream, refusing(name, faults, "its arrays cannot be read", cure):
        arrays = dict(np.load(stream, allow_pickle=False))
        matrix = None
        if {"format", "shape", "data"} <= set(arrays):
            stream.seek(0)
            matrix = sparse.load_npz(stream)
            if hasattr(matrix, "check_format"):
                matrix.check_format()  # SciPy's routines trust the indices
    if matrix is not None:
        return parse_sparse(matrix, name, entry)
    if "ids" in arrays:
        try:
            table = ranked_lists(*map(arrays.get, ("ids", "scores", "users", "items", "requests", "steps")))
        except InputError as error:
            raise InputError(f"{name}, array {error}") from None
    elif len(shapes := {array.shape for array in arrays.values()}) == 1 and len(shapes.pop()) == 1:
        table = pa.table(arrays)
    else:
        raise InputError(
            f"{name}: its arrays ({listing(list(arrays))}) make no table. Name them, as in "
            "numpy.savez(file, ids=ids, scores=scores, users=users)."
        )
    return ParsedTable(name, table, tuple(table.column_names), "NumPy arrays")
