"""The base of the executors that split the users into partitions, and keep the runs on disk or on Dask."""

from __future__ import annotations

import math
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from metrics.engine.executors.base import COMPUTING, Executor, Task, ThreadExecutor
from metrics.engine.executors.scan import ChunkSummary, Scan
from metrics.engine.executors.shuffle import Runs
from metrics.engine.queries import TopLists
from metrics.inputs import Chunk, Entry, Table, label, read, split_into_chunks
from metrics.kernels.arrays import Array
from metrics.kinds import SCORING_KINDS, SYSTEM_KINDS
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.study.coding import StudyBuilder
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import Settings
from metrics.study.study import RunInputs, Study

CHUNK_ROWS = 6_000_000
PARTITION_ROWS = 10_000_000  # of all runs together

StepProgress = Callable[[float], None]  # called with the share of a step that is done


@dataclass(frozen=True)
class Pass:
    """The tasks of one pass over the partitions."""

    settings: Settings
    segment: Array
    tasks: Sequence[Task]
    inputs: Mapping[RunKey, RunInputs]  # with the derived runs, which the executor's own study lacks

    def needs_partition(self, first: int, last: int) -> bool:
        """Whether any task needs the users from `first` up to `last`. A query for one user needs one partition."""
        users = (query.user if isinstance(query, TopLists) else None for _, query in self.tasks)
        return any(user is None or first <= user < last for user in users)


def compute_partition(
    study: Study, first: int, last: int, runs: Runs, work: Pass, progress: Progress = silent
) -> list[Any]:
    """The results for each task of the pass, for the users from `first` up to `last`."""
    part = replace(study.between(first, last), inputs=work.inputs, runs=runs["run"], predictions=runs["predictions"])
    configured = ConfiguredStudy(part, work.settings, work.segment[first:last])
    results = dict(ThreadExecutor().compute(configured, work.tasks, progress))
    return [results[at] for at in range(len(results))]


class PartitionedExecutor(Executor):
    """`load` calls `scan` and `shuffle` once each. After that, each call of `compute` is one pass."""

    min_partitions = 1  # Dask raises it to keep all its workers busy
    close: Callable[[], object]  # releases all files and processes; it also runs when the executor is dropped

    def __init__(self) -> None:
        self._one_pass = threading.Lock()  # two passes at once would double the memory

    @abstractmethod
    def scan(self, chunks: Sequence[Chunk], ratings: bool, progress: StepProgress) -> Iterator[list[ChunkSummary]]:
        """Read the chunks, and give the summaries of each, in order."""

    @abstractmethod
    def shuffle(self, study: Study, edges: Sequence[int], progress: StepProgress) -> None:
        """Sort the rows into partitions. Partition i has the user codes from `edges[i]` up to `edges[i + 1]`."""

    @abstractmethod
    def each_partition(self, work: Pass, progress: StepProgress) -> list[list[Any]]:
        """What `compute_partition` gives for each partition that the pass needs, in order."""

    def load(self, entries: Sequence[Entry], progress: Progress = silent, next_item: bool = False) -> Study:
        """Read the inputs. The runs' rows stay with the executor, and the rest is returned."""
        shared: list[Table] = []
        for entry in entries:
            if entry.kind not in (*SYSTEM_KINDS, "interleaving"):
                progress(f"Reading {label(entry.source)}", 0)
                shared += [table for table in read(entry) if table.kind not in SYSTEM_KINDS]
        runs = [entry for entry in entries if entry.kind in SCORING_KINDS]
        chunks = [(file, chunk) for file, entry in enumerate(runs) for chunk in split_into_chunks(entry, CHUNK_ROWS)]
        scan, ratings = Scan(), not any(table.kind == "truth" for table in shared)
        scanned = self.scan([chunk for _, chunk in chunks], ratings, partial(progress, "Reading the runs"))
        for (file, _), summaries in zip(chunks, scanned, strict=True):
            scan.add(file, summaries)
        progress("Matching the ids", 0)
        study = StudyBuilder().build_without_rows(shared, scan.summaries(), scan.rated(), next_item)
        del shared
        partitions = max(math.ceil(scan.rows / PARTITION_ROWS), self.min_partitions)
        self.shuffle(study, scan.edges(study, partitions), partial(progress, "Sorting the runs by user"))
        return study

    def compute(
        self, configured: ConfiguredStudy, tasks: Sequence[Task], progress: Progress = silent
    ) -> Iterator[tuple[int, list[Any]]]:
        work = Pass(configured.settings, configured.segment, tasks, configured.study.inputs)
        with self._one_pass:
            partitions = self.each_partition(work, partial(progress, COMPUTING))
        # Each result is dropped once it is merged, or all per-user values would be held twice.
        for at in range(len(tasks)):
            yield at, [part for results in partitions for part in results.pop(0)]
