"""The schema of a saved evaluation's manifest. Unknown keys are ignored, and a key that is added needs a default."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from metrics.engine.metadata import Source
from metrics.findings import Level
from metrics.measures.registry import Direction
from metrics.messages import Argument
from metrics.study.allocation import Allocation


class Versioned(Struct):
    version: int


class StoredFinding(Struct):
    code: str
    level: Level
    summary: str
    count: int
    unit: str
    action: str
    effect: str
    examples: tuple[dict[str, Any], ...]
    system: str | None
    source: str | None
    parts: dict[Literal["action", "effect"], list[str | Argument]] = {}  # of those that mention an argument


class FindingsAtCutoff(Struct):
    k: int
    findings: list[StoredFinding]


class Declaration(Struct):
    title: str
    family: str
    summary: str
    formula: str
    range: str
    direction: Direction


class StoredSpec(Struct):
    metric: str
    options: dict[str, str | bool | int | float | None]
    typed: tuple[str, ...]
    k: int | None
    cut: bool
    needs: str
    over: str
    undefined: str


class StoredScore(Struct, tag="score", tag_field="kind"):
    value: float | int | None
    count: int
    reason: str | None


class StoredMean(Struct, tag="mean", tag_field="kind"):
    values: str  # a column of the run's per-user table


class StoredRatio(Struct, tag="ratio", tag_field="kind"):
    numerator: str
    denominator: str
    rows: str | None
    link: Literal["ratio", "root", "exp", "total"]
    shift: float
    overlap: list[str] = []  # of an off-policy estimate: a column for each field of `Overlap`


class StoredTable(Struct, tag="table", tag_field="kind"):
    table: str  # a member of the archive
    keys: list[str] = []  # the columns that say what its sums are for; version 2 needs them


class MetricAnswers(Struct, tag="metric", tag_field="kind"):
    spec: StoredSpec
    answers: list[StoredScore | StoredMean | StoredRatio]


class OverallAnswers(Struct, tag="overall", tag_field="kind"):
    spec: StoredSpec
    answers: list[StoredScore]


class TableAnswers(Struct, tag="statistic", tag_field="kind"):
    key: str
    answers: list[StoredScore | StoredTable]


class SnapshotAnswers(Struct, tag="snapshot", tag_field="kind"):
    key: str
    answers: list[StoredScore | StoredMean | StoredRatio]


class StoredRun(Struct):
    name: str
    brings: list[str]
    values: str | None  # the member with its per-user values
    seed: str | None = None
    fold: str | None = None


class Described(Struct):
    k: int
    cut: float
    derive: dict[str, str] = {}


class DescribedRequests(Struct):
    average: Literal["requests", "users"]
    unit: Literal["user", "session"]


class Manifest(Struct):
    settings: dict[str, Any]
    described: dict[str, Any]
    comparing: dict[str, Any]
    systems: list[StoredRun]
    sources: list[Source]
    tables: dict[str, str | None]
    findings: list[FindingsAtCutoff]
    metrics: dict[str, Declaration]
    asked: dict[str, StoredSpec]
    questions: list[MetricAnswers | OverallAnswers | TableAnswers]
    view: dict[str, list[str]] = {}
    split: Allocation | None = None
    snapshots: list[SnapshotAnswers] = []
