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
    """`[work(job) for job in jobs]` on several threads. Inside such a thread it takes only idle ones.

    `tick` is called now and then on the caller's thread while the work lasts.
    """
    return list(in_order(work, jobs, tick))


def in_order(work: Callable[[A], B], jobs: Iterable[A], tick: Callable[[], None] | None = None) -> Iterator[B]:
    """As `parallel`, but each result is handed on, and forgotten, as soon as its turn comes."""
    jobs = list(jobs)
    inside = hasattr(_state, "room")
    room = _state.room() if inside else min(cores(), MOST_THREADS)
    threads = min(len(jobs), room)
    if threads < (1 if tick and not inside else 2):
        yield from map(work, jobs)
        return
    finished: list[None] = []

    def run(job: A) -> B:
        # The last jobs share the threads that have run out of work.
        _state.room = lambda: max(room // (len(jobs) - len(finished)), 1)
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
        # After an error or Ctrl-C, the jobs that have not begun never do.
        pool.shutdown(cancel_futures=True)
