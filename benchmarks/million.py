"""A million users, in the dashboard beside the demo and in the commands: `python -m benchmarks.million`."""

from __future__ import annotations

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median_low

import pyarrow.parquet as pq
from playwright.sync_api import Browser, Page

from benchmarks import dashboard as pages
from benchmarks.cases import RECSCOPE, in_subprocess
from benchmarks.data import WORK, write_study
from benchmarks.timing import Timing, largest_child_gib, median, timed
from metrics.analysis.conditions import narrowed
from metrics.analysis.found_segments import SAMPLE, find_segments
from metrics.analysis.resolving import resolve_view
from metrics.analysis.view_state import ViewState
from metrics.api import open_job
from metrics.engine.job import make_job
from scripts.driver import chromium, dashboard, follow

USERS = 1_000_000
SYSTEMS, FOURTH = ("als", "bpr", "item-knn"), "content"
CONDITIONS = ("History length > 5", "Taste for popular items < 50%", "Items liked > 1", "ndcg@10 of als == 0")
LOOK_SECONDS = 5  # between clicks, as a person reads the page; the server may prepare the next ones meanwhile
Times = dict[str, float]


def _read(study: Path) -> float:
    began = time.perf_counter()
    for path in study.rglob("*.parquet"):
        pq.read_table(path)
    return time.perf_counter() - began


@contextmanager
def _opened(browser: Browser, scratch: Path, study: Path | None, times: Times, name: str) -> Iterator[Page]:
    """Starts a server, and notes the seconds from the command to the verdict and to the whole Overview."""
    page, began = browser.new_page(viewport=pages.SCREEN), time.perf_counter()
    with dashboard(scratch, study) as address:
        page.goto(address)
        pages.wait_for(page, ".rs-verdict h2")
        times[f"{name}: the verdict"] = time.perf_counter() - began
        times[f"{name}: the whole Overview"] = time.perf_counter() - began + pages.timed(page, lambda: None)
        yield page
        page.close()


def _type_user(page: Page, user: str) -> None:
    page.get_by_role("textbox", name="User id").fill(user)
    page.keyboard.press("Enter")
    pages.wait_for_text(page, f"User {user}")


def _add_condition(page: Page, condition: str) -> None:
    page.get_by_test_id("stSidebar").get_by_role("textbox", name="Users").fill(condition)
    page.keyboard.press("Enter")
    pages.wait_for_text(page, f"{condition}.")


def _clicks(page: Page, user: str) -> Iterator[tuple[str, Callable[[], None]]]:
    for section, title in pages.PLACES:
        yield title, partial(follow, page, section, title)
        if title == "One user":
            yield "Another user", partial(_type_user, page, user)
    for k in (5, 20, 10):
        yield f"k = {k}", partial(pages.set_k, page, k)
    for place, condition in enumerate(CONDITIONS[:3]):
        yield f"Segment {place + 1}", partial(_add_condition, page, condition)


def _time_clicks(page: Page, user: str, pause: float) -> Times:
    times: Times = {}
    for name, click in _clicks(page, user):
        time.sleep(pause)
        began = time.perf_counter()
        click()
        if name.startswith(("k =", "Segment ")):  # these clicks wait for the new verdict
            times[f"{name}: the verdict"] = time.perf_counter() - began
        times[name] = time.perf_counter() - began + pages.timed(page, lambda: None)
    return times


def _walk(browser: Browser, scratch: Path, study: Path | None, user: str) -> Times:
    times, pause = dict[str, float](), LOOK_SECONDS if study else 0
    with _opened(browser, scratch, study, times, "First start") as page:
        times |= _time_clicks(page, user, pause)
    with _opened(browser, scratch, study, times, "Restart") as page:
        times["Restart: the slowest click"] = max(_time_clicks(page, user, pause).values())
    return times


def time_dashboard(study: Path, fourth: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        demo, large = _walk(browser, Path(scratch), None, "17"), _walk(browser, Path(scratch), study, "17")
        shutil.copy(fourth, study / "runs")
        with _opened(browser, Path(scratch), study, large, "Restart with a fourth run"):
            (study / "runs" / fourth.name).unlink()
        for name, seconds in large.items():
            beside = f"{demo[name]:5.1f} s on the demo, {seconds / demo[name]:4.1f}×" if name in demo else ""
            print(f"{name:46}{seconds:5.1f} s {beside}")
        print(f"The server: {largest_child_gib():.2f} GiB at most")


def time_commands(study: Path) -> None:
    reading = median_low(in_subprocess(_read, study) for _ in range(3))
    print(f"Reading the files with pyarrow: {reading:.1f} s")

    def command(name: str, *words: str) -> Timing:
        timing = median(partial(timed, [RECSCOPE, name, study, *words]), 3)[0]
        print(f"{' '.join([name, *words])}: {timing.seconds:.1f} s, {timing.gib:.2f} GiB")
        return timing

    print(f"  {command('evaluate').seconds / reading:.1f}× the reading")
    with tempfile.TemporaryDirectory() as scratch:
        command("evaluate", "--save", f"{scratch}/study.recscope")
    command("compare", "--baseline", SYSTEMS[-1])
    command("compare", "--baseline", SYSTEMS[-1], "--test", "randomization")


def _segment_times(study: Path) -> Times:
    """Time the search, and each new condition up to its count and all systems' scores, once everyone is scored."""
    everyone, times = open_job(make_job(study)), {}
    view = resolve_view(everyone, ViewState())
    view.lead()
    began = time.perf_counter()
    find_segments(view)
    times[f"The search, on a sample of up to {SAMPLE:,} users"] = time.perf_counter() - began
    for condition in CONDITIONS:
        began = time.perf_counter()
        segment = narrowed(everyone, [condition])
        segment.scores(view.metric, view.systems)
        name = f"{condition} ({segment.metadata.audience_size:,} users)"
        times[name] = time.perf_counter() - began
    return times


def time_segments(study: Path) -> None:
    runs = [in_subprocess(_segment_times, study) for _ in range(3)]
    for name in runs[0]:
        print(f"{name:60}{median_low(times[name] for times in runs):5.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.million", description=__doc__)
    parser.add_argument("--only", choices=["dashboard", "commands", "segments"])
    parser.add_argument("--users", type=int, default=USERS, help="default: %(default)s")
    options = parser.parse_args()
    only, users = options.only, options.users
    four = in_subprocess(write_study, WORK / f"served-{users}", users, [*SYSTEMS, FOURTH], True, 0, True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        study = shutil.copytree(four, Path(scratch, "million"), ignore=shutil.ignore_patterns(f"{FOURTH}.*"))
        if only in (None, "dashboard"):
            time_dashboard(study, four / "runs" / f"{FOURTH}.parquet")
        if only in (None, "commands"):
            time_commands(study)
        if only in (None, "segments"):
            time_segments(study)


if __name__ == "__main__":
    main()
