"""What the partitioned engine needs of those who do its work, and the work on one partition."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from metrics.engine.evaluation import Answers, InMemory, Progress, silent
from metrics.engine.executors.scan import ChunkSummary
from metrics.engine.executors.shuffle import Runs, partition_study
from metrics.engine.queries import Query
from metrics.inputs import Chunk
from metrics.study.checks.runs import Health, check_runs
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import Settings
from metrics.study.study import Study

Share = Callable[[float], None]  # is told how much of a step is done


@dataclass(frozen=True)
class Request:
    settings: Settings
    queries: Sequence[Query]
    systems: Sequence[str]
    depths: Sequence[int]  # the cut-offs at which to check the runs


@dataclass(frozen=True)
class Reply:
    """One partition's part of each answer."""

    parts: Answers
    health: dict[int, Health]


class _Unconcluded(InMemory):
    def _answer(self, system: str, query: Query) -> Any:
        return query.compute(self.context(system, query.k, query.has_cutoff))


def reply(study: Study, first: int, last: int, runs: Runs, request: Request, progress: Progress = silent) -> Reply:
    configured = ConfiguredStudy(partition_study(study, first, last, runs), request.settings)
    # First, as it orders and joins the lists on all cores.
    health = {depth: check_runs(configured, depth) for depth in request.depths}
    return Reply(_Unconcluded(configured).ask(request.queries, request.systems, progress), health)


class Executor(ABC):
    """They hold the rows of the runs. `scan` and `shuffle` are called once each, and then `answer` at will."""

    least_partitions = 1  # to keep all of them busy

    @abstractmethod
    def scan(self, chunks: Sequence[Chunk], ratings: bool, share: Share) -> Iterator[list[ChunkSummary]]:
        """Read the chunks, and tell what each shows, in order."""

    @abstractmethod
    def shuffle(self, study: Study, edges: Sequence[int], share: Share) -> None:
        """Sort the rows into the partitions of users between the edges."""

    @abstractmethod
    def answer(self, request: Request, share: Share) -> list[Reply]:
        """A reply from each partition, in order."""

    @abstractmethod
    def close(self) -> None:
        """Let go of all files and processes."""
