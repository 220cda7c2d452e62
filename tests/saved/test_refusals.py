"""A file that cannot be opened gets a message, never a traceback."""

import io
import json
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import metrics
from metrics import InputError
from metrics.inputs import Upload
from metrics.saved import archive, is_saved, open_saved
from metrics.saved.layout import MANIFEST

DATA = Path(__file__).with_name("version1.recscope").read_bytes()
with zipfile.ZipFile(io.BytesIO(DATA)) as _archive:
    MEMBERS = {name: _archive.read(name) for name in _archive.namelist()}


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as packed:
        for name, data in members.items():
            if data is not None:
                packed.writestr(name, data)
    return Upload("e.recscope", stream.getvalue())


def with_manifest(**changes):
    return zipped(MEMBERS | {MANIFEST: json.dumps(json.loads(MEMBERS[MANIFEST]) | changes)})


def with_table(member, change, use_dictionary=False):
    stream = io.BytesIO()
    pq.write_table(change(pq.read_table(io.BytesIO(MEMBERS[member]))), stream, use_dictionary=use_dictionary)
    return zipped(MEMBERS | {member: stream.getvalue()})


def test_a_newer_version():
    newer = zipped({MANIFEST: '{"version": 4, "all else": "differs"}'})
    assert is_saved(newer)
    with pytest.raises(InputError, match=r"e.recscope: was saved by a newer Recscope.*version 4.*Upgrade"):
        open_saved(newer)


@pytest.mark.parametrize("length", [60, 1000, len(DATA) // 2, len(DATA) - 1])
def test_a_file_that_is_cut_short(length):
    upload = Upload("e.recscope", DATA[:length])
    assert is_saved(upload)
    with pytest.raises(InputError, match=r"e.recscope: .*cut short or damaged.*Copy it again"):
        open_saved(upload)


def test_a_changed_byte_is_refused_or_harmless():
    expected = open_saved(Upload("e", DATA)).to_dict()
    for at in range(0, len(DATA), len(DATA) // 50):
        try:
            results = open_saved(Upload("e", DATA[:at] + bytes([DATA[at] ^ 0xFF]) + DATA[at + 1 :]))
        except InputError:
            continue
        assert results.to_dict() == expected


@pytest.mark.parametrize(
    ("upload", "message"),
    [
        (zipped(MEMBERS | {"users.parquet": None}), "users.parquet is missing"),
        (zipped(MEMBERS | {"items.parquet": b"text"}), "cut short or damaged"),
        (zipped(MEMBERS | {MANIFEST: "{"}), "cut short or damaged"),
        (zipped(MEMBERS | {MANIFEST: "[" * 100_000}), "cut short or damaged"),
        (with_manifest(version="1"), r"Expected `int`, got `str` - at `\$.version`"),
        (with_manifest(version=0), "no format version 0"),
        (with_manifest(systems=[]), "systems are missing"),
        (with_manifest(findings=[]), "findings are missing"),
        (with_manifest(metrics={}), "'mrr' is not described"),
        (with_manifest(settings={"k": -1}), "in its settings, k cannot be '-1'"),
        (with_manifest(sources=[{}]), r"missing required field `kind` - at `\$.sources\[0\]`"),
        (with_table("systems/0/users.parquet", lambda table: table[:2]), "not there for each user"),
        (with_table("users.parquet", lambda table: table.drop(["audience"])), "'audience' of users.parquet"),
        (with_table("user_columns.parquet", lambda table: table[:1]), "differ in length"),
        (with_table("items.parquet", lambda t: t.drop(["tier"]).append_column("tier", pa.repeat(7, 6))), "tier"),
        (with_table("users.parquet", lambda table: table, use_dictionary=True), "not stored plainly"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_inconsistent_file(upload, message):
    with pytest.raises(InputError, match=f"e.recscope: .*{message}"):
        open_saved(upload)


def test_keys_and_members_that_came_later_are_passed_over():
    assert open_saved(with_manifest(later=1)).scores
    assert open_saved(zipped({"later.txt": "x"} | MEMBERS)).scores


def test_an_oversized_file(monkeypatch):
    monkeypatch.setattr(archive, "SMALL_BYTES", 1000)
    monkeypatch.setattr(archive.limits, "MAX_UNPACK_RATIO", 0)
    with pytest.raises(InputError, match=r"e: would take more than .* of memory"):
        open_saved(Upload("e", DATA))


def test_other_things_are_not_saved_evaluations(tmp_path):
    (tmp_path / "run.recscope").write_text("user,item\n1,2\n")
    files = [tmp_path, tmp_path / "run.recscope", tmp_path / "absent", "x" * 5000, "a\0b"]
    for source in [*files, zipped({"truth.csv": "a"}), Upload("e", b""), Upload("e", b"PK\x03\x04"), None, {}]:
        assert not is_saved(source)
        with pytest.raises(InputError):
            metrics.load(source)
