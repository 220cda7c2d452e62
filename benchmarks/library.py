"""Time a click with few kept studies and with many: `python -m benchmarks.library`."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from benchmarks import dashboard as pages
from benchmarks.data import SYSTEMS, sweep_tables, write_tables
from dashboard.library.base import GIB
from dashboard.library.disk import DiskLibrary
from dashboard.state.workspace import Workspace
from scripts.driver import chromium, dashboard, follow, settle

SIZES, USERS, DEPTH, ROUNDS = (3, 300), 100, 20, 15


def time_clicks(browser: Browser, scratch: Path, studies: int) -> float:
    """The median seconds that the owner of so many studies waits for the Glossary or the Data page."""
    write_tables(scratch / "study", sweep_tables(USERS, SYSTEMS, DEPTH))
    library, workspace = DiskLibrary(scratch / "library", GIB), Workspace.open(scratch / "study")
    kept = [library.create(workspace.changed(title=f"Study {number}"), "") for number in range(studies)]
    with dashboard(scratch) as address, browser.new_page(viewport=pages.SCREEN) as page:
        page.goto(f"{address}/?key={library.key}&study={kept[0].id}")
        settle(page)
        page.get_by_role("textbox", name="Users").wait_for()
        return median(pages.timed(page, partial(follow, page, None, title)) for title in ("Glossary", "Data") * ROUNDS)


def main() -> None:
    with chromium() as browser:
        for studies in SIZES:
            with tempfile.TemporaryDirectory() as scratch:
                print(f"A click with {studies} kept studies: {time_clicks(browser, Path(scratch), studies):.2f} s")


if __name__ == "__main__":
    main()
