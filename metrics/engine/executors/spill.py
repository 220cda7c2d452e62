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

from metrics.engine.executors.partitioned import PartitionedExecutor, Pass, StepProgress, compute_partition
from metrics.engine.executors.scan import ChunkSummary, read_chunk, summarise_chunk
from metrics.engine.executors.shuffle import join, split
from metrics.errors import InputError
from metrics.inputs import Chunk
from metrics.kernels.threads import in_order
from metrics.study.study import Study


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{tempfile.gettempdir()}: the runs are too large for memory and cannot be kept here ({error.strerror}). "
            "Free about 30 bytes for each row, or set TMPDIR to a folder on another disk."
        ) from None


class SpillFile:
    """Pickled objects in an unnamed temporary file, which others cannot open and which ends with the process."""

    def __init__(self) -> None:
        with _disk_errors():
            self._file = tempfile.TemporaryFile(prefix="recscope-")  # noqa: SIM115 (it lasts until `close`)
        self._lock = threading.Lock()

    def put(self, value: Any) -> int:
        with self._lock, _disk_errors():
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        return offset

    def get(self, offset: int) -> Any:
        with self._lock, _disk_errors():
            self._file.seek(offset)
            return pickle.load(self._file)

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, the last flush fails again
            self._file.close()


class SpillExecutor(PartitionedExecutor):
    """Each file is parsed once. One partition is in memory at a time, and all cores work on it."""

    def __init__(self) -> None:
        super().__init__()
        files = ExitStack()
        self._parsed, self._fragments = (files.enter_context(closing(SpillFile())) for _ in range(2))
        self.close = weakref.finalize(self, files.close)
        self._chunks: list[int] = []
        self._partitions: list[tuple[int, int, list[int]]] = []  # the users' range, and its fragments' offsets

    def scan(self, chunks: Sequence[Chunk], ratings: bool, progress: StepProgress) -> Iterator[list[ChunkSummary]]:
        def work(chunk: Chunk) -> tuple[int, list[ChunkSummary]]:
            rows = read_chunk(chunk)
            return self._parsed.put(rows), summarise_chunk(rows, ratings)

        for offset, summaries in in_order(work, chunks):
            self._chunks.append(offset)
            progress(len(self._chunks) / len(chunks))
            yield summaries

    def shuffle(self, study: Study, edges: Sequence[int], progress: StepProgress) -> None:
        def work(offset: int) -> dict[int, int]:
            return {
                at: self._fragments.put(fragments)
                for at, fragments in split(self._parsed.get(offset), study, edges).items()
            }

        self._study, self._partitions = study, [(first, last, []) for first, last in pairwise(edges)]
        for done, offsets in enumerate(in_order(work, self._chunks), 1):
            for at, offset in offsets.items():
                self._partitions[at][2].append(offset)
            progress(done / len(self._chunks))
        self._parsed.close()

    def each_partition(self, work: Pass, progress: StepProgress) -> list[list[Any]]:
        partitions, results = [one for one in self._partitions if work.needs_partition(*one[:2])], list[list[Any]]()

        def report(_: str, done: float) -> None:
            progress((len(results) + done) / len(partitions))

        for first, last, offsets in partitions:
            report("", 0)
            runs = join(self._study, first, last, *map(self._fragments.get, offsets))
            results.append(compute_partition(self._study, first, last, runs, work, report))
            del runs
        return results
