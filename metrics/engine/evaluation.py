"""The evaluation: the one interface behind the Python API, the command line and the dashboard."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from metrics.engine.metadata import StudyMetadata
from metrics.engine.pooling import pool
from metrics.engine.queries import Answer, Query, TableQuery
from metrics.errors import Unavailable
from metrics.findings import LEVELS, Finding
from metrics.kernels.arrays import Array
from metrics.kernels.memo import Memo
from metrics.lacks import lack_of
from metrics.measures import families as families  # declares the metrics
from metrics.measures.outcomes import Outcome, Score
from metrics.measures.spec import Spec, parse_spec
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.study.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from metrics.engine.raw_evaluation import RawEvaluation

PICKED = "picked-by-scores"  # the code of that finding, and the key of `metadata.settings` that holds those conditions


class Evaluation(ABC):
    """Answers queries about the runs of one study, under one set of settings and for one segment of the users.

    A `RawEvaluation` computes its answers, and a `SavedEvaluation` looks them up. What only the first can do, such as
    scoring under other settings or showing a list, is reached through `raw`.
    """

    settings: Settings
    metadata: StudyMetadata
    memo: Memo[Any]  # for what is worked out from the answers
    held: Sequence[str] | None = None  # the metrics that it can answer; None if it computes any
    conditions: Sequence[str] = ()  # those of its segment
    _replicate: RunKey | None = None  # set by `of_replicate`

    @abstractmethod
    def ask_runs(
        self, queries: Sequence[Query], runs: Sequence[RunKey], progress: Progress = silent
    ) -> dict[RunKey, list[Answer]]:
        """Answer the queries for each run, in their order. Ask for all at once: a call may pass over all the data."""

    @abstractmethod
    def noticed(self, k: int) -> list[Finding]:
        """Check the data down to this cut-off. `findings` adds what the user has accepted."""

    @abstractmethod
    def allowing(self, codes: Sequence[str]) -> Self:
        """The same evaluation with the serious findings of these codes accepted, and no others."""

    @abstractmethod
    def within(self, segment: Array | None, conditions: Sequence[str] = (), on_scores: Sequence[str] = ()) -> Self:
        """The same study and settings for the flagged users alone, or with None for all.

        The users are those who meet the `conditions`, of which those `on_scores` name a per-user score.
        """

    @property
    def everyone(self) -> Self:
        """The same evaluation without its segment."""
        return self.within(None) if self.conditions else self

    @property
    def picked_by_scores(self) -> bool:
        """Whether scores decided who is in its segment. Then nothing is tested, and no winner is named."""
        return PICKED in self.metadata.settings

    @property
    def raw(self) -> RawEvaluation:
        """This evaluation with its raw lists and logs. Raises Unavailable if it does not hold them."""
        raise Unavailable(lack_of("raw data"))

    @property
    def has_raw(self) -> bool:
        return self.held is None

    def findings(self, k: int | None = None) -> list[Finding]:
        """What was noticed in the data, gravest first. `k` is the deepest cut-off in use, by default the setting."""
        found = [finding.under(self.settings.allow) for finding in self.noticed(k or self.settings.k)]
        if self.picked_by_scores:
            summary = f"the users were picked by their scores: {' and '.join(self.metadata.settings[PICKED])}"
            effect = "Among the users for whom a system loses, it loses. Pick users by facts to test them."
            picked = Finding(
                PICKED, "warning", summary, action="Nothing is tested, and no winner is named.", effect=effect
            )
            return sorted([picked, *found], key=lambda finding: LEVELS.index(finding.level))
        return found

    def of_replicate(self, replicate: str | None = None) -> Self:
        """The same with one run for each system: that of a seed and fold such as "fold=0,seed=2", or the first.

        A system that lacks the seed has its first one. One that lacks the fold is left out of `systems`.
        """
        if not self.metadata.replicated:
            return self
        other, runs = copy.copy(self), list(self.metadata.runs)
        other._replicate = next((run for run in runs if run.replicate == replicate), self._replicate or runs[0])
        other.memo = self.memo.get(("replicate", other._replicate.replicate), Memo)
        other.metadata = self.metadata.of_fold(other._replicate.fold)
        return other

    def runs_of(self, system: str) -> list[RunKey]:
        """The runs that stand behind a system's answers."""
        runs = self.metadata.replicates.get(system, [])
        if not (self._replicate and runs):
            return runs
        # Lists and predictions are separate runs if only one of the two has seeds.
        own, has = self._replicate.counterpart(runs), self.metadata.runs
        kinds = ([r for r in runs if r.fold == own.fold and kind in has[r]] for kind in ("run", "predictions"))
        return list(dict.fromkeys(own.counterpart(among) for among in kinds if among)) or [own]

    @property
    def systems(self) -> list[str]:
        chosen = self._replicate
        return [name for name in self.metadata.systems if not chosen or self.runs_of(name)[0].fold == chosen.fold]

    def spec(self, text: str) -> Spec:
        return parse_spec(text, self.settings)

    def ask(
        self, queries: Sequence[Query], systems: Sequence[str], progress: Progress = silent
    ) -> dict[str, list[Answer]]:
        """Answer the queries for each system. The answers of a system's seeds and folds are pooled into one."""
        runs = {system: own for system in systems if (own := self.runs_of(system))}
        answers = self.ask_runs(queries, [run for own in runs.values() for run in own], progress)
        return {
            system: [pool(query, {run: answers[run][at] for run in own}) for at, query in enumerate(queries)]
            for system, own in runs.items()
        }

    def outcomes(self, spec: Spec, systems: Sequence[str]) -> dict[str, Outcome]:
        return {system: answers[0] for system, answers in self.ask([spec], systems).items()}

    def scores(self, spec: Spec, systems: Sequence[str]) -> dict[str, Score]:
        return {system: outcome.score(spec.undefined) for system, outcome in self.outcomes(spec, systems).items()}

    def table(self, query: TableQuery, systems: Sequence[str]) -> pd.DataFrame:
        """The frames of the systems that have one, with a `system` column. Unavailable if none has."""
        import pandas as pd

        answers = {system: answers[0] for system, answers in self.ask([query], systems).items()}
        frames = [frame.assign(system=name) for name, frame in answers.items() if not isinstance(frame, Outcome)]
        if not any(len(frame) for frame in frames):
            lacks = [answer.lack for answer in answers.values() if isinstance(answer, Score) and answer.lack]
            raise Unavailable(lacks[0] if lacks and not frames else "there is nothing to count for these users")
        return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)
