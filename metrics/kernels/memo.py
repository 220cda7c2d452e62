"""The one cache in memory, and the one budget that bounds all that is worked out from a study."""

from __future__ import annotations

import itertools
import math
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Set
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

MIB = 2**20
BUDGET_BYTES = 768 * MIB
ENTRY_BYTES = 2**12  # added to the size of every result, to bound the number of small ones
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
        results = list(value._results.values())
        return sum(size_of(result, seen) for result in (results[-1:] if value._budget is _SHARED else results))
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, dict | list | tuple | set | frozenset):
        parts = list(value.values() if isinstance(value, dict) else value)
        sample = parts[:: len(parts) // SAMPLED_ITEMS + 1]
        return sys.getsizeof(value) + sum(size_of(part, seen) for part in sample) * len(parts) // max(len(sample), 1)
    borrowed, attributes = getattr(value, "borrowed", ()), dict(getattr(value, "__dict__", {}))
    own = sum(size_of(part, seen) for name, part in attributes.items() if name not in borrowed)
    return own + sys.getsizeof(attributes or value)


class _Budget:
    """The bytes that some memos may hold together. Whichever result was used least recently goes first."""

    def __init__(self, limit: float) -> None:
        self.limit, self.changed, self.clock = limit, threading.Condition(), itertools.count()
        self.memos: weakref.WeakSet[Memo[Any]] = weakref.WeakSet()
        self.free = limit  # at the least: it is counted again only when it runs out

    def shrink(self) -> None:
        memos = list(self.memos)
        self.free = self.limit - sum(memo._charged for memo in memos)
        while self.free < 0 and (memos := [memo for memo in memos if memo._charged and len(memo._results) > 1]):
            oldest = min(memos, key=lambda memo: memo._used[next(iter(memo._results))])
            self.free += min(oldest._charged, oldest._forget(next(iter(oldest._results))))


_SHARED = _Budget(BUDGET_BYTES)


class Memo(Generic[T]):
    """Keeps results by key. If threads want the same key, one computes and the rest wait.

    All memos share one budget of `BUDGET_BYTES`, which each one's latest result is kept outside of. `room` is this
    memo's own, on top, for results that grow with the study. A memo with a `limit` holds data and not derived work,
    and has those bytes to itself: 0 keeps only the latest result, and infinity all.

    Example:
        memo.get(("exposure", k), lambda: count_exposure(lists, k))
    """

    def __init__(self, limit: float | None = None, room: int = 0) -> None:
        self._limit, self._room, self._bytes = limit, room, 0
        self._budget = _SHARED if limit is None else _Budget(limit)
        self._results: dict[Hashable, T] = {}  # the least recently used first
        self._used: dict[Hashable, int] = {}
        self._sizes: dict[Hashable, int] = {}
        self._unmeasured: set[Hashable] = set()  # a result may grow while it is used, so it is measured again
        self._held: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()
        self._computing: set[Hashable] = set()
        with self._budget.changed:
            self._budget.memos.add(self)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result under this key, and compute it first if there is none."""
        with self.computing({key}):
            with self._budget.changed:
                if key in self._results:
                    return self._use(key, self._results[key])
            self.put(key, result := compute())
            return result

    def find(self, key: Hashable) -> T | None:
        """Return the result under this key, or None. One that made way for others is found while anyone holds it."""
        with self._budget.changed:
            return self._use(key, self._results[key]) if key in self._results else self._held.get(key)

    def put(self, key: Hashable, result: T) -> None:
        with self._budget.changed:
            with suppress(TypeError):  # not every value can be held weakly
                self._held[key] = result
            self._use(key, result)
            self._make_room()

    @contextmanager
    def computing(self, keys: Set[Hashable]) -> Iterator[None]:
        """Wait until no other thread is computing any of these results, and then make the others wait."""
        with (changed := self._budget.changed):
            changed.wait_for(lambda: self._computing.isdisjoint(keys))
            self._computing |= keys
        try:
            yield
        finally:
            with changed:
                self._computing -= keys
                changed.notify_all()

    def grown(self, key: Hashable) -> None:
        """Measure a result again after its use, and make room for what it has gained."""
        with self._budget.changed:
            self._unmeasured |= {key} & self._results.keys()
            self._make_room()

    def drop(self, key: Hashable) -> None:
        with self._budget.changed:
            self._held.pop(key, None)
            self._forget(key)

    def items(self) -> list[tuple[Any, T]]:
        with self._budget.changed:
            return list(self._results.items())

    @property
    def _charged(self) -> int:
        """The bytes that count against the budget."""
        return max(self._bytes - self._room, 0)

    def _use(self, key: Hashable, result: T) -> T:
        self._forget(key)
        self._results[key], self._used[key] = result, next(self._budget.clock)
        self._unmeasured.add(key)
        return result

    def _forget(self, key: Hashable) -> int:
        """Remove a result, and return the bytes that it was counted with."""
        self._results.pop(key, None)
        self._used.pop(key, None)
        self._unmeasured.discard(key)
        self._bytes -= (size := self._sizes.pop(key, 0))
        return size

    def _make_room(self) -> None:
        if self._budget.limit == math.inf:
            return
        latest = next(reversed(self._results), None)
        for key in self._unmeasured - {latest}:
            size = ENTRY_BYTES + (size_of(self._results[key]) if self._budget.limit else 0)
            self._bytes += size - self._sizes.get(key, 0)
            self._sizes[key] = size
            self._budget.free -= size
        self._unmeasured &= {latest}
        if self._budget.free < 0:
            self._budget.shrink()

    def __reduce__(self) -> tuple[type, tuple[float | None, int]]:
        # Another process starts with an empty memo.
        return Memo, (self._limit, self._room)


__all__ = ["MIB", "Memo", "lazy", "size_of"]
