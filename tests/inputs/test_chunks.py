import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from metrics.errors import InputError
from metrics.findings import merge_findings
from metrics.inputs import Entry, estimate_rows, read, split_into_chunks
from tests.inputs.helpers import cells, check_contract
from tests.inputs.samples import LENSKIT, RECORDS, SAMPLES, parquet

FILES = {name: (kind, data) for name, (kind, _, data) in SAMPLES.items()} | {
    "row groups": ("run", parquet(RECORDS, row_group_size=2)),
    "nested row groups": ("run", parquet(LENSKIT, row_group_size=1)),
    "a late second system": ("run", b"model,user,item\n" + b"a,u,x\n" * 9 + b"b,u,y\n"),
    "a late date that settles": ("truth", b"user,item,time\n" + b"u,a,01/02/2024\n" * 9 + b"u,a,13/02/2024\n"),
    "an early decimal comma": ("run", b"user\titem\tscore\nu\ta\t0,5\n" + b"u\ta\t1,234\n" * 9),
    "blanks": ("run", b"user,item,score\n" + b",a,1\n" * 4 + b"u,a,\nu,b,1\n" * 4 + b"\n" * 30),
    "lists of one at first": ("run", b"user,items\n" + b"u,1\n" * 9 + b"v,2 3\n"),
    "lists of one at last": ("run", b"user,prediction\nv,2 3\n" + b"u,1\n" * 9),
}


def content(tables):
    rows = {}
    for table in tables:
        check_contract(table)
        for role in table.data.column_names:
            rows.setdefault((table.system, role), []).extend(cells(table, role))
    findings = merge_findings(finding for table in tables for finding in table.findings)
    return rows, sorted((finding.summary, finding.count) for finding in findings)


@pytest.mark.parametrize("name", FILES)
def test_pieces_add_up_to_the_whole(tmp_path, name):
    kind, data = FILES[name]
    (path := tmp_path / "f").write_bytes(data)
    parts = pickle.loads(pickle.dumps(split_into_chunks(Entry(kind, path), rows=2)))
    assert content([table for part in parts for table in part.read()]) == content(read(Entry(kind, path)))
    assert len(parts) > 1 or (name in SAMPLES and name not in ("plain", "TREC run", "semicolons"))


def test_a_list_far_into_the_file_makes_every_cell_a_list(tmp_path):
    (path := tmp_path / "f").write_text("user,items\n" + "u,1\n" * 3000 + "v,2 3\n")
    tables = [table for chunk in split_into_chunks(Entry("run", path), rows=1000) for table in chunk.read()]
    assert [rank for table in tables for rank in cells(table, "rank")] == [1] * 3001 + [2]


def test_part_files_are_pieces(tmp_path):
    for number, text in ((10, "user,item\nw,c\n"), (1, "user,item\n"), (2, "user,item\nu,a\nv,b\n"), (3, "")):
        (tmp_path / f"part-{number}.csv").write_text(text)
    tables = [table for chunk in split_into_chunks(Entry("truth", tmp_path)) for table in chunk.read()]
    assert [cells(table, "user") for table in tables] == [["u", "v"], ["w"]]
    assert content(tables) == content(read(Entry("truth", tmp_path)))


@pytest.mark.parametrize(
    ("data", "place"),
    [
        (b"user,item,score\r\n" + b"u,a,1\r\n" * 20 + b"u,b,high\r\n", "line 22"),
        (parquet([{"user": 1, "item": 2, "score": s} for s in ["1"] * 20 + ["high"]], row_group_size=3), "row 21"),
    ],
    ids=["text", "parquet"],
)
def test_errors_name_the_place_in_the_whole_file(tmp_path, data, place):
    (path := tmp_path / "f").write_bytes(data)
    with pytest.raises(InputError, match=f"f, {place}, column 'score'"):
        split_into_chunks(Entry("run", path), rows=3)[-1].read()


def test_estimate_rows(tmp_path):
    (tmp_path / "a").write_bytes(parquet(LENSKIT))
    (tmp_path / "b").write_bytes(b"user,item\n" + b"1234,5678\n" * 299_999)
    assert [estimate_rows(tmp_path / name) for name in ("a", "b", "absent")] == [9, 300_000, 0]


@pytest.mark.parametrize("dictionary", [True, False])
def test_text_ids_are_cleaned_however_parquet_stores_them(tmp_path, dictionary):
    users = ["a-long-user-name", " a-long-user-name ", "b'another-user'", "another-user"] * 500
    rows = pa.table({"user": users, "item": [f"item-{n}" for n in range(2000)], "rank": range(1, 2001)})
    pq.write_table(rows, tmp_path / "run.parquet", row_group_size=500, use_dictionary=dictionary)
    chunks = split_into_chunks(Entry("run", tmp_path / "run.parquet"), 1000)
    assert len(chunks) == 2
    for chunk in chunks:
        (table,) = chunk.read()
        check_contract(table)
        assert table.data["user"].to_pylist() == (["a-long-user-name"] * 2 + ["another-user"] * 2) * 250
