"""Retake the manual's screenshots, or take one of every page: `python -m scripts.screenshots --help`."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from dashboard.resources import PACKAGE
from scripts.driver import chromium, dashboard, settle

MANUAL = {"overview": "light", "segments": "dark", "coverage": "light", "ranking": "light"}
HEIGHT, TALLEST = 900, 6000
TALLER = dict.fromkeys(("coverage", "ranking"), 1300)  # they stand side by side in the README


def main() -> None:
    parser = argparse.ArgumentParser(description="With no arguments, retake docs/images.")
    parser.add_argument("--all", type=Path, metavar="FOLDER", help="write every page there, light and dark, in full")
    parser.add_argument("--study", type=Path, help="default: the demo")
    parser.add_argument("--width", type=int, default=1440)
    given = parser.parse_args()
    routes = sorted(path.stem for path in (PACKAGE / "views").glob("[a-z]*.py"))
    shots = [(route, theme) for theme in ("light", "dark") for route in routes] if given.all else list(MANUAL.items())
    study = given.study and given.study.resolve()
    with tempfile.TemporaryDirectory() as scratch, dashboard(Path(scratch), study) as address, chromium() as browser:
        page = browser.new_page()
        for route, theme in shots:
            page.emulate_media(color_scheme="dark" if theme == "dark" else "light")
            page.set_viewport_size({"width": given.width, "height": TALLER.get(route, HEIGHT)})
            page.goto(f"{address}/{route.replace('overview', '')}")
            settle(page)
            if given.all:
                height = page.get_by_test_id("stMainBlockContainer").evaluate("block => block.scrollHeight")
                page.set_viewport_size({"width": given.width, "height": min(max(height, HEIGHT), TALLEST)})
                settle(page)
            path = given.all / f"{route}-{theme}.png" if given.all else PACKAGE.parent / "docs/images" / f"{route}.png"
            page.screenshot(path=path)
            print(path)


if __name__ == "__main__":
    main()
