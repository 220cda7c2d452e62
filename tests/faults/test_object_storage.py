"""Object storage gives what the same files give on disk. The servers are started here, on loopback."""

import gzip
import json
import logging
import shutil
import subprocess
import sys
from pathlib import Path

import boto3
import deltalake
import pytest
from moto.server import ThreadedMotoServer

import recscope
from dashboard.library.disk import DiskLibrary
from dashboard.library.study_files import as_zip
from dashboard.server import Server
from metrics import InputError
from metrics.engine import starting
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.inputs import Upload
from metrics.inputs.sources import object_storage
from recscope.cli import main
from tests.engine.studies import assert_same, write_full
from tests.support import pairs

TRUTH = "user,item\nu,x\nv,z\n"
RUN = "user,item,rank\nu,x,1\nu,y,2\nv,x,1\nv,z,2\n"  # MRR: (1 + 1/2) / 2


@pytest.fixture(scope="module")
def server():
    moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    moto.start()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    endpoint = f"http://127.0.0.1:{moto.get_host_and_port()[1]}"
    # With all of these given, the AWS libraries have nothing to ask of any other host.
    settings = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_SESSION_TOKEN": "testing",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        (client := boto3.client("s3", endpoint_url=endpoint)).create_bucket(Bucket="bucket")
        yield client
    moto.stop()


@pytest.fixture(scope="module")
def upload(server):
    def put(key, source):
        """Stores text, bytes, a file or a folder, and gives its address."""
        if isinstance(source, str | bytes):
            server.put_object(Bucket="bucket", Key=key, Body=source)
        elif source.is_dir():
            for path in source.iterdir():
                put(f"{key}/{path.name}", path)
        else:
            put(key, source.read_bytes())
        return f"s3://bucket/{key}"

    put("small/truth.csv", TRUTH)
    put("small/runs/a.csv", RUN)
    put("small/runs/a_$folder$", "")  # as EMR marks a folder
    return put


@pytest.fixture(scope="module")
def full(upload, tmp_path_factory):
    folder = write_full(tmp_path_factory.mktemp("full"))
    return folder, upload("full", folder)


def mrr(*run, **inputs):
    return recscope.evaluate(*run, metrics="mrr", **inputs).scores["mrr"].to_dict()


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_files_and_folders_on_the_command_line(upload, command, tmp_path):
    named = upload("runs/reg=0.1 é.csv.gz", gzip.compress(RUN.encode()))
    flags = ["--run", named, "--run", f"b={named}", "--truth", "s3://bucket/small/truth.csv"]
    for inputs, systems in ((flags, ["reg=0.1 é", "b"]), (["s3://bucket/small/"], ["a"])):
        _, out, said = command("evaluate", *inputs, "-m", "mrr", "--format", "json", "--save", tmp_path / "saved")
        assert out and json.loads(out)["scores"] == {name: {"mrr": 0.75} for name in systems}, said
    saved = upload("saved.recscope", tmp_path / "saved")
    assert recscope.load(saved).scores["mrr"].tolist() == [0.75]
    out = command("evaluate", saved, "s3://bucket/small", "-m", "mrr", "--format", "json")[1]
    assert list(json.loads(out)["datasets"]) == ["saved", "small"]
    assert (
        command(
            "baselines", upload("ratings.csv", TRUTH + "u,y\nv,x\n"), "--test-share", "0.5", "-o", tmp_path / "made"
        )[0]
        == 0
    )


def test_a_zip_seeds_and_a_delta_table(upload, tmp_path):
    truth = "s3://bucket/small/truth.csv"
    (study := tmp_path / "study/runs").mkdir(parents=True)
    (study / "a.csv").write_text(RUN)
    shutil.make_archive(tmp_path / "study", "zip", study.parent)
    assert mrr(upload("study.zip", tmp_path / "study.zip"), truth=truth) == {"a": 0.75}
    upload("als/seed=1.csv", RUN)
    upload("als/seed=2.csv", TRUTH)
    assert mrr("s3://bucket/als", truth=truth) == {"als": (0.75 + 1) / 2}
    deltalake.write_deltalake(tmp_path / "delta", pairs(u="x", v="z"))
    deltalake.write_deltalake(tmp_path / "delta", pairs(u="y x", v="y"), mode="overwrite")
    assert mrr(upload("delta", tmp_path / "delta"), truth=truth) == {"delta": 0.25}


@pytest.mark.parametrize("engine", ["memory", "partitions", "dask"])
def test_a_study_with_part_folders(full, engine, monkeypatch):
    folder, address = full
    theirs = start(make_job(folder))
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 150)
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 400)
    if engine == "partitions":
        monkeypatch.setattr(starting, "MAX_ROWS", 1000)
    elif engine == "dask":
        monkeypatch.setattr("metrics.inputs.Chunk.read", None)  # only the workers read the runs
    ours = start(make_job(address, engine="dask" if engine == "dask" else None))
    assert isinstance(ours._executor, SpillExecutor) == (engine == "partitions")
    assert_same(ours, theirs, [theirs.spec(text) for text in ("ndcg", "gini", "rmse")])
    assert ours.metadata.sources == theirs.metadata.sources
    if engine != "memory":
        ours._executor.close()


def test_a_bad_row_in_a_later_chunk_has_its_line(upload, monkeypatch):
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 5000)
    monkeypatch.setattr(starting, "MAX_ROWS", 0)
    address = upload("long.csv", "user,item,rank\n" + "".join(f"{n},x,1\n" for n in range(20_000)) + "u,x,first\n")
    with pytest.raises(InputError, match=r"long.csv, line 20,?002"):
        mrr(address, truth=pairs(u="x"))


def test_the_dashboard_opens_keeps_and_zips_it(upload, tmp_path):
    workspace = Server([object_storage.ObjectPath.parse("s3://bucket/small")], public=True).open(None)
    assert (workspace.title, workspace.problems) == ("small", {})
    (tmp_path / "study.zip").write_bytes(as_zip(workspace.job))
    kept = DiskLibrary(tmp_path / "library", 2**30).create(workspace, "")
    assert mrr(tmp_path / "study.zip") == mrr(tmp_path / "library" / kept.id) == {"a": 0.75}


def test_an_object_that_was_replaced_is_read_anew(upload):
    for text, score in ((TRUTH, 1), (RUN, 0.75)):
        assert mrr(upload("latest.csv", text), truth=pairs(u="x", v="z")) == {"latest": score}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("evaluate s3://bucket/none", "s3://bucket/none: no such folder"),
        ("evaluate s3://no-bucket/small", "s3://no-bucket/small: no such folder"),
        ("evaluate s3://bucket/small --truth s3://bucket/none.csv", "s3://bucket/none.csv: no such file"),
        ("evaluate s3://bucket/small?colour=red", "cannot be read (Unexpected query parameter"),
        ("evaluate s3://me:secret@bucket/small", "put credentials in the environment"),
        ("evaluate s3://", "names no bucket"),
        ("evaluate s3://bucket/small --save s3://bucket/saved", "read, but not written"),
        ("baselines s3://bucket/small/truth.csv -o s3://bucket/made", "read, but not written"),
    ],
)
def test_a_wrong_address(upload, command, arguments, words):
    status, _, said = command(*arguments.split())
    assert status == 2 and words in said and "secret" not in said


@pytest.fixture
def no_storage(server, monkeypatch):
    monkeypatch.setattr(object_storage, "_file_system", lambda uri, _: pytest.fail(f"{uri} was opened"))


@pytest.mark.parametrize(
    "line",
    [
        'truth = "s3://bucket/small/truth.csv"',
        'run = ["a=s3://bucket/small/runs/a.csv"]',
        'run = {a = "S3://bucket/small/runs/a.csv"}',
        'version = 2\n[[file]]\npath = "s3://bucket/small/truth.csv"\nrole = "truth"',
    ],
)
def test_a_folder_or_an_upload_cannot_name_a_host(no_storage, tmp_path, line):
    (folder := tmp_path / "study").mkdir()
    (folder / "truth.csv").write_text(TRUTH)
    (folder / "recscope.toml").write_text(line)
    shutil.make_archive(folder, "zip", folder)
    for source in (folder, Upload("study.zip", folder.with_suffix(".zip").read_bytes())):
        with pytest.raises(InputError, match=r"^recscope.toml: .*(names a host|cannot do|not inside the folder)"):
            make_job(source)


def test_a_name_is_never_an_address(no_storage):
    name = "s3://bucket/small/runs/a.csv"
    assert mrr({name: Upload(name, TRUTH.encode())}, truth=Upload(name, TRUTH.encode())) == {name: 1}
    assert mrr(Upload(name, TRUTH.encode()), truth=pairs(u="x", v="z")) == {"a": 1}
    assert not Server().holds(name)


def test_a_folder_in_a_bucket_names_only_files_of_that_bucket(upload, tmp_path):
    upload("listed/runs/a.csv", RUN)
    upload("listed/recscope.toml", 'truth = "../small/truth.csv"')
    assert mrr("s3://bucket/listed") == {"a": 0.75}
    for path in ("../../other/truth.csv", tmp_path / "truth.csv"):
        upload("listed/recscope.toml", f'truth = "{path}"')
        with pytest.raises(InputError, match="is not inside the bucket"):
            mrr("s3://bucket/listed")


def test_gs(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    objects = json.dumps({"study/runs/a.csv": RUN, "study/truth.csv": TRUTH})
    # In a process of its own, as Arrow holds the GIL during some requests.
    command = [sys.executable, Path(__file__).with_name("google_mock.py"), objects]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as mock:
        try:
            # An anonymous client looks for no credentials, and so asks no other host.
            options = f"scheme=http&endpoint_override=127.0.0.1:{int(mock.stdout.readline())}"
            assert mrr(f"gs://anonymous@bucket/study?{options}") == {"a": 0.75}
        finally:
            mock.kill()
