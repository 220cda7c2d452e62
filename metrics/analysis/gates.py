"""Conditions that a system must meet, for a CI job."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from metrics.analysis.eligibility import Aside
from metrics.analysis.standing import Standing
from metrics.analysis.statements.differences import method
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.view import View
from metrics.analysis.wording import counted, replication
from metrics.errors import InputError
from metrics.measures.outcomes import Mean, Ratio
from metrics.messages import argument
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


def _untrusted(view: View, standing: Standing) -> dict[str | None, str]:
    """Find the systems whose score cannot pass any condition, each with the reason."""
    found: dict[str | None, str] = {}
    for system, score in standing.scores.items():
        if score.value is None:
            found[system] = f"no value: {score.reason}"
        elif (why := standing.focus.aside.get(system)) and why is not Aside.CHANCE:
            found[system] = f"{score.doubt or f'it is set aside {why}'}; the estimate is {score.value:.6g}"
    for finding in view.evaluation.findings(depth) if (depth := standing.spec.checked_depth) else []:
        if finding.code == BLOCKED_OUTSIDE:
            slots = counted(finding.count, "slot")
            found[finding.system] = f"lists of users outside the audience hold blocked items ({slots})"
    return found


def check_findings(view: View) -> Iterator[Gate]:
    """Fail for each serious finding that was not accepted."""
    for finding in view.withholding:
        yield Gate(False, finding.system or "all systems", "no serious finding", f"{finding.code}: {finding.headline}")


def check_requirement(view: View, wanted: Requirement, systems: Sequence[str]) -> Iterator[Gate]:
    """Check a bound on a metric for each of these systems of the view."""
    condition, standing = f"{wanted.metric} {wanted.operator} {wanted.bound:g}", view.standings([wanted.metric])[0]
    untrusted = _untrusted(view, standing)
    for system in systems:
        score = standing.scores[system]
        if score.value is None or system in untrusted:
            yield Gate(False, system, condition, untrusted[system])
            continue
        # A mean that is exactly the bound on paper may miss it in the last digit.
        value = wanted.bound if math.isclose(score.value, wanted.bound, rel_tol=1e-12) else score.value
        spread = "" if score.sd is None else f", the mean of {replication(score.replicates)} (sd {score.sd:.3g})"
        yield Gate(_OPERATORS[wanted.operator](value, wanted.bound), system, condition, f"it is {value:.6g}{spread}")


def check_no_worse(view: View, metric: str, systems: Sequence[str]) -> Iterator[Gate]:
    """A system fails if its whole interval is on the worse side of the baseline, or if the data cannot give one."""
    evaluation, baseline, test_config, spec = view.evaluation, view.baseline, view.test_config, view.spec(metric)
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
    comparisons = replace(view, systems=[baseline, *others]).compare([spec])[0]
    whole = any(scores[name].value is not None and not isinstance(outcomes[name], Mean | Ratio) for name in outcomes)
    if whole and not any(one.difference.test for one in comparisons):
        raise InputError(
            argument("no_worse", metric)
            + ": this metric has no interval to judge by. Bound it with "
            + argument("require")
            + "."
        )
    condition = f"{metric} no worse than {baseline}"
    outside = _untrusted(view, view.standings([spec])[0])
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
