"""The result in plain words: who leads, by how much, how surely, and what it gives up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from metrics.analysis.comparing import Comparison, against_baseline
from metrics.analysis.defaults import COSTS
from metrics.analysis.leaderboard import MetricColumn, column_of, leaderboard
from metrics.analysis.wording import counted, formatter, inline, listed, named, number, p_phrase, percent
from metrics.engine.evaluation import Evaluation
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig

# A cost counts from this share below the best rival. A rival has at least half the leader's score,
# or random lists would always be named.
NOTABLE = 0.05
RIVAL = 0.5


@dataclass(frozen=True)
class Verdict:
    headline: str
    points: dict[str, str]  # question -> answer
    leader: str
    clear: bool


def verdict(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], baseline: str, test_config: TestConfig
) -> Verdict:
    """Unavailable if no system has a value."""
    column = column_of(evaluation, spec, systems, test_config.alpha)
    values, write = column.values, formatter(column.values.values())
    leader, *others = values
    if not others:
        bounds = column.intervals.get(leader)
        sure = (
            f"The {test_config.level} interval runs from {write(bounds[0])} to {write(bounds[1])}. " if bounds else ""
        )
        points = {"How sure": f"{sure}It takes a second system with this metric to say whether that is good."}
        return Verdict(f"{named(leader)} scores {write(values[leader])} on {inline(spec.label)}", points, leader, False)
    if not spec.sign:
        span = (
            f"From {write(values[others[-1]])} for {named(others[-1])} to {write(values[leader])} for {named(leader)}."
        )
        points = {"How much": span, "Which is better": "Neither direction is: it depends on your goal."}
        return Verdict(f"{named(leader)} has the highest {inline(spec.label)}", points, leader, False)

    # Picking the leader from the data needs no further correction: it must beat the runner-up on a two-sided test.
    against = [one.reversed() for one in against_baseline(evaluation, [spec], list(values), leader, test_config)[0]]
    tested = against[0].standing != "untested"
    level = [one.baseline for one in against if one.standing != "better"] if tested else column.best[1:]
    level = others if not column.best else level
    if level:
        headline = f"No clear difference between {_names([leader, *level])} on {inline(spec.label)}"
    else:
        headline = f"{named(leader)} leads on {inline(spec.label)}"
    points = {
        "How much": _how_much(evaluation, column, baseline),
        "How sure": _how_sure(against, test_config),
    }
    if cost := _cost(evaluation, column, leader):
        points["What it gives up" if not level else f"What {named(leader)} gives up"] = cost
    return Verdict(headline, points, leader, not level)


def _names(systems: Sequence[str]) -> str:
    return listed([named(system) for system in systems])


def _how_much(evaluation: Evaluation, column: MetricColumn, baseline: str) -> str:
    values, spec = column.values, column.spec
    (leader, second, *rest), write = values, formatter(values.values())

    def lift(other: str) -> str:
        gap = values[leader] - values[other]
        return (
            f"{percent(abs(gap / values[other]))} {'more' if gap > 0 else 'less'} than"
            if gap and values[other]
            else "against"
        )

    text = f"{named(leader)} scores {write(values[leader])}, {lift(second)} {named(second)} at {write(values[second])}"
    text += (
        f", and {lift(baseline)} the baseline {named(baseline)} at {write(values[baseline])}."
        if baseline in rest
        else "."
    )
    if spec.k and {"run", "truth"} <= set(spec.needs):
        hits = leaderboard(evaluation, [evaluation.spec("hit_rate").at(spec.k)], [leader, second])[0].values
        if len(hits) == 2:
            text += (
                f" With {named(leader)}, {percent(hits[leader])} of users find something that they like in their top "
                f"{spec.k}; with {named(second)}, {percent(hits[second])}."
            )
    return text


def _how_sure(against: list[Comparison], test_config: TestConfig) -> str:
    """`against` has the leader against each other system, the runner-up first."""
    first, doubtful = against[0], [one for one in against if one.standing != "better"]
    if first.standing == "untested":
        why = (
            "it is one number for all users together"
            if first.difference.users is None
            else "too few users have both values"
        )
        return f"Not tested: {why}."
    one = doubtful[0] if doubtful else first
    gap = one.difference
    write = formatter([max(abs(gap.low), abs(gap.high))], 2, signed=True)
    corrected = f", corrected for {len(against)} tests" if against[1:] and test_config.correction != "none" else ""
    figures = (
        f"{test_config.level} interval {write(gap.low)} to {write(gap.high)}; {p_phrase(one.p_adjusted)}{corrected}"
    )
    if not doubtful:
        users = counted(gap.users or 0, "user")
        return f"Over {users}, its lead over {named(one.baseline)} is more than chance ({figures})."
    text = f"The gap between {named(one.system)} and {named(one.baseline)} could be chance ({figures})."
    if gap.detectable > 0:
        share = f" ({percent(gap.detectable / abs(gap.base))})" if gap.base else ""
        text += f" {counted(gap.users or 0, 'user')} can show a gap of about {number(gap.detectable)}{share} or more."
    if beaten := [one.baseline for one in against if one.standing == "better"]:
        text += f" {named(one.system)} is clearly ahead of {_names(beaten)}."
    return text


def _cost(evaluation: Evaluation, main: MetricColumn, leader: str) -> str:
    values = main.values
    _, second, *rest = values
    worst = values[leader] * RIVAL if main.spec.sign > 0 else values[leader] / RIVAL
    rivals = [second, *(name for name in rest if (values[name] - worst) * main.spec.sign >= 0)]
    specs = {word: evaluation.spec(text) for word, text in COSTS.items() if text != main.spec.metric.name}
    measured, losses = [], []
    for word, column in zip(specs, leaderboard(evaluation, list(specs.values()), [leader, *rivals]), strict=True):
        own, (best, top) = column.values.get(leader), next(iter(column.values.items()), ("", math.nan))
        if own is None or len(column.values) < 2:
            continue
        measured.append(word.lower())
        if top - own > NOTABLE * abs(top):
            write = percent if word == "Coverage" else formatter([top])
            unit = {"Coverage": " of the catalogue", "Novelty": " bits", "Variety": " within a list"}[word]
            losses.append(f"{word}: {write(own)}{unit}, against {write(top)} for {named(best)}.")
    if losses or not measured:
        return "\n".join(losses)
    return f"Nothing notable in {listed(measured)}, beside {_names(rivals)}."
