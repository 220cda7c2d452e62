"""Times a sweep of 200 runs of 10,000 users, in the dashboard and the command: `python -m benchmarks.sweep`."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import dashboard as pages
from benchmarks.cases import RECSCOPE, in_subprocess
from benchmarks.data import WORK, sweep_tables, write_tables
from benchmarks.timing import largest_child_gib, timed
from scripts.driver import chromium, dashboard, follow, settle

USERS, DEPTH = 10_000, 20
FACTORS = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256)
REGULARIZATION = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
BEST = "als_factors=64_reg=0.1"


def settings() -> dict[str, tuple[float, float]]:
    """Each run's skill, which peaks at `BEST`, and how strongly it favours popular items."""
    grid = product(enumerate(("als", "bpr")), enumerate(FACTORS), enumerate(REGULARIZATION))
    return {
        f"{model}_factors={factors}_reg={reg}": (
            1.6 - 0.2 * m - 0.1 * abs(f - 5) - 0.1 * abs(r - 4),
            0.6 + 0.1 * (r // 2),
        )
        for (m, model), (f, factors), (r, reg) in grid
    }


def write_sweep(folder: Path, depth: int) -> None:
    write_tables(folder, sweep_tables(USERS, settings(), depth))


def time_dashboard(study: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        page, began = browser.new_page(viewport=pages.SCREEN), time.perf_counter()
        with dashboard(Path(scratch), study) as address:
            page.goto(address)
            pages.wait_for(page, ".rs-verdict h2")
            print(f"Dashboard: the first verdict {time.perf_counter() - began:.1f} s after the command")
            print(" ", page.locator(".rs-verdict h2").inner_text())
            settle(page)
            print(f"Dashboard: the whole Overview after {time.perf_counter() - began:.1f} s")
            print(f"Experiments: {pages.timed(page, partial(follow, page, 'Is it better?', 'Experiments')):.1f} s")
        # The server is the only large child that has ended so far.
        print(f"Dashboard: {largest_child_gib():.2f} GiB at most")


def time_select(study: Path) -> None:
    timing = timed([RECSCOPE, "select", study, "-m", "ndcg@10", "--where", "catalog_coverage@10>=0.2", "--format=json"])
    if (best := json.loads(timing.output)["best"]) != BEST:
        sys.exit(f"`select` chose {best}, but the data was made to favour {BEST}.")
    print(f"`recscope select`: {timing.seconds:.1f} s, {timing.gib:.2f} GiB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("--depth", type=int, default=DEPTH, help="the length of the lists; default: %(default)s")
    depth = parser.parse_args().depth
    if not (study := WORK / f"sweep-{depth}").exists():
        in_subprocess(write_sweep, study, depth)
    time_dashboard(study)
    time_select(study)


if __name__ == "__main__":
    main()
