"""A metric for the lists of one snapshot, in place of each user's latest."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace

import numpy as np

from metrics.kernels.arrays import Array
from metrics.kernels.memo import Memo
from metrics.lacks import lack_of
from metrics.measures.context import Context
from metrics.measures.needs import on_one_clock
from metrics.measures.outcomes import Outcome, Score
from metrics.measures.spec import Spec
from metrics.study.configured import ConfiguredStudy
from metrics.study.runs import Run


@dataclass(frozen=True)
class AtSnapshot(Spec):
    """Scores each user's last list from `start` up to `end`. Users who have none there are left out.

    With `timely`, a list is judged by the truth rows from its snapshot up to the user's next; otherwise by all.
    """

    start: float = -np.inf
    end: float = np.inf
    timely: bool = False

    @property
    def key(self) -> str:
        return f"snapshot {json.dumps([self.start, self.end, self.timely])} {super().key}"

    def compute(self, context: Context) -> Outcome:
        if "snapshot" not in context.study.inputs[context.run].roles:
            return Score(None, 0, lack_of("snapshots"))
        if self.timely and not on_one_clock(context.configured, context.run):
            return Score(None, 0, lack_of("one clock"))
        rivals = "two runs" in self.needs
        key = "at snapshot", self.start, self.end, self.timely, rivals
        return super().compute(context.shared(key, lambda: self._then(context, rivals)))

    def _made_at(self, run: Run) -> Array:
        """Per user, the time of the list to score; -inf if there is none."""
        assert run.snapshot is not None
        inside = (run.snapshot >= self.start) & (run.snapshot < self.end)
        return run.reduce(np.maximum, np.where(inside, run.snapshot, -np.inf), -np.inf)

    def _rows(self, run: Run) -> Run:
        if run.snapshot is None:
            return run
        return replace(run, snapshot=None).where(run.snapshot == np.repeat(self._made_at(run), run.lengths))

    def _then(self, context: Context, rivals: bool) -> Context:
        """The context as it was at the snapshot. With `rivals`, the other runs go back to it too."""
        configured, study = context.configured, context.study
        own, truth = study.runs[context.run], study.truth
        made_at = self._made_at(own)
        if self.timely and truth is not None and truth.time is not None:
            assert own.snapshot is not None
            later = np.where(own.snapshot > np.repeat(made_at, own.lengths), own.snapshot, np.inf)
            replaced_at = own.reduce(np.minimum, later, np.inf)
            truth = truth.where((truth.time >= made_at[truth.owner]) & (truth.time < replaced_at[truth.owner]))
        needed = (context.run, configured.primitive)
        runs = {key: self._rows(run) for key, run in study.runs.items() if rivals or key in needed}
        then = replace(study, truth=truth, runs=runs, gains=Memo())
        listed = configured.segment & (made_at > -np.inf)
        return Context(ConfiguredStudy(then, configured.settings, listed), context.run, context.k, context.has_cutoff)
