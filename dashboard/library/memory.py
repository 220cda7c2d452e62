"""A library that writes nothing to disk. Its studies last until the server stops."""

from __future__ import annotations

import threading
from collections import defaultdict
from contextlib import AbstractContextManager
from datetime import UTC, datetime

from dashboard.library.base import KeptStudy, Library, Listing, total_size
from metrics.engine.job import Job


class MemoryLibrary(Library):
    def __init__(self, limit: float) -> None:
        super().__init__(limit)
        self._studies: dict[str, tuple[Listing, Job]] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def listings(self) -> list[Listing]:
        return [listing for listing, _ in list(self._studies.values())]

    def _editing(self, id: str) -> AbstractContextManager[object]:
        return self._locks[id]

    def _version(self, id: str) -> object:
        return self._studies.get(id)

    def _load(self, id: str) -> tuple[Job, str]:
        listing, job = self._studies[id]
        return job, listing.owner

    def _store(self, study: KeptStudy, job: Job) -> Job:
        files = sum(not file.removed for file in job.files)
        listing = Listing(study.id, job.title, study.owner, files, total_size(job.files), datetime.now(UTC), None)
        self._studies[study.id] = listing, job
        return job

    def _remove(self, study: KeptStudy) -> None:
        del self._studies[study.id]
