"""Spreading NumPy and Arrow work, which releases the GIL, over the cores."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")

# Each thread holds a block's temporaries, and memory bandwidth runs out before the cores do.
MOST_THREADS = 4
TICK_SECONDS = 0.25
_state = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel(work: Callable[[A], B], jobs: Iterable[A], tick: Callable[[], None] | None = None) -> list[B]:
    """`[work(job) for job in jobs]` on several threads. Inside such a thread it runs in line.

    `tick` is called now and then on the caller's thread while the work lasts.
    """
    return list(in_order(work, jobs, tick))


def in_order(work: Callable[[A], B], jobs: Iterable[A], tick: Callable[[], None] | None = None) -> Iterator[B]:
    """As `parallel`, but each result is handed on, and forgotten, as soon as its turn comes."""
    jobs = list(jobs)
    threads = min(len(jobs), cores(), MOST_THREADS)
    if getattr(_state, "inside", False) or threads < (1 if tick else 2):
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_state, "inside", threads > 1))
    try:
        futures, ticked = deque(pool.submit(work, job) for job in jobs), time.monotonic()
        while futures:
            ready = not tick or wait([futures[0]], TICK_SECONDS).done
            if tick and time.monotonic() - ticked >= TICK_SECONDS:
                tick()
                ticked = time.monotonic()
            if ready:
                yield futures.popleft().result()
    finally:
        # After an error or Ctrl-C, the jobs that have not begun never do.
        pool.shutdown(cancel_futures=True)
