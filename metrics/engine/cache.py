"""The cache of answers to queries."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Hashable, Iterator, Set
from contextlib import contextmanager, suppress

from cachetools import LRUCache

from metrics.engine.queries import Answer
from metrics.kernels.disk_cache import NO_DISK, DiskCache

CACHE_BYTES = 512 * 2**20
OVERHEAD_BYTES = 2**14  # added to the size of every answer, to bound the number of small ones


def _size(answer: Answer) -> int:
    return OVERHEAD_BYTES + answer.__sizeof__() + sum(getattr(part, "nbytes", 0) for part in vars(answer).values())


class AnswerCache:
    """An LRU cache of `CACHE_BYTES`. Weak references also find an evicted answer while a caller still holds it."""

    def __init__(self) -> None:
        self._latest: LRUCache[Hashable, Answer] = LRUCache(CACHE_BYTES, _size)
        self._held: weakref.WeakValueDictionary[Hashable, Answer] = weakref.WeakValueDictionary()
        self._lock = threading.Condition()
        self._computing: set[Hashable] = set()

    @contextmanager
    def computing(self, keys: Set[Hashable]) -> Iterator[None]:
        """Waits until no other thread is computing any of these answers, and then makes others wait."""
        with self._lock:
            self._lock.wait_for(lambda: self._computing.isdisjoint(keys))
            self._computing |= keys
        try:
            yield
        finally:
            with self._lock:
                self._computing -= keys
                self._lock.notify_all()

    def get(self, key: Hashable, disk: DiskCache = NO_DISK) -> Answer | None:
        with self._lock:
            answer = self._latest.get(key, self._held.get(key))
        if answer is None and (answer := disk.find(key)) is not None:
            self.put(key, answer)
        return answer

    def put(self, key: Hashable, answer: Answer, disk: DiskCache = NO_DISK) -> None:
        disk.put(key, answer)
        with self._lock, suppress(ValueError):  # raised for an answer that is larger than the whole cache
            self._held[key] = answer
            self._latest[key] = answer

    @property
    def nbytes(self) -> int:
        return int(self._latest.currsize)
