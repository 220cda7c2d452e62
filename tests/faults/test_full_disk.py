"""A full disk is the user's to mend: exit 2 with the cause, the old file kept, and nothing left behind."""

import os
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

from recscope.cli import main

ROOM = 600  # bytes that a file may take


@contextmanager
def little_room():
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate study --per-user out.csv",
        "evaluate study --per-user out.parquet",
        "evaluate study --per-user out.xlsx",
        "evaluate study --save out.recscope",
        "report study -o out.html",
        "interleave build study -o out.csv",
        "baselines study/history.csv --overwrite -o out",
    ],
)
def test_a_file(folder, command, capsys, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr("tempfile.tempdir", str(folder / "tmp"))
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # which would be cut short too
    target = Path("out/truth.csv" if "baselines" in command else command.split()[-1])
    target.parent.mkdir(exist_ok=True)
    target.write_text("as it was")
    before = set(folder.rglob("*"))
    with little_room(), pytest.raises(SystemExit) as stopped:
        main(command.split())
    assert stopped.value.code == 2 and "(File too large)" in capsys.readouterr().err
    assert target.read_text() == "as it was" and set(folder.rglob("*")) == before


@pytest.mark.parametrize("command", ["--version", "metrics", "check study --require ndcg>2"])
def test_stdout(launch, command, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Path("/dev/full").open("w") as full:
        process = launch(*command.split(), stdout=full)
    said = process.communicate()[1]
    assert process.returncode == 2 and "Traceback" not in said
    assert said.splitlines()[-1].startswith("error: The output cannot be written (No space left on device).")


def test_unbuffered_stdout_that_fills_half_way(launch, folder, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({ROOM}, {ROOM}))"
    with (folder / "out").open("w") as out:
        process = launch("metrics", "--format", "markdown", stdout=out, before=limit)
    assert "(File too large)" in process.communicate()[1] and process.returncode == 2


def test_stderr_too(launch):
    with Path("/dev/full").open("w") as full:
        assert launch("metrics", stdout=full, stderr=full).wait() == 2


def test_a_reader_that_left_is_no_fault(launch):
    reader, writer = os.pipe()
    os.close(reader)
    process = launch("metrics", stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == "" and process.returncode == 141
