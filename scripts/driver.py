"""Starting the dashboard and driving it in Chromium, for the browser tests, the screenshots and the benchmark."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

START_SECONDS = 120
WAIT_MS = 120_000
FOLDERS = {"RECSCOPE_LIBRARY": "library", "RECSCOPE_CACHE": "cache", "XDG_STATE_HOME": "state"}
# The page's script has ended, nothing of an earlier run is left, and every chart is drawn.
SETTLED = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning] h1')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
    && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(c => c.querySelector('.main-svg'))"""


def find_chromium() -> str | None:
    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def recscope_command() -> str:
    """The `recscope` command of this environment, unless RECSCOPE_COMMAND names another installed copy."""
    return (
        os.environ.get("RECSCOPE_COMMAND") or shutil.which("recscope", path=Path(sys.executable).parent) or "recscope"
    )


@contextmanager
def listening(command: Sequence[str], port: int, folder: Path, log: Path) -> Iterator[str]:
    """Run a server in `folder`, and yield its address once it listens."""
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {variable: str(log.with_name(name)) for variable, name in FOLDERS.items()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@contextmanager
def dashboard(
    folder: Path, study: Path | None = None, flags: Sequence[str] = (), port: int = 0, public: bool = True
) -> Iterator[str]:
    """Run `recscope [STUDY] [FLAGS]` in `folder`, which gets server.log, library/ and cache/. It is killed."""
    port, served = port or free_port(), [str(study), *["--public"] * public] if study else []
    command = [recscope_command(), *served, "--port", str(port), "--no-browser", *flags]
    with listening(command, port, folder, folder / "server.log") as address:
        yield address


def settle(page: Page) -> None:
    """Wait until the page is drawn. It checks twice, as Streamlit may rerun a moment after the action."""
    for _ in range(2):
        page.wait_for_timeout(300)
        page.wait_for_function(SETTLED, timeout=WAIT_MS)


def follow(page: Page, section: str | None, title: str) -> None:
    """Go to a page through the navigation, which keeps the session."""
    if section:
        page.get_by_test_id("stTopNavSection").filter(has_text=section).locator("visible=true").click()
    links = page.get_by_test_id("stTopNavDropdownLink" if section else "stTopNavLink")
    links.filter(has_text=title).locator("visible=true").first.click()
    page.get_by_role("heading", name=title, level=1).wait_for(timeout=WAIT_MS)
