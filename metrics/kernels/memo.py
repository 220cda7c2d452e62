"""Doing work once, in bounded memory, under several threads."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """`cached_property` without Python 3.11's lock, which one instance holds against all others."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute = compute
            self.__doc__ = compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.compute.__name__, self.compute(instance))


class Memo(Generic[T]):
    """Keeps the `size` most recently used results. Threads that want the same one wait for the first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._cells: OrderedDict[Hashable, tuple[threading.Lock, list[T]]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            lock, cell = self._cells.setdefault(key, (threading.Lock(), []))
            self._cells.move_to_end(key)
            while len(self._cells) > self.size:
                self._cells.popitem(last=False)
        with lock:
            if not cell:
                cell.append(compute())
        return cell[0]

    def __reduce__(self) -> tuple[type, tuple[int]]:
        # Another process starts with an empty memo.
        return Memo, (self.size,)


__all__ = ["Memo", "lazy"]
