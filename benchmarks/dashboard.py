"""Times the dashboard in Chromium, on the demo and on five large systems: `python -m benchmarks.dashboard`."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page, ViewportSize

import metrics
from benchmarks import cases
from benchmarks.data import USERS
from scripts.driver import SETTLED, WAIT_MS, chromium, dashboard, follow, settle

PAGES = {
    "Is it better?": ("Compare", "Ranking", "Conventions"),
    "For whom?": ("Users", "One user", "Segments", "Items"),
    "Why?": ("Misses", "What if"),
    "At what cost?": ("Trade-offs", "Coverage and long tail", "Discovery", "Diversity"),
    "In service": ("Over time", "Policy", "Online tests", "Interleaving"),
    None: ("Data", "Glossary", "Overview"),
}
PLACES = [(section, title) for section, titles in PAGES.items() for title in titles]
SCREEN: ViewportSize = {"width": 1440, "height": 900}
VISITORS = (3, 4, 6, 7, 8)  # the k of each


def wait_for(page: Page, selector: str, ending: str = "") -> None:
    """Poll every 30 ms. Playwright's locators can wait half a second between looks, which would distort the times."""
    shown = "([selector, ending]) => document.querySelector(selector)?.textContent.trim().endsWith(ending)"
    page.wait_for_function(shown, arg=[selector, ending], polling=30, timeout=WAIT_MS)


def wait_for_text(page: Page, text: str) -> None:
    shown = "text => document.querySelector('[data-testid=stMain]').textContent.includes(text)"
    page.wait_for_function(shown, arg=text, polling=30, timeout=WAIT_MS)


def timed(page: Page, action: Callable[[], object]) -> float:
    """The seconds from the start of `action` until the page's last chart is drawn."""
    began = time.perf_counter()
    action()
    page.wait_for_function(SETTLED, timeout=WAIT_MS)
    seconds = time.perf_counter() - began
    settle(page)
    return seconds


def first_results(page: Page, address: str, began: float, name: str) -> None:
    opened = time.perf_counter()
    page.goto(address)
    wait_for(page, ".rs-sheet")
    page_seconds, command_seconds = (time.perf_counter() - start for start in (opened, began))
    print(f"{name}: results {page_seconds:.1f} s after opening the page, {command_seconds:.1f} s after the command")
    settle(page)


def set_k(page: Page, k: int) -> None:
    page.get_by_role("spinbutton", name="k", exact=True).fill(str(k))
    page.keyboard.press("Enter")
    wait_for(page, ".rs-verdict h2", f"@{k}")


def five_visitors(browser: Browser, address: str) -> list[str]:
    """Each opens the Overview at another k. Returns their leaderboards."""
    pages, began = [browser.new_page() for _ in VISITORS], time.perf_counter()
    for page, k in zip(pages, VISITORS, strict=True):
        page.goto(f"{address}/?k={k}", wait_until="commit")
    tables = [page.locator(".rs-sheet").inner_text(timeout=WAIT_MS) for page in pages]
    print(
        f"Five visitors at once, each at a new k: all have their leaderboard after {time.perf_counter() - began:.1f} s"
    )
    return tables


def main() -> None:
    study = cases.study(USERS, five=True)
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for _ in range(3):
            page, began = browser.new_page(viewport=SCREEN), time.perf_counter()
            with dashboard(Path(scratch)) as address:
                first_results(page, address, began, "The demo")
                page.close()
        page, began = browser.new_page(viewport=SCREEN), time.perf_counter()
        with dashboard(Path(scratch), study) as address:
            first_results(page, address, began, "Five systems")
            print(
                "A new k:", ", ".join(f"{timed(page, partial(set_k, page, k)):.1f} s to {k}" for k in (5, 20, 100, 10))
            )
            rounds = [[timed(page, partial(follow, page, *place)) for place in PLACES] for _ in range(2)]
            for (_, title), first, again in zip(PLACES, *rounds, strict=True):
                print(f"{title:24} first {first:4.1f} s, again {again:4.1f} s")
            tables = five_visitors(browser, address)
    scores = metrics.evaluate(study, metrics=[f"mrr@{k}" for k in VISITORS]).scores
    for k, table in zip(VISITORS, tables, strict=True):
        if f"MRR@{k}" not in table or f"{scores[f'mrr@{k}'].max():.3f}" not in table:
            raise SystemExit(f"The visitor at k = {k} got a wrong answer:\n{table}")
    print("Each visitor's best MRR equals that of the Python API.")


if __name__ == "__main__":
    main()
