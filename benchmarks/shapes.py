"""Time the shapes of real work: many runs, folds or items, and long lists: `python -m benchmarks.shapes`."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.cases import RECSCOPE, in_subprocess
from benchmarks.data import SYSTEMS, WORK, sweep_tables, write_tables
from benchmarks.sweep import DEPTH, USERS, settings
from benchmarks.timing import Timing, median, timed

Tables = Iterator[tuple[str, pa.Table]]
Rows = Iterator[tuple[str, Timing]]
FOLDS, MANY_ITEMS, LONG_LIST_USERS = 30, 5_000_000, 2_000
CALIBRATED = "new=rerank(als,method=calibrated)"


def _sweep(runs: int, users: int) -> Tables:
    return sweep_tables(users, dict(list(settings().items())[:runs]), DEPTH)


def _folds(users: int) -> Tables:
    for fold in range(FOLDS):
        for name, table in sweep_tables(users, SYSTEMS, DEPTH, fold):
            if name != "items" or not fold:
                yield name if name == "items" else f"fold={fold}/{name}", table


def _long_lists(depth: int, users: int) -> Tables:
    return sweep_tables(users, {"als": SYSTEMS["als"]}, depth)


def _many_items(items: int) -> Tables:
    """Three systems over a catalogue with text ids and titles. Most rows are spread evenly over it."""
    rng = np.random.default_rng(0)
    ids = pa.array([f"item-{number:08x}" for number in rng.permutation(items)])
    yield "items", pa.table({"item": ids, "title": [f"Item {number}" for number in range(items)]})
    for name, table in sweep_tables(items // 50, dict(list(SYSTEMS.items())[:3]), DEPTH):
        if name != "items":
            user, item = table["user"].to_numpy(), table["item"].to_numpy()
            yield name, table.set_column(1, "item", ids.take((item * 100 + user % 100) % items))


def _write(folder: Path, tables: Callable[..., Tables], *sizes: int) -> None:
    write_tables(folder, tables(*sizes))


def study(tables: Callable[..., Tables], *sizes: float) -> Path:
    """The folder with these tables at these sizes. It is written once."""
    whole = [max(round(size), 1) for size in sizes]
    if not (folder := WORK / "-".join([tables.__name__.strip("_"), *map(str, whole)])).exists():
        in_subprocess(_write, folder, tables, *whole)
    return folder


def cases(scale: float, out: Path) -> dict[str, Callable[[], Iterable[tuple[str, list[object]]]]]:
    """By case, its commands with their labels. The data is written only when a case is called."""
    users, saving = USERS * scale, ["--save", out / "study.recscope"]

    def rerank(depth: int) -> list[object]:
        folder = study(_long_lists, depth, LONG_LIST_USERS * scale)
        return [RECSCOPE, "evaluate", folder, "-m", "ndcg@10", "--derive", CALIBRATED]

    return {
        "save": lambda: [
            (f"`--save`, {runs} runs", [RECSCOPE, "evaluate", study(_sweep, runs, users), *saving])
            for runs in (20, 200)
        ],
        "report": lambda: [("`report`, 200 runs", [RECSCOPE, "report", study(_sweep, 200, users), "-o", out / "a"])],
        "explain": lambda: [("`explain`, 200 runs", [RECSCOPE, "explain", study(_sweep, 200, users)])],
        "folds": lambda: [(f"`report`, {FOLDS} folds", [RECSCOPE, "report", study(_folds, users), "-o", out / "a"])],
        "calibrated": lambda: [(f"Calibrated, lists of {depth:,}", rerank(depth)) for depth in (100, 1000)],
        "items": lambda: [
            ("`--save`, many items", [RECSCOPE, "evaluate", study(_many_items, MANY_ITEMS * scale), *saving])
        ],
        "help": lambda: [
            ("`recscope --help`", [RECSCOPE, "--help"]),
            ("`import pandas`", [sys.executable, "-c", "import pandas"]),
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shapes", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(cases(1, Path())))
    parser.add_argument("--scale", type=float, default=1, help="the share of the users or items; default: all")
    parser.add_argument("--repeats", type=int, default=5, help="fresh processes for each median; default: %(default)s")
    options = parser.parse_args()
    print("| Case | Time | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as out:
        every = cases(options.scale, Path(out))
        for label, command in (row for case in options.cases or every for row in every[case]()):
            timing = median(partial(timed, command), options.repeats)[0]
            print(f"| {label} | {timing.seconds:.2f} s | {timing.gib:.2f} GiB |", flush=True)


if __name__ == "__main__":
    main()
