"""Segments as people type them: `plan: free`, `age > 50`, `ndcg@10 of ease == 0`. They are parsed, never run."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from metrics.analysis.facts import BLANK, OTHER, Fact, fact_named, fact_names, groups
from metrics.analysis.view_state import as_text
from metrics.analysis.wording import listed
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.stats.significance import NOISE
from metrics.suggest import suggest

E = TypeVar("E", bound=Evaluation)
OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
FORMS = "Write a condition such as 'plan: free', 'age > 50' or 'ndcg@10 of ease == 0'."
MOST_CONDITIONS = 20
_SIGN = re.compile("|".join([*OPERATORS, ":"]))
_NUMBER = re.compile(r"([-+]?(?:\d{1,3}(?:,\d{3})+|\d*)\.?\d*(?:[eE][-+]?\d+)?)\s*(%?)")
_DATE = re.compile(r"\d{4}-\d\d")


@dataclass(frozen=True, eq=False)
class Condition:
    """One condition, with the users who meet it."""

    text: str
    flags: Array
    facts: tuple[str, ...]  # those that it names
    on_scores: bool


class _Score(Fact):
    """One system's per-user values of a metric. A condition treats them as it does a numeric fact."""


def narrowed(evaluation: E, texts: Sequence[str]) -> E:
    """Narrow an evaluation to the users who meet its own conditions and all of these. Refuses if nobody does.

    Example:
        narrowed(evaluation, ["History length < 10", "precision@10 of ease == 0"])
    """
    if not texts:
        return evaluation
    everyone, texts = evaluation.everyone, list(dict.fromkeys([*evaluation.conditions, *map(str.strip, texts)]))
    if len(texts) > MOST_CONDITIONS:
        raise InputError(argument("segment") + f" has {len(texts):,} conditions, and the limit is {MOST_CONDITIONS}.")
    conditions, audience = [condition_of(everyone, text) for text in texts], everyone.metadata.audience
    flags = np.logical_and.reduce([audience, *(one.flags for one in conditions)])
    if not flags.any():
        each = [f"{np.count_nonzero(one.flags & audience):,} meet '{one.text}'" for one in conditions]
        why = f"Of {everyone.metadata.audience_size:,} in the audience, {listed(each, MOST_CONDITIONS)}"
        raise InputError(argument("segment") + f" leaves nobody. {why}. Widen or drop a condition.")
    return everyone.within(flags, texts, [one.text for one in conditions if one.on_scores])


def spelt_out(texts: Sequence[str], named: Mapping[str, Sequence[str]]) -> list[str]:
    """Put its conditions in the place of each name of a kept segment."""
    return [condition for text in texts for condition in named.get(text, [text])]


def condition_of(evaluation: Evaluation, text: str) -> Condition:
    """Read one condition. Names may hold signs too, so it is split at the first sign that follows a known name."""
    signs = list(_SIGN.finditer(text))
    try:
        for sign in signs:
            if left := _named(evaluation, text[: sign.start()].strip()):
                return _condition(evaluation, text, left, sign[0], text[sign.end() :].strip())
        outer = next((one for one in signs if text[: one.start()].count("(") <= text[: one.start()].count(")")), None)
        raise InputError(_unknown(evaluation, text[: outer.start()].strip()) if outer else FORMS)
    except InputError as error:
        raise InputError(argument("segment") + f" cannot be '{text}'. " + error.message) from None


def on_score(spec: Spec, system: str) -> str:
    """Name a per-user score as a condition does."""
    return f"{spec} of {system}"


def between(name: str, low: float | None, high: float | None) -> list[str]:
    """Write the conditions for a range with its ends. An end that is None is open."""
    if low is not None and low == high:
        return [f"{name} == {as_text(low)}"]
    return [f"{name} {sign} {as_text(end)}" for sign, end in ((">=", low), ("<=", high)) if end is not None]


def group_conditions(evaluation: Evaluation, grouping: str, group: str) -> list[str]:
    """Write the conditions that narrow an evaluation to one of its `groups`.

    A segment has groups of its own, whose names may not pick the same users out of everyone.
    """
    metadata, name = evaluation.metadata, f"{grouping}: {group}"
    fact, own = fact_named(metadata, grouping), groups(metadata, grouping)
    usual = groups(evaluation.everyone.metadata, grouping).get(group)
    if fact is None or (usual is not None and (usual & metadata.audience == own[group]).all()):
        return [name]
    if fact.numeric:
        return between(grouping, fact.numbers[own[group]].min(), fact.numbers[own[group]].max())
    return [f"{grouping} != {other}" for other in own if other not in (OTHER, BLANK)] if group == OTHER else [name]


def _named(evaluation: Evaluation, name: str) -> Fact | None:
    """Find the fact or the per-user score of this name."""
    if fact := fact_named(evaluation.metadata, name):
        return fact
    for word in re.finditer(r"\s+of\s+", name):
        if (system := name[word.end() :]) in evaluation.systems:
            spec = evaluation.spec(name[: word.start()])
            if not isinstance(outcome := evaluation.outcomes(spec, [system])[system], Mean | Ratio):
                lack = outcome.score(spec.undefined).lack or "it is one number for all users together"
                raise InputError(f"{spec.label} of {system} has no value for each user: {lack}.")
            return _Score(name, pa.array(outcome.per_user))
    return None


def _unknown(evaluation: Evaluation, name: str) -> str:
    """Say why a name is neither a fact nor a score."""
    names, (_, of, system) = fact_names(evaluation.metadata), name.partition(" of ")
    if of and not suggest(name, names, "none").startswith("Did"):
        return f"There is no system '{system}'. {suggest(system, evaluation.systems)}"
    hint = suggest(name, names) if names else "Facts need a history or a users table."
    return f"There is no fact '{name}'. {hint} A score is written as 'ndcg@10 of {evaluation.systems[0]}'."


def _number(text: str) -> float | None:
    """Read a number, which may have commas between its thousands, or be a percentage."""
    if not (found := _NUMBER.fullmatch(text)) or not re.match(r"[-+]?\.?\d", text):
        return None
    value = float(found[1].replace(",", "")) / (100 if found[2] else 1)
    return value if math.isfinite(value) else None


def _condition(evaluation: Evaluation, text: str, left: Fact, sign: str, right: str) -> Condition:
    value = right[1:-1] if len(right) > 1 and right[0] == right[-1] and right[0] in "'\"" else right
    sides, own = [left], {} if sign != ":" or isinstance(left, _Score) else groups(evaluation.metadata, left.name)
    low, to, high = (part.strip() for part in value.partition(" to "))
    if right in own:
        flags = own[right]
    elif sign == ":" and value == BLANK:
        flags = np.isnan(left.numbers) if left.numeric else left.labels.sets.lengths == 0
    elif not left.numeric:
        flags = _of_labels(left, "==" if sign == ":" else sign, value)
    elif sign == ":" and to and None not in (_number(low), _number(high)):
        flags = _of_numbers(left, ">=", _number(low)) & _of_numbers(left, "<=", _number(high))
    elif (number := _number(value)) is not None:
        flags = _of_numbers(left, "==" if sign == ":" else sign, number)
    elif sign != ":" and (other := _named(evaluation, right)) and other.numeric:
        flags = _of_numbers(left, sign, other.numbers)
        sides.append(other)
    elif " and " in right:
        raise InputError("Give each condition on its own.")
    elif " of " in right:
        raise InputError(_unknown(evaluation, right))
    else:
        raise InputError(f"'{right}' is no number" + (f" or group. {suggest(right, own)}" if own else "."))
    return Condition(text, flags, tuple(one.name for one in sides), any(isinstance(one, _Score) for one in sides))


def _of_numbers(fact: Fact, sign: str, bound: Any) -> Array:
    """Flag the users whose number stands so to the bound. Numbers that differ only by rounding are equal."""
    gap = fact.numbers - bound
    noise = NOISE * np.abs(bound) if isinstance(fact, _Score) or not np.all(bound % 1 == 0) else 0
    return OPERATORS[sign](np.where(np.abs(gap) <= noise, 0, gap), 0) & ~np.isnan(gap)


def _of_labels(fact: Fact, sign: str, value: str) -> Array:
    """Flag the users who have a label, or who have only others. Dates, as 2024-03-01, have an order too."""
    labels = fact.labels
    if sign in ("==", "=", "!="):
        if (flags := labels.having(value)) is None:
            raise InputError(f"No user has '{value}' as their {fact.name}. {suggest(value, labels.names)}")
        return flags if sign != "!=" else ~flags & (labels.sets.lengths > 0)
    if not all(map(_DATE.match, [value, *labels.names])):
        raise InputError(
            f"{fact.name} is text, which has no order unless it is dates such as 2024-03-01. Use == or !=."
        )
    meets = np.array([OPERATORS[sign](name[: len(value)], value) for name in labels.names], bool)
    return labels.sets.sum(meets[labels.sets.item]) > 0
