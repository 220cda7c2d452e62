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
from metrics.measures.spec import JointSpec
from metrics.study.configured import ConfiguredStudy
from metrics.study.runs import Run
from metrics.study.study import Study


@dataclass(frozen=True)
class AtSnapshot(JointSpec):
    """Scores each user's last list from `start` up to `end`, for the users who have one there from any system.

    With `timely`, a user's lists are judged by the truth rows from then up to the next; otherwise by all.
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
        rivals = "two runs" in self.alone.needs
        key = "at snapshot", self.start, self.end, self.timely, rivals
        return self.alone.compute(context.shared(key, lambda: self._then(context, rivals)))

    def _made_at(self, run: Run) -> Array:
        """Per user, the time of the list to score; -inf if there is none."""
        assert run.snapshot is not None
        inside = (run.snapshot >= self.start) & (run.snapshot < self.end)
        return run.reduce(np.maximum, np.where(inside, run.snapshot, -np.inf), -np.inf)

    def _rows(self, run: Run) -> Run:
        if run.snapshot is None:
            return run
        return replace(run, snapshot=None).where(run.snapshot == np.repeat(self._made_at(run), run.lengths))

    def _in_force(self, study: Study) -> tuple[Array, Array]:
        """Per user, from when until when all systems' lists to score are in force. With no list, it is from -inf."""
        since, until = np.full(len(study.users), -np.inf), np.full(len(study.users), np.inf)
        for run in study.runs.values():
            if run.snapshot is not None:
                made_at = self._made_at(run)
                replaced_at = run.reduce(np.minimum, np.where(run.snapshot >= self.end, run.snapshot, np.inf), np.inf)
                since = np.maximum(since, made_at)
                np.minimum(until, replaced_at, out=until, where=made_at > -np.inf)
        return since, until

    def _then(self, context: Context, rivals: bool) -> Context:
        """The context as it was at the snapshot. With `rivals`, the other runs go back to it too."""
        configured, study, truth = context.configured, context.study, context.study.truth
        key = "in force", self.start, self.end, *study.inputs.values()
        since, until = configured.memo.get(key, lambda: self._in_force(study))
        if self.timely and truth is not None and truth.time is not None:
            truth = truth.where((truth.time >= since[truth.owner]) & (truth.time < until[truth.owner]))
        needed = (context.run, configured.primitive)
        runs = {key: self._rows(run) for key, run in study.runs.items() if rivals or key in needed}
        then = replace(study, truth=truth, runs=runs, gains=Memo(0))
        listed = configured.segment & (since > -np.inf)
        return Context(ConfiguredStudy(then, configured.settings, listed), context.run, context.k, context.has_cutoff)
