"""The interleaving functions that take paths and frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.inputs import Entry, read
from metrics.interleaving.planning import Plan, plan_test
from metrics.interleaving.serving import Interleaved, build_lists
from metrics.interleaving.verdict import Judgement, judge_table


def judge(
    log: Any,
    *,
    baseline: str | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    column: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Judgement:
    """Judge a log with `user, impression, item, team, clicked`. `column` maps a role to its header."""
    table = read(Entry("interleaving", log, columns=column or {}, encoding=encoding))[0]
    return judge_table(table, baseline=baseline, alpha=alpha, seed=seed)


def build(
    run: Any = None, *, system: Sequence[str] | None = None, method: str = "team-draft", **inputs: Any
) -> Interleaved:
    """Mix two runs. `inputs` are keywords of `metrics.evaluate`, such as `k` and `seed`."""
    return build_lists(start(make_job(run=run, **inputs)), system, method=method)


def plan(
    run: Any = None,
    *,
    system: Sequence[str] | None = None,
    method: str = "team-draft",
    power: float = 0.8,
    alpha: float = 0.05,
    click_relevant: float = 0.8,
    click_other: float = 0.05,
    **inputs: Any,
) -> Plan:
    """Simulate a test of two runs. `inputs` are keywords of `metrics.evaluate`, and include the truth."""
    chances = {"power": power, "alpha": alpha, "click_relevant": click_relevant, "click_other": click_other}
    return plan_test(start(make_job(run=run, **inputs)), system, method=method, **chances)
