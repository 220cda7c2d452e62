"""The executor for Dask. Workers read the chunks and exchange the rows; only ids and answers come back.

All data is the result of a Dask task, so the scheduler can recompute whatever a dead worker held.
"""

from __future__ import annotations

import pickle
import sys
import time
import uuid
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import pairwise
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metrics.engine.executors.dask_connection import check_installed, connected
from metrics.engine.executors.partitioned import PartitionedExecutor, Pass, StepProgress, compute_partition
from metrics.engine.executors.scan import ChunkSummary, read_chunk, summarise_chunk
from metrics.engine.executors.shuffle import join, split
from metrics.engine.queries import OverallScore
from metrics.errors import InputError
from metrics.inputs import Chunk, Upload
from metrics.inputs.sources import storage
from metrics.inputs.sources.object_storage import ObjectPath
from metrics.kernels.threads import TICK_SECONDS
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.study.study import Study

if TYPE_CHECKING:
    from distributed import Future

# How long a cluster may be without workers: one that scales on demand needs time to start them.
NO_WORKER_SECONDS = 120


class DaskExecutor(PartitionedExecutor):
    def __init__(self, scheduler: str | None) -> None:
        super().__init__()
        self._name = argument("scheduler", scheduler) if scheduler else argument("engine", "dask")
        self._chunks: list[Future] = []
        self._partitions: list[tuple[int, int, Future]] = []
        with ExitStack() as stack:
            self._client = stack.enter_context(connected(scheduler))
            with self._as_input_errors():
                check_installed(self._client, __name__)
                self.min_partitions = max(sum(self._client.nthreads().values()), 1)
            self.close = weakref.finalize(self, stack.pop_all().close)

    def scan(self, chunks: Sequence[Chunk], ratings: bool, progress: StepProgress) -> Iterator[list[ChunkSummary]]:
        with self._as_input_errors():
            self._chunks = [self._submit(_read, self._send(_portable(chunk))) for chunk in chunks]
            yield from self._results([self._submit(summarise_chunk, rows, ratings) for rows in self._chunks], progress)

    def shuffle(self, study: Study, edges: Sequence[int], progress: StepProgress) -> None:
        with self._as_input_errors():
            self._study = self._send(study)
            self._partitions = self._join(self._split(edges), edges, lambda done: progress(done / 2))
            # The futures of the earlier stages are gone by now, so Dask frees their rows as the partitions fill.
            joined = [self._submit(len, runs) for _, _, runs in self._partitions]
            list(self._results(joined, lambda done: progress((1 + done) / 2)))

    def _split(self, edges: Sequence[int]) -> list[Future]:
        chunks, self._chunks, sent = self._chunks, [], self._send(edges)
        return [self._submit(split, rows, self._study, sent) for rows in chunks]

    def _join(
        self, chunks: list[Future], edges: Sequence[int], progress: StepProgress
    ) -> list[tuple[int, int, Future]]:
        fragments: list[list[Future]] = [[] for _ in edges[1:]]
        touched = self._results([self._submit(list, chunk) for chunk in chunks], progress)
        for chunk, partitions in zip(chunks, touched, strict=True):
            for at in partitions:
                fragments[at].append(self._submit(getitem, chunk, at))
        return [
            (first, last, self._submit(join, self._study, first, last, *parts))
            for (first, last), parts in zip(pairwise(edges), fragments, strict=True)
        ]

    def each_partition(self, work: Pass, progress: StepProgress) -> list[list[Any]]:
        with self._as_input_errors():
            sent = self._submit(_unpack_pass, _pack_pass(work))
            partitions = [one for one in self._partitions if work.needs_partition(*one[:2])]
            futures = [self._submit(compute_partition, self._study, *one, sent) for one in partitions]
            return list(self._results(futures, progress))

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, key=f"recscope_{function.__name__}-{uuid.uuid4().hex}")

    def _send(self, value: Any) -> Future:
        """Send a value as a task. One sent by `Client.scatter` could not be recomputed if its worker died."""
        return self._submit(pickle.loads, pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def _results(self, futures: list[Future], progress: StepProgress) -> Iterator[Any]:
        """Yield the results in order. Each future is removed from the list, so that Dask can free its result."""
        total, had_workers_at = len(futures), time.monotonic()
        while futures:
            try:
                futures[0].exception(TICK_SECONDS)
            except TimeoutError:
                if self._client.nthreads():
                    had_workers_at = time.monotonic()
                elif time.monotonic() - had_workers_at > NO_WORKER_SECONDS:
                    raise InputError(
                        self._name + f": the cluster has had no worker for {NO_WORKER_SECONDS} s. "
                        "Start some with `dask worker ADDRESS`."
                    ) from None
            else:
                yield futures.pop(0).result()
            progress(1 - sum(not future.done() for future in futures) / total)

    @contextmanager
    def _as_input_errors(self) -> Iterator[None]:
        """Turn failures of the cluster into errors that say what to do."""
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            yield
        except (KilledWorker, MemoryError):
            raise InputError(
                self._name + ": workers keep dying on one task, most likely for lack of memory. "
                "Give each about 4 GiB a thread, or ask for fewer metrics."
            ) from None
        except InputError:
            raise
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise InputError(
                self._name + ": the connection to the scheduler was lost. Check it, and run again."
            ) from None


def _portable(chunk: Chunk) -> Chunk:
    """Make the chunk readable on a worker: its path becomes absolute, and a pipe is replaced by its bytes."""
    file = storage.as_file(chunk.entry.source)
    if isinstance(file, ObjectPath) and not file.is_dir():
        storage.size(file)
    if not isinstance(file, Path):
        return chunk
    if not file.is_dir():
        if file.is_fifo() or file.is_relative_to("/dev"):
            return replace(chunk, entry=replace(chunk.entry, source=Upload(file.name, storage.content(file))))
        storage.size(file)  # report a missing file here, before the workers are blamed for it
    return replace(chunk, entry=replace(chunk.entry, source=file.absolute()))


def _read(chunk: Chunk) -> Any:
    if isinstance(remote := chunk.path or chunk.entry.source, ObjectPath):
        try:
            remote.arrow_file()
        except InputError as error:
            raise InputError(f"On a worker, which uses its own credentials: {error}") from None
    if isinstance(file := chunk.entry.source, Path) and not file.exists():
        raise InputError(f"{file}: the workers cannot see it. Put it on a disk that all machines mount at this path.")
    return read_chunk(chunk)


def _pack_pass(work: Pass) -> bytes:
    """Pickle the user's own metrics by value, as the workers may not have the file that defines them."""
    import cloudpickle

    specs = [q.spec if isinstance(q, OverallScore) else q for _, q in work.tasks if isinstance(q, Spec | OverallScore)]
    own = {spec.metric for spec in specs if spec.metric.own_function}
    names = {
        getattr(metric.own_function, "__module__", "") for metric in own
    } - cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in filter(None, map(sys.modules.get, names)):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(work)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"A metric of your own ({', '.join(sorted(metric.name for metric in own))}) cannot be sent to the "
                f"workers: {error}. Have its function open files and connections itself."
            ) from None


def _unpack_pass(packed: bytes) -> Pass:
    try:
        return pickle.loads(packed)
    except ImportError as error:
        raise InputError(f"A metric of your own needs what the workers lack ({error}). Install it there.") from None
