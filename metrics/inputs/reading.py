"""Read an input, or look at it before it has roles."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from metrics.errors import InputError
from metrics.inputs.columns.roles import ID_ROLES, TIME_ROLES
from metrics.inputs.formats.detection import parse_source, source_name
from metrics.inputs.parsed_table import Inferences, displayed
from metrics.inputs.refusals import as_input_errors, quote
from metrics.inputs.sources import storage
from metrics.inputs.sources.part_files import parts_under
from metrics.inputs.standardizing import standardize
from metrics.inputs.table import Entry, Table
from metrics.kinds import KINDS

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_ROWS = 20
PREVIEW_COLUMNS = 50


@dataclass(frozen=True, eq=False)
class Preview:
    """The top of a file as it is written."""

    headers: tuple[str, ...]
    rows: pd.DataFrame
    layout: str


def read(entry: Entry) -> list[Table]:
    """One table, or one for each system, seed and fold of a file that holds several."""
    name = source_name(entry.source, entry)
    if entry.kind not in KINDS:
        raise InputError(f"{name}: {quote(entry.kind)} is no kind of input. Use one of {', '.join(KINDS)}.")
    with as_input_errors(name):
        return standardize(parse_source(entry.source, entry, None, entry.encoding), entry, Inferences())


def preview(source: Any, encoding: str | None = None) -> Preview:
    """The headers and first rows, as text. It works on a file whose columns `read` cannot tell apart."""
    import pandas as pd

    with as_input_errors(storage.label(source)):
        parsed = parse_source(source, None, PREVIEW_ROWS, encoding)
        top = parsed.table.slice(0, PREVIEW_ROWS)
        cells = {header: displayed(top[header]) for header in top.column_names[:PREVIEW_COLUMNS]}
    return Preview(parsed.headers, pd.DataFrame(cells, dtype=object).fillna("").astype(str), parsed.layout)


def first_rows(table: Table, rows: int = PREVIEW_ROWS) -> pd.DataFrame:
    """A table's first `rows` as they were understood: a column for each role, ids as text and times as UTC dates."""
    import pandas as pd

    columns = {}
    for role, column in zip(table.data.column_names, table.data.slice(0, rows).columns, strict=True):
        values = (column.cast(pa.string()) if role in ID_ROLES else column).to_pylist()
        columns[role] = pd.to_datetime(values, unit="s", utc=True, errors="coerce") if role in TIME_ROLES else values
    attributes = table.attributes.slice(0, rows).to_pydict() if table.attributes else {}
    return pd.DataFrame(columns | {name: values for name, values in attributes.items() if name not in columns})


def digest(source: Any) -> str:
    """The SHA-256 of a file's bytes, or of all that a folder of parts or a table in memory holds."""
    file, state = storage.as_file(source), hashlib.sha256()
    if storage.is_folder(file):
        for path, part in parts_under(file).items():
            state.update(f"{path}\0{digest(part)}".encode(errors="replace"))
    elif file is not None:
        with storage.opened(file) as stream:
            state = hashlib.file_digest(stream, "sha256")  # type: ignore[call-overload]
    else:
        with as_input_errors(storage.label(source)):
            table = parse_source(source, None).table.combine_chunks()
            sink = pa.PythonFile(SimpleNamespace(write=state.update, closed=False), "w")
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table, max_chunksize=2**18)
    return state.hexdigest()
