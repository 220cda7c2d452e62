"""Caches that several threads can share."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from cachetools import LRUCache, cached

T = TypeVar("T")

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


class Memo(Generic[T]):
    """Keeps the `size` most recently used results. If threads want the same key, one computes and the rest wait."""

    def __init__(self, size: int) -> None:
        self._results: LRUCache[Hashable, T] = LRUCache(size)
        self._changed = threading.Condition()
        self._get = cached(self._results, lambda key, _: key, condition=self._changed)(lambda _, compute: compute())

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._get(key, compute)

    def put(self, key: Hashable, result: T) -> None:
        self.get(key, lambda: result)

    def items(self) -> list[tuple[Any, T]]:
        with self._changed:
            return list(self._results.items())

    def __reduce__(self) -> tuple[type, tuple[float]]:
        # Another process starts with an empty memo.
        return Memo, (self._results.maxsize,)


__all__ = ["Memo", "lazy"]
