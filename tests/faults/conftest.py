import shutil
import subprocess
import sys

import pytest

from tests import studies


@pytest.fixture
def folder(tmp_path):
    """A working folder with a `study`, and `tmp` for the command's temporary files."""
    shutil.rmtree(studies.from_demo(tmp_path / "study", users=100) / "predictions")
    (tmp_path / "tmp").mkdir()
    return tmp_path


@pytest.fixture
def launch(folder, monkeypatch):
    """Starts the command in a process of its own, after the Python code in `before`."""
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))
    started = []

    def start(*arguments, before="", **streams):
        code = f"{before}\nfrom recscope.cli import main; main()"
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, "-c", code, *arguments]
        started.append(subprocess.Popen(command, cwd=folder, text=True, start_new_session=True, **streams))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
