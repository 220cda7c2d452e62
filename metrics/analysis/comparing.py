"""Systems against a baseline, or each against each."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from metrics.analysis.pairing import paired_outcomes
from metrics.analysis.wording import PICKED_WORDS, counted, listed, sample_size
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.pooled import Pooled
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.stats.significance import NOISE, POWER, Difference, Pair, TestConfig, adjust, measure_differences
from metrics.suggest import suggest

FEWEST_USERS = 20  # a smaller group is shown, but neither tested nor named best or worst
NUMBERS = ("difference", "low", "high", "p", "p_adjusted")
COUNTS = ("wins", "ties", "losses", "users")
KEYS = ("metric", "system", "baseline", *NUMBERS, *COUNTS)
REPLICATE_KEYS = ("seeds", "baseline_seeds", "folds", "test")  # added where either system has several runs


@dataclass(frozen=True)
class Comparison:
    """One system against another on one metric. `p_adjusted` is corrected for `family` tests by `correction`."""

    spec: Spec
    system: str
    baseline: str
    difference: Difference
    p_adjusted: float
    alpha: float
    correction: str = "none"
    family: int = 1
    bar: str = ""  # why neither may be called better, whatever the test says; `View.barred` sets it

    @property
    def gain(self) -> float:
        """The difference, turned so that above 0 is better; 0 if neither direction is."""
        return self.difference.estimate * self.spec.sign

    @property
    def significant(self) -> bool:
        """Whether the test shows a difference in the direction of the estimate."""
        shown = self.p_adjusted < self.alpha and bool(self.difference.estimate)
        return shown and not (self.difference.ranks_disagree or self.bar)

    @property
    def corrected(self) -> bool:
        return self.correction != "none" and self.family > 1

    @property
    def lift(self) -> float:
        """The difference as a share of the baseline's score."""
        return self.difference.estimate / abs(self.difference.base) if self.difference.base else math.nan

    @property
    def status(self) -> str:
        """One of better, worse, unclear, mixed, barred and untested; higher or lower where neither direction is better.

        Mixed means that Wilcoxon's test is significant, but its ranks and the mean point different ways.
        """
        if math.isnan(self.p_adjusted):
            return "untested"
        if self.bar:
            return "barred"
        if not self.significant:
            return "mixed" if self.p_adjusted < self.alpha else "unclear"
        if self.spec.metric.direction == "neither":
            return "higher" if self.difference.estimate > 0 else "lower"
        return "better" if self.gain > 0 else "worse"

    @property
    def sample(self) -> str:
        """What the test was run over, such as "1,280 users and 3 seeds"."""
        gap = self.difference
        fewest, most = sorted(gap.seeds)
        whose = f" of {self.system if gap.seeds[0] > 1 else self.baseline}" * (fewest == 1)
        parts = {
            sample_size(gap.users, gap.requests, gap.noun): gap.users is not None,
            f"{fewest} to " * (1 < fewest < most) + counted(most, "seed") + whose: most > 1,
            counted(gap.folds, "fold"): gap.folds > 1,
        }
        return listed([words for words, counts in parts.items() if counts])

    def reversed(self) -> Comparison:
        return replace(self, system=self.baseline, baseline=self.system, difference=self.difference.reversed())

    def to_dict(self, metric: str) -> dict[str, Any]:
        """As `--format json` prints it, with None for what cannot be had."""
        names = {"metric": metric, "system": self.system, "baseline": self.baseline}
        values = vars(self.difference) | names | {"difference": self.difference.estimate, "p_adjusted": self.p_adjusted}
        values |= dict(zip(("seeds", "baseline_seeds"), self.difference.seeds, strict=True))
        keys = (
            *KEYS,
            *["requests"] * (self.difference.requests is not None),
            *REPLICATE_KEYS * self.difference.replicated,
        )
        return {key: None if isinstance(v := values[key], float) and not math.isfinite(v) else v for key in keys}


def users_to_show(one: Comparison, distance: float, corrected: bool = False) -> int | None:
    """Count the users with whom the comparison would show a gap of this size four times in five; None for no gap.

    It is rounded up to two digits. If `corrected`, it allows for the comparison's family as Bonferroni would.
    """
    from scipy.special import ndtri

    gap = one.difference
    if not (gap.users and gap.detectable > 0 and distance > NOISE * gap.detectable):
        return None
    stricter = (ndtri(1 - one.alpha / (one.family if corrected else 1) / 2) + ndtri(POWER)) / (
        ndtri(1 - one.alpha / 2) + ndtri(POWER)
    )
    users = gap.users * (stricter * gap.detectable / distance) ** 2
    step = 10 ** max(0, math.floor(math.log10(users)) - 1)
    return math.ceil(users / step) * step


def choose_system(keyword: str, name: str, systems: Sequence[str]) -> str:
    """Check that the name that an argument gives is one of the systems, and return it."""
    if name not in systems:
        raise InputError(
            argument(keyword) + f" names '{name}', which is not a loaded system. {suggest(str(name), systems)}"
        )
    return name


def corrected(
    spec: Spec, pairs: Sequence[tuple[str, str]], differences: Sequence[Difference], test_config: TestConfig
) -> list[Comparison]:
    """The comparisons of one family of tests."""
    adjusted = adjust([difference.p for difference in differences], test_config.correction).tolist()
    family = sum(not math.isnan(p) for p in adjusted)
    return [
        Comparison(spec, *pair, difference, p, test_config.alpha, test_config.correction, family)
        for pair, difference, p in zip(pairs, differences, adjusted, strict=True)
    ]


def differences_in(evaluation: Evaluation, pairs: Sequence[Pair], test_config: TestConfig) -> list[Difference]:
    """Measure each pair's difference. Users who were picked by their scores give its size and counts, and no test."""
    if not evaluation.picked_by_scores:
        return measure_differences(pairs, test_config, evaluation.settings.seed)
    untested: dict[str, Any] = dict.fromkeys(("low", "high", "p", "detectable"), math.nan)
    untested |= {"test": None, "uncertainty": None, "doubt": PICKED_WORDS}
    return [replace(one, **untested) for one in measure_differences(pairs, TestConfig(), 0)]


def compare_within(
    evaluation: Evaluation, spec: Spec, pairs: Sequence[tuple[str, str, Array]], test_config: TestConfig
) -> list[Comparison]:
    """A comparison for each (system, baseline, flags) among the flagged users, corrected across all of them."""
    paired = paired_outcomes(evaluation, [(spec, pair[:2]) for pair in pairs])
    tested = [(spec, subset(a, flags), subset(b, flags)) for (_, a, b), (*_, flags) in zip(paired, pairs, strict=True)]
    differences = differences_in(evaluation, tested, test_config)
    return corrected(spec, [pair[:2] for pair in pairs], differences, test_config)


def subset(outcome: Any, flags: Array) -> Any:
    """An outcome that holds only the flagged users. One that has no values by user stays as it is."""
    if isinstance(outcome, Pooled):
        return outcome.map(lambda one: subset(one, flags))
    if not isinstance(outcome, Mean | Ratio):
        return outcome
    units = outcome.units and outcome.units.among(flags)
    if isinstance(outcome, Mean):
        return Mean(outcome.per_user.compress(flags), units)
    return replace(outcome.with_columns(lambda name: getattr(outcome, name)[flags]), units=units)


def compare_pairs(
    evaluation: Evaluation, specs: Sequence[Spec], pairs: Sequence[tuple[str, str]], test_config: TestConfig
) -> list[list[Comparison]]:
    """Per metric, a comparison for each (system, baseline), corrected across those pairs."""

    def key(spec: Spec, pair: tuple[str, str]) -> Hashable:
        return spec, pair, test_config.test, test_config.alpha

    # Each pair is tested once, whichever tables it stands in.
    known = dict(evaluation.memo.get("differences", dict))
    if wanted := [(spec, pair) for spec in specs for pair in pairs if key(spec, pair) not in known]:
        measured = differences_in(evaluation, paired_outcomes(evaluation, wanted), test_config)
        known |= {key(*one): difference for one, difference in zip(wanted, measured, strict=True)}
        evaluation.memo.get("differences", dict).update(known)
    return [corrected(spec, pairs, [known[key(spec, pair)] for pair in pairs], test_config) for spec in specs]
