"""An evaluation that answers from what was saved."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from metrics.engine.evaluation import Answers, Evaluation, Progress, silent
from metrics.engine.metadata import Source, StudyMetadata
from metrics.engine.queries import Answer, OverallScore, Query
from metrics.errors import Unavailable
from metrics.findings import Finding
from metrics.measures.outcomes import Outcome, Score
from metrics.measures.spec import Spec
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import Settings

NOT_SAVED = Score(None, 0, "is not in this saved evaluation; evaluate the raw runs to get it")
_PLAIN = re.compile(r"\s*([\w-]+)\s*(?:@\s*(all|[1-9][0-9]{0,5}))?\s*")


class SavedMetadata(StudyMetadata):
    """A roster whose every part is given."""

    def __init__(
        self,
        systems: dict[str, list[str]],
        settings: dict[str, Any],
        sources: list[Source],
        tables: Mapping[str, pa.Table],
    ) -> None:
        self.systems, self.settings, self.sources = systems, settings, sources
        self.users, self.items = tables["users"], tables["items"]
        self.user_columns, self.item_columns = (
            _columns(tables.get("user_columns")),
            _columns(tables.get("item_columns")),
        )


def _columns(table: pa.Table | None) -> dict[str, pa.Array]:
    return {} if table is None else {name: table[name].combine_chunks() for name in table.column_names}


class SavedEvaluation(Evaluation):
    """`specs` are by text, `answers` by system and the question's key, `findings` by the deepest cut-off."""

    def __init__(
        self,
        settings: Settings,
        metadata: StudyMetadata,
        specs: Mapping[str, Spec],
        answers: Mapping[tuple[str, str], Outcome | pa.Table],
        findings: Mapping[int, list[Finding]],
    ) -> None:
        super().__init__(settings, metadata)
        self.texts = list(specs)  # every metric that it can answer, the asked ones first
        self._specs, self._answers, self._findings = specs, answers, findings

    @property
    def configured(self) -> ConfiguredStudy:
        raise Unavailable("needs the raw lists, which a saved evaluation does not hold")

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

    def ask(self, queries: Sequence[Query], systems: Sequence[str], progress: Progress = silent) -> Answers:
        return {system: [self._answer(system, query) for query in queries] for system in systems}

    def _answer(self, system: str, query: Query) -> Answer:
        answer = self._answers.get((system, query.key))
        if answer is None and isinstance(query, OverallScore):
            return self._answers.get((system, query.spec.key), NOT_SAVED).score(query.spec.undefined)
        return NOT_SAVED if answer is None else answer.to_pandas() if isinstance(answer, pa.Table) else answer

    def findings(self, k: int | None = None) -> list[Finding]:
        """Those at the nearest saved cut-off. Only `short-lists` depends on it, and it names its own."""
        depth = k or self.settings.k
        return self._findings[min(self._findings, key=lambda saved: abs(saved - depth))]
