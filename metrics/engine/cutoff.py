"""An evaluation at another k."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

from metrics.engine.evaluation import Answers, Evaluation, Progress, silent
from metrics.engine.queries import Question
from metrics.findings import Finding
from metrics.study.configured import Scene


class AtCutoff(Evaluation):
    """k is only the default of a question's own cut-off, so all that the other evaluation has worked out holds."""

    def __init__(self, other: Evaluation, k: int) -> None:
        settings = other.roster.settings | {"k": k}
        super().__init__(replace(other.settings, k=k), copy.copy(other.roster))
        self.roster.settings, self.memo, self._other = settings, other.memo, other

    def ask(self, questions: Sequence[Question], systems: Sequence[str], progress: Progress = silent) -> Answers:
        return self._other.ask(questions, systems, progress)

    def findings(self, k: int | None = None) -> list[Finding]:
        return self._other.findings(k or self.settings.k)

    @property
    def scene(self) -> Scene:
        return self._other.scene
