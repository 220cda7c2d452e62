"""Spreading NumPy and Arrow work, which releases the GIL, over the cores."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")

# Each thread holds a block's temporaries, and memory bandwidth runs out before the cores do.
MOST_THREADS = 4
TICK_SECONDS = 0.25
_state = threading.local()


def parallel(work: Callable[[A], B], jobs: Iterable[A], tick: Callable[[], None] | None = None) -> list[B]:
    """`[work(job) for job in jobs]` on several threads. Inside such a thread it runs in line.

    `tick` is called now and then on the caller's thread while the work lasts.
    """
    jobs = list(jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(len(jobs), cores, MOST_THREADS)
    if getattr(_state, "inside", False) or threads < (1 if tick else 2):
        return [work(job) for job in jobs]
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_state, "inside", threads > 1))
    try:
        futures = [pool.submit(work, job) for job in jobs]
        while tick and wait(futures, TICK_SECONDS).not_done:
            tick()
        return [future.result() for future in futures]
    finally:
        # After an error or Ctrl-C, the jobs that have not begun never do.
        pool.shutdown(cancel_futures=True)
