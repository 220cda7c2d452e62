"""Ctrl-C ends the command quietly, without waiting for work that here would never end."""

import os
import pty
import signal
import time

import psutil
import pytest

PATIENCE = 60  # seconds; only a command that waits for the work takes so long
# `stall` says that it has begun, and then computes in C, where Python runs no signal handler.
STALL = """
import hashlib, pathlib
def stall(*_, **__):
    pathlib.Path({flag!r}).touch()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
"""
METRIC = "import metrics; metrics.register('endless')(stall)\n"
AT_IMPORT = "import sys; sys.addaudithook(lambda event, more: event == 'import' and more[0] == 'numpy' and stall())"
PARTITIONS = "from metrics.engine import starting; starting.MAX_ROWS = 0"
IN_WORKBOOK = "import xlsxwriter; xlsxwriter.Workbook.close = stall"


def interrupt(process, folder):
    """Press Ctrl-C once it has stalled, as a terminal does. Returns the processes that it had started."""
    while not (folder / "stalled").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    return children


@pytest.mark.parametrize(
    ("before", "flags"),
    [
        pytest.param(AT_IMPORT, "", id="start-up"),
        pytest.param(METRIC, "--all", id="all"),
        pytest.param(METRIC + PARTITIONS, "--all", id="partitions"),
        pytest.param(METRIC, "-m endless --engine dask", id="dask"),
        pytest.param(IN_WORKBOOK, "--per-user out.xlsx", id="writing"),
    ],
)
def test_it_says_nothing_and_leaves_nothing(launch, folder, before, flags):
    process = launch("evaluate", "study", *flags.split(), before=STALL.format(flag=str(folder / "stalled")) + before)
    children = interrupt(process, folder)
    out, said = process.communicate()
    assert not out and all(line.startswith(("info", "warning")) or line.endswith("%") for line in said.splitlines())
    assert bool(children) == ("dask" in flags)
    deadline = time.monotonic() + PATIENCE
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert {path.name for path in folder.iterdir()} == {"stalled", "study", "tmp"}
    assert not [*(folder / "tmp").iterdir()]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_terminal_gets_its_cursor_back(launch, folder, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    before = STALL.format(flag=str(folder / "stalled")) + METRIC
    interrupt(launch("evaluate", "study", "-m", "endless", before=before, stderr=terminal), folder)
    os.write(terminal, b"the end")
    drawn = b""
    while not drawn.endswith(b"the end"):
        drawn += os.read(screen, 2**16)
    assert drawn.rindex(b"\x1b[?25h") > drawn.rindex(b"\x1b[?25l")
    os.close(screen)
    os.close(terminal)
