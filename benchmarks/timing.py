"""Timing a fresh process, and its peak memory."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

# Once this much time is spent on one measurement, it is not repeated further.
BUDGET_SECONDS = 30
PER_GIB = 2 ** (30 if sys.platform == "darwin" else 20)  # in the unit of ru_maxrss


@dataclass(frozen=True)
class Timing:
    seconds: float
    gib: float  # the peak resident memory of the largest process
    output: str


def timed(command: Sequence[object]) -> Timing:
    # Without bytecode files, each start would compile every module again.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=log, env=environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()}")
        return Timing(seconds, usage.ru_maxrss / PER_GIB, output.read())


def largest_child_gib() -> float:
    """The peak memory of the largest child process that has ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / PER_GIB


def median(measure: Callable[[], Timing], repeats: int) -> tuple[Timing, list[float]]:
    """The median time (the lower one of an even number) with the highest peak memory of any run, and all times."""
    runs = [measure()]
    while len(runs) < repeats and sum(run.seconds for run in runs) < BUDGET_SECONDS:
        runs.append(measure())
    runs.sort(key=lambda run: run.seconds)
    middle = runs[(len(runs) - 1) // 2]
    return Timing(middle.seconds, max(run.gib for run in runs), middle.output), [run.seconds for run in runs]
