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
MAX_THREADS = 4
TICK_SECONDS = 0.25
_state = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel(work: Callable[[A], B], jobs: Iterable[A], tick: Callable[[], None] | None = None) -> list[B]:
    """`[work(job) for job in jobs]` on several threads. A nested call uses only the cores that are idle.

    `tick` is called on the caller's thread every `TICK_SECONDS`, to report progress.
    """
    return list(in_order(work, jobs, tick))


def in_order(work: Callable[[A], B], jobs: Iterable[A], tick: Callable[[], None] | None = None) -> Iterator[B]:
    """Like `parallel`, but it yields the results in order as they are ready, and keeps no reference to them."""
    jobs = list(jobs)
    nested = hasattr(_state, "allowed")
    allowed = _state.allowed() if nested else min(cores(), MAX_THREADS)
    threads = min(len(jobs), allowed)
    if threads < (1 if tick and not nested else 2):
        yield from map(work, jobs)
        return
    finished: list[None] = []

    def run(job: A) -> B:
        # Once fewer jobs than threads remain, their nested calls share the idle threads.
        _state.allowed = lambda: max(allowed // (len(jobs) - len(finished)), 1)
        try:
            return work(job)
        finally:
            finished.append(None)

    pool = ThreadPoolExecutor(threads)
    try:
        futures, ticked = deque(pool.submit(run, job) for job in jobs), time.monotonic()
        while futures:
            ready = not tick or wait([futures[0]], TICK_SECONDS).done
            if tick and time.monotonic() - ticked >= TICK_SECONDS:
                tick()
                ticked = time.monotonic()
            if ready:
                yield futures.popleft().result()
    finally:
        # After an error or Ctrl-C, the jobs that have not started are cancelled.
        pool.shutdown(cancel_futures=True)
