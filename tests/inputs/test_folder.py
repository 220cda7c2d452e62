import hashlib

import pytest

from metrics.errors import InputError
from metrics.inputs import Entry, Upload, digest, is_study_archive, name_systems, open_folder, read
from tests.inputs.samples import RUN, SAMPLES, SPARK, TRUTH, parquet, zipped

STUDY = {
    "truth.csv": TRUTH.encode(),
    "blocked.txt": b"31\n",
    "runs/pop.csv": RUN.encode(),
    "runs/als/part-0.parquet": parquet(SPARK[:1]),
    "runs/als/part-1.parquet": parquet(SPARK[1:]),
    "runs/als/_SUCCESS": b"",
    "runs/.DS_Store": b"x",
    "recscope.toml": b"\xef\xbb\xbfk = 3\n",
    "README.md": b"Notes",
    "tset.csv": TRUTH.encode(),
}


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


@pytest.mark.parametrize("top", [None, "", "study/"])
def test_a_study_on_disk_or_zipped(tmp_path, top):
    if top is None:
        source = write(tmp_path, STUDY)
    else:
        source = Upload("s.zip", zipped({top + name: data for name, data in STUDY.items()} | {"__MACOSX/a": "x"}))
    folder = open_folder(source)
    tables = [(table.kind, table.system, table.data.num_rows) for entry in folder.entries for table in read(entry)]
    assert tables == [("run", "als", 9), ("run", "pop", 9), ("truth", None, 5), ("blocked", None, 1)]
    assert folder.settings == {"k": 3}
    assert [finding.examples for finding in folder.findings] == [({"file": "tset.csv"},)]
    assert is_study_archive(source) == (top is not None)


@pytest.mark.parametrize("name", ["xlsx", "Spark parts", "zip of one table", "plain"])
def test_a_table_is_no_study(name):
    assert not is_study_archive(Upload("a.zip", SAMPLES[name].data))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"truth.csv": b"", "truth.parquet": b""}, "both truth.csv and truth.parquet"),
        ({"runs/a.csv": b"", "runs/a.tsv": b""}, "the run of a"),
        ({"truth.csv": b"", "recscope.toml": b"k = "}, "not valid TOML"),
        ({"notes.txt": b""}, "holds no input"),
    ],
)
def test_faulty_studies(tmp_path, files, words):
    with pytest.raises(InputError, match=words):
        open_folder(write(tmp_path, files))


def test_an_archive_writes_nothing(tmp_path, monkeypatch):
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    folder = open_folder(Upload("s.zip", zipped({"../history.csv": TRUTH, "truth.csv": TRUTH, "runs/a.csv": RUN})))
    assert [entry.kind for entry in folder.entries] == ["run", "truth"]
    assert list(tmp_path.rglob("*")) == [inner]


def test_clashing_stems_take_their_folders_names():
    paths = ["a/out/recs.csv", "b/out/recs.tsv", "c/als.csv", "d/top.csv", "e/top.csv"]
    entries = [*(Entry("run", path) for path in paths), Entry("run", "f/top.csv", "mine"), Entry("truth", "als.csv")]
    assert [entry.system for entry in name_systems(entries)] == ["a", "b", None, "d", "e", "mine", None]


def test_digest_of_a_file(tmp_path):
    write(tmp_path, {"a.csv": b"abc"})
    assert digest(tmp_path / "a.csv") == digest(Upload("b", b"abc")) == hashlib.sha256(b"abc").hexdigest()
