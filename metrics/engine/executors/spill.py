"""The executor that keeps the runs' rows in temporary files."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import pairwise
from typing import Any

from metrics.engine.executors.partitioned import PartitionedExecutor, Request, StepProgress, compute_partition
from metrics.engine.executors.scan import ChunkSummary, read_chunk, summarise_chunk
from metrics.engine.executors.shuffle import join, split
from metrics.errors import InputError
from metrics.inputs import Chunk
from metrics.kernels.threads import in_order
from metrics.study.study import Study


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{tempfile.gettempdir()}: the runs are too large for memory and cannot be kept here ({error.strerror}). "
            "Free about 30 bytes for each row, or set TMPDIR to a folder on another disk."
        ) from None


class SpillFile:
    """Objects in a temporary file. It has no name, so no one else can open it, and it goes even if we are killed."""

    def __init__(self) -> None:
        with _on_disk():
            self._file = tempfile.TemporaryFile(prefix="recscope-")  # noqa: SIM115 (it lasts until `close`)
        self._lock = threading.Lock()

    def put(self, value: Any) -> int:
        with self._lock, _on_disk():
            place = self._file.seek(0, os.SEEK_END)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        return place

    def get(self, place: int) -> Any:
        with self._lock, _on_disk():
            self._file.seek(place)
            return pickle.load(self._file)

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, the last flush fails again
            self._file.close()


class SpillExecutor(PartitionedExecutor):
    """Each file is parsed once. One partition is in memory at a time, and all cores work on it."""

    def __init__(self) -> None:
        super().__init__()
        files = ExitStack()
        self._read, self._fragments = (files.enter_context(closing(SpillFile())) for _ in range(2))
        self.close = weakref.finalize(self, files.close)
        self._chunks: list[int] = []
        self._partitions: list[tuple[int, int, list[int]]] = []  # the users' range, and the places of its fragments

    def scan(self, chunks: Sequence[Chunk], ratings: bool, progress: StepProgress) -> Iterator[list[ChunkSummary]]:
        def work(chunk: Chunk) -> tuple[int, list[ChunkSummary]]:
            rows = read_chunk(chunk)
            return self._read.put(rows), summarise_chunk(rows, ratings)

        for place, summaries in in_order(work, chunks):
            self._chunks.append(place)
            progress(len(self._chunks) / len(chunks))
            yield summaries

    def shuffle(self, study: Study, edges: Sequence[int], progress: StepProgress) -> None:
        def work(place: int) -> dict[int, int]:
            return {
                at: self._fragments.put(fragments)
                for at, fragments in split(self._read.get(place), study, edges).items()
            }

        self._study, self._partitions = study, [(first, last, []) for first, last in pairwise(edges)]
        for done, places in enumerate(in_order(work, self._chunks), 1):
            for at, place in places.items():
                self._partitions[at][2].append(place)
            progress(done / len(self._chunks))
        self._read.close()

    def each_partition(self, request: Request, progress: StepProgress) -> list[list[Any]]:
        partitions, results = [one for one in self._partitions if request.concerns(*one[:2])], list[list[Any]]()

        def report(_: str, done: float) -> None:
            progress((len(results) + done) / len(partitions))

        for first, last, places in partitions:
            report("", 0)
            runs = join(self._study, first, last, *map(self._fragments.get, places))
            results.append(compute_partition(self._study, first, last, runs, request, report))
            del runs
        return results
