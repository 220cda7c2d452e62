"""Time Recscope and its peers on the same synthetic data, check that they agree, and print a Markdown table."""

from __future__ import annotations

import argparse
import platform
import sys
from functools import partial
from importlib.metadata import version

from benchmarks.cases import CASES, PEER_CASES, measure
from benchmarks.data import USERS
from benchmarks.peers import PEERS
from benchmarks.timing import Timing, median
from metrics.kernels.threads import cores

TOOLS = ["recscope", *PEERS]
WARM_UP_USERS = 200


def _cell(timing: Timing | None, case: str) -> str:
    if timing is None:
        return ""
    # These cases time one call, and their peak memory comes from building the input frames, so it is left out.
    memory = "" if case in ("integers", "strings", "shuffled") else f", {timing.gib:.2f} GiB"
    return f"{timing.seconds:.{2 if timing.seconds < 10 else 1}f} s{memory}"


def _ratio(timings: dict[tuple[str, str], Timing], case: str) -> str:
    ours, peers = timings.get((case, "recscope")), [timings[case, p].seconds for p in PEERS if (case, p) in timings]
    if ours and case == "growth" and (small := timings.get(("parquet", "recscope"))):
        return f"{ours.seconds / small.seconds:.1f}× the time"
    return f"{min(peers) / ours.seconds:.1f}× the fastest peer" if ours and peers else ""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--users", type=int, default=USERS, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=5, help="fresh processes for each median; default: %(default)s")
    options = parser.parse_args()
    if options.users < 1:
        parser.error("--users must be 1 or more")
    for tool in options.tools:
        measure(tool, "parquet", WARM_UP_USERS)  # fills the caches of bytecode and of compiled code
    timings = {}
    for case in options.cases:
        for tool in options.tools:
            if tool == "recscope" or case in PEER_CASES:
                timings[case, tool], times = median(partial(measure, tool, case, options.users), options.repeats)
                print(f"{case}, {tool}: {' '.join(f'{seconds:.2f}' for seconds in times)} s", file=sys.stderr)
    print(f"| Case | {' | '.join(options.tools)} | Ratio |\n|{'---|' * (len(options.tools) + 2)}")
    for case in options.cases:
        cells = [_cell(timings.get((case, tool)), case) for tool in options.tools]
        print(f"| {CASES[case]} | {' | '.join(cells)} | {_ratio(timings, case)} |")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "pyarrow", "pandas"))
    machine = f"{cores()} cores, {platform.platform()}"
    print(f"\n{options.users:,} users; {machine}; Python {platform.python_version()}, {libraries}")


if __name__ == "__main__":
    main()
