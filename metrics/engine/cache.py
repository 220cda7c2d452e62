"""The cache of answers to queries."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Hashable
from contextlib import suppress

from cachetools import LRUCache

from metrics.engine.queries import Answer

CACHE_BYTES = 256 * 2**20
LEAST_BYTES = 2**14  # charged for any answer, which bounds the number of small ones


def _size(answer: Answer) -> int:
    return LEAST_BYTES + answer.__sizeof__() + sum(getattr(part, "nbytes", 0) for part in vars(answer).values())


class AnswerCache:
    """Holds the latest answers up to `CACHE_BYTES`, and finds any older one that a caller still holds."""

    def __init__(self) -> None:
        self._latest: LRUCache[Hashable, Answer] = LRUCache(CACHE_BYTES, _size)
        self._held: weakref.WeakValueDictionary[Hashable, Answer] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Answer | None:
        with self._lock:
            return self._latest.get(key, self._held.get(key))

    def put(self, key: Hashable, answer: Answer) -> None:
        with self._lock, suppress(ValueError):  # raised for an answer that is larger than the whole cache
            self._held[key] = answer
            self._latest[key] = answer
