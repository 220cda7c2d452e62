"""Whether a run has the inputs that a metric needs. `metrics.lacks` has the words for each."""

from __future__ import annotations

from collections.abc import Callable, Collection

from metrics.errors import Unavailable
from metrics.kinds import KINDS
from metrics.lacks import lack_of
from metrics.run_key import RunKey
from metrics.study.configured import ConfiguredStudy

Test = Callable[[ConfiguredStudy, RunKey], object]


def _has_column(role: str) -> Test:
    return lambda c, run: role in c.study.inputs[run].roles


def _of_primitive(test: Test) -> Test:
    return lambda c, _: c.primitive and test(c, c.primitive)


def on_one_clock(configured: ConfiguredStudy, run: RunKey) -> bool:
    """False if one of the snapshots and the truth's times are dates and the other step numbers."""
    study, inputs = configured.study, configured.study.inputs[run]
    if "snapshot" not in inputs.roles or study.truth is None or study.truth.time is None:
        return True
    return inputs.dated == study.truth_dated


def _logs(outcome: str) -> Test:
    return lambda c, _: c.study.events is None or outcome in c.study.outcomes


def _has_table(kind: str) -> Test:
    return lambda c, _: kind in c.study.kinds


# A kind of table is met by having one, unless a later line asks for more.
_IS_MET: dict[str, Test] = {
    **{kind: _has_table(kind) for kind in KINDS},
    "run": _has_column("item"),
    "scores": _has_column("score"),
    "snapshots": _has_column("snapshot"),
    "dated snapshots": lambda c, run: not c.study.inputs[run].numbered,
    "one clock": on_one_clock,
    "predictions": lambda c, run: c.study.inputs[run].predictions,
    "truth times": lambda c, _: c.study.truth is None or c.truth.time is not None,
    "known": lambda c, _: c.study.history or c.study.known_table,
    "items": lambda c, _: c.catalog.described_by,
    "categories": lambda c, _: "categories" in c.catalog.columns,
    # Which input serves depends on an option of the metric, so `similarity_of` checks this one.
    "similarity": lambda c, _: True,
    "blocked": lambda c, _: c.catalog.blocked is not None,
    "events": lambda c, run: run.system in (c.study.events or ()),
    **{outcome: _logs(outcome) for outcome in ("clicks", "purchases", "purchase values")},
    "primitive": lambda c, _: c.study.inputs[c.primitive].lists if c.primitive else c.study.history is not None,
    "primitive scores": _of_primitive(_has_column("score")),
    "primitive predictions": _of_primitive(lambda c, run: c.study.inputs[run].predictions),
    "two runs": lambda c, _: len({run.system for run in c.study.runs_with_lists}) > 1,
    "item-to-item": lambda c, _: c.settings.item_to_item,
}


def require(configured: ConfiguredStudy, run: RunKey, needs: Collection[str]) -> None:
    """Raise `Unavailable`, naming what is lacking, unless the run has all that is needed."""
    if lacking := [need for need in needs if not _IS_MET[need](configured, run)]:
        raise Unavailable(lack_of(*lacking))
    if "logged" in needs and configured.units:
        raise Unavailable("the log with propensities does not say which of a user's requests each slot was for")
    if "known" in needs and not configured.study.knows_audience:
        raise Unavailable("no scored user is in the history or the known items")
