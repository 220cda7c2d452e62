"""Time `from_factors` beside implicit's `recommend` on the same synthetic factors, and check that they agree."""

from __future__ import annotations

import argparse
import json
import sys
import time
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import numpy as np
from scipy import sparse

from benchmarks.timing import Timing, median, timed
from metrics.kernels.threads import cores

FACTORS, K, SEEN = 64, 100, 50
CHECKED_USERS = 200


def rank(tool: str, users: int, items: int) -> None:
    """Print the seconds of the one call, and the lists of some users."""
    random = np.random.default_rng(0)
    left, right = (random.standard_normal((rows, FACTORS), np.float32) for rows in (users, items))
    cells = np.arange(users).repeat(SEEN), random.integers(items, size=users * SEEN)
    train = sparse.csr_matrix((np.ones(users * SEEN, np.float32), cells), (users, items))
    if tool == "implicit":
        from implicit.cpu.als import AlternatingLeastSquares

        model = AlternatingLeastSquares(FACTORS)
        model.user_factors, model.item_factors = left, right
        start = time.perf_counter()
        ids = model.recommend(np.arange(users), train, N=K)[0]
    else:
        import recscope

        start = time.perf_counter()
        ids = recscope.from_factors(left, right, K, exclude=train)["item"].to_numpy().reshape(users, K)
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "lists": ids[:: max(users // CHECKED_USERS, 1)].tolist()}))


def measure(tool: str, users: int, items: int) -> Timing:
    timing = timed([sys.executable, "-m", "benchmarks.factors", "--users", users, "--items", items, "--only", tool])
    return replace(timing, seconds=json.loads(timing.output)["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.factors", description=__doc__)
    parser.add_argument("--users", type=int, default=100_000, help="default: %(default)s")
    parser.add_argument("--items", type=int, default=50_000, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="fresh processes for each median; default: %(default)s")
    parser.add_argument("--only", choices=["recscope", "implicit"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.users < 1 or options.items < K + SEEN:
        parser.error(f"--users must be 1 or more, and --items {K + SEEN} or more")
    if options.only:
        rank(options.only, options.users, options.items)
        return
    ours, theirs = (
        median(partial(measure, tool, options.users, options.items), options.repeats)[0]
        for tool in ("recscope", "implicit")
    )
    # Rounding may swap two items whose scores are almost equal.
    same = np.equal(*(json.loads(timing.output)["lists"] for timing in (ours, theirs))).mean()
    if same < 0.999:
        sys.exit(f"The two agree on only {same:.2%} of the slots.")
    print("| Tool | Time of the call | Peak memory of the process |\n|---|---|---|")
    for name, timing in (("`from_factors`", ours), (f"implicit {version('implicit')}", theirs)):
        print(f"| {name} | {timing.seconds:.1f} s | {timing.gib:.2f} GiB |")
    size = f"{options.users:,} users × {options.items:,} items, {FACTORS} factors, top {K}; {cores()} cores"
    print(f"\n{ours.seconds / theirs.seconds:.2f}× implicit's time; {same:.2%} of the checked slots agree. {size}")


if __name__ == "__main__":
    main()
