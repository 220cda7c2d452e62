"""An evaluation that answers from what was saved."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import pyarrow as pa

from metrics.engine.evaluation import PICKED, Evaluation
from metrics.engine.metadata import Source, StudyMetadata
from metrics.engine.queries import KEY_COLUMNS, Answer, OverallScore, Query
from metrics.findings import Finding
from metrics.kernels.arrays import Array
from metrics.kernels.memo import Memo
from metrics.lacks import Lack
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score, restrict
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.study.allocation import Allocation
from metrics.study.habits import HABITS
from metrics.study.requests import Units
from metrics.study.settings import Settings

NOT_SAVED = Score(None, 0, Lack("it is not in this saved evaluation; evaluate the raw runs to get it"))
FOR_ALL = Score(None, 0, Lack("a saved evaluation holds it only for all users; evaluate the raw runs for a segment"))
_PLAIN = re.compile(r"\s*([\w-]+)\s*(?:@\s*(all|[1-9][0-9]{0,5}))?\s*")


class SavedTable(NamedTuple):
    """The sums behind a chart, and the columns that say what they are sums for."""

    table: pa.Table
    keys: list[str]

    def frame(self) -> Answer:
        frame = self.table.to_pandas()
        frame.attrs[KEY_COLUMNS] = self.keys
        return frame


class SavedMetadata(StudyMetadata):
    """Metadata that was read from a file, and not derived from a study."""

    def __init__(
        self,
        runs: dict[RunKey, list[str]],
        settings: dict[str, Any],
        sources: list[Source],
        tables: Mapping[str, pa.Table],
        split: Allocation | None,
    ) -> None:
        self.runs, self.settings, self.sources, self.split = runs, settings, sources, split
        self._folds = {}  # the users and items are saved for all folds together
        self.users, self.items = tables["users"], tables["items"]
        self.requests, self.units = tables.get("requests"), None
        if self.requests is not None:
            users = self.requests["user"].combine_chunks().dictionary_encode()
            self.units = Units(users.indices.to_numpy(), len(users.dictionary), settings["average"], settings["unit"])
        self.habits = {name: partial(_rows, self.users[name]) for name in HABITS if name in self.users.column_names}
        self.users = self.users.drop_columns(list(self.habits))
        self.user_columns, self.item_columns = (
            _columns(tables.get("user_columns")),
            _columns(tables.get("item_columns")),
        )


def _rows(column: pa.ChunkedArray, rows: Array | None) -> pa.Array:
    return (column if rows is None else column.take(rows)).combine_chunks()


def _columns(table: pa.Table | None) -> dict[str, pa.Array]:
    return {} if table is None else {name: table[name].combine_chunks() for name in table.column_names}


class SavedEvaluation(Evaluation):
    """Looks its answers up. `specs` are by text, `answers` by run and query key, `findings` by deepest cut-off."""

    _segment: Array | None = None

    def __init__(
        self,
        settings: Settings,
        metadata: StudyMetadata,
        specs: Mapping[str, Spec],
        answers: Mapping[tuple[RunKey, str], Outcome | SavedTable],
        findings: Mapping[int, list[Finding]],
    ) -> None:
        self.settings, self.metadata, self.memo = settings, metadata, Memo()
        self.held = list(specs)  # the asked ones first
        self._specs, self._answers, self._findings = specs, answers, findings
        self._whole = metadata, self.memo  # without any segment that is chosen later

    def allowing(self, codes: Sequence[str]) -> Self:
        other = copy.copy(self)
        other.settings, other.metadata = replace(self.settings, allow=tuple(codes)), copy.copy(self.metadata)
        other.metadata.settings = self.metadata.settings | {"allow": list(codes)}
        return other

    def within(self, segment: Array | None, conditions: Sequence[str] = (), on_scores: Sequence[str] = ()) -> Self:
        """Only per-user values can be narrowed. The sums behind the other metrics and the charts are for all users."""
        whole, memo = self._whole

        def prepare() -> tuple[StudyMetadata, Memo[Any]]:
            metadata, settings = copy.copy(whole), whole.settings
            users = whole.users.set_column(whole.users.column_names.index("audience"), "audience", pa.array(segment))
            metadata.users, metadata.memo = users, Memo()
            vars(metadata).pop("audience_size", None)
            metadata.settings = settings | {
                "segment": " and ".join(filter(None, [settings.get("segment"), *conditions]))
            }
            metadata.settings |= {PICKED: [*settings.get(PICKED, ()), *on_scores]} if on_scores else {}
            return metadata, Memo()

        other = copy.copy(self)
        other.conditions, other._segment = tuple(conditions), segment
        other.metadata, other.memo = self._whole if segment is None else memo.get(("within", *conditions), prepare)
        return other.allowing(self.settings.allow) if self.settings.allow else other

    def spec(self, text: str) -> Spec:
        if not isinstance(text, str):
            return super().spec(text)
        if known := self._specs.get(text) or next((s for s in self._specs.values() if text in (str(s), s.key)), None):
            return known
        # A metric with no options may be the user's own, which need not be registered now.
        if plain := _PLAIN.fullmatch(text.lower()):
            name, k = plain[1].replace("-", "_"), plain[2] or self.settings.k
            for spec in self._specs.values():
                if spec.metric.name == name and spec.metric.cutoff == "list" and not spec.values:
                    return spec.at(None if k == "all" else int(k))
        return super().spec(text)

    def ask_runs(
        self, queries: Sequence[Query], runs: Sequence[RunKey], progress: Progress = silent
    ) -> dict[RunKey, list[Answer]]:
        return {run: [self._answer(run, query) for query in queries] for run in runs}

    def _answer(self, run: RunKey, query: Query) -> Answer:
        answer = self._answers.get((run, query.key))
        if isinstance(query, OverallScore) and (answer is None or self._segment is not None):
            return self._answer(run, query.spec).score(query.spec.undefined)
        if self._segment is not None and isinstance(answer, Mean | Ratio):
            segment = self._segment
            return self.memo.get((run, query.key), lambda: restrict(answer, segment))
        if self._segment is not None and answer is not None and not (isinstance(answer, Score) and answer.lack):
            return FOR_ALL
        return NOT_SAVED if answer is None else answer.frame() if isinstance(answer, SavedTable) else answer

    def noticed(self, k: int) -> list[Finding]:
        """The findings at the nearest saved cut-off. Only `short-lists` depends on it, and it names its own."""
        return self._findings[min(self._findings, key=lambda saved: abs(saved - k))]
