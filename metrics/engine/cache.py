"""The cache of an evaluation's answers."""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict
from collections.abc import Hashable

from metrics.engine.queries import Answer

CACHE_BYTES = 256 * 2**20
MOST_ANSWERS = 10_000


class AnswerCache:
    """The latest answers up to a size, and any older one that a caller still holds."""

    def __init__(self) -> None:
        self._latest: OrderedDict[Hashable, tuple[Answer, int]] = OrderedDict()
        self._held: weakref.WeakValueDictionary[Hashable, Answer] = weakref.WeakValueDictionary()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Answer | None:
        with self._lock:
            if key in self._latest:
                self._latest.move_to_end(key)
            return self._held.get(key)

    def put(self, key: Hashable, answer: Answer) -> None:
        frame = hasattr(answer, "memory_usage")
        size = answer.__sizeof__() if frame else sum(getattr(part, "nbytes", 0) for part in vars(answer).values())
        with self._lock:
            self._bytes += size - self._latest.get(key, (None, 0))[1]
            self._held[key], self._latest[key] = answer, (answer, size)
            while self._bytes > CACHE_BYTES or len(self._latest) > MOST_ANSWERS:
                self._bytes -= self._latest.popitem(last=False)[1][1]
