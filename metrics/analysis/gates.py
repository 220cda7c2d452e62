"""Conditions that a system must meet, for a CI job."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from metrics.analysis.comparing import against_baseline
from metrics.analysis.statements.differences import method
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.wording import counted, replication
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.stats.significance import TestConfig
from metrics.study.checks.runs import BLOCKED_OUTSIDE

_OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_CONDITION = re.compile(rf"(.+?)\s*({'|'.join(_OPERATORS)})\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)\s*")


@dataclass(frozen=True)
class Requirement:
    metric: str
    operator: str
    bound: float

    @classmethod
    def of(cls, text: str, keyword: str = "require") -> Requirement:
        """`keyword` is the argument that gave the text. A bound may be a percentage."""
        if not (found := _CONDITION.fullmatch(text)):
            raise InputError(
                argument(keyword) + f" cannot be '{text}'. Write a metric, one of >= > <= < == !=, and a number, "
                "in quotes so that the shell leaves it alone: 'ndcg@10>=0.1'."
            )
        return cls(found[1].strip(), found[2], float(found[3]) / (100 if found[4] else 1))


@dataclass(frozen=True)
class Gate:
    passed: bool
    system: str
    condition: str
    detail: str


def _blocked_outside(evaluation: Evaluation, spec: Spec) -> dict[str | None, str]:
    """For a metric of blocked items, the systems that fail for lists that it does not count, each with the reason."""
    findings = evaluation.findings(spec.checked_depth) if spec.checked_depth else []
    return {
        finding.system: f"lists of users outside the audience hold blocked items ({counted(finding.count, 'slot')})"
        for finding in findings
        if finding.code == BLOCKED_OUTSIDE
    }


def check_requirement(evaluation: Evaluation, wanted: Requirement, systems: Sequence[str]) -> Iterator[Gate]:
    """A metric with no value fails."""
    condition = f"{wanted.metric} {wanted.operator} {wanted.bound:g}"
    spec = evaluation.spec(wanted.metric)
    scores, outside = evaluation.scores(spec, systems), _blocked_outside(evaluation, spec)
    for system, score in scores.items():
        if system in outside:
            yield Gate(False, system, condition, outside[system])
            continue
        if score.value is None:
            yield Gate(False, system, condition, f"no value: {score.reason}")
            continue
        if score.doubt:
            yield Gate(False, system, condition, f"{score.doubt}; the estimate is {score.value:.6g}")
            continue
        # A mean that is exactly the bound on paper may miss it in the last digit.
        value = wanted.bound if math.isclose(score.value, wanted.bound, rel_tol=1e-12) else score.value
        spread = "" if score.sd is None else f", the mean of {replication(score.replicates)} (sd {score.sd:.3g})"
        yield Gate(_OPERATORS[wanted.operator](value, wanted.bound), system, condition, f"it is {value:.6g}{spread}")


def check_no_worse(
    evaluation: Evaluation, metric: str, baseline: str, systems: Sequence[str], test_config: TestConfig
) -> Iterator[Gate]:
    """A system fails if its whole interval is on the worse side, or if the data cannot give one."""
    spec = evaluation.spec(metric)
    if not spec.sign:
        raise InputError(
            argument("no_worse", metric)
            + ": neither direction of this metric is better. Bound it with "
            + argument("require")
            + "."
        )
    if not (others := [system for system in systems if system != baseline]):
        raise InputError(
            argument("no_worse")
            + f" needs a system other than the baseline '{baseline}'. Add a run, or see "
            + argument("system")
            + "."
        )
    outcomes = evaluation.outcomes(spec, [baseline, *others])
    scores = {system: outcome.score(spec.undefined) for system, outcome in outcomes.items()}
    comparisons = against_baseline(evaluation, [spec], others, baseline, test_config)[0]
    whole = any(scores[name].value is not None and not isinstance(outcomes[name], Mean | Ratio) for name in outcomes)
    if whole and not any(one.difference.test for one in comparisons):
        raise InputError(
            argument("no_worse", metric)
            + ": this metric has no interval to judge by. Bound it with "
            + argument("require")
            + "."
        )
    condition = f"{metric} no worse than {baseline}"
    outside = _blocked_outside(evaluation, spec)
    for comparison in comparisons:
        difference, system = comparison.difference, comparison.system
        if system in outside:
            yield Gate(False, system, condition, outside[system])
        elif math.isnan(difference.low):
            why = "neither has runs that vary" if whole else "fewer than two users have both values"
            why = why if difference.folds else "they share no fold"
            reason = scores[system].reason or scores[baseline].reason or difference.doubt or why
            yield Gate(False, system, condition, f"no value: {reason}")
        else:
            bounds = f"{test_config.level} interval {difference.low:+.4g} to {difference.high:+.4g}"
            detail = f"the difference is {difference.estimate:+.4g} ({bounds})"
            if luck := training_luck([comparison]):
                detail = " ".join([f"{detail} over {comparison.sample}. {luck}", *method([comparison]).caveats])
            yield Gate(max(difference.low * spec.sign, difference.high * spec.sign) >= 0, system, condition, detail)
