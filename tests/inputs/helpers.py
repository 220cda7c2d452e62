"""Short ways to read a file in a test, which also hold every table to the contract."""

import json

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from metrics.errors import InputError
from metrics.inputs import REQUIRED, ROLES, Entry, Upload, read

TEXT = pa.dictionary(pa.int32(), pa.string())
TYPES = {
    **dict.fromkeys(("user", "item", "request", "step", "session", "impression"), (pa.int64(), TEXT)),
    **dict.fromkeys(("event", "team", "system"), (TEXT,)),
    **dict.fromkeys(("rank", "position"), (pa.int64(), pa.float64())),
    **dict.fromkeys(("blocked", "clicked"), (pa.bool_(),)),
    "title": (pa.string(),),
    "categories": (pa.list_(pa.string()),),
}


def check_contract(table):
    table.data.validate(full=True)
    assert set(REQUIRED[table.kind]) <= set(table.data.column_names) <= set(ROLES[table.kind])
    for role, column in zip(table.data.column_names, table.data.columns, strict=True):
        assert role == "embedding" or column.type in TYPES.get(role, (pa.float64(),))
        assert not column.null_count or role == "title" or (role, table.kind) == ("item", "events")
        if column.type == TEXT and len(column):
            assert sorted(column.chunk(0).dictionary.to_pylist()) == sorted(set(column.drop_null().to_pylist()))
        if column.type == pa.float64() and role != "score":
            assert not pc.any(pc.is_inf(column)).as_py()
    assert table.attributes is None or table.attributes.num_rows == table.data.num_rows
    for finding in table.findings:
        assert finding.source and finding.action and finding.effect
        json.dumps(finding.to_dict(), allow_nan=False)


def entry(source, kind="run", name="f.csv", **columns):
    source = source.encode() if isinstance(source, str) else source
    return Entry(kind, Upload(name, source) if isinstance(source, bytes) else source, columns=columns)


def read_all(*args, **options):
    tables = read(entry(*args, **options))
    for table in tables:
        check_contract(table)
    return tables


def read_one(*args, **options):
    (table,) = read_all(*args, **options)
    return table


def cells(table, role):
    """A column, with ids as text and NaN as None."""
    column = table.data[role]
    values = (column.cast(pa.string()) if role in ("user", "item") else column).to_pylist()
    return [None if value != value else value for value in values]


def codes(table):
    return [finding.code for finding in table.findings]


def refusal(*args, **options):
    with pytest.raises(InputError) as caught:
        read(entry(*args, **options))
    return str(caught.value)
