"""Some users against the rest: how each system serves them, and what sets them apart."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metrics.analysis.comparing import FEWEST_USERS
from metrics.analysis.conditions import condition_of
from metrics.analysis.facts import Fact, fact_of, groups, leading_groupings
from metrics.analysis.segments import users_among
from metrics.analysis.user_scores import per_user_outcomes
from metrics.analysis.view import View
from metrics.analysis.wording import PICKED_WORDS
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array
from metrics.lacks import Lack
from metrics.measures.outcomes import Mean, Ratio, present, restrict
from metrics.measures.pooled import weights
from metrics.stats.replicates import linearised, runs_of
from metrics.stats.significance import NOISE, adjust, t_quantile

NAN = math.nan
NOTABLE = 0.2  # the standardised difference from which a fact sets users apart
BEYOND_CHANCE = 3.5  # and the standard errors, which allow for the many values that are looked at


@dataclass(frozen=True)
class Gap:
    """A score among some users, beside that among the rest. NaN marks what cannot be had."""

    inside: float = NAN
    outside: float = NAN
    users: int = 0  # inside
    rows: int = 0  # inside: the same, or their requests
    low: float = NAN
    high: float = NAN
    p: float = NAN

    @property
    def difference(self) -> float:
        difference = self.inside - self.outside
        return 0.0 if abs(difference) <= NOISE * abs(self.outside) else difference

    def untested(self) -> Gap:
        return Gap(self.inside, self.outside, self.users, self.rows)

    def to_dict(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("inside", "outside", "difference", "low", "high", "p")}


def _linearised(outcome: Mean | Ratio, flags: Array) -> Array:
    """`linearised`, averaged over those of a system's seeds and folds that score any of the flagged users."""
    rows = {run: linearised(one, flags) for run, one in runs_of(outcome).items()}
    scored = {run: row for run, row in rows.items() if np.isfinite(row[0])}
    if len(scored) < 2:
        return next(iter((scored or rows).values()))
    return np.dot(weights(list(scored)), list(scored.values()))


def measure_gap(
    outcomes: Sequence[Mean | Ratio], inside: Array, outside: Array, alpha: float, cautious: bool = False
) -> Gap:
    """Set a score inside against that outside, by Welch's t-test with the user as its unit.

    With two outcomes, the score is the first less the second. `cautious` takes Student's error where that is larger:
    a small group whose scores are all 0 by luck has no variance, so Welch's test alone would be sure of it.
    """
    from scipy.special import stdtr

    counted = np.logical_and.reduce([present(one) for one in outcomes])
    sides = [flags & counted for flags in (inside, outside)]
    rows = [_linearised(outcomes[0], flags) - sum(_linearised(one, flags) for one in outcomes[1:]) for flags in sides]
    sizes = np.array([users_among(outcomes[0], flags) for flags in sides])
    gap = Gap(float(rows[0][0]), float(rows[1][0]), int(sizes[0]), int(np.count_nonzero(sides[0])))
    if sizes.min() < 2 or math.isnan(gap.difference) or any(_doubted(one, sides) for one in outcomes):
        return gap
    parts = [row[1:] * math.sqrt(size / (size - 1)) for row, size in zip(rows, sizes, strict=True)]
    own = np.array([part @ part for part in parts])
    if math.sqrt(own.sum()) <= NOISE * max(abs(gap.inside), abs(gap.outside)):
        return replace(gap, low=gap.difference, high=gap.difference, p=float(not gap.difference))
    variance = own.sum() - 2 * parts[0] @ parts[1]  # a user may have requests on both sides
    df = 1 / ((own / own.sum()) ** 2 / (sizes - 1)).sum()
    if cautious:
        variance = max(variance, own @ (sizes * (sizes - 1.0)) / (sizes.sum() - 2) * (1 / sizes).sum())
    error = math.sqrt(max(variance, NOISE * own.sum()))
    margin, p = t_quantile(df, 1 - alpha / 2) * error, 2 * float(stdtr(df, -abs(gap.difference) / error))
    return replace(gap, low=gap.difference - margin, high=gap.difference + margin, p=p)


def _doubted(outcome: Mean | Ratio, sides: Sequence[Array]) -> bool:
    """Whether it is an off-policy estimate with too little evidence on either side."""
    estimates = [one for one in runs_of(outcome).values() if isinstance(one, Ratio) and one.overlap is not None]
    return any(restrict(one, flags).score("").doubt for one in estimates for flags in sides)


def _sides(evaluation: Evaluation) -> tuple[Array, Array]:
    """Flag the users of an evaluation's segment, and the rest of the audience."""
    if not evaluation.conditions:
        raise Unavailable(Lack("no segment is chosen", setting="segment"))
    inside = evaluation.metadata.audience
    if not (outside := evaluation.everyone.metadata.audience & ~inside).any():
        raise Unavailable(Lack("the segment holds everyone, so there is no rest", setting="segment"))
    return inside, outside


def against_rest(view: View) -> dict[str, Gap]:
    """Set each system's score in the view's segment against its score for the rest. Picked scores get no test."""
    evaluation, sides = view.evaluation, _sides(view.evaluation)
    outcomes = per_user_outcomes(evaluation.everyone, view.metric, view.order)
    gaps = {name: measure_gap([one], *sides, view.test_config.alpha) for name, one in outcomes.items()}
    return {name: gap.untested() for name, gap in gaps.items()} if evaluation.picked_by_scores else gaps


def refuse_picked(evaluation: Evaluation) -> None:
    """Raise Unavailable if scores picked the users, for work that is nothing without its tests."""
    if evaluation.picked_by_scores:
        raise Unavailable(Lack(f"nothing is tested, as {PICKED_WORDS}", setting="segment"))


def group_gaps(view: View, grouping: str) -> dict[str, tuple[str, Gap]]:
    """Find each system's worst-served group by one fact, with its gap to the rest. A clear gap goes before a wider one.

    Each large group is tested for each system, and `p` has Holm's correction for them all.
    """
    refuse_picked(view.evaluation)
    evaluation, alpha, audience = view.evaluation, view.test_config.alpha, view.evaluation.metadata.audience
    split, found = groups(evaluation.metadata, grouping), list[tuple[str, str, Gap]]()
    for system, outcome in per_user_outcomes(evaluation, view.metric, view.order).items():
        scored = audience & present(outcome)
        large = [name for name in split if users_among(outcome, split[name] & scored) >= FEWEST_USERS]
        for group in large if len(large) > 1 else []:
            gap = measure_gap([outcome], split[group], audience & ~split[group], alpha)
            own = outcome.per_user.compress(split[group] & scored)
            # Welch's test is sure of a group whose scores are all the same, though that may be luck.
            if own.min() == own.max() and len(rest := outcome.per_user[scored & ~split[group]]):
                gap = replace(gap, p=max(gap.p, float(np.mean(rest == own[0])) ** gap.users))
            found.append((system, group, gap))
    # Of two groups, each is the other's rest, so that their tests are one.
    tests = list(dict.fromkeys((system, gap.p) for system, _, gap in found))
    adjusted = dict(zip(tests, adjust([p for _, p in tests], "holm").tolist(), strict=True))
    found = [(system, group, replace(gap, p=adjusted[system, gap.p])) for system, group, gap in found]
    worst, sign = dict[str, tuple[str, Gap]](), view.metric.sign or 1
    for system, group, gap in sorted(found, key=lambda one: (not one[2].p < alpha, one[2].difference * sign)):
        if gap.difference * sign <= 0:
            worst.setdefault(system, (group, gap))
    if not worst:
        raise Unavailable(f"fewer than two of these groups have {FEWEST_USERS} users or more")
    return {name: worst[name] for name in view.order if name in worst}


@dataclass(frozen=True)
class Trait:
    """How a segment differs from the rest in one fact: in its mean, or in the share that has one `value` of it."""

    fact: Fact
    value: str | None
    inside: float
    outside: float
    standardised: float  # the difference over the root of the two sides' mean variance
    clear: bool  # whether it is large, and more than chance

    @property
    def label(self) -> str:
        return self.fact.name if self.value is None else f"{self.fact.name}: {self.value}"

    def to_dict(self) -> dict[str, object]:
        numbers = {"inside": self.inside, "outside": self.outside, "standardised": self.standardised}
        return {"fact": self.fact.name, "value": self.value, **numbers}


def profile(evaluation: Evaluation) -> list[Trait]:
    """List the facts by how far the evaluation's segment differs from the rest, less those that define it."""
    everyone, sides = evaluation.everyone, _sides(evaluation)

    def compute() -> list[Trait]:
        defining = {name for text in evaluation.conditions for name in condition_of(everyone, text).facts}
        names = [name for name in leading_groupings(everyone.metadata) if name not in defining]
        users = np.array([everyone.metadata.size_of(flags)[0] for flags in sides])
        traits = filter(None, (_trait(fact_of(everyone.metadata, name), sides, users) for name in names))
        return sorted(traits, key=lambda one: -abs(one.standardised))

    return evaluation.memo.get("profile", compute)


def _trait(fact: Fact, sides: Sequence[Array], users: Array) -> Trait | None:
    """Compare the two sides in one fact, leaving out blanks. Of a fact of labels, take the one that differs most."""
    filled = ~np.isnan(fact.numbers) if fact.numeric else fact.labels.sets.lengths > 0
    sides = [flags & filled for flags in sides]
    if not (sizes := np.array([[np.count_nonzero(flags)] for flags in sides])).all():
        return None
    if fact.numeric:
        values = [fact.numbers[flags] for flags in sides]
        means, variances = np.array([[own.mean()] for own in values]), np.array([[own.var()] for own in values])
    else:
        means = np.array([flags.astype(float) @ fact.labels.matrix for flags in sides]) / sizes
        variances = means * (1 - means)
    difference = means[0] - means[1]
    # Two sides that each have one value differ without bound. The floor keeps that a number, of at most 10.
    spread = np.maximum(np.sqrt(variances.mean(axis=0)), np.abs(difference) / 10)
    if not spread.any():  # everyone has the same value
        return None
    standardised = np.divide(difference, spread, out=np.zeros(len(spread)), where=spread > 0)
    at = int(np.argmax(np.abs(standardised).round(9) + 1e-10 * (difference > 0)))
    error = math.sqrt(variances[:, at].max() * (1 / np.minimum(sizes[:, 0], users)).sum())
    clear = abs(standardised[at]) >= NOTABLE and abs(difference[at]) > BEYOND_CHANCE * error
    clear = clear and sizes.min() >= FEWEST_USERS / 2
    value = None if fact.numeric else fact.labels.names[at]
    return Trait(fact, value, float(means[0, at]), float(means[1, at]), float(standardised[at]), bool(clear))
