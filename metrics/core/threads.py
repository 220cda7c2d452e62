"""Spreading NumPy and Arrow work, which releases the GIL, over the cores."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")

# Each thread holds a block's temporaries, and memory bandwidth runs out before the cores do.
MOST_THREADS = 4
_state = threading.local()


def parallel(work: Callable[[A], B], jobs: Iterable[A]) -> list[B]:
    """`[work(job) for job in jobs]` on several threads. Inside such a thread it runs in line."""
    jobs = list(jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(len(jobs), cores, MOST_THREADS)
    if threads < 2 or getattr(_state, "inside", False):
        return [work(job) for job in jobs]
    with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_state, "inside", True)) as pool:
        return list(pool.map(work, jobs))
