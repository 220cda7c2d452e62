"""The conditions that a system can be held to: a bound on its score, or no worse than the baseline."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

from metrics.analysis.comparing import Comparison, compare_within, users_to_show
from metrics.analysis.conditions import OPERATORS
from metrics.analysis.eligibility import Aside
from metrics.analysis.facts import groupings, groups
from metrics.analysis.standing import Standing
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.view import View
from metrics.analysis.wording import counted, opening, percent, replication, telling_apart
from metrics.errors import InputError
from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio
from metrics.messages import argument
from metrics.stats.significance import NOISE
from metrics.study.checks.runs import BLOCKED_OUTSIDE
from metrics.suggest import suggest

_CONDITION = re.compile(rf"(.+?)\s*({'|'.join(OPERATORS)})\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)\s*")


BOUNDS = {
    ">=": "at least",
    "<=": "at most",
    ">": "above",
    "<": "below",
    "!=": "other than",
    "==": "exactly",
    "=": "exactly",
}
Outcome = Literal["pass", "fail", "unsure"]


@dataclass(frozen=True)
class Requirement:
    """A bound on a metric, such as "ndcg@10>=0.1"."""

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
class Margin:
    """The loss that is tolerated: a share of the baseline's score, or an amount of the metric."""

    size: float = 0.05
    relative: bool = True
    given: bool = False  # a margin that nobody chose tolerates no loss that is clear

    @classmethod
    def of(cls, value: Any) -> Margin:
        """Read "2%" or 0.003. None stands for the default."""
        if value is None:
            return cls()
        with suppress(ValueError):
            if 0 <= (size := float((text := str(value).strip()).removesuffix("%"))) < math.inf:
                return cls(size / 100, True, True) if text.endswith("%") else cls(size, False, True)
        cure = "Give a share of the baseline's score, such as 2%, or an amount of the metric, such as 0.003."
        raise InputError(argument("margin") + f" cannot be '{value}'. {cure}")

    def amount(self, base: float) -> float:
        return self.size * abs(base) if self.relative else self.size

    def __str__(self) -> str:
        return f"{100 * self.size:g}%" if self.relative else f"{self.size:g}"


@dataclass(frozen=True)
class Gate:
    """The outcome of one condition for one system."""

    outcome: Outcome
    system: str | None
    metric: str | None
    condition: str  # in words
    detail: str  # what the data says, in words
    segment: str | None = None
    numbers: Mapping[str, Any] = field(default_factory=dict)  # for JSON

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    def to_dict(self) -> dict[str, Any]:
        """The condition as `check --format json` prints it."""
        return {name: value for name, value in vars(self).items() if name != "numbers"} | dict(self.numbers)


def _untrusted(view: View, standing: Standing) -> dict[str | None, str]:
    """Find the systems whose score cannot pass any condition, each with the reason."""
    found: dict[str | None, str] = {}
    for system, score in standing.scores.items():
        if score.value is None:
            found[system] = f"It has no value: {score.reason}."
        elif (why := standing.focus.aside.get(system)) and why is not Aside.CHANCE:
            found[system] = f"Its {score.value:.6g} cannot be trusted: {score.doubt or f'it is set aside {why}'}."
    for finding in view.evaluation.findings(depth) if (depth := standing.spec.checked_depth) else []:
        if finding.code == BLOCKED_OUTSIDE:
            slots = counted(finding.count, "slot")
            found[finding.system] = f"Lists of users outside the audience hold blocked items ({slots})."
    return found


def check_findings(view: View) -> Iterator[Gate]:
    """Fail for each serious finding that was not accepted, and for users who were picked by their scores."""
    for finding in view.withholding:
        if finding.level != "serious":
            detail = f"{finding.headline} {finding.effect}"
            yield Gate("fail", None, None, "users picked by facts", detail, numbers={"finding": finding.code})
            continue
        detail = f"{finding.headline} Mend it, or accept the finding {finding.code}."
        yield Gate("fail", finding.system, None, "no serious finding", detail, numbers={"finding": finding.code})


def check_requirement(view: View, wanted: Requirement, systems: Sequence[str]) -> Iterator[Gate]:
    """Check a bound on a metric for each of these systems of the view."""
    standing = view.standings([wanted.metric])[0]
    condition, untrusted = (
        f"{standing.spec.label} {BOUNDS[wanted.operator]} {wanted.bound:g}",
        _untrusted(view, standing),
    )
    for system in systems:
        score, outcome = standing.scores[system], cast(Outcome, "fail")
        if score.value is None or system in untrusted:
            detail = untrusted[system]
        else:
            # A mean that is exactly the bound on paper may miss it in the last digit.
            value = wanted.bound if math.isclose(score.value, wanted.bound, rel_tol=1e-12) else score.value
            spread = "" if score.sd is None else f", the mean of {replication(score.replicates)} (sd {score.sd:.3g})"
            outcome = "pass" if OPERATORS[wanted.operator](value, wanted.bound) else "fail"
            detail = f"It is {value:.6g}{spread}."
        yield Gate(
            outcome, system, wanted.metric, condition, detail, numbers={"value": score.value, "bound": wanted.bound}
        )


def check_no_worse(
    view: View, metric: str, systems: Sequence[str], margin: Margin, each_segment: Sequence[str] = ()
) -> Iterator[Gate]:
    """Check that each system is shown to be no worse than the view's baseline, within the margin.

    Each group of users by the columns `each_segment` is checked too, with intervals widened for their number.
    """
    spec, baseline = view.spec(metric), view.baseline
    if not spec.sign:
        cure = ": neither direction of this metric is better. Bound it with " + argument("require") + "."
        raise InputError(argument("no_worse", metric) + cure)
    if not (others := [system for system in systems if system != baseline]):
        cure = f" needs a system other than the baseline '{baseline}'. Add a run, or see " + argument("system") + "."
        raise InputError(argument("no_worse") + cure)
    standing = view.standings([spec])[0]
    untrusted, scores = _untrusted(view, standing), standing.scores
    condition = f"{spec.label} no worse than {baseline}" + f", within {margin}" * margin.given
    by_user = isinstance(view.evaluation.outcomes(spec, [baseline])[baseline], Mean | Ratio)
    groups = _groups(view, each_segment)
    for one in replace(view, systems=[baseline, *others]).compare([spec])[0]:
        gate = Gate("fail", one.system, metric, condition, "")
        if math.isnan(one.difference.estimate) or one.system in untrusted or one.difference.doubt:
            why = scores[baseline].reason or one.difference.doubt or "no user has a value under both"
            yield replace(gate, detail=untrusted.get(one.system) or f"It cannot be compared with {baseline}: {why}.")
            continue
        yield _judged(gate, one, margin)
        if groups and by_user:
            widened = replace(view.test_config, test="t", correction="none", alpha=one.alpha / len(groups))
            pairs = [(one.system, baseline, flags) for flags in groups.values()]
            for segment, own in zip(groups, compare_within(view.evaluation, spec, pairs, widened), strict=True):
                yield _judged(replace(gate, segment=segment), own, replace(margin, given=True))


def _groups(view: View, columns: Sequence[str]) -> dict[str, Array]:
    """Flag the users of every group by these columns, however many groups there are."""
    metadata, found = view.evaluation.metadata, dict[str, Array]()
    known = {name.lower(): name for name in groupings(metadata)} if columns else {}
    for column in columns:
        if (name := known.get(column.lower())) is None:
            hint = suggest(column, known.values()) if known else "Segments need a history or a users table."
            raise InputError(argument("each_segment") + f" names '{column}', which does not group the users. {hint}")
        found |= {f"{name}: {group}": flags for group, flags in groups(metadata, name, most=None).items()}
    return found


def _judged(gate: Gate, one: Comparison, margin: Margin) -> Gate:
    """Fill a gate in from a difference, turned so that below 0 is worse."""
    gap, allowed = one.difference, margin.amount(one.difference.base)
    exact = gap.users is None and math.isnan(gap.low)  # one number for all users, from runs that do not vary
    low, high = (one.gain, one.gain) if exact else sorted((gap.low * one.spec.sign, gap.high * one.spec.sign))
    slack = NOISE * max(abs(gap.base), allowed)
    # With fewer users, even a loss for every one of them would be within chance.
    too_few = math.isnan(low) or (gate.segment is not None and 2.0 ** (1 - (gap.users or 0)) > one.alpha)
    if too_few:
        outcome: Outcome = "unsure"
    elif high + slack < (-allowed if margin.given else 0):
        outcome = "fail"
    else:
        outcome = "pass" if low + slack >= -allowed else "unsure"
    # Without a margin, showing that there is any loss settles it too.
    distance = abs(one.gain + allowed) if margin.given else max(one.gain + allowed, -one.gain)
    needed = users_to_show(one, distance) if outcome == "unsure" and not too_few else None
    words = [_in_words(one, low, high, margin, exact or too_few)]
    if too_few:
        words.append(f"{counted(gap.users or 0, 'user')} cannot tell.")
    elif outcome != "pass":
        tolerated = f"a loss of up to {margin} is allowed" if margin.given else f"it must rule out a loss of {margin}"
        words.append(
            opening(f"{tolerated}." if margin.given or outcome == "unsure" else "with no margin, any clear loss fails.")
        )
    if (luck := training_luck([one])) and outcome != "pass":
        words.append(str(luck))
    elif needed:
        words.append(f"About {needed:,} users would settle it, if the gap stays as it is; there are {gap.users:,}.")
    elif outcome == "unsure" and not too_few:
        words.append("The gap is at the margin itself, so no number of users would settle it.")
    numbers = {
        key: value
        for key, value in one.to_dict("").items()
        if key in ("baseline", "difference", "low", "high", "users")
    }
    numbers |= {"baseline_value": gap.base, "margin": allowed, "users_needed": needed}
    return replace(gate, outcome=outcome, detail=" ".join(words), numbers=numbers)


def _in_words(one: Comparison, low: float, high: float, margin: Margin, bare: bool) -> str:
    """Say how a system scores beside the baseline, and unless `bare`, how far that may be off."""
    base, own = one.difference.base, one.difference.base + one.difference.estimate
    if math.isnan(own):
        return "No user here has a value."
    write = telling_apart([own, base], own, base)

    def change(gain: float) -> str:
        gain = max(gain, -base) if one.spec.sign > 0 and own >= 0 and base > 0 else gain  # no more can be lost
        size = percent(abs(gain / base)) if margin.relative and base else write(abs(gain))
        return f"{size} {'better' if gain > 0 else 'worse'}" if gain else "no change"

    text = f"It scores {write(own)} against {write(base)}: {change(one.gain)}."
    return text if bare else f"{text} Allowing for chance, that is between {change(low)} and {change(high)}."
