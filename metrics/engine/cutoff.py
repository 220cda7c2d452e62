"""An evaluation at another k."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

from metrics.engine.evaluation import Answers, Evaluation, Progress, silent
from metrics.engine.queries import Query
from metrics.findings import Finding
from metrics.study.configured import ConfiguredStudy


class AtCutoff(Evaluation):
    """k is only the default of a question's own cut-off, so all that the other evaluation has worked out holds."""

    def __init__(self, other: Evaluation, k: int) -> None:
        settings = other.metadata.settings | {"k": k}
        super().__init__(replace(other.settings, k=k), copy.copy(other.metadata))
        self.metadata.settings, self.memo, self._other = settings, other.memo, other

    def ask(self, queries: Sequence[Query], systems: Sequence[str], progress: Progress = silent) -> Answers:
        return self._other.ask(queries, systems, progress)

    def findings(self, k: int | None = None) -> list[Finding]:
        return self._other.findings(k or self.settings.k)

    @property
    def configured(self) -> ConfiguredStudy:
        return self._other.configured
