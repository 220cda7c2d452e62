"""Workers that are this process's threads, and keep the rows in temporary files."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

from metrics.engine.executors.base import Executor, Reply, Request, Share, reply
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


class SpillExecutor(Executor):
    """Each file is parsed once. One partition is in memory at a time, and all cores work on it."""

    def __init__(self) -> None:
        self._read, self._fragments = SpillFile(), SpillFile()
        self._chunks: list[int] = []
        self._partitions: list[tuple[int, int, list[int]]] = []  # the users' range, and the places of its cuts

    def scan(self, chunks: Sequence[Chunk], ratings: bool, share: Share) -> Iterator[list[ChunkSummary]]:
        def work(chunk: Chunk) -> tuple[int, list[ChunkSummary]]:
            rows = read_chunk(chunk)
            return self._read.put(rows), summarise_chunk(rows, ratings)

        for place, summaries in in_order(work, chunks):
            self._chunks.append(place)
            share(len(self._chunks) / len(chunks))
            yield summaries

    def shuffle(self, study: Study, edges: Sequence[int], share: Share) -> None:
        def work(place: int) -> dict[int, int]:
            return {
                at: self._fragments.put(fragments)
                for at, fragments in split(self._read.get(place), study, edges).items()
            }

        self._study, self._partitions = study, [(first, last, []) for first, last in pairwise(edges)]
        for done, places in enumerate(in_order(work, self._chunks), 1):
            for at, place in places.items():
                self._partitions[at][2].append(place)
            share(done / len(self._chunks))
        self._read.close()

    def answer(self, request: Request, share: Share) -> list[Reply]:
        replies: list[Reply] = []

        def progress(_: str, done: float) -> None:
            share((len(replies) + done) / len(self._partitions))

        for first, last, places in self._partitions:
            progress("", 0)
            runs = join(self._study, first, last, *map(self._fragments.get, places))
            replies.append(reply(self._study, first, last, runs, request, progress))
            del runs
        return replies

    def close(self) -> None:
        self._read.close()
        self._fragments.close()
