"""Working out in the background what the next click on a large study is likely to need."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from dashboard.cards.card import all_cards
from metrics.analysis.aggregations.list_counts import precision_by_recall
from metrics.analysis.chart_data import default_queries
from metrics.analysis.facts import groups, leading_groupings
from metrics.analysis.view import View
from metrics.engine.queries import OverallScore, Query
from metrics.errors import InputError, Unavailable
from metrics.progress import Progress


class _GiveWay(Exception):
    """A page has begun to run."""


def _steps(view: View) -> Iterator[Callable[[Progress], object]]:
    evaluation, by_cutoff = view.evaluation, dict[tuple[bool, int | None], list[Query]]()
    yield lambda _: [groups(evaluation.metadata, name) for name in leading_groupings(evaluation.metadata)]
    opening = [view.spec(text) for kind in all_cards() for text in kind.asks]
    for query in default_queries(evaluation, [view.metric, *opening], view=view):
        curve = isinstance(query, OverallScore) and query.spec.metric == view.metric.metric
        ranking = curve or query in opening or getattr(query, "aggregation", None) is precision_by_recall
        by_cutoff.setdefault((not ranking, query.k), []).append(query)
    # Of the pages that take seconds, Ranking is the first in the menu.
    for _, queries in sorted(by_cutoff.items(), key=lambda pair: pair[0][0]):
        yield from (partial(evaluation.ask, queries, [system]) for system in view.systems)


class Prefetcher:
    """One thread, which works for the latest view, and only while no page is running."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._pages, self._working = 0, False
        self._view: View | None = None

    @contextmanager
    def page(self) -> Iterator[None]:
        """Wraps the run of a page."""
        with self._changed:
            self._pages += 1
        try:
            yield
        finally:
            with self._changed:
                self._pages -= 1
                self._changed.notify_all()

    def prepare(self, view: View) -> None:
        with self._changed:
            self._view, start, self._working = view, not self._working, True
        if start:
            threading.Thread(target=self._work, daemon=True).start()

    def wait(self) -> None:
        """Until there is nothing left to prepare."""
        with self._changed:
            self._changed.wait_for(lambda: not self._working)

    def _next(self) -> View | None:
        with self._changed:
            self._changed.wait_for(lambda: not self._pages)
            view, self._view = self._view, None
            self._working = view is not None
            self._changed.notify_all()
            return view

    def _check(self, *_: object) -> None:
        if self._pages or self._view:
            raise _GiveWay

    def _work(self) -> None:
        # Each page ends by asking again, and what was finished is cached, so giving way loses one step at most.
        while view := self._next():
            try:
                with suppress(_GiveWay, InputError, Unavailable):
                    for step in _steps(view):
                        self._check()
                        step(self._check)
            except Exception:
                logging.getLogger("recscope").exception("Preparing the next pages failed")
