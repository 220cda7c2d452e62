"""Caches in memory that several threads can share."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

MIB = 2**20
SAMPLED_ITEMS = 64  # the size of a longer container is estimated from this many

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """`cached_property` without Python 3.11's lock, which all instances of a class would share."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute = compute
            self.__doc__ = compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.compute.__name__, self.compute(instance))


def size_of(value: Any, seen: set[int] | None = None) -> int:
    """About the bytes that a value keeps in memory. A class names in `borrowed` the attributes that others own."""
    seen = set() if seen is None else seen
    if id(value) in seen or callable(value):
        return 0
    seen.add(id(value))
    if type(value).__module__.startswith("pandas"):
        return sys.getsizeof(value)
    if isinstance(value, Memo):
        return sum(size_of(result, seen) for result in list(value._results.values()))
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, dict | list | tuple | set | frozenset):
        parts = list(value.values() if isinstance(value, dict) else value)
        sample = parts[:: len(parts) // SAMPLED_ITEMS + 1]
        return sys.getsizeof(value) + sum(size_of(part, seen) for part in sample) * len(parts) // max(len(sample), 1)
    borrowed, attributes = getattr(value, "borrowed", ()), dict(getattr(value, "__dict__", {}))
    own = sum(size_of(part, seen) for name, part in attributes.items() if name not in borrowed)
    return own + sys.getsizeof(attributes or value)


class Memo(Generic[T]):
    """Keeps the most recently used results that fit in `limit` bytes, and always the latest one.

    If threads want the same key, one computes and the rest wait.
    """

    def __init__(self, limit: float = 0) -> None:
        self._limit = limit
        self._results: dict[Hashable, T] = {}  # the least recently used first
        self._sizes: dict[Hashable, int] = {}  # a result may grow while it is used, so each use drops its size
        self._computing: set[Hashable] = set()
        self._changed = threading.Condition()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._changed:
            self._changed.wait_for(lambda: key not in self._computing)
            if key in self._results:
                self._sizes.pop(key, None)
                return self._results.setdefault(key, self._results.pop(key))
            self._computing.add(key)
        try:
            result = compute()
            with self._changed:
                self._results[key] = result
                self._shrink()
                self._sizes.pop(key, None)
            return result
        finally:
            with self._changed:
                self._computing.remove(key)
                self._changed.notify_all()

    def _shrink(self) -> None:
        while len(self._results) > 1 and (not self._limit or self._limit < self._measured()):
            del self._results[oldest := next(iter(self._results))]
            self._sizes.pop(oldest, None)

    def _measured(self) -> int:
        for key in self._results.keys() - self._sizes.keys():
            self._sizes[key] = size_of(self._results[key])
        return sum(self._sizes.values())

    def grown(self, key: Hashable) -> None:
        """Measure a result again after its use, and make room for what it has gained."""
        with self._changed:
            self._sizes.pop(key, None)
            self._shrink()

    def put(self, key: Hashable, result: T) -> None:
        self.get(key, lambda: result)

    def drop(self, key: Hashable) -> None:
        with self._changed:
            self._results.pop(key, None)
            self._sizes.pop(key, None)

    def items(self) -> list[tuple[Any, T]]:
        with self._changed:
            return list(self._results.items())

    def __reduce__(self) -> tuple[type, tuple[float]]:
        # Another process starts with an empty memo.
        return Memo, (self._limit,)


__all__ = ["MIB", "Memo", "lazy", "size_of"]
